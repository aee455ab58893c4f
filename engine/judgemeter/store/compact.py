"""A closed journal becomes a Parquet file of the same name."""

import shutil
from contextlib import suppress
from pathlib import Path

import pyarrow as pa

from judgemeter.store.files import parquet_writer
from judgemeter.store.replies import ReplyFile
from judgemeter.store.rows import REPLY_SCHEMA
from judgemeter.tables.atomic import replacing

_GROUP_BYTES = 4 << 20


def compact(path: Path) -> None:
    """Also mends a damaged Parquet file. A damaged original is kept under another name."""
    source, target = ReplyFile(path), path.with_suffix(".parquet")
    rows = 0
    with replacing(target) as draft:
        with parquet_writer(draft, REPLY_SCHEMA) as writer:
            waiting: list[pa.Table] = []
            size = 0
            for _, table in source.pieces(REPLY_SCHEMA.names):
                waiting.append(table)
                rows, size = rows + len(table), size + table.get_total_buffer_size()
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
        if not rows:
            target.unlink()
