"""The names of the metrics that a gate can take. `plan` and `run` check them without loading the analysis."""

from collections.abc import Iterator

from judgemeter.errors import did_you_mean
from judgemeter.results.notice import Notice
from judgemeter.spec.model import Spec

METRIC_NAMES = (
    "kappa",
    "recall",
    "precision",
    "ceiling",
    "ceiling_gap",
    "flip_rate",
    "first_slot_bias",
    "scored_share",
    "flag_rate",
    "corrected_rate",
    "mean",
    "corrected_mean",
    "alpha",
    "within",
    "shift",
    "kappa_change",
    "difference",
    "auc",
    "spearman",
    "pearson",
)


def unknown_metric(name: str) -> str:
    return f'"{name}" is not a metric.{did_you_mean(name, METRIC_NAMES)} Known: {", ".join(METRIC_NAMES)}.'


def metric_warnings(spec: Spec) -> Iterator[Notice]:
    for number, gate in enumerate(spec.gates, 1):
        if gate.metric not in METRIC_NAMES:
            yield Notice("unknown_metric", f"{spec.place}: gates[{number}]: {unknown_metric(gate.metric)}")
