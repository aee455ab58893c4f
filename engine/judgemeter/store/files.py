"""Writing files so that a crash leaves either the old one or the new one."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from judgemeter.errors import StorageError


def sync_folder(folder: Path) -> None:
    """Makes a new name durable. Windows and some network disks cannot, and need not."""
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def sync_file(file: Path) -> None:
    with file.open("rb+") as handle:
        os.fsync(handle.fileno())


@contextmanager
def replacing(file: Path) -> Iterator[Path]:
    """Yields a draft's path; on success the draft takes the place of `file` in one step."""
    draft = file.with_name(f".{file.name}.{secrets.token_hex(4)}.draft")
    try:
        yield draft
        sync_file(draft)
        draft.replace(file)
        sync_folder(file.parent)
    finally:
        draft.unlink(missing_ok=True)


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
