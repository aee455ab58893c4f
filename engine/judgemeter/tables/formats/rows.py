"""What every reader gives: rows in batches, each knowing where it came from."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from judgemeter.tables.formats.limits import MB

Row = dict[str, Any]

BATCH_ROWS = 1000
BATCH_BYTES = 4 * MB


@dataclass(frozen=True)
class Rows:
    rows: list[Row]
    numbers: Sequence[int]
    # The file and what it counts in: "items.jsonl, line".
    counted_in: str

    def place(self, index: int) -> str:
        return f"{self.counted_in} {self.numbers[index]}"


def in_batches(found: Iterable[tuple[Row, int, int]], counted_in: str) -> Iterator[Rows]:
    """Groups rows, each given with its number and its size in bytes."""
    rows: list[Row] = []
    numbers: list[int] = []
    held = 0
    for row, number, size in found:
        rows.append(row)
        numbers.append(number)
        held += size
        if len(rows) >= BATCH_ROWS or held >= BATCH_BYTES:
            yield Rows(rows, numbers, counted_in)
            rows, numbers, held = [], [], 0
    if rows:
        yield Rows(rows, numbers, counted_in)
