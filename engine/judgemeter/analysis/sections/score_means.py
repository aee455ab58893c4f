"""The mean of a rater's scores, its correction by people, and the shift between two raters' scores."""

from dataclasses import replace

import numpy as np

from judgemeter.analysis.panel.panel import Panel
from judgemeter.spec.scale import Numbers
from judgemeter_stats import Estimate, sign_flip_test

# A score that has not been seen may differ from the others by at least this share of the range.
_STEP = 0.05


def mean_is_of_scores(panel: Panel, rater: str) -> bool:
    """Whether the rater's mean is that of its scores. Labels that are numbers have a mean of their own."""
    return rater in panel.uncut or (rater in panel.scores and not panel.scale.has_mean)


def score_ends(panel: Panel, *scores: Numbers) -> tuple[float, float]:
    """The declared range, or else the lowest and the highest of `scores`."""
    seen = np.concatenate([own[~np.isnan(own)] for own in scores])
    ends = panel.scale.range or ((seen.min(), seen.max()) if len(seen) else (0, 1))
    return float(ends[0]), float(ends[1])


def score_span(panel: Panel, *scores: Numbers) -> float:
    low, high = score_ends(panel, *scores)
    return high - low or 1.0


def _step(panel: Panel, *scores: Numbers) -> float:
    """How far off an unseen score may be. Scores that take few values, as a short checklist's do, move in
    large steps, and scores that are all equal show nothing smaller than the whole range."""
    span = score_span(panel, *scores)
    gaps = np.diff(np.unique(np.concatenate([own[~np.isnan(own)] for own in scores])))
    return max(_STEP * span, float(gaps.min(initial=span)))


def mean_of_scores(panel: Panel, scores: Numbers) -> Estimate:
    estimate = panel.mean(scores, ~np.isnan(scores), step=_step(panel, scores))
    if panel.scale.range is None or estimate.low is None or estimate.high is None:
        return estimate
    # People's scores may lie outside the judges' range.
    low, high = min(panel.scale.range[0], np.nanmin(scores)), max(panel.scale.range[1], np.nanmax(scores))
    return replace(estimate, low=float(max(estimate.low, low)), high=float(min(estimate.high, high)))


def score_shift(panel: Panel, old: Numbers, new: Numbers) -> Estimate:
    """New minus old, on the items that have both scores."""
    return panel.mean(new - old, ~np.isnan(new - old), step=_step(panel, old, new))


def paired_p_value(panel: Panel, old: Numbers, new: Numbers, flips: int) -> float | None:
    """The p-value for no shift, from a paired sign-flip test with at least `flips` resamples."""
    both = ~np.isnan(new - old)
    if not both.any():
        return None
    design, draws = panel.sampling.keywords(both), panel.resampling
    return sign_flip_test(
        old[both],
        new[both],
        sample_weight=design["sample_weight"],
        clusters=design["clusters"],
        resamples=max(draws.resamples, flips),
        seed=draws.seed,
    )


def people_have_mean(panel: Panel) -> bool:
    scoring = any(human in panel.scores for human in panel.all_humans)
    return scoring or (panel.scale.has_mean and bool(panel.human_count.any()))


def on_scale_of(people: Numbers, scores: Numbers) -> Numbers:
    """The scores with the people's spread, so that a judge on any scale saves as many labels as it can."""
    known = people[~np.isnan(people)]
    if len(known) < 2 or not scores.std():
        return scores
    return np.asarray((scores - scores.mean()) * known.std() / scores.std() + known.mean())
