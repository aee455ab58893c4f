"""Reliability of scores: intraclass correlations and the spread between reruns."""

from dataclasses import dataclass, field
from math import ceil, sqrt
from typing import Literal, TypeAlias, Unpack

import numpy as np

from ._arrays import Array, Matrix, ratio
from ._checks import check_choice, check_share, check_size
from ._design import Options, Resampling, Sampling
from ._estimate import Estimate, clipped, undefined
from ._means import average, share, smallest_step
from ._prior import raters_prior
from ._quantiles import z_score
from ._resample import Patterns, Resampler
from ._scale import Labels, ranked, scores

Form: TypeAlias = Literal["icc1", "icc2", "icc3", "icc1k", "icc2k", "icc3k"]


@dataclass(frozen=True)
class MeanSquares:
    """The two-way analysis of variance behind an intraclass correlation."""

    items: float
    raters: float
    within: float
    error: float


@dataclass(frozen=True)
class Retest:
    """How much reruns differ, on the items with two or more. Spread grows with the number of reruns.

    Attributes:
        identical: The share of items on which all reruns agree.
        within: The share whose spread (highest minus lowest) is at most the tolerance.
        within_item_sd: The standard deviation of one item's reruns.
        repeatability: The largest likely gap between two reruns, at `confidence` (Bland and Altman 1986).
        spreads: Each item's spread, in the order given; NaN where it has fewer than two reruns.
    """

    identical: Estimate
    within: Estimate
    mean_spread: Estimate
    max_spread: float | None
    within_item_sd: float | None
    repeatability: float | None
    spreads: Array = field(repr=False, compare=False)


def icc(
    ratings: Matrix, *, form: Form = "icc2", labels: Labels = None, **options: Unpack[Resampling]
) -> Estimate:
    """An intraclass correlation (Shrout and Fleiss 1979), on the items that every rater scored.

    Args:
        ratings: Items by raters or reruns: numbers, which may be continuous, or labels of the scale `labels`.
        form: "icc1" for reruns, "icc2" for a judge against people, "icc3" to ignore leniency. With a final
            "k", the reliability of the raters' mean.
    """
    check_choice("form", form, ("icc1", "icc2", "icc3", "icc1k", "icc2k", "icc3k"))
    (table,), settings = scores(labels, ratings=(ratings, 2)), Options(**options)
    keep, design = settings.select(~np.isnan(table.sum(axis=1)))
    n, raters = design.n, table.shape[1]
    if n < 2 or raters < 2:
        return undefined(
            "an intraclass correlation needs two items with scores from two raters", n, design.basis
        )
    codes, values = ranked(table[keep])

    def statistic(totals: Array) -> Array:
        items, between, within, error = _mean_squares(totals, n)
        noise = within if form.startswith("icc1") else error
        leniency = (between - error) / n if form.startswith("icc2") else 0
        whole = items + leniency if form.endswith("k") else items + (raters - 1) * noise + raters * leniency
        return ratio(items - noise, whole, 1e-12)

    patterns = Patterns.of(*codes.T)
    prior = raters_prior(len(values), patterns.rows, raters, design)
    resampler = Resampler(patterns, lambda rows: _moments(values[rows]), prior, design, settings)
    return resampler.estimate(statistic, "the items' scores do not vary")


def mean_squares(ratings: Matrix, *, labels: Labels = None) -> MeanSquares | None:
    """The mean squares of the complete items; None with fewer than two items or raters."""
    (table,) = scores(labels, ratings=(ratings, 2))
    table = table[~np.isnan(table).any(axis=1)]
    if min(table.shape) < 2:
        return None
    totals = _moments(table - table.mean()).sum(axis=0)[:, None]
    return MeanSquares(*(float(square[0]) for square in _mean_squares(totals, len(table))))


def _moments(table: Array) -> Array:
    centre = table.mean(axis=1)
    offsets = table - centre[:, None]
    return np.column_stack([np.ones(len(table)), centre, centre**2, np.square(offsets).sum(axis=1), offsets])


def _mean_squares(totals: Array, n: int) -> tuple[Array, Array, Array, Array]:
    centre, square, scatter, *offsets = totals[1:] / totals[0]
    raters = len(offsets)
    leniency = np.square(offsets).sum(axis=0)
    items = raters * np.maximum(square - centre**2, 0) * n / (n - 1)
    error = np.maximum(scatter - leniency, 0) * n / ((n - 1) * (raters - 1))
    return items, n * leniency / (raters - 1), scatter / (raters - 1), error


def retest(
    ratings: Matrix, *, labels: Labels = None, tolerance: float = 0, **options: Unpack[Sampling]
) -> Retest:
    """The spread between reruns (items by reruns). On an unordered scale only `identical` has a meaning."""
    check_size("tolerance", tolerance)
    (table,), settings = scores(labels, ratings=(ratings, 2)), Options(**options)
    runs = (~np.isnan(table)).sum(axis=1)
    keep, design = settings.select(runs > 1)
    spreads = np.full(len(table), np.nan)
    if not design.n:
        nothing = undefined("no item was scored twice", 0, design.basis)
        return Retest(nothing, nothing, nothing, None, None, None, spreads)
    table, runs = table[keep], runs[keep]
    spreads[keep] = spread = np.fmax.reduce(table, axis=1) - np.fmin.reduce(table, axis=1)
    scatter = np.nansum(np.square(table - np.nanmean(table, axis=1, keepdims=True)), axis=1)
    deviation = sqrt((design.weights * scatter).sum() / (design.weights * (runs - 1)).sum())
    step = smallest_step(None, table[~np.isnan(table)])
    return Retest(
        identical=share(spread == 0, design, settings.confidence),
        within=share(spread <= tolerance + 1e-9, design, settings.confidence),
        mean_spread=clipped(average(spread, design, settings.tail, step), 0, np.inf),
        max_spread=float(spread.max()),
        within_item_sd=deviation,
        repeatability=z_score(settings.tail) * sqrt(2) * deviation,
        spreads=spreads,
    )


def trials_needed(reliability: float | None, target: float = 0.9) -> int | None:
    """How many trials must be averaged to reach `target`, given one trial's reliability (Spearman-Brown).

    None where the reliability is undefined or not above 0, since no number of trials would do.
    """
    check_share("target", target)
    if reliability is None or not reliability > 0:
        return None
    return max(1, ceil(target * (1 - reliability) / (reliability * (1 - target)) - 1e-9))
