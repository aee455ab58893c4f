"""Ways in which a judge leans: toward a slot, or with a trait that people's labels do not follow."""

from dataclasses import dataclass
from typing import Unpack

import numpy as np

from ._arrays import Array, Column, as_array, as_floats, factorize, same_length
from ._checks import check_count
from ._design import Design, Options, Sampling
from ._estimate import Estimate, clipped, undefined
from ._means import average, linearised, smallest_step
from ._proportions import mcnemar, proportion
from ._quantiles import tail_of, z_score


@dataclass(frozen=True)
class PositionBias:
    """A judge that saw each pair in both orders (Zheng et al. 2023).

    Attributes:
        flip_rate: The share of pairs whose winner changed with the order. It includes plain noise.
        first_slot_bias: The share won by the first slot both times, less that won by the second.
        p_value: Exact and two-sided, of no bias.
    """

    flip_rate: Estimate
    first_slot_bias: Estimate
    p_value: float


def position_bias(
    first_slot_both: int, second_slot_both: int, n: int, *, confidence: float = 0.95
) -> PositionBias:
    """From how many of `n` pairs went to the first slot in both orders, and how many to the second."""
    first, second = (
        check_count("first_slot_both", first_slot_both),
        check_count("second_slot_both", second_slot_both),
    )
    n = check_count("n", n, first + second)
    flips = proportion(first + second, n, confidence=confidence)
    leans = np.repeat([1.0, -1.0, 0.0], [first, second, n - first - second])
    lean = average(leans, Design(n), tail_of(confidence), step=1)
    return PositionBias(flips, clipped(lean, -1, 1), mcnemar(first, second))


def within_slope(outcome: Column, trait: Column, levels: Column, **options: Unpack[Sampling]) -> Estimate:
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
