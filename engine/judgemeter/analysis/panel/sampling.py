"""The sampling design as arrays (weights, strata and clusters), and the settings for resampling."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from judgemeter.analysis.panel.rounds import with_rounds_combined
from judgemeter.errors import InputError, did_you_mean
from judgemeter.spec.scale import Mask, label_number
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.items.sample_hash import held_out_ids
from judgemeter.tables.schema import STRATUM, WEIGHT

Index = NDArray[np.signedinteger[Any]]

NO_STRATUM = "(none)"


@dataclass(frozen=True)
class Resampling:
    resamples: int = 10_000
    seed: int = 0
    interval: str = "dirichlet"
    confidence: float = 0.95


@dataclass(frozen=True, eq=False)
class Sampling:
    """Each array has one value per item, or is None if the design does not use it."""

    # NaN for an item outside the weighted sample.
    weights: NDArray[np.float64] | None = None
    # The strata that the weighted sample was drawn within.
    drawn_within: Index | None = None
    clusters: Index | None = None
    # The strata that figures are given for, as positions in `stratum_names`.
    strata: Index | None = None
    stratum_names: tuple[str, ...] = ()
    held_out: Mask | None = None

    def listable(self, items: Mask) -> Mask:
        """Those of `items` that a list of disputes or errors may show: all but the held-out ones."""
        return items if self.held_out is None else items & ~self.held_out

    def weights_of(self, items: Mask | Index) -> NDArray[np.float64] | None:
        """The weights of `items`, if every one of them has a weight."""
        if self.weights is None:
            return None
        weights = self.weights[items]
        return None if not len(weights) or np.isnan(weights).any() else weights

    def lacking_weights(self, items: Mask) -> int:
        """How many of `items` have no weight, where others of them have one."""
        lacking = 0 if self.weights is None else int(np.isnan(self.weights[items]).sum())
        return lacking if lacking < items.sum() else 0

    def keywords(self, items: Mask | Index) -> dict[str, Any]:
        weights = self.weights_of(items)
        return {
            "sample_weight": weights,
            "strata": None if weights is None or self.drawn_within is None else self.drawn_within[items],
            "clusters": None if self.clusters is None else self.clusters[items],
        }

    def average(self, values: NDArray[Any], items: Mask | Index) -> float | None:
        """The mean of `values`, one for each of `items`, under the weights where all of them have one."""
        return float(np.average(values, weights=self.weights_of(items))) if len(values) else None

    def take(self, index: Index) -> Self:
        arrays = {
            name: getattr(self, name)
            for name in ("weights", "drawn_within", "clusters", "strata", "held_out")
        }
        return replace(self, **{name: array[index] for name, array in arrays.items() if array is not None})

    def members(self) -> dict[str, Index]:
        """The items of each stratum that has any, in the order of the names."""
        if self.strata is None:
            return {}
        sizes = np.bincount(self.strata, minlength=len(self.stratum_names))
        parts = np.split(np.argsort(self.strata, kind="stable"), np.cumsum(sizes)[:-1])
        named = {name: part for name, part in zip(self.stratum_names, parts, strict=True) if len(part)}
        return {name: named[name] for name in sorted(named, key=_reading_order)}


def _reading_order(name: str) -> tuple[bool, bool, float, str]:
    number = label_number(name)
    return name == NO_STRATUM, number is None, number or 0.0, name


def places(column: pa.ChunkedArray | pa.Array, values: pa.Array | pa.ChunkedArray) -> Index:
    """The position of each cell of `column` in `values`, or -1."""
    return np.asarray(pc.index_in(column, value_set=values, skip_nulls=True).fill_null(-1))


def item_field(dataset: Dataset, name: str, rows: Index) -> pa.ChunkedArray:
    """The field `name` of the items at `rows`, with null for a blank and for a row of -1."""
    fields = dataset.items.column_names
    if name not in fields:
        hint = did_you_mean(name, fields) or f" They have: {', '.join(fields)}."
        raise InputError(f'The items have no field "{name}".{hint}')
    column = dataset.items[name].take(pa.array(rows, mask=rows < 0))
    if pa.types.is_string(column.type):
        return pc.if_else(pc.equal(column, ""), None, column)
    return column


def categories(column: pa.ChunkedArray) -> tuple[Index, pa.Array]:
    """Each cell's position among the distinct values, or -1 for a null, and those values as text."""
    coded = pc.dictionary_encode(column).combine_chunks()
    return np.asarray(coded.indices.fill_null(-1)), coded.dictionary.cast(pa.string())


def read_sampling(dataset: Dataset, rows: Index) -> Sampling:
    """The design of the items at `rows` of the dataset's item metadata."""
    design = dataset.design
    strata = clusters = weights = drawn_within = None
    names: list[str] = []
    if design.stratum:
        strata, names = _numbered_by_name(item_field(dataset, design.stratum, rows))
    if design.cluster:
        clusters, values = categories(item_field(dataset, design.cluster, rows))
        # An item that names no cluster is a cluster of its own.
        clusters = np.where(clusters < 0, len(values) + np.arange(len(rows)), clusters)
    if design.sample_weight == WEIGHT:
        dataset = replace(dataset, items=with_rounds_combined(dataset.items))
    if design.sample_weight:
        weights = np.asarray(item_field(dataset, design.sample_weight, rows).cast(pa.float64()))
        if STRATUM in dataset.items.column_names:
            drawn_within = _numbered_by_name(item_field(dataset, STRATUM, rows))[0]
        elif strata is not None and _one_weight_each(weights, strata):
            drawn_within = strata
    held = held_out_ids(dataset.items)
    held_out = places(item_field(dataset, "item_id", rows), held) >= 0 if len(held) else None
    return Sampling(weights, drawn_within, clusters, strata, tuple(names), held_out=held_out)


def _numbered_by_name(column: pa.ChunkedArray) -> tuple[Index, list[str]]:
    """Each item's stratum, and the sorted names. Draws follow this order, so it must not be the rows'."""
    texts = column.cast(pa.string()).fill_null(NO_STRATUM)
    names = pc.unique(texts).sort()
    return places(texts, names), names.to_pylist()


def _one_weight_each(weights: NDArray[np.float64], strata: Index) -> bool:
    """Whether the weights look as if the sample had been drawn within `strata`."""
    known = ~np.isnan(weights)
    any_weight = np.zeros(strata.max(initial=0) + 1)
    any_weight[strata[known]] = weights[known]
    return bool((any_weight[strata[known]] == weights[known]).all())
