"""What several judges say together, and what the rate is once people have corrected it."""

from collections.abc import Mapping
from dataclasses import dataclass

from judgemeter.results.agreement import Example
from judgemeter.results.base import section
from judgemeter_stats import Estimate


@dataclass(frozen=True)
class Unanimity:
    """The share of `n` items with one label from all judges, and that share with their labels shuffled."""

    n: int
    unanimous: float | None
    by_chance: float | None


@dataclass(frozen=True)
class Swing:
    """The judges with the lowest and the highest flag rate on the common items."""

    lowest: str
    highest: str
    difference: float
    ratio: float | None


@dataclass(frozen=True)
class Contradiction:
    """On `count` of `n` items, `a` said `a_label` where `b` said its opposite, `b_label`."""

    a: str
    a_label: str
    b: str
    b_label: str
    count: int
    n: int


@dataclass(frozen=True)
class ConfidenceBand:
    """A judge's verdicts at one level of its own confidence, and how often others gave the same label."""

    confidence: str
    n: int
    agrees_with_judges: float | None = section()
    agrees_with_people: Estimate | None = section()


@dataclass(frozen=True)
class Consensus:
    """The judges on the `n` items that all of them scored, of the `union` that any did."""

    judges: tuple[str, ...]
    n: int
    union: int
    unanimous: float | None
    unanimous_by_chance: float | None
    # `unanimous`, split by label.
    unanimous_by_label: Mapping[str, float]
    contradictions: tuple[Contradiction, ...]
    applicable: Unanimity | None = section()
    # The rest need a scale with `flag`.
    at_least: tuple[int, ...] | None = section()
    at_least_rates: tuple[Estimate, ...] | None = section()
    all_over_any: float | None = section()
    unanimous_among_flagged: float | None = section()
    unanimous_among_flagged_by_chance: float | None = section()
    flag_rates: Mapping[str, float] | None = section()
    swing: Swing | None = section()


@dataclass(frozen=True)
class Corrected:
    """A judge's figure corrected by people's labels. A refusal has no method, and its reason in `rate`."""

    method: str | None
    rate: Estimate | None = section()
    mean: Estimate | None = section()
    mean_method: str | None = section()
    note: str | None = section()


@dataclass(frozen=True)
class LatentClasses:
    """The model of Dawid and Skene (1979): true shares and each judge's recall, inferred from votes alone."""

    shares: Mapping[str, float]
    recall: Mapping[str, Mapping[str, float]]
    caveat: str
    flag_rate: float | None = section()
    reason: str | None = section()


@dataclass(frozen=True)
class Stability:
    """One judge over its trials, on the `n` items that it scored in every trial."""

    trials: int
    n: int
    identical: float | None
    # The highest value less the lowest. None on an unordered scale.
    mean_spread: float | None
    max_spread: float | None
    alpha: Estimate
    # How many trials must be averaged to reach `reliability`; None where no number would.
    reliability: float
    trials_needed: int | None
    least_stable: tuple[Example, ...]
    within: Estimate | None = section()
    icc: Estimate | None = section()


@dataclass(frozen=True)
class Fallback:
    """A judge that stood in for `primary` on `took` of its `total` items, and how the two grade alike."""

    primary: str
    took: int
    total: int
    # The items that both scored. `shift` is the fallback less the primary.
    overlap: int
    kappa: Estimate | None = section()
    shift: Estimate | None = section()
    within: Estimate | None = section()
