"""Estimates the rate or mean that people would find, from the judge's labels and a small human sample.

Which correction is valid depends on how that sample was drawn, so that is an argument.
"""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias, Unpack

import numpy as np

from ._arrays import Array, Column, as_flags, same_length
from ._checks import check_choice
from ._design import Design, Options, Sampling, design_weights, group_codes
from ._estimate import Estimate, bounded, undefined
from ._estimators import Observed, from_draws, invert_errors
from ._means import centred, smallest_step
from ._quantiles import t_score, z_score
from ._resample import ONE_UNIT
from ._scale import Labels, scores

Sampled: TypeAlias = Literal["random", "stratified", "by_human_label", "by_hand"]

_OWN_SLOPE = 30  # strata with fewer human labels than this share one fitted weight for the judge
# Both were chosen by simulation. The samples that mislead are those that understate the skew, so it counts
# twice. An unseen item is taken to lie this share of the way to the end of the scores.
_SKEW_ALLOWANCE = 2.0
_TO_END = 0.4


@dataclass(frozen=True)
class Corrected:
    """A corrected figure. Where no method is valid, `estimate` is undefined and gives the reason.

    Attributes:
        estimate: Its `n` counts the items with both the judge's and a human label.
        method: "post_stratified", "stratified", "rogan_gladen", "ppi++" or "stratified_ppi++"; None if
            the sample allows none.
        note: What a reader should know, such as that the value was clipped.
    """

    estimate: Estimate
    method: str | None
    note: str | None = None


@dataclass(frozen=True)
class _Sample:
    """The items with the judge's label. `gold` is each one's weight in the human sample, 0 outside it."""

    human: Array
    judge: Array
    gold: Array
    strata: Array
    design: Design

    @property
    def n(self) -> int:
        return int(np.count_nonzero(self.gold))

    def refuse(self, reason: str, method: str | None = None) -> Corrected:
        return Corrected(undefined(reason, self.n, self.design.basis), method)


def corrected_rate(
    human: Column,
    judge: Column,
    *,
    sampled: Sampled,
    gold_weight: Column = None,
    seed: int = 0,
    **options: Unpack[Sampling],
) -> Corrected:
    """The rate at which people would flag the items.

    Args:
        human: For every item, whether people flagged it; None or NaN outside the human sample.
        judge: For every item, whether the judge flagged it. Items without its verdict are dropped.
        sampled: How the human sample was drawn from the items. "random": post-stratified by the judge's
            label. "stratified": the same with weights, from `gold_weight` or else from the sizes of `strata`.
            "by_human_label": Rogan-Gladen. "by_hand": refused.
        gold_weight: How many items each one of the human sample stands for; ignored outside that sample.
            `sample_weight` is something else: it weights all the items to a wider population.
    """
    y, f = as_flags(human, "human"), as_flags(judge, "judge")
    settings = Options(seed=seed, **options)
    sample, problem = _sample(y, f, sampled, gold_weight, settings)
    if problem:
        return sample.refuse(problem)
    correct = _rogan_gladen if sampled == "by_human_label" else _post_stratified
    result = correct(sample, settings)
    method = "stratified" if sampled == "stratified" else result.method
    return Corrected(replace(result.estimate, basis=sample.design.basis), method, result.note)


def corrected_mean(
    human: Column,
    judge: Column,
    *,
    sampled: Sampled,
    labels: Labels = None,
    gold_weight: Column = None,
    **options: Unpack[Sampling],
) -> Corrected:
    """The mean score that people would give, by PPI++; by strata (Fisch et al. 2024) if so sampled.

    Arguments as for `corrected_rate`, with numbers, or labels of the scale `labels`, in place of flags.
    """
    y, f = scores(labels, human=(human, 1), judge=(judge, 1))
    settings = Options(**options)
    sample, problem = _sample(y, f, sampled, gold_weight, settings)
    if sampled == "by_human_label":
        problem = "a sample drawn by the human label cannot correct a mean; draw one at random"
    if problem:
        return sample.refuse(problem)
    design, gold = sample.design, sample.gold
    units = _effective_units(gold, design)
    if units < 1 + 1e-9:
        return sample.refuse(ONE_UNIT)
    prediction = _prediction(sample)
    predicted, from_judge = centred(prediction, design.weights)
    residual, from_people = centred(sample.human - prediction, gold)
    # The residuals have lost a degree of freedom to each fitted mean, and one to the slope.
    fitted = min(int(sample.strata.max()) + 2, sample.n // 2)
    influence = from_judge + from_people * np.sqrt(sample.n / (sample.n - fitted))
    value = predicted + residual
    below, above = _margins(sample, influence, prediction, value, settings.tail)
    estimate = bounded(value, value - below, value + above, sample.n, design.basis)
    return Corrected(estimate, "stratified_ppi++" if sampled == "stratified" else "ppi++")


def _margins(sample: _Sample, influence: Array, prediction: Array, value: float, tail: float) -> Array:
    """How far a corrected mean's interval reaches below and above its value.

    Where most scores are at one end of the scale, a sample that misses the other end has both a wrong mean
    and a small variance. So the t interval is lengthened on the side of its skew (Johnson 1978), and allows
    for unseen items at each end.
    """
    design, seen = sample.design, sample.human[sample.gold > 0]
    units, z, terms = _effective_units(sample.gold, design), z_score(tail), design.unit_totals(influence)
    squares = np.square(terms)
    skew = float((squares * terms).sum()) / max(float(squares.sum()) ** 1.5, 1e-300)
    stretch = np.maximum(_SKEW_ALLOWANCE * (2 * z**2 + 1) / 6 * np.array([-skew, skew]), 0)
    spread = (t_score(tail, max(units - 1, 1)) + stretch) * np.sqrt(design.variance(influence)[0])
    to_ends = np.array([value - min(seen.min(), prediction.min()), max(seen.max(), prediction.max()) - value])
    unseen = z**2 * np.maximum(smallest_step(None, seen), _TO_END * to_ends) / units
    margins: Array = np.hypot(spread, unseen)
    return margins


def _sample(
    y: Array, f: Array, sampled: Sampled, gold_weight: Column, options: Options
) -> tuple[_Sample, str | None]:
    """The sample, with the reason if it supports no correction."""
    check_choice("sampled", sampled, ("random", "stratified", "by_human_label", "by_hand"))
    same_length(human=y, judge=f)
    keep, design = replace(options, strata=None).select(~np.isnan(f))
    labelled = ~np.isnan(y[keep])
    gold, strata, problem = labelled * design.weights, np.zeros(design.n, np.intp), None
    if sampled == "stratified" and gold_weight is not None:
        gold = gold * np.where(
            labelled, design_weights(gold_weight, "gold_weight", ~np.isnan(y + f))[keep], 0
        )
    elif sampled == "stratified" and not labelled.all():
        found = group_codes(options.strata, "strata", len(f), keep)
        if found is None:
            problem = "the human sample is stratified, but neither its strata nor its weights are known"
        else:
            strata = np.unique(found, return_inverse=True)[1]
            drawn = np.bincount(strata, gold)
            if not drawn.all():
                problem = f"{np.count_nonzero(drawn == 0)} of the {len(drawn)} strata have no human label"
            gold = gold * (np.bincount(strata, design.weights) / np.where(drawn > 0, drawn, 1))[strata]
    if not gold.any():
        problem = "no item has both the judge's label and a person's"
    elif sampled == "by_hand":
        problem = "items picked by hand stand for no population; label a random sample"
    elif design.units < 2:
        problem = ONE_UNIT
    return _Sample(np.nan_to_num(y[keep]), f[keep], gold, strata, design), problem


def _effective_units(weights: Array, design: Design) -> float:
    return float(weights.sum() ** 2 / np.square(design.unit_totals(weights)).sum())


def _observed(flags: Array, weights: Array, design: Design) -> Observed:
    """A weighted share, at the smaller of Kish's size and the size that its variance implies."""
    if not weights.any():
        return Observed(0, 0)
    share, influence = centred(flags, weights)
    share = min(share, 1.0)
    size, units = float(weights.sum() ** 2 / np.square(weights).sum()), _effective_units(weights, design)
    if design.clusters is None and np.ptp(weights[weights > 0]) == 0:
        return Observed(share, size)
    variance = float(np.square(design.unit_totals(influence)).sum())
    if units <= 1 or variance < 1e-18:
        return Observed(share, units)
    return Observed(share, min(size, max(1, share * (1 - share) / variance * (units - 1) / units)))


def _post_stratified(sample: _Sample, options: Options) -> Corrected:
    judged = _observed(sample.judge, sample.design.weights, sample.design)
    flagged, passed = (
        _observed(sample.human, sample.gold * (sample.judge == side), sample.design) for side in (1, 0)
    )
    for part, share, verb in ((flagged, judged.share, "flagged"), (passed, 1 - judged.share, "passed")):
        if share > 1e-12 and not part.n:
            return sample.refuse(
                f"people labelled none of the items that the judge {verb}", "post_stratified"
            )
    generator = np.random.default_rng(options.seed)
    q, if_flagged, if_passed = (part.draw(generator) for part in (judged, flagged, passed))
    value = judged.share * flagged.share + (1 - judged.share) * passed.share
    if flagged.share < passed.share:  # then the rate falls as the judge flags more
        q = q[::-1]
    draws = q * if_flagged + (1 - q) * if_passed
    return Corrected(from_draws(value, draws, sample.n, options.confidence), "post_stratified")


def _rogan_gladen(sample: _Sample, options: Options) -> Corrected:
    human, judge, gold, design = sample.human, sample.judge, sample.gold, sample.design
    result = invert_errors(
        _observed(judge, design.weights * (gold == 0), design),
        _observed(judge, gold * human, design),
        _observed(1 - judge, gold * (1 - human), design),
        n=sample.n,
        confidence=options.confidence,
        seed=options.seed,
    )
    note = None
    if result.rate.value is not None and result.rate.value != result.unclipped:
        note = f"The formula gave {result.unclipped:.1%}, which was clipped to {result.rate.value:.0%}."
    return Corrected(result.rate, "rogan_gladen", note)


def _prediction(sample: _Sample) -> Array:
    """Each item's human score as its stratum and the judge predict it, with PPI++'s weight on the judge."""
    strata, gold, weights = sample.strata, sample.gold, sample.design.weights

    def mean_in(groups: Array, values: Array, weight: Array) -> Array:
        means: Array = np.bincount(groups, values * weight) / np.maximum(np.bincount(groups, weight), 1e-300)
        return means[groups]

    labelled = np.bincount(strata, gold > 0)[strata]
    # A stratum's lone label would predict itself and hide its error, so such strata share one mean.
    strata = np.where(labelled > 1, strata + 1, 0)
    pool = np.where(labelled >= _OWN_SLOPE, strata, 0)
    human_mean, offset = (
        mean_in(strata, sample.human, gold),
        sample.judge - mean_in(strata, sample.judge, gold),
    )
    covariance = mean_in(pool, (sample.human - human_mean) * offset, gold)
    items = np.bincount(pool)[pool]
    variance = mean_in(pool, (sample.judge - mean_in(strata, sample.judge, weights)) ** 2, weights)
    slope = covariance / np.where(variance > 1e-12, variance, np.inf) * (items - 1) / items
    # PPI++ keeps lambda within 0 and 1 against the unlabelled items; this slope is against all of them.
    slope = slope.clip(0, items / np.maximum(items - np.bincount(pool, gold > 0)[pool], 1))
    prediction: Array = human_mean + slope * offset
    return prediction
