"""What `rank` returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from judgemeter.results.base import Result, section
from judgemeter.results.notice import Notice
from judgemeter.results.source import SourceSummary
from judgemeter_stats import Estimate


@dataclass(frozen=True, kw_only=True)
class RankedSystem:
    estimate: Estimate
    # The mean of the judges' own verdicts, uncorrected.
    judges_alone: Estimate
    # How many of its items people labelled.
    labelled: int
    # The best and the worst rank that it may have. Rank 1 is the best.
    rank: tuple[int, int]


@dataclass(frozen=True, kw_only=True)
class Difference:
    """The figure of `a` less that of `b`. The verdict says how `a` stands against `b`."""

    a: str
    b: str
    estimate: Estimate
    verdict: Literal["better", "worse", "undecided"]
    judges_alone: Estimate
    # About how many more labels, and new items, of the two systems would decide it if the value held.
    # They are given for neighbours in the order.
    more_labels: int | None = section()
    more_items: int | None = section()


@dataclass(frozen=True, kw_only=True)
class CriterionRanking:
    """The systems on one criterion, best first. Ranks and verdicts hold at 95% all together."""

    # The decision, in words.
    message: str = ""
    figure: Literal["mean", "pass_rate", "strength"]
    high_is_better: bool
    evidence: Literal["corrected", "people", "judges"]
    judges: tuple[str, ...]
    systems: Mapping[str, RankedSystem]
    differences: tuple[Difference, ...]


@dataclass(frozen=True, kw_only=True)
class RankResult(Result):
    format: int = 1
    sources: tuple[SourceSummary, ...] = ()
    warnings: tuple[Notice, ...]
    criteria: Mapping[str, CriterionRanking]
