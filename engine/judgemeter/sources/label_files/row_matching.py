"""Gives ids to the rows of a label file that has none, from the columns it shares with another source."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from judgemeter.errors import Reading, SeveralReadings
from judgemeter.results.notice import Notice
from judgemeter.sources.label_files.humans_keys import in_spec_terms
from judgemeter.spec.model import Items
from judgemeter.tables.cells import find_name, flatten
from judgemeter.tables.coded import Coded
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.facts import SourceReading
from judgemeter.tables.formats.files import File
from judgemeter.tables.formats.grid import read_grid
from judgemeter.tables.formats.records import TableLike, name_of, path_of
from judgemeter.tables.formats.rows import FileRow
from judgemeter.tables.items.entries import read_entries
from judgemeter.tables.items.metadata import text_table
from judgemeter.tables.labels.columns.ids import ROW_NUMBER, id_of, may_identify
from judgemeter.tables.labels.raw import RawLabels
from judgemeter.tables.schema import WEIGHT

# The warning on a label file that could not be matched to an items file that the result does not need.
ITEMS_NOT_JOINED = "items_not_joined"

# A source's ids, and its columns that may describe items, row by row.
Rows = tuple[Coded, dict[str, Coded]]


@dataclass(frozen=True)
class Reference:
    """A source whose ids a label file may take."""

    name: str
    # Reads the source's rows, with at least those of the named columns that it has.
    rows: Callable[[tuple[str, ...]], Rows]
    # Whether a label file that does not match this source is refused. It always is if the source has weights.
    needed: bool = True
    # Whether the source is a plain table, so that a label file of the same name is that very table.
    is_table: bool = False


def run_reference(run: Dataset) -> Reference:
    @cache
    def rows() -> Rows:
        table = run.texts.items(run.items["item_id"].to_pylist()) if run.texts else run.items
        columns = read_grid(table).columns
        return columns["item_id"], columns

    readings = run.facts_of(SourceReading)
    return Reference(readings[0].name if readings else "the run", lambda _: rows())


def items_reference(items: TableLike, described: Items | None, *, needed: bool = True) -> Reference:
    is_file = isinstance(items, File) or path_of(items) is not None
    name = name_of(items) if is_file else "the items"
    return Reference(name, cache(partial(_item_rows, items, described)), needed, is_file)


def _item_rows(items: TableLike, described: Items | None, names: tuple[str, ...]) -> Rows:
    ids: list[str] = []
    rows: list[FileRow] = []
    for batch in read_entries(items, described):
        flat = [flatten(row) for row in batch.rows] if names else [{}] * len(batch.ids)
        fields = dict.fromkeys(field for row in flat for field in row)
        spelled = {name: found for name in names if (found := find_name(fields, name))}
        ids += batch.ids
        rows += [{name: row.get(found) for name, found in spelled.items()} for row in flat]
    table = text_table(rows, ids)
    columns = {name: Coded.from_arrow(table[name]).trimmed() for name in table.column_names}
    return columns["item_id"], columns


def with_matched_rows(
    files: dict[int, RawLabels],
    runs: Sequence[Reference],
    items: Reference | None,
    from_spec: Collection[int] = (),
) -> dict[int, RawLabels]:
    """Gives ids to each file that has none, by matching its rows to those of another source.

    Runs are tried first, then files that have ids, then the items. Failing those, the first file is used.

    Args:
        files: The label files, by position.
        runs: The runs beside them.
        items: The items file that will be joined to them.
        from_spec: The positions of the files that are listed under [humans].
    """
    bare = [i for i, raw in files.items() if _lacks_ids(raw)]
    named = [i for i in files if i not in bare]
    outside = [*runs, *([items] if items else [])]
    matched = {i: _by_text_if_unknown(files[i], outside[0]) for i in named if outside}
    known = [*runs, *(_file_reference(matched.get(i, files[i])) for i in named)]
    for i in bare:
        with in_spec_terms(i in from_spec):
            matched[i] = _first_match(files[i], known, items)
        known = known or [_file_reference(matched[i])]
    parts = next((matched[i].reading.id_parts for i in bare if matched[i].reading.id_parts), ())
    if parts and not (named or runs or matched[bare[0]].reading.id_parts):
        first = matched[bare[0]]
        matched[bare[0]] = replace(first, reading=replace(first.reading, id_parts=parts, id_assumed=False))
    return files | matched


def _lacks_ids(raw: RawLabels) -> bool:
    return not raw.shape.rows_match and (raw.grid.numbered or not raw.shape.id_parts)


def _file_reference(raw: RawLabels) -> Reference:
    return Reference(raw.grid.name, lambda _: _rows(raw))


def _first_match(raw: RawLabels, known: list[Reference], items: Reference | None) -> RawLabels:
    references = [*known, *([items] if items else [])]
    for reference in references:
        if found := _matched(raw, reference):
            return found
    if not references:
        return raw
    problem = (
        f"{raw.grid.name} has no ids, and its other columns do not show which of its rows match those of "
        f"{references[0].name}."
    )
    if not (references[0].needed or WEIGHT in references[0].rows((WEIGHT,))[1]):
        notice = Notice(ITEMS_NOT_JOINED, f"{problem} The items' fields are therefore left out.")
        return replace(raw, notices=(*raw.notices, notice))
    problem += " If some columns identify an item, name each with --id COL."
    raise SeveralReadings(problem, [Reading("the rows are in the same order", ["--id", ROW_NUMBER])])


def _by_text_if_unknown(raw: RawLabels, reference: Reference) -> RawLabels:
    """A column of short texts may have been taken as the id, though the other source has ids of its own."""
    if not raw.reading.id_assumed or not reference.rows(())[0].counts().keys().isdisjoint(raw.item.texts):
        return raw
    return _matched(raw, reference) or raw


def _rows(raw: RawLabels) -> Rows:
    names = filter(may_identify, (*(() if raw.grid.numbered else raw.shape.id_parts), *raw.shape.other))
    return raw.item, {name: raw.grid.columns[name].take(raw.rows) for name in names}


def _matched(raw: RawLabels, reference: Reference) -> RawLabels | None:
    """The file with the reference's ids, or None if their shared columns do not identify each row."""
    item, mine = _rows(raw)
    their_item, theirs = reference.rows(tuple(mine))
    same_table = reference.is_table and reference.name == raw.grid.name
    if same_table and item.counts().keys() == their_item.counts().keys():
        return raw
    shared = {
        name: theirs[found]
        for name, column in mine.items()
        if (found := find_name(theirs, name)) and len(set(column.counts()) & set(theirs[found].counts())) > 1
    }
    if not shared:
        return None
    keys, their_keys = id_of([mine[name] for name in shared]), id_of(list(shared.values()))
    own, known = _pairs(keys, item), _pairs(their_keys, their_item)
    ids, varied = dict(known), len(dict(own))
    # The same values in the same rows show that the rows match, unless the values seldom differ.
    if own <= known and 2 * varied > len(own):
        return raw
    # Items that this file does not hold may repeat a text without harm.
    wanted = dict(own).keys() & ids.keys()
    if varied == len(own) and wanted and sum(key in wanted for key, _ in known) == len(wanted):
        reading = replace(raw.reading, id_column=None, id_parts=tuple(shared), id_assumed=False)
        joined = keys.map(lambda key: ids.get(key) or f"{raw.grid.name}: {key}")
        return replace(raw, item=joined, reading=reading)
    return None


def _pairs(keys: Coded, items: Coded) -> set[tuple[str, str]]:
    first = np.unique(items.codes, return_index=True)[1]
    return {(keys.texts[keys.codes[row]], items.texts[items.codes[row]]) for row in first}
