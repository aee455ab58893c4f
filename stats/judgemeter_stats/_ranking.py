"""Intervals for systems and for their differences, and the ranks that follow from them.

Each is a score interval, as Wilson's is for a share: the variance is taken at the bound and not at the
estimate. How fast it grows toward the bound is judged from the skew of the errors, together with a few
errors on that side which the sample may have missed. This keeps rare flags and small samples covered.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ._arrays import Array
from ._estimate import Basis, Estimate, bounded, clipped, undefined
from ._quantiles import t_scores, tail_of

# No advice is given beyond this many times the present labels or items.
_MOST_GROWTH = 1000


@dataclass(frozen=True)
class Errors:
    """The sampling errors of the systems' figures. Arrays are by system, or systems x systems."""

    covariance: Array
    # The part of `covariance` that comes from the judges' errors on the labelled items.
    from_labels: Array
    # The sum over clusters of the row's error squared times the column's error.
    skew: Array
    # How far one item that the sample missed could move each figure: down in row 0, and up in row 1.
    unseen: Array
    # How far one item moves each figure if it is off by one step of the scale.
    step: Array
    # The effective number of labelled clusters, and how many of them two systems share.
    units: Array
    shared: Array
    labelled: Array
    items: Array


@dataclass(frozen=True)
class _Contrasts:
    """What decides the margins of some figures or differences."""

    variance: Array
    skew: Array
    unseen: Array
    df: Array
    binary: bool

    def margins(self, tail: float, variance: Array | None = None, growth: Array | float = 1.0) -> Array:
        """The reach below and above the value, or what it would be with `growth` times the labels."""
        df, inverse = np.unique(np.maximum(self.df * growth, 1).round(1), return_inverse=True)
        t2 = np.square(t_scores(tail, df))[inverse]
        cubes = np.stack([-self.skew, self.skew]) + t2 * self.unseen**3 / growth
        squares = self.variance + t2 * self.unseen**2 / growth
        # Where nothing varies, the skew is only rounding error.
        slope = cubes / np.where(squares > 1e-100, squares, np.inf) / growth
        # The variance of a share is a parabola, whose curve Wilson's interval also follows.
        curve = 1 + self.binary * np.minimum(t2 / (df[inverse] + 1), 0.2)
        spread = self.variance if variance is None else variance
        margins: Array = (t2 * slope + np.sqrt((t2 * slope) ** 2 + 4 * curve * t2 * spread)) / (2 * curve)
        return margins


@dataclass(frozen=True, eq=False)
class Ranking:
    """Each system's figure, and what can be said of their order. Systems are numbered from 0.

    Attributes:
        notes: For a system whose figure is missing or in doubt, the reason.
    """

    _values: Array
    _errors: Errors
    _ends: tuple[float, float]
    _binary: bool
    _basis: Basis
    _confidence: float
    notes: dict[int, str]

    def estimate(self, system: int) -> Estimate:
        """One system's figure. Its `n` counts the labelled items."""
        errors, value = self._errors, self._values[system]
        if np.isnan(value):
            return undefined(self.notes[system], errors.labelled[system], self._basis)
        own = [system]
        contrast = _Contrasts(
            errors.covariance[own, own],
            errors.skew[own, own],
            errors.unseen[:, own],
            errors.units[own] - 1,
            self._binary,
        )
        below, above = contrast.margins(tail_of(self._confidence))[:, 0]
        whole = bounded(value, value - below, value + above, errors.labelled[system], self._basis)
        return clipped(whole, *self._ends)

    def difference(self, a: int, b: int) -> Estimate:
        """The figure of `a` less that of `b`."""
        value, n = self._values[a] - self._values[b], self._errors.labelled[[a, b]].sum()
        if np.isnan(value):
            return undefined(self.notes[a if np.isnan(self._values[a]) else b], n, self._basis)
        below, above = self._margins[:, a, b]
        span = self._ends[1] - self._ends[0]
        return clipped(bounded(value, value - below, value + above, n, self._basis), -span, span)

    @property
    def higher(self) -> Array:
        """Systems x systems: where the row is shown to be above the column, with all pairs held together."""
        return self._holm[0]

    def more_needed(self, a: int, b: int, bound: float | None = None) -> tuple[int, int] | None:
        """About how many more labels and new items of the two systems would decide their difference.

        It is decided against `bound` by its own interval, or else against 0 as in `higher`. Returns None
        if no likely number would do. New items are asked for only once all the present ones have labels.
        """
        errors, gap = self._errors, self._values[a] - self._values[b] - (bound or 0)
        if np.isnan(gap):
            return None
        tail = self._holm[1] if bound is None else tail_of(self._confidence)
        labelled, items = errors.labelled[[a, b]].sum(), errors.items[[a, b]].sum()
        growth = np.geomspace(1.01, _MOST_GROWTH, 400)
        pair = self._pairs(np.full(len(growth), a), np.full(len(growth), b))
        # More labels remove the judges' errors until every item has one. After that, only new items help.
        within = np.minimum(growth, items / labelled)
        removable = np.minimum(_of_difference(errors.from_labels, a, b), pair.variance)
        variance = (pair.variance - removable * (1 - 1 / within)) * within / growth
        enough = np.flatnonzero(pair.margins(tail, variance, growth)[int(gap < 0)] < abs(gap))
        if not len(enough):
            return None
        total = int(np.ceil(labelled * growth[enough[0]]))
        return total - int(labelled), max(total - int(items), 0)

    def _pairs(self, a: Array, b: Array) -> _Contrasts:
        errors = self._errors
        own, skew, df = errors.covariance.diagonal(), errors.skew, np.maximum(errors.units - 1, 1)
        sides = np.stack([errors.unseen[:, a], errors.unseen[::-1, b]])
        # Where two systems move together, a cluster that was missed can set them a whole step apart.
        together = errors.covariance[a, b] / np.maximum(np.sqrt(own[a] * own[b]), 1e-300)
        both = sides.max(axis=0) + together.clip(0, 1) * sides.min(axis=0)
        spread = own + np.square(errors.unseen).mean(axis=0) + 1e-100
        welch = (spread[a] + spread[b]) ** 2 / (spread[a] ** 2 / df[a] + spread[b] ** 2 / df[b])
        distinct = np.maximum(df[a] + df[b] + 1 - errors.shared[a, b], np.maximum(df[a], df[b]))
        return _Contrasts(
            _of_difference(errors.covariance, a, b),
            skew[a, a] - 3 * skew[a, b] + 3 * skew[b, a] - skew[b, b],
            np.maximum(sides.max(axis=0), np.minimum(both, np.maximum(errors.step[a], errors.step[b]))),
            np.minimum(welch, distinct),
            self._binary,
        )

    @cached_property
    def _all_pairs(self) -> _Contrasts:
        count = len(self._values)
        return self._pairs(*np.divmod(np.arange(count * count), count))

    @cached_property
    def _margins(self) -> Array:
        count = len(self._values)
        return self._all_pairs.margins(tail_of(self._confidence)).reshape(2, count, count)

    @cached_property
    def _holm(self) -> tuple[Array, float]:
        """Holm's (1979) steps: each pair that is decided leaves a test fewer. Also gives the last tail."""
        gaps = np.subtract.outer(self._values, self._values)
        known = int(np.count_nonzero(~np.isnan(self._values)))
        higher = np.zeros(gaps.shape, bool)
        while True:
            tail = tail_of(self._confidence) / max(known * (known - 1) // 2 - int(higher.sum()), 1)
            found = higher | (gaps > self._all_pairs.margins(tail)[0].reshape(gaps.shape) + 1e-12)
            if found.sum() == higher.sum():
                return higher, tail
            higher = found


def _of_difference(covariance: Array, a: Array | int, b: Array | int) -> Array:
    variance: Array = np.maximum(covariance[a, a] + covariance[b, b] - 2 * covariance[a, b], 0)
    return variance
