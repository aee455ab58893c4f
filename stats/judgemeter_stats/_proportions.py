"""Intervals and tests for counts."""

from collections.abc import Iterable
from math import sqrt
from typing import Literal, TypeAlias

import numpy as np

from ._arrays import as_floats
from ._checks import check_choice, check_count, check_share, check_successes
from ._estimate import Estimate, StatsError, bounded, undefined
from ._quantiles import beta_quantile, tail_of, z_score

Method: TypeAlias = Literal["wilson", "clopper_pearson"]
NO_ITEMS = "there are no items to count"


def proportion(successes: int, n: int, *, method: Method = "wilson", confidence: float = 0.95) -> Estimate:
    """A share with its two-sided Wilson or Clopper-Pearson interval. Undefined when `n` is 0."""
    successes, n = check_successes(successes, n)
    check_share("confidence", confidence)
    check_method(method)
    if not n:
        return undefined(NO_ITEMS)
    tail = tail_of(confidence)
    low, high = lower_bound(successes, n, tail, method), 1 - lower_bound(n - successes, n, tail, method)
    return bounded(successes / n, low, high, n)


def check_method(method: Method) -> None:
    check_choice("method", method, ("wilson", "clopper_pearson"))


def lower_bound(x: float, n: float, tail: float, method: Method) -> float:
    if x <= 0:
        return 0.0
    if method == "clopper_pearson":
        return beta_quantile(tail, x, n - x + 1)
    z = z_score(tail)
    return (x + z * z / 2 - z * sqrt(x * (n - x) / n + z * z / 4)) / (n + z * z)


def mcnemar(b: int, c: int) -> float:
    """The two-sided p-value of the exact McNemar test on the two discordant counts."""
    b, c = check_count("b", b), check_count("c", c)
    if b == c:
        return 1.0
    from scipy.special import betainc

    return min(1.0, 2 * float(betainc(max(b, c), min(b, c) + 1, 0.5)))


def holm(p_values: Iterable[float | None]) -> list[float | None]:
    """Holm's (1979) adjusted p-values, in the order given. None stays None and is not counted."""
    values = as_floats(list(p_values), "p_values")
    if ((values < 0) | (values > 1)).any():
        raise StatsError("p_values holds a number outside 0 to 1.")
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    adjusted = np.maximum.accumulate(values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    by_position = dict(zip(order.tolist(), adjusted.tolist(), strict=True))
    return [by_position.get(position) for position in range(len(values))]
