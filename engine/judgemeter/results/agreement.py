"""Who gave which labels, and how far they agree with each other and with people."""

from collections.abc import Mapping
from dataclasses import dataclass

from judgemeter.results.base import section
from judgemeter_stats import Estimate


@dataclass(frozen=True)
class Rater:
    kind: str
    scored: int
    total: int
    outcomes: Mapping[str, int]
    counts: Mapping[str, int]
    # The `failed` calls that a run has yet to send.
    not_asked: int | None = section()
    flag_rate: Estimate | None = section()
    mean: Estimate | None = section()
    model: str | None = section()
    models_served: tuple[str, ...] | None = section()
    rubric_version: str | None = section()
    fingerprint: str | None = section()
    fallback_for: str | None = section()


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


@dataclass(frozen=True)
class Calibration:
    """One judge against the people."""

    kappa: Estimate
    recall: Mapping[str, Estimate]
    precision: Mapping[str, Estimate]
    # With the people's majority, whose labels are the rows of `confusion`.
    agreement: float | None
    confusion: tuple[tuple[int, ...], ...]
    # Labelled items on which the people tied, and labelled items that the judge was asked about in vain.
    ties: int
    missing: int
    ceiling_gap: Estimate | None = section()
    # Only where `kappa` leaves out items that one person alone labelled.
    kappa_all_labelled: Estimate | None = section()
    kappa_missing_as_wrong: Estimate | None = section()


@dataclass(frozen=True)
class Example:
    """One item, with what each rater said of it. Long texts are cut short."""

    item_id: str
    labels: Mapping[str, str]
    fields: Mapping[str, str] | None = section()
    rationales: Mapping[str, str] | None = section()


@dataclass(frozen=True)
class Disputes:
    """`count` items of `n` are disputed; `examples` holds the widest disputes."""

    count: int
    n: int
    examples: tuple[Example, ...]


@dataclass(frozen=True)
class Disagreements:
    people: Disputes | None = section()
    # Each judge against the people's majority.
    judges: Mapping[str, Disputes] | None = section()
    among_judges: Disputes | None = section()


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
