"""Writing a frozen sample: its items, with their weights and a seal."""

from pathlib import Path

import pyarrow as pa

from judgemeter.errors import InputError
from judgemeter.tables.cells import cell_text
from judgemeter.tables.formats.rows import Row
from judgemeter.tables.items.metadata import text_table
from judgemeter.tables.items.read import read_items
from judgemeter.tables.items.seal import SEAL, STRATUM, WEIGHT, content_hash, seal_of
from judgemeter.tables.write import table_format, write_jsonl, write_table, writing


def record_path(sample: Path) -> Path:
    """Where the design of `sample` is recorded."""
    return sample.with_name(f"{sample.name}.design.json")


def write_sample(rows: list[Row], path: Path) -> str:
    """Writes `rows`, unless `path` already holds them, and returns their content hash."""
    kind = table_format(path)
    # The hash is of the rows as they will read back.
    if kind != "jsonl":
        rows = _table(rows, kind).to_pylist()
    content = content_hash(rows)
    for row in rows:
        row[SEAL] = seal_of(len(rows), content, cell_text(row[WEIGHT]), row[STRATUM])
    if path.exists():
        if content_hash(row for batch in read_items(path) for row in batch.rows) != content:
            raise InputError(
                f"{path} holds other items, and a sample is never replaced. Choose another --out."
            )
    elif kind == "jsonl":
        with writing(path) as stream:
            write_jsonl(rows, stream)
    else:
        # These are items to be judged, so their text stays as it is even where it looks like a formula.
        write_table([_table(rows, kind)], path, exact=rows[0].keys())
    return content


def _table(rows: list[Row], kind: str) -> pa.Table:
    texts = text_table(rows, [row["item_id"] for row in rows])
    if kind == "csv":
        return texts
    columns = {}
    for name in texts.column_names:
        try:
            columns[name] = pa.array([row.get(name) for row in rows])
        except (pa.ArrowException, OverflowError):  # Values of several types in one field.
            columns[name] = texts[name]
        if "struct<>" in str(columns[name].type):  # Parquet cannot hold an empty object.
            columns[name] = texts[name]
    return pa.table(columns)
