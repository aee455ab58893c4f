"""The best of several judges, with its kappa corrected for having been picked."""

from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np

from . import _chance
from ._arrays import Array, Column, Matrix, as_matrix, label_counts, labels_per_item
from ._ceiling import judge_kappa, kappa_difference
from ._design import Design, Options, Resampling
from ._estimate import Estimate, StatsError
from ._resample import Patterns
from ._scale import Codes, Labels, Weights, encode
from ._units import Units, merge_units

# A bound far out in the tail needs more draws: enough for this many to lie beyond it.
_DRAWS_IN_TAIL, _MOST_DRAWS = 20, 200_000
# Picking the winner again is costlier than a bound, and a mean needs fewer draws.
_FEWEST_PICKS, _MOST_PICKS, _PICKED_UNITS = 100, 1000, 4_000_000
_PICKS_AT_ONCE = 100
# No correction moves a lower bound by this many times its distance from the value.
_CLEAR = 3


@dataclass(frozen=True)
class BestJudge:
    """Each tuple has one entry for each judge.

    Attributes:
        best: The column with the highest kappa, the first if several have it. None if no kappa is defined.
        kappa: The best judge's kappa, corrected for having been picked. None where `best` is.
        kappas: Each judge's own kappa, uncorrected.
        shortfalls: The best judge's kappa minus each judge's, with a paired interval that is corrected for
            the number of comparisons. A judge whose interval reaches 0 is tied with the best.
        beats_chance: Whether kappa's lower bound, corrected for the number of judges, is above 0.
    """

    best: int | None
    kappa: Estimate | None
    kappas: tuple[Estimate, ...]
    shortfalls: tuple[Estimate, ...]
    beats_chance: tuple[bool, ...]


def best_judge(
    humans: Matrix | Column,
    judges: Matrix,
    *,
    labels: Labels = None,
    weights: Weights = None,
    **options: Unpack[Resampling],
) -> BestJudge:
    """Picks the judge with the highest kappa against one person, and compares the others with it.

    The winner is picked again in each bootstrap draw and scored on the items that the draw left out
    (Tsamardinos, Greasidou and Borboudakis 2018). Its interval has Bonferroni's correction.

    Args:
        humans: Items by people, or one column.
        judges: Items by judges. Only items with every judge's label and a person's are used.
    """
    scale, (people, verdicts) = encode(labels, humans=(as_matrix(humans), 2), judges=(judges, 2))
    count, settings = verdicts.shape[1], Options(**options)
    if not count:
        raise StatsError("judges has no columns. Give one column of labels for each judge.")
    usable = (labels_per_item(people) > 0) & (verdicts >= 0).all(axis=1)
    people, codes = np.where(usable[:, None], people, -1), Codes(scale.size or 1, scale.values)

    def kappa_of(judge: int, level: Resampling) -> Estimate:
        return judge_kappa(people, verdicts[:, judge], labels=codes, weights=weights, **level)

    kappas, strict = tuple(kappa_of(judge, options) for judge in range(count)), _corrected_for(count, options)

    def beats_chance(judge: int) -> bool:
        value, low = kappas[judge].value or 0, kappas[judge].low or 0
        return low > 0 and (low > _CLEAR * (value - low) or (kappa_of(judge, strict).low or 0) > 0)

    defined = {judge: round(k.value, 12) for judge, k in enumerate(kappas) if k.value is not None}
    if not defined:
        return BestJudge(None, None, kappas, kappas, (False,) * count)
    best = max(defined, key=defined.__getitem__)
    paired = _corrected_for(max(count - 1, 1), options)
    shortfalls = tuple(
        replace(kappas[best], value=0.0, low=0.0, high=0.0)
        if judge == best
        else kappa_difference(people, own, verdicts[:, best], labels=codes, weights=weights, **paired)
        for judge, own in enumerate(verdicts.T)
    )
    winner = kappa_of(best, strict)
    if count > 1 and winner.value is not None:
        keep, design = settings.select(usable)
        distances = scale.distances(weights)
        units = _units(people[keep], verdicts[keep], distances, design)
        value = winner.value - _optimism(units, distances, best, settings.seed)
        winner = replace(winner, value=value, low=None if winner.low is None else min(winner.low, value))
    useful = tuple((winner.low or 0) > 0 if judge == best else beats_chance(judge) for judge in range(count))
    return BestJudge(best, winner, kappas, shortfalls, useful)


def _corrected_for(comparisons: int, options: Resampling) -> Resampling:
    settings = Options(**options)
    tail = settings.tail / comparisons
    draws = settings.resamples and max(settings.resamples, min(round(_DRAWS_IN_TAIL / tail), _MOST_DRAWS))
    return {**options, "confidence": 1 - 2 * tail, "resamples": draws}


def _units(people: Array, verdicts: Array, distances: Array, design: Design) -> Units:
    """The features are people's label shares, and then each judge's label and its distance from them."""
    size = len(distances)
    patterns = Patterns.of(*verdicts.T, *np.sort(people, axis=1).T)
    counts = label_counts(patterns.rows[:, verdicts.shape[1] :], size)
    shares = counts / counts.sum(axis=1, keepdims=True)
    blocks = [shares]
    for verdict in patterns.rows[:, : verdicts.shape[1]].T:
        blocks += [np.eye(size)[verdict], (shares * distances[verdict]).sum(axis=1)]
    return merge_units(patterns.index, np.column_stack(blocks), design, exact=True)


def _kappas(totals: Array, distances: Array) -> Array:
    """Judges by draws, from features by draws."""
    size = len(distances)
    blocks = totals[size:].reshape(-1, size + 1, totals.shape[1])
    own = np.hstack(list(blocks))
    people = np.tile(totals[:size], len(blocks))
    return _chance.kappa(people, own[:size], own[size], distances).reshape(len(blocks), -1)


def _optimism(units: Units, distances: Array, best: int, seed: int) -> float:
    """How far each draw's winner falls short of the overall winner, on the items that the draw left out.

    Taking the difference cancels the bias that kappa has on few items, so a clear winner is not corrected.
    """
    members = units.shapes.astype(np.intp)
    starts = np.cumsum(members) - members
    sizes = np.diff(np.cumsum(members)[units.group_ends - 1], prepend=0)
    first, choices, total = np.repeat(np.cumsum(sizes) - sizes, sizes), np.repeat(sizes, sizes), sizes.sum()
    random, gaps = np.random.default_rng(seed), []
    draws = np.arange(_PICKS_AT_ONCE)
    for _ in range(int(np.clip(_PICKED_UNITS // total, _FEWEST_PICKS, _MOST_PICKS)) // _PICKS_AT_ONCE):
        drawn = first + (random.random((len(draws), total)) * choices).astype(np.intp)
        times = np.bincount((drawn + total * draws[:, None]).ravel(), minlength=drawn.size)
        times = times.reshape(drawn.shape)
        inside, outside = (
            np.einsum("du,uf->df", np.add.reduceat(own, starts, axis=1, dtype=float), units.features)
            for own in (times, times == 0)
        )
        winners = np.nan_to_num(_kappas(inside.T, distances), nan=-np.inf).round(12).argmax(axis=0)
        scored = _kappas(outside.T, distances)
        gaps.append(scored[best] - scored[winners, draws])
    known = np.concatenate(gaps)
    known = known[~np.isnan(known)]
    return max(float(known.mean()), 0.0) if len(known) else 0.0
