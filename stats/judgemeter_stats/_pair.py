"""Two raters: the confusion table and every figure that comes from it."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from math import sqrt
from typing import Any, Unpack

import numpy as np

from . import _chance
from ._arrays import Array, Column, Matrix, as_floats, ratio
from ._checks import check_size
from ._design import Design, Interval, Options, Resampling
from ._estimate import Estimate, StatsError, undefined
from ._means import share
from ._prior import pair_prior, unseen_agreements, unseen_weights
from ._proportions import mcnemar, proportion
from ._resample import Patterns, Resampler
from ._scale import WEIGHTINGS, Codes, Labels, Scale, Weights, declared_scale, encode, weighting

_NOTHING_SHARED = "no item was labelled by both raters"


class PairTable:
    """The labels of two raters, counted once. All its figures share one set of draws.

    Args:
        a: The first rater's labels; the truth, for recall and precision. None or NaN is missing.
        b: The second rater's. Items that either left out are dropped.
        labels: The scale in order, unused labels included; or `Codes`.
        options: See `Resampling`.

    Attributes:
        n: Items that both labelled.
        dropped: Items that lack a label from either.
    """

    def __init__(self, a: Column, b: Column, *, labels: Labels = None, **options: Unpack[Resampling]) -> None:
        scale, coded = encode(labels, a=(a, 1), b=(b, 1))
        first, second = (codes.astype(np.int16, copy=False) for codes in coded)  # quicker to pass over
        settings = Options(**options)
        keep, design = settings.select((first | second) >= 0)
        self._start(scale, Patterns.of(first[keep], second[keep]), design, settings)
        self.dropped = len(first) - design.n

    @classmethod
    def from_counts(
        cls, counts: Matrix, *, labels: Labels = None, **options: Unpack[Resampling]
    ) -> "PairTable":
        """From a square table of whole counts whose rows are rater a. Labels default to 0, 1, ..."""
        table, settings = as_floats(counts, "counts", 2), Options(**options)
        scale = declared_scale(Codes(len(table)) if labels is None else labels)
        if table.shape != (scale.size, scale.size) or not ((table >= 0) & (table == table.round())).all():
            raise StatsError(f"counts must be {scale.size} by {scale.size} whole numbers, 0 or more.")
        if any(part is not None for part in (settings.sample_weight, settings.strata, settings.clusters)):
            raise StatsError("A table of counts has no items to weight or group. Pass the labels themselves.")
        self = cls.__new__(cls)
        patterns = Patterns(np.argwhere(table), table[table > 0], lambda: np.empty(0, np.intp))
        self._start(scale, patterns, Design(int(table.sum())), settings)
        self.dropped = 0
        return self

    def _start(self, scale: Scale, patterns: Patterns, design: Design, options: Options) -> None:
        self._scale, self._patterns, self._design, self._options = scale, patterns, design, options
        self.n = design.n

    @property
    def labels(self) -> tuple[Any, ...]:
        """The labels of the rows and columns."""
        return self._scale.labels

    @property
    def counts(self) -> list[list[int]]:
        """The confusion table as sampled, without weights. Rows are rater a."""
        counts: list[list[int]] = self._table(self._patterns.counts).astype(np.int64).tolist()
        return counts

    def agreement(self) -> Estimate:
        """The share of items with the same label."""
        return self._share(np.eye(self._scale.size, dtype=bool))

    def within(self, tolerance: float) -> Estimate:
        """The share of items whose two values differ by at most `tolerance`."""
        check_size("tolerance", tolerance)
        values = self._scale.numbers("A tolerance")
        return self._share(np.abs(values[:, None] - values) <= tolerance + 1e-9)

    def recall(self, label: Any) -> Estimate:
        """Of the items that a gave `label`, the share that b gave it too. `n` is the denominator."""
        in_a, in_b = self._cells_with(label)
        return self._share(in_b, in_a, "the reference never gave this label")

    def precision(self, label: Any) -> Estimate:
        """Of the items that b gave `label`, the share that a gave it too. `n` is the denominator."""
        in_a, in_b = self._cells_with(label)
        return self._share(in_a, in_b, "the rater never gave this label")

    def specific_agreement(self, label: Any) -> Estimate:
        """Agreement on `label` alone, which is its F1 score. `n` counts the items that either gave it."""
        in_a, in_b = self._cells_with(label)
        overlap = self._share(in_a & in_b, in_a | in_b, "neither rater gave this label")
        value, low, high = (x and 2 * x / (1 + x) for x in (overlap.value, overlap.low, overlap.high))
        return replace(overlap, value=value, low=low, high=high)

    def kappa(self, weights: Weights = None) -> Estimate:
        """Cohen's kappa (1960), or with "linear" or "quadratic" weights his weighted kappa (1968)."""
        return self._estimate(_chance.kappa, weights)

    def scott_pi(self, weights: Weights = None) -> Estimate:
        """Scott's pi (1955): kappa with the two raters' margins pooled."""
        return self._pooled(_chance.pooled_mismatch, weights)

    def gwet_ac(self, weights: Weights = None) -> Estimate:
        """Gwet's AC1, or with weights AC2. It rewards a rater who never uses the rare label."""
        return self._pooled(_chance.gwet_mismatch, weights)

    def pabak(self, weights: Weights = None) -> Estimate:
        """Prevalence- and bias-adjusted kappa; beyond two labels, Brennan and Prediger's coefficient."""
        return self._pooled(_chance.uniform_mismatch, weights)

    def mcc(self) -> Estimate:
        """Matthews' correlation coefficient, in Gorodkin's (2004) form beyond two labels."""

        def statistic(a: Array, b: Array, disagreement: Array, distances: Array) -> Array:
            total = a.sum(axis=0)
            a, b = a / total, b / total
            spread = np.sqrt(_chance.mismatch(a, distances, a) * _chance.mismatch(b, distances, b))
            return ratio(_chance.mismatch(a, distances, b) - disagreement / total, spread, _chance.TINY)

        return self._estimate(statistic, reason="one rater used a single label")

    def kappa_max(self) -> Estimate:
        """The highest unweighted kappa that the two margins allow."""
        return self._estimate(lambda a, b, _, d: _chance.kappa(a, b, np.abs(a - b).sum(axis=0) / 2, d))

    def prevalence_index(self) -> Estimate:
        """For two labels: the share agreed to be the first, minus the share agreed to be the second."""
        self._need_two_labels()
        return self._estimate(lambda a, b, *_: (a[0] - b[1]) / a.sum(axis=0))

    def bias_index(self) -> Estimate:
        """For two labels: a's share of the first label, minus b's."""
        self._need_two_labels()
        return self._estimate(lambda a, b, *_: (a[0] - b[0]) / a.sum(axis=0))

    def mcnemar(self) -> float:
        """For two labels: the exact p-value of equal margins. It takes the items as a simple sample."""
        self._need_two_labels()
        (_, only_a), (only_b, _) = self.counts
        return mcnemar(only_a, only_b)

    def chance_agreement(self, weights: Weights = None) -> float | None:
        """The agreement expected from the margins alone."""
        if not self.n:
            return None
        shares = self._shares()
        return 1 - float(shares.sum(axis=1) @ self._scale.distances(weights) @ shares.sum(axis=0))

    def kappa_standard_error(self, weights: Weights = None) -> float | None:
        """The large-sample error of Fleiss, Cohen and Everitt (1969), for comparison with papers.

        None where kappa is undefined, and under weights, strata or clusters, which it ignores.
        """
        if not self.n or not self._design.is_simple:
            return None
        variance = kappa_variance(self._shares(), self._scale.distances(weights))
        return None if variance is None else sqrt(variance / self.n)

    def _table(self, amounts: Array) -> Array:
        table = np.zeros((self._scale.size, self._scale.size))
        table[tuple(self._patterns.rows.T)] = amounts
        return table

    def _shares(self) -> Array:
        return self._table(self._patterns.mass(self._design) / self.n)

    def _cells_with(self, label: Any) -> tuple[Array, Array]:
        chosen = np.arange(self._scale.size) == self._scale.code(label)
        columns = np.broadcast_to(chosen, (len(chosen), len(chosen)))
        return columns.T, columns

    def _need_two_labels(self) -> None:
        if self._scale.size != 2:
            raise StatsError(f"This figure needs a scale of two labels, not {self._scale.size}.")

    def _share(self, hits: Array, among: Array | None = None, reason: str = _NOTHING_SHARED) -> Estimate:
        """The share of items in the cells `hits`, among those in the cells `among`."""
        among = np.ones_like(hits) if among is None else among
        patterns, design, confidence = self._patterns, self._design, self._options.confidence
        cells = tuple(patterns.rows.T)
        hit, counted = hits[cells] & among[cells], among[cells]
        if not counted.any():
            return undefined(reason if self.n else _NOTHING_SHARED, 0, design.basis)
        if design.is_simple:
            successes, n = (int(patterns.counts[part].sum()) for part in (hit, counted))
            return replace(proportion(successes, n, confidence=confidence), basis=design.basis)
        unseen = None
        if (weights := self._unseen) is not None:
            least = weights.min()
            unseen = (weights[among & hits].max(initial=least), weights[among & ~hits].max(initial=least))
        return share(hit[patterns.index], design, confidence, counted[patterns.index], unseen)

    def _pooled(self, expected: Callable[[Array, Array], Array | float], weights: Weights) -> Estimate:
        def statistic(a: Array, b: Array, disagreement: Array, distances: Array) -> Array:
            total = a.sum(axis=0)
            return _chance.corrected(disagreement / total, expected((a + b) / (2 * total), distances))

        return self._estimate(statistic, weights)

    def _estimate(
        self, statistic: Callable[..., Array], weights: Weights = None, reason: str = _chance.ONE_LABEL
    ) -> Estimate:
        """`statistic` takes the two margins, the summed distance and the table of distances."""
        size, name, distances = self._scale.size, weighting(weights), self._scale.distances(weights)
        if not self.n:
            return undefined(_NOTHING_SHARED, 0, self._design.basis)
        row, weighted = 2 * size + WEIGHTINGS.index(name), size > 2 and name != "none"
        # Under design weights or clusters, the interval is wide enough already.
        equal_units = self._design.weight is None and self._design.clusters is None
        return self._resampler.estimate(
            lambda totals: statistic(totals[:size], totals[size : 2 * size], totals[row], distances),
            reason,
            agreeing=unseen_agreements(size, self._patterns.rows) if weighted and equal_units else None,
        )

    @cached_property
    def _unseen(self) -> Array | None:
        if self._design.weight is None:
            return None
        a, b = self._patterns.rows[self._patterns.index].T
        return unseen_weights(a, b, self._scale.size, self._design)

    @cached_property
    def _resampler(self) -> Resampler:
        size = self._scale.size
        linear = None if self._scale.values is None else self._scale.distances("linear")

        def featurize(rows: Array) -> Array:
            """Each rater's label as 1 among zeros, then the distance under each of the `WEIGHTINGS`."""
            a, b, row = rows[:, 0], rows[:, 1], np.arange(len(rows))
            features = np.zeros((len(rows), 2 * size + (1 if linear is None else len(WEIGHTINGS))))
            features[row, a] = features[row, size + b] = 1
            features[:, 2 * size] = a != b
            if linear is not None:
                gaps = linear[a, b]
                features[:, -2], features[:, -1] = gaps, gaps * gaps
            return features

        prior = pair_prior(self._patterns.rows, size, self._design, self._unseen)
        return Resampler(self._patterns, featurize, prior, self._design, self._options)


def kappa_variance(shares: Array, distances: Array) -> float | None:
    """The large-sample variance of kappa for one item."""
    rows, columns, near = shares.sum(axis=1), shares.sum(axis=0), 1 - distances
    expected = float(rows @ distances @ columns)
    if expected <= _chance.TINY:
        return None
    shortfall = float((shares * distances).sum()) / expected
    terms = near - ((near @ columns)[:, None] + rows @ near) * shortfall
    return float((shares * (terms - (shares * terms).sum()) ** 2).sum()) / expected**2


def cohen_kappa(
    a: Column,
    b: Column,
    *,
    labels: Labels = None,
    weights: Weights = None,
    sample_weight: Column = None,
    strata: Column = None,
    clusters: Column = None,
    resamples: int = 10_000,
    seed: int = 0,
    confidence: float = 0.95,
    interval: Interval = "dirichlet",
) -> Estimate:
    """Cohen's kappa of two raters, with its interval. For several figures of one pair, use `PairTable`.

    Args:
        a: One label per item. None or NaN is missing.
        b: The other rater's labels. Items that either left out are dropped.
        labels: The scale in order, unused labels included. Weights on words need it.
        weights: None, "linear" or "quadratic". Distance uses the labels' values, not their ranks.

    The other keywords are those of `Resampling`.
    """
    return PairTable(
        a,
        b,
        labels=labels,
        sample_weight=sample_weight,
        strata=strata,
        clusters=clusters,
        resamples=resamples,
        seed=seed,
        confidence=confidence,
        interval=interval,
    ).kappa(weights)
