"""Rates and means under weights, strata and clusters. These need no resampling."""

from dataclasses import replace
from math import hypot, sqrt
from typing import Unpack

import numpy as np

from ._arrays import Array, Column, as_flags
from ._checks import check_size
from ._design import Design, Options, Sampling
from ._estimate import Estimate, bounded, unbounded, undefined
from ._proportions import NO_ITEMS, proportion
from ._quantiles import beta_quantile, t_score, z_score
from ._resample import ONE_UNIT
from ._scale import Labels, scores


def rate(flags: Column, **options: Unpack[Sampling]) -> Estimate:
    """The share of true among `flags`: booleans or 0 and 1, with None or NaN for missing.

    The interval is Wilson's for a simple sample. Otherwise it is a Beta interval on the design's variance
    that allows for one unseen item on each side, so it keeps its width at 0% and 100%.
    """
    if type(flags) is np.ndarray and flags.dtype == bool and flags.ndim == 1:
        hits, known = flags, np.ones(len(flags), bool)
    else:
        values = as_flags(flags, "flags")
        hits, known = values == 1, ~np.isnan(values)
    settings = Options(**options)
    keep, design = settings.select(known)
    return share(hits[keep], design, settings.confidence)


def mean(
    values: Column, *, labels: Labels = None, step: float | None = None, **options: Unpack[Sampling]
) -> Estimate:
    """The mean of scores, with a t interval on the design's variance.

    Args:
        values: Numbers, or labels of the scale `labels`. None or NaN is missing.
        step: The smallest amount by which an unseen score could differ. It gives the interval a width when
            all scores are equal. Default: the smallest gap between two scores, or 1 if there is none.
    """
    (numbers,), settings = scores(labels, values=(values, 1)), Options(**options)
    keep, design = settings.select(~np.isnan(numbers))
    return average(numbers[keep], design, settings.tail, smallest_step(step, numbers[keep]))


def standard_error(values: Column, **options: Unpack[Sampling]) -> float | None:
    """The design's standard error of a rate or mean, as survey software gives it. None below two units."""
    (numbers,) = scores(None, values=(values, 1))
    keep, design = Options(**options).select(~np.isnan(numbers))
    return sqrt(design.variance(centred(numbers[keep], design.weights)[1])[0]) if design.units > 1 else None


def effective_n(sample_weight: Column) -> float:
    """Kish's effective sample size of the weights."""
    (weights,) = scores(None, sample_weight=(sample_weight, 1))
    design = Options(sample_weight=weights).select(~np.isnan(weights))[1]
    return design.n / design.typical_item


def centred(values: Array, weights: Array) -> tuple[float, Array]:
    """The weighted mean, and each item's term in its sampling error."""
    total = weights.sum()
    centre = float((weights * values).sum() / total)
    return centre, weights * (values - centre) / total


def smallest_step(step: float | None, *observed: Array) -> float:
    if step is not None:
        check_size("step", step)
        return step
    gaps = np.diff(np.unique(np.concatenate(observed)))
    return float(gaps.min()) if len(gaps) else 1.0


def average(values: Array, design: Design, tail: float, step: float) -> Estimate:
    if not design.n:
        return undefined(NO_ITEMS, 0, design.basis)
    value, influence = centred(values, design.weights)
    unseen = design.typical_unit if values.min() == values.max() else design.typical_item
    # As in Wilson's interval, allow for z**2 items of another value that the sample missed.
    return linearised(value, influence, design, tail, z_score(tail) ** 2 * step * unseen / design.n)


def linearised(value: float, influence: Array, design: Design, tail: float, slack: float = 0) -> Estimate:
    """A t interval from each item's term in the sampling error, with `slack` added in quadrature."""
    if design.units < 2:
        return unbounded(value, ONE_UNIT, design.n, design.basis)
    variance, df = design.variance(influence)
    margin = hypot(t_score(tail, df) * sqrt(variance), slack)
    return bounded(value, value - margin, value + margin, design.n, design.basis)


def share(
    hit: Array,
    design: Design,
    confidence: float,
    among: Array | None = None,
    unseen: tuple[float, float] | None = None,
) -> Estimate:
    """The share of `hit` among some items. `unseen` is what an unseen hit and an unseen miss would weigh."""
    among = np.ones(design.n, bool) if among is None else among
    hit, n = hit & among, int(np.count_nonzero(among))
    if design.is_simple or not n:
        return replace(proportion(int(np.count_nonzero(hit)), n, confidence=confidence), basis=design.basis)
    weights = design.weights * among
    total, tail = float(weights.sum()), (1 - confidence) / 2
    value, influence = centred(hit, weights)
    if design.units < 2:
        return unbounded(value, ONE_UNIT, n, design.basis)
    variance, df = design.variance(influence)
    variance *= (t_score(tail, df) / z_score(tail)) ** 2  # Korn and Graubard 1998
    effect = _cluster_effect(hit, among, design, variance / max(value * (1 - value), 1e-300))
    extra_hit, extra_miss = unseen or (design.typical_item, design.typical_item)
    low = 1 - _upper_bound(1 - value, variance, extra_miss * effect / total, tail)
    return bounded(
        value, low, _upper_bound(value, variance, extra_hit * effect / total, tail), n, design.basis
    )


def _cluster_effect(hit: Array, among: Array, design: Design, relative_variance: float) -> float:
    """The design effect for an unseen unit: a whole cluster's, unless the data show a smaller one."""
    if design.clusters is None:
        return 1.0
    weights = design.weights * among
    squares = float(np.square(weights).sum())
    whole = float(np.square(design.unit_totals(weights)).sum()) / squares
    observed = min(max(relative_variance * float(weights.sum()) ** 2 / squares, 1.0), whole)
    evidence = min(int(np.count_nonzero(design.unit_totals(side))) for side in (hit, among & ~hit))
    return (evidence * observed + whole) / (evidence + 1)


def _upper_bound(value: float, variance: float, extra: float, tail: float) -> float:
    """The Beta quantile of a share after one more hit, which weighs `extra` of the whole.

    With equal weights this is close to Clopper-Pearson. Fay and Feuer (1997) treat weighted counts so.
    """
    if value >= 1:
        return 1.0
    centre = (value + extra) / (1 + extra)
    spread = (variance + (extra * (1 - centre)) ** 2) / (1 + extra) ** 2
    size = centre * (1 - centre) / spread
    return beta_quantile(1 - tail, centre * size, (1 - centre) * size)
