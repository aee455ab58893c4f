"""Gate metrics on a judge's scores, and the extremes that its missing scores could take."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from judgemeter.analysis.gate.imputation import MetricInput
from judgemeter.analysis.panel.missing import in_prompt
from judgemeter.analysis.panel.panel import Panel
from judgemeter.analysis.panel.reference import Reference, given, labelled, reference
from judgemeter.spec.scale import Numbers
from judgemeter_stats import Estimate

# Of the scores' range: how far apart the replaced scores lie, so that they have an order among themselves.
_APART = 1e-9


def of_scores(figure: Callable[[Panel, Numbers, Reference], Estimate]) -> Callable[[MetricInput], Estimate]:
    def measure(data: MetricInput) -> Estimate:
        scores = data.panel.numbers(data.judge) if data.scores is None else data.scores
        if scores is None:
            return Estimate(None, None, None, 0, reason="the judge gives neither scores nor ordered labels")
        return figure(data.panel, scores, reference(data.panel, data.judge))

    return measure


def by_class(data: MetricInput) -> Iterator[MetricInput]:
    split = reference(data.panel, data.judge).split
    return _extremes(data, split.high) if split else iter(())


def by_mean(data: MetricInput) -> Iterator[MetricInput]:
    return _extremes(data, reference(data.panel, data.judge).mean)


def _extremes(data: MetricInput, people: Numbers) -> Iterator[MetricInput]:
    """Puts each missing score at the end of the range that is furthest from people's view of the item.

    Then it takes the nearest end, and then the score of the same rank. Nothing is yielded if none is missing.
    """
    panel, scores = data.panel, data.panel.numbers(data.judge)
    if scores is None:
        return
    known = labelled(panel) & ~np.isnan(people)
    missing = known & np.isnan(scores) & ~in_prompt(panel, data.judge)
    if panel.about(data.judge).partial:
        missing &= given(panel, data.judge)
    if not missing.any():
        return
    seen = scores[~np.isnan(scores)]
    ends = panel.scale.range if data.judge in panel.scores else panel.scale.ends
    low, high = ends or (seen.min(), seen.max())
    ordered = np.sort(people[known])
    rank = sum(np.searchsorted(ordered, people, side) for side in ("left", "right")) / (2 * len(ordered))
    above, apart = people > ordered.mean(), _APART * ((high - low) or 1)
    for replaced in (
        np.where(above, low - apart * rank, high + apart * (1 - rank)),
        np.where(above, high + apart * rank, low - apart * (1 - rank)),
        np.quantile(seen, rank),
    ):
        yield replace(data, scores=np.where(missing, replaced, scores))
