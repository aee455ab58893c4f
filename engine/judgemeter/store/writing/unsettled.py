"""What calls that have no stored row may have cost. A killed command leaves its last figure behind."""

import math
import secrets
from contextlib import suppress
from pathlib import Path

from judgemeter.store.shard import Shard
from judgemeter.tables.formats.atomic import replacing

_FOLDER = "unsettled"


class Unsettled:
    """One command's file, which holds a number of dollars."""

    def __init__(self, run: Path, shard: Shard) -> None:
        self._path = run / _FOLDER / f"{shard.name}.{secrets.token_hex(6)}.txt"
        self.dollars = 0.0

    def write(self, dollars: float) -> None:
        self.dollars = dollars
        # A full disk is reported by the journal, which has the replies to save.
        with suppress(OSError):
            if dollars:
                self._path.parent.mkdir(exist_ok=True)
                with replacing(self._path) as draft:
                    draft.write_text(repr(dollars))
            else:
                self._path.unlink(missing_ok=True)


def read_unsettled(run: Path) -> list[tuple[Shard, float]]:
    found = []
    for path in (run / _FOLDER).glob("[0-9]*.txt"):
        with suppress(OSError, ValueError):
            if 0 < (dollars := float(path.read_text())) < math.inf:
                found.append((Shard.of_file(path.name), dollars))
    return found
