"""What `choose` returns: the best judge, the best buy and a cascade's thresholds, for each criterion."""

from dataclasses import dataclass, field

from judgemeter.results.base import Result, section
from judgemeter.results.notice import Notice
from judgemeter.results.source import SourceSummary
from judgemeter.results.wording import ITEMS, Unit
from judgemeter_stats import Estimate


@dataclass(frozen=True)
class Candidate:
    """One judge. Missing verdicts count as wrong in `kappa`. A cost of None is unknown."""

    kappa: Estimate
    scored_share: float
    cost_per_1000_items: float | None
    tied_with_best: bool
    # The best judge's kappa minus this one's, with an interval corrected for the number of judges.
    shortfall: Estimate
    # Why this judge is never recommended: "mostly_fails" or "chance".
    ruled_out: str | None = section()
    # True for a later judge of a cascade, which saw only the labelled items and those that others left.
    hard_items_only: bool | None = section()


@dataclass(frozen=True)
class Best:
    """The judge with the highest kappa, and that kappa corrected for having been picked."""

    judge: str
    kappa: Estimate


@dataclass(frozen=True)
class BestBuy:
    """The cheapest judge that is shown to be no more than the margin worse than the best."""

    judge: str
    reason: str


@dataclass(frozen=True)
class CheapestTied:
    """The cheapest judge that is not shown to be worse, and about how many more labels would settle it."""

    judge: str
    more_needed: int | None


@dataclass(frozen=True)
class Step:
    """`share` is the share of all items that this judge decides, and `asked_share` the share that it sees."""

    judge: str
    min_confidence: float
    share: float
    asked_share: float


@dataclass(frozen=True, kw_only=True)
class Cascade:
    """With 90% confidence, at most `max_error` of its labels differ from people's. `steps` may be empty."""

    steps: tuple[Step, ...]
    max_error: float
    labelled_share: float
    cost_per_1000_items: float | None
    # The outcome in words. Without steps, it says why and what might help.
    reason: str
    # The number of labelled items that the thresholds were tested on.
    n: int
    # Against asking the dearest of its judges about every item. People's time is not counted.
    saved_per_1000_items: float | None = None
    more_needed: int | None = None
    # The lines to paste into the spec.
    toml: str | None = None


@dataclass(frozen=True, kw_only=True)
class Choice:
    # The decision in words.
    message: str
    # From the highest kappa to the lowest.
    judges: dict[str, Candidate]
    best: Best | None
    best_buy: BestBuy | None
    cheapest_tied: CheapestTied | None
    cascade: Cascade | None = section()


@dataclass(frozen=True, kw_only=True)
class ChooseResult(Result):
    format: int = 1
    sources: tuple[SourceSummary, ...] = ()
    warnings: tuple[Notice, ...]
    margin: float
    criteria: dict[str, Choice]
    _unit: Unit = field(default=ITEMS, repr=False, compare=False)
