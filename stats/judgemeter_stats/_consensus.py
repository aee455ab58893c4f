"""What several judges say together, and what they would say together by chance."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from typing import Unpack

import numpy as np

from ._arrays import Matrix, as_flags, as_floats
from ._design import Options, Sampling
from ._estimate import Estimate, StatsError
from ._means import share


@dataclass(frozen=True)
class ConsensusCounts:
    """Votes on the `n` items that every judge scored. Counts are as sampled; shares use the weights.

    Attributes:
        exactly: Items flagged by exactly 0, 1, ... all judges.
        at_least: Items flagged by at least 1, 2, ... all judges.
        rates: The share of items at each level of `at_least`.
        all_over_any: Of the items that any judge flagged, the share that all did.
    """

    n: int
    exactly: tuple[int, ...]
    at_least: tuple[int, ...]
    rates: tuple[Estimate, ...]
    all_over_any: Estimate


@dataclass(frozen=True)
class ShuffleBaseline:
    """Exact expectations if each judge's labels were shuffled over the items.

    Attributes:
        unanimous: The share of items with one label from all judges.
        pair_agreement: For the pairs (0, 1), (0, 2), ... (1, 2), ..., the share with the same label.
        votes: The share of items flagged by exactly 0, 1, ... all judges.
        all_over_any: Of the items that any judge flags, the share that all do. None if none flags.
        unanimous_among_flagged: Of those items, the share with the very same label from all.
    """

    unanimous: float
    pair_agreement: tuple[float, ...]
    votes: tuple[float, ...]
    all_over_any: float | None
    unanimous_among_flagged: float | None


def consensus_counts(flags: Matrix, **options: Unpack[Sampling]) -> ConsensusCounts:
    """Count the votes in `flags`: items by judges, true or false. Items with a missing vote are dropped."""
    table, settings = as_flags(flags, "flags", 2), Options(**options)
    votes, judges = np.einsum("ij->i", table), table.shape[1]
    keep, design = settings.select(~np.isnan(votes))
    votes = votes[keep].astype(np.intp)
    exactly = np.bincount(votes, minlength=judges + 1)
    return ConsensusCounts(
        n=design.n,
        exactly=tuple(exactly.tolist()),
        at_least=tuple((design.n - np.cumsum(exactly)[:-1]).tolist()),
        rates=tuple(share(votes > fewer, design, settings.confidence) for fewer in range(judges)),
        all_over_any=share(votes == judges, design, settings.confidence, among=votes > 0),
    )


def shuffle_baseline(counts: Matrix, *, flagged: Iterable[int] = (0,)) -> ShuffleBaseline:
    """The agreement that judges would reach by chance alone.

    Args:
        counts: Judges by labels: how often each gave each label, on the same items. May be weighted.
        flagged: The columns whose labels count as a flag.
    """
    table, columns = as_floats(counts, "counts", 2), sorted(set(flagged))
    if not table.size or not (table >= 0).all() or not table.sum(axis=1).all():
        raise StatsError("counts needs a row for each judge, of numbers 0 or more that are not all 0.")
    if any(column not in range(table.shape[1]) for column in columns):
        raise StatsError(f"flagged is {columns}. Give columns of counts, from 0 to {table.shape[1] - 1}.")
    shares = table / table.sum(axis=1, keepdims=True)
    votes = np.ones(1)
    for chance in shares[:, columns].sum(axis=1).clip(max=1):
        votes = np.convolve(votes, [1 - chance, chance])
    same, anyone = shares.prod(axis=0), float(votes[1:].sum())
    return ShuffleBaseline(
        unanimous=float(same.sum()),
        pair_agreement=tuple(float(a @ b) for a, b in combinations(shares, 2)),
        votes=tuple(votes.tolist()),
        all_over_any=float(votes[-1]) / anyone if anyone else None,
        unanimous_among_flagged=float(same[columns].sum()) / anyone if anyone else None,
    )
