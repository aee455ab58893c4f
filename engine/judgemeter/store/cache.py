"""Results that a finished run keeps, so that the same command need not work them out again.

An entry counts only if all that it was made from is unchanged, this package's own code included.
A missing, damaged or outdated entry is never an error.
"""

import hashlib
import sys
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import orjson

from judgemeter.store.files import sha256_of
from judgemeter.store.manifest import MANIFEST
from judgemeter.store.reply_files import reply_files
from judgemeter.tables.formats.atomic import replacing

CACHE = "cache"

_OWN_PACKAGES = ("judgemeter", "judgemeter_stats")
# The libraries that read items, build prompts or compute figures.
_LIBRARIES = (
    "charset-normalizer",
    "jinja2",
    "numba",
    "numpy",
    "orjson",
    "pyarrow",
    "python-calamine",
    "scipy",
)


class CacheEntry:
    def __init__(self, run: Path, name: str, made_from: object) -> None:
        """`made_from` is all that the result depends on, in values whose `repr` shows their whole content."""
        self._path = run / CACHE / f"{name}.json"
        self._made_from = ascii((_code(), made_from)).encode()

    def read(self) -> Any:
        """The stored result, or None."""
        with suppress(OSError, ValueError, KeyError, TypeError):
            stored = orjson.loads(self._path.read_bytes())
            if stored["sha256"] == self._checksum(stored["result"]):
                return stored["result"]
        return None

    def write(self, result: object) -> None:
        with suppress(OSError, orjson.JSONEncodeError):
            self._path.parent.mkdir(exist_ok=True)
            with replacing(self._path) as draft:
                draft.write_bytes(orjson.dumps({"sha256": self._checksum(result), "result": result}))

    def _checksum(self, result: object) -> str:
        return hashlib.sha256(self._made_from + orjson.dumps(result)).hexdigest()


def stored_content(run: Path) -> list[tuple[str, str]] | None:
    """The name and hash of each file that a report on the run reads, or None if one cannot be read.

    The manifest stands for the inputs too, since it names their folder by a hash of its content.
    """
    try:
        files = [run / MANIFEST, *(file.path for file in reply_files(run))]
        return [(file.name, sha256_of(file)) for file in files]
    except OSError:
        return None


@cache
def _code() -> str:
    """A hash of the source and not its version number, which an install from git does not raise."""
    code = hashlib.sha256(sys.version.encode())
    for package in filter(None, map(find_spec, _OWN_PACKAGES)):
        for folder in package.submodule_search_locations or ():
            for file in sorted(Path(folder).rglob("*.py"), key=str):
                code.update(file.read_bytes())
    for library in _LIBRARIES:
        with suppress(PackageNotFoundError):
            code.update(f"{library} {version(library)}".encode())
    return code.hexdigest()
