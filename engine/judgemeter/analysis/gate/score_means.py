"""The forms that the metrics of means take for a judge that gives scores."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from judgemeter.analysis.gate.imputation import MetricInput
from judgemeter.analysis.gate.metrics import Metric, corrected_mean, undefined
from judgemeter.analysis.panel.panel import ABSENT, Panel
from judgemeter.analysis.panel.reference import labelled
from judgemeter.analysis.sections.raters import scored_share
from judgemeter.analysis.sections.score_means import (
    mean_is_of_scores,
    mean_of_scores,
    score_ends,
    score_shift,
)
from judgemeter_stats import Estimate


def for_judge(metric: Metric, panel: Panel | None, judge: str | None) -> Metric:
    """The metric as it applies to the judge. With a threshold, `shift` stays a figure of its labels."""
    if panel is None or judge is None or judge not in panel.scores or metric.name not in _OF_SCORES:
        return metric
    of_scores = mean_is_of_scores(panel, judge) if metric.name.endswith("mean") else judge in panel.uncut
    return _OF_SCORES[metric.name] if of_scores else metric


def _shift(data: MetricInput) -> Estimate:
    scores = data.panel.scores
    if data.baseline not in scores:
        return undefined("the baseline gives labels and the judge gives scores")
    return score_shift(data.panel, scores[data.baseline].values, scores[data.judge].values)


def _at_each_end(data: MetricInput) -> Iterator[MetricInput]:
    """Puts every missing score at the bottom of the range, and then at the top."""
    panel, own = data.panel, data.panel.scores[data.judge]
    codes = panel.outcomes(data.judge)
    dropped = labelled(panel) & (codes == ABSENT) & (not panel.about(data.judge).fallback_for)
    missing = (codes < ABSENT) | dropped
    for end in score_ends(panel, own.values) if missing.any() else ():
        whole = replace(own, values=np.where(missing, end, own.values))
        yield replace(data, panel=replace(panel, scores={**panel.scores, data.judge: whole}))


_OF_SCORES = {
    metric.name: metric
    for metric in (
        Metric(
            "mean",
            lambda d: mean_of_scores(d.panel, d.panel.scores[d.judge].values),
            _at_each_end,
            ("scores",),
        ),
        Metric("corrected_mean", corrected_mean, _at_each_end, ("people", "scores"), unit="labelled items"),
        Metric("shift", _shift, _at_each_end, ("baseline", "scores")),
        Metric(
            "scored_share", lambda d: scored_share(d.panel, d.judge), lambda _: (), ("scores",), is_share=True
        ),
    )
}
