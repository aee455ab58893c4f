"""The types that the runner and the wire APIs exchange."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

# Chat-style messages: {"role": "system" | "user" | "assistant", "content": text or a list of parts}.
Messages = list[dict[str, Any]]
# A token of a reply: its bytes, its log-probability, and the likeliest tokens in its place. Few tokens'
# alternatives are needed, so they are decoded as they are read, and can be read only once.
Token = tuple[bytes, float | None, Iterable[tuple[bytes, float]]]
Action = Literal["retry", "slow", "fail", "stop"]
# What a fault shows of the server: it has no free slot, it took too long, or the model's day is used up.
Load = Literal["busy", "timeout", "daily_quota"]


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
    _: KW_ONLY
    # The parts of `cache_write_tokens` that are kept for longer, at a higher price.
    cache_write_1h_tokens: int = 0
    cache_write_12h_tokens: int = 0
    # How the call was served, where the reply says. Either may differ from what was asked for.
    service_tier: str = ""
    speed: str = ""

    @property
    def counted(self) -> bool:
        """False if both counts are zero, which means that the server does not count tokens."""
        return bool(self.input_tokens or self.output_tokens)


# The usage of a request that a content filter turned away before the model saw it.
UNBILLED = Usage(0, 0, cost=0.0)


@dataclass(slots=True)
class Reply:
    """A final answer from the model. It is paid for, so the call is not repeated."""

    status: Literal["answered", "refused", "truncated"]
    text: str
    detail: str | None = None
    model_served: str | None = None
    usage: Usage | None = None
    tokens: list[Token] | None = None  # where log-probabilities were asked for


@dataclass(frozen=True, slots=True)
class Fault:
    """No answer. `action` is to retry, to slow down and retry, to fail this call, or to stop the provider."""

    action: Action
    message: str  # in the provider's own words, bounded in length
    retry_after: float | None = None
    usage: Usage | None = None  # where the failed attempt was billed
    # False where it is a guess whether the call or the setup is at fault.
    certain: bool = True
    load: Load | None = None
    # Whether the key was refused, so that a new one may pass.
    denied: bool = False


@dataclass(frozen=True, slots=True)
class Limits:
    """The requests and tokens a minute that a provider states in its headers."""

    rpm: float | None = None
    tpm: float | None = None
