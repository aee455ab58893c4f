"""Adds to a run's export the computed rows, the design weights and the columns of checklists."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from judgemeter.sources.computed.cells import among
from judgemeter.sources.load import load_sources
from judgemeter.store.label_rows import StoredRun
from judgemeter.store.reader import export_tables
from judgemeter.store.rows import conform
from judgemeter.tables.labels.stack import merge_items
from judgemeter.tables.roles import with_role_column
from judgemeter.tables.schema import (
    CHECKLIST_CLUSTER,
    CHECKLIST_COLUMNS,
    CHECKLIST_ITEM,
    HELD_OUT,
    PART,
    RATER_ROLE,
    SAMPLE_FIELDS,
    SCORE,
    WEIGHT,
)
from judgemeter.tables.scores import exported_scores


def export_with_computed(run: StoredRun, path: Path) -> Iterator[pa.Table]:
    """The run's own rows and then the computed ones, each with its item's design weight, if any."""
    if not run.manifest.derived and not run.manifest.spec["items"].get("each"):
        known = [run.inputs.table(name) for name in ("metadata", "human_items") if run.inputs.has(name)]
        design = _design_columns(merge_items(known), run.manifest.design.sample_weight)
        yield from (_with_design(table, design) for table in export_tables(run))
        return
    dataset = load_sources([path])
    design = _design_columns(dataset.items, dataset.design.sample_weight)
    rows = dataset.labels.filter(pc.invert(among(dataset.labels["criterion"], run.manifest.scales)))
    items, cluster = dataset.items, dataset.design.cluster
    sources = {name: name for name in CHECKLIST_COLUMNS if name in items.column_names}
    if sources and cluster and cluster != CHECKLIST_ITEM and cluster in items.column_names:
        sources[CHECKLIST_CLUSTER] = cluster

    def field(table: pa.Table, name: str) -> pa.ChunkedArray:
        return items[name].take(pc.index_in(table["item_id"], items["item_id"].combine_chunks()))

    def with_item_columns(table: pa.Table) -> pa.Table:
        for name, source in sources.items():
            table = table.append_column(name, field(table, source))
        return _with_design(table, design)

    for table in export_tables(run):
        if SCORE in rows.column_names and SCORE not in table.column_names:
            table = exported_scores(table.append_column(SCORE, pa.nulls(len(table), pa.float64())), {})
        yield with_item_columns(table)
    if RATER_ROLE in table.column_names:
        rows = with_role_column(rows, dataset.judges)
    if PART in table.column_names:
        rows = rows.append_column(PART, pc.if_else(pc.equal(field(rows, PART), HELD_OUT), HELD_OUT, None))
    yield with_item_columns(conform(rows, table.schema))


def _design_columns(items: pa.Table, weight: str | None) -> pa.Table | None:
    """The items' ids and the columns without which a report on the export would be unweighted."""
    weight = weight or WEIGHT
    if weight not in items.column_names or items[weight].null_count == len(items):
        return None
    names = [name for name in SAMPLE_FIELDS if name in items.column_names and weight == WEIGHT]
    columns = {"item_id": items["item_id"], WEIGHT: items[weight]} | {name: items[name] for name in names}
    return pa.table(columns).combine_chunks()


def _with_design(rows: pa.Table, design: pa.Table | None) -> pa.Table:
    if design is None:
        return rows
    own = design.take(pc.index_in(rows["item_id"], design["item_id"].chunk(0))).drop_columns("item_id")
    columns = {name: table[name] for table in (rows, own) for name in table.column_names}
    return pa.table(columns)
