"""Opens a user's file: detects its format and encoding from its bytes, and unpacks gzip."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Literal, cast

from judgemeter.errors import InputError, did_you_mean
from judgemeter.results.notice import Notice
from judgemeter.tables.formats.encoding import find_encoding
from judgemeter.tables.formats.limits import MB, check_document, check_unpacked

Kind = Literal["delimited", "json", "parquet", "workbook", "archive"]

_FOREIGN = {
    b"%PDF": "a PDF",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"BZh9": "packed with bzip2",
    b"\xfd7zXZ": "packed with xz",
    b"\x28\xb5\x2f\xfd": "packed with zstd",
    b"ARROW1": "an Arrow IPC file",
    b"SQLite format": "a database",
    b"version https://git-lfs": "a Git LFS pointer (run `git lfs pull`)",
}
FORMATS = "Give CSV, TSV, JSONL, JSON, Parquet or xlsx, plain or gzipped."
_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[\[{\]])')
_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}


@dataclass(frozen=True)
class File:
    path: Path
    kind: Kind
    gzipped: bool
    encoding: str = "utf-8"
    notices: tuple[Notice, ...] = ()
    # The sheet to read, where a workbook has several tables.
    worksheet: str | None = None

    def __str__(self) -> str:
        return str(self.path)

    @property
    def large(self) -> bool:
        """Whether the file is large enough to repay the time that Arrow's readers take to start."""
        return self.path.stat().st_size * (16 if self.gzipped else 1) > MB

    def binary(self) -> IO[bytes]:
        return cast(IO[bytes], gzip.open(self.path)) if self.gzipped else self.path.open("rb")

    def text(self, newline: str | None = "") -> IO[str]:
        """Open the file as text, with its line ends unchanged unless `newline` is None."""
        stream = io.TextIOWrapper(self.binary(), self.encoding, newline=newline)
        # With the default of 8 kB, long lines take three times as long to read.
        stream._CHUNK_SIZE = 1 << 16  # type: ignore[attr-defined]
        return stream

    def whole(self) -> bytes:
        parts = []
        size = 0
        for chunk in _chunks(self):
            size += len(chunk)
            check_document(size, str(self))
            parts.append(chunk)
        return b"".join(parts)


def open_file(path: Path) -> File:
    _check_readable(path)
    with path.open("rb") as stream:
        gzipped = stream.read(2) == b"\x1f\x8b"
    file = File(path, "delimited", gzipped)
    head = next(_chunks(file), b"")
    if head.startswith(b"PAR1"):
        return File(path, "parquet", gzipped)
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        return File(path, "workbook", gzipped)
    if head.startswith(b"PK\x03\x04"):
        with open_archive(file) as archive:
            sheets = any(name.startswith("xl/") or name == "content.xml" for name in archive.namelist())
        return File(path, "workbook" if sheets else "archive", gzipped)
    for mark, what in _FOREIGN.items():
        if head.startswith(mark):
            raise InputError(f"{path} is {what}, not a table. {FORMATS}")
    encoding, guessed = find_encoding(partial(_chunks, file), str(path))
    start = head[:4096].decode(encoding, "ignore")
    if "\0" in start[:64]:
        raise InputError(f"{path} is not text, or is damaged. {FORMATS}")
    named_json = bool(_JSON_SUFFIXES & {suffix.lower() for suffix in path.suffixes[-1 - gzipped :]})
    notice = Notice("encoding_guessed", f"{path} is not UTF-8 and was read as {encoding}. Save it as UTF-8.")
    kind: Kind = "json" if named_json or _JSON_START.match(start) else "delimited"
    return File(path, kind, gzipped, encoding, (notice,) if guessed else ())


@contextmanager
def open_archive(file: File) -> Iterator[zipfile.ZipFile]:
    """Open a zip file, checking its size. Any damage found while it is open raises an InputError."""
    try:
        with zipfile.ZipFile(io.BytesIO(file.whole()) if file.gzipped else file.path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
            check_unpacked(unpacked, file.path.stat().st_size, str(file))
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise damaged(file, error) from None


def damaged(file: object, error: BaseException) -> InputError:
    cause = " ".join(str(error).split())[:200].rstrip(".")
    return InputError(f"{file} is damaged or cut short ({cause}). Save or copy it again.")


def _check_readable(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file in it.")
    if not path.exists():
        beside = [other.name for other in path.parent.iterdir()][:2000] if path.parent.is_dir() else []
        raise InputError(f"{path}: no such file.{did_you_mean(path.name, beside) or ' Check the path.'}")
    if not path.is_file():
        raise InputError(f"{path} is a pipe or a device, which cannot be read twice. Save it to a file.")
    try:
        path.open("rb").close()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check that you may read it.") from None


def _chunks(file: File) -> Iterator[bytes]:
    packed, size = file.path.stat().st_size, 0
    try:
        with file.binary() as stream:
            while chunk := stream.read(MB):
                size += len(chunk)
                check_unpacked(size, packed, str(file))
                yield chunk
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise damaged(file, error) from None
