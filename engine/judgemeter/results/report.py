"""What `report` returns: a report for each criterion, and what holds for all of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from judgemeter.results.base import Result, section
from judgemeter.results.criterion import CriterionReport
from judgemeter.results.decision import Decision
from judgemeter.results.notice import Notice
from judgemeter.results.source import SourceSummary


@dataclass(frozen=True)
class Quotes:
    """How many of a judge's verdicts came with a quote, and how many quotes are not in their item."""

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
    sources: tuple[SourceSummary, ...] = ()
    # By judge.
    decisions: Mapping[str, Decision] = field(default_factory=dict)
    warnings: tuple[Notice, ...]
    # By name. The name is "label" where a file gives none.
    criteria: Mapping[str, CriterionReport]
    method: Method
    policy: PolicyReport | None = section()
    # By judge.
    quotes: Mapping[str, Quotes] | None = section()
