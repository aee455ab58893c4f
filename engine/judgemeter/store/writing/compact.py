"""Converts a closed journal to a Parquet file of the same name."""

import shutil
from contextlib import suppress
from functools import reduce
from pathlib import Path

import pyarrow as pa

from judgemeter.store.files import parquet_writer
from judgemeter.store.replies import ReplyFile
from judgemeter.store.rows import REPLY_SCHEMA, conform, widened
from judgemeter.tables.formats.atomic import replacing

_GROUP_BYTES = 4 << 20


def compact(path: Path) -> None:
    """Also rewrites a damaged Parquet file. A damaged original is kept as NAME.damaged."""
    source, target = ReplyFile(path), path.with_suffix(".parquet")
    pieces = [(piece, table.schema) for piece, table in source.pieces() if len(table)]
    # Columns that a later release added are kept.
    schema = reduce(widened, (own for _, own in pieces), REPLY_SCHEMA)
    with replacing(target) as draft:
        with parquet_writer(draft, schema) as writer:
            waiting: list[pa.Table] = []
            size = 0
            for piece, _ in pieces:
                waiting.append(conform(piece(None), schema))
                size += waiting[-1].get_total_buffer_size()
                if size >= _GROUP_BYTES:
                    writer.write_table(pa.concat_tables(waiting))
                    waiting, size = [], 0
            if waiting:
                writer.write_table(pa.concat_tables(waiting))
        if source.damaged:
            shutil.copyfile(path, path.with_name(f"{path.name}.damaged"))
    # Windows cannot remove a file that a reader has open. Readers prefer the Parquet file anyway.
    with suppress(OSError):
        if path != target:
            path.unlink()
        if not pieces:
            target.unlink()
