"""Confidence thresholds for a cascade of judges, with a bound on the error among the labels that it gives.

This is fixed-sequence testing (Angelopoulos et al. 2021; Jung, Brahman and Choi 2024). The path of
thresholds and its start are fixed without looking at who was right, so the error rate is spent once.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import ROUND_FLOOR, Decimal
from math import ceil, log, sqrt

import numpy as np

from ._arrays import Array, Column, Matrix, as_floats
from ._checks import check_share
from ._design import Design, Options, design_weights
from ._estimate import StatsError
from ._means import share
from ._proportions import lower_bound
from ._quantiles import z_score

_PATH_STEPS = 50
# One unlucky error ends a walk that starts on few items. So it starts where `max_error` would mean this many
# errors, but with no less than a fifth of the labelled items accepted, and no more than half.
_ERRORS_AT_START, _EARLIEST_START, _LATEST_START = 20, 0.2, 0.5
_POWER = 0.8


@dataclass(frozen=True)
class CascadeThresholds:
    """Where no thresholds keep the promise, `thresholds` and `shares` are empty.

    Attributes:
        thresholds: For each judge, the least confidence at which it decides.
        shares: For each judge, the share of all items that it decides.
        error: The share of wrong labels among those given, in the labelled sample. Without thresholds, the
            lowest such share that the path reaches on a fifth of the items or more.
        more_needed: Without thresholds, about how many more labelled items might find some. None if more
            are unlikely to help.
    """

    thresholds: tuple[float, ...]
    shares: tuple[float, ...]
    error: float | None
    more_needed: int | None = None


def cascade_thresholds(
    confidences: Matrix,
    wrong: Matrix,
    *,
    max_error: float,
    confidence: float = 0.9,
    sample_weight: Column = None,
    strata: Column = None,
    clusters: Column = None,
    item_weight: Column = None,
    groups: Column = None,
) -> CascadeThresholds:
    """Finds thresholds under which, with one-sided `confidence`, at most `max_error` of labels are wrong.

    The first judge whose confidence is at or above its threshold decides an item.

    Args:
        confidences: Items by judges, in the order in which they are asked. NaN never decides.
        wrong: Items by judges: 1 where the judge is wrong and 0 where it is right. The rows of unlabelled
            items are NaN. The labelled items must be a random sample, or have `sample_weight`.
        sample_weight: With `strata` and `clusters`, the design of the labelled items, as in `Sampling`.
        item_weight: Every item's weight in the path and in `shares`. Default: equal weights.
        groups: A number for each row, such as its criterion. The promise then holds for all groups at once,
            because a point passes only if every group does. `error` is the highest of theirs.
    """
    sure, errors = as_floats(confidences, "confidences", 2), as_floats(wrong, "wrong", 2)
    if sure.shape != errors.shape or not sure.size:
        raise StatsError("confidences and wrong must each have a row for each item and a column per judge.")
    check_share("max_error", max_error)
    check_share("confidence", confidence)
    every = np.ones(len(sure), bool)
    mass = every * 1.0 if item_weight is None else design_weights(item_weight, "item_weight", every)
    group = np.zeros(len(sure)) if groups is None else as_floats(groups, "groups", 1)
    if len(group) != len(sure):
        raise StatsError("groups must have a number for each row of confidences.")
    path = list(dict.fromkeys(_path(sure, mass)))
    tests = []
    for own in np.unique(group):
        labelled = ~np.isnan(errors.sum(axis=1)) & (group == own)
        keep, design = Options(sample_weight, strata, clusters).select(labelled)
        if not design.n:
            raise StatsError(
                "wrong has no labelled item. Give 0 or 1 for each judge on a sample of the items."
            )
        points = [_outcome(sure[keep], errors[keep], thresholds) for thresholds in path]
        tests.append((_Test(design, max_error, 1 - confidence), points))
    passed = []
    for place in range(max(test.start(points) for test, points in tests), len(path)):
        if not all(test.passes(*points[place]) for test, points in tests):
            break
        passed.append(place)
    if not passed:
        outlooks = [test.outlook(points) for test, points in tests]
        # The group that is hardest to mend speaks for all.
        return CascadeThresholds((), (), *max(outlooks, key=lambda o: (o[1] or np.inf, o[0] or 0)))
    shares = {
        place: np.bincount(_decider(sure, path[place]) + 1, mass, sure.shape[1] + 1)[1:] / mass.sum()
        for place in passed
    }
    # Every point that passed keeps the promise. Of those that label the most, the last is the cheapest.
    chosen = max(passed, key=lambda place: (round(shares[place].sum(), 9), place))
    error = max(test.error(*points[chosen]) for test, points in tests)
    return CascadeThresholds(path[chosen], tuple(shares[chosen].tolist()), error)


def _decider(sure: Array, thresholds: tuple[float, ...]) -> Array:
    """The judge that decides each item, or -1."""
    enough = sure >= np.array(thresholds)
    return np.where(enough.any(axis=1), enough.argmax(axis=1), -1)


def _outcome(sure: Array, errors: Array, thresholds: tuple[float, ...]) -> tuple[Array, Array]:
    """Which items get a label, and which get a wrong one."""
    judge = _decider(sure, thresholds)
    return judge >= 0, (judge >= 0) & (errors[np.arange(len(judge)), judge] > 0)


def _path(sure: Array, mass: Array) -> Iterator[tuple[float, ...]]:
    """From strict to lax: each judge decides the same top share of the items that reach it.

    Thresholds move one at a time, the last judge's first, because confidences with few values move in leaps.
    """
    levels = [np.unique(-own[~np.isnan(own)], return_inverse=True) for own in sure.T]
    previous: list[float] = []
    for top in np.arange(1, _PATH_STEPS + 1) / _PATH_STEPS:
        left, point = mass, []
        for own, (negated, level) in zip(sure.T, levels, strict=True):
            reaching = np.bincount(level, left[~np.isnan(own)], len(negated))
            point.append(_threshold(-negated, reaching, top))
            left = left * ~(own >= point[-1])
        for moved in reversed(range(len(previous))):
            yield (*previous[:moved], *point[moved:])
        yield tuple(previous := point)


def _threshold(falling: Array, mass: Array, top: float) -> float:
    """The lowest of the confidences that accepts no more than the share `top`, or else the highest."""
    held = np.flatnonzero(mass)
    if not len(held):
        return 1.0
    within = int(np.searchsorted(np.cumsum(mass[held]), top * mass.sum() * (1 + 1e-9), "right"))
    place = held[max(within - 1, 0)]
    value, below = float(falling[place]), falling[place + 1] if place + 1 < len(falling) else -np.inf
    # The shortest decimal that accepts the same items is the one to write in a spec.
    shortened = (Decimal(repr(value)).quantize(Decimal(10) ** -d, ROUND_FLOOR) for d in range(2, 16))
    return next((short for short in map(float, shortened) if short > below), value)


@dataclass(frozen=True)
class _Test:
    """The test of "the error among accepted items is at most `max_error`", at the level `tail`."""

    design: Design
    max_error: float
    tail: float

    def passes(self, accepted: Array, wrong: Array) -> bool:
        """The exact binomial test for a simple sample, and otherwise the bound of a weighted rate."""
        if self.design.is_simple:
            n, right = int(accepted.sum()), int((accepted & ~wrong).sum())
            return 1 - lower_bound(right, n, self.tail, "clopper_pearson") <= self.max_error
        high = share(wrong, self.design, 1 - 2 * self.tail, accepted).high
        return high is not None and high <= self.max_error

    def size(self, accepted: Array) -> float:
        """Kish's effective number of independent units among the accepted items."""
        totals = self.design.unit_totals(self.design.weights * accepted)
        return round(float(totals.sum() ** 2 / np.square(totals).sum()), 6) if accepted.any() else 0.0

    def error(self, accepted: Array, wrong: Array) -> float:
        return float(self.design.weights[wrong].sum() / self.design.weights[accepted].sum())

    def start(self, points: list[tuple[Array, Array]]) -> int:
        """The first place that accepts enough items for the test to be able to pass, or the path's length."""
        most = max(self.size(accepted) for accepted, _ in points)
        least = np.clip(_ERRORS_AT_START / self.max_error, _EARLIEST_START * most, _LATEST_START * most)
        for place, (accepted, wrong) in enumerate(points):
            if self.size(accepted) >= least and self.passes(accepted, np.zeros_like(wrong)):
                return place
        return len(points)

    def outlook(self, points: list[tuple[Array, Array]]) -> tuple[float | None, int | None]:
        """The lowest error on the path, and how many more labels might show that it is low enough."""
        sizes = [self.size(accepted) for accepted, _ in points]
        most, limit, n = max(sizes), self.max_error, self.design.n
        if not most:
            return None, None
        usable = [
            (self.error(*p), s) for p, s in zip(points, sizes, strict=True) if s >= _EARLIEST_START * most
        ]
        fewest = log(self.tail) / log(1 - limit)

        def enough(error: float) -> float:
            spread = z_score(self.tail) * sqrt(limit * (1 - limit))
            spread += z_score(1 - _POWER) * sqrt(error * (1 - error))
            return max(fewest, (spread / (limit - error)) ** 2)

        totals = [n * enough(error) / size for error, size in usable if error < limit]
        if not totals and most < fewest:
            totals = [n * enough(limit / 2) / most]
        # Fewer than half as many again would seldom change the outcome.
        more = max(ceil(min(totals)) - n, ceil(n / 2)) if totals else None
        return min(error for error, _ in usable), more
