"""The shift in scores between two runs, its test, and the shift that regression to the mean predicts."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import hypot
from typing import Unpack

import numpy as np

from ._arrays import Column, as_floats, ratio
from ._checks import check_count, check_size
from ._design import Options, Sampling
from ._estimate import Estimate, StatsError
from ._means import average, smallest_step
from ._proportions import mcnemar
from ._quantiles import normal_below
from ._scale import Labels, scores

_SIZES_DRAWN = 64


@dataclass(frozen=True)
class RegressionToMean:
    """The reliability of one score, and each bin's expected new minus old (None for an empty bin)."""

    reliability: float
    expected_shifts: tuple[float | None, ...]


def paired_shift(
    old: Column, new: Column, *, labels: Labels = None, step: float | None = None, **options: Unpack[Sampling]
) -> Estimate:
    """The mean of new minus old, on the items that have both. Other arguments as for `mean`."""
    (before, after), settings = scores(labels, old=(old, 1), new=(new, 1)), Options(**options)
    keep, design = settings.select(~np.isnan(after - before))
    before, after = before[keep], after[keep]
    return average(after - before, design, settings.tail, smallest_step(step, before, after))


def sign_flip_test(
    old: Column,
    new: Column,
    *,
    labels: Labels = None,
    sample_weight: Column = None,
    clusters: Column = None,
    resamples: int = 10_000,
    seed: int = 0,
) -> float:
    """The two-sided p-value of no shift: how often swapping old and new at random moves the mean as far.

    Whole clusters are swapped together. Where all changes are of one size the test is exact (McNemar's).
    """
    before, after = scores(labels, old=(old, 1), new=(new, 1))
    settings = Options(
        sample_weight, clusters=clusters, resamples=check_count("resamples", resamples, 1), seed=seed
    )
    keep, design = settings.select(~np.isnan(after - before))
    changes = design.unit_totals((after - before)[keep] * design.weights)
    changes = (changes / (np.abs(changes).max(initial=0) or 1)).round(10)
    sizes, counts = np.unique(np.abs(changes[changes != 0]), return_counts=True)
    if len(sizes) < 2:
        return mcnemar(int((changes > 0).sum()), int((changes < 0).sum()))
    # Only the changes with the most variance are flipped. The sum of the many others is close to normal.
    generator, variances = np.random.default_rng(settings.seed), counts * sizes**2
    order = np.argsort(-variances, kind="stable")
    sums = generator.normal(0, np.sqrt(variances[order[_SIZES_DRAWN:]].sum()), settings.resamples)
    for i in order[:_SIZES_DRAWN]:
        sums += sizes[i] * (2 * generator.binomial(counts[i], 0.5, settings.resamples) - counts[i])
    return (1 + int((np.abs(sums) >= abs(changes.sum()) - 1e-7).sum())) / (1 + settings.resamples)


def regression_to_mean(
    cuts: Sequence[float], *, mean: float, true_sd: float, noise_sd: float
) -> RegressionToMean:
    """The shift that bins of an old, noisy score show with no drift at all (Barnett et al. 2005).

    True scores and rerun noise are taken to be normal. `cuts` are the edges between the bins, rising.
    """
    check_size("true_sd", true_sd)
    check_size("noise_sd", noise_sd)
    edges, sd = as_floats(cuts, "cuts"), hypot(true_sd, noise_sd)
    if not sd or np.isnan(edges).any() or (np.diff(edges) <= 0).any():
        raise StatsError("Give rising cuts, and a true_sd or a noise_sd above 0.")
    z = np.concatenate([[-np.inf], (edges - mean) / sd, [np.inf]])
    density = np.exp(-z * z / 2) / np.sqrt(2 * np.pi)
    offsets = ratio(-np.diff(density), np.diff([normal_below(edge) for edge in z]), 1e-12)
    shifts = -(noise_sd**2) / sd * offsets
    return RegressionToMean((true_sd / sd) ** 2, tuple(None if np.isnan(s) else float(s) for s in shifts))
