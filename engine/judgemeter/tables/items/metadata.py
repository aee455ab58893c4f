"""Collects items' short fields in one table. For long text, only the length is kept."""

from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from judgemeter.tables.cells import cell_text, flatten
from judgemeter.tables.formats.rows import FileRow
from judgemeter.tables.items.read import ItemBatch, field_of

LONG_TEXT = 120

# Objects keyed by free text would otherwise make a column of every key.
_MOST_FIELDS = 256


def length_name(field: str) -> str:
    return f"len({field})"


def text_table(rows: Sequence[FileRow], ids: Sequence[str]) -> pa.Table:
    """Items with every field as text, after `item_id`."""
    names = dict.fromkeys(name for row in rows for name in row if name != "item_id")
    columns = {name: _texts([row.get(name) for row in rows]) for name in names}
    return pa.table({"item_id": pa.array(ids, pa.string())} | columns)


class MetadataBuilder:
    """Gathers `Dataset.items` batch by batch. An empty or absent value is null."""

    def __init__(self, keep: Iterable[str | None] = ()) -> None:
        self._keep = [name for name in keep if name and name != "item_id"]
        self._ids: list[pa.Array] = []
        # For each field, its chunks by batch number: text, or lengths once a long value was seen.
        self._fields: dict[str, dict[int, pa.Array]] = {name: {} for name in self._keep}
        self._long: set[str] = set()

    def add(self, batch: ItemBatch) -> None:
        at = len(self._ids)
        self._ids.append(pa.array(batch.ids, pa.string()))
        for name in self._keep:
            self._fields[name][at] = _texts([field_of(row, name) for row in batch.rows])
        self._add_fields(batch.rows, at)
        for name, values in batch.columns.items():
            self._fields.setdefault(name, {})[at] = _texts(values)

    def finish(self) -> pa.Table:
        columns = {"item_id": pa.chunked_array(self._ids, pa.string())}
        for name, chunks in self._fields.items():
            long = name in self._long
            kind = pa.int32() if long else pa.string()
            parts = [chunks.get(at) or pa.nulls(len(ids), kind) for at, ids in enumerate(self._ids)]
            columns[length_name(name) if long else name] = pa.chunked_array(parts, kind)
        return pa.table(columns).combine_chunks()

    def _add_fields(self, rows: Sequence[FileRow], at: int, prefix: str = "") -> None:
        names = list(rows[0])
        names += sorted(set().union(*rows).difference(names), key=str)
        for key in names[:_MOST_FIELDS]:
            name = f"{prefix}{key}"
            full = len(self._fields) >= _MOST_FIELDS and name not in self._fields
            if full or name == "item_id" or name in self._keep:
                continue
            values: list[Any] = [row.get(key) for row in rows]
            kinds = set(map(type, values))
            if dict in kinds:
                nested = [flatten(value) if isinstance(value, dict) else {} for value in values]
                self._add_fields(nested, at, f"{name}.")
            else:
                if kinds != {str}:
                    values = list(map(cell_text, values))
                self._add_values(name, values, at, long=list in kinds)

    def _add_values(self, name: str, values: list[str], at: int, *, long: bool) -> None:
        chunks = self._fields.setdefault(name, {})
        lengths = list(map(len, values))
        if name not in self._long and (long or max(lengths) > LONG_TEXT):
            self._long.add(name)
            chunks.update({n: pc.utf8_length(chunk).fill_null(0) for n, chunk in chunks.items()})
        chunks[at] = pa.array(lengths, pa.int32()) if name in self._long else _texts(values)


def _texts(values: list[Any]) -> pa.Array:
    return pa.array([(v if type(v) is str else cell_text(v)) or None for v in values], pa.string())
