"""Streams items in batches, and checks that each has a unique id."""

from array import array
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from judgemeter.errors import InputError, did_you_mean, excerpt
from judgemeter.results.notice import Notice
from judgemeter.tables.cells import cell_text, find_name, flatten, listed
from judgemeter.tables.formats.files import File
from judgemeter.tables.formats.header import is_unnamed
from judgemeter.tables.formats.records import TableLike, opened, read_rows
from judgemeter.tables.formats.rows import FileRow, RowBatch
from judgemeter.tables.items.sample_hash import check_sample
from judgemeter.tables.items.totals import without_totals
from judgemeter.tables.schema import SAMPLE_HASH

_EXACT_INTEGERS = 2**53


@dataclass(frozen=True)
class ItemBatch:
    ids: list[str]
    rows: list[FileRow]
    # Says where the row at an index of this batch came from, such as "items.jsonl, line 41".
    place: Callable[[int], str]
    # Warnings about the file. Each is given once.
    notices: tuple[Notice, ...] = ()
    # Metadata of the rows that is not among their fields, so that no judge sees it.
    columns: Mapping[str, list[Any]] = field(default_factory=dict)


def field_of(row: Mapping[str, Any], name: str) -> Any:
    """The field `name`, which may be nested, as in `a.b`, or differ in case; None where it is absent."""
    if name in row:
        return row[name]
    spelled = find_name(row, name)
    if spelled is not None:
        return row[spelled]
    outer, _, rest = name.partition(".")
    inner = row.get(outer)
    return field_of(inner, rest) if rest and isinstance(inner, dict) else None


def read_items(
    source: TableLike, id_field: str | None = None, *, fields: Collection[str] = ()
) -> Iterator[ItemBatch]:
    """Stream the items of a file or a table.

    Args:
        source: A path, an Arrow table, a pandas or Polars frame, or a list of dicts.
        id_field: The field that holds the ids. Default: `item_id`, else `id`, else the row number from 1.
        fields: Names that the caller will look up. A header that differs from one only in case or
            spacing is also given under that name.

    Raises:
        InputError: The file cannot be read, an id is blank or occurs twice, or a frozen sample was edited.
    """
    source = opened(source)
    notices = list(source.notices) if isinstance(source, File) else []
    # A set of the ids themselves would take 120 bytes an item.
    hashes, checked = array("q"), 0
    for batch, ids in _with_ids(source, id_field, notices):
        if not hashes and SAMPLE_HASH in batch.rows[0]:
            check_sample((row for rows in read_rows(source) for row in rows.rows), batch.place(0))
        hashes.extend(map(hash, ids))
        if len(hashes) >= 2 * checked:
            checked = _check_unique(hashes, source, id_field)
        _respell(batch.rows, fields)
        yield ItemBatch(ids, batch.rows, batch.place, tuple(notices))
        notices.clear()
    _check_unique(hashes, source, id_field)


def _check_unique(hashes: Sequence[int], source: Any, id_field: str | None) -> int:
    """Returns how many ids were checked."""
    ordered = np.sort(hashes)
    if (ordered[1:] == ordered[:-1]).any():
        raise _duplicate(source, id_field)
    return len(hashes)


def _with_ids(
    source: Any, id_field: str | None, notices: list[Notice]
) -> Iterator[tuple[RowBatch, list[str]]]:
    done = 0
    for batch in without_totals(source, id_field, notices):
        if not done:
            id_field = _id_field(batch, id_field)
        if id_field is None:
            ids = [str(done + i) for i in range(1, len(batch.rows) + 1)]
        else:
            ids = [_id_of(batch, i, id_field) for i in range(len(batch.rows))]
        done += len(ids)
        _drop_unnamed(batch.rows)
        yield batch, ids


def _id_field(batch: RowBatch, wanted: str | None) -> str | None:
    names = dict.fromkeys(name for row in batch.rows for name in row)
    if wanted is None:
        return find_name(names, "item_id", "id")
    found = find_name(names, wanted)
    if found is None and all(field_of(row, wanted) is None for row in batch.rows):
        known = list(flatten(batch.rows[0]))
        hint = did_you_mean(wanted, known) or f" It has {listed(known)}."
        raise InputError(f'{batch.place(0)}: there is no field "{wanted}" to take ids from.{hint}')
    return found or wanted


def _id_of(batch: RowBatch, index: int, id_field: str) -> str:
    value = field_of(batch.rows[index], id_field)
    if not isinstance(value, str):
        if isinstance(value, dict | list) or (isinstance(value, float) and abs(value) >= _EXACT_INTEGERS):
            raise InputError(f"{batch.place(index)}: {id_field} cannot be read exactly. Write it as text.")
        value = cell_text(value)
    text: str = value.strip()
    if not text:
        raise InputError(f"{batch.place(index)}: {id_field} is blank. Give every item an id.")
    return text


def _duplicate(source: Any, id_field: str | None) -> InputError:
    """Read the source again to find both rows with the id, since places are not kept in memory."""
    first: dict[str, int] = {}
    for batch, ids in _with_ids(source, id_field, []):
        for i, item in enumerate(ids):
            if item in first:
                return InputError(
                    f"{batch.place(i)}: "
                    f'the id "{excerpt(item)}" is also at {batch.counted_in} {first[item]}. '
                    "Give each item an id of its own, or name another id field."
                )
            first[item] = batch.numbers[i]
    return InputError("The items changed while they were read. Try again.")


def _drop_unnamed(rows: list[FileRow]) -> None:
    for name in [name for name in rows[0] if is_unnamed(name)]:
        for row in rows:
            row.pop(name, None)


def _respell(rows: list[FileRow], fields: Collection[str]) -> None:
    for wanted in fields:
        spelled = find_name(rows[0], wanted)
        if spelled is not None and spelled != wanted:
            for row in rows:
                if spelled in row:
                    row.setdefault(wanted, row[spelled])
