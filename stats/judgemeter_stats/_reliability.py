"""Scores from several raters, or from reruns of one: the ICC and the spread."""

from dataclasses import dataclass
from math import ceil, sqrt
from typing import Literal, TypeAlias, Unpack

import numpy as np

from ._arrays import Array, Matrix, ratio
from ._checks import check_choice, check_share
from ._design import Options, Resampling
from ._estimate import Estimate, undefined
from ._prior import Prior, anchor_pairs, split_rows
from ._quantiles import z_score
from ._resample import Patterns, Resampler
from ._scale import Labels, ranked, scores

Form: TypeAlias = Literal["icc1", "icc2", "icc3", "icc1k", "icc2k", "icc3k"]


@dataclass(frozen=True)
class Retest:
    """The spread over trials, on the `n` items scored in all. None without such an item or a second trial.

    Attributes:
        identical: The share of items with one score throughout. It falls as trials are added.
        mean_spread: The mean of an item's highest score less its lowest. It rises as trials are added.
        max_spread: The largest such range.
        within_sd: The standard deviation of one item's scores.
        repeatability: Two trials differ by less than this 95% of the time (Bland and Altman 1986).
    """

    n: int
    trials: int
    identical: float | None = None
    mean_spread: float | None = None
    max_spread: float | None = None
    within_sd: float | None = None
    repeatability: float | None = None


def retest(ratings: Matrix, *, labels: Labels = None) -> Retest:
    """How far scores move between reruns. `ratings` is items by trials: numbers, or labels of `labels`."""
    (table,) = scores(labels, ratings=(ratings, 2))
    table = table[~np.isnan(table).any(axis=1)]
    n, trials = table.shape
    if not n or trials < 2:
        return Retest(n, trials)
    ranges, sd = np.ptp(table, axis=1), sqrt(table.var(axis=1, ddof=1).mean())
    identical = float(np.mean(ranges == 0))
    return Retest(
        n, trials, identical, float(ranges.mean()), float(ranges.max()), sd, z_score(0.025) * sqrt(2) * sd
    )


def trials_needed(reliability: float | None, target: float) -> int | None:
    """How many trials of this reliability to average to reach `target` (Spearman-Brown). None if none do."""
    check_share("target", target)
    if reliability is None or not reliability > 0:
        return None
    return max(1, ceil(target * (1 - reliability) / (reliability * (1 - target)) - 1e-9))


def icc(
    ratings: Matrix, *, form: Form = "icc2", labels: Labels = None, **options: Unpack[Resampling]
) -> Estimate:
    """The intraclass correlation (Shrout and Fleiss 1979), on the items that every rater scored.

    Args:
        ratings: Items by raters: numbers, which may be continuous, or labels of the scale `labels`.
        form: "icc2" for a judge against people, "icc1" for reruns; "icc3" ignores leniency.
            With "k" added, the reliability of the raters' mean.
    """
    check_choice("form", form, ("icc1", "icc2", "icc3", "icc1k", "icc2k", "icc3k"))
    (table,), settings = scores(labels, ratings=(ratings, 2)), Options(**options)
    keep, design = settings.select(~np.isnan(table).any(axis=1))
    n, raters = design.n, table.shape[1]
    if n < 2 or raters < 2:
        return undefined("it takes two items that two or more raters all scored", n, design.basis)
    codes, values = ranked(table[keep])

    def featurize(rows: Array) -> Array:
        means = values[rows].mean(axis=1)
        within = values[rows] - means[:, None]
        return np.column_stack([np.ones(len(rows)), means, means**2, (within**2).sum(axis=1), within])

    def statistic(totals: Array) -> Array:
        single = _single_icc(form, *mean_squares(totals[1:] / totals[0], n), n, raters)
        # Spearman-Brown turns each single form into its average form.
        return ratio(raters * single, 1 + (raters - 1) * single, 1e-12) if form.endswith("k") else single

    prior = Prior(split_rows(*anchor_pairs(len(values), codes), raters), design.typical_unit, either=True)
    resampler = Resampler(Patterns.of(*codes.T), featurize, prior, design, settings)
    return resampler.estimate(statistic, "the scores do not vary between items")


def mean_squares(moments: Array, n: int) -> tuple[Array, Array, Array, Array]:
    """Between items, between raters, within items and residual, from the means of `icc`'s features."""
    mean, square, within, offsets = moments[0], moments[1], moments[2], moments[3:]
    raters, leniency = len(offsets), np.square(offsets).sum(axis=0)
    return (
        raters * (square - mean * mean) * n / (n - 1),
        n * leniency / (raters - 1),
        within / (raters - 1),
        np.maximum(within - leniency, 0) * n / ((n - 1) * (raters - 1)),
    )


def _single_icc(
    form: Form, items: Array, columns: Array, within: Array, error: Array, n: int, raters: int
) -> Array:
    noise = within if form.startswith("icc1") else error
    leniency = raters * (columns - error) / n if form.startswith("icc2") else 0
    return ratio(items - noise, items + (raters - 1) * noise + leniency, 1e-12)
