"""Finds the user's items file, and works out which of its fields hold ids, text and groups."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from judgemeter.errors import InputError
from judgemeter.judging.template_fields import FieldPath
from judgemeter.tables.cells import cell_text, find_name, listed, name_key
from judgemeter.tables.formats.records import name_of, read_rows
from judgemeter.tables.formats.rows import FileRow
from judgemeter.tables.items.fields import media_kind, reveals_label
from judgemeter.tables.items.read import read_items

_TABLE_FILE = re.compile(r"[^.~].*\.(jsonl|ndjson|json|csv|tsv|parquet|xlsx)(\.gz)?", re.IGNORECASE)
_NOT_ITEMS = re.compile(r"label.*|.*\.(schema|design)\.json|(package|tsconfig).*\.json", re.IGNORECASE)
_TEXT_NAME = re.compile(
    r"(.*_)?(question|answer|prompt|response|input|output|instruction|completion|text|context|reference|query|"
    r"summary|messages|transcript|expected|target|reply)(_.{1,2})?"
)
_FEW_VALUES = 20
_MOST_FIELDS = 12


@dataclass(frozen=True)
class Survey:
    count: int
    id_field: str | None
    # The fields to show in the prompt, and whether every item has each.
    texts: dict[FieldPath, bool]
    # A field with few values, to suggest as the stratum.
    stratum: str | None


@dataclass
class _FieldStats:
    """What one field held, over all items."""

    count: int = 0
    # How many values look like prose: three words or more, long, or not ASCII.
    prose: int = 0
    values: set[str] = field(default_factory=set)

    def add(self, value: Any) -> None:
        text = cell_text(value)[:200]
        self.count += 1
        self.prose += (text.count(" ") > 1 or len(text) > 60 or not text.isascii()) and not media_kind(value)
        if len(self.values) <= _FEW_VALUES:
            self.values.add(text)


def find_items(home: Path) -> Path | None:
    files = sorted(filter(Path.is_file, home.iterdir())) if home.is_dir() else []
    found = [
        path for path in files if _TABLE_FILE.fullmatch(path.name) and not _NOT_ITEMS.fullmatch(path.name)
    ]
    found = [path for path in found if path.name.lower().startswith("items.")] or found
    if len(found) > 1:
        raise InputError(
            f"{home} has several tables ({listed(p.name for p in found)}). Name one with --items."
        )
    return found[0] if found else None


def _id_field(source: Any) -> str | None:
    """`item_id` or `id`; else a field such as `question_id`, if it tells all items apart."""
    first = next(read_rows(source), None)
    if first is None:
        raise InputError(f"{name_of(source)} holds no items.")
    if usual := find_name(first.rows[0], "item_id", "id"):
        return usual
    for name in first.rows[0]:
        with contextlib.suppress(InputError):
            if re.fullmatch(r"(.*_|u+)id", name_key(name)) and all(read_items(source, name)):
                return name
    return None


def _leaves(row: FileRow, above: FieldPath = ()) -> Iterator[tuple[FieldPath, Any]]:
    for name, value in row.items():
        if isinstance(value, dict):
            yield from _leaves(value, (*above, name))
        elif value is not None and value == value:
            yield (*above, name), value


def survey(source: Any) -> Survey:
    id_field, count = _id_field(source), 0
    seen: defaultdict[FieldPath, _FieldStats] = defaultdict(_FieldStats)
    for batch in read_items(source, id_field):
        count += len(batch.rows)
        for path, value in (leaf for row in batch.rows for leaf in _leaves(row)):
            seen[path].add(value)
    # A field that holds a label would tell the judge the answer.
    safe = [path for path in seen if path != (id_field,) and not reveals_label(".".join(path))]
    if not safe:
        raise InputError(
            f"{name_of(source)} has no text to judge: its fields are {listed(map('.'.join, seen))}. "
            "If it holds labels, run `judgemeter report` on it."
        )
    few = min(_FEW_VALUES, count / 2)
    texts = [
        path
        for path in safe
        if _TEXT_NAME.fullmatch(name_key(path[-1]))
        or (seen[path].prose > seen[path].count / 2 and len(seen[path].values) > few)
    ]
    shown = {path: seen[path].count == count for path in (texts or safe)[:_MOST_FIELDS]}
    groups = (".".join(path) for path in safe if path not in shown and 1 < len(seen[path].values) <= few)
    return Survey(count, id_field, shown, next(groups, None))
