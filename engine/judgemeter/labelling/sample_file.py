"""Sample files: the drawn items with their weights, and a hash that shows whether they were edited."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from judgemeter.errors import InputError
from judgemeter.labelling.draw import Draw
from judgemeter.results.notice import Notice
from judgemeter.spec.scale import label_number
from judgemeter.tables.cells import cell_text, decimal_point, find_name
from judgemeter.tables.formats.records import TableLike, name_of, read_rows
from judgemeter.tables.formats.rows import FileRow
from judgemeter.tables.formats.write import table_format, write_jsonl, write_table, writing
from judgemeter.tables.items.entries import item_of
from judgemeter.tables.items.metadata import text_table
from judgemeter.tables.items.read import read_items
from judgemeter.tables.items.sample_hash import content_hash, sample_hash
from judgemeter.tables.labels.matching import unmatched_ids
from judgemeter.tables.schema import DEVELOPMENT, HELD_OUT, PART, SAMPLE_COLUMNS, SAMPLE_HASH, STRATUM, WEIGHT


def record_path(sample: Path) -> Path:
    """Where the design of `sample` is recorded."""
    return sample.with_name(f"{sample.name}.design.json")


def excluded_ids(files: Iterable[Any], known: list[str], items_name: str) -> tuple[set[str], list[Notice]]:
    """The ids in earlier samples or label files, with warnings about those that are not in `known`."""
    excluded, notices = set[str](), list[Notice]()
    for source in files:
        ids: dict[str, None] = {}
        # A label file names an item several times, so it cannot be read as items.
        for batch in read_rows(source):
            field = find_name(batch.rows[0], "item_id", "id")
            if field is None:
                raise InputError(f"--exclude: {name_of(source)} has no item_id column. Add one.")
            ids |= dict.fromkeys(cell_text(row.get(field)).strip() for row in batch.rows)
        # Labels on a checklist's entries exclude the whole item.
        items = {*known}
        ids = {
            item_of(one) if one not in items and item_of(one) in items and one[-1].isdigit() else one: None
            for one in ids
        }
        notices += unmatched_ids([*ids], name_of(source), known, items_name)
        excluded |= ids.keys()
    return excluded, notices


def write_sample(source: TableLike, id_field: str | None, drawn: Draw, path: Path) -> str:
    """Writes the drawn items of `source`, unless `path` already holds them, and returns their hash."""
    kind, rows = table_format(path), list(_weighted_rows(source, id_field, drawn))
    # The hash is of the rows as they will read back.
    if kind != "jsonl":
        rows = _table(rows, kind).to_pylist()
    content = content_hash(rows)
    for row in rows:
        row[SAMPLE_HASH] = sample_hash(
            len(rows), content, cell_text(row[WEIGHT]), row[STRATUM], row.get(PART)
        )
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


def _weighted_rows(source: TableLike, id_field: str | None, drawn: Draw) -> Iterator[FileRow]:
    for batch in read_items(source, id_field):
        for item, row in zip(batch.ids, batch.rows, strict=True):
            if stratum := drawn.items.get(item):
                # An item that comes from an earlier sample already has a weight.
                earlier = label_number(decimal_point(cell_text(row.get(WEIGHT)))) or 1
                own = {name: value for name, value in row.items() if name not in ("item_id", *SAMPLE_COLUMNS)}
                if drawn.held_out and own.get(PART):
                    raise InputError(
                        f"{name_of(source)} already has a held-out part ({PART}), which a sample of it "
                        "keeps. Leave out --held-out."
                    )
                if drawn.held_out:
                    own[PART] = HELD_OUT if item in drawn.held_out else DEVELOPMENT
                yield {
                    "item_id": item,
                    **own,
                    WEIGHT: earlier * drawn.strata[stratum].weight,
                    STRATUM: stratum,
                }


def _table(rows: list[FileRow], kind: str) -> pa.Table:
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
