"""A confidence sequence: an interval for a share that stays valid however often it is checked."""

from bisect import bisect_left
from collections.abc import Callable
from math import lgamma, log, log1p

from ._checks import check_count, check_share, check_successes
from ._estimate import Estimate, bounded, undefined
from ._proportions import NO_ITEMS

_GRID = 1 << 50


def confidence_sequence(
    successes: int, n: int, *, population: int | None = None, confidence: float = 0.95
) -> Estimate:
    """The share after `n` items taken in random order, with an interval that holds at every n at once.

    This is Robbins' (1970) mixture. With `population`, the number of items in all, it is the form of
    Waudby-Smith and Ramdas (2020) for sampling without replacement, which closes as the items run out.
    """
    x, n = check_successes(successes, n)
    check_share("confidence", confidence)
    total = _GRID if population is None else check_count("population", population, n)
    if not n:
        return undefined(NO_ITEMS)
    floor = log((1 - confidence) / (n + 1))

    def least(hits: int) -> int:
        """The fewest hits among `total` under which the sample is still likely enough."""
        likelihood = _binomial(hits, n) if population is None else _hypergeometric(hits, n, total)
        counts = range(hits, min(hits * (total + 1) // n, total - n + hits) + 1)
        return hits + bisect_left(counts, True, key=lambda count: likelihood(count) > floor)

    low, high = least(x) if x else 0, total - least(n - x) if x < n else total
    return bounded(x / n, low / total, high / total, n)


def _log_choose(n: int, k: int) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)


def _binomial(x: int, n: int) -> Callable[[int], float]:
    ways = _log_choose(n, x)
    return lambda count: ways + x * log(count / _GRID) + ((n - x) * log1p(-count / _GRID) if x < n else 0)


def _hypergeometric(x: int, n: int, total: int) -> Callable[[int], float]:
    ways = _log_choose(total, n)
    return lambda count: _log_choose(count, x) + _log_choose(total - count, n - x) - ways
