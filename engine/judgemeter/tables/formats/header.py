"""Finding the header among the first rows of a sheet, and naming the rows below it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from statistics import median_low
from typing import Any

from judgemeter.errors import InputError, excerpt
from judgemeter.tables.cells import cell_text, name_key
from judgemeter.tables.formats.limits import MAX_COLUMNS, check_count
from judgemeter.tables.formats.rows import FileRow

HEAD_ROWS = 200

_TITLE_ROWS = 40
_KNOWN = {"item_id", "id", "rater", "label", "criterion"}
_INDEX = re.compile(r"|Unnamed: \d+(\.\d+)?|__index_level_\d+__")


def is_unnamed(name: str) -> bool:
    """Whether a column is a data frame's index, or has no header."""
    return _INDEX.fullmatch(name) is not None


def known_names(row: Sequence[str]) -> set[str]:
    return _KNOWN & {name_key(cell.lstrip("#")) for cell in row if len(cell) < 40}


def find_header(head: Sequence[Sequence[str]]) -> int | None:
    """The header's index. Title rows above it are those with fewer cells than the table's rows."""
    filled = {i: count for i, row in enumerate(head) if (count := sum(bool(cell.strip()) for cell in row))}
    if not filled:
        return None
    usual = max(median_low(filled.values()), min(2, max(filled.values())))
    top = [i for i in filled if not head[i][0].startswith("# ") or known_names(head[i])][
        :_TITLE_ROWS
    ] or list(filled)
    full = next((i for i in top if filled[i] + (not head[i][0].strip()) >= usual), top[0])
    for i in top:
        known = known_names(head[i])
        if (known and i <= full and (filled[i] > 1 or i == top[0] == full)) or (
            filled[i] > 1 and ("item_id" in known or len(known) > 1)
        ):
            return i
    return full


def column_names(header: Sequence[str], place: str) -> list[str]:
    """The header, trimmed. A column without a name gets the one that pandas would give it."""
    check_count(len(header), MAX_COLUMNS, "columns", place, "Check the separator and the line ends.")
    names = [cell.strip().strip("\ufeff") or f"Unnamed: {i}" for i, cell in enumerate(header)]
    # NumPy writes its header as a comment.
    names[:1] = [name.lstrip("# ") if known_names([name]) else name for name in names[:1]]
    seen: set[str] = set()
    for i, name in enumerate(names):
        if name in seen and is_unnamed(name):
            names[i] = f"{name}.{i}"
        elif name in seen:
            raise InputError(f'{place}: two columns are named "{excerpt(name)}". Rename one.')
        seen.add(name)
    return names


def name_rows(
    names: list[str], records: Iterable[tuple[int, list[Any]]], counted_in: str
) -> Iterator[tuple[FileRow, int, int]]:
    """Numbered records as rows. Empty rows, and headers repeated by joining files, are left out."""
    width = len(names)
    for number, cells in records:
        try:
            text = "".join(cells)
        except TypeError:
            text = "".join(map(cell_text, cells))
        if not text or text.isspace() or (cells == names and width > 1):
            continue
        if len(cells) != width:
            if (len(cells) == 1 and width > 2) or any(cell.strip() for cell in cells[width:]):
                raise InputError(
                    f"{counted_in} {number}: the header has {width} columns and this row has {len(cells)}. "
                    "Put quotes around a cell that holds a separator or a line end, or remove the row."
                )
            # The row may be cut short, so its missing cells are None: a prompt that needs one stops the run.
            cells = cells[:width] + [None] * (width - len(cells))
        yield dict(zip(names, cells, strict=True)), number, len(text)
