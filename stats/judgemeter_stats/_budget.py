"""How many labels a claim will need."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np

from ._arrays import as_floats
from ._checks import check_count, check_share
from ._estimate import Estimate, StatsError
from ._pair import kappa_variance
from ._proportions import Method, check_method, lower_bound
from ._quantiles import tail_of, z_score
from ._scale import Codes, Weights, declared_scale

_MOST_LABELS = 1_000_000


@dataclass(frozen=True)
class PowerBudget:
    """Labelled positives for a recall bound. Power rises in a sawtooth, since misses are whole.

    Attributes:
        n: The first number at which the power is reached.
        misses_allowed: How many of those `n` may be missed.
        power: The chance of passing at `n`.
        safe_n: The number from which the power holds for every larger sample.
        chance_at_minimum: The chance of passing with the smallest budget, which allows no miss.
    """

    n: int
    misses_allowed: int
    power: float
    safe_n: int
    chance_at_minimum: float


def label_budget(
    target: float, *, misses: int = 0, method: Method = "wilson", confidence: float = 0.95, sides: int = 2
) -> int:
    """The fewest labelled positives whose recall has a lower bound of `target`, with so many misses.

    `sides` is 2 for the lower end of a two-sided interval, as gates use, or 1 for a one-sided bound.
    """
    check_share("target", target)
    check_share("confidence", confidence)
    check_method(method)
    misses = check_count("misses", misses)
    if sides not in (1, 2):
        raise StatsError(f"sides is {sides!r}. Use 1 or 2.")
    tail = (1 - confidence) / sides
    return bisect_left(
        range(2**62), True, misses + 1, key=lambda n: lower_bound(n - misses, n, tail, method) >= target
    )


def power_budget(
    target: float,
    true_recall: float,
    *,
    power: float = 0.8,
    method: Method = "wilson",
    confidence: float = 0.95,
    sides: int = 2,
) -> PowerBudget:
    """The labelled positives with which a judge of `true_recall` clears `target` with chance `power`."""
    from scipy.special import bdtr

    def budget(misses: int) -> int:
        return label_budget(target, misses=misses, method=method, confidence=confidence, sides=sides)

    check_share("power", power)
    minimum = budget(0)
    if not target < true_recall <= 1:
        raise StatsError(
            f"true_recall is {true_recall!r}. It must be above the target ({target}) and at most 1."
        )
    deviates = z_score((1 - confidence) / sides) + max(z_score(1 - power), 0) + 1
    enough = (
        2 * minimum
        + deviates**2 * max(p * (1 - p) for p in (target, true_recall)) / (true_recall - target) ** 2
    )
    if enough > _MOST_LABELS:
        raise StatsError(
            f"Telling a recall of {true_recall} from {target} takes too many labels. Widen the gap."
        )
    sizes = np.arange(minimum, ceil(enough) + 1)
    allowed = np.zeros(len(sizes), int)
    for i, n in enumerate(sizes.tolist()[1:], 1):
        misses = int(allowed[i - 1]) + 1
        allowed[i] = misses - (lower_bound(n - misses, n, (1 - confidence) / sides, method) < target)
    chance = bdtr(allowed, sizes, 1 - true_recall)
    first, short = int(np.argmax(chance >= power)), np.flatnonzero(chance < power)
    safe = minimum + (int(short[-1]) + 1 if len(short) else 0)
    return PowerBudget(int(sizes[first]), int(allowed[first]), float(chance[first]), safe, float(chance[0]))


def kappa_budget(
    width: float,
    *,
    kappa: float = 0.7,
    shares: Sequence[float] = (0.5, 0.5),
    weights: Weights = None,
    confidence: float = 0.95,
) -> int:
    """About how many items give a kappa interval of this whole `width` (0.2 means plus or minus 0.1).

    It takes both raters to use the labels with these `shares`, and their disagreements to fall at random.
    """
    check_share("width", width)
    check_share("confidence", confidence)
    margin = as_floats(shares, "shares")
    if not 0 <= kappa <= 1 or not (margin >= 0).all() or np.count_nonzero(margin) < 2:
        raise StatsError("Give a kappa from 0 to 1, and shares of which two or more are above 0.")
    margin = margin / margin.sum()
    distances = declared_scale(Codes(len(margin))).distances(weights)
    table = kappa * np.diag(margin) + (1 - kappa) * np.outer(margin, margin)
    z = z_score(tail_of(confidence))
    sampling = 4 * z * z * (kappa_variance(table, distances) or 0) / width**2
    # Flawless agreement has no variance, yet z**2 disagreements could have gone unseen.
    unseen = (
        z * z * float(distances.mean()) * len(margin) / (len(margin) - 1) / float(margin @ distances @ margin)
    )
    return ceil(max(sampling, unseen / width))


def items_to_decide(estimate: Estimate, threshold: float) -> int | None:
    """About how many items in all would put the interval to one side of `threshold`, if the value held.

    None where the estimate has no interval or sits on the threshold.
    """
    if estimate.value is None or estimate.low is None or estimate.high is None:
        return None
    distance = abs(estimate.value - threshold)
    if distance < 1e-9:
        return None
    reach = estimate.value - estimate.low if threshold < estimate.value else estimate.high - estimate.value
    # At the edge of its range an interval narrows as 1/n, elsewhere as the square root of that.
    at_edge = estimate.value in (estimate.low, estimate.high) and estimate.value in (0, 1)
    return max(estimate.n, ceil(estimate.n * (reach / distance) ** (1 if at_edge else 2)))
