"""What `gate` returns."""

from dataclasses import dataclass
from typing import Literal

from judgemeter.results.base import Result, section
from judgemeter.results.notice import Notice
from judgemeter.results.source import SourceSummary
from judgemeter_stats import Estimate

Verdict = Literal["pass", "fail", "undecided"]


@dataclass(frozen=True, kw_only=True)
class Check:
    """One gate of the spec, for one judge, criterion and label."""

    metric: str
    judge: str | None
    criterion: str
    label: str | None
    min: float | None
    max: float | None
    estimate: Estimate
    verdict: Verdict
    reason: str
    # What a kappa, within or alpha was measured against: people, baseline, trials or judges.
    against: str | None = section()
    # For a difference: the first system less the second.
    systems: tuple[str, str] | None = section()
    # The bucket of the baseline's label, for a gate with `bins`.
    bin: str | None = section()
    # The stratum, for a gate with `stratum`.
    stratum: str | None = section()
    # True for a gate on the held-out items alone.
    held_out: bool | None = section()
    # True for a later judge of a cascade, which saw only the labelled items and those that others left.
    hard_items_only: bool | None = section()
    # The figure with missing verdicts counted as wrong, where that alone kept the gate from passing.
    missing_as_wrong: Estimate | None = section()
    # About how many more items of the kind that `estimate.n` counts would decide it, if the value held.
    more_needed: int | None = section()


@dataclass(frozen=True, kw_only=True)
class GateResult(Result):
    format: int = 1
    verdict: Verdict
    gates: tuple[Check, ...]
    sources: tuple[SourceSummary, ...] = ()
    warnings: tuple[Notice, ...]
    name: str | None = section()
    # The calibration record, if one was written.
    record: str | None = section()

    @property
    def passed(self) -> bool:
        return self.verdict == "pass"

    def __bool__(self) -> bool:
        return self.passed
