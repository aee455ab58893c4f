"""The result of each report section, and `CriterionReport`, which has a field for each of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from judgemeter.results.base import section
from judgemeter.results.scores import ScoreCalibration
from judgemeter.results.wording import ITEMS, Unit
from judgemeter_stats import Estimate


@dataclass(frozen=True)
class Rater:
    # "human" or "llm".
    kind: str
    # The items with a label, of the `total` that it has rows for.
    scored: int
    total: int
    # The number of items with each outcome.
    outcomes: Mapping[str, int]
    # The number of items with each label.
    counts: Mapping[str, int]
    # The `failed` calls that a run has yet to send.
    not_asked: int | None = section()
    flag_rate: Estimate | None = section()
    mean: Estimate | None = section()
    # This field and the next four come from a run.
    model: str | None = section()
    models_served: tuple[str, ...] | None = section()
    rubric_version: str | None = section()
    fingerprint: str | None = section()
    fallback_for: str | None = section()
    # "panel", or "hard_items" for a judge that saw only what a cascade passed on and what people labelled.
    role: str | None = section()


@dataclass(frozen=True)
class Pair:
    """Two raters on the items that both scored. `confusion` holds plain counts, and its rows are `a`."""

    a: str
    b: str
    n: int
    agreement: float | None
    confusion: tuple[tuple[int, ...], ...]
    kappa: Estimate
    unweighted_kappa: Estimate
    within: Estimate | None = section()
    # On an ordered scale with "not applicable": agreement on whether the question applies. `kappa` and
    # `within` then use only the items on which both say that it does.
    applicability: Estimate | None = section()


@dataclass(frozen=True)
class Calibration:
    """One judge against the people."""

    kappa: Estimate
    # By label, as is `precision`.
    recall: Mapping[str, Estimate]
    precision: Mapping[str, Estimate]
    # Raw agreement with the people's majority, whose labels are the rows of `confusion`.
    agreement: float | None
    confusion: tuple[tuple[int, ...], ...]
    # Labelled items on which the people tied, and labelled items on which the judge gave no verdict.
    ties: int
    missing: int
    # Kappa minus the ceiling, on the same items.
    ceiling_gap: Estimate | None = section()
    # Given only if `kappa` leaves out the items that a single person labelled.
    kappa_all_labelled: Estimate | None = section()
    kappa_missing_as_wrong: Estimate | None = section()
    # On an ordered scale with "not applicable": agreement with the people on whether the question applies.
    applicability: Estimate | None = section()


@dataclass(frozen=True)
class Example:
    """One item, with what each rater said of it. Texts end at 2,000 characters."""

    item_id: str
    labels: Mapping[str, str]
    fields: Mapping[str, str] | None = section()
    rationales: Mapping[str, str] | None = section()
    # For a page's filters: the item's stratum, and how a judge's label differs from the people's.
    _stratum: str | None = field(default=None, repr=False, compare=False)
    _error: str | None = field(default=None, repr=False, compare=False)


@dataclass(frozen=True)
class Disputes:
    """Raters differ on `count` of `n` items; `examples` holds the largest disagreements."""

    count: int
    n: int
    examples: tuple[Example, ...]


@dataclass(frozen=True)
class Disagreements:
    people: Disputes | None = section()
    # Each judge against the people's majority.
    judges: Mapping[str, Disputes] | None = section()
    # Gaps within the tolerance do not count.
    among_judges: Disputes | None = section()


@dataclass(frozen=True)
class Notes:
    """People wrote a note on `count` items. The `rationales` of `examples` hold the notes."""

    count: int
    examples: tuple[Example, ...]


# Some items of each cell of a confusion matrix, by the matrix's title and the cell's row and column.
CellItems = dict[tuple[str, str, str], tuple[Example, ...]]


@dataclass(frozen=True)
class AltTest:
    """The alternative annotator test (Calderon, Reichart and Dror 2025) of one judge."""

    passed: bool | None
    winning_rate: float | None
    advantage: float | None
    people: int
    epsilon: float
    caveat: str
    reason: str | None = section()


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
class CoverageStep:
    """The `items` with at least this confidence, which are `share` of the judge's verdicts.

    A `min_confidence` of None keeps the verdicts without a confidence too.
    """

    min_confidence: float | None
    share: float
    items: int
    agreement: Estimate


@dataclass(frozen=True)
class Coverage:
    """Agreement with the majority of people or of the other judges, as less sure verdicts are let in."""

    against: Literal["people", "judges"]
    steps: tuple[CoverageStep, ...]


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
    # Unanimity among the items that no judge called "not applicable".
    applicable: Unanimity | None = section()
    # The rest need a scale with `flag`. Entry k - 1 counts the items that k or more judges flag.
    at_least: tuple[int, ...] | None = section()
    at_least_rates: tuple[Estimate, ...] | None = section()
    # The items that all judges flag, as a share of those that any flags.
    all_over_any: float | None = section()
    unanimous_among_flagged: float | None = section()
    unanimous_among_flagged_by_chance: float | None = section()
    flag_rates: Mapping[str, float] | None = section()
    swing: Swing | None = section()


@dataclass(frozen=True)
class Corrected:
    """A judge's figure corrected by people's labels. If refused, `method` is None and `rate` says why."""

    method: str | None
    rate: Estimate | None = section()
    mean: Estimate | None = section()
    mean_method: str | None = section()
    note: str | None = section()


@dataclass(frozen=True)
class Combined:
    """The flag rate, or else the mean, from all judges together and corrected by people's labels."""

    estimate: Estimate
    figure: Literal["flag_rate", "mean"]
    judges: tuple[str, ...]
    # How many labels people would need, without any judge, for an interval as narrow.
    worth_labels: int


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
    # The highest value minus the lowest. None on an unordered scale.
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
    """A judge that stood in for `primary` on `took` of its `total` items, and how well the two agree."""

    primary: str
    took: int
    total: int
    # The items that both scored. `shift` is the fallback minus the primary.
    overlap: int
    kappa: Estimate | None = section()
    shift: Estimate | None = section()
    within: Estimate | None = section()


@dataclass(frozen=True)
class Averaged:
    """The verdict over both orders. An item on which the two orders cancel out is a draw."""

    first: int
    second: int
    draws: int
    # The first response's share of wins, with a tie counted as half a win.
    first_win_rate: Estimate
    # Agreement with the people's majority: the mean over both orders, and the share right in both.
    agreement: float | None = section()
    agreement_in_both: float | None = section()


@dataclass(frozen=True)
class Position:
    """One judge on the items that it scored in both orders."""

    flip_rate: Estimate
    first_slot_bias: Estimate
    # Items that were asked in both orders and lack a verdict in either.
    missing: int
    # The rest need to know which labels favour which response.
    first_labels: tuple[str, ...] | None = section()
    first_slot_both: int | None = section()
    second_slot_both: int | None = section()
    # Items with a tie in one order and a winner in the other. They are not flips.
    tie_in_one_order: int | None = section()
    p_value: float | None = section()
    averaged: Averaged | None = section()
    # How often a second trial in the same order flips: the part of `flip_rate` that is plain noise.
    rerun_flip_rate: Estimate | None = section()


@dataclass(frozen=True)
class Lean:
    """A judge's bias beyond what people's labels explain. `unit` says what `effect` measures."""

    effect: Estimate
    unit: str
    # For pairs only: how often the judge and people pick the longer response, and McNemar's exact test.
    picks_longer: float | None = section()
    people_pick_longer: float | None = section()
    p_value: float | None = section()


@dataclass(frozen=True)
class Biases:
    # By the name of the text field.
    length: Mapping[str, Lean] | None = section()
    self_preference: Lean | None = section()


Level = Literal["stop", "caution", "note"]


@dataclass(frozen=True)
class Finding:
    """What the figures mean, in plain words. `code` is stable."""

    code: str
    level: Level
    message: str


@dataclass(frozen=True)
class Card:
    """What to paste beside a judge's score: captions with their text, and one sentence on how to read it."""

    lines: Mapping[str, str]
    reading: str


@dataclass(frozen=True)
class CriterionReport:
    """One criterion, or one stratum of it. A section that the data does not support is None."""

    labels: tuple[str, ...]
    weights: str
    ordered: bool
    flag: tuple[str, ...]
    items: int
    raters: Mapping[str, Rater]
    tolerance: float | None = section()
    # The first finding is the headline. Strata have neither findings nor cards.
    findings: tuple[Finding, ...] | None = section()
    cards: Mapping[str, Card] | None = section()
    pairs: tuple[Pair, ...] | None = section()
    # By kind of rater: "human", "llm". It is ordinal on an ordered scale, and otherwise nominal.
    alpha: Mapping[str, Estimate] | None = section()
    # The kappa of one person with another.
    ceiling: Estimate | None = section()
    # The raw agreement of one person with another, on the items of `ceiling`.
    human_agreement: float | None = section()
    # By judge, as are the other maps of sections.
    calibration: Mapping[str, Calibration] | None = section()
    corrected: Mapping[str, Corrected] | None = section()
    combined: Combined | None = section()
    consensus: Consensus | None = section()
    # From the column `confidence`.
    confidence: Mapping[str, tuple[ConfidenceBand, ...]] | None = section()
    stability: Mapping[str, Stability] | None = section()
    position: Mapping[str, Position] | None = section()
    biases: Mapping[str, Biases] | None = section()
    fallback: Mapping[str, Fallback] | None = section()
    dawid_skene: LatentClasses | None = section()
    alt_test: Mapping[str, AltTest] | None = section()
    disagreements: Disagreements | None = section()
    # For each judge, the strata in which it falls short of people.
    falls_short: Mapping[str, tuple[str, ...]] | None = section()
    # By name. Items without a value are in "(none)".
    strata: "Mapping[str, CriterionReport] | None" = section()
    coverage: Mapping[str, Coverage] | None = section()
    # A stratum has only their AUC and correlations.
    scores: Mapping[str, ScoreCalibration] | None = section()
    notes: Notes | None = section()
    _cells: CellItems | None = field(default=None, repr=False, compare=False)
    _unit: Unit = field(default=ITEMS, repr=False, compare=False)
    # The judges whose missing verdicts rule them out, or could overturn their good figures.
    _incomplete: frozenset[str] = field(default=frozenset(), repr=False, compare=False)
