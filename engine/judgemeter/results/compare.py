"""What `compare` returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from judgemeter.results.base import Result, section
from judgemeter.results.criterion import CellItems
from judgemeter.results.notice import Notice
from judgemeter.results.source import SourceSummary
from judgemeter_stats import Estimate

Drift = Literal["drift", "stable", "undecided"]


@dataclass(frozen=True, kw_only=True)
class Change:
    """The new rater against the old, on the `n` items that both scored."""

    n: int
    changed: int
    kappa: Estimate
    within: Estimate
    # New minus old: in the mean on an ordered scale, otherwise in the flag rate.
    shift: Estimate
    # Holm-corrected over every shift of the result. None where no valid test exists.
    p_value: float | None
    verdict: Drift
    reason: str


@dataclass(frozen=True)
class AgainstPeople:
    """Each rater's kappa against one person, and new minus old. The interval is paired on equal content."""

    old: Estimate
    new: Estimate
    difference: Estimate
    verdict: Literal["better", "worse", "undecided"]
    # The figure that takes the place of kappa for scores without a threshold.
    metric: Literal["auc", "spearman"] | None = section()


@dataclass(frozen=True, kw_only=True)
class Comparison(Change):
    """One criterion and one pair of raters. Drift in any stratum is drift of the whole."""

    criterion: str
    old: str
    new: str
    labels: tuple[str, ...]
    # Plain counts. The rows are the old rater's labels.
    confusion: tuple[tuple[int, ...], ...]
    shift_in: Literal["mean", "flag_rate"]
    margin: float
    tolerance: float
    # Items that only one of the two scored.
    only_old: int
    only_new: int
    strata: Mapping[str, Change]
    # The field that defines the strata, and which trial of the old rater their figures use.
    by: str | None = section()
    baseline_trial: int | None = section()
    # What differs between the two judges, where both come from runs.
    differences: tuple[str, ...] | None = section()
    against_people: AgainstPeople | None = section()
    # How many items have other content in the new source. They are left out, unless they are over a tenth.
    content_changed: int | None = section()
    # Of `only_old`, the items on which the new rater was asked and gave no verdict.
    _unanswered: int = field(default=0, repr=False, compare=False)
    _cells: CellItems | None = field(default=None, repr=False, compare=False)


@dataclass(frozen=True, kw_only=True)
class CompareResult(Result):
    format: int = 1
    sources: tuple[SourceSummary, ...] = ()
    warnings: tuple[Notice, ...]
    comparisons: tuple[Comparison, ...]
