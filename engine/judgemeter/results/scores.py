"""The results of a report's section on scores."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from judgemeter.results.base import section
from judgemeter_stats import Estimate


@dataclass(frozen=True)
class Threshold:
    """`value` is picked on all the labelled items. The figures are out of sample."""

    value: float
    kappa: Estimate
    recall: Estimate
    precision: Estimate


@dataclass(frozen=True)
class MappedScale:
    """Rising thresholds that cut scores into `labels`, and the out-of-sample kappa with one person."""

    labels: tuple[str, ...]
    thresholds: tuple[float, ...]
    kappa: Estimate


@dataclass(frozen=True)
class ScoreSpread:
    """For the plots: how many scores lie between each two `edges`, by people's label."""

    edges: tuple[float, ...]
    counts: Mapping[str, tuple[int, ...]]
    # Recall and precision at each threshold.
    curve: tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class ScoreCalibration:
    """One judge's scores against the people."""

    auc: Estimate
    spearman: Estimate
    pearson: Estimate
    # The threshold with the highest kappa. None unless people's labels fall into two classes.
    threshold: Threshold | None = None
    # The labels that recall and precision are about, and the labels of the scores at or above a threshold.
    finds: tuple[str, ...] | None = section()
    high: tuple[str, ...] | None = section()
    # By the wanted recall, such as "0.9".
    for_recall: Mapping[str, Threshold] | None = section()
    mapped: MappedScale | None = section()
    _spread: ScoreSpread | None = field(default=None, repr=False)
