"""The estimate that every statistic returns, and the error that bad input raises."""

from dataclasses import dataclass, replace
from typing import Literal

Basis = Literal["sample", "population"]


class StatsError(ValueError):
    """The input cannot be analysed. The message says what was found and what to do."""


@dataclass(frozen=True, slots=True)
class Estimate:
    """A figure with its two-sided interval. No field is ever NaN.

    Attributes:
        value: The figure, or None where it is undefined.
        low: The lower bound. None if there is no value, or no interval can be formed (one cluster).
        high: The upper bound; None whenever `low` is.
        n: The number of items that entered the figure.
        basis: "population" under design weights, else "sample".
        reason: Why the value or the interval is missing.
    """

    value: float | None
    low: float | None
    high: float | None
    n: int
    basis: Basis = "sample"
    reason: str | None = None


def undefined(reason: str, n: int = 0, basis: Basis = "sample") -> Estimate:
    return Estimate(None, None, None, int(n), basis, reason)


def bounded(value: float, low: float, high: float, n: int, basis: Basis = "sample") -> Estimate:
    """An estimate in plain floats, its interval widened to hold the value."""
    return Estimate(float(value), float(min(low, value)), float(max(high, value)), int(n), basis)


def unbounded(value: float, reason: str, n: int, basis: Basis = "sample") -> Estimate:
    return Estimate(float(value), None, None, int(n), basis, reason)


def clipped(estimate: Estimate, least: float, most: float) -> Estimate:
    """The estimate kept to the range that its figure can take."""
    value, low, high = (
        None if x is None else float(min(max(x, least), most))
        for x in (estimate.value, estimate.low, estimate.high)
    )
    return replace(estimate, value=value, low=low, high=high)
