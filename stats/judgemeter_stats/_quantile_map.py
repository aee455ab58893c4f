"""Maps a judge's scores to the people's ordered scale by quantiles, with cross-fitting."""

from itertools import pairwise
from typing import Unpack

import numpy as np

from ._arrays import Array, Column, Matrix, as_array, as_floats, same_length
from ._design import Options, Resampling
from ._folds import deal, outside_folds
from ._thresholds import round_between


def quantile_map(
    scores: Column, people: Matrix, size: int, **options: Unpack[Resampling]
) -> tuple[list[float], Array] | None:
    """Maps scores to an ordered scale, so that each label is as frequent as it is among the people's.

    Args:
        scores: One number for each item. None or NaN is missing.
        people: Items by raters: codes from 0 to `size` - 1 in rising order, with -1 where missing.

    Returns:
        The `size` - 1 rising thresholds from all the items, and each item's cross-fitted code or -1.
        None without two different scores and two independent items.
    """
    numbers, codes = as_floats(scores, "scores"), as_array(people, "people", 2).astype(np.intp)
    same_length(scores=numbers, people=codes)
    settings = Options(**options)
    keep, design = settings.select(~np.isnan(numbers) & (codes >= 0).any(axis=1))
    levels, rank = np.unique(numbers[keep], return_inverse=True)
    if len(levels) < 2 or design.units < 2:
        return None
    votes = np.sort(codes[keep], axis=1)
    (fold,) = deal([votes[:, -1], rank, *votes.T[:-1]], design, settings.seed)
    item, rater = np.nonzero(votes >= 0)
    label, part = votes[item, rater], (design.weights / (votes >= 0).sum(axis=1))[item]
    masses = outside_folds(fold, rank, len(levels), design.weights)
    shares = outside_folds(fold[item], label, size, part)
    fitted = np.empty(design.n, np.intp)
    for number in np.unique(fold):
        present = masses[number] > 0
        edges = np.concatenate([[-np.inf], levels[present], [np.inf]])
        counts = _matching_counts(masses[number][present], shares[number])
        cuts = edges[counts] / 2 + edges[counts + 1] / 2
        fitted[fold == number] = np.searchsorted(cuts, levels[rank[fold == number]], side="right")
    mapped = np.full(len(numbers), -1)
    mapped[keep] = fitted
    counts = _matching_counts(np.bincount(rank, design.weights), np.bincount(label, part, size))
    return _rising(levels, counts), mapped


def _matching_counts(masses: Array, shares: Array) -> Array:
    """How many distinct scores fall below each threshold. Tied scores take the label of their mid-rank."""
    middles = (np.cumsum(masses) - masses / 2) / masses.sum()
    return np.asarray(np.searchsorted(middles, np.cumsum(shares)[:-1] / shares.sum() - 1e-10))


def _rising(levels: Array, counts: Array) -> list[float]:
    """A threshold after each count of levels. Those that share a gap are spread over it."""
    step = (levels[-1] - levels[0]) / len(levels)
    edges = np.concatenate([[levels[0] - step], levels, [levels[-1] + step]])
    cuts = []
    for count, sharing in zip(*np.unique(counts, return_counts=True), strict=True):
        parts = np.linspace(edges[count], edges[count + 1], sharing + 1)
        cuts += [round_between(a, b) if a < b else float(b) for a, b in pairwise(parts)]
    return cuts
