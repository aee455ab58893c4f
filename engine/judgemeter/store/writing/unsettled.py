"""What calls that have no stored row may have cost. A killed command leaves its last figure behind."""

import math
import os
import secrets
from contextlib import suppress
from pathlib import Path

from judgemeter.store.shard import Shard
from judgemeter.tables.formats.atomic import replacing

_FOLDER = "unsettled"
# Where the system allows it, the time of the change is not synced, which would take a second write.
_sync = getattr(os, "fdatasync", os.fsync)


class Unsettled:
    """One command's file, which holds a number of dollars."""

    def __init__(self, run: Path, shard: Shard) -> None:
        self._path = run / _FOLDER / f"{shard.name}.{secrets.token_hex(6)}.txt"
        self.dollars = 0.0

    def write(self, dollars: float) -> None:
        self.dollars = dollars
        # Every figure has the same length, so it replaces the last one within a single sector of the disk.
        figure = b"%024.10f" % dollars
        # A full disk is reported by the journal, which has the replies to save.
        with suppress(OSError):
            if not dollars:
                self._path.unlink(missing_ok=True)
            elif self._path.exists():
                with self._path.open("rb+", buffering=0) as file:
                    file.write(figure)
                    _sync(file.fileno())
            else:
                self._path.parent.mkdir(exist_ok=True)
                with replacing(self._path) as draft:
                    draft.write_bytes(figure)


def read_unsettled(run: Path) -> list[tuple[Shard, float]]:
    found = []
    for path in (run / _FOLDER).glob("[0-9]*.txt"):
        with suppress(OSError, ValueError):
            if 0 < (dollars := float(path.read_text())) < math.inf:
                found.append((Shard.of_file(path.name), dollars))
    return found
