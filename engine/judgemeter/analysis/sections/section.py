"""What a report section consists of and is given, and the rules that several sections share."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from judgemeter.analysis.panel.panel import Panel
from judgemeter.analysis.settings import MOST_COMPUTED_STRATA, Settings
from judgemeter.blocks.charts import Chart
from judgemeter.blocks.text import Block
from judgemeter.results.criterion import CriterionReport, Finding
from judgemeter.results.report import Method
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.schema import HARD_ITEMS
from judgemeter_stats import Estimate

# Up to this many judges each get their own finding, card, confusion matrix and examples.
FEW = 3
# A bias becomes a finding when its interval excludes 0 and it is at least this large, in its own unit.
NOTABLE_BIAS = 0.02
# A judge that lacks a larger share of its verdicts is not to be used, however good the others are.
MOST_MISSING = 0.2


@dataclass(frozen=True)
class Inputs:
    """What a section computes its figures from: one criterion, or one stratum of it."""

    dataset: Dataset
    panel: Panel
    settings: Settings
    # For a stratum, the panel of the whole criterion.
    parent: Panel | None = None

    @cached_property
    def agreement_panel(self) -> Panel:
        """The items on which agreement is measured. With `--common`, those that every rater scored."""
        return self.panel.common() if self.settings.common else self.panel

    @cached_property
    def strata(self) -> "dict[str, Inputs]":
        """The inputs of each stratum that the report covers."""
        if self.settings.brief:
            return {}
        panels = self.panel.strata(None if self.settings.full else MOST_COMPUTED_STRATA)
        return {name: replace(self, panel=panel, parent=self.panel) for name, panel in panels.items()}


@dataclass(frozen=True)
class View:
    """How a report is being shown. `page` is true for HTML."""

    method: Method
    brief: bool = False
    full: bool = False
    page: bool = False


@dataclass(frozen=True)
class Section:
    """The functions of one section. Any of them may be left out."""

    # Returns the value of the `CriterionReport` field named by the section's key, or None without the data.
    compute: Callable[[Inputs], object] | None = None
    # Yields a `Heading` and what follows it, or nothing where the report lacks the section.
    blocks: Callable[[CriterionReport, View], Iterable[Block]] | None = None
    findings: Callable[[CriterionReport, Inputs], Iterable[Finding]] | None = None
    # On a page, these stand beside the blocks under the first heading.
    plots: Callable[[CriterionReport, View], Iterable[Chart]] | None = None
    # Findings are listed by rising rank, and the first one is the report's headline.
    rank: int = 100
    # Whether it is also computed for each stratum, and under `--brief`.
    core: bool = False
    # Whether its blocks are shown under `--brief`.
    brief: bool = False
    # Whether its result holds `Example`s, whose text must be read from the source.
    examples: bool = False


def lost_verdicts(part: CriterionReport, judge: str, fallbacks: Sequence[str]) -> tuple[int, int]:
    """How many verdicts neither the judge nor one of `fallbacks` gave, and how many were asked for."""
    rater = part.raters[judge]
    asked = rater.total - (rater.not_asked or 0) - rater.outcomes.get("human_review", 0)
    covered = sum(own.took for name, own in (part.fallback or {}).items() if name in fallbacks)
    return max(asked - rater.scored - covered, 0), asked


def lacks_many(part: CriterionReport, judge: str) -> bool:
    """Whether so many verdicts are missing that the judge's kappa on the rest may flatter it."""
    fallbacks = [name for name, own in (part.fallback or {}).items() if own.primary == judge]
    lost, asked = lost_verdicts(part, judge, fallbacks)
    return lost > MOST_MISSING * asked or judge in part._incomplete


def best_first(part: CriterionReport, judges: Sequence[str]) -> list[str]:
    """Sorts judges by their kappa against people, with those that lack many verdicts after the others.

    Up to `FEW` judges keep their order.
    """
    kappas = {judge: c.kappa.value for judge, c in (part.calibration or {}).items()}

    def place(judge: str) -> tuple[int, float]:
        return (2, 0) if (kappa := kappas.get(judge)) is None else (lacks_many(part, judge), -kappa)

    return list(judges) if len(judges) <= FEW else sorted(judges, key=place)


def detailed_judges(part: CriterionReport, judges: Sequence[str], full: bool) -> list[str]:
    """The judges to show in detail: all of them up to `FEW`, and otherwise only the best."""
    ranked = best_first(part, judges)
    primaries = [judge for judge in ranked if not part.raters[judge].fallback_for]
    return ranked if full or len(primaries) <= FEW else primaries[:1]


def shown_name(part: CriterionReport, rater: str) -> str:
    """The rater's name beside a figure, with a mark if it saw only a cascade's hard items."""
    return f"{rater} (hard items)" if part.raters[rater].role == HARD_ITEMS else rater


def excludes_zero(estimate: Estimate) -> bool:
    return (estimate.low or 0) > 0 or (estimate.high or 0) < 0


def is_notable(estimate: Estimate) -> bool:
    return excludes_zero(estimate) and abs(estimate.value or 0) >= NOTABLE_BIAS


def worst_of(count: int) -> str:
    return f" This is the worst of {count} such judges." if count > 1 else ""
