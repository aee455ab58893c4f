"""Reads any file or table in memory as batches of rows."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from judgemeter.errors import InputError
from judgemeter.tables.formats.delimited import delimited_rows
from judgemeter.tables.formats.files import FORMATS, File, open_file
from judgemeter.tables.formats.frames import arrow_table, parquet_rows, table_rows
from judgemeter.tables.formats.json_rows import checked_row, json_rows
from judgemeter.tables.formats.rows import RowBatch, in_batches
from judgemeter.tables.formats.workbook import workbook_rows

# A path, an Arrow table, a pandas or Polars frame, or a list of dicts.
TableLike = Any

IN_MEMORY = "the table"
_READERS = {
    "delimited": delimited_rows,
    "json": json_rows,
    "parquet": parquet_rows,
    "workbook": workbook_rows,
}


def path_of(source: TableLike) -> Path | None:
    return Path(source).expanduser() if isinstance(source, str | os.PathLike) else None


def name_of(source: TableLike) -> str:
    """The source's name in messages."""
    return str(source if isinstance(source, File) else path_of(source) or IN_MEMORY)


def opened(source: TableLike) -> Any:
    """A File for a path, an Arrow table for a frame or a dict of columns, and a list as it is."""
    path = path_of(source)
    if path is not None:
        return open_file(path)
    if isinstance(source, File | list | tuple):
        return source
    if isinstance(source, Mapping):
        try:
            return [dict(zip(source, row, strict=True)) for row in zip(*source.values(), strict=True)]
        except (TypeError, ValueError):
            raise InputError(f"{IN_MEMORY}: a dict must hold columns, as lists of one length.") from None
    table = arrow_table(source)
    if table is not None:
        return table
    if isinstance(source, Iterable) and not isinstance(source, bytes):
        return list(source)
    raise InputError(
        f"This {type(source).__name__} is not a table. "
        "Give a path, an Arrow table, a data frame or a list of dicts."
    )


def on_worksheet(source: TableLike, title: str | None) -> TableLike:
    """The source with the sheet to read, if it is a workbook and none has been chosen yet."""
    if title is None:
        return source
    source = opened(source)
    return replace(source, worksheet=source.worksheet or title) if isinstance(source, File) else source


def rereadable(source: TableLike | None) -> TableLike | None:
    """The source, in a form that can be read twice, which an iterator cannot."""
    return opened(source) if isinstance(source, Iterator) else source


def read_rows(source: TableLike) -> Iterator[RowBatch]:
    source = opened(source)
    if isinstance(source, list | tuple):
        return in_batches(_listed_rows(source), f"{IN_MEMORY}, row")
    if isinstance(source, File) and source.kind == "archive":
        raise InputError(f"{source} is a zip archive. Unpack it. {FORMATS}")
    return _READERS[source.kind](source) if isinstance(source, File) else table_rows([source], IN_MEMORY)


def _listed_rows(rows: Iterable[Any]) -> Iterator[tuple[dict[str, Any], int, int]]:
    for number, row in enumerate(rows, 1):
        if isinstance(row, Mapping):
            row = {str(name): _plain(value) for name, value in row.items()}
        yield checked_row(row, f"{IN_MEMORY}, row", number), number, 0


def _plain(value: Any) -> Any:
    """Convert NumPy values to Python values, and a data frame's missing values to None."""
    if isinstance(value, str):
        return value
    if hasattr(value, "tolist"):
        value = value.tolist()
    gap = (isinstance(value, float) and value != value) or type(value).__name__ in ("NAType", "NaTType")
    return None if gap else value
