"""Gives ids to the rows of a label file that has none, from the columns it shares with another source."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from judgemeter.errors import Reading, SeveralReadings
from judgemeter.tables.cells import find_name
from judgemeter.tables.coded import Coded
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.formats.grid import read_grid
from judgemeter.tables.labels.columns.ids import ROW_NUMBER, id_of, may_identify
from judgemeter.tables.labels.context import ReadContext
from judgemeter.tables.labels.raw import RawLabels

# A source's ids, and its columns that may describe items, row by row.
Rows = tuple[Coded, dict[str, Coded]]


def with_matched_rows(
    files: dict[int, RawLabels], runs: Sequence[Dataset], context: ReadContext
) -> dict[int, RawLabels]:
    """Files without ids take those of a run, else of a file that has ids, else of the first file."""
    bare = [
        i for i, raw in files.items() if raw.grid.numbered or not (raw.shape.id_parts or raw.reading.id_parts)
    ]
    if not bare or len(files) + len(runs) < 2 or ROW_NUMBER in context.id_columns:
        return files
    if runs:
        run = runs[0]
        columns = read_grid(
            run.texts.items(run.items["item_id"].to_pylist()) if run.texts else run.items
        ).columns
        name, other = "the run", (columns["item_id"], columns)
    else:
        first = next((i for i in files if i not in bare), bare[0])
        name, other = files[first].grid.name, _rows(files[first])
        bare = [i for i in bare if i != first]
    matched = {i: _matched(files[i], other, name) for i in bare}
    parts = next((raw.reading.id_parts for raw in matched.values() if raw.reading.id_parts), ())
    for i, raw in files.items():
        if parts and not (i in matched or raw.shape.id_parts):
            matched[i] = replace(raw, reading=replace(raw.reading, id_parts=parts, id_assumed=False))
    return files | matched


def _rows(raw: RawLabels) -> Rows:
    names = filter(may_identify, (*(() if raw.grid.numbered else raw.shape.id_parts), *raw.shape.other))
    return raw.item, {name: raw.grid.columns[name].take(raw.rows) for name in names}


def _matched(raw: RawLabels, other: Rows, other_name: str) -> RawLabels:
    (item, mine), (their_item, theirs) = _rows(raw), other
    shared = {
        name: theirs[found]
        for name, column in mine.items()
        if (found := find_name(theirs, name)) and len(set(column.counts()) & set(theirs[found].counts())) > 1
    }
    if shared:
        keys, their_keys = id_of([mine[name] for name in shared]), id_of(list(shared.values()))
        own, known = _pairs(keys, item), _pairs(their_keys, their_item)
        ids, varied = dict(known), len(dict(own))
        # The same values in the same rows show that the rows match, unless the values seldom differ.
        if own <= known and 2 * varied > len(own):
            return raw
        if varied == len(own) and len(ids) == len(known) and ids.keys() & dict(own):
            reading = replace(raw.reading, id_parts=tuple(shared), id_assumed=False)
            joined = keys.map(lambda key: ids.get(key) or f"{raw.grid.name}: {key}")
            return replace(raw, item=joined, reading=reading)
    problem = (
        f"{raw.grid.name} has no ids, and its other columns do not show which of its rows match those of "
        f"{other_name}. If some columns identify an item, name each with --id COL, or with id under [humans]."
    )
    raise SeveralReadings(problem, [Reading("the rows are in the same order", ["--id", ROW_NUMBER])])


def _pairs(keys: Coded, items: Coded) -> set[tuple[str, str]]:
    first = np.unique(items.codes, return_index=True)[1]
    return {(keys.texts[keys.codes[row]], items.texts[items.codes[row]]) for row in first}
