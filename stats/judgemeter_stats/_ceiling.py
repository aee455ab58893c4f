"""Kappa of a judge against one person, and of one person against another (the human ceiling).

A judge scored against a majority vote is flattered, because a vote is less noisy than a person. Here each
item weighs 1, shared equally among its pairs of people, or among its pairs of a person and the judge.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Unpack

import numpy as np

from . import _chance
from ._arrays import Array, Column, Matrix, as_matrix, label_counts, labels_per_item
from ._design import Options, Resampling
from ._estimate import Estimate, undefined
from ._panel import pooled_coefficient
from ._prior import Prior, pair_prior, unseen_weights
from ._resample import Patterns, Resampler
from ._scale import Codes, Labels, Scale, Weights, encode


@dataclass(frozen=True)
class JudgeVsHumans:
    """Three figures on the same items: those with the judge's label and two or more people's.

    Attributes:
        kappa: The judge against one person.
        ceiling: One person against another.
        gap: kappa - ceiling, with a paired interval.
    """

    kappa: Estimate
    ceiling: Estimate
    gap: Estimate


def human_ceiling(
    humans: Matrix, *, labels: Labels = None, weights: Weights = None, **options: Unpack[Resampling]
) -> Estimate:
    """Kappa of one person against another, on the items with two or more labels (items by people)."""
    return pooled_coefficient(humans, _chance.pooled_mismatch, labels, weights, Options(**options), least=2)


def judge_kappa(
    humans: Matrix | Column,
    judge: Column,
    *,
    labels: Labels = None,
    weights: Weights = None,
    **options: Unpack[Resampling],
) -> Estimate:
    """Kappa of the judge against one person, on the items with its label and at least one person's.

    `humans` is items by people. With one person this is Cohen's kappa.
    """
    scale, (people, verdicts) = encode(labels, humans=(as_matrix(humans), 2), judge=(judge, 1))
    return _Comparison(scale, weights, people, [verdicts], 1, Options(**options)).kappa(1)


def judge_vs_humans(
    humans: Matrix,
    judge: Column,
    *,
    labels: Labels = None,
    weights: Weights = None,
    **options: Unpack[Resampling],
) -> JudgeVsHumans:
    """The judge's kappa, the human ceiling and their paired gap. `humans` is items by people.

    All three are undefined if no item has two people's labels: use `judge_kappa` then.
    """
    scale, (people, verdicts) = encode(labels, humans=(as_matrix(humans), 2), judge=(judge, 1))
    comparison = _Comparison(scale, weights, people, [verdicts], 2, Options(**options))
    # The people agree on the gap's pseudo-items, which would make the ceiling's lower bound too high.
    judged = np.where(verdicts[:, None] >= 0, people, -1)
    codes = Codes(scale.size, scale.values) if scale.size else Codes(1)
    ceiling = human_ceiling(judged, labels=codes, weights=weights, **options)
    return JudgeVsHumans(comparison.kappa(1), ceiling, comparison.kappa(1, minus=0))


def kappa_and_gap(
    humans: Matrix, judge: Column, *, labels: Labels, weights: Weights, **options: Unpack[Resampling]
) -> tuple[Estimate, Estimate]:
    """`judge_vs_humans` without the ceiling, which needs draws of its own and is often known already."""
    scale, (people, verdicts) = encode(labels, humans=(as_matrix(humans), 2), judge=(judge, 1))
    comparison = _Comparison(scale, weights, people, [verdicts], 2, Options(**options))
    return comparison.kappa(1), comparison.kappa(1, minus=0)


def kappa_difference(
    humans: Matrix | Column,
    old: Column,
    new: Column,
    *,
    labels: Labels = None,
    weights: Weights = None,
    **options: Unpack[Resampling],
) -> Estimate:
    """The kappa of judge `new` minus that of judge `old` against the same people, with a paired interval.

    `humans` is items by people, or one column. Items need both judges' labels and at least one person's.
    """
    scale, (people, *judges) = encode(labels, humans=(as_matrix(humans), 2), old=(old, 1), new=(new, 1))
    return _Comparison(scale, weights, people, judges, 1, Options(**options)).kappa(2, minus=1)


class _Comparison:
    """One or two judges against the same people, on one set of draws.

    Rows hold each judge's label, then the people's label counts. Features come in blocks of size + 1: block
    0 has the people's label shares and mutual distance; block j, judge j's label and distance from them.
    """

    def __init__(
        self, scale: Scale, weights: Weights, people: Array, judges: list[Array], least: int, options: Options
    ) -> None:
        self._size, self._distances, self._judges = scale.size, scale.distances(weights), len(judges)
        keep, design = options.select((labels_per_item(people) >= least) & (np.min(judges, axis=0) >= 0))
        who = "two people's" if least > 1 else "a person's"
        self._nothing = undefined(f"no item has a judge's label and {who}", 0, design.basis)
        self._resampler = None
        if design.n:
            raw = Patterns.of(*(judge[keep] for judge in judges), *people[keep].T)
            counts = label_counts(raw.rows[:, len(judges) :], scale.size).astype(np.intp)
            patterns = raw.merged(np.column_stack([raw.rows[:, : len(judges)], counts]))
            unseen = unseen_weights(people[keep].max(axis=1), judges[0][keep], scale.size, design)
            prior = self._agreeing_people(pair_prior(raw.rows, scale.size, design, unseen))
            prior = replace(prior, span_both=prior.span_both or bool(counts.sum(axis=1).max() > 1))
            # A bound method would make a cycle, and keep the draws in memory until Python collects it.
            featurize = partial(_featurize, len(judges), self._distances)
            self._resampler = Resampler(patterns, featurize, prior, design, options)

    def kappa(self, block: int, minus: int | None = None) -> Estimate:
        """The kappa of one block against a person, minus that of the block `minus` if given."""

        def statistic(totals: Array) -> Array:
            return self._kappa(totals, block) - (0 if minus is None else self._kappa(totals, minus))

        return self._resampler.estimate(statistic, _chance.ONE_LABEL) if self._resampler else self._nothing

    def _agreeing_people(self, pairs: Prior) -> Prior:
        """Pseudo-items on which the people agree, and one judge at a time may differ."""
        truth, verdict = pairs.rows.T
        counts = 2 * np.eye(self._size, dtype=np.intp)[truth]
        if self._judges == 1:
            return replace(pairs, rows=np.column_stack([verdict, counts]))
        rows = np.concatenate(
            [np.column_stack([*pair, counts]) for pair in ((verdict, truth), (truth, verdict))]
        )
        return Prior(rows, np.resize(pairs.weight, len(rows)), pairs.span_both, 2 * pairs.total)

    def _kappa(self, totals: Array, block: int) -> Array:
        start = block * (self._size + 1)
        margin, disagreement = totals[start : start + self._size], totals[start + self._size]
        return _chance.kappa(totals[: self._size], margin, disagreement, self._distances)


def _featurize(judges: int, distances: Array, rows: Array) -> Array:
    counts = rows[:, judges:].astype(float)
    shares = counts / counts.sum(axis=1, keepdims=True)
    blocks = [shares, _chance.mean_pair_distance(counts, distances)]
    for verdict in rows[:, :judges].T:
        blocks += [np.eye(len(distances))[verdict], (shares * distances[verdict]).sum(axis=1)]
    return np.column_stack(blocks)
