"""How the store reads and writes Parquet, and how it tells damaged files from system errors."""

import base64
import hashlib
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
        # A page ends only between batches of values, and large pages leave holes in the heap.
        write_batch_size=64,
        data_page_size=1 << 18,
    )


def open_parquet(file: Path, footer: pq.FileMetaData | None = None) -> pq.ParquetFile:
    """`footer` is the metadata of an earlier opening, which is slow to read in a large file."""
    return pq.ParquetFile(file, metadata=footer, page_checksum_verification=True, pre_buffer=False)


def check_column_names(file: pq.ParquetFile) -> None:
    """The footer has no checksum, but Arrow writes the names twice. A damaged name must not read as null."""
    if copy := (file.metadata.metadata or {}).get(b"ARROW:schema"):
        names = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(copy))).names
        if names != file.schema_arrow.names:
            raise ValueError("a column's name is damaged")


def sha256_of(file: Path) -> str:
    with file.open("rb", buffering=0) as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def is_damage(error: Exception) -> bool:
    """Arrow reports bad bytes as an OSError too, but only an error of the system has an errno."""
    return not isinstance(error, MemoryError) and getattr(error, "errno", None) is None


def cannot_write(folder: Path, error: OSError) -> StorageError:
    reason = os.strerror(error.errno) if error.errno else str(error)
    return StorageError(f"{folder} cannot be written: {reason}. Free some space, then run the same command.")
