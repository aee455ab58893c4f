"""What an error means. The status alone does not say: a 429 may be a spent quota, and a 400 a bad key."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from judgemeter.providers.decode import as_object, as_objects, as_text
from judgemeter.providers.headers import duration, retry_after
from judgemeter.providers.wire import Action, Load

# The four-digit codes are Z.ai's.
_MONEY_CODES = {
    "insufficient_quota",
    "credit_balance_exhausted",
    "organization_spend_limit_exceeded",
    "project_spend_limit_exceeded",
    "organization_usage_limit_exceeded",
    "enforced_spend_limit_reached",
    "contract_spend_limit_reached",
    "linked_organization_spend_limit_reached",
    "linked_organization_billing_unavailable",
    "organization_on_hold",
    "billing_hard_limit_reached",
    "billing_not_active",
    "billing_error",
    "payment_required",
    "1113",
    "1304",
    "1308",
    "1310",
}
# OpenRouter's 402 while other calls hold the credit. It passes once they end.
_CREDIT_IN_USE = {"in_flight_budget_exhausted"}
_SLOW_CODES = {*_CREDIT_IN_USE, "slow_down", "1302", "1303", "1305"}
_FILTER_CODES = {
    "content_filter",
    "content_policy_violation",
    "bio_policy",
    "misalignment_policy_violation",
    "refusal",
    "1301",
}
_IMAGE_CODES = {
    "invalid_image",
    "invalid_image_url",
    "invalid_image_format",
    "image_parse_error",
    "failed_to_download_image",
    "image_download_failed",
    "image_not_found",
    "image_too_large",
    "unsupported_image_format",
}
_PROMPT_CODES = {
    *_FILTER_CODES,
    *_IMAGE_CODES,
    "context_length_exceeded",
    "exceed_context_size_error",
    "request_too_large",
    "string_above_max_length",
    "invalid_prompt",
}
_NO_URL_CODES = {"organization_media_urls_disabled", "organization_url_fetch_disabled"}
_SETUP_CODES = {
    "api_key_invalid",
    "invalid_api_key",
    "model_not_found",
    "model_decommissioned",
    "deploymentnotfound",
    "unsupported_value",
    "unsupported_parameter",
    "unknown_parameter",
    "invalid_json_schema",
    "failed_precondition",
    "data_residency_mismatch",
    *_NO_URL_CODES,
}
# An error inside a 200 or a batch result has no status of its own.
_IMPLIED_STATUS = {
    "authentication_error": 401,
    "permission_error": 403,
    "not_found_error": 404,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "resource_exhausted": 429,
    "invalid_request_error": 400,
}

_MONEY_WORDS = re.compile(r"api usage limits|credit balance|insufficient (?:balance|credits|funds)", re.I)
_DAILY_WORDS = re.compile(r"per[ -]day|\((?:RPD|TPD)\)", re.I)
_OPEN_CALLS_WORDS = re.compile(r"concurren|at once|simultaneous|parallel request", re.I)
_PROMPT_WORDS = re.compile(
    r"context[ _](?:length|size|window|limit)|(?:prompt|input|request|payload)(?: is)? too (?:long|large)"
    r"|input token count|maximum (?:model|prompt) length|`inputs` tokens|too large for model"
    r"|(?:unable to|cannot|could not|failed to|while) (?:download|fetch|load|retrieve)\w*.{0,40}"
    r"\b(?:file|image|url|https?)\b",
    re.I,
)
_FILTER_WORDS = re.compile(
    r"requires moderation|was flagged|guardrail|content (?:management|filter|exists risk)", re.I
)
_SETUP_WORDS = re.compile(
    r"api[ _-]?key|api[ -]version|anthropic-version|parameter|\bschema|json_schema|response_format"
    r"|unrecognized request|unknown (?:name|field|model)|extra inputs|extra_forbidden|invalid model"
    r"|not a valid model|\bmodel\b.{0,120}(?:not (?:found|exist|support)|deprecated|retired)"
    r"|(?:deprecated|not supported) (?:for|with|by|on) this model",
    re.I,
)
_EXPIRED_WORDS = re.compile(r"(?:token|key|signature)\b.{0,60}expired|expired.?(?:token|key)", re.I)
_PROMPT_FIELD = re.compile(r"(?:messages|input|contents|prompt)\b")
_MARKUP = re.compile(r"<(script|style)\b.*?</\1>|<[^<>]*>", re.S | re.I)
_READ_AT_MOST = 4000


@dataclass(frozen=True)
class Problem:
    """An error in any provider's envelope."""

    status: int
    message: str
    codes: frozenset[str]
    param: str
    quotas: tuple[str, ...]  # Gemini's quota ids
    wait: float | None


def read_problem(status: int, headers: Mapping[str, str], document: Any, body: bytes = b"") -> Problem:
    """`document` is `body` decoded, or None where that is not JSON."""
    # Gemini's Chat Completions route wraps its envelope in a list.
    outer = next(iter(as_objects(document)), None) or as_object(document)
    error = as_object(outer.get("error")) or outer
    details, metadata = as_objects(error.get("details")), as_object(error.get("metadata"))
    found = [error.get("code"), error.get("type"), error.get("status"), metadata.get("error_type")]
    found += [metadata.get("reason")]
    found += [as_object(error.get("details")).get("error_code"), *(part.get("reason") for part in details)]
    # OpenRouter's moderation error has no code of its own.
    found += ["content_filter"] if "flagged_input" in metadata else []
    codes = frozenset(str(code).lower() for code in found if isinstance(code, str | int))
    waits = [retry_after(headers), *(duration(as_text(part.get("retryDelay"))) for part in details)]
    violations = [entry for part in details for entry in as_objects(part.get("violations"))]
    return Problem(
        status=status if status >= 400 else _implied_status(codes),
        message=_message(error, as_text(metadata.get("raw")), body)[:_READ_AT_MOST],
        codes=codes,
        param=as_text(error.get("param")),
        quotas=tuple(as_text(entry.get("quotaId")) for entry in violations),
        wait=next((wait for wait in waits if wait is not None), None),
    )


def _implied_status(codes: frozenset[str]) -> int:
    stated = [int(code) for code in codes if re.fullmatch("[45][0-9][0-9]", code)]
    implied = [status for code, status in _IMPLIED_STATUS.items() if code in codes]
    return (sorted(stated) or implied or [400 if codes & (_PROMPT_CODES | _SETUP_CODES) else 500])[0]


def _message(error: dict[str, Any], upstream: str, body: bytes) -> str:
    for key in ("message", "error", "detail", "msg"):
        if error.get(key):
            return f"{error[key]} {upstream}".strip()
    return visible_text(body) or as_text(error.get("code")) or as_text(error.get("type"))


def visible_text(body: bytes) -> str:
    """The start of a body that is not an envelope, without the tags of a gateway's page."""
    return _MARKUP.sub(" ", body[:_READ_AT_MOST].decode("utf-8", "replace")).strip()


def choose_action(problem: Problem, headers: Mapping[str, str], sent: Collection[str]) -> Action:
    """`sent` names the fields in every request of this judge. An error about one of them stops the run."""
    if _is_out_of_money(problem):
        return "stop"
    if problem.status in (429, 498) or problem.codes & _SLOW_CODES:
        # A request above the whole token limit can never pass.
        return "fail" if "request too large" in problem.message.lower() else "slow"
    advice = headers.get("x-should-retry")
    if advice == "true":
        return "retry"
    if problem.status in (408, 409, 425, 499) or (problem.status >= 500 and problem.status not in (501, 505)):
        return "fail" if advice == "false" else "retry"
    if _is_about_the_prompt(problem):
        return "fail"
    if problem.status in (400, 422):
        return "stop" if _is_about_the_setup(problem, sent) else "fail"
    return "stop"


def is_certain(problem: Problem) -> bool:
    """Whether the error shows what is at fault. A bare 400 or 403 may be about one prompt or all."""
    if problem.status not in (400, 403, 422) or _is_out_of_money(problem) or _is_about_the_prompt(problem):
        return True
    if problem.status == 403 and _EXPIRED_WORDS.search(problem.message):
        return True
    return bool(problem.param or problem.codes & _SETUP_CODES)


def is_denied(problem: Problem) -> bool:
    """Whether the key may have expired. Bedrock and some gateways say so with a 403, Gemini with a 400."""
    if _is_out_of_money(problem) or _is_about_the_prompt(problem):
        return False
    return problem.status in (401, 403) or "api_key_invalid" in problem.codes


def load_shown(problem: Problem) -> Load | None:
    if _is_daily_quota(problem):
        return "daily_quota"
    if problem.codes & _CREDIT_IN_USE:
        return "busy"
    if problem.status in (503, 529) or (problem.status == 429 and _OPEN_CALLS_WORDS.search(problem.message)):
        return "busy"
    # 524 is Cloudflare's gateway timeout.
    return "timeout" if problem.status in (504, 524) else None


def _is_daily_quota(problem: Problem) -> bool:
    if problem.quotas:
        return any("PerDay" in quota for quota in problem.quotas)
    return problem.status == 429 and bool(_DAILY_WORDS.search(problem.message))


def _is_out_of_money(problem: Problem) -> bool:
    if problem.codes & _CREDIT_IN_USE:
        return False
    if problem.status == 402 or problem.codes & _MONEY_CODES or _is_daily_quota(problem):
        return True
    # Gemini words its per-minute limit like a billing error, so only the quota's id counts.
    return not problem.quotas and problem.status < 500 and bool(_MONEY_WORDS.search(problem.message))


def is_filtered(problem: Problem) -> bool:
    """Whether a content filter turned the prompt away, as it would again."""
    if problem.status >= 500 or problem.codes & _SETUP_CODES:
        return False
    if problem.codes & _FILTER_CODES:
        return True
    return problem.status in (400, 403, 422) and bool(_FILTER_WORDS.search(problem.message))


def _is_about_the_prompt(problem: Problem) -> bool:
    if problem.codes & _NO_URL_CODES:
        return False
    if problem.status == 413 or problem.codes & _PROMPT_CODES or is_filtered(problem):
        return True
    if problem.status not in (400, 403, 422):
        return False
    # The Responses API blames a dead image on the parameter "url".
    return problem.param in ("url", "image_url") or bool(_PROMPT_WORDS.search(problem.message))


def _is_about_the_setup(problem: Problem, sent: Collection[str]) -> bool:
    if problem.codes & _SETUP_CODES:
        return True
    if problem.param:
        return not _PROMPT_FIELD.match(problem.param)
    words = set(re.findall(r"\w+", problem.message))
    return bool(_SETUP_WORDS.search(problem.message)) or not words.isdisjoint(sent)
