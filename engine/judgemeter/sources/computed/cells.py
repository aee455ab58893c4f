"""Groups the rows of the label table that together give one computed row."""

from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from judgemeter.spec.scale import Mask
from judgemeter.tables.coded import places
from judgemeter.tables.schema import LABEL_SCHEMA

Index = NDArray[np.int64]


def among(column: pa.ChunkedArray, values: Collection[str]) -> pa.ChunkedArray:
    return pc.is_in(column, pa.array([*values], pa.string()))


def grouped(*codes: Index) -> tuple[Index, Index]:
    """The first row of each distinct combination of codes, and each row's combination. Codes start at 0."""
    key = np.zeros(len(codes[0]), np.int64)
    for column in codes:
        width = int(column.max(initial=0)) + 1
        if int(key.max(initial=0)) * width >= 2**62:
            key = np.unique(key, return_inverse=True)[1]
        key = key * width + column
    _, first, group = np.unique(key, return_index=True, return_inverse=True)
    return first, group


class Cells:
    """A cell holds one rater's rows on one item, in one trial and order."""

    def __init__(self, rows: pa.Table, items: pa.ChunkedArray) -> None:
        self.rows = rows
        keys = (items, rows["rater"], rows["trial"], rows["order"])
        self.first, self.of_row = grouped(*(places(key, pc.unique(key)) for key in keys))
        self.items = items.take(self.first)

    def total(self, values: NDArray[np.float64] | Mask) -> NDArray[np.float64]:
        return np.asarray(np.bincount(self.of_row, values, len(self.first)), float)

    def table(self, criterion: str, given: Mask, whole: Mask, lacking: str) -> pa.Table:
        """One row for each cell, without a label. `given` marks the rows that have a verdict.

        A cell that is not `whole` takes the outcome of its first row without a verdict. If it has no such
        row, it has failed, and `lacking` says why.
        """
        culprit = np.full(len(self.first), -1)
        bad = np.flatnonzero(~given & np.asarray(pc.not_equal(self.rows["outcome"], "ok")))[::-1]
        culprit[self.of_row[bad]] = bad
        why = self.rows.take(pa.array(culprit, mask=culprit < 0))
        detail = why["detail"] if "detail" in why.column_names else pa.nulls(len(why), pa.string())
        rows = self.rows.select(LABEL_SCHEMA.names).take(self.first)
        columns = dict(zip(rows.column_names, rows.columns, strict=True)) | {
            "item_id": self.items,
            "criterion": pa.repeat(criterion, len(rows)),
            "label": pa.nulls(len(rows), pa.string()),
            "outcome": pc.if_else(whole, "ok", why["outcome"].fill_null("failed")),
            "detail": pc.if_else(whole, None, detail.fill_null(lacking)),
        }
        return pa.table(columns)


def with_rows(labels: pa.Table, rows: pa.Table) -> pa.Table:
    """Appends computed rows. A person without a verdict gets no row, as in a label file."""
    rows = rows.filter((pc.field("rater_kind") != "human") | (pc.field("outcome") == "ok"))
    return pa.concat_tables([labels, rows], promote_options="default")
