"""Errors, in each API's envelope and under the status that API gives them."""

from dataclasses import dataclass
from typing import Any, Literal

Kind = Literal[
    "key", "quota", "rate", "server", "invalid", "missing", "too_large", "busy", "daily", "expired", "denied"
]


@dataclass
class ApiError(Exception):
    kind: Kind
    message: str
    wait: float | None = None


BAD_KEY = ApiError("key", "The simulated provider does not accept this API key.")
EXPIRED = {401: ApiError("expired", "The token has expired."), 403: ApiError("denied", "Forbidden.")}
NO_QUOTA = ApiError("quota", "The simulated account has used up its quota.")
BUSY = ApiError("busy", "Every slot of the simulated server is taken.")
DAILY_QUOTA = ApiError("daily", "This model has reached its limit of requests per day.")
SERVER_ERROR = ApiError("server", "The simulated provider had an error.")

# For each kind: the status, OpenAI's type and code, Anthropic's type, and Gemini's status name.
_ERRORS: dict[Kind, tuple[int, str, str | None, str, str]] = {
    "key": (401, "invalid_request_error", "invalid_api_key", "authentication_error", "INVALID_ARGUMENT"),
    "expired": (401, "invalid_request_error", None, "authentication_error", "UNAUTHENTICATED"),
    "denied": (403, "permission_error", None, "permission_error", "PERMISSION_DENIED"),
    "quota": (429, "insufficient_quota", "insufficient_quota", "rate_limit_error", "RESOURCE_EXHAUSTED"),
    "rate": (429, "requests", "rate_limit_exceeded", "rate_limit_error", "RESOURCE_EXHAUSTED"),
    "daily": (429, "requests", "rate_limit_exceeded", "rate_limit_error", "RESOURCE_EXHAUSTED"),
    "busy": (503, "unavailable_error", None, "overloaded_error", "UNAVAILABLE"),
    "server": (500, "server_error", None, "api_error", "INTERNAL"),
    "invalid": (400, "invalid_request_error", None, "invalid_request_error", "INVALID_ARGUMENT"),
    "missing": (404, "invalid_request_error", None, "not_found_error", "NOT_FOUND"),
    "too_large": (413, "invalid_request_error", None, "request_too_large", "INVALID_ARGUMENT"),
}
_RPC = "type.googleapis.com/google.rpc."


def openai_error(problem: ApiError) -> tuple[int, dict[str, Any]]:
    status, kind, code, _, _ = _ERRORS[problem.kind]
    return status, {"error": {"message": problem.message, "type": kind, "param": None, "code": code}}


def anthropic_error(problem: ApiError) -> tuple[int, dict[str, Any]]:
    status, _, _, kind, _ = _ERRORS[problem.kind]
    error: dict[str, Any] = {"type": kind, "message": problem.message}
    if problem.kind == "quota":
        error["details"] = {"error_code": "enforced_spend_limit_reached"}
    return status, {"type": "error", "error": error, "request_id": "req_simulated"}


def gemini_error(problem: ApiError) -> tuple[int, dict[str, Any]]:
    status, *_, name = _ERRORS[problem.kind]
    details: list[dict[str, Any]] = []
    if problem.kind == "key":
        status = 400
        details.append({"@type": _RPC + "ErrorInfo", "reason": "API_KEY_INVALID"})
    if problem.kind in ("quota", "daily", "rate"):
        quota = f"GenerateRequestsPer{'Minute' if problem.kind == 'rate' else 'Day'}PerProjectPerModel"
        details.append({"@type": _RPC + "QuotaFailure", "violations": [{"quotaId": quota}]})
    if problem.wait is not None:
        details.append({"@type": _RPC + "RetryInfo", "retryDelay": f"{problem.wait:.3f}s"})
    return status, {"error": {"code": status, "message": problem.message, "status": name, "details": details}}
