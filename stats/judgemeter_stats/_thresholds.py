"""Thresholds that cut scores into labels. Each is picked on all the items, and measured by cross-fitting.

A threshold that is picked and measured on the same items flatters. So every item is labelled here by a
threshold that was picked without its fold, and the figures are those of these labels.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from math import floor, log10
from typing import TypeAlias, Unpack

import numpy as np

from ._arrays import Array, Column, as_flags, as_floats, same_length
from ._auc import auc
from ._checks import check_share
from ._design import Options, Resampling
from ._estimate import Estimate
from ._folds import deal, outside_folds
from ._pair import PairTable
from ._quantiles import normal_below, z_score
from ._scale import Codes

# Small samples are cross-fitted several times, since one split of them is a matter of luck.
_REPEATS, _LARGE_SAMPLE = 9, 2000
_CURVE_POINTS = 200
# Folds share their training items, so cross-fitted labels vary more than independent ones. From simulation.
_WIDER = 1.1

_Picker: TypeAlias = Callable[[Array, Array], Array]
"""From rows of the weights of true and of false items at each score, how many scores each row calls true."""


@dataclass(frozen=True)
class Cut:
    """A threshold, with cross-fitted figures. Recall and precision are those of the true items."""

    value: float
    kappa: Estimate
    recall: Estimate
    precision: Estimate


class Thresholds:
    """The thresholds of one score for finding the true items. A score equal to a threshold is above it.

    Args:
        truth: Booleans, or 0 and 1. None or NaN is missing.
        scores: Numbers. Incomplete pairs are dropped.
        below: Whether the true items are sought below the threshold, as defects are with a quality score.
        options: See `Resampling`.
    """

    def __init__(self, truth: Column, scores: Column, *, below: bool, **options: Unpack[Resampling]) -> None:
        flags, numbers = as_flags(truth, "truth"), as_floats(scores, "scores")
        same_length(truth=flags, scores=numbers)
        self._size, self._sign, settings = len(flags), 1 if below else -1, Options(**options)
        self._options: Resampling = {
            **options,
            "confidence": 2 * normal_below(_WIDER * z_score(settings.tail)) - 1,
        }
        rough: Resampling = {**options, "resamples": min(settings.resamples, 512)}
        self._separates = (auc(flags, -self._sign * numbers, **rough).low or 0) > 0.5
        self._keep, design = settings.select(~np.isnan(flags + numbers))
        self._true = (flags[self._keep] == 1).astype(np.intp)
        # From here on, the true items are at the low end.
        self._levels, self._rank = np.unique(self._sign * numbers[self._keep], return_inverse=True)
        self._amounts = design.weights * self._true, design.weights * (1 - self._true)
        self._totals = [np.bincount(self._rank, amounts) for amounts in self._amounts]
        self._folds: list[Array] = []
        sides = [np.count_nonzero(design.unit_totals(amounts)) for amounts in self._amounts]
        if len(self._levels) > 1 and min(sides) > 1:
            repeats = _REPEATS if design.n < _LARGE_SAMPLE else 1
            self._folds = list(deal([self._true, self._rank], design, settings.seed, repeats))

    def best(self) -> Cut | None:
        """The threshold with the highest kappa. None without two scores and two items of each class."""
        return self._cut(_highest_kappa)

    def for_recall(self, wanted: float) -> Cut | None:
        """The strictest threshold that is expected to find the share `wanted` of new true items.

        None also where there are too few true items to expect that, or where every item would be called true.
        """
        check_share("wanted", wanted)
        if not self._folds:
            return None
        # The k-th of m scores has k / (m + 1) of new ones below it.
        needed = wanted * (1 + np.square(self._amounts[0]).sum() / self._amounts[0].sum() ** 2)

        def pick(true: Array, _: Array) -> Array:
            found = np.cumsum(true, axis=1)
            counts: Array = (found < (min(needed, 1) - 1e-9) * found[:, -1:]).sum(axis=1) + 1
            return counts

        return self._cut(pick) if needed <= 1 + 1e-9 else None

    def curve(self) -> list[tuple[float, float]]:
        """Recall and precision on these same items, at up to 200 thresholds from strict to lenient."""
        if not self._folds:
            return []
        found, false = (np.cumsum(totals) for totals in self._totals)
        steps = np.flatnonzero(self._totals[0])
        steps = np.unique(steps[np.linspace(0, len(steps) - 1, _CURVE_POINTS).astype(int)])
        return [(float(found[i] / found[-1]), float(found[i] / (found[i] + false[i]))) for i in steps]

    def _cut(self, pick: _Picker) -> Cut | None:
        if not self._folds:
            return None
        count = int(pick(*(totals[None] for totals in self._totals))[0])
        if count >= len(self._levels):
            return None
        value = round_between(*sorted(self._sign * self._levels[count - 1 : count + 1]))
        repeats = sorted((self._cross_fitted(pick, fold) for fold in self._folds), key=self._plain_kappa)
        # The figures are the median repeat's, and their intervals also span those of the quartiles.
        places = dict.fromkeys(len(repeats) * quarter // 4 for quarter in (2, 1, 3))
        tables = [self._table(repeats[place]) for place in places]
        kappa = _spanning([table.kappa() for table in tables])
        # A lucky run of items can survive cross-fitting, so the AUC must also rule out noise.
        if kappa.low is not None and not self._separates:
            kappa = replace(kappa, low=min(kappa.low, 0.0))
        return Cut(
            value,
            kappa,
            _spanning([table.recall(1) for table in tables]),
            _spanning([table.precision(1) for table in tables]),
        )

    def _cross_fitted(self, pick: _Picker, fold: Array) -> Array:
        """Whether each item is called true by the threshold that was picked without its fold."""
        true, false = (outside_folds(fold, self._rank, len(self._levels), a) for a in self._amounts)
        cuts = np.array(list(_midpoints(self._levels, true + false > 0, pick(true, false))))
        called: Array = self._levels[self._rank] < cuts[fold]
        return called

    def _plain_kappa(self, called: Array) -> float:
        found, false = (amounts[called].sum() for amounts in self._amounts)
        return round(float(_kappa(found, false, *(amounts.sum() for amounts in self._amounts))), 10)

    def _table(self, called: Array) -> PairTable:
        codes = np.full((2, self._size), -1)
        codes[:, self._keep] = self._true, called
        return PairTable(codes[0], codes[1], labels=Codes(2), **self._options)


def _kappa(found: Array, false: Array, true_total: Array, false_total: Array) -> Array:
    """Cohen's kappa from the true and the false items that are called true."""
    called, total = found + false, true_total + false_total
    chance = called * false_total + (total - called) * true_total
    kappa: Array = 2 * (found * false_total - false * true_total) / np.maximum(chance, 1e-300)
    return kappa


def _highest_kappa(true: Array, false: Array) -> Array:
    """Of equally good thresholds, takes the one that finds most. Both sides of it must hold an item."""
    found, wrong = np.cumsum(true, axis=1), np.cumsum(false, axis=1)
    kappas = _kappa(found, wrong, found[:, -1:], wrong[:, -1:])
    called = found + wrong
    kappas[(called == 0) | (called == called[:, -1:])] = -2
    best = kappas >= kappas.max(axis=1, keepdims=True) - 1e-10
    counts: Array = best.shape[1] - best[:, ::-1].argmax(axis=1)
    return counts


def _midpoints(levels: Array, present: Array, counts: Array) -> Iterator[float]:
    """For each row, the middle of the gap that follows its first `counts` levels, among those present."""
    for own, count in zip(present, counts, strict=True):
        lower, upper = levels[:count][own[:count]], levels[count:][own[count:]]
        yield np.inf if not len(upper) else -np.inf if not len(lower) else lower[-1] / 2 + upper[0] / 2


def _spanning(estimates: list[Estimate]) -> Estimate:
    """The first estimate, with an interval that covers the others' too."""
    bounds = [bound for one in estimates for bound in (one.low, one.high) if bound is not None]
    first = estimates[0]
    return first if first.low is None else replace(first, low=min(bounds), high=max(bounds))


def round_between(low: float, high: float) -> float:
    """A number with few digits, from the middle half of the gap above `low` and up to `high`."""
    middle, gap = float(low / 2 + high / 2), float(high - low)
    for digits in range(-floor(log10(gap)) - 1, -floor(log10(gap)) + 3):
        if abs((short := round(middle, digits)) - middle) <= gap / 4 and low < short <= high:
            return short + 0.0
    return float(high)
