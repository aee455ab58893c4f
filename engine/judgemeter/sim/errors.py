"""Errors, in each API's envelope and under the status that API gives them."""

from dataclasses import dataclass
from typing import Any, Literal

Kind = Literal["key", "quota", "rate", "server", "invalid", "missing", "too_large"]


@dataclass(frozen=True)
class Trouble:
    kind: Kind
    message: str
    wait: float | None = None


BAD_KEY = Trouble("key", "The simulated provider does not accept this API key.")
NO_QUOTA = Trouble("quota", "The simulated account has used up its quota.")
SERVER_ERROR = Trouble("server", "The simulated provider had an error.")

_OPENAI: dict[Kind, tuple[int, str, str | None]] = {
    "key": (401, "invalid_request_error", "invalid_api_key"),
    "quota": (429, "insufficient_quota", "insufficient_quota"),
    "rate": (429, "requests", "rate_limit_exceeded"),
    "server": (500, "server_error", None),
    "invalid": (400, "invalid_request_error", None),
    "missing": (404, "invalid_request_error", None),
    "too_large": (413, "invalid_request_error", None),
}
_ANTHROPIC: dict[Kind, tuple[int, str]] = {
    "key": (401, "authentication_error"),
    "quota": (429, "rate_limit_error"),
    "rate": (429, "rate_limit_error"),
    "server": (500, "api_error"),
    "invalid": (400, "invalid_request_error"),
    "missing": (404, "not_found_error"),
    "too_large": (413, "request_too_large"),
}
_GEMINI: dict[Kind, tuple[int, str]] = {
    "key": (400, "INVALID_ARGUMENT"),
    "quota": (429, "RESOURCE_EXHAUSTED"),
    "rate": (429, "RESOURCE_EXHAUSTED"),
    "server": (500, "INTERNAL"),
    "invalid": (400, "INVALID_ARGUMENT"),
    "missing": (404, "NOT_FOUND"),
    "too_large": (413, "INVALID_ARGUMENT"),
}
_RPC = "type.googleapis.com/google.rpc."


def openai_error(trouble: Trouble) -> tuple[int, dict[str, Any]]:
    status, kind, code = _OPENAI[trouble.kind]
    return status, {"error": {"message": trouble.message, "type": kind, "param": None, "code": code}}


def anthropic_error(trouble: Trouble) -> tuple[int, dict[str, Any]]:
    status, kind = _ANTHROPIC[trouble.kind]
    error: dict[str, Any] = {"type": kind, "message": trouble.message}
    if trouble.kind == "quota":
        error["details"] = {"error_code": "enforced_spend_limit_reached"}
    return status, {"type": "error", "error": error, "request_id": "req_simulated"}


def gemini_error(trouble: Trouble) -> tuple[int, dict[str, Any]]:
    status, name = _GEMINI[trouble.kind]
    details: list[dict[str, Any]] = []
    if trouble.kind == "key":
        details.append({"@type": _RPC + "ErrorInfo", "reason": "API_KEY_INVALID"})
    if trouble.kind in ("quota", "rate"):
        quota = f"GenerateRequestsPer{'Day' if trouble.kind == 'quota' else 'Minute'}PerProjectPerModel"
        details.append({"@type": _RPC + "QuotaFailure", "violations": [{"quotaId": quota}]})
    if trouble.wait is not None:
        details.append({"@type": _RPC + "RetryInfo", "retryDelay": f"{trouble.wait:.3f}s"})
    return status, {"error": {"code": status, "message": trouble.message, "status": name, "details": details}}
