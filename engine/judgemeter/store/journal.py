"""The journal: Arrow record batches, appended one frame at a time.

A frame is a mark, the payload's length and its CRC-32, then the batch as an Arrow IPC stream. The checksum is
needed because Arrow reads a zero-filled tail, as a power cut leaves it, without complaint.
"""

import os
import struct
import zlib
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa

from judgemeter.tables.formats.atomic import sync_folder

_MARK = b"\xf3JMJ"
_HEADER = struct.Struct("<4sQI")
_SEARCH_BYTES = 1 << 20


def frame(batch: pa.RecordBatch) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema) as writer:
        writer.write_batch(batch)
    payload = sink.getvalue()
    return b"".join((_HEADER.pack(_MARK, payload.size, zlib.crc32(payload)), payload))


class JournalFile:
    """Each writer creates a new file, so that nothing is appended after a half-written frame."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file = path.open("xb", buffering=0)
        sync_folder(path.parent)

    def append(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[self._file.write(rest) :]
        os.fsync(self._file.fileno())

    def close(self) -> None:
        self._file.close()


@dataclass
class JournalScan:
    """The intact frames of a journal. The file stays open, so they can be read even after compaction."""

    file: pa.NativeFile
    frames: list[tuple[int, int]] = field(default_factory=list)
    damaged: bool = False

    def read(self, place: int, columns: list[str] | None = None) -> pa.Table:
        """A frame is always read whole, whichever `columns` are wanted."""
        start, size = self.frames[place]
        return pa.ipc.open_stream(self.file.read_at(size, start)).read_all()


def scan(path: Path) -> JournalScan:
    """Finds the intact frames. A half-written last frame is ignored; other bad bytes set `damaged`."""
    found = JournalScan(pa.OSFile(str(path)))
    file, end = found.file, found.file.size()
    position: int | None = 0
    bad_from = None
    while position is not None and position < end:
        size = _whole_frame(file, position, end)
        if size is None:
            bad_from = position if bad_from is None else bad_from
            position = _next_mark(file, position + 1, end)
            continue
        found.damaged |= bad_from is not None
        found.frames.append((position + _HEADER.size, size))
        position, bad_from = position + _HEADER.size + size, None
    if bad_from is not None and not _is_torn(file, bad_from, end):
        found.damaged = True
    return found


def _header(file: pa.NativeFile, position: int) -> tuple[bytes, int, int]:
    return _HEADER.unpack(file.read_at(_HEADER.size, position).ljust(_HEADER.size, b"\xff"))


def _whole_frame(file: pa.NativeFile, position: int, end: int) -> int | None:
    mark, size, checksum = _header(file, position)
    start = position + _HEADER.size
    if mark != _MARK or not 0 < size <= end - start:
        return None
    return size if zlib.crc32(file.read_at(size, start)) == checksum else None


def _next_mark(file: pa.NativeFile, position: int, end: int) -> int | None:
    for start in range(position, end, _SEARCH_BYTES):
        place: int = file.read_at(_SEARCH_BYTES + len(_MARK), start).find(_MARK)
        if place >= 0:
            return start + place
    return None


def _is_torn(file: pa.NativeFile, position: int, end: int) -> bool:
    """A write that was cut off leaves a frame that runs past the end, or zeros up to the end."""
    mark, size, _ = _header(file, position)
    if end - position < _HEADER.size or (mark == _MARK and size > end - position - _HEADER.size):
        return True
    # A whole frame ends in Arrow's end-of-stream marker: four bytes of 0xff, then four zeros.
    return not any(file.read_at(8, end - 8))
