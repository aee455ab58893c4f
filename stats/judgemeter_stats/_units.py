"""Merges items into the fewest independent units that a resample has to weigh.

A sum of c Exp(1) weights is one Gamma(c) weight, so c items or clusters that look alike cost one draw.
"""

from dataclasses import dataclass

import numpy as np

from ._arrays import Array, distinct_rows, renumber
from ._design import Design

# Resampling within a stratum of n units understates its variance by about 2/n. Smaller strata are
# pooled and their sizes left free, which errs on the wide side.
_SMALLEST_STRATUM = 30
_LONGEST_SUM = 4096  # float32 sums restart after this many units, to limit rounding error


@dataclass(frozen=True)
class Units:
    """Units, in consecutive groups. A fixed group is a stratum: its total weight never varies."""

    shapes: Array  # how many identical members each unit has
    features: Array  # units by features: what one member adds to the totals
    group_ends: Array
    fixed: Array


def free_units(shapes: Array, features: Array) -> Units:
    ends = np.append(np.arange(_LONGEST_SUM, len(shapes), _LONGEST_SUM), len(shapes))
    return Units(shapes, features, ends, np.zeros(len(ends), bool))


def merge_units(pattern: Array, features: Array, design: Design, *, exact: bool) -> Units:
    """The units of items whose features are `features[pattern]`.

    Unless `exact`, items whose weights are within a factor of 1.5 merge too, into the Gamma of the same
    mean and variance (Satterthwaite 1946), so a continuous weight does not cost one draw per item.
    """
    group = _groups(design)
    if design.clusters is None:
        shapes, rows, group = _merge_items(pattern, features, design, group, exact)
    else:
        shapes, rows, group = _merge_clusters(pattern, features, design, group)
    if not group.any() and not exact:
        return free_units(shapes, rows)
    ends = np.append(np.flatnonzero(np.diff(group)) + 1, len(group))
    return Units(shapes, rows, ends, group[ends - 1] > 0)


def _groups(design: Design) -> Array:
    """Each unit's group: 0 for the free pool, and above that the strata held fixed."""
    strata = design.unit_strata
    if strata is None:
        return np.zeros(design.units, np.intp)
    large = np.bincount(strata) >= _SMALLEST_STRATUM
    groups: Array = (np.cumsum(large) * large)[strata]
    return groups


def _merge_items(
    pattern: Array, features: Array, design: Design, group: Array, exact: bool
) -> tuple[Array, Array, Array]:
    weight = design.weights
    if exact:
        kind = np.unique(weight, return_inverse=True)[1]
    else:
        kind = np.rint(np.log(weight.max() / weight) / np.log(1.5)).astype(np.intp)
    unit, example = distinct_rows([group, pattern, kind])
    total, squares = np.bincount(unit, weight), np.bincount(unit, weight * weight)
    shapes = np.bincount(unit) if exact else (total * total / squares).round(6)
    return shapes, features[pattern[example]] * (total / shapes)[:, None], group[example]


def _merge_clusters(
    pattern: Array, features: Array, design: Design, group: Array
) -> tuple[Array, Array, Array]:
    clusters = np.asarray(design.clusters)
    kind = pattern
    if design.weight is not None:
        kind = distinct_rows([pattern, np.unique(design.weight, return_inverse=True)[1]])[0]
    # Clusters with the same members have the same sum of random 64-bit tags, whatever their order.
    tags = np.random.PCG64(0).random_raw(int(kind.max() + group.max()) + 2)
    signature = tags[-1 - group]
    np.add.at(signature, clusters, tags[kind])
    _, example, shapes = np.unique(signature, return_index=True, return_counts=True)
    order = np.argsort(group[example], kind="stable")
    example, shapes = example[order], shapes[order]
    unit_of_cluster = np.full(design.units, -1)
    unit_of_cluster[example] = np.arange(len(example))
    unit = unit_of_cluster[clusters]
    members = np.flatnonzero(unit >= 0)
    cell, cells = renumber(unit[members] * len(features) + pattern[members], len(example) * len(features))
    weight = np.bincount(cell, design.weights[members])
    cell_unit, cell_pattern = np.divmod(cells, len(features))
    columns = [np.bincount(cell_unit, column[cell_pattern] * weight) for column in features.T]
    return shapes, np.column_stack(columns), group[example]
