"""Writes a table to a file, completely or not at all."""

import gzip
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

import orjson
import pyarrow as pa
import pyarrow.compute as pc

from judgemeter.errors import InputError
from judgemeter.tables.cells import cell_text
from judgemeter.tables.formats.atomic import replacing
from judgemeter.tables.formats.rows import BATCH_ROWS, FileRow
from judgemeter.tables.schema import LABEL_SCHEMA, SAMPLE_FIELDS

# Cells that must read back exactly, whatever they start with.
_EXACT = (*LABEL_SCHEMA.names, *SAMPLE_FIELDS)
# The characters that start a formula in a spreadsheet (OWASP, "CSV Injection").
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_NUMBER = r"^[+-]?[0-9]+(\.[0-9]+)?$"


def table_format(path: Path) -> str:
    """`parquet`, `csv` or `jsonl`, by the file's name."""
    kind = path.name.lower().removesuffix(".gz").rpartition(".")[2]
    if kind not in ("parquet", "csv", "jsonl"):
        raise InputError(
            f"{path}: the name must end in .parquet, .csv or .jsonl, optionally followed by .gz."
        )
    return kind


@contextmanager
def writing(path: Path) -> Iterator[IO[bytes]]:
    """Open a stream that replaces `path` only once it is complete. A name ending in .gz is gzipped."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft, draft.open("xb") as stream:
            if path.suffix.lower() == ".gz":
                with gzip.GzipFile("", "wb", 6, stream, mtime=0) as packed:
                    yield cast(IO[bytes], packed)
            else:
                yield stream
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror or error}. Choose another place."
        ) from None


def write_table(
    batches: Iterable[pa.Table], path: str | os.PathLike[str], *, exact: Collection[str] = _EXACT
) -> None:
    """Write batches of one schema as Parquet, CSV or JSONL.

    In a CSV file, text that a spreadsheet would run as a formula gets a leading apostrophe, except in the
    columns named in `exact`: by default, ids and labels.
    """
    path = Path(path)
    kind = table_format(path)
    with writing(path) as stream:
        if kind == "parquet":
            _write_parquet(iter(batches), stream)
        elif kind == "csv":
            write_csv(batches, stream, exact=exact)
        else:
            for table in batches:
                for batch in table.to_batches(BATCH_ROWS):
                    write_jsonl(batch.to_pylist(), stream)


def write_jsonl(rows: Iterable[FileRow], stream: IO[bytes]) -> None:
    options = orjson.OPT_APPEND_NEWLINE | orjson.OPT_NON_STR_KEYS | orjson.OPT_PASSTHROUGH_DATETIME
    stream.write(b"".join(orjson.dumps(row, default=str, option=options) for row in rows))


def write_csv(batches: Iterable[pa.Table], stream: IO[bytes], *, exact: Collection[str] = _EXACT) -> None:
    from pyarrow import csv

    for number, table in enumerate(batches):
        names = pa.array(table.column_names, pa.string())
        columns = [
            _flat(column) if name in exact else _escape_formulas(_flat(column))
            for name, column in zip(table.column_names, table.columns, strict=True)
        ]
        header = [
            n if n in exact else d
            for n, d in zip(table.column_names, _escape_formulas(names).to_pylist(), strict=True)
        ]
        sink = pa.BufferOutputStream()
        # For a table that starts with an empty chunk, Arrow writes stray memory into the file.
        whole = pa.Table.from_arrays(columns, header).combine_chunks()
        csv.write_csv(whole, sink, csv.WriteOptions(include_header=not number))
        stream.write(sink.getvalue())


def _write_parquet(batches: Iterator[pa.Table], stream: IO[bytes]) -> None:
    import pyarrow.parquet as pq

    first = next(batches, None)
    first = LABEL_SCHEMA.empty_table() if first is None else first
    with pq.ParquetWriter(stream, first.schema, compression="zstd") as writer:
        writer.write_table(first)
        for table in batches:
            writer.write_table(table.cast(first.schema))


def _flat(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_nested(column.type):
        return pa.chunked_array([list(map(cell_text, column.to_pylist()))], pa.string())
    return column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column


def _escape_formulas(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if column.type not in (pa.string(), pa.large_string()):
        return column
    risky = pc.and_not(pc.match_substring_regex(column, _FORMULA), pc.match_substring_regex(column, _NUMBER))
    return pc.if_else(risky, pc.utf8_replace_slice(column, 0, 0, "'"), column)
