"""Parquet files and tables in memory, as Arrow batches."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

import orjson
import pyarrow as pa

from judgemeter.errors import InputError
from judgemeter.tables.cells import cell_text, name_key
from judgemeter.tables.formats.files import File, damaged
from judgemeter.tables.formats.header import column_names
from judgemeter.tables.formats.limits import MAX_ITEM_BYTES, MB, check_unpacked, too_large
from judgemeter.tables.formats.rows import BATCH_BYTES, BATCH_ROWS, FileRow, RowBatch

_LABEL_BATCH_ROWS = 1 << 18


def arrow_table(frame: Any) -> pa.Table | None:
    """An Arrow table, or a pandas or Polars frame as one; None for anything else."""
    if isinstance(frame, pa.Table):
        return frame
    if hasattr(frame, "iloc") and hasattr(frame, "columns"):
        return _from_pandas(frame)
    if hasattr(frame, "collect") and hasattr(frame, "collect_schema"):
        frame = frame.collect()
    return pa.table(frame) if hasattr(frame, "__arrow_c_stream__") else None


def parquet_batches(file: File, *, coded: bool = False, skip: Collection[str] = ()) -> Iterator[pa.Table]:
    """Read a Parquet file. With `coded`, batches are large and their text stays dictionary-encoded."""
    import pyarrow.parquet as pq

    try:
        source = pa.BufferReader(file.whole()) if file.gzipped else file.path
        with pq.ParquetFile(source) as plain:
            meta, schema = plain.metadata, plain.schema_arrow
        groups = [meta.row_group(i) for i in range(meta.num_row_groups)]
        unpacked = sum(group.total_byte_size for group in groups)
        check_unpacked(max(unpacked, meta.num_rows), file.path.stat().st_size, str(file))
        names = [name for name in schema.names if name_key(name) not in skip]
        # A long text that many rows share is stored once; read plainly, each row would get a copy.
        texts = [field.name for field in schema if field.type in (pa.string(), pa.large_string())]
        shared = texts if coded else _repeated(groups, texts)
        fitting = max(1, BATCH_BYTES * meta.num_rows // max(unpacked, 1))
        size = _LABEL_BATCH_ROWS if coded else min(BATCH_ROWS, fitting)
        with pq.ParquetFile(source, read_dictionary=shared, buffer_size=MB, pre_buffer=False) as parquet:
            for batch in parquet.iter_batches(size, columns=names, use_threads=False):
                batch.validate(full=True)
                yield pa.Table.from_batches([batch])
    except (pa.ArrowException, OSError, ValueError, KeyError) as error:
        raise damaged(file, error) from None


def with_class_names(rows: list[FileRow], source: Any) -> list[FileRow]:
    """Hugging Face saves a class as its number, and lists the names in the Parquet file's metadata."""
    if not isinstance(source, File) or source.kind != "parquet":
        return rows
    import pyarrow.parquet as pq

    schema = pq.read_schema(pa.BufferReader(source.whole()) if source.gzipped else source.path)
    about = orjson.loads((schema.metadata or {}).get(b"huggingface", b"{}"))
    for name, feature in about.get("info", {}).get("features", {}).items():
        if isinstance(feature, dict) and feature.get("_type") == "ClassLabel":
            # Argilla gives a missing suggestion a class of its own, which is saved under the name None.
            names = {at: text for at, text in enumerate(feature["names"]) if text != "None"}
            for row in rows:
                row[name] = names.get(row[name])
    return rows


def parquet_rows(file: File) -> Iterator[RowBatch]:
    return table_rows(parquet_batches(file), str(file))


def table_rows(tables: Iterable[pa.Table], name: str) -> Iterator[RowBatch]:
    done = 0
    for table in tables:
        table = table.rename_columns(column_names(table.column_names, name))
        for start in range(0, table.num_rows, BATCH_ROWS):
            for part in _parts(table.slice(start, BATCH_ROWS), name, done):
                try:
                    rows = _in_microseconds(part).to_pylist()
                except (ValueError, OverflowError, KeyError) as error:
                    raise damaged(name, error) from None
                yield RowBatch(rows, range(done + 1, done + len(rows) + 1), f"{name}, row")
                done += len(rows)


def _parts(table: pa.Table, name: str, done: int) -> Iterator[pa.Table]:
    """`table` in slices whose rows fit one batch."""
    size = sum(_plain_size(chunk) for column in table.columns for chunk in column.chunks)
    if table.num_rows > 1 and size > 2 * BATCH_BYTES:
        half = table.num_rows // 2
        yield from _parts(table.slice(0, half), name, done)
        yield from _parts(table.slice(half), name, done + half)
    elif size > MAX_ITEM_BYTES:
        raise too_large(f"{name}, row {done + 1}")
    else:
        yield table


def _plain_size(array: pa.Array) -> int:
    import pyarrow.compute as pc

    if pa.types.is_string_view(array.type):
        array = array.cast(pa.large_string())
    if pa.types.is_dictionary(array.type) and array.type.value_type in (pa.string(), pa.large_string()):
        return int(pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0)
    try:
        return int(array.nbytes)
    except pa.ArrowException:
        return 0


def _repeated(groups: list[Any], texts: list[str]) -> list[str]:
    """The text columns that are small on disk, and so safe to hold as a dictionary."""
    large = {
        column.path_in_schema
        for group in groups
        for column in map(group.column, range(group.num_columns))
        if column.total_uncompressed_size > 4 * MB
    }
    return [name for name in texts if name not in large]


def _from_pandas(frame: Any) -> pa.Table:
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index(drop=all(name in frame.columns for name in frame.index.names))
    elif frame.index.dtype.kind not in "iu":
        frame = frame.reset_index(names="Unnamed: 0")
    columns = []
    for at in range(frame.shape[1]):
        series = frame.iloc[:, at]
        try:
            columns.append(pa.array(series, from_pandas=True))
        except (pa.ArrowException, OverflowError):  # Values of several types in one column.
            cells = [None if gap else cell_text(v) for v, gap in zip(series, series.isna(), strict=True)]
            columns.append(pa.array(cells, pa.string()))
        except UnicodeError:
            raise InputError(f'the table, column "{series.name}": some text is not valid Unicode.') from None
    names = [":".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in frame.columns]
    return pa.Table.from_arrays(columns, names)


def _in_microseconds(table: pa.Table) -> pa.Table:
    """Drop nanoseconds, which Python's times cannot hold and Arrow will not drop by itself."""
    for place, field in enumerate(table.schema):
        if getattr(field.type, "unit", None) == "ns":
            kind = pa.duration("us") if pa.types.is_duration(field.type) else pa.time64("us")
            kind = pa.timestamp("us", field.type.tz) if pa.types.is_timestamp(field.type) else kind
            table = table.set_column(place, field.name, table[place].cast(kind, safe=False))
    return table
