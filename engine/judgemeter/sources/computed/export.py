"""Adds computed rows to a run's export, with the columns that tie an entry to its item."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from judgemeter.sources.computed.cells import among
from judgemeter.sources.load import load_sources
from judgemeter.store.label_rows import StoredRun
from judgemeter.store.reader import export_tables
from judgemeter.store.rows import conform
from judgemeter.tables.roles import with_role_column
from judgemeter.tables.schema import (
    CHECKLIST_CLUSTER,
    CHECKLIST_COLUMNS,
    CHECKLIST_ITEM,
    HELD_OUT,
    PART,
    RATER_ROLE,
    SCORE,
)
from judgemeter.tables.scores import exported_scores


def export_with_computed(run: StoredRun, path: Path) -> Iterator[pa.Table]:
    """The run's own rows, and after them the computed ones."""
    if not run.manifest.derived and not run.manifest.spec["items"].get("each"):
        yield from export_tables(run)
        return
    dataset = load_sources([path])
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
        return table

    for table in export_tables(run):
        if SCORE in rows.column_names and SCORE not in table.column_names:
            table = exported_scores(table.append_column(SCORE, pa.nulls(len(table), pa.float64())), {})
        yield with_item_columns(table)
    if RATER_ROLE in table.column_names:
        rows = with_role_column(rows, dataset.judges)
    if PART in table.column_names:
        rows = rows.append_column(PART, pc.if_else(pc.equal(field(rows, PART), HELD_OUT), HELD_OUT, None))
    yield with_item_columns(conform(rows, table.schema))
