"""Converts a closed journal to a Parquet file of the same name."""

import shutil
from contextlib import suppress
from functools import reduce
from pathlib import Path

from judgemeter.store.files import parquet_writer
from judgemeter.store.reply_files import ReplyFile
from judgemeter.store.rows import REPLY_SCHEMA, conform, widened
from judgemeter.tables.formats.atomic import replacing


def compact(path: Path) -> None:
    """Also rewrites a damaged Parquet file. A damaged original is kept as NAME.damaged."""
    source, target = ReplyFile(path), path.with_suffix(".parquet")
    pieces = [(piece, table.schema) for piece, table in source.pieces() if len(table)]
    # Columns that a later release added are kept.
    schema = reduce(widened, (own for _, own in pieces), REPLY_SCHEMA)
    with replacing(target) as draft:
        with parquet_writer(draft, schema) as writer:
            for piece, _ in pieces:
                writer.write_table(conform(piece(None), schema).combine_chunks())
        if source.damaged:
            shutil.copyfile(path, path.with_name(f"{path.name}.damaged"))
    # Windows cannot remove a file that a reader has open. Readers prefer the Parquet file anyway.
    with suppress(OSError):
        if path != target:
            path.unlink()
        if not pieces:
            target.unlink()
