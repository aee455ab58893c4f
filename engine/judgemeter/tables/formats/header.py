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
_LONGEST_NAME = 200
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


def repeats_header(names: Sequence[str], cells: Sequence[Any], keys: list[str]) -> bool:
    """Whether a row is the header again, in any case and order, as where files were joined end to end.

    Args:
        keys: `header_keys(names)`, which the caller works out once for all rows.
    """
    # Two short headers, such as A and B, may be the labels too.
    if len(keys) < 2 or (len(keys) == 2 and _KNOWN.isdisjoint(keys)):
        return len(names) > 1 and list(cells) == list(names)
    last = cells[-1]
    if not isinstance(last, str) or len(last) > _LONGEST_NAME or (last.strip() and _key(last) not in keys):
        return False
    named = (cell_text(cell) for name, cell in zip(names, cells, strict=False) if not is_unnamed(name))
    return sorted(map(_key, named)) == keys


def _in_order_of(header: Sequence[str], names: list[str]) -> list[str]:
    """The names in the order of a repeated header, which the rows below it follow."""
    own = {_key(name): name for name in names}
    if len(own) < len(names) or len(header) < len(names):
        return names
    return [name if is_unnamed(name) else own[_key(cell)] for name, cell in zip(names, header, strict=False)]


def _key(cell: str) -> str:
    """A second file's header may start with its byte order mark, and then keeps its quotes."""
    return name_key(cell.lstrip("\ufeff#").strip('" '))


def header_keys(names: Sequence[str]) -> list[str]:
    """The columns that have a name, in a form that does not depend on their case or order."""
    return sorted(_key(name) for name in names if not is_unnamed(name))


def name_rows(
    names: list[str], records: Iterable[tuple[int, list[Any]]], counted_in: str
) -> Iterator[tuple[FileRow, int, int]]:
    """Numbered records as rows. Empty rows, and headers repeated by joining files, are left out."""
    width, keys = len(names), header_keys(names)
    # Most rows are told from a header by their last character alone.
    endings = {name[-1:].lower() for name in names}
    for number, cells in records:
        try:
            text = "".join(cells)
        except TypeError:
            text = "".join(map(cell_text, cells))
        if not text or text.isspace():
            continue
        if text.rstrip()[-1].lower() in endings and repeats_header(names, cells, keys):
            names = _in_order_of(cells, names)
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
