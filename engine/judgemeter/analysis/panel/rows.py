"""The label table as narrow arrays of numbers, read once and then split by criterion."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from judgemeter.analysis.panel.panel import NO_VERDICT, NOT_ASKED
from judgemeter.analysis.panel.sampling import Index, categories, places
from judgemeter.spec.scale import LabelCodes, Mask, Numbers, Scale
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.schema import CONFIDENCE, SCORE, UNSENT
from judgemeter.tables.scores import as_confidence, floats_of, has_floats

_ROWS_AT_ONCE = 1 << 17
_PER_ROW = ("items", "raters", "labels", "reasons", "trials", "swapped", "human", "scores", "confidences")


@dataclass(frozen=True, eq=False)
class Rows:
    """Items and raters are numbered in the order of their first rows."""

    item_ids: pa.Array
    # Each item's row in `Dataset.items`, or -1.
    item_rows: Index
    rater_names: pa.Array
    label_texts: pa.Array
    items: Index
    raters: Index
    # A position in `label_texts`, or -1.
    labels: Index
    # 0 where the call was answered, and else the negative code that says why it has no verdict.
    reasons: NDArray[np.int8]
    trials: Index
    swapped: Mask
    human: Mask
    scores: Numbers | None
    confidences: Numbers | None

    def codes(self, scale: Scale) -> LabelCodes:
        known = np.append(places(self.label_texts, pa.array(scale.labels, pa.string())), -1)
        codes = np.where(known < 0, NO_VERDICT["unparseable"], known).astype(np.int16)[self.labels]
        np.copyto(codes, self.reasons, where=self.reasons < 0)
        return codes

    def take(self, rows: Index) -> Self:
        own = {name: array[rows] for name in _PER_ROW if (array := getattr(self, name)) is not None}
        (own["items"], items), (own["raters"], raters) = _renumbered(own["items"]), _renumbered(own["raters"])
        return replace(
            self,
            item_ids=self.item_ids.take(items),
            item_rows=self.item_rows[items],
            rater_names=self.rater_names.take(raters),
            **own,
        )


def read_rows(dataset: Dataset) -> Rows:
    table = dataset.labels
    items, item_ids, item_rows = _items(table["item_id"], dataset.items["item_id"])
    (raters, rater_names), (labels, label_texts) = narrow(table["rater"]), narrow(table["label"])
    if CONFIDENCE in table.column_names:
        table = table.drop_columns(CONFIDENCE).append_column(CONFIDENCE, as_confidence(table[CONFIDENCE]))
    scores, sure = (
        floats_of(table[name]) if has_floats(table, name) else None for name in (SCORE, CONFIDENCE)
    )
    return Rows(
        item_ids=item_ids,
        item_rows=item_rows,
        rater_names=rater_names,
        label_texts=label_texts,
        items=items,
        raters=raters,
        labels=labels,
        reasons=_reasons(table),
        trials=_narrowed(np.asarray(table["trial"])),
        swapped=np.asarray(pc.equal(table["order"], "swapped")),
        human=np.asarray(pc.equal(table["rater_kind"], "human")),
        scores=scores,
        confidences=sure,
    )


def narrow(column: pa.ChunkedArray) -> tuple[Index, pa.Array]:
    """`categories`, in the smallest type that holds them."""
    codes, values = categories(column)
    return _narrowed(codes), values


def groups(codes: Index, count: int) -> Iterator[Index]:
    """The rows of each code from 0 to `count` - 1. A few are found one by one, which takes less memory."""
    if count <= 8:
        return (np.flatnonzero(codes == code) for code in range(count))
    return iter(
        np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes, minlength=count))[:-1])
    )


def _narrowed(numbers: NDArray[Any]) -> Index:
    return numbers.astype(np.min_scalar_type(-1 - int(numbers.max(initial=0))), copy=False)


def _renumbered(numbers: Index) -> tuple[Index, Index]:
    coded = pc.dictionary_encode(pa.array(numbers))
    return np.asarray(coded.indices), np.asarray(coded.dictionary)


def _items(ids: pa.ChunkedArray, known: pa.ChunkedArray) -> tuple[Index, pa.Array, Index]:
    """Each row's item, the items' ids, and their positions in `known`."""
    if known.num_chunks == 1 and (items := _in_step(ids, known.chunk(0))) is not None:
        return items, known.chunk(0), np.arange(len(known), dtype=np.int32)
    items, distinct = categories(ids)
    same = pa.chunked_array([distinct]).equals(known)
    return items, distinct, np.arange(len(known), dtype=np.int32) if same else places(distinct, known)


def _in_step(ids: pa.ChunkedArray, known: pa.Array) -> Index | None:
    """Each row's item if the rows go through `known` in order, as a run's do. This needs no hash table."""
    if len(ids) <= _ROWS_AT_ONCE:
        return None
    items = np.zeros(len(ids), np.int32)
    for start in range(0, len(ids) - 1, _ROWS_AT_ONCE):
        part = ids.slice(start, _ROWS_AT_ONCE + 1)
        own = items[start : start + len(part)]
        own[1:] = own[0] + np.cumsum(np.asarray(pc.not_equal(part[1:], part[:-1])))
        if own[-1] >= len(known) or not part.equals(pa.chunked_array([known.take(own)])):
            return None
    return items if items[-1] == len(known) - 1 else None


def _reasons(table: pa.Table) -> NDArray[np.int8]:
    # The outcome "ok" is not listed, so its place of -1 picks the last entry.
    reasons = np.array([*NO_VERDICT.values(), 0], np.int8)[
        places(table["outcome"], pa.array(list(NO_VERDICT)))
    ]
    if "detail" in table.column_names and (failed := reasons == NO_VERDICT["failed"]).any():
        reasons[failed & (places(table["detail"], pa.array([UNSENT])) == 0)] = NOT_ASKED
    return reasons
