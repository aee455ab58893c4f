"""Crowd tasks that show several items, with numbered fields such as `Input.text1` and `Answer.tone1`."""

import re
from collections import defaultdict

import numpy as np

from judgemeter.tables.coded import Coded, IntArray
from judgemeter.tables.labels.columns.ids import id_of

_QUESTIONS = ("q", "question", "c", "criterion")
_NUMBERED = re.compile(r"(.*?[^\d_.-])[_.-]?(\d+(?:_\d+)*)")


def one_item_a_row(
    columns: dict[str, Coded], task: str, inputs: str, answers: str
) -> tuple[dict[str, Coded], IntArray] | None:
    """The batch with one row for each worker and item, whose id is TASK/NUMBER, and each row's first place.

    None unless the task's fields and the answers are numbered alike.
    """
    shown, asked = _numbered(columns, inputs), _numbered(columns, answers)
    shared = [
        list(found) for found in asked.values() if any(found.keys() == s.keys() for s in shown.values())
    ]
    if not shared:
        return None
    slots = max(shared, key=len)
    if len(slots) < 4 and all(stem.removeprefix(answers).casefold() in _QUESTIONS for stem in asked):
        # These are a few questions about a pair of texts.
        return None
    series = {stem: found for stem, found in (shown | asked).items() if found.keys() == set(slots)}
    numbered = {name for found in series.values() for name in found.values()}
    size = len(columns[task].codes)
    rows = np.tile(np.arange(size), len(slots))
    long = {name: column.take(rows) for name, column in columns.items() if name not in numbered}
    for name in [name for name in long if name.startswith(answers)]:
        # An answer about the whole task counts once, with its first item.
        long[name] = Coded.joined([columns[name], Coded.constant("", len(rows) - size)])
    long |= {stem: Coded.joined([columns[found[slot]] for slot in slots]) for stem, found in series.items()}
    long[task] = id_of([long[task], Coded.of(np.repeat(np.arange(len(slots)), size), slots)])
    return long, rows


def _numbered(columns: dict[str, Coded], prefix: str) -> dict[str, dict[str, str]]:
    """For each name that occurs with several numbers, the column of each number."""
    series: dict[str, dict[str, str]] = defaultdict(dict)
    for name in columns:
        if prefix and name.startswith(prefix) and (found := _NUMBERED.fullmatch(name[:200])):
            series[found[1]][found[2]] = name
    return {stem: found for stem, found in series.items() if len(found) > 1 and stem not in columns}
