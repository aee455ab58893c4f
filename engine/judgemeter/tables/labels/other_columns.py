"""A label file's other columns: those that describe an item, and those that describe one label."""

from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from judgemeter.errors import InputError, excerpt
from judgemeter.tables.cells import decimal_point, find_name, name_key
from judgemeter.tables.coded import Coded, IntArray, Mask, as_ints, first_true
from judgemeter.tables.dataset import Texts
from judgemeter.tables.formats.header import is_unnamed
from judgemeter.tables.items.metadata import LONG_TEXT, length_name
from judgemeter.tables.items.sample_hash import unpack_design
from judgemeter.tables.labels.raw import RawLabels
from judgemeter.tables.schema import PER_CALL, REASON_COLUMNS, SAMPLE_FIELDS, SAMPLE_KEY
from judgemeter.tables.scores import as_confidence


def item_columns(raw: RawLabels, keep: Collection[str]) -> dict[str, Coded]:
    """`item_id` and each column that is constant within an item, with the items in the file's order."""
    item, size = raw.item.codes, len(raw.item.values)
    first = np.full(size, len(item), np.int32)
    first[item[::-1]] = np.arange(len(item) - 1, -1, -1, dtype=np.int32)
    present = item[np.sort(first[first < len(item)])]
    columns = {"item_id": Coded(present, raw.item.values)}
    kept = {find_name(raw.grid.columns, name): name for name in (*keep, *SAMPLE_FIELDS, SAMPLE_KEY)}
    taken = {*raw.shape.roles.values(), *(column.name for column in raw.shape.labels)}
    for name, whole in raw.grid.columns.items():
        per_call = raw.shape.long and name_key(name) in PER_CALL
        if name == "item_id" or (name not in kept and (name in taken or per_call or is_unnamed(name))):
            continue
        column = whole.take(raw.rows)
        filled = column.filled()
        value = np.zeros(size, column.codes.dtype)
        value[item] = column.codes
        value[item[filled]] = column.codes[filled]
        differs = first_true(filled & (value[item] != column.codes))
        if differs is None:
            columns[kept.get(name, name)] = Coded(value[present], column.values)
        elif name in kept:
            raise InputError(
                f'{raw.place(differs)}: {name} is "{excerpt(column.at(differs), 40)}" here, and differs in '
                f'another row of the item "{excerpt(raw.item.at(differs))}". Give each item one value.'
            )
    if SAMPLE_KEY in columns:
        columns |= _unpacked(columns.pop(SAMPLE_KEY), raw)
    return columns


def _unpacked(packed: Coded, raw: RawLabels) -> dict[str, Coded]:
    designs = {key: unpack_design(key) if key else ["", "", ""] for key in packed.texts}
    column = raw.grid.columns[find_name(raw.grid.columns, SAMPLE_KEY) or SAMPLE_KEY]
    row = first_true(column.where(lambda key: designs[key] is None))
    if row is not None:
        raise InputError(
            f"{raw.grid.place(row)}: {SAMPLE_KEY}, which holds the item's weight, was changed. "
            "Restore the column, or delete it and give the sample with --items."
        )
    whole = [design or [] for design in designs.values()]
    return {
        name: Coded.of(packed.codes, [design[at] if at < len(design) else "" for design in whole])
        for at, name in enumerate(SAMPLE_FIELDS[: max(map(len, whole), default=0)])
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


def call_column(raw: RawLabels, rows: IntArray, *names: str) -> Coded | None:
    name = find_name(raw.grid.columns, *names) if raw.shape.long else None
    return raw.grid.columns[name].take(rows) if name else None


def call_measures(raw: RawLabels, rows: IntArray) -> dict[str, pa.Array]:
    """`confidence` and `quote_found`, where the file has them."""
    found = {}
    if confidence := call_column(raw, rows, "confidence"):
        found["confidence"] = as_confidence(confidence.map(decimal_point).to_arrow())
    if quoted := call_column(raw, rows, "quote_found"):
        truths = [{"true": True, "false": False}.get(text.casefold()) for text in quoted.texts]
        found["quote_found"] = pa.array(truths, pa.bool_()).take(quoted.codes)
    return found


def texts_of(raw: RawLabels, rows: IntArray, items: dict[str, Coded], labels: pa.Table) -> Texts:
    found = {"rationale": call_column(raw, rows, *REASON_COLUMNS), "quote": call_column(raw, rows, "quote")}
    reasons = {name: column for name, column in found.items() if column}

    def item_texts(ids: Sequence[str]) -> pa.Table:
        at = _is_in(items["item_id"].to_arrow(), ids)
        return pa.table({name: column.take(at).to_arrow() for name, column in items.items()})

    def label_texts(ids: Sequence[str]) -> pa.Table:
        at = _is_in(labels["item_id"], ids)
        table = labels.filter(at)
        for name, column in reasons.items():
            table = table.append_column(name, column.take(at).to_arrow())
        return table

    return Texts(item_texts, label_texts)


def _is_in(column: pa.ChunkedArray, ids: Sequence[str]) -> Mask:
    return as_ints(pc.is_in(column, pa.array(ids, pa.string())).combine_chunks().cast(pa.int8())) > 0
