"""AUC, correlations and thresholds of each judge that gives numbers."""

from dataclasses import replace
from typing import Any

import numpy as np

import judgemeter_stats as stats
from judgemeter.analysis.panel.panel import ABSENT, Panel
from judgemeter.analysis.panel.reference import Reference, Split, labelled, on_another_scale, reference
from judgemeter.analysis.sections.section import Inputs
from judgemeter.results.scores import MappedScale, ScoreCalibration, ScoreSpread, Threshold
from judgemeter.results.wording import listed
from judgemeter.spec.scale import Mask, Numbers
from judgemeter_stats import Estimate
from judgemeter_stats._quantile_map import quantile_map
from judgemeter_stats._thresholds import Thresholds

WANTED_RECALLS = (0.8, 0.9, 0.95)
_BINS, _MOST_GROUPS = 25, 10
_NO_CLASSES = "people's labels do not fall into two classes; name the defects with `flag` or --flag"


def auc(panel: Panel, scores: Numbers, people: Reference) -> Estimate:
    """The chance that an item which most people put in the high class scores above one of the other."""
    if people.split is None:
        return Estimate(None, None, None, 0, reason=_NO_CLASSES)
    return _of_pairs(stats.auc, panel, people.split.high, scores)


def spearman(panel: Panel, scores: Numbers, people: Reference) -> Estimate:
    return _of_pairs(stats.spearman, panel, people.mean, scores)


def pearson(panel: Panel, scores: Numbers, people: Reference) -> Estimate:
    return _of_pairs(stats.pearson, panel, people.mean, scores)


def _of_pairs(figure: Any, panel: Panel, people: Numbers, scores: Numbers) -> Estimate:
    both = ~np.isnan(people + scores)
    estimate: Estimate = figure(people[both], scores[both], **_options(panel, both))
    return estimate


def _options(panel: Panel, items: Mask) -> dict[str, Any]:
    return panel.sampling.keywords(items) | vars(panel.resampling)


def needs_thresholds(panel: Panel, judge: str) -> bool:
    """False for a judge that gives labels of the people's own scale."""
    return judge in panel.scores or on_another_scale(panel, judge)


def is_reversed(found: ScoreCalibration) -> bool:
    """Whether the scores clearly fall where they are meant to rise."""
    estimate, chance = (found.spearman, 0.0) if found.auc.value is None else (found.auc, 0.5)
    return estimate.high is not None and estimate.high < chance


def compute(inputs: Inputs) -> dict[str, ScoreCalibration] | None:
    """Covers the judges that give scores, or labels that are numbers. A stratum gets no thresholds."""
    panel, whole = inputs.agreement_panel, inputs.parent is None
    numbered = whole and panel.scale.has_mean and len(panel.scale.labels) > 2
    judges = [judge for judge in panel.all_judges if judge in panel.scores or numbered]
    if not judges or not (items := labelled(panel)).any():
        return None
    panel, found = panel.take(items), {}
    for judge in judges:
        scores = panel.numbers(judge)
        if scores is None or (panel.about(judge).fallback_for and np.isnan(scores).all()):
            continue
        people = reference(panel, judge)
        figures = ScoreCalibration(
            auc(panel, scores, people), spearman(panel, scores, people), pearson(panel, scores, people)
        )
        found[judge] = _with_thresholds(figures, panel, judge, scores, people) if whole else figures
    return found or None


def _with_thresholds(
    found: ScoreCalibration, panel: Panel, judge: str, scores: Numbers, people: Reference
) -> ScoreCalibration:
    """Scores that run the wrong way round get the thresholds that suit them as they are."""
    backwards, in_full = is_reversed(found), needs_thresholds(panel, judge)
    curve: list[tuple[float, float]] = []
    if split := people.split:
        both, below = ~np.isnan(split.found + scores), split.below != backwards
        cuts = Thresholds(split.found[both], scores[both], below=below, **_options(panel, both))
        if best := cuts.best():
            wanted = {f"{recall:g}": cuts.for_recall(recall) for recall in WANTED_RECALLS if in_full}
            curve = cuts.curve()
            found = replace(
                found,
                threshold=Threshold(**vars(best)),
                finds=split.sought,
                high=split.rest if below else split.sought,
                for_recall={key: Threshold(**vars(cut)) for key, cut in wanted.items() if cut} or None,
            )
    if not in_full:
        return found
    mapped = _mapped(panel, scores, people, backwards) if len(people.steps) > 2 else None
    return replace(found, mapped=mapped, _spread=_spread(panel, scores, people, curve))


def _mapped(panel: Panel, scores: Numbers, people: Reference, backwards: bool) -> MappedScale | None:
    steps, items = people.steps, ~np.isnan(scores) & (people.places >= 0).any(axis=1)
    places, options, scale = people.places[items], _options(panel, items), panel.scale
    if backwards:
        steps, places = steps[::-1], np.where(places >= 0, len(steps) - 1 - places, ABSENT)
    if (fitted := quantile_map(scores[items], places, len(steps), **options)) is None:
        return None
    labels = stats.Codes(len(steps), np.array([scale.values[scale.labels.index(step)] for step in steps]))
    raters = np.pad(places, ((0, 0), (0, max(0, 2 - places.shape[1]))), constant_values=ABSENT)
    kappa = stats.judge_kappa(raters, fitted[1], labels=labels, weights=scale.weights, **options)
    return MappedScale(steps, tuple(fitted[0]), kappa)


def _spread(
    panel: Panel, scores: Numbers, people: Reference, curve: list[tuple[float, float]]
) -> ScoreSpread | None:
    scored = ~np.isnan(scores + people.mean)
    if not scored.any():
        return None
    edges = np.histogram_bin_edges(np.append(scores[scored], panel.scale.range or []), _BINS)
    counts = {
        name: tuple(np.histogram(scores[items & scored], edges)[0].tolist())
        for name, items in _groups(people).items()
        if (items & scored).any()
    }
    return ScoreSpread(tuple(edges.tolist()), counts, tuple(curve))


def _groups(people: Reference) -> dict[str, Mask]:
    """The items of each label, from the highest down. People's own scores are grouped in quarters."""
    if 2 < len(people.steps) <= _MOST_GROUPS:
        given = people.places >= 0
        mean = (people.places * given).sum(axis=1) / given.sum(axis=1).clip(min=1)
        nearest = np.where(given.any(axis=1), np.rint(mean), ABSENT)
        return {step: nearest == place for place, step in reversed([*enumerate(people.steps)])}
    if people.split is not None:
        return _classes(people.split)
    tops = np.unique(np.nanquantile(people.mean, [0.25, 0.5, 0.75, 1], method="inverted_cdf"))
    quarters = [np.searchsorted(tops, people.mean) == place for place in range(len(tops))]
    return {f"{people.mean[own].min():.3g} to {people.mean[own].max():.3g}": own for own in quarters[::-1]}


def _classes(split: Split) -> dict[str, Mask]:
    return {
        listed(split.rest, joiner="or"): split.found == 0,
        listed(split.sought, joiner="or"): split.found == 1,
    }
