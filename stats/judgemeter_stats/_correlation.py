"""Correlations of two raters' scores. They do not show whether one rater is more lenient."""

from collections.abc import Callable
from dataclasses import dataclass
from math import sqrt
from typing import TypeAlias, Unpack

import numpy as np

from ._arrays import Array, Column, ratio
from ._design import Design, Options, Resampling
from ._estimate import Estimate, clipped, undefined
from ._prior import Prior, anchor_pairs
from ._resample import Patterns, Resampler, Statistic
from ._scale import Labels, ranked, scores

_CONSTANT = "one rater gave every item the same score"


@dataclass(frozen=True)
class _Cells:
    """The distinct pairs of ranks, the share of the items in each, and each rater's value of a rank."""

    a: Array
    b: Array
    shares: Array
    values: tuple[Array, Array]


_Model: TypeAlias = tuple[Callable[[Array, Array], list[Array]], Statistic]
"""The features of pairs of ranks, and the correlation from their means."""


def pearson(a: Column, b: Column, *, labels: Labels = None, **options: Unpack[Resampling]) -> Estimate:
    """Pearson's r of numbers, or of labels of the scale `labels`. Incomplete pairs are dropped."""
    return _correlate(_pearson, a, b, labels, Options(**options))


def spearman(a: Column, b: Column, *, labels: Labels = None, **options: Unpack[Resampling]) -> Estimate:
    """Spearman's rho: Pearson's r of mid-ranks. Arguments as for `pearson`."""
    return _correlate(_spearman, a, b, labels, Options(**options))


def kendall_tau(a: Column, b: Column, *, labels: Labels = None, **options: Unpack[Resampling]) -> Estimate:
    """Kendall's tau-b, which allows for ties. Arguments as for `pearson`."""
    return _correlate(_kendall, a, b, labels, Options(**options))


def _correlate(
    model: Callable[[_Cells], _Model], a: Column, b: Column, labels: Labels, options: Options
) -> Estimate:
    x, y = scores(labels, a=(a, 1), b=(b, 1))
    keep, design = options.select(~np.isnan(x + y))
    if design.n < 2:
        return undefined("fewer than two items were scored by both raters", design.n, design.basis)
    (first, first_values), (second, second_values) = ranked(x[keep]), ranked(y[keep])
    if min(len(first_values), len(second_values)) < 2:
        return undefined(_CONSTANT, design.n, design.basis)
    patterns = Patterns.of(first, second)
    rows, shares = patterns.rows, patterns.mass(design) / design.n
    columns, statistic = model(_Cells(rows[:, 0], rows[:, 1], shares, (first_values, second_values)))

    def featurize(rows: Array) -> Array:
        return np.column_stack([np.ones(len(rows)), *columns(*rows.T)])

    resampler = Resampler(patterns, featurize, _prior(rows, design), design, options)
    return clipped(resampler.estimate(lambda totals: statistic(totals[1:] / totals[0]), _CONSTANT), -1, 1)


def _prior(rows: Array, design: Design) -> Prior:
    first, second = (np.unique(anchor_pairs(int(ranks.max()) + 1, ranks)[0]) for ranks in rows.T)
    grid = np.column_stack([np.repeat(first, len(second)), np.tile(second, len(first))])
    return Prior(grid, design.typical_unit, span_both=True)


def _pearson(cells: _Cells) -> _Model:
    def columns(a: Array, b: Array) -> list[Array]:
        x, y = cells.values[0][a], cells.values[1][b]
        return [x, y, x * x, y * y, x * y]

    def statistic(means: Array) -> Array:
        x, y, xx, yy, xy = means
        return ratio(xy - x * y, np.sqrt(np.maximum((xx - x * x) * (yy - y * y), 0)), 1e-14)

    return columns, statistic


def _first_order(cells: _Cells, value: float, influence: Callable[[Array, Array], Array]) -> _Model:
    """Ranks change with every resample, so rank statistics are resampled through their influence function."""
    centre = float(cells.shares @ influence(cells.a, cells.b))
    return lambda a, b: [influence(a, b) - centre], lambda means: value + means[0]


def _above(amounts: Array) -> Array:
    """For each rank, the amounts at higher ranks and half its own."""
    above: Array = amounts.sum() - np.cumsum(amounts) + amounts / 2
    return above


def _spearman(cells: _Cells) -> _Model:
    p, q = np.bincount(cells.a, cells.shares), np.bincount(cells.b, cells.shares)
    u, v = 0.5 - _above(p), 0.5 - _above(q)
    spread_a, spread_b = float(p @ u**2), float(q @ v**2)
    scale = sqrt(spread_a * spread_b)
    value = float(cells.shares @ (u[cells.a] * v[cells.b])) / scale
    lift_a = _above(np.bincount(cells.a, cells.shares * v[cells.b]))
    lift_b = _above(np.bincount(cells.b, cells.shares * u[cells.a]))

    def influence(a: Array, b: Array) -> Array:
        ties = p[a] ** 2 / spread_a + q[b] ** 2 / spread_b
        terms: Array = (u[a] * v[b] + lift_a[a] + lift_b[b]) / scale + value * ties / 8
        return terms

    return _first_order(cells, value, influence)


def _kendall(cells: _Cells) -> _Model:
    p, q = np.bincount(cells.a, cells.shares), np.bincount(cells.b, cells.shares)
    untied_a, untied_b = float(p @ (1 - p)), float(q @ (1 - q))
    scale = sqrt(untied_a * untied_b)
    value = float(cells.shares @ _concordance(cells, cells.a, cells.b)) / scale

    def influence(a: Array, b: Array) -> Array:
        terms: Array = 2 * _concordance(cells, a, b) / scale + value * (p[a] / untied_a + q[b] / untied_b)
        return terms

    return _first_order(cells, value, influence)


def _concordance(cells: _Cells, a: Array, b: Array) -> Array:
    """For each pair of ranks, the share of items concordant with it minus the share discordant.

    Two ranks of `a` first differ at one bit, so one sort per bit counts every pair once.
    """
    width, total = len(cells.values[1]), np.zeros(len(a))
    for bit in range(int(cells.a.max()).bit_length()):
        keys = (cells.a >> bit) * width + cells.b
        order = np.argsort(keys)
        keys, below = keys[order], np.append(0, np.cumsum(cells.shares[order]))
        start = ((a >> bit) ^ 1) * width
        first, lower, upper, last = (below[np.searchsorted(keys, start + at)] for at in (0, b, b + 1, width))
        total += (2 * ((a >> bit) & 1) - 1) * ((lower - first) - (last - upper))
    return total
