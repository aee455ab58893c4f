"""Joins item metadata to the labels, and checks the columns that the sampling design names."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from judgemeter.errors import InputError, did_you_mean, excerpt
from judgemeter.results.notice import Notice
from judgemeter.spec.model import Items
from judgemeter.spec.scale import label_number
from judgemeter.tables.cells import decimal_point, find_name, listed
from judgemeter.tables.coded import Coded, first_true
from judgemeter.tables.dataset import Dataset, Texts
from judgemeter.tables.facts import Fact, SampleCoverage, WeightsEdited
from judgemeter.tables.formats.files import File
from judgemeter.tables.formats.records import TableLike, name_of, on_worksheet, opened
from judgemeter.tables.formats.workbook import read_sheets
from judgemeter.tables.items.entries import read_entries
from judgemeter.tables.items.metadata import MetadataBuilder, length_name, text_table
from judgemeter.tables.items.sample_hash import parse_sample_hash, sample_hash
from judgemeter.tables.labels.matching import unmatched_ids
from judgemeter.tables.labels.stack import merge_items, merge_texts, with_weights
from judgemeter.tables.schema import (
    CHECKLIST_COLUMNS,
    CHECKLIST_ITEM,
    LABEL_SCHEMA,
    PART,
    SAMPLE_COLUMNS,
    SAMPLE_FIELDS,
    SAMPLE_HASH,
)


def with_shared_worksheet(items: TableLike, title: str | None) -> TableLike:
    """The opened items. `--worksheet` may be meant for a label file, so they need not have that sheet."""
    source = opened(items)
    is_workbook = isinstance(source, File) and source.kind == "workbook"
    return (
        on_worksheet(source, title)
        if title and is_workbook and find_name(read_sheets(source), title)
        else source
    )


def join_items(dataset: Dataset, items: TableLike, described: Items | None, keep: Collection[str]) -> Dataset:
    """Adds an items file's fields and text to the items that have labels."""
    source = opened(items)
    builder = MetadataBuilder(keep)
    notices: list[Notice] = []
    for batch in read_entries(source, described):
        builder.add(batch)
        notices += batch.notices
    table, ids = builder.finish(), dataset.items["item_id"]
    table = table.drop_columns(
        [name for name in {*keep} - {"item_id"} if table[name].null_count == len(table)]
    )
    known = dataset.items
    if CHECKLIST_ITEM in known.column_names:
        ids = ids.filter(pc.not_equal(ids, known[CHECKLIST_ITEM]).fill_null(True))
        if CHECKLIST_ITEM in table.column_names:
            # The items file has the current points, and an export those of its run.
            current = table.select(["item_id", *CHECKLIST_COLUMNS]).filter(pc.is_in(table["item_id"], ids))
            known = merge_items([known.select(["item_id"]), current, known])
        elif not pc.any(pc.is_in(ids, table["item_id"])).as_py():
            table = _by_entry(table, known)
    notices += unmatched_ids(ids, "the labels", table["item_id"], name_of(source))

    def item_texts(wanted: Sequence[str]) -> pa.Table:
        asked = set(wanted)
        pairs = (
            pair
            for batch in read_entries(source, described)
            for pair in zip(batch.ids, batch.rows, strict=True)
        )
        found = {item: row for item, row in pairs if item in asked}
        return text_table(list(found.values()), list(found))

    texts = Texts(item_texts, lambda _: LABEL_SCHEMA.empty_table())
    joined = replace(
        dataset,
        items=merge_items([known, table.filter(pc.is_in(table["item_id"], ids))]),
        texts=merge_texts([dataset.texts, texts]),
    )
    return with_weights(joined.with_facts(*notices))


def _by_entry(items: pa.Table, entries: pa.Table) -> pa.Table:
    """The fields of each entry's item, where no spec says how to split the items."""
    at = pc.index_in(entries[CHECKLIST_ITEM], items["item_id"].combine_chunks())
    return items.take(at).set_column(0, "item_id", entries["item_id"]).filter(pc.is_valid(at))


def with_column(dataset: Dataset, name: str, purpose: str) -> Dataset:
    """Makes sure that the item metadata has the column `name`, even if it is long text or differs in case."""
    items = dataset.items
    spelled = find_name(items.column_names, name)
    if spelled == name:
        return dataset
    if spelled is not None:
        return replace(dataset, items=items.append_column(name, items[spelled]))
    if length_name(name) in items.column_names and dataset.texts:
        texts = dataset.texts.items(items["item_id"].to_pylist())
        if name in texts.column_names:
            return replace(dataset, items=merge_items([items, texts.select(["item_id", name])]))
    known = items.column_names[1:]
    hint = did_you_mean(name, known) or (f" They have: {listed(known)}." if known else "")
    raise InputError(
        f'The items have no column "{name}" to use as '
        f"{purpose}.{hint or ' Give the items file with --items.'}"
    )


def checked_weights(dataset: Dataset) -> Dataset:
    """Weights must be numbers above zero. Also records whether a frozen sample was changed."""
    name, items = dataset.design.sample_weight, dataset.items
    if name is None or name not in items.column_names:
        return dataset
    weights = Coded.from_arrow(items[name]).trimmed().map(decimal_point)
    row = first_true(weights.where(lambda text: bool(text) and (label_number(text) or 0) <= 0))
    if row is not None:
        raise InputError(
            f'The item "{excerpt(items["item_id"][row].as_py())}" has the {name} '
            f'"{excerpt(weights.at(row), 40)}". '
            "A weight is a number above zero: the items in its stratum, divided by those drawn."
        )
    items = items.set_column(items.column_names.index(name), name, weights.to_arrow())
    return replace(dataset, items=items).with_facts(*_sample_facts(items))


def _sample_facts(items: pa.Table) -> list[Fact]:
    if not set(SAMPLE_COLUMNS) <= set(items.column_names):
        return []
    if PART not in items.column_names:
        items = items.append_column(PART, pa.nulls(len(items), pa.string()))
    if CHECKLIST_ITEM in items.column_names:
        # A sample draws whole items, and each has a row beside those of its entries.
        items = items.filter(pc.equal(items["item_id"], items[CHECKLIST_ITEM]))
    rows = items.select(["item_id", *SAMPLE_FIELDS]).filter(items[SAMPLE_HASH].is_valid())
    edited = []
    counts: dict[tuple[int, str], int] = {}
    for item, weight, stratum, row_hash, part in zip(*rows.to_pydict().values(), strict=True):
        drawn = parse_sample_hash(row_hash)
        if drawn is None or row_hash != sample_hash(*drawn, weight or "", stratum or "", part):
            edited.append(item)
        else:
            counts[drawn] = counts.get(drawn, 0) + 1
    if edited:
        return [WeightsEdited(tuple(edited))]
    return [SampleCoverage(count, size) for (size, _), count in counts.items()]
