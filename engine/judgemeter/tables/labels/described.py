"""A label file's other columns: those that describe an item, and those that describe one label."""

from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from judgemeter.errors import InputError, excerpt
from judgemeter.tables.cells import decimal_point, find_name, name_key
from judgemeter.tables.coded import Coded, Codes, first_true
from judgemeter.tables.dataset import Texts
from judgemeter.tables.formats.header import is_unnamed
from judgemeter.tables.items.metadata import LONG_TEXT, length_name
from judgemeter.tables.items.seal import KEY, SAMPLE_COLUMNS, unpack_design
from judgemeter.tables.labels.raw import Given
from judgemeter.tables.schema import POLICY_COLUMNS

_REASONS = ("rationale", "notes", "note", "reason", "reasoning", "explanation", "comment", "comments")
PER_CALL = {*_REASONS, "detail", "model_served", "confidence", "quote", "quote_found"}
PER_CALL |= {*POLICY_COLUMNS, "label_choices"}


def item_columns(given: Given, keep: Collection[str]) -> dict[str, Coded]:
    """`item_id`, then each column that has one value an item; one row an item, in the file's order."""
    item, size = given.item.codes, len(given.item.values)
    first = np.full(size, len(item), np.int32)
    first[item[::-1]] = np.arange(len(item) - 1, -1, -1, dtype=np.int32)
    present = item[np.sort(first[first < len(item)])]
    columns = {"item_id": Coded(present, given.item.values)}
    kept = {find_name(given.grid.columns, name): name for name in (*keep, *SAMPLE_COLUMNS, KEY)}
    taken = {*given.shape.keys.values(), *(column.name for column in given.shape.labels)}
    for name, whole in given.grid.columns.items():
        per_call = given.shape.long and name_key(name) in PER_CALL
        if name == "item_id" or (name not in kept and (name in taken or per_call or is_unnamed(name))):
            continue
        column = whole.take(given.rows)
        filled = column.filled()
        value = np.zeros(size, column.codes.dtype)
        value[item] = column.codes
        value[item[filled]] = column.codes[filled]
        differs = first_true(filled & (value[item] != column.codes))
        if differs is None:
            columns[kept.get(name, name)] = Coded(value[present], column.values)
        elif name in kept:
            raise InputError(
                f'{given.place(differs)}: {name} is "{excerpt(column.at(differs), 40)}" here, and differs in '
                f'another row of the item "{excerpt(given.item.at(differs))}". Give each item one value.'
            )
    if KEY in columns:
        columns |= _unpacked(columns.pop(KEY), given)
    return columns


def _unpacked(keys: Coded, given: Given) -> dict[str, Coded]:
    designs = {key: unpack_design(key) if key else ["", "", ""] for key in keys.texts}
    column = given.grid.columns[find_name(given.grid.columns, KEY) or KEY]
    row = first_true(column.where(lambda key: designs[key] is None))
    if row is not None:
        raise InputError(
            f"{given.grid.place(row)}: {KEY}, which holds the item's weight, was changed. "
            "Restore the column, or delete it and give the sample with --items."
        )
    whole = [design or [] for design in designs.values()]
    return {
        name: Coded.of(keys.codes, [design[at] for design in whole]) for at, name in enumerate(SAMPLE_COLUMNS)
    }


def short_fields(columns: dict[str, Coded], keep: Collection[str]) -> pa.Table:
    fields = {}
    for name, column in columns.items():
        lengths = column.lengths()
        if name == "item_id" or name in keep or lengths.max() <= LONG_TEXT:
            fields[name] = column.to_arrow()
        else:
            fields[length_name(name)] = pa.array(lengths[column.codes], pa.int32())
    return pa.table(fields)


def call_column(given: Given, rows: Codes, *names: str) -> Coded | None:
    name = find_name(given.grid.columns, *names) if given.shape.long else None
    return given.grid.columns[name].take(rows) if name else None


def call_measures(given: Given, rows: Codes) -> dict[str, pa.Array]:
    """`confidence` and `quote_found`, where the file has them."""
    found = {}
    if confidence := call_column(given, rows, "confidence"):
        # Text, as in a run: it may be a number or a word.
        found["confidence"] = confidence.map(decimal_point).to_arrow()
    if quoted := call_column(given, rows, "quote_found"):
        truths = [{"true": True, "false": False}.get(text.casefold()) for text in quoted.texts]
        found["quote_found"] = pa.array(truths, pa.bool_()).take(quoted.codes)
    return found


def texts_of(given: Given, rows: Codes, items: dict[str, Coded], labels: pa.Table) -> Texts:
    found = {"rationale": call_column(given, rows, *_REASONS), "quote": call_column(given, rows, "quote")}
    said = {name: column for name, column in found.items() if column}

    def item_texts(ids: Sequence[str]) -> pa.Table:
        at = rows_of(items["item_id"].to_arrow(), ids)
        return pa.table({name: column.take(at).to_arrow() for name, column in items.items()})

    def label_texts(ids: Sequence[str]) -> pa.Table:
        at = rows_of(labels["item_id"], ids)
        table = labels.filter(pc.is_in(labels["item_id"], pa.array(ids, pa.string())))
        for name, column in said.items():
            table = table.append_column(name, column.take(at).to_arrow())
        return table

    return Texts(item_texts, label_texts)


def rows_of(column: pa.ChunkedArray, ids: Sequence[str]) -> Codes:
    wanted = pc.is_in(column, pa.array(ids, pa.string())).combine_chunks()
    return np.from_dlpack(pc.indices_nonzero(wanted)).astype(np.int64)
