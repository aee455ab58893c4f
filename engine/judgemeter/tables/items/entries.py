"""Checklists: turns each item into one row for each entry of its list, with the ids ITEM/1, ITEM/2, ..."""

import math
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import orjson

from judgemeter.errors import InputError, did_you_mean, excerpt
from judgemeter.results.notice import Notice
from judgemeter.results.wording import counted
from judgemeter.spec.model import Items
from judgemeter.spec.scale import label_number
from judgemeter.tables.cells import cell_text, decimal_point, find_name, flatten, listed
from judgemeter.tables.formats.records import TableLike, name_of, on_worksheet
from judgemeter.tables.formats.rows import FileRow
from judgemeter.tables.items.read import ItemBatch, field_of, read_items
from judgemeter.tables.schema import CHECKLIST_ITEM, CHECKLIST_POINTS, CHECKLIST_SIZE

# Every entry repeats its item's text, so entries are handed on in small batches.
_BATCH = 512


class _Entry(NamedTuple):
    id: str
    row: FileRow
    # The place of its item in the batch that was read.
    read_at: int
    points: float
    size: int


def item_of(entry_id: str) -> str:
    return entry_id.rpartition("/")[0]


def read_entries(
    source: TableLike, items: Items | None, *, fields: Collection[str] = ()
) -> Iterator[ItemBatch]:
    """Streams what is judged: the entries where `items.each` is set, and otherwise the items themselves."""
    source = on_worksheet(source, items.worksheet if items else None)
    batches = read_items(source, items.id if items else None, fields=fields)
    return _expanded(batches, items, name_of(source)) if items and items.each else batches


def list_of(row: FileRow, each: str) -> list[Any] | None:
    """The item's entries, or None if the field holds no list. A CSV cell holds its list as JSON."""
    value = field_of(row, each)
    if isinstance(value, str) and value.lstrip().startswith("["):
        with suppress(orjson.JSONDecodeError):
            value = orjson.loads(value)
    return list(value) if isinstance(value, list | tuple) else None


def entry_rows(item_id: str, row: FileRow, each: str) -> dict[str, FileRow]:
    """By id, the item's row with each entry in place of the list."""
    entries = list_of(row, each)
    if entries is None:
        value, names = cell_text(field_of(row, each)), [*flatten(row)]
        found = f'is "{excerpt(value, 40)}"' if value else "is missing"
        hint = "" if value else did_you_mean(each, {*names} - {each})
        raise InputError(
            f'the list "{each}", which items.each names, {found}.'
            + (hint or ' Write a list, such as ["first check", "second check"], or [] for none.')
        )
    for number, entry in enumerate(entries, 1):
        if entry in ({}, []) or not cell_text(entry).strip():
            raise InputError(f'entry {number} of "{each}" is empty. Fill it in or remove it.')
    return {f"{item_id}/{n}": _with_field(row, each, entry) for n, entry in enumerate(entries, 1)}


def _with_field(row: FileRow, name: str, value: Any) -> FileRow:
    if (spelled := find_name(row, name)) is not None:
        return {**row, spelled: value, name: value}
    outer, _, rest = name.partition(".")
    return {**row, outer: _with_field(row[outer], rest, value)}


def _points(row: FileRow, field: str | None, number: int) -> float:
    if field is None:
        return 1
    text = cell_text(field_of(row, field)).strip()
    if (points := label_number(decimal_point(text))) is None:
        found = f'has "{excerpt(text, 40)}" as its' if text else "has no"
        hint = "" if text else did_you_mean(field, {*flatten(row)} - {field})
        raise InputError(f"entry {number} {found} {field}.{hint or ' Write a number, such as 5 or -2.'}")
    return points


def _expanded(batches: Iterator[ItemBatch], items: Items, name: str) -> Iterator[ItemBatch]:
    sizes: dict[str, int] = {}
    unscored: list[str] = []
    notices: list[Notice] = []
    # The last batch is held back, to carry the warnings about the whole file.
    held: tuple[ItemBatch, list[_Entry]] | None = None
    for batch in batches:
        notices += batch.notices
        entries: list[_Entry] = []
        for index, (item_id, row) in enumerate(zip(batch.ids, batch.rows, strict=True)):
            try:
                rows = entry_rows(item_id, row, items.each or "")
                points = [_points(own, items.points, n) for n, own in enumerate(rows.values(), 1)]
                if not math.isfinite(sum(map(abs, points))):
                    raise InputError("its points are too large to add up. Write smaller numbers.")
            except InputError as error:
                raise InputError(f"{batch.place(index)}: {error}") from None
            sizes[item_id] = len(rows)
            unscored += [item_id] if rows and max(points) <= 0 else []
            entries += [
                _Entry(*one, index, p, len(rows)) for one, p in zip(rows.items(), points, strict=True)
            ]
        for start in range(0, len(entries), _BATCH):
            if held:
                yield _batch(*held, ())
            held = batch, entries[start : start + _BATCH]
    _check_ids(sizes, name)
    if sizes and not held:
        raise InputError(f'{name}: the list "{items.each}" is empty in every item. Add entries to judge.')
    if empty := [item for item, size in sizes.items() if not size]:
        message = f"The checklist is empty in {counted(len(empty), 'item')} ({listed(empty, 3)})."
        notices.append(Notice("empty_checklist", f"{message} Such an item is not judged and has no score."))
    if unscored:
        message = f"No entry has positive points in {counted(len(unscored), 'item')} ({listed(unscored, 3)})."
        notices.append(Notice("no_positive_points", f"{message} Such an item is judged, but has no score."))
    if held:
        yield _batch(*held, notices)


def _check_ids(sizes: dict[str, int], name: str) -> None:
    for item_id in sizes:
        item, _, number = item_id.rpartition("/")
        if item in sizes and number in map(str, range(1, sizes[item] + 1)):
            raise InputError(
                f'{name}: "{excerpt(item_id)}" is the id of an item, and of entry {number} of '
                f'"{excerpt(item)}". Give one of the two items another id.'
            )


def _batch(read: ItemBatch, entries: list[_Entry], notices: Sequence[Notice]) -> ItemBatch:
    return ItemBatch(
        [entry.id for entry in entries],
        [entry.row for entry in entries],
        lambda at: f"{read.place(entries[at].read_at)}, entry {entries[at].id.rpartition('/')[2]}",
        tuple(notices),
        {
            CHECKLIST_ITEM: [item_of(entry.id) for entry in entries],
            CHECKLIST_POINTS: [entry.points for entry in entries],
            CHECKLIST_SIZE: [entry.size for entry in entries],
        },
    )
