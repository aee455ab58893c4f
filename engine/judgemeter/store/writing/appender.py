"""Appends replies to the journal. If the disk fills up, it finds other room for the remaining replies."""

import os
import secrets
import shutil
import tempfile
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

import pyarrow as pa

from judgemeter.errors import StorageError
from judgemeter.store.files import cannot_write
from judgemeter.store.journal import JournalFile, frame
from judgemeter.store.shard import Shard
from judgemeter.tables.formats.atomic import replacing

# Disk space held back for the calls that are in flight when the disk fills.
_RESERVE_BYTES = 8 << 20


def _spill_folder(journal: Path) -> Path:
    return Path(tempfile.gettempdir(), f"judgemeter-{journal.stem}")


def fetch_spilled(folder: Path) -> None:
    """Moves back the replies that an earlier command left in the temporary folder when the disk was full."""
    for spill in map(_spill_folder, list(folder.glob("*.journal"))):
        for path in spill.glob("*.journal"):
            with replacing(folder / path.name) as draft:
                shutil.copyfile(path, draft)
            path.unlink()
        with suppress(OSError):
            spill.rmdir()


class Appender:
    def __init__(self, folder: Path, shard: Shard) -> None:
        self._folder, self._shard = folder, shard
        self._path = self._new_path(folder)
        self._journal: JournalFile | None = None
        self._reserve: IO[bytes] | None = None
        self._fault: OSError | None = None
        self._unwritten: list[pa.RecordBatch] = []

    @property
    def full(self) -> bool:
        """Whether a write has failed. No further call should then be made."""
        return self._fault is not None

    def open(self) -> None:
        """Called before the first call is paid for, so that an unwritable folder costs nothing."""
        if self._journal is not None:
            return
        self._journal = JournalFile(self._path)
        with suppress(OSError):
            self._reserve = tempfile.TemporaryFile(dir=self._folder, buffering=0)  # noqa: SIM115
            # Random bytes, because zeros would take no space on a compressing file system.
            self._reserve.write(os.urandom(min(_RESERVE_BYTES, shutil.disk_usage(self._folder).free // 2)))

    def append(self, batch: pa.RecordBatch) -> None:
        """Writes and syncs the batch. After a failed write, batches stay in memory until `close`."""
        if self._fault is None:
            try:
                self.open()
                assert self._journal is not None
                self._journal.append(frame(batch))
                return
            except OSError as error:
                self._fault = error
        self._unwritten.append(batch)

    def close(self) -> None:
        """If a write failed, saves the remaining replies where it can and then raises StorageError."""
        for file in (self._journal, self._reserve):
            if file is not None:
                file.close()
        self._journal = self._reserve = None
        if self._fault is None or not self._unwritten:
            return
        message = str(cannot_write(self._folder.parent, self._fault))
        if self._save_rest(self._folder):
            raise StorageError(f"{message} Every reply is saved.")
        with suppress(OSError):
            elsewhere = _spill_folder(self._path)
            elsewhere.mkdir(mode=0o700)
            if self._save_rest(elsewhere):
                raise StorageError(f"{message} The last replies wait in {elsewhere} for that command.")
        lost = sum(map(len, self._unwritten))
        raise StorageError(f"{message} {lost:,} replies could not be saved and will be asked for again.")

    def _save_rest(self, folder: Path) -> bool:
        """Writes each batch to its own file, halving those that do not fit in case file size is limited."""
        while self._unwritten:
            batch, path = self._unwritten.pop(), self._new_path(folder)
            try:
                with closing(JournalFile(path)) as journal:
                    journal.append(frame(batch))
            except OSError:
                with suppress(OSError):
                    path.unlink()
                half = len(batch) // 2
                self._unwritten += [batch[:half], batch[half:]] if half else [batch]
                if not half:
                    return False
        return True

    def _new_path(self, folder: Path) -> Path:
        moment = datetime.now(UTC).strftime("%Y%m%dT%H%M%S%f")
        return folder / f"{moment}.{self._shard.name}.{secrets.token_hex(4)}.journal"
