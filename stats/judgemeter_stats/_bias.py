"""A judge's biases: toward the first or second response, or toward a trait such as length."""

from dataclasses import dataclass
from typing import Unpack

import numpy as np

from ._arrays import Array, Column, as_array, as_floats, factorize, same_length
from ._design import Options, Sampling
from ._estimate import Estimate, clipped, undefined
from ._means import average, linearised, share, smallest_step
from ._quantiles import z_score
from ._scale import scores
from ._shift import sign_flip_test


@dataclass(frozen=True)
class PositionBias:
    """Position bias, measured on the pairs that were judged in both orders.

    Attributes:
        flip_rate: The share on which the same slot won both times. It includes plain noise.
        first_slot_bias: The share that the first slot won twice, minus the share that the second did.
        p_value: Tests for no bias, by exact McNemar or a sign-flip test under weights or clusters.
        first_slot: How many pairs the first slot won twice; `second_slot` likewise.
        ties: How many had a tie in either order. They count in `n` and are never flips.
    """

    flip_rate: Estimate
    first_slot_bias: Estimate
    p_value: float | None
    first_slot: int
    second_slot: int
    ties: int


def position_bias(
    original: Column, swapped: Column, *, seed: int = 0, **options: Unpack[Sampling]
) -> PositionBias:
    """Position bias (Zheng et al. 2023), from each pair's verdict in the two orders.

    Both columns are in terms of the original order: above 0 where its first response won, below 0 where its
    second did, 0 for a tie, None or NaN for no verdict.
    """
    before, after = map(np.sign, scores(None, original=(original, 1), swapped=(swapped, 1)))
    settings = Options(**options)
    lean = np.where(np.isnan(after), np.nan, before * (before == -after))
    keep, design = settings.select(~np.isnan(lean))
    p_value = sign_flip_test(
        0 * lean, lean, sample_weight=settings.sample_weight, clusters=settings.clusters, seed=seed
    )
    return PositionBias(
        flip_rate=share(lean[keep] != 0, design, settings.confidence),
        first_slot_bias=clipped(average(lean[keep], design, settings.tail, step=1), -1, 1),
        p_value=p_value if design.n else None,
        first_slot=int((lean[keep] > 0).sum()),
        second_slot=int((lean[keep] < 0).sum()),
        ties=int(((before * after)[keep] == 0).sum()),
    )


def slope_within(outcome: Column, trait: Column, levels: Column, **options: Unpack[Sampling]) -> Estimate:
    """How far `outcome` rises for each unit of `trait`, among items of the same level.

    For length bias: the judge's score, log length and the human label. With a true-or-false trait (is it the
    judge's own family?) this is the contrast of the two groups. It is least squares with an intercept for
    each level, and a leverage-corrected sandwich interval. Items that lack any of the three are dropped.
    """
    y, x, settings = as_floats(outcome, "outcome"), as_floats(trait, "trait"), Options(**options)
    level = factorize(as_array(levels, "levels"), "levels")[0]
    same_length(outcome=y, trait=x, levels=level)
    keep, design = settings.select(~np.isnan(x + y) & (level >= 0))
    level, weights, step = level[keep], design.weights, smallest_step(None, y[keep])
    mass = np.bincount(level, weights)[level]

    def within(values: Array) -> Array:
        deviations: Array = values - np.bincount(level, weights * values)[level] / mass
        return deviations

    size = float(np.abs(x[keep]).max(initial=0))
    x, y = within(x[keep]), within(y[keep])
    if np.abs(x).max(initial=0) <= 1e-9 * size:
        return undefined("the trait never varies among items of one level", design.n, design.basis)
    pull = weights * x / (weights * x * x).sum()
    slope = float((pull * y).sum())
    free = np.maximum(1 - weights / mass - pull * x, 0.05)
    # As in `mean`: a few typical items might have scored one step otherwise.
    slack = z_score(settings.tail) ** 2 * step * float((pull * pull).sum() / np.abs(pull).sum())
    return linearised(slope, pull * (y - slope * x) / free, design, settings.tail, slack)
