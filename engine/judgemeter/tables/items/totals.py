"""Leaves out the rows of totals that end an items file, so that no judge is paid to grade them."""

from collections.abc import Iterator
from typing import Any

from judgemeter.results.notice import Notice
from judgemeter.tables.cells import cell_text, find_name
from judgemeter.tables.facts import summary_row
from judgemeter.tables.formats.header import is_unnamed
from judgemeter.tables.formats.records import read_rows
from judgemeter.tables.formats.rows import FileRow, RowBatch
from judgemeter.tables.formats.totals import Above, is_summary, says_total
from judgemeter.tables.schema import SAMPLE_HASH


def without_totals(source: Any, id_field: str | None, notices: list[Notice]) -> Iterator[RowBatch]:
    """The source's rows. A warning for each row that is left out is added before the last batch is given."""
    held, done = None, 0
    for batch in read_rows(source):
        # Each batch waits for the next, since a file's last rows may fall on both sides of a batch's end.
        if held is not None and all(_word_at(row, id_field) for row in batch.rows):
            batch = RowBatch(held.rows + batch.rows, [*held.numbers, *batch.numbers], batch.counted_in)
        elif held is not None:
            done += len(held.rows)
            yield held
        held = batch
    if held is not None:
        yield _trimmed(held, done, source, id_field, notices) if _word_at(held.rows[-1], id_field) else held


def _word_at(row: FileRow, id_field: str | None) -> str | None:
    """The field in which the row calls itself a total: its id, or else its first cell that is filled."""
    ids = find_name(row, id_field or "item_id", "id")
    first = next((name for name, value in row.items() if value not in (None, "")), None)
    name = ids if ids and row[ids] not in (None, "") else first
    text = row[name] if name and SAMPLE_HASH not in row else None
    return name if isinstance(text, str) and says_total(text) else None


def _trimmed(
    batch: RowBatch, done: int, source: Any, id_field: str | None, notices: list[Notice]
) -> RowBatch:
    size = len(batch.rows)
    while size and _word_at(batch.rows[size - 1], id_field):
        size -= 1
    columns: dict[str, Above] = {}
    left = done + size
    for earlier in read_rows(source):
        rows, left = earlier.rows[:left], max(0, left - len(earlier.rows))
        for name in dict.fromkeys(name for row in rows for name in row if not is_unnamed(name)):
            columns.setdefault(name, Above()).add(cell_text(row.get(name)) for row in rows)
    kept = list(range(size))
    for at, row in enumerate(batch.rows[size:], size):
        word = _word_at(row, id_field) or ""
        if is_summary((cell_text(row.get(name)), above) for name, above in columns.items() if name != word):
            notices.append(summary_row(batch.place(at), row[word]))
        else:
            kept.append(at)
    return RowBatch([batch.rows[at] for at in kept], [batch.numbers[at] for at in kept], batch.counted_in)
