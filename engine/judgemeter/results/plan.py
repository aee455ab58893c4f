"""What a run would take, worked out without a call."""

from dataclasses import dataclass, field
from typing import Any

from judgemeter.results.base import Result, section
from judgemeter.results.notice import Notice
from judgemeter.results.wording import ITEMS, Unit


@dataclass(frozen=True)
class JudgePlan:
    calls: int
    input_tokens: int
    output_tokens: int
    # None where the price is unknown. `cost_at_most` needs an output cap.
    cost: float | None
    cost_at_most: float | None


@dataclass(frozen=True)
class ProviderPlan:
    """One provider's calls. `limit` names its tightest limit: rpm, tpm or concurrency."""

    calls: int
    seconds: float
    limit: str


@dataclass(frozen=True)
class LabelBudget:
    """Labelled positives that a lower bound needs, with 0, 1, 2 and 3 misses, at two-sided 95%."""

    metric: str
    label: str | None
    target: float
    wilson: list[int]
    clopper_pearson: list[int]
    # How many positives a judge whose true figure is `true_value` needs to pass with probability `power`.
    true_value: float
    power: float
    for_power: int | None


@dataclass(frozen=True)
class KappaBudget:
    """The labelled items needed for a kappa interval of this total width, on a scale of two labels."""

    kappa: float
    prevalence: float
    width: float
    items: int


@dataclass(frozen=True, kw_only=True)
class Plan(Result):
    format: int = 1
    items: int
    human_review: int
    calls: int
    # Calls that the run directory already holds.
    done: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    seconds: float
    batch: bool
    # What is assumed of a call, since only `bench` can measure it.
    latency: float
    judges: dict[str, JudgePlan]
    providers: dict[str, ProviderPlan]
    label_budgets: list[LabelBudget]
    kappa_budget: KappaBudget
    warnings: list[Notice]
    first_prompt: list[dict[str, Any]] | None = section()
    _unit: Unit = field(default=ITEMS, repr=False, compare=False)
