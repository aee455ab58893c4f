"""Whether the new rater agrees with people better or worse than the old one did."""

from math import sqrt
from typing import Literal

import numpy as np

from judgemeter.analysis.panel.panel import Panel
from judgemeter.analysis.panel.reference import Reference, labelled, reference
from judgemeter.analysis.panel.sampling import Index
from judgemeter.analysis.sections.scores.figures import auc, spearman
from judgemeter.analysis.sections.shift import kappa_change
from judgemeter.results.compare import AgainstPeople
from judgemeter.spec.scale import Numbers
from judgemeter_stats import Estimate, judge_kappa


def against_people(panel: Panel, old_panel: Panel | None, old: str, new: str) -> AgainstPeople | None:
    """`old_panel` holds the people's labels of the old content, where that is not the new content."""
    sides = [side.ranked for side in (old_panel or panel, panel)]
    earlier, later = (side.take(side.scored_by_all((old, new)) & (side.human_count > 0)) for side in sides)
    if not (earlier.size and later.size):
        return None
    before, after = _kappa(earlier, old), _kappa(later, new)
    if old_panel is None:
        difference = kappa_change(later, later.codes[old], later.codes[new])
    else:
        difference = change(before, after)
    return AgainstPeople(before, after, difference, _verdict(difference))


def scores_against_people(panel: Panel, old_panel: Panel | None, old: str, new: str) -> AgainstPeople | None:
    """The change in AUC, or in Spearman's correlation where people's labels make no two classes."""
    earlier, later = (
        side.take(labelled(side) & ~np.isnan(side.scores[old].values + side.scores[new].values))
        for side in (old_panel or panel, panel)
    )
    if not (earlier.size and later.size):
        return None
    first, second = reference(earlier, old), reference(later, new)
    a, b = earlier.scores[old].values, later.scores[new].values
    figure = auc if first.split and second.split else spearman
    before, after = figure(earlier, a, first), figure(later, b, second)
    paired = old_panel is None and before.low is not None and after.low is not None
    difference = change(before, after, _correlation(later, a, b, second) if paired else 0)
    return AgainstPeople(
        before, after, difference, _verdict(difference), "auc" if figure is auc else "spearman"
    )


def _verdict(difference: Estimate) -> Literal["better", "worse", "undecided"]:
    return "better" if (difference.low or 0) > 0 else "worse" if (difference.high or 0) < 0 else "undecided"


def _correlation(panel: Panel, old: Numbers, new: Numbers, people: Reference) -> float:
    truth = people.split.high if people.split else people.mean
    items = ~np.isnan(truth)
    design = panel.sampling.keywords(items)
    columns = truth[items], old[items], new[items]
    return co_movement(*columns, bool(people.split), design["sample_weight"], design["clusters"])


def co_movement(
    truth: Numbers, old: Numbers, new: Numbers, of_auc: bool, weights: Numbers | None, clusters: Index | None
) -> float:
    """The correlation of two raters' figures over samples, from each item's influence on them."""
    weights = np.ones(len(truth)) if weights is None else weights
    influence = _on_auc if of_auc else _on_spearman
    a, b = (weights * influence(truth, scores, weights) for scores in (old, new))
    if clusters is not None:
        places = np.unique(clusters, return_inverse=True)[1]
        a, b = (np.bincount(places, own).astype(float) for own in (a, b))
    size = sqrt((a @ a) * (b @ b))
    return float(a @ b / size) if size > 1e-12 else 0.0


def _share_below(values: Numbers, weights: Numbers) -> Numbers:
    """For each value, the share of the weight below it. A tie counts half."""
    rank = np.unique(values, return_inverse=True)[1]
    mass = np.bincount(rank, weights) / weights.sum()
    return np.asarray((np.cumsum(mass) - mass / 2)[rank])


def _on_auc(truth: Numbers, scores: Numbers, weights: Numbers) -> Numbers:
    """DeLong's (1988) placements, less their mean, over their class's share."""
    high, low = weights * truth, weights * (1 - truth)
    placed = np.where(truth == 1, _share_below(scores, low), 1 - _share_below(scores, high))
    share = np.where(truth == 1, high.sum(), low.sum()) / weights.sum()
    return np.asarray((placed - np.average(placed, weights=high)) / share)


def _on_spearman(truth: Numbers, scores: Numbers, weights: Numbers) -> Numbers:
    """The influence on Pearson's correlation of the ranks."""
    ranks = (_share_below(values, weights) - 0.5 for values in (truth, scores))
    x, y = (own / sqrt(np.average(own**2, weights=weights)) for own in ranks)
    return np.asarray(x * y - np.average(x * y, weights=weights) * (x**2 + y**2) / 2)


def _kappa(panel: Panel, rater: str) -> Estimate:
    options = panel.options(panel.human_count > 0)
    return judge_kappa(panel.human_codes, panel.codes[rater], weights=panel.scale.weights, **options)


def change(old: Estimate, new: Estimate, correlation: float = 0) -> Estimate:
    """New minus old, from the two intervals and the estimates' correlation (Zou and Donner 2008)."""
    n = min(old.n, new.n)
    if old.value is None or new.value is None:
        return Estimate(None, None, None, n, new.basis, old.reason or new.reason)
    value = new.value - old.value
    if old.low is None or old.high is None or new.low is None or new.high is None:
        return Estimate(value, None, None, n, new.basis, old.reason or new.reason)
    down, up = (
        sqrt(max(a * a + b * b - 2 * correlation * a * b, 0))
        for a, b in ((new.value - new.low, old.high - old.value), (new.high - new.value, old.value - old.low))
    )
    return Estimate(value, value - down, value + up, n, new.basis)
