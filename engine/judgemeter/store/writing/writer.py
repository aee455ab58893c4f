"""A run directory, opened for writing by one shard."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from judgemeter.errors import InputError
from judgemeter.store.files import cannot_write
from judgemeter.store.inputs import InputsDraft
from judgemeter.store.manifest import MANIFEST, Manifest, NewerFormatError, read_manifest, write_manifest
from judgemeter.store.origins import with_history
from judgemeter.store.replies import Replies
from judgemeter.store.reply_files import REPLIES, reply_files
from judgemeter.store.shard import Shard
from judgemeter.store.writing.appender import Appender, fetch_spilled
from judgemeter.store.writing.compact import compact
from judgemeter.store.writing.locks import Locks
from judgemeter.tables.formats.atomic import sync_folder


class RunWriter:
    def __init__(self, folder: Path, shard: Shard, locks: Locks) -> None:
        self.folder, self.shard, self._locks = folder, shard, locks
        self.appender = Appender(folder / REPLIES, shard)
        self.draft = InputsDraft(folder / f".draft-{shard.name}")

    def with_history(self, manifest: Manifest) -> Manifest:
        return with_history(manifest, _stored_manifest(self.folder))

    def commit(self, manifest: Manifest) -> None:
        """Puts the drafted inputs into effect. The manifest is written last, so a crash changes nothing."""
        manifest = replace(manifest, inputs=self.draft.seal())
        inputs = self.folder / manifest.inputs
        with self._locks.turn():
            old = _stored_manifest(self.folder)
            if old and self._locks.other_writers() and not old.same_calls(manifest):
                raise InputError(
                    f"{self.folder}: another shard is running with a different spec or items. "
                    "Give every shard the same files, or wait for it."
                )
            inputs.mkdir(exist_ok=True)
            for path in self.draft.folder.iterdir():
                # Windows cannot replace a file that a reader has open; its content is the same.
                with suppress(PermissionError):
                    path.replace(inputs / path.name)
            sync_folder(inputs)
            (self.folder / REPLIES).mkdir(exist_ok=True)
            write_manifest(self.folder, with_history(manifest, old))
            for other in self.folder.glob("inputs-*"):
                if other != inputs:
                    shutil.rmtree(other, ignore_errors=True)

    def tidy(self, known: Replies) -> None:
        """Compacts the journals that are not in use, and rewrites the files that `known` found damaged."""
        self.appender.close()
        damaged = {file.path for file in known.files if file.damaged}
        # If there is no room for the Parquet file, the journal stays and is read in its place.
        with self._locks.turn(), suppress(OSError):
            running = self._locks.other_writers()
            for draft in (self.folder / REPLIES).glob(".*.draft"):
                draft.unlink()
            for file in reply_files(self.folder):
                if Shard.of_file(file.path.name) in running:
                    continue
                if file.path.suffix == ".journal" or file.path in damaged:
                    compact(file.path)
                else:
                    file.path.with_suffix(".journal").unlink(missing_ok=True)


@contextmanager
def open_for_writing(folder: Path, shard: Shard) -> Iterator[RunWriter]:
    _check_is_ours(folder)
    locks = Locks(folder, shard)
    locks.acquire()
    try:
        _stored_manifest(folder)
        with locks.turn():
            fetch_spilled(folder / REPLIES)
        writer = RunWriter(folder, shard, locks)
        try:
            yield writer
        finally:
            with suppress(OSError):
                writer.draft.close()
            shutil.rmtree(writer.draft.folder, ignore_errors=True)
            writer.appender.close()
    except OSError as error:
        raise cannot_write(folder, error) from None
    finally:
        locks.release()


def _stored_manifest(folder: Path) -> Manifest | None:
    try:
        return read_manifest(folder)
    except NewerFormatError:
        raise
    except InputError:
        return None


def _check_is_ours(folder: Path) -> None:
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InputError(f"{folder} is a file. Give --out a directory.")
    names = {path.name for path in folder.iterdir() if not path.name.startswith(".")}
    if names and "locks" not in names and not (MANIFEST in names and _stored_manifest(folder)):
        raise InputError(f"{folder} holds other files and is not a run. Give --out a new or empty directory.")
