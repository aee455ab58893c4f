"""A dictionary-encoded text column, so that work is done once for each distinct value, not each row."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from judgemeter.tables.cells import cell_text

IntArray = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

_CHUNK_ROWS = 1 << 18


@dataclass(frozen=True)
class Coded:
    codes: IntArray
    # Distinct, and never null: a missing value is empty.
    values: pa.Array

    @classmethod
    def of(cls, codes: IntArray, values: Sequence[str] | pa.Array) -> Self:
        """Build a column from indices into `values`. Equal values are given the same code."""
        texts = values if isinstance(values, pa.Array) else pa.array(values, pa.large_string())
        encoded = texts.cast(pa.large_string()).dictionary_encode()
        distinct = len(encoded.dictionary)
        narrow = np.min_scalar_type(-distinct - 1)
        return cls(as_ints(encoded.indices).astype(narrow)[codes], encoded.dictionary)

    @classmethod
    def constant(cls, text: str, size: int) -> Self:
        return cls.of(np.zeros(size, np.int8), [text])

    @classmethod
    def from_arrow(cls, column: pa.Array | pa.ChunkedArray) -> Self:
        chunks = column.chunks if isinstance(column, pa.ChunkedArray) else [column]
        return cls.joined([cls(*_encode(chunk)) for chunk in chunks if len(chunk)])

    @classmethod
    def joined(cls, parts: Sequence["Coded"]) -> Self:
        """Concatenate columns."""
        if not parts:
            return cls.constant("", 0)
        merged = cls.of(
            np.arange(sum(len(part.values) for part in parts), dtype=np.int32),
            pa.concat_arrays([part.values for part in parts]),
        )
        starts = np.cumsum([0, *(len(part.values) for part in parts)])
        codes = [merged.codes[start:][part.codes] for part, start in zip(parts, starts, strict=False)]
        return cls(np.concatenate(codes), merged.values)

    @cached_property
    def texts(self) -> list[str]:
        texts: list[str] = self.values.to_pylist()
        return texts

    def at(self, row: int) -> str:
        text: str = self.values[int(self.codes[row])].as_py()
        return text

    def counts(self) -> dict[str, int]:
        """How often each spelling occurs, without the empty one."""
        counts = np.bincount(self.codes, minlength=len(self.values)).tolist()
        return {text: count for text, count in zip(self.texts, counts, strict=True) if count and text}

    def take(self, rows: IntArray | Mask) -> "Coded":
        return Coded(self.codes[rows], self.values)

    def replaced_by(self, other: "Coded", where: Mask) -> "Coded":
        codes = np.where(where, other.codes.astype(np.int32) + len(self.values), self.codes)
        return Coded.of(codes, pa.concat_arrays([self.values, other.values]))

    def map(self, respell: Callable[[str], str]) -> "Coded":
        return Coded.of(self.codes, [respell(text) for text in self.texts])

    def trimmed(self) -> "Coded":
        values = pc.utf8_trim_whitespace(self.values)
        return self if values.equals(self.values) else Coded.of(self.codes, values)

    def where(self, test: Callable[[str], bool]) -> Mask:
        return np.array([test(text) for text in self.texts], np.bool_)[self.codes]

    def lengths(self) -> IntArray:
        """The length of each distinct value."""
        return as_ints(pc.utf8_length(self.values))

    def filled(self) -> Mask:
        return (self.lengths() > 0)[self.codes]

    def to_arrow(self) -> pa.ChunkedArray:
        """Plain text, with null for empty."""
        values = pc.if_else(pc.equal(self.values, ""), None, self.values).cast(pa.string())
        size = len(self.codes)
        # A column of one value repeats one chunk, which costs no memory.
        if size > _CHUNK_ROWS and self.codes.min() == self.codes.max():
            chunk = pa.repeat(values[int(self.codes[0])], _CHUNK_ROWS)
            return pa.chunked_array([chunk[: size - start] for start in range(0, size, _CHUNK_ROWS)])
        parts = [self.codes[start : start + _CHUNK_ROWS] for start in range(0, size, _CHUNK_ROWS)]
        return pa.chunked_array([values.take(part) for part in parts], pa.string())


def as_ints(array: pa.Array) -> IntArray:
    """View Arrow integers that have no nulls as a NumPy array. `to_numpy` would import pandas."""
    return cast(IntArray, np.from_dlpack(array))


def places(column: pa.ChunkedArray, values: Sequence[str] | pa.Array | pa.ChunkedArray) -> NDArray[np.int64]:
    """The position of each cell in `values`, or -1."""
    known = values if isinstance(values, pa.Array | pa.ChunkedArray) else pa.array(values, pa.string())
    return np.asarray(pc.index_in(column, value_set=known, skip_nulls=True).fill_null(-1), np.int64)


def first_true(mask: Mask) -> int | None:
    return int(mask.argmax()) if mask.any() else None


def _encode(array: pa.Array) -> tuple[IntArray, pa.Array]:
    if pa.types.is_string_view(array.type):
        array = array.cast(pa.large_string())
    if not pa.types.is_dictionary(array.type):
        try:
            array = array.dictionary_encode()
        except pa.ArrowNotImplementedError:
            array = pa.array(map(cell_text, array.to_pylist()), pa.large_string()).dictionary_encode()
    values = array.dictionary
    kind = values.type
    if pa.types.is_float32(kind):
        values = values.cast(pa.string()).cast(pa.float64())
    if not (pa.types.is_integer(kind) or kind in (pa.string(), pa.large_string())):
        values = pa.array(map(cell_text, values.to_pylist()), pa.large_string())
    empty = pa.array([""], pa.large_string())
    values = pa.concat_arrays([values.cast(pa.large_string()).fill_null(""), empty])
    return as_ints(array.indices.cast(pa.int32()).fill_null(len(values) - 1)), values
