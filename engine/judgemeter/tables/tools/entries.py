"""What the readers of other tools share: one label as a row, and the rules for numbers and corrections."""

import math
import re
from collections.abc import Iterable, Iterator
from typing import Any

from judgemeter.tables.cells import cell_text, decimal_point, flatten, name_key
from judgemeter.tables.formats.nested import nested
from judgemeter.tables.formats.rows import FileRow


def entry(
    rater: str, kind: str | None, criterion: str, value: Any, *, score: Any = None, why: Any = None
) -> FileRow:
    """One rater's answer. A `value` that is a number is a score, and no answer at all is a failed call."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        value, score = None, value
    label, score = cell_text(value) or None, number(score)
    outcome = "failed" if label is None and score is None else "ok"
    who = {"rater": rater, "rater_kind": kind, "criterion": criterion}
    return who | {"label": label, "score": score, "outcome": outcome, "rationale": why}


def failure(rater: str, kind: str | None, criterion: str, error: Any, outcome: str = "failed") -> FileRow:
    """An error, without the fallback value that the tool stored beside it."""
    return entry(rater, kind, criterion, None) | {"outcome": outcome, "detail": cell_text(error)}


def number(value: Any) -> float | None:
    """The finite number that a value is or spells."""
    try:
        found = float(decimal_point(value) if isinstance(value, str) else value)
    except (TypeError, ValueError, OverflowError):
        return None
    return found if math.isfinite(found) else None


def typed(value: Any) -> Any:
    """Restore a number or a truth value that a CSV file has turned into text."""
    if not isinstance(value, str):
        return value
    found = number(value)
    return {"true": True, "false": False}.get(value.casefold(), value) if found is None else found


def snake_keys(row: FileRow) -> FileRow:
    """Spell `traceId` as `trace_id`, since tools use both."""
    return {name_key(re.sub("(?<=[a-z])(?=[A-Z])", "_", name)): value for name, value in row.items()}


def as_object(value: Any) -> FileRow:
    """The object in a cell, or an empty one."""
    found = nested(value)
    return found if isinstance(found, dict) else {}


def fields_under(row: FileRow, name: str) -> FileRow:
    """The fields of the object `name`, whether it is nested or was flattened into `name.FIELD`."""
    flat = {key.removeprefix(f"{name}."): value for key, value in row.items() if key.startswith(f"{name}.")}
    return flatten(as_object(row.get(name))) | flat


def latest(timed: Iterable[tuple[Any, FileRow]]) -> Iterator[FileRow]:
    """Keep each rater's last answer for an item and criterion. A later error erases no answer."""
    kept: dict[tuple[str, ...], tuple[tuple[bool, str], FileRow]] = {}
    for time, row in timed:
        key = tuple(cell_text(row[name]) for name in ("item_id", "rater", "rater_kind", "criterion"))
        rank = (row["outcome"] == "ok", cell_text(time))
        if key not in kept or rank >= kept[key][0]:
            kept[key] = (rank, row)
    return (row for _, row in kept.values())
