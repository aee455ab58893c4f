"""Design weights for a sample that was drawn in several rounds, each leaving out the earlier ones.

A round's own weights describe only the items that were left for it, so they cannot simply be stacked.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from judgemeter.spec.scale import Numbers
from judgemeter.tables.items.sample_hash import parse_sample_hash
from judgemeter.tables.schema import CHECKLIST_ITEM, SAMPLE_COLUMNS, SAMPLE_HASH, STRATUM, WEIGHT


@dataclass(frozen=True, eq=False)
class _Round:
    rows: NDArray[np.intp]
    weights: Numbers
    strata: NDArray[np.str_]
    # How many of the items that were drawn are not among `rows`.
    lacking: int

    @property
    def population(self) -> float:
        return float(self.weights.sum() + self.lacking * self.weights.mean())

    @property
    def doubt(self) -> float:
        """How far off `population` may be, since the weights of the lacking items are unknown."""
        return float(0.5 + self.lacking * np.ptp(self.weights))

    def size_of(self, stratum: str) -> float:
        return float(self.weights[self.strata == stratum].sum())


def with_rounds_combined(items: pa.Table) -> pa.Table:
    """`items` with the weights and strata of all rounds together. Unrelated samples keep their own."""
    if {CHECKLIST_ITEM, *SAMPLE_COLUMNS} <= set(items.column_names):
        return _by_whole_items(items)
    rounds = _rounds(items) if set(SAMPLE_COLUMNS) <= set(items.column_names) else []
    if len(rounds) < 2:
        return items
    chains = [[rounds[0]]]
    for later in rounds[1:]:
        chain = next((chain for chain in chains if _follows(chain, later, len(items))), None)
        if chain is None:
            chains.append([later])
        else:
            chain.append(later)
    weights = np.asarray(items[WEIGHT].cast(pa.float64())).copy()
    strata = np.array(items[STRATUM].to_pylist(), object)
    for chain in chains:
        pools = _pooled(chain)
        total = later_items = sum(len(pool.rows) for pool in pools)
        # Each pool gives an estimate of its own, in which earlier items weigh 1. They are averaged by size.
        for number, pool in enumerate(pools):
            later_items -= len(pool.rows)
            weights[pool.rows] = (len(pool.rows) * pool.weights + later_items) / total
            strata[pool.rows] = [f"{name} ({number})" if number else name for name in pool.strata.tolist()]
    columns = {WEIGHT: pa.array(weights, from_pandas=True), STRATUM: pa.array(strata, pa.string())}
    return pa.table({name: columns.get(name, items[name]) for name in items.column_names})


def _by_whole_items(items: pa.Table) -> pa.Table:
    """A sample draws whole checklists, and each entry takes its item's weight and stratum."""
    whole = items.filter(pc.equal(items["item_id"], items[CHECKLIST_ITEM])).drop_columns(CHECKLIST_ITEM)
    if len(_rounds(whole)) < 2:
        return items
    at = pc.index_in(items[CHECKLIST_ITEM], whole["item_id"].combine_chunks())
    own = with_rounds_combined(whole).take(at)
    return pa.table(
        {name: (own if name in (WEIGHT, STRATUM) else items)[name] for name in items.column_names}
    )


def _rounds(items: pa.Table) -> list[_Round]:
    """The samples among the items, with the largest population first."""
    samples: dict[tuple[int, str], list[int]] = {}
    known = np.flatnonzero(np.asarray(items[SAMPLE_HASH].is_valid()) & np.asarray(items[WEIGHT].is_valid()))
    for row, text in zip(known.tolist(), items[SAMPLE_HASH].take(known).to_pylist(), strict=True):
        if sample := parse_sample_hash(text):
            samples.setdefault(sample, []).append(row)
    found = [
        _Round(
            np.array(rows),
            np.asarray(items[WEIGHT].take(rows).cast(pa.float64())),
            np.array(items[STRATUM].take(rows).fill_null("").to_pylist()),
            max(size - len(rows), 0),
        )
        for (size, _), rows in sorted(samples.items())
    ]
    return sorted(found, key=lambda one: -one.population)


def _follows(chain: list[_Round], later: _Round, items: int) -> bool:
    """Whether `later` was drawn from what the rounds of `chain` left."""
    first, last = chain[0], chain[-1]
    removed, doubt = last.population - later.population, last.doubt + later.doubt
    if len(last.rows) - doubt <= removed <= len(last.rows) + last.lacking + doubt:
        return True
    # Other items may have been excluded too. Two populations that do not fit into the items must overlap.
    overlap = first.population - first.doubt <= items < first.population + later.population - doubt
    return overlap and removed >= len(last.rows)


def _pooled(chain: list[_Round]) -> list[_Round]:
    """Merge rounds with the same strata: a weight is the stratum's size over all the items drawn from it."""
    groups = [[chain[0]]]
    for earlier, later in pairwise(chain):
        if _same_strata(earlier, later):
            groups[-1].append(later)
        else:
            groups.append([later])
    pools = []
    for group in groups:
        strata = np.concatenate([one.strata for one in group])
        names, codes, drawn = np.unique(strata, return_inverse=True, return_counts=True)
        weights = (np.array([group[0].size_of(name) for name in names]) / drawn)[codes]
        rows = np.concatenate([one.rows for one in group])
        pools.append(_Round(rows, weights, strata, 0) if len(group) > 1 else group[0])
    return pools


def _same_strata(earlier: _Round, later: _Round) -> bool:
    """Equal names are not enough, since two judges both have a `fail`. The sizes must add up too."""
    doubt = 0.5 + sum(one.lacking * one.weights.max() for one in (earlier, later))
    return {*later.strata} <= {*earlier.strata} and all(
        abs(earlier.size_of(name) - (earlier.strata == name).sum() - later.size_of(name)) <= doubt
        for name in {*earlier.strata}
    )
