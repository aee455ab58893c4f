"""Judges against people, always one rater against one rater.

A judge scored against a majority vote is flattered, because a vote is less noisy than a person. Here each
item weighs 1, shared equally among its pairs of people, or among its pairs of a person and the judge.
"""

from dataclasses import dataclass
from typing import Unpack

import numpy as np

from . import _chance
from ._arrays import Array, Column, Matrix, as_array, label_counts, labels_per_item
from ._design import Design, Options, Resampling
from ._estimate import Estimate, undefined
from ._panel import pooled_coefficient, pooled_mismatch
from ._prior import Prior, anchor_pairs, departs_from_default, pair_prior, unseen_weights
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
    return pooled_coefficient(humans, pooled_mismatch, labels, weights, Options(**options), least=2)


def judge_kappa(
    humans: Matrix,
    judge: Column,
    *,
    labels: Labels = None,
    weights: Weights = None,
    **options: Unpack[Resampling],
) -> Estimate:
    """Kappa of the judge against one person, on the items with its label and at least one person's.

    `humans` is items by people. With one person this is Cohen's kappa.
    """
    scale, (people, verdicts) = encode(labels, humans=(humans, 2), judge=(judge, 1))
    return _Comparison(scale, weights, people, [verdicts], 1, Options(**options)).kappa()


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
    scale, (people, verdicts) = encode(labels, humans=(humans, 2), judge=(judge, 1))
    comparison = _Comparison(scale, weights, people, [verdicts], 2, Options(**options))
    # The gap's pseudo-items have the people agree, so they would leave the ceiling's own bound unguarded.
    judged = np.where(verdicts[:, None] >= 0, people, -1)
    ceiling = human_ceiling(
        judged, labels=Codes(max(scale.size, 1), _values(scale)), weights=weights, **options
    )
    return JudgeVsHumans(comparison.kappa(), ceiling, comparison.gap())


def kappa_difference(
    humans: Matrix | Column,
    old: Column,
    new: Column,
    *,
    labels: Labels = None,
    weights: Weights = None,
    **options: Unpack[Resampling],
) -> Estimate:
    """The kappa of judge `new` less that of judge `old` against the same people, with a paired interval.

    `humans` is items by people, or one column. Items need both judges' labels and at least one person's.
    """
    if np.ndim(np.asarray(humans, dtype=object)) == 1:
        humans = as_array(humans, "humans")[:, None]
    scale, (people, *judges) = encode(labels, humans=(humans, 2), old=(old, 1), new=(new, 1))
    return _Comparison(scale, weights, people, judges, 1, Options(**options)).difference()


def _values(scale: Scale) -> Array | None:
    return scale.values if scale.size else None


class _Comparison:
    """Rows hold each judge's label, then the people's label counts.

    Features are the people's label shares and mutual distance, then for each judge its label and its mean
    distance from the people: blocks of size + 1.
    """

    def __init__(
        self, scale: Scale, weights: Weights, people: Array, judges: list[Array], least: int, options: Options
    ) -> None:
        self.size, self.distances, self.judges = scale.size, scale.distances(weights), len(judges)
        usable = (labels_per_item(people) >= least) & (np.min(judges, axis=0) >= 0)
        keep, design = options.select(usable)
        self.design: Design = design
        self.reason = f"no item has a judge's label and {'two people' if least > 1 else 'a person'}'s"
        self.options = options
        if not design.n:
            return
        raw = Patterns.of(*(judge[keep] for judge in judges), *people[keep].T)
        counts = label_counts(raw.rows[:, self.judges :], self.size).astype(np.intp)
        self.patterns = raw.merged(np.column_stack([raw.rows[:, : self.judges], counts]))
        self.seen = raw.rows
        self.unseen = unseen_weights(people[keep].max(axis=1), judges[0][keep], self.size, design)
        self.resampler = self._resampler(self._agreeing_people())

    def kappa(self) -> Estimate:
        if not self.design.n:
            return undefined(self.reason, 0, self.design.basis)
        return self.resampler.estimate(lambda totals: self._kappa(totals, 1), _chance.ONE_LABEL)

    def gap(self) -> Estimate:
        if not self.design.n:
            return undefined(self.reason, 0, self.design.basis)
        return self.resampler.estimate(lambda t: self._kappa(t, 1) - self._kappa(t, 0), _chance.ONE_LABEL)

    def difference(self) -> Estimate:
        if not self.design.n:
            return undefined(self.reason, 0, self.design.basis)
        return self.resampler.estimate(lambda t: self._kappa(t, 2) - self._kappa(t, 1), _chance.ONE_LABEL)

    def _agreeing_people(self) -> Prior:
        """Pseudo-items on which the people agree and one judge may differ."""
        twice = 2 * np.eye(self.size, dtype=np.intp)
        if self.judges == 1:
            prior = pair_prior(self.seen, self.size, self.design, self.unseen)
            truth, verdict = prior.rows.T
            return Prior(np.column_stack([verdict, twice[truth]]), prior.weight, prior.either, prior.total)
        truth, verdict = anchor_pairs(self.size, self.seen)
        rows = [np.column_stack([*pair, twice[truth]]) for pair in ((verdict, truth), (truth, verdict))]
        either = departs_from_default(self.size, self.design)
        return Prior(np.concatenate(rows), self.design.typical_unit, either, total=4)

    def _resampler(self, prior: Prior) -> Resampler:
        size, distances, judges = self.size, self.distances, self.judges

        def featurize(rows: Array) -> Array:
            counts = rows[:, judges:].astype(float)
            people = counts.sum(axis=1)
            shares = counts / people[:, None]
            blocks = [shares, _chance.pair_distance(counts, distances) / np.maximum(people * (people - 1), 1)]
            for verdict in rows[:, :judges].T:
                blocks += [np.eye(size)[verdict], (shares * distances[verdict]).sum(axis=1)]
            return np.column_stack(blocks)

        return Resampler(self.patterns, featurize, prior, self.design, self.options)

    def _kappa(self, totals: Array, block: int) -> Array:
        start = block * (self.size + 1)
        margin, disagreement = totals[start : start + self.size], totals[start + self.size]
        return _chance.kappa(totals[: self.size], margin, disagreement, self.distances)
