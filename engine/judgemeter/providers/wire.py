"""What the runner and a wire API say to each other."""

from dataclasses import dataclass
from typing import Any, Literal

# Chat-style messages: {"role": "system" | "user" | "assistant", "content": text or a list of parts}.
Messages = list[dict[str, Any]]


# Usage and Reply are built once a call, and a frozen dataclass is several times slower to build.
@dataclass(slots=True)
class Usage:
    """Token counts that mean the same at every provider."""

    input_tokens: int  # cached ones included
    output_tokens: int  # reasoning included
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0
    cost: float | None = None  # where the provider states it
    raw: Any = None  # the provider's own usage object

    @property
    def counted(self) -> bool:
        """No call takes no tokens: a server that says so does not count them."""
        return bool(self.input_tokens or self.output_tokens)


@dataclass(slots=True)
class Reply:
    """A final answer from the model. Asking again would be paying again."""

    status: Literal["answered", "refused", "truncated"]
    text: str
    detail: str | None = None
    model_served: str | None = None
    usage: Usage | None = None


@dataclass(frozen=True, slots=True)
class Fault:
    """No answer. `action` is to retry, to slow down and retry, to fail this call, or to stop the provider."""

    action: Literal["retry", "slow", "fail", "stop"]
    message: str  # in the provider's own words, bounded in length
    retry_after: float | None = None
    usage: Usage | None = None  # where the failed attempt was billed
    # False where it is a guess whether the call or the setup is at fault.
    certain: bool = True


@dataclass(frozen=True, slots=True)
class Limits:
    """Limits that a provider states in its headers, a minute."""

    rpm: float | None = None
    tpm: float | None = None
