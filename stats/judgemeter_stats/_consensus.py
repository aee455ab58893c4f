"""How often several judges agree with each other, and how often they would agree by chance."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._arrays import Array, Column, Matrix, as_floats, labels_per_item
from ._design import Options
from ._estimate import Basis, StatsError
from ._scale import Labels, encode


@dataclass(frozen=True)
class ShuffleBaseline:
    """The exact agreement expected if each rater's labels were shuffled among the items.

    Attributes:
        unanimous: The share of items with the same label from all.
        pair_agreement: For raters (0, 1), (0, 2), ..., (1, 2), ... This is Cohen's chance agreement.
        votes: `votes[v]` is the share of items that exactly v raters flag.
        unanimous_among_flagged: Of the items that some rater flags, the share with the same label from all.
        all_over_any: Of the same items, the share that all flag.
    """

    unanimous: float
    pair_agreement: tuple[float, ...]
    votes: tuple[float, ...]
    unanimous_among_flagged: float | None
    all_over_any: float | None


@dataclass(frozen=True)
class VoteCounts:
    """Items by the number of raters who flag them. The range of `rates` is not a confidence interval.

    Attributes:
        at_least: `at_least[k - 1]` counts the items that k or more flag.
        exactly: `exactly[v]` counts those that exactly v flag.
        rates: `at_least` as shares; None without items.
        all_over_any: Of the items that some rater flags, the share that all flag.
        mean_rate: The raters' mean flag rate.
    """

    n: int
    at_least: tuple[int, ...]
    exactly: tuple[int, ...]
    rates: tuple[float | None, ...]
    all_over_any: float | None
    mean_rate: float | None


@dataclass(frozen=True)
class Consensus:
    """Agreement on the items that all raters labelled. Counts are as sampled; shares follow the weights.

    Attributes:
        unanimous: The share of items with the same label from all.
        unanimous_by_label: That share split by label, in the scale's order.
        unanimous_among_flagged: The same among the items that some rater flags. Keeping only those lowers
            agreement by itself, so compare it with the figure of the same name in `by_chance`.
        by_chance: None without items.
    """

    n: int
    votes: VoteCounts
    unanimous: float | None
    unanimous_by_label: tuple[float, ...]
    unanimous_among_flagged: float | None
    by_chance: ShuffleBaseline | None
    basis: Basis


def consensus(
    ratings: Matrix, *, flag: Iterable[Any] = (), labels: Labels = None, sample_weight: Column = None
) -> Consensus:
    """Vote counts and unanimity against chance, for items by raters. `flag` lists the defect labels."""
    scale, (codes,) = encode(labels, ratings=(ratings, 2))
    wanted, raters = [flag] if isinstance(flag, str) else list(flag), codes.shape[1]
    # Without a declared scale, a flag that nobody used is no mistake.
    flagged = sorted({scale.code(label) for label in wanted if labels is not None or label in scale.labels})
    keep, design = Options(sample_weight=sample_weight).select(labels_per_item(codes) == max(raters, 1))
    codes, weights = codes[keep], design.weight
    votes = np.isin(np.arange(scale.size), flagged)[codes].sum(axis=1, dtype=np.int32)
    mass = np.bincount(votes, weights, raters + 1)
    counts = _vote_counts(np.bincount(votes, minlength=raters + 1), mass)
    if not design.n:
        return Consensus(0, counts, None, (0.0,) * scale.size, None, None, design.basis)
    same = (codes == codes[:, :1]).all(axis=1)
    by_label = np.bincount(codes[:, 0][same], None if weights is None else weights[same], scale.size)
    margins = [np.bincount(column, weights, scale.size) for column in codes.T]
    return Consensus(
        n=design.n,
        votes=counts,
        unanimous=float(by_label.sum() / mass.sum()),
        unanimous_by_label=tuple((by_label / mass.sum()).tolist()),
        unanimous_among_flagged=_share(by_label[flagged].sum(), mass[1:].sum()),
        by_chance=shuffle_baseline(np.array(margins), flag=flagged),
        basis=design.basis,
    )


def _vote_counts(exactly: Array, mass: Array) -> VoteCounts:
    at_least, mass_at_least = (np.cumsum(part[::-1])[::-1] for part in (exactly, mass))
    return VoteCounts(
        n=int(at_least[0]),
        at_least=tuple(at_least[1:].tolist()),
        exactly=tuple(exactly.tolist()),
        rates=tuple(_share(part, mass_at_least[0]) for part in mass_at_least[1:]),
        all_over_any=_share(mass[-1], mass[1:].sum()),
        mean_rate=_share(mass_at_least[1:].sum(), mass_at_least[0] * (len(mass) - 1)),
    )


def shuffle_baseline(counts: Matrix, *, flag: Iterable[int] = (0,)) -> ShuffleBaseline:
    """Agreement by chance, from each rater's label counts (raters by labels). `flag` lists columns."""
    table, columns = as_floats(counts, "counts", 2), sorted(set(flag))
    if not (table.size and (table >= 0).all() and table.sum(axis=1).all()):
        raise StatsError("counts needs a row for each rater, of counts that are 0 or more and not all 0.")
    if not set(columns) <= set(range(table.shape[1])):
        raise StatsError(f"flag is {columns}. Give columns of counts, from 0 to {table.shape[1] - 1}.")
    shares = table / table.sum(axis=1, keepdims=True)
    votes = np.ones(1)
    for chance in shares[:, columns].sum(axis=1).clip(max=1):
        votes = np.convolve(votes, [1 - chance, chance])
    same = shares.prod(axis=0)
    return ShuffleBaseline(
        unanimous=float(same.sum()),
        pair_agreement=tuple((shares @ shares.T)[np.triu_indices(len(shares), 1)].tolist()),
        votes=tuple(votes.tolist()),
        unanimous_among_flagged=_share(same[columns].sum(), votes[1:].sum()),
        all_over_any=_share(votes[-1], votes[1:].sum()),
    )


def _share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole > 0 else None
