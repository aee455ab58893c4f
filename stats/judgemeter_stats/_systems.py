"""Each system's mean or rate as people would find it, from all judges and a sample of people's labels.

The judges predict people's label on every item, and the labelled items correct that prediction for each
system on its own (Angelopoulos et al. 2023; Zrnic and Candès 2024). The items count as a sample.
"""

from dataclasses import dataclass
from typing import Unpack

import numpy as np

from ._arrays import Array, Column, as_floats, same_length
from ._design import Design, Options, Sampling, design_weights
from ._estimate import StatsError
from ._means import smallest_step
from ._ranking import Errors, Ranking
from ._ridge import cross_fitted, less_group_means, predictors

# An unseen score is taken to lie this share of the way to the end of the scale, or one step away.
_TO_END = 0.4


@dataclass(frozen=True)
class Study:
    """The items with a weight above 0. `gold` is each one's weight in the human sample, 0 outside it."""

    keep: Array | slice
    truth: Array
    columns: Array
    gold: Array
    units: Array
    design: Design

    def unit_totals(self, systems: Array, values: Array, count: int) -> Array:
        """Clusters x systems: the sum of the items' values."""
        totals = np.bincount(self.units * count + systems, values, self.design.units * count)
        return totals.reshape(-1, count)

    def within_strata(self, terms: Array) -> Array:
        """Clusters' errors, less the part between strata, which a stratified sample does not have."""
        strata = self.design.unit_strata
        if strata is None:
            return terms
        sizes = np.bincount(strata)[strata][:, None]
        centred = less_group_means(strata, terms, np.ones(len(strata)))
        return np.where(sizes > 1, centred * np.sqrt(sizes / np.maximum(sizes - 1, 1)), terms)


def read_study(human: Column, judges: Array | None, gold_weight: Column, options: Options) -> Study:
    truth = as_floats(human, "human")
    verdicts = np.empty((len(truth), 0)) if judges is None else np.asarray(judges, float)
    verdicts = verdicts[:, None] if verdicts.ndim == 1 else verdicts
    same_length(human=truth, judges=verdicts)
    keep, design = options.select(np.ones(len(truth), bool))
    if not design.n:
        raise StatsError("There are no items to rank.")
    labelled = ~np.isnan(truth)
    gold = labelled[keep] * design.weights
    if gold_weight is not None:
        gold = gold * np.where(labelled, design_weights(gold_weight, "gold_weight", labelled), 0)[keep]
    # Where people labelled everything, the judges have nothing to add.
    columns = predictors(verdicts[keep][:, : 0 if gold.all() else None])
    units = np.arange(design.n) if design.clusters is None else design.clusters
    return Study(keep, np.nan_to_num(truth[keep]), columns, gold, units, design)


def system_numbers(systems: Column, name: str, items: Column) -> Array:
    numbers = np.asarray(systems)
    if numbers.ndim != 1 or numbers.dtype.kind not in "iu" or (numbers < 0).any():
        raise StatsError(f"{name} must number each item's system with a whole number, from 0.")
    same_length(**{"human": as_floats(items, "human"), name: numbers})
    return numbers.astype(np.intp)


def effective_units(shares: Array) -> Array:
    """Kish's effective number of clusters, from clusters x systems of weights."""
    units: Array = np.square(shares.sum(axis=0)) / np.maximum(np.square(shares).sum(axis=0), 1e-300)
    return units


def too_few(labelled: Array, shares: Array) -> dict[int, str]:
    """The reason for each system that cannot have an interval."""
    reasons = ("none of its items has a label", "only one of its items or clusters has a label")
    few = np.flatnonzero(np.count_nonzero(shares, axis=0) < 2)
    return {int(system): reasons[bool(labelled[system])] for system in few}


def rank_means(
    human: Column,
    judges: Array | None,
    systems: Column,
    *,
    ends: tuple[float, float] | None = None,
    gold_weight: Column = None,
    **options: Unpack[Sampling],
) -> Ranking:
    """The mean that people would give each system, corrected from all judges together.

    Args:
        human: For every item, people's score, or 1 and 0 for a rate. NaN outside the human sample, which
            must be a random one within each system, or have `gold_weight`.
        judges: Items x judges, as numbers on any scale, with NaN for a missing verdict. With None, the
            figures come from `human` alone.
        systems: The number of each item's system. Give answers to one prompt the same value in `clusters`.
        ends: The lowest and the highest score that people can give. Default: those that they gave.
        gold_weight: How many items each one of the human sample stands for.
    """
    settings, numbers = Options(**options), system_numbers(systems, "systems", human)
    study = read_study(human, judges, gold_weight, settings)
    count, system = int(numbers.max()) + 1, numbers[study.keep]

    def totals(values: Array) -> Array:
        return np.bincount(system, values, count) if count > 1 else values.sum(dtype=float, keepdims=True)

    def shares(weights: Array) -> Array:
        own: Array = weights / totals(weights).clip(min=1e-300)[system]
        return own

    weight, gold = shares(study.design.weights), shares(study.gold)
    labelled, items = totals(gold > 0).astype(int), np.bincount(system, minlength=count)
    columns = less_group_means(system, study.columns, weight)
    prediction = cross_fitted(columns, study.truth, gold * labelled[system], system, study.units)
    prediction -= totals(weight * prediction)[system]
    values = totals(gold * (study.truth - prediction))
    residuals = gold * (study.truth - prediction - values[system])

    gold_units = study.unit_totals(system, gold, count)
    units, present = effective_units(gold_units), (gold_units > 0).astype(float)
    # Each system's residuals have lost a degree of freedom to its mean.
    residuals *= np.sqrt(units / np.maximum(units - 1, 0.1))[system]
    from_labels = study.unit_totals(system, residuals, count)
    terms = study.within_strata(from_labels + study.unit_totals(system, weight * prediction, count))

    seen = study.truth[gold > 0]
    low, high = ends or (seen.min(initial=np.inf), seen.max(initial=-np.inf))
    binary = ends == (0, 1) and bool(np.isin(seen, (0, 0.5, 1)).all())
    step = 1.0 if binary else smallest_step(None, seen, np.array(ends or ()))
    expected = values[system] + prediction * (1 - labelled / items.clip(min=1))[system]
    reach = np.nan_to_num(np.stack([expected - low, high - expected]), neginf=0).clip(min=0)
    # The items that have the most room to be wrong count the most.
    room = weight * np.square(reach)
    reach = np.stack(
        [totals(own * far) / totals(own).clip(min=1e-300) for own, far in zip(room, reach, strict=True)]
    )
    reach = np.maximum(np.minimum(reach, step) if ends else step, _TO_END * reach)
    missed = _unseen_weight(from_labels, totals(residuals**2), gold_units, totals(gold**2))
    unseen = reach * missed
    if ends:  # A few unseen items already take a figure to the end of the scale, and it can go no further.
        unseen = np.minimum(unseen, np.stack([values - low, high - values]).clip(min=0) / 3)

    notes = too_few(labelled, gold_units)
    values[list(notes)] = np.nan
    errors = Errors(
        terms.T @ terms,
        from_labels.T @ from_labels,
        np.square(terms).T @ terms,
        unseen,
        step * missed,
        units,
        present.T @ present,
        labelled,
        items,
    )
    return Ranking(
        values, errors, ends or (-np.inf, np.inf), binary, study.design.basis, settings.confidence, notes
    )


def _unseen_weight(terms: Array, item_squares: Array, gold_units: Array, item_weight: Array) -> Array:
    """The weight of an error that was missed: a whole cluster's, unless errors are seen to come singly."""
    squares = np.square(terms).sum(axis=0)
    whole = np.square(gold_units).sum(axis=0)
    observed = (item_weight * squares / item_squares.clip(min=1e-300)).clip(item_weight, whole)
    evidence = np.where(squares > 1e-20, effective_units(np.square(terms)), 0)
    weight: Array = (evidence * observed + whole) / (evidence + 1)
    return weight
