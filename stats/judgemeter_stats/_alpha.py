"""Krippendorff's alpha."""

from collections.abc import Callable
from typing import Literal, TypeAlias

import numpy as np

from . import _chance
from ._arrays import Array, Column, Matrix, labels_per_item, ratio
from ._checks import check_choice
from ._design import Interval, Options
from ._estimate import Estimate, StatsError, undefined
from ._panel import count_patterns, count_prior
from ._resample import Resampler
from ._scale import Labels, Scale, encode

Level: TypeAlias = Literal["nominal", "ordinal", "interval", "ratio"]
_Model: TypeAlias = tuple[Callable[[Array], Array], Callable[[Array, Array], Array]]
"""Two functions: the features of label counts, and observed over expected distance from the means."""

_LONGEST_EXACT_ORDINAL = 20


def krippendorff_alpha(
    ratings: Matrix,
    *,
    labels: Labels = None,
    level: Level = "nominal",
    sample_weight: Column = None,
    strata: Column = None,
    clusters: Column = None,
    resamples: int = 10_000,
    seed: int = 0,
    confidence: float = 0.95,
    interval: Interval = "dirichlet",
) -> Estimate:
    """Krippendorff's alpha (2011), with its interval.

    Args:
        ratings: Items by raters. None or NaN is missing. Items with fewer than two labels are dropped.
        labels: The scale in order. Words need it at every level but "nominal".
        level: "nominal", "ordinal", "interval" or "ratio".

    The other keywords are those of `Resampling`.
    """
    check_choice("level", level, ("nominal", "ordinal", "interval", "ratio"))
    options = Options(sample_weight, strata, clusters, confidence, resamples, seed, interval)
    scale, (codes,) = encode(labels, ratings=(ratings, 2))
    distances, size = _distances(scale, level), scale.size
    keep, design = options.select(labels_per_item(codes) > 1)
    if not design.n:
        return undefined(_chance.NO_PAIRS, 0, design.basis)
    patterns = count_patterns(codes[keep], size)
    if level != "ordinal":
        extras, relative = _fixed_distances(distances)
    elif size <= _LONGEST_EXACT_ORDINAL:
        extras, relative = _ordinal(size)
    else:
        extras, relative = _long_ordinal(patterns.rows.astype(float), patterns.mass(design))
    pairable = float((patterns.rows.sum(axis=1) * patterns.counts).sum())

    def featurize(rows: Array) -> Array:
        counts = rows.astype(float)
        return np.column_stack([counts, extras(counts) / (counts.sum(axis=1) - 1)[:, None]])

    def statistic(totals: Array) -> Array:
        means = totals / totals[:size].sum(axis=0)
        return 1 - (pairable - 1) / pairable * relative(means[:size], means[size:])

    resampler = Resampler(patterns, featurize, count_prior(patterns, size, design), design, options)
    return resampler.estimate(statistic, _chance.ONE_LABEL)


def _distances(scale: Scale, level: Level) -> Array:
    if level == "nominal":
        return scale.distances(None)
    values = scale.numbers(f'level="{level}"')
    if level != "ratio":
        return scale.distances("quadratic")
    if (values < 0).any():
        raise StatsError(f'level="ratio" needs values of 0 or more, and the scale has {values.min():g}.')
    distances: Array = np.nan_to_num(ratio(values[:, None] - values, values[:, None] + values)) ** 2
    return distances


def _fixed_distances(distances: Array) -> _Model:
    def relative(shares: Array, extras: Array) -> Array:
        return ratio(extras[0], _chance.mismatch(shares, distances, shares), _chance.TINY)

    return lambda counts: _chance.pair_distance(counts, distances)[:, None], relative


def _mid_ranks(shares: Array) -> tuple[Array, Array]:
    """Each label's mid-rank as a share, and the expected squared gap between two random labels."""
    ranks = np.cumsum(shares, axis=0)
    ranks -= shares / 2
    gaps = ranks - np.einsum("ir,ir->r", shares, ranks)
    return ranks, 2 * np.einsum("ir,ir,ir->r", shares, gaps, gaps)


def _ordinal(size: int) -> _Model:
    """Ordinal distances depend on the label shares, so each resample needs the whole coincidence matrix."""
    first, second = np.triu_indices(size, 1)

    def relative(shares: Array, coincidences: Array) -> Array:
        ranks, expected = _mid_ranks(shares)
        observed = 2 * (coincidences * (ranks[first] - ranks[second]) ** 2).sum(axis=0)
        return ratio(observed, expected, _chance.TINY)

    return lambda counts: counts[:, first] * counts[:, second], relative


def _long_ordinal(counts: Array, mass: Array) -> _Model:
    """Ordinal alpha on a long scale. The value is exact, and resamples are a first-order approximation.

    Observed distance is taken at the sample's ranks, then scaled by how much a resample's ranks stretch
    the sample's coincidences.
    """
    margin = np.einsum("p,pi->i", mass, counts)
    ranks = _mid_ranks(margin[:, None] / margin.sum())[0]
    distances = (ranks - ranks.T) ** 2
    share = mass / (counts.sum(axis=1) - 1)
    if (pairs := _chance.label_pairs(counts)) is None:
        coincidences = (counts * share[:, None]).T @ counts
    else:  # The diagonal is left at 0, since it counts in neither sum below.
        row, first, second, number = pairs
        coincidences = np.zeros_like(distances)
        np.add.at(coincidences, (first, second), number * share[row])
        coincidences += coincidences.T
    laplacian = np.diag(coincidences.sum(axis=1)) - coincidences
    at_sample = float((coincidences * distances).sum())

    def relative(shares: Array, extras: Array) -> Array:
        moved, expected = _mid_ranks(shares.astype(float))
        stretched = 2 * np.einsum("ir,ir->r", moved, laplacian @ moved)
        return ratio(extras[0] * (stretched / at_sample if at_sample else 1), expected, _chance.TINY)

    return _fixed_distances(distances)[0], relative
