"""The area under the ROC curve: how well a score separates two kinds of item."""

from math import exp, log, sqrt
from typing import Unpack

import numpy as np

from ._arrays import Array, Column, as_flags, as_floats, ratio, same_length
from ._design import Design, Options, Resampling
from ._estimate import Estimate, bounded, clipped, undefined
from ._prior import PSEUDO_ITEMS, Prior
from ._quantiles import t_score, z_score
from ._resample import Patterns, Resampler

ONE_CLASS = "the items with a score do not have both labels"
# Newcombe's interval is added until the smaller class has this many items' worth of misordered pairs.
_FEW_MISORDERED = 30
# Of the smaller class. Newcombe's interval already covers the smallest samples. Chosen by simulation.
_ITEMS_PER_PSEUDO_ITEM = 15


def auc(truth: Column, scores: Column, **options: Unpack[Resampling]) -> Estimate:
    """The area under the ROC curve: the chance that a true item scores above a false one. A tie counts half.

    The default interval spans the resampled one and DeLong's (1988) on the logit scale. With few items or an
    area near 0 or 1, it also spans Newcombe's (2006), so it keeps a width when the separation is perfect.

    Args:
        truth: Booleans, or 0 and 1. None or NaN is missing.
        scores: Numbers that are meant to be higher for the true items. Incomplete pairs are dropped.
        options: See `Resampling`.
    """
    flags, numbers, settings = as_flags(truth, "truth"), as_floats(scores, "scores"), Options(**options)
    same_length(truth=flags, scores=numbers)
    keep, design = settings.select(~np.isnan(flags + numbers))
    true = flags[keep] == 1
    if true.all() or not true.any():
        return undefined(ONE_CLASS, design.n, design.basis)
    placements = _placements(true, numbers[keep], design.weights)
    value = float(np.average(placements[true], weights=design.weights[true]))
    estimate = clipped(_resampled(true, placements, value, design, settings), 0, 1)
    if estimate.low is None or estimate.high is None or settings.interval != "dirichlet":
        return estimate
    bounds = [estimate.low, estimate.high, *_closed_bounds(true, placements, value, design, settings.tail)]
    return clipped(bounded(value, min(bounds), max(bounds), design.n, design.basis), 0, 1)


def _placements(true: Array, scores: Array, weights: Array) -> Array:
    """For each item, the share of the other class on the right side of it. Each class's mean is the area."""
    rank = np.unique(scores, return_inverse=True)[1]

    def share_below(members: Array) -> Array:
        mass = np.bincount(rank, weights * members)
        running = np.cumsum(mass)
        shares: Array = ((running - mass / 2) / running[-1])[rank]
        return shares

    return np.where(true, share_below(~true), 1 - share_below(true))


def _resampled(true: Array, placements: Array, value: float, design: Design, options: Options) -> Estimate:
    """Resamples the placements, which is exact to first order. Equal items share a draw."""
    levels, level = np.unique(np.append(placements, [0, 1]), return_inverse=True)

    def featurize(rows: Array) -> Array:
        side, centred = rows[:, 0], levels[rows[:, 1]] - value
        return np.column_stack([side, side * centred, 1 - side, (1 - side) * centred])

    def statistic(totals: Array) -> Array:
        areas: Array = value + ratio(totals[1], totals[0]) + ratio(totals[3], totals[2])
        return areas

    # The pseudo-items, at both ends of both classes, stand for the outliers that a small class misses.
    ends = np.array([(side, end) for side in (0, 1) for end in level[-2:]])
    total = min(PSEUDO_ITEMS, min(int(true.sum()), int((~true).sum())) / _ITEMS_PER_PSEUDO_ITEM)
    prior = Prior(ends, design.typical_unit, span_both=True, total=total)
    patterns = Patterns.of(true.astype(np.intp), level[:-2])
    return Resampler(patterns, featurize, prior, design, options).estimate(statistic, ONE_CLASS)


def _closed_bounds(true: Array, placements: Array, value: float, design: Design, tail: float) -> list[float]:
    shares = [design.weights * side / (design.weights * side).sum() for side in (true, ~true)]
    sizes = [1 / float(np.square(share).sum()) for share in shares]
    # DeLong's variance divides by each class's size less one.
    unbiased = sum(share * sqrt(n / max(n - 1, 1)) for share, n in zip(shares, sizes, strict=True))
    influence = unbiased * (placements - value)
    variance, df = design.variance(influence)
    bounds = []
    if 1e-12 < value < 1 - 1e-12:
        margin = min(t_score(tail, df) * sqrt(variance) / (value * (1 - value)), 30)
        bounds += [1 / (1 + exp(log(1 / value - 1) + shift)) for shift in (margin, -margin)]
    effect = 1.0
    if design.clusters is not None:
        # Clusters count as single items until enough of them have misordered pairs to show otherwise.
        whole = max(
            n * float(np.square(design.unit_totals(s)).sum()) for s, n in zip(shares, sizes, strict=True)
        )
        seen = min(max(variance / max(float(np.square(influence).sum()), 1e-300), 1), whole)
        misordered = np.abs(placements - round(value)) > 1e-12
        evidence = min(np.count_nonzero(design.unit_totals(misordered & side)) for side in (true, ~true))
        effect = float(evidence * seen + whole) / float(evidence + 1)
    m, n = (max(size / effect, 1) for size in sizes)
    if min(m, n) * min(value, 1 - value) < _FEW_MISORDERED:
        bounds += [_newcombe_low(value, m, n, tail), 1 - _newcombe_low(1 - value, m, n, tail)]
    return bounds


def _newcombe_low(value: float, m: float, n: float, tail: float) -> float:
    """The lower bound of Newcombe's method 5, a score interval on Hanley and McNeil's variance."""
    low, high, z = 0.0, value, z_score(tail)
    for _ in range(40):
        area = (low + high) / 2
        pairs = 1 + ((m + n) / 2 - 1) * ((1 - area) / (2 - area) + area / (1 + area))
        too_far = (value - area) ** 2 > z * z * area * (1 - area) * pairs / (m * n)
        low, high = (area, high) if too_far else (low, area)
    return low
