"""Kappa-like agreement among any number of raters, with missing labels (Gwet 2014)."""

from collections.abc import Callable
from dataclasses import replace
from typing import Unpack

import numpy as np

from . import _chance
from ._arrays import Array, Column, Matrix, label_counts, labels_per_item, ratio
from ._design import Design, Interval, Options, Resampling
from ._estimate import Estimate, undefined
from ._prior import Prior, raters_prior
from ._resample import Patterns, Resampler
from ._scale import Codes, Labels, Weights, encode


def count_patterns(codes: Array, size: int) -> Patterns:
    """Patterns of label counts, for figures that do not depend on who gave which label."""
    if codes.shape[1] > 2 * size:
        return Patterns.of(*label_counts(codes, size).astype(np.intp).T)
    patterns = Patterns.of(*codes.T)
    # Sorted labels stand for their counts, and are fewer columns to compare. Negated, they sort as counts do.
    labels = np.sort(np.where(patterns.rows < 0, size, patterns.rows), axis=1)
    merged = patterns.merged(size - labels)
    labels = np.where(merged.rows > 0, size - merged.rows, -1)
    return replace(merged, rows=label_counts(labels, size).astype(np.intp))


def count_prior(patterns: Patterns, size: int, design: Design) -> Prior:
    """Pseudo-items of the usual number of raters, split evenly between two labels."""
    raters = max(2, round(float(np.average(patterns.rows.sum(axis=1), weights=patterns.counts))))
    prior = raters_prior(size, np.flatnonzero(patterns.rows.any(axis=0)), raters, design)
    return replace(prior, rows=label_counts(prior.rows, size).astype(np.intp))


def _pair_features(counts: Array, distances: Array) -> list[Array]:
    """Whether an item has a pair of labels, and the mean distance over its pairs."""
    return [counts.sum(axis=1) > 1, _chance.mean_pair_distance(counts, distances)]


def pooled_coefficient(
    ratings: Matrix,
    expected: Callable[[Array, Array], Array | float],
    labels: Labels,
    weights: Weights,
    options: Options,
    least: int = 1,
) -> Estimate:
    """A coefficient whose `expected` disagreement follows from the pooled label shares and the distances.

    Items with `least` labels or more count toward the shares; `n` counts those with two or more.
    """
    scale, (codes,) = encode(labels, ratings=(ratings, 2))
    distances, raters = scale.distances(weights), labels_per_item(codes)
    keep, design = options.select(raters >= least)
    if not (pairable := int(np.count_nonzero(raters[keep] > 1))):
        return undefined(_chance.NO_PAIRS, 0, design.basis)

    def featurize(rows: Array) -> Array:
        counts = rows.astype(float)
        return np.column_stack([*_pair_features(counts, distances), counts / counts.sum(axis=1)[:, None]])

    def statistic(totals: Array) -> Array:
        shares = totals[2:] / totals[2:].sum(axis=0)
        return _chance.corrected(ratio(totals[1], totals[0]), expected(shares, distances))

    patterns = count_patterns(codes[keep], scale.size)
    resampler = Resampler(patterns, featurize, count_prior(patterns, scale.size, design), design, options)
    return resampler.estimate(statistic, _chance.ONE_LABEL, pairable)


def fleiss_kappa(
    ratings: Matrix,
    *,
    labels: Labels = None,
    weights: Weights = None,
    sample_weight: Column = None,
    strata: Column = None,
    clusters: Column = None,
    resamples: int = 10_000,
    seed: int = 0,
    confidence: float = 0.95,
    interval: Interval = "dirichlet",
) -> Estimate:
    """Fleiss' kappa (1971), with its interval. With two raters it is Scott's pi, not Cohen's kappa.

    Args:
        ratings: Items by raters (labels, not counts). None or NaN is missing. An item with one label counts
            toward the label shares only, and not in `n`.
        labels: The scale in order, unused labels included. Weights on words need it.
        weights: None, "linear" or "quadratic".

    The other keywords are those of `Resampling`.
    """
    options = Options(sample_weight, strata, clusters, confidence, resamples, seed, interval)
    return pooled_coefficient(ratings, _chance.pooled_mismatch, labels, weights, options)


def gwet_ac(
    ratings: Matrix, *, labels: Labels = None, weights: Weights = None, **options: Unpack[Resampling]
) -> Estimate:
    """Gwet's AC1 (2008), or with weights AC2. Arguments as for `fleiss_kappa`.

    It rises with unused labels and rewards a rater who never uses the rare one: show it, do not gate on it.
    """
    return pooled_coefficient(ratings, _chance.gwet_mismatch, labels, weights, Options(**options))


def brennan_prediger(
    ratings: Matrix, *, labels: Labels = None, weights: Weights = None, **options: Unpack[Resampling]
) -> Estimate:
    """Brennan and Prediger's coefficient (1981); PABAK for two labels. Arguments as for `fleiss_kappa`."""
    return pooled_coefficient(ratings, _chance.uniform_mismatch, labels, weights, Options(**options))


def percent_agreement(
    ratings: Matrix, *, labels: Labels = None, weights: Weights = None, **options: Unpack[Resampling]
) -> Estimate:
    """The share of an item's pairs of raters that agree, averaged over items. Not corrected for chance."""
    scale, (codes,) = encode(labels, ratings=(ratings, 2))
    scale.distances(weights)  # refuses weights on unordered words
    # A second label must exist for an unseen disagreement to be possible.
    known = Codes(scale.size, scale.values) if scale.size > 1 else Codes(2)
    return pooled_coefficient(codes, lambda *_: 1.0, known, weights, Options(**options))


def conger_kappa(
    ratings: Matrix, *, labels: Labels = None, weights: Weights = None, **options: Unpack[Resampling]
) -> Estimate:
    """Conger's kappa (1980): Cohen's for many raters, each keeping their own label shares.

    Each column must be one rater throughout. Arguments as for `fleiss_kappa`.
    """
    scale, (codes,) = encode(labels, ratings=(ratings, 2))
    distances, settings, size = scale.distances(weights), Options(**options), scale.size
    keep, design = settings.select(labels_per_item(codes) > 0)
    codes = codes[keep]
    if not (pairable := int(np.count_nonzero(labels_per_item(codes) > 1))):
        return undefined(_chance.NO_PAIRS, 0, design.basis)
    codes = codes[:, (codes >= 0).any(axis=0)]
    raters = codes.shape[1]

    def featurize(rows: Array) -> Array:
        by_rater = (rows[:, :, None] == np.arange(size)).reshape(len(rows), -1)
        return np.column_stack([*_pair_features(label_counts(rows, size), distances), by_rater])

    def statistic(totals: Array) -> Array:
        margins = totals[2:].reshape(raters, size, -1)
        shares = ratio(margins, margins.sum(axis=1, keepdims=True))
        everyone = shares.sum(axis=0)
        expected = sum(_chance.mismatch(own, distances, everyone - own) for own in shares)
        return _chance.corrected(ratio(totals[1], totals[0]), expected / (raters * (raters - 1)))

    patterns = Patterns.of(*codes.T)
    prior = raters_prior(size, patterns.rows, raters, design)
    resampler = Resampler(patterns, featurize, prior, design, settings)
    return resampler.estimate(statistic, _chance.ONE_LABEL, pairable)
