"""Folds for cross-fitting, which depend on the items and the seed but not on the order of the rows."""

from collections.abc import Iterator, Sequence

import numpy as np

from ._arrays import Array, distinct_rows
from ._design import Design

FOLDS = 10


def deal(columns: Sequence[Array], design: Design, seed: int, repeats: int = 1) -> Iterator[Array]:
    """Each item's fold, for each of `repeats` shuffles. A cluster stays in one fold.

    `columns` are integer codes of all that is known about an item. Without clusters, each value of the first
    is spread evenly over the folds.
    """
    known = list(columns)
    if design.weight is not None:
        known.append(np.unique(design.weight, return_inverse=True)[1])
    if design.strata is not None:
        known.append(design.strata)
    signature, side = distinct_rows(known)[0], columns[0]
    if design.clusters is not None:
        # Clusters with the same members have the same sum of random tags, whatever their order.
        tags = np.random.PCG64(0).random_raw(int(signature.max()) + 1)[signature]
        signature, side = np.zeros(design.units, np.uint64), np.zeros(design.units, np.intp)
        np.add.at(signature, design.clusters, tags)
    canonical, generator = np.argsort(signature), np.random.default_rng(seed)
    for _ in range(repeats):
        order = generator.permutation(canonical)
        order = order[np.argsort(side[order], kind="stable")]
        fold = np.empty(design.units, np.intp)
        fold[order] = np.arange(design.units) % FOLDS
        yield fold if design.clusters is None else fold[design.clusters]


def outside_folds(fold: Array, codes: Array, size: int, amounts: Array) -> Array:
    """Folds by codes: the amounts of the items that are not in each fold."""
    inside = np.bincount(fold * size + codes, amounts, FOLDS * size).reshape(FOLDS, size)
    outside: Array = inside.sum(axis=0) - inside
    return outside
