"""Sample sizes: how many labels a decision needs."""

from dataclasses import dataclass
from math import ceil, sqrt

import numpy as np

from ._arrays import Array
from ._checks import check_count, check_share
from ._estimate import Estimate, StatsError
from ._pair import kappa_variance
from ._proportions import Method, check_method
from ._quantiles import tail_of, z_score

_MOST_MISSES = 200_000


@dataclass(frozen=True)
class LabelPower:
    """How many positives to label so that a judge with a given true recall is likely to clear the bound.

    Power is a saw-tooth in n: it falls with each added item until one more miss is allowed.

    Attributes:
        first_n: The smallest n that has the requested power.
        misses_allowed: The most misses that pass at `first_n`.
        power_at_first_n: The chance of passing there.
        n_from_which_power_holds: The smallest n from which every larger n has that power too.
        pass_probability_at_zero_miss_budget: The chance of passing at the smallest n that allows a pass.
    """

    first_n: int
    misses_allowed: int
    power_at_first_n: float
    n_from_which_power_holds: int
    pass_probability_at_zero_miss_budget: float


def label_budget(
    target: float, *, misses: int = 0, method: Method = "wilson", sides: int = 2, confidence: float = 0.95
) -> int:
    """The fewest labelled positives whose recall has a lower bound of `target`, given `misses` misses."""
    tail = _checked_tail(target, method, sides, confidence)
    return int(_budgets(target, np.array([check_count("misses", misses)]), tail, method)[0])


def label_power(
    target: float,
    true_recall: float,
    *,
    power: float = 0.8,
    method: Method = "wilson",
    sides: int = 2,
    confidence: float = 0.95,
) -> LabelPower:
    """The labelled positives with which a judge of `true_recall` clears `target` with chance `power`."""
    from scipy.special import betainc

    tail = _checked_tail(target, method, sides, confidence)
    check_share("power", power)
    if not target < true_recall <= 1:
        raise StatsError(
            f"true_recall is {true_recall!r}. Give a number above the target ({target}), up to 1."
        )
    spread = z_score(tail) * sqrt(target * (1 - target))
    spread += abs(z_score(1 - power)) * sqrt(true_recall * (1 - true_recall))
    # The normal approximation, with room for the saw-tooth to die down.
    gap = true_recall - target
    most = ceil(2 * (1 - target) * ((spread / gap) ** 2 + 4 / gap)) + 20
    if most > _MOST_MISSES:
        raise StatsError(
            f"A recall of {true_recall} is so near {target} that it would take about "
            f"{(spread / gap) ** 2:,.0f} labels to tell them apart. Choose a wider gap."
        )
    misses = np.arange(most)
    sizes = _budgets(target, misses, tail, method)
    best = betainc(sizes - misses, misses + 1, true_recall)
    worst = betainc(sizes[1:] - 1 - misses[:-1], misses[:-1] + 1, true_recall)
    first = int(np.argmax(best >= power))
    holds = int(np.flatnonzero(worst < power).max(initial=-1)) + 1
    return LabelPower(int(sizes[first]), first, float(best[first]), int(sizes[holds]), float(best[0]))


def kappa_budget(width: float, *, kappa: float, prevalence: float, confidence: float = 0.95) -> int:
    """About how many items give a kappa interval `width` wide from end to end.

    It assumes two labels, and that both raters give the first to a share `prevalence` of the items.
    """
    for name, value in (("width", width), ("prevalence", prevalence), ("confidence", confidence)):
        check_share(name, value)
    if not 0 <= kappa < 1:
        raise StatsError(f"kappa is {kappa!r}. Give a number from 0 to below 1.")
    split = prevalence * (1 - prevalence) * (1 - kappa)
    shares = np.array([[prevalence - split, split], [split, 1 - prevalence - split]])
    variance = kappa_variance(shares, 1 - np.eye(2))
    if variance is None:
        raise StatsError(f"prevalence is {prevalence!r}, which leaves no items of the other label.")
    return ceil(variance * (2 * z_score(tail_of(confidence)) / width) ** 2)


def _checked_tail(target: float, method: Method, sides: int, confidence: float) -> float:
    check_share("target", target)
    check_share("confidence", confidence)
    check_method(method)
    if sides not in (1, 2):
        raise StatsError(f"sides is {sides!r}. Use 1 or 2.")
    return (1 - confidence) / sides


def _budgets(target: float, misses: Array, tail: float, method: Method) -> Array:
    """For each count of misses, the least n whose lower bound reaches the target."""
    # Wilson's bound reaches the target where a quadratic in the square root of n has its root.
    spread, rest = z_score(tail) * sqrt(target * (1 - target)), 1 - target
    wilson: Array = np.ceil(((spread + np.sqrt(spread**2 + 4 * rest * misses)) / (2 * rest)) ** 2 - 1e-9)
    if method == "wilson":
        return wilson.clip(min=misses + 1.0)
    from scipy.special import betainc

    short = misses.astype(float)
    enough: Array = 4 * wilson + 10 / rest
    while (enough - short > 1).any():
        middle = np.ceil((short + enough) / 2)
        passes = betainc(middle - misses, misses + 1, target) <= tail
        short, enough = np.where(passes, short, middle), np.where(passes, middle, enough)
    return enough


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
    factor = (reach / distance) ** 2
    if (
        estimate.value in (0, 1)
        and estimate.value in (estimate.low, estimate.high)
        and max(reach, distance) < 1
    ):
        # At the edge of its range, an interval's width in odds falls as 1/n, as Wilson's does.
        factor = reach * (1 - distance) / (distance * (1 - reach))
    return max(estimate.n, ceil(estimate.n * factor))
