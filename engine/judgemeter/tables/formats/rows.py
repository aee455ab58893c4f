"""The batches of rows that every reader yields, with each row's place in its file."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from judgemeter.tables.formats.limits import MB

FileRow = dict[str, Any]

BATCH_ROWS = 1000
BATCH_BYTES = 4 * MB


@dataclass(frozen=True)
class RowBatch:
    rows: list[FileRow]
    numbers: Sequence[int]
    # The start of a place, to which a row's number is added: "items.jsonl, line".
    counted_in: str

    def place(self, index: int) -> str:
        return f"{self.counted_in} {self.numbers[index]}"


def in_batches(found: Iterable[tuple[FileRow, int, int]], counted_in: str) -> Iterator[RowBatch]:
    """Groups rows, each given with its number and its size in bytes."""
    rows: list[FileRow] = []
    numbers: list[int] = []
    held = 0
    for row, number, size in found:
        rows.append(row)
        numbers.append(number)
        held += size
        if len(rows) >= BATCH_ROWS or held >= BATCH_BYTES:
            yield RowBatch(rows, numbers, counted_in)
            rows, numbers, held = [], [], 0
    if rows:
        yield RowBatch(rows, numbers, counted_in)
