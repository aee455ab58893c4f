"""What `report` returns. The wording of cards and findings is here, so that every format shares it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from judgemeter.results.agreement import AltTest, Calibration, Disagreements, Pair, Rater
from judgemeter.results.audit import (
    ConfidenceBand,
    Consensus,
    Corrected,
    Fallback,
    LatentClasses,
    Stability,
)
from judgemeter.results.base import Result, section
from judgemeter.results.bias import Biases, Position
from judgemeter.results.notice import Notice
from judgemeter_stats import Estimate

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
    # By kind of rater: "human", "llm".
    alpha: Mapping[str, Estimate] | None = section()
    ceiling: Estimate | None = section()
    # The raw agreement of one person with another, on the items of `ceiling`.
    human_agreement: float | None = section()
    calibration: Mapping[str, Calibration] | None = section()
    corrected: Mapping[str, Corrected] | None = section()
    consensus: Consensus | None = section()
    confidence: Mapping[str, tuple[ConfidenceBand, ...]] | None = section()
    stability: Mapping[str, Stability] | None = section()
    position: Mapping[str, Position] | None = section()
    biases: Mapping[str, Biases] | None = section()
    fallback: Mapping[str, Fallback] | None = section()
    dawid_skene: LatentClasses | None = section()
    alt_test: Mapping[str, AltTest] | None = section()
    disagreements: Disagreements | None = section()
    # For each judge, the strata in which people should grade.
    falls_short: Mapping[str, tuple[str, ...]] | None = section()
    strata: "Mapping[str, CriterionReport] | None" = section()


@dataclass(frozen=True)
class Quotes:
    """How many of a judge's verdicts came with a quote, and how many of those the item does not hold."""

    checked: int
    unverified: int
    item_ids: tuple[str, ...]


@dataclass(frozen=True)
class PolicyReport:
    id: str | None
    version: str | None
    owner: str | None
    eval_suite: str | None
    # Items that got no call, by the reason.
    human_review: Mapping[str, int]


@dataclass(frozen=True)
class Method:
    """How the figures were made."""

    interval: str
    resamples: int
    seed: int
    floor: float
    common: bool
    average: str | None
    stratum: str | None
    cluster: str | None
    sample_weight: str | None
    sampled: str | None


@dataclass(frozen=True, kw_only=True)
class Report(Result):
    format: int = 1
    warnings: tuple[Notice, ...]
    criteria: Mapping[str, CriterionReport]
    method: Method
    policy: PolicyReport | None = section()
    quotes: Mapping[str, Quotes] | None = section()
