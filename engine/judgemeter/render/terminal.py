"""Draws blocks on a terminal. No figure is ever cut or wrapped: a table that is too wide is split."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len, chop_cells
from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style

from judgemeter.blocks.text import (
    DECISION,
    Block,
    Code,
    Fields,
    Grid,
    Heading,
    PageOnly,
    Paragraph,
    Table,
    TextBlock,
)
from judgemeter.render.console import printable

Line = list[Segment]

WIDEST_PROSE = 110
_INDENT, _GAP = "  ", "  "
_FOLDED_NAMES = (40, 32, 26, 20, 16)
_BOLD, _DIM = Style(bold=True), Style(dim=True)
_MARKS = {
    "stop": Segment("x ", Style(color="red", bold=True)),
    "caution": Segment("! ", Style(color="yellow", bold=True)),
    "note": Segment("- ", _DIM),
    "use": Segment("+ ", Style(color="green", bold=True)),
    "not_known": Segment("? ", Style(color="yellow", bold=True)),
    "do_not_use": Segment("x ", Style(color="red", bold=True)),
}
_BOUNDS = re.compile(r" \[[-+<>\d.%]+, [-+<>\d.%]+\]")
# Stands for a space at which a line must not break. `printable` leaves none in users' text.
_GLUE = "\0"
_FIGURE = re.compile(rf"{_BOUNDS.pattern}|\bn = \d|\d of \d")


def draw(blocks: Iterable[Block], console: Console) -> None:
    lines = _laid_out(blocks, console.width)
    console.print(Segments(part for line in lines for part in (*line, Segment.line())), crop=False, end="")


def fits(blocks: Iterable[Block], width: int, room: int, heights: dict[str, int]) -> bool:
    """Whether the blocks take at most `room` lines. `heights` remembers each block's for the next call."""
    for block, space in _spaced(blocks):
        if (key := repr(block)) not in heights:
            heights[key] = len(list(_lines(block, width)))
        if (room := room - heights[key] - space) < 0:
            return False
    return True


def _laid_out(blocks: Iterable[Block], width: int) -> list[Line]:
    return [line for block, space in _spaced(blocks) for line in (*[[]] * space, *_lines(block, width))]


def _spaced(blocks: Iterable[Block]) -> Iterator[tuple[TextBlock, bool]]:
    """The blocks that a terminal shows, each with whether an empty line comes before it."""
    previous: Block | None = None
    for block in blocks:
        # Output that opens with its decision needs no heading above it.
        if not isinstance(block, PageOnly) and (previous or block != DECISION):
            yield block, previous is not None and _needs_space(previous, block)
            previous = block


def _needs_space(previous: Block, block: Block) -> bool:
    if isinstance(block, Heading):
        return True
    if isinstance(previous, Heading):
        return previous.major
    return not isinstance(block, Paragraph) and not (isinstance(previous, Paragraph) and not previous.tone)


def _lines(block: TextBlock, width: int) -> Iterable[Line]:
    prose = min(width, WIDEST_PROSE)
    match block:
        case Heading():
            return _heading(block, prose)
        case Paragraph(_, tone):
            lead = _MARKS.get(tone, Segment(_INDENT))
            return _hanging([lead], block.whole, prose, _DIM if tone == "quiet" else None)
        case Fields():
            return _fields(block, prose)
        case Table():
            return ([Segment(_INDENT), *line] if line else [] for line in _table(block, width - len(_INDENT)))
        case Code(text):
            return ([Segment(_INDENT * 2 + printable(line))] for line in text.split("\n"))
        case Grid(tables):
            return _grid(tables, width - len(_INDENT))


def _clean(text: str) -> str:
    return " ".join(printable(text).split())


def _wrap(text: str, width: int) -> list[str]:
    glued = _FIGURE.sub(lambda found: found[0].replace(" ", _GLUE), _clean(text))
    width = max(width, 30)
    lines = textwrap.wrap(glued, width, break_on_hyphens=False, break_long_words=False) or [""]
    # textwrap counts characters; wide ones, and words without spaces, are folded by cells.
    return [part for line in lines for part in chop_cells(line.replace(_GLUE, " "), width) or [""]]


def _hanging(lead: Line, text: str, width: int, style: Style | None = None) -> Iterator[Line]:
    used = Segment.get_line_length(lead)
    for number, line in enumerate(_wrap(text, width - used)):
        yield [*([Segment(" " * used)] if number else lead), Segment(line, style)]


def _heading(heading: Heading, width: int) -> Iterator[Line]:
    title = Segment(_clean(heading.text), _BOLD)
    if not heading.note:
        yield [title]
    elif title.cell_length < width // 3 or title.cell_length + cell_len(heading.note + _GAP) <= width:
        yield from _hanging([title, Segment(_GAP)], heading.note, width, _DIM)
    else:
        yield [title]
        yield from _hanging([Segment(_INDENT)], heading.note, width, _DIM)
    if heading.major:
        yield [Segment("=" * width, _DIM)]


def _fields(fields: Fields, width: int) -> Iterator[Line]:
    indent = _INDENT * (2 if fields.title else 1)
    if fields.title:
        yield from _hanging([Segment(_INDENT)], fields.title, width, _BOLD)
    captions = [_clean(caption) for caption, _ in fields.lines]
    room = max((size for size in map(cell_len, captions) if size <= width // 3), default=0)
    for caption, (_, text) in zip(captions, fields.lines, strict=True):
        if cell_len(caption) > room:
            yield [Segment(indent + caption, _DIM)]
            caption = ""
        yield from _hanging([Segment(indent + _pad(caption, room) + _GAP, _DIM)], text, width)


def _pad(text: str, width: int, *, right: bool = False) -> str:
    space = " " * (width - cell_len(text))
    return space + text if right else text + space


def _name_column(header: str, cells: Sequence[str]) -> list[Line]:
    width = max(map(cell_len, [header, *cells]))
    return [[Segment(_pad(header, width), _DIM)], *([Segment(_pad(cell, width))] for cell in cells)]


def _figure_column(header: str, cells: Sequence[str]) -> list[Line]:
    """Values line up on the right, and their intervals after them."""
    cuts = [found.start() if (found := _BOUNDS.search(cell)) else len(cell) for cell in cells]
    parts = [(cell[:cut], cell[cut:]) for cell, cut in zip(cells, cuts, strict=True)]
    # A word such as "undefined" may extend into the space of the intervals.
    after = max((len(bounds) for _, bounds in parts), default=0)
    before = max((cell_len(value) for value, bounds in parts if bounds or not after), default=0)
    width = max(before + after, *map(cell_len, [header, *cells]))
    if not after:
        before = width
    column = [[Segment(_pad(header, width, right=not after), _DIM)]]
    for value, bounds in parts:
        padded = _pad(value, before, right=True)
        column.append([Segment(padded), Segment(_pad(bounds, width - cell_len(padded)), _DIM)])
    return column


def _fold(name: str, width: int) -> list[str]:
    lines = [name] if cell_len(name) <= width else textwrap.wrap(name, width)
    return [part for line in lines for part in chop_cells(line, width)] or [""]


def _columns(table: Table, longest_name: int) -> list[list[Line]]:
    """A name longer than `longest_name` continues on extra rows."""
    rows: list[Sequence[str]] = []
    for row in table.rows:
        cells = [_clean(cell) for cell in row]
        folded = [_fold(cell, longest_name) for cell in cells[: table.names]]
        rows.extend(zip_longest(*folded, *([cell] for cell in cells[table.names :]), fillvalue=""))
    return [
        (_name_column if place < table.names else _figure_column)(
            _clean(header), [row[place] for row in rows]
        )
        for place, header in enumerate(table.header)
    ]


def _width(columns: Iterable[list[Line]]) -> int:
    return sum(Segment.get_line_length(column[0]) + len(_GAP) for column in columns) - len(_GAP)


def _table(table: Table, width: int) -> list[Line]:
    """Long names are folded if that makes the table fit. If not, it is split and each part has the names."""
    folds = (_columns(table, longest) for longest in (width, *_FOLDED_NAMES))
    columns = next((each for each in folds if _width(each) <= width), None)
    columns = columns or _columns(table, max(_FOLDED_NAMES[-1], width // (table.names + 1)))
    names = columns[: table.names]
    parts = [list(names)]
    for column in columns[table.names :]:
        if len(parts[-1]) > len(names) and _width([*parts[-1], column]) > width:
            parts.append(list(names))
        parts[-1].append(column)
    lines: list[Line] = (
        [[Segment(line)] for line in _wrap(table.title, _width(parts[0]))] if table.title else []
    )
    for number, part in enumerate(parts):
        lines += [[]] * bool(number) + [_joined(cells, _GAP) for cells in zip(*part, strict=True)]
    return lines


def _joined(cells: Iterable[Line], gap: str) -> Line:
    line = [segment for cell in cells for segment in (Segment(gap), *cell)][1:]
    while line and not line[-1].text.strip():
        line.pop()
    return [*line[:-1], Segment(line[-1].text.rstrip(), line[-1].style)] if line else []


def _grid(tables: Sequence[Table], width: int) -> Iterator[Line]:
    gap = _GAP * 3
    drawn = [_table(table, width) for table in tables]
    each = max((Segment.get_line_length(line) for lines in drawn for line in lines), default=0)
    across = max(1, (width + len(gap)) // (each + len(gap)))
    for start in range(0, len(drawn), across):
        if start:
            yield []
        for row in zip_longest(*drawn[start : start + across]):
            cells = (Segment.adjust_line_length(line or [], each) for line in row)
            yield [Segment(_INDENT), *_joined(cells, gap)]
