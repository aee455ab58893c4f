"""Converts a closed journal to a Parquet file of the same name."""

import shutil
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from judgemeter.store.files import parquet_writer
from judgemeter.store.reply_files import ReplyFile
from judgemeter.store.rows import REPLY_SCHEMA, conform, widened
from judgemeter.tables.formats.atomic import replacing


def compact(path: Path) -> None:
    """Also rewrites a damaged Parquet file. A damaged original is kept as NAME.damaged."""
    source, target = ReplyFile(path), path.with_suffix(".parquet")
    with replacing(target) as draft:
        schema: pa.Schema | None = REPLY_SCHEMA
        while schema is not None:
            schema = _copy(source, draft, schema)
        is_empty = not pq.read_metadata(draft).num_rows
        if source.damaged:
            shutil.copyfile(path, path.with_name(f"{path.name}.damaged"))
    # Windows cannot remove a file that a reader has open. Readers prefer the Parquet file anyway.
    with suppress(OSError):
        if path != target:
            path.unlink()
        if is_empty:
            target.unlink()


def _copy(source: ReplyFile, draft: Path, schema: pa.Schema) -> pa.Schema | None:
    """Stops at columns that a later release added, and returns the schema with which to start again."""
    with parquet_writer(draft, schema) as writer:
        for _, table in source.pieces():
            if len(wider := widened(schema, table.schema)) > len(schema):
                return wider
            if len(table):
                writer.write_table(conform(table, schema).combine_chunks())
    return None
