"""How the simulated provider behaves."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from judgemeter.errors import InputError, did_you_mean

# 502 is an HTML page, cut is half a body, blank is a 200 of white space, and hang sends blank lines for ever.
FAULT_KINDS = ("500", "502", "429", "reset", "cut", "blank", "error_in_200", "hang")
# A gateway's timeout is drawn only where it is named.
_ALL_FAULT_KINDS = (*FAULT_KINDS, "504")
_ENCODINGS = ("gzip", "deflate", "br", "zstd")


def _check(settings: object, names: str, low: float, high: float = math.inf) -> None:
    for name in names.split():
        value = getattr(settings, name)
        if value is not None and not (low <= value <= high and math.isfinite(value)):
            wanted = f"from {low:g} to {high:g}" if high < math.inf else f"of {low:g} or more"
            raise InputError(f"sim: {name} is {value:g}. Give a number {wanted}.")


@dataclass(frozen=True)
class SimJudge:
    """A simulated model.

    Attributes:
        accuracy: The chance of the true label. An error is a neighbouring number, or any other word.
        leniency: The chance that a verdict then moves one step toward the kind end of the scale: the first
            word, or the highest number. Below zero it moves the other way.
        squeeze: The share of the way that a true number first moves toward the middle of the scale.
        position_bias: The chance of giving the scale's first label, whatever the prompt says.
        trial_noise: The chance that a call gets a new random verdict, so that trials differ.
        latency: Seconds, in place of the server's.
        served_as: The model name given in replies, in place of the one asked for.
        context: A prompt of more tokens than this is silently cut, as Ollama does.
        credit_for: Open calls beyond this many get OpenRouter's temporary 402.
        rpm: A limit of this model's own, in place of the server's.
        daily_quota: The calls that this model answers before its quota for the day is spent.
        logprobs: With 0, the model ignores a request for log-probabilities.
    """

    accuracy: float = 1.0
    leniency: float = 0.0
    latency: float | None = None
    position_bias: float = 0.0
    trial_noise: float = 0.0
    served_as: str | None = None
    rpm: float | None = None
    daily_quota: float | None = None
    squeeze: float = 0.0
    context: float | None = None
    credit_for: float | None = None
    logprobs: float = 1.0

    def __post_init__(self) -> None:
        _check(self, "context", 16)
        _check(self, "credit_for", 0)
        _check(self, "accuracy position_bias trial_noise squeeze logprobs", 0, 1)
        _check(self, "leniency", -1, 1)
        _check(self, "latency daily_quota", 0)
        _check(self, "rpm", 1)


@dataclass(frozen=True)
class SimConfig:
    """Times are in seconds and shares run from 0 to 1.

    Attributes:
        judges: By model name. Any other model is always right.
        jitter: Latency varies evenly by this share of itself, either way.
        rpm: Requests a minute, enforced as a sixtieth of it in any one second. So is `tpm`, on input plus
            output tokens.
        window: The seconds over which `rpm` and `tpm` are counted, in place of one.
        per_model: Each model has its own `rpm` and `tpm`.
        slots: The calls that are worked on at once. Others wait their turn, or get 503 without `queue`.
        quota: The calls that are answered before the account runs out.
        fault_share: Drawn anew for each attempt, from `fault_kinds`.
        refused_share: Fixed for each model and prompt, as are the truncated and unparseable shares.
        token_seconds: With this or `token_uses`, a request needs a key from /token, which expires after
            so many seconds or requests. An expired key gets `expired_status`.
    """

    judges: Mapping[str, SimJudge] = field(default_factory=dict)
    seed: int = 0
    latency: float = 0.0
    jitter: float = 0.0
    rpm: float | None = None
    tpm: float | None = None
    concurrency: int | None = None
    limit_headers: bool = True
    retry_after: bool = True
    key: str | None = field(default=None, repr=False)
    quota: int | None = None
    fault_share: float = 0.0
    fault_kinds: tuple[str, ...] = FAULT_KINDS
    refused_share: float = 0.0
    truncated_share: float = 0.0
    unparseable_share: float = 0.0
    batch_delay: float = 0.0
    batch_expired_share: float = 0.0
    batch_errored_share: float = 0.0
    batch_max_requests: int | None = None
    batch_max_bytes: int | None = None
    slots: int | None = None
    queue: bool = True
    window: float = 1.0
    per_model: bool = False
    batch_create_delay: float = 0.0
    batch_token_limit: int | None = None
    dense_data: bool = False
    reasoning_tokens: int = 0
    ignore_max_completion_tokens: bool = False
    bill_lost_replies: bool = False
    service_tier: str | None = None
    encoding: str | None = None
    token_seconds: float | None = None
    token_uses: int | None = None
    expired_status: int = 401

    def __post_init__(self) -> None:
        _check(self, "batch_create_delay batch_token_limit reasoning_tokens", 0)
        if self.encoding not in (None, *_ENCODINGS):
            raise InputError(
                f'sim: "{self.encoding}" is not an encoding. Choose from {", ".join(_ENCODINGS)}.'
            )
        _check(self, "latency quota batch_delay token_seconds token_uses", 0)
        if self.expired_status not in (401, 403):
            raise InputError(f"sim: expired_status is {self.expired_status}. Give 401 or 403.")
        _check(self, "rpm tpm concurrency slots window batch_max_requests batch_max_bytes", 1)
        _check(self, "jitter fault_share refused_share truncated_share unparseable_share", 0, 1)
        _check(self, "batch_expired_share batch_errored_share", 0, 1)
        if self.refused_share + self.truncated_share + self.unparseable_share > 1 + 1e-9:
            raise InputError("sim: the refused, truncated and unparseable shares add up to more than 1.")
        for kind in self.fault_kinds or ("",):
            if kind not in _ALL_FAULT_KINDS:
                hint = did_you_mean(kind, _ALL_FAULT_KINDS) or f" Choose from {', '.join(_ALL_FAULT_KINDS)}."
                raise InputError(f'sim: "{kind}" is not a kind of fault.{hint}')
