"""Compares the text in a file of people's labels with the text that was judged under the same ids."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from judgemeter.spec.scale import label_number
from judgemeter.tables.cells import MISSING_WORDS, cell_text, decimal_point, flatten, name_key
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.items.fields import media_kind
from judgemeter.tables.items.metadata import LONG_TEXT, length_name
from judgemeter.tables.labels.odd_cells import is_sheet_error
from judgemeter.tables.schema import CHECKLIST_COLUMNS, SAMPLE_FIELDS
from judgemeter.tables.versions import CONTENT

Row = dict[str, Any]

# A cell with at least this many letters may hold only the start of the text.
_CUT = 200
# Saving a sheet can change the length of a text by this share.
_LENGTH_SLACK = 0.1
_JSON_LIST = re.compile(r"\s*\[\s*\{")
_NOT_TEXT = {"item_id", *SAMPLE_FIELDS, *CHECKLIST_COLUMNS}


@dataclass(frozen=True)
class Judged:
    """The items of a source that has judges."""

    # As in `Dataset.items`: the short fields, and the lengths of the long ones.
    metadata: pa.Table
    rows: Callable[[Sequence[str]], list[Row]]
    # The fields that the prompts show, or None if that is unknown. Finding them is slow, so it is a function.
    shown: Callable[[], Collection[str] | None]
    # In a label file, a column called `output` or `response` may be a rater's own reply.
    is_file: bool = False


def is_content(name: str, value: Any, shown: Collection[str] | None) -> bool:
    """Whether a field is part of the text that is judged."""
    if shown is not None:
        return name in shown or name.partition(".")[0] in shown
    return name_key(name) in CONTENT or len(cell_text(value)) > LONG_TEXT


def seen_rows(people: Dataset, ids: Sequence[str]) -> dict[str, Row]:
    """The cells that people's source has for these items, by id and by the key of each header."""
    found = people.texts.items(ids) if people.texts else people.items
    if not len(found):
        # A run's copy of people's labels keeps only the lengths of long texts.
        found = people.items
    found = found.rename_columns(
        [name if name == "item_id" else name_key(name) for name in found.column_names]
    )
    return {row["item_id"]: row for row in found.to_pylist()}


def items_with_other_text(people: Dataset, judged: Judged) -> set[str]:
    """The labelled items for which people's source shows a text that is not the judged one."""
    names = _columns_to_check(people.items, judged.metadata)
    if not names or not (ids := labelled_ids(people)):
        return set()
    seen, shown = seen_rows(people, ids), judged.shown()
    same: dict[str, dict[str, bool]] = {name: {} for name in names}
    cells: dict[str, set[str]] = {name: set() for name in names}
    for item in judged.rows(ids):
        own = seen.get(item["item_id"], {})
        texts = {name: value for name, value in flatten(item).items() if isinstance(value, str)}
        del texts["item_id"]
        for name, text in texts.items():
            key = name_key(name)
            if key in names and text.strip() and is_content(name, text, shown):
                same[key][item["item_id"]] = _agrees(own, key, [text, *texts.values()])
                cells[key].update([text] if judged.is_file else [])
    if judged.is_file:
        # Two files hold the same text only if the column varies with the item, and some of its cells match.
        same = {k: own for k, own in same.items() if any(own.values()) and 2 * len(cells[k]) > len(own)}
    return {item for own in same.values() for item, agrees in own.items() if not agrees}


def labelled_ids(people: Dataset) -> list[str]:
    labels = people.labels
    ids: list[str] = pc.unique(labels["item_id"].filter(pc.equal(labels["rater_kind"], "human"))).to_pylist()
    return ids


def shows(cell: Any, value: Any) -> bool:
    """Whether a cell plainly holds this value, as JSON or as a conversation if it is not text."""
    forms = (cell_text(value), " ".join(_leaves(value)))
    return isinstance(cell, str) and any(_is_copy(cell, form) for form in forms)


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _leaves(inner)
    else:
        yield cell_text(value)


def _columns_to_check(seen: pa.Table, judged: pa.Table) -> set[str]:
    """The keys of the fields that both tables have, except short fields that are equal on every item."""
    mine, theirs = fields_of(seen), fields_of(judged)
    shared = mine.keys() & theirs.keys()
    at = pc.index_in(seen["item_id"], judged["item_id"].combine_chunks()) if shared else None

    def is_equal(key: str) -> bool:
        if length_name(key) in (name_key(mine[key]), name_key(theirs[key])):
            return False
        one, other = (own.cast(pa.string()) for own in (seen[mine[key]], judged[theirs[key]].take(at)))
        return not pc.any(pc.not_equal(one, other)).as_py()

    return {key for key in shared if not is_equal(key)}


def fields_of(items: pa.Table) -> dict[str, str]:
    """Each field's column, which may be that of its length, by the field's key."""
    names = (name for name in items.column_names if name not in _NOT_TEXT)
    return {name_key(re.sub(r"^len\((.*)\)$", r"\1", name)): name for name in names}


def _agrees(seen: Row, key: str, texts: Sequence[str]) -> bool:
    """A cell may match any field, since a sheet can show the two answers of a pair in either order."""
    cell, length = seen.get(key), seen.get(length_name(key))
    if not isinstance(cell, str):
        return not length or any(abs(len(text) - length) <= _LENGTH_SLACK * length for text in texts)
    if cell == texts[0] or cell.casefold() in MISSING_WORDS or is_sheet_error(cell) or media_kind(cell):
        return True
    # A sheet lays out a conversation in its own way, even if the item holds it as JSON text.
    return (
        bool(_JSON_LIST.match(texts[0])) or not _letters(cell) or any(_is_copy(cell, text) for text in texts)
    )


def _is_copy(cell: str, text: str) -> bool:
    numbers = [label_number(decimal_point(one.strip(" '"))) for one in (cell, text) if len(one) < 40]
    if len(numbers) == 2 and None not in numbers:
        return numbers[0] == numbers[1]
    letters, whole = _letters(cell), _letters(text)
    is_cut = len(letters) >= _CUT or cell.endswith(("...", "\N{HORIZONTAL ELLIPSIS}"))
    return whole.startswith(letters) if is_cut else whole == letters


def _letters(text: str) -> str:
    """The part of a text that survives a spreadsheet. In Latin script, an encoding may lose the accents."""
    letters = re.sub(r"\W", "", text)
    plain = letters.encode("ascii", "ignore").decode()
    return (plain if 2 * len(plain) > len(letters) else letters).casefold()
