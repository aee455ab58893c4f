"""Cells and footnotes that the tables of several commands share."""

from collections.abc import Iterable, Iterator, Sequence

from judgemeter.blocks.text import Block, Heading, Paragraph, Table
from judgemeter.results.notice import Notice
from judgemeter.results.wording import Spell, interval, number
from judgemeter_stats import Estimate

MOST_ROWS = 50


def cell(estimate: Estimate | None, spell: Spell = number) -> str:
    """A figure with its interval, marked * if it is weighted to the population."""
    if estimate is None:
        return ""
    weighted = estimate.basis == "population" and estimate.value is not None
    return interval(estimate, spell) + "*" * weighted


def plain(value: float | None, spell: Spell = number) -> str:
    return "" if value is None else spell(value)


def undefined_note(estimates: Iterable[Estimate | None]) -> Iterator[Block]:
    """A footnote that says why some figures in a table are undefined or have no interval."""
    why = dict.fromkeys(e.reason.rstrip(".") for e in estimates if e is not None and e.reason)
    if why:
        yield Paragraph(f"A figure or its interval is missing where {'; or where '.join(why)}.", "quiet")


def left_out(count: int, plural: str) -> Iterator[Block]:
    if count > 0:
        yield Paragraph(f"And {count:,} more {plural}: see --full.", "quiet")


def confusion_table(labels: Sequence[str], a: str, b: str, counts: Sequence[Sequence[int]]) -> Table:
    """On a long scale, labels that neither rater used are left out."""
    used = [i for i in range(len(labels)) if len(labels) <= 5 or any(counts[i]) or any(r[i] for r in counts)]
    rows = [[labels[i], *(f"{counts[i][j]:,}" for j in used)] for i in used]
    return Table(["", *(labels[j] for j in used)], rows, title=f"{a} / {b}")


def confusion_cells(matrix: Table) -> Iterator[tuple[str, str, int]]:
    """The row's label, the column's label and the count of each cell of a confusion table, row by row."""
    for label, *counts in matrix.rows:
        for other, count in zip(matrix.header[1:], counts, strict=True):
            yield label, other, int(count.replace(",", ""))


def source_blocks(sources: Iterable[object], *, heading: bool = True) -> Iterator[Block]:
    """A line on how each source was read."""
    lines = [Paragraph(str(source), "quiet") for source in sources]
    if lines and heading:
        yield Heading("Sources", key="sources")
    yield from lines


def warning_blocks(warnings: Iterable[Notice]) -> Iterator[Block]:
    if notices := list(warnings):
        yield Heading("Warnings", key="warnings")
        yield from (Paragraph(f"{notice.message} ({notice.code})", "caution") for notice in notices)
