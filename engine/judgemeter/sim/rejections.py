"""Errors of particular providers. A marker such as [error content_filter] in a prompt asks for one."""

import re
from typing import Any

Rejection = tuple[int, dict[str, Any]]

_MARKER = re.compile(r"\[error (\w+)\]")


def _error(status: int, message: str, **fields: Any) -> Rejection:
    return status, {"error": {"message": message, **fields}}


# In the forms of Azure, OpenAI's Responses API and Anthropic.
_MARKED = {
    "content_filter": _error(400, "A simulated filter blocked this.", code="content_filter", param="prompt"),
    "dead_image": _error(400, "The simulated image is not there.", code="invalid_value", param="url"),
    "spend_limit": _error(
        429,
        "The simulated contract is spent.",
        type="rate_limit_error",
        details={"error_code": "contract_spend_limit_reached"},
    ),
}
# In OpenRouter's form.
CREDIT_IN_USE = _error(
    402,
    "Open calls hold all of the simulated credit.",
    code=402,
    metadata={"reason": "in_flight_budget_exhausted", "limit_source": "openrouter_in_flight_budget"},
)


def marked_rejection(prompt: str) -> Rejection | None:
    found = _MARKER.search(prompt)
    return _MARKED.get(found[1]) if found else None
