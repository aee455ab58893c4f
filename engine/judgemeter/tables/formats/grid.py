"""A whole label file in memory, as coded columns. Large files go through Arrow's readers."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from judgemeter.errors import InputError
from judgemeter.results.notice import Notice
from judgemeter.tables.cells import cell_text, flatten, name_key
from judgemeter.tables.coded import Coded, IntArray, as_ints
from judgemeter.tables.formats.delimited import find_layout
from judgemeter.tables.formats.files import File, damaged
from judgemeter.tables.formats.frames import parquet_batches
from judgemeter.tables.formats.header import column_names, header_keys, is_unnamed, repeats_header
from judgemeter.tables.formats.json_rows import is_json_lines, json_rows
from judgemeter.tables.formats.limits import MAX_COLUMNS, MAX_LABEL_CELLS, MAX_LABEL_ROWS, MB, check_count
from judgemeter.tables.formats.records import name_of, read_rows
from judgemeter.tables.formats.rows import RowBatch

# A run's export holds these for each call. Nothing that reads labels needs them, and they are large.
_UNREAD = ("reply", "input_tokens", "output_tokens", "cost", "latency")
_BLOCK_BYTES = 2 * MB
_SPARE_VALUES = 400_000


@dataclass(frozen=True)
class Grid:
    name: str
    # Every cell is text without outer spaces. Nested fields are named like `a.b`.
    columns: dict[str, Coded]
    place: Callable[[int], str]
    notices: tuple[Notice, ...] = ()
    # The other tool whose log this was converted from.
    tool: str | None = None
    # How a file that is not one plain table was made into one, such as "each sheet is a rater".
    layout: str | None = None
    # Whether the file has no ids, so that the column `item_id` holds the items' numbers from 1.
    numbered: bool = False

    @property
    def size(self) -> int:
        return len(next(iter(self.columns.values())).codes) if self.columns else 0


def read_grid(source: Any) -> Grid:
    """Read a source that `records.opened` has returned."""
    name = name_of(source)
    if isinstance(source, list | tuple):
        return grid_of_rows(read_rows(source), name)
    if not isinstance(source, File) or source.kind == "parquet":
        batches = parquet_batches(source, coded=True, skip=_UNREAD) if isinstance(source, File) else [source]
        return _without_headers(_from_arrow(batches, name, lambda row: f"{name}, row {row + 1}"))
    grid = None
    if source.large and source.kind in ("delimited", "json"):
        # Arrow reads only well-formed files. Our own readers take the rest, or say what is wrong and where.
        with suppress(pa.ArrowException, UnicodeError):
            grid = _arrow_csv(source) if source.kind == "delimited" else _arrow_json(source)
    return replace(grid or grid_of_rows(read_rows(source), name), notices=source.notices)


def grid_of_rows(batches: Iterable[RowBatch], name: str) -> Grid:
    numbers = [np.zeros(0, np.int64)]
    counted_in = name

    def tables() -> Iterator[pa.Table]:
        nonlocal counted_in
        for batch in batches:
            counted_in = batch.counted_in
            numbers.append(np.array(batch.numbers))
            cells: dict[str, list[str]] = defaultdict(([""] * len(batch.rows)).copy)
            for at, row in enumerate(batch.rows):
                for field, value in flatten(row).items():
                    cells[field][at] = cell_text(value)
                _check_size(len(batch.rows), len(cells), name)
            columns = {field: pa.array(texts, pa.large_string()) for field, texts in cells.items()}
            yield pa.table(columns or {"": pa.nulls(len(batch.rows))})

    return _from_arrow(tables(), name, lambda row: f"{counted_in} {np.concatenate(numbers)[row]}")


def _from_arrow(tables: Iterable[pa.Table], name: str, place: Callable[[int], str]) -> Grid:
    parts: dict[str, list[Coded]] = {}
    size = 0
    for table in tables:
        while any(pa.types.is_struct(field.type) and field.type.num_fields for field in table.schema):
            table = table.flatten()
        names = column_names(table.column_names, name)
        _check_size(size + table.num_rows, len({*parts, *names}), name)
        above, beside = Coded.constant("", size), Coded.constant("", table.num_rows)
        for field, column in zip(names, table.columns, strict=True):
            if name_key(field) not in _UNREAD:
                earlier = parts.setdefault(field, [above])
                try:
                    earlier.append(Coded.from_arrow(column))
                except (ValueError, OverflowError) as error:
                    raise damaged(name, error) from None
                # Each batch spells the same ids again; joining drops the copies.
                if sum(len(part.values) for part in earlier[1:]) > max(_SPARE_VALUES, len(earlier[0].values)):
                    earlier[:] = [Coded.joined(earlier)]
        for field in parts.keys() - set(names):
            parts[field].append(beside)
        size += table.num_rows
    columns = {field: Coded.joined(parts.pop(field)).trimmed() for field in list(parts)}
    pa.default_memory_pool().release_unused()
    return Grid(name, columns, place)


def _check_size(rows: int, columns: int, name: str) -> None:
    check_count(rows, MAX_LABEL_ROWS, "rows or more", name, "Split the file.")
    check_count(columns, MAX_COLUMNS, "columns or more", name, "Give one row for each item or label.")
    check_count(
        rows * columns, MAX_LABEL_CELLS, "cells or more", name, "Leave out columns, or split the file."
    )


def _arrow_csv(file: File) -> Grid | None:
    from pyarrow import csv

    layout = find_layout(file)
    if layout is None or layout.dialect.spaced or not layout.dialect.separator.isascii():
        return None
    with file.binary() as stream:
        reader = csv.open_csv(
            stream,
            csv.ReadOptions(
                column_names=layout.names,
                skip_rows_after_names=layout.header_row,
                block_size=_BLOCK_BYTES,
                encoding=file.encoding.removesuffix("-sig"),
                use_threads=False,
            ),
            csv.ParseOptions(
                delimiter=layout.dialect.separator,
                quote_char=layout.dialect.quoted and '"',
                newlines_in_values=True,
                ignore_empty_lines=False,
            ),
            csv.ConvertOptions(column_types=dict.fromkeys(layout.names, pa.string())),
        )
        with reader:
            tables = (pa.Table.from_batches([batch]) for batch in reader)
            grid = _from_arrow(tables, str(file), lambda row: f"{file}, row {row + layout.header_row + 1}")
    return None if _irregular(grid) else grid


def _irregular(grid: Grid) -> bool:
    """Whether a header is repeated, or an open quote seems to have swallowed rows, which Arrow allows."""
    for column in grid.columns.values():
        with_lines = pc.sum(pc.match_substring_regex(column.values, "[\r\n]")).as_py()
        if 0 < with_lines < 10 or (grid.size and "\n" in column.at(-1)):
            return True
    return len(_header_rows(grid)) > 0


def _header_rows(grid: Grid) -> IntArray:
    """The rows in which every cell has the letters of one of the headers."""

    def letters(texts: pa.Array) -> pa.Array:
        return pc.utf8_lower(pc.replace_substring_regex(texts, r"[^\pL\pN]+", ""))

    names = [name for name in grid.columns if not is_unnamed(name)]
    headers = letters(pa.array([*names, *_UNREAD], pa.large_string()))
    rows = np.arange(0)
    # Most files are cleared by the column that has the fewest distinct values.
    for at, column in enumerate(sorted(map(grid.columns.__getitem__, names), key=lambda c: len(c.values))):
        texts = column.values.take(column.codes[rows]) if at else column.values
        found = as_ints(pc.is_in(letters(texts), headers).cast(pa.int8())) > 0
        if not found.any():
            return np.arange(0)
        rows = rows[found] if at else np.flatnonzero(found[column.codes])
    return rows


def _without_headers(grid: Grid) -> Grid:
    """Drop the repeated headers that a data frame keeps from files that were joined."""
    names = [name for name in grid.columns if not is_unnamed(name)]
    keys, headers = header_keys(names), []
    for row in _header_rows(grid).tolist():
        cells = [grid.columns[name].at(row) for name in names]
        if repeats_header(names, cells, keys):
            if [header_keys([cell]) for cell in cells] != [header_keys([name]) for name in names]:
                raise InputError(
                    f"{grid.place(row)} repeats the header in another order, so the rows below it are in the "
                    "wrong columns. Read each file on its own before you join them."
                )
            headers.append(row)
    if not headers:
        return grid
    kept = np.delete(np.arange(grid.size), headers)
    # Coding each column again takes the headers out of its distinct values.
    columns = {name: Coded.from_arrow(c.take(kept).to_arrow()) for name, c in grid.columns.items()}
    return replace(grid, columns=columns, place=lambda row: grid.place(int(kept[row])))


def _arrow_json(file: File) -> Grid | None:
    from pyarrow import json

    first = next(json_rows(file), None) if file.encoding == "utf-8" and is_json_lines(file) else None
    if first is None:
        return None
    # Left to itself, Arrow would take an id such as "2024-01-01" for a time.
    kinds = {str: pa.string(), bool: pa.bool_(), int: pa.int64(), float: pa.float64()}
    seen: dict[str, set[type]] = {}
    for row in first.rows:
        for field, value in row.items():
            seen.setdefault(field, set()).update([type(value)] if value is not None else [])
    if any(found - kinds.keys() for found in seen.values()):
        return None
    fields = [(f, kinds[float if float in found else next(iter(found), str)]) for f, found in seen.items()]
    if any(kind == pa.float64() and name_key(field).endswith("id") for field, kind in fields):
        return None
    options = json.ParseOptions(explicit_schema=pa.schema(fields), unexpected_field_behavior="error")
    with file.binary() as stream:
        reader = json.open_json(stream, json.ReadOptions(block_size=_BLOCK_BYTES, use_threads=False), options)
        with reader:
            tables = (pa.Table.from_batches([batch]) for batch in reader)
            return _from_arrow(tables, str(file), lambda row: _line_of(file, row))


def _line_of(file: File, row: int) -> str:
    with file.text() as stream:
        for number, line in enumerate(stream, 1):
            row -= not line.isspace()
            if row < 0:
                return f"{file}, line {number}"
    return str(file)
