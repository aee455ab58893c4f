"""The store's Parquet settings, and what its file errors mean."""

import os
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from judgemeter.errors import StorageError


def parquet_writer(file: Path, schema: pa.Schema) -> pq.ParquetWriter:
    return pq.ParquetWriter(
        file,
        schema,
        compression="zstd",
        use_dictionary=False,
        write_statistics=False,
        write_page_checksum=True,
    )


def write_parquet(file: Path, table: pa.Table) -> None:
    with parquet_writer(file, table.schema) as writer:
        writer.write_table(table)


def open_parquet(file: Path) -> pq.ParquetFile:
    return pq.ParquetFile(file, page_checksum_verification=True, pre_buffer=False)


def is_damage(error: Exception) -> bool:
    """Arrow reports bad bytes as an OSError too, but without the number that a fault of the system has."""
    return not isinstance(error, MemoryError) and getattr(error, "errno", None) is None


def cannot_write(folder: Path, error: OSError) -> StorageError:
    reason = os.strerror(error.errno) if error.errno else str(error)
    return StorageError(f"{folder} cannot be written: {reason}. Free some space, then run the same command.")
