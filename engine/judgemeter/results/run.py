"""What a run is doing, and what it did."""

from dataclasses import dataclass, field

from judgemeter.results.base import Result, section
from judgemeter.results.notice import Notice
from judgemeter.results.wording import ITEMS, Unit


@dataclass(frozen=True)
class Stop:
    """Why a provider's calls ended early. `reason` is provider, budget, worker, batch or no_verdicts."""

    provider: str
    reason: str
    message: str
    # Set where the provider's other judges went on.
    judge: str | None = section()
    # True where the calls are made only with --resubmit: their batch was cancelled or is in doubt.
    needs_resubmit: bool | None = section()


@dataclass(frozen=True)
class JudgeProgress:
    done: int
    total: int
    failed: int
    retries: int
    calls_per_second: float
    seconds_left: float | None
    # Dollars spent so far, and the projected total; None where the price is unknown.
    cost: float | None
    projected_cost: float | None
    last_fault: str | None


Progress = dict[str, JudgeProgress]


@dataclass(frozen=True)
class JudgeRun:
    """`calls` and `outcomes` cover the items asked for; `sent` and `retries`, this command alone.

    The tokens and `cost` cover every call of this judge in the run directory, superseded and failed ones too.
    """

    calls: int
    sent: int
    retries: int
    outcomes: dict[str, int]
    input_tokens: int
    output_tokens: int
    cost: float | None
    # The commonest reasons for calls without a verdict, with their counts.
    reasons: dict[str, int]
    fallback_for: str | None = section()
    # "hard_items" for a later judge of a cascade.
    role: str | None = section()


@dataclass(frozen=True)
class EarlyStop:
    """`intervals` holds, for each judge and criterion, the anytime-valid 95% interval of its flag rate."""

    width: float
    reached: bool
    items: int
    intervals: dict[str, dict[str, tuple[float, float]]]
    calls_saved: int
    cost_saved: float | None


@dataclass(frozen=True, kw_only=True)
class RunResult(Result):
    format: int = 1
    out: str
    # Whether every call that was asked for has an answer. If not, the same command resumes the run.
    complete: bool
    items: int
    sent: int
    remaining: int
    seconds: float
    # All that the run directory has cost, superseded replies too; None where a part is unknown.
    cost: float | None
    # What lost replies may have cost on top of that. It counts against --max-cost.
    lost_replies_cost: float | None = section()
    judges: dict[str, JudgeRun]
    stops: list[Stop]
    warnings: list[Notice]
    early_stop: EarlyStop | None = section()
    _unit: Unit = field(default=ITEMS, repr=False, compare=False)

    def __fspath__(self) -> str:
        """The result stands for its run directory, so it can be given wherever a source can."""
        return self.out
