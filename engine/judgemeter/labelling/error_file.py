"""Writes a judge's errors to a file that `examples` reads back as the same items."""

from pathlib import Path
from typing import Any

import pyarrow as pa

from judgemeter.errors import InputError
from judgemeter.tables.cells import cell_text
from judgemeter.tables.formats.write import table_format, write_jsonl, write_table, writing
from judgemeter.tables.schema import ERROR_COLUMNS


def write_errors(rows: list[dict[str, Any]], path: Path) -> None:
    if table_format(path) == "jsonl":
        with writing(path) as stream:
            write_jsonl(rows, stream)
        return
    if any(isinstance(value, dict | list) for row in rows for value in row.values()):
        raise InputError(
            f"The items have nested fields, which {path} would turn into text. Write a .jsonl file."
        )
    names = dict.fromkeys(["item_id", *(name for row in rows for name in row), *ERROR_COLUMNS])
    cells = {name: pa.array([cell_text(row.get(name)) for row in rows], pa.string()) for name in names}
    write_table([pa.table(cells)], path)
