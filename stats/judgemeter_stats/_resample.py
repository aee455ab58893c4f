"""The resampling driver that all coefficients share.

Every coefficient is a function of a few weighted totals ("features"). A coefficient supplies the features
of a row of ratings, a prior, and that function; this module does the rest.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import prod, sqrt
from typing import TypeAlias

import numpy as np

from ._arrays import SMALL_RANGE, Array, distinct_rows, radix_of
from ._bootstrap import bca_levels, multinomial_totals
from ._design import Design, Options
from ._draws import gamma_totals
from ._estimate import Estimate, bounded, unbounded, undefined
from ._prior import Prior
from ._quantiles import normal_below, t_score
from ._units import Units, free_units, merge_units

Statistic: TypeAlias = Callable[[Array], Array]
"""Totals (features by resamples) to one value per resample, NaN where undefined."""

ONE_UNIT = "an interval needs at least two items, in different clusters"
_MANY_CLUSTERS = 500
_FEW_PATTERNS = 64
# In items, and both chosen by simulation.
_HALF_EXTRA = 150
_UNSEEN_AGREEMENT = 0.25
_SLIGHT_PULL = 0.025  # of an interval's width, which is a tenth of a standard error


@dataclass(frozen=True)
class Patterns:
    """The distinct rows of ratings, and how many items show each."""

    rows: Array
    counts: Array
    find_index: Callable[[], Array]

    @cached_property
    def index(self) -> Array:
        """Which row each item shows. It is computed on demand, because a simple sample does not need it."""
        return self.find_index()

    @classmethod
    def of(cls, *columns: Array) -> "Patterns":
        radices = [radix_of(column) for column in columns]
        if prod(radices) > SMALL_RANGE:
            index, example = distinct_rows(columns)
            rows = np.column_stack([column[example] for column in columns]).astype(np.intp)
            return cls(rows, np.bincount(index, minlength=len(rows)), lambda: index)
        keys = np.zeros(len(columns[0]), np.uint16)  # narrow keys are several times quicker to build
        for column, radix in zip(columns, radices, strict=True):
            keys *= radix % SMALL_RANGE
            keys += column.astype(np.uint16)
            keys += 1
        counts = _tally(keys, prod(radices))
        (seen,) = counts.nonzero()
        rows = np.column_stack(np.unravel_index(seen, radices)) - 1
        return cls(rows, counts[seen], lambda: (np.cumsum(counts > 0) - 1)[keys])

    def merged(self, rows: Array) -> "Patterns":
        """The same items with `rows` in place of the present rows, merging those that are now equal."""
        index, example = distinct_rows(list(rows.T))
        return Patterns(rows[example], np.bincount(index, self.counts), lambda: index[self.index])

    def mass(self, design: Design) -> Array:
        """Each pattern's total weight."""
        if design.weight is None:
            return self.counts.astype(float)
        return np.bincount(self.index, design.weight, len(self.rows))


@dataclass(frozen=True)
class Resampler:
    """One set of draws, made on first use and shared by every statistic asked of it."""

    patterns: Patterns
    featurize: Callable[[Array], Array]
    prior: Prior
    design: Design
    options: Options

    def estimate(
        self, statistic: Statistic, reason: str, n: int | None = None, *, agreeing: Array | None = None
    ) -> Estimate:
        """The statistic with its interval, or undefined for `reason`. For `agreeing`, see `_rare_labels`."""
        n, basis = self.design.n if n is None else n, self.design.basis
        value = float(statistic(self.totals[:, None])[0])
        if np.isnan(value):
            return undefined(reason, n, basis)
        if not self.options.resamples:
            return unbounded(value, "no resamples were asked for", n, basis)
        if self.design.units < 2:
            return unbounded(value, ONE_UNIT, n, basis)
        bounds = [bound for totals, tail in self._draws for bound in self._bounds(statistic, totals, tail)]
        if not bounds:
            return unbounded(value, "the figure is undefined in every resample", n, basis)
        if agreeing is not None and self.options.interval == "dirichlet":
            bounds += self._rare_labels(statistic, agreeing, min(bounds), max(bounds))
        return bounded(value, min(bounds), max(bounds), n, basis)

    @cached_property
    def totals(self) -> Array:
        totals: Array = np.einsum("p,pf->f", self.patterns.mass(self.design), self._features)
        return totals

    @cached_property
    def _features(self) -> Array:
        return self.featurize(self.patterns.rows)

    @cached_property
    def _units(self) -> Units:
        counts, exact = self.patterns.counts, self.options.interval != "dirichlet"
        if not self.design.is_simple:
            return merge_units(self.patterns.index, self._features, self.design, exact=exact)
        if exact:
            return Units(counts, self._features, np.array([len(counts)]), np.array([False]))
        return free_units(counts, self._features)

    @cached_property
    def _draws(self) -> list[tuple[Array, float]]:
        """Sets of resampled totals, each with the tail to cut off. The interval spans them all."""
        prior, options = self.prior, self.options
        if options.interval != "dirichlet":
            return [(multinomial_totals(self._units, options.resamples, options.seed), options.tail)]
        shapes = np.full(len(prior.rows), prior.total / len(prior.rows))
        if self.design.is_simple and not prior.span_both:
            rows = np.concatenate([self.patterns.rows, prior.rows])
            index, example = distinct_rows(list(rows.T))
            shapes = np.bincount(index, np.concatenate([self.patterns.counts, shapes]))
            units = free_units(shapes, self.featurize(rows[example]))
            return [(gamma_totals(units, options.resamples, options.seed), options.tail)]
        seen = self._seen_totals
        pseudo = free_units(shapes, self.featurize(prior.rows) * np.reshape(prior.weight, (-1, 1)))
        both = gamma_totals(pseudo, options.resamples, options.seed, stream=1)
        both += seen
        return [(both, options.tail), *([(seen, self._expanded_tail())] if prior.span_both else [])]

    def _rare_labels(self, statistic: Statistic, agreeing: Array, low: float, high: float) -> list[float]:
        """Wider bounds for a weighted coefficient, which a few items at the rare end of a scale can decide.

        A sample that misses the agreements there understates it, so the upper bound takes a part of an item
        for each of the rows `agreeing` in place of the prior. A sample that misses a far disagreement
        overstates it. The prior covers that in a small sample, and a larger one gets up to one more item.
        """
        prior, options, n = self.prior, self.options, self.design.n
        features = self.featurize(prior.rows)
        disagreeing = features[prior.rows[:, 0] != prior.rows[:, 1]]
        with_prior = self.totals + prior.total / len(features) * features.sum(axis=0)
        extra = n / (n + _HALF_EXTRA) / len(disagreeing) * disagreeing.sum(axis=0)
        plain, pulled, further = statistic(np.array([self.totals, with_prior, with_prior + extra]).T).tolist()
        if max(abs(plain - pulled), pulled - further) <= _SLIGHT_PULL * (high - low):
            return []
        totals = self._seen_totals
        if len(agreeing):
            pseudo = free_units(np.full(len(agreeing), _UNSEEN_AGREEMENT), self.featurize(agreeing))
            totals = totals + gamma_totals(pseudo, options.resamples, options.seed, stream=2)
        upper = self._bounds(statistic, totals, options.tail)[1:]
        return [max(low - (pulled - further), min(low, -1.0)), *upper]

    @cached_property
    def _seen_totals(self) -> Array:
        """The draws of the real items alone."""
        design, options, (patterns, features) = self.design, self.options, self._features.shape
        if (
            design.units < _MANY_CLUSTERS
            or not 1 < design.n / design.units < features
            or patterns > _FEW_PATTERNS
        ):
            return gamma_totals(self._units, options.resamples, options.seed)
        # A small cluster touches fewer patterns than features, so sum by pattern and convert once at the end.
        units = merge_units(self.patterns.index, np.eye(patterns), design, exact=False)
        by_pattern = gamma_totals(units, options.resamples, options.seed)
        totals: Array = np.einsum("pf,pr->fr", self._features.astype(np.float32), by_pattern)
        return totals

    def _expanded_tail(self) -> float:
        """A smaller tail, to widen the interval as t widens z when clusters are few (Hesterberg 2015)."""
        if self.design.clusters is None:
            return self.options.tail
        units = max(2.0, self.design.n / self.design.typical_unit)
        return normal_below(-t_score(self.options.tail, units - 1) * sqrt((units + 1) / (units - 1)))

    def _bounds(self, statistic: Statistic, totals: Array, tail: float) -> list[float]:
        values = np.sort(statistic(totals))
        values = values[: values.searchsorted(values.dtype.type(np.inf))]  # NaN sorts last
        if not len(values):
            return []
        levels = (tail, 1 - tail)
        if self.options.interval == "bca":
            levels = bca_levels(statistic, self._units, self.totals, values, tail)
        return [_quantile(values, level) for level in levels]


def _tally(keys: Array, limit: int) -> Array:
    """How often each key below `limit` occurs. A long run of small keys is counted two bytes at a time."""
    if limit > 256 or len(keys) < 1024 * limit:
        return np.bincount(keys, minlength=limit)
    even = len(keys) & -2
    pairs = np.bincount(keys[:even].astype(np.uint8).view(np.uint16), minlength=256 * limit)
    table = pairs.reshape(limit, 256)[:, :limit]
    counts: Array = table.sum(axis=0) + table.sum(axis=1)
    counts[keys[even:]] += 1
    return counts


def _quantile(ordered: Array, level: float) -> float:
    below, part = divmod(level * (len(ordered) - 1), 1)
    low, high = float(ordered[int(below)]), float(ordered[min(int(below) + 1, len(ordered) - 1)])
    return low + part * (high - low)
