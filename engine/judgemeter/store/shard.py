"""Splits and shuffles items by a hash of their ids, so that every machine gets the same result."""

import hashlib
import re
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from judgemeter.errors import InputError

_IDS_AT_ONCE = 1 << 14


def item_hashes(ids: pa.Array | pa.ChunkedArray, purpose: str) -> NDArray[np.uint64]:
    """A number for each item that depends on its id and the purpose alone, on every machine."""
    prefix = purpose.encode() + b"\0"
    hashes = bytearray()
    for start in range(0, len(ids), _IDS_AT_ONCE):
        for name in ids[start : start + _IDS_AT_ONCE].cast(pa.binary()).to_pylist():
            hashes += hashlib.sha256(prefix + name).digest()[:8]
    return np.frombuffer(hashes, "<u8")


def shards_of(ids: pa.Array | pa.ChunkedArray, count: int) -> NDArray[np.int64]:
    return (item_hashes(ids, "shard") % count).astype(np.int64) + 1


@dataclass(frozen=True)
class Shard:
    """Part `index` of `count`, counted from 1. A plain run is 1 of 1."""

    index: int = 1
    count: int = 1

    @classmethod
    def parse(cls, text: str) -> Self:
        found = re.fullmatch(r"(\d{1,6})/(\d{1,6})", text.strip())
        if not found or not 1 <= int(found[1]) <= int(found[2]):
            raise InputError(f'--shard "{text}" is not I/N with I from 1 to N. Write it like 1/3.')
        return cls(int(found[1]), int(found[2]))

    @classmethod
    def of_file(cls, name: str) -> Self:
        """The shard in a file's name, such as 2-of-8."""
        found = re.search(r"(\d+)-of-(\d+)", name)
        return cls(int(found[1]), int(found[2])) if found else cls()

    def select(self, ids: pa.Array | pa.ChunkedArray, items: NDArray[np.int64]) -> NDArray[np.int64]:
        """Those of `items`, given as places in `ids`, that belong to this shard."""
        return items if self.count == 1 else items[shards_of(ids.take(items), self.count) == self.index]

    @property
    def name(self) -> str:
        return f"{self.index}-of-{self.count}"
