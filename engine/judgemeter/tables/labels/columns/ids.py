"""Finds the columns that identify an item, and makes one id of several parts."""

import re
from collections.abc import Iterable, Sequence
from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from judgemeter.tables.cells import find_name, name_key
from judgemeter.tables.coded import Coded, IntArray
from judgemeter.tables.formats.grid import Grid
from judgemeter.tables.formats.header import is_unnamed
from judgemeter.tables.labels.columns import names

# `--id` takes this word to number the rows, in a file that has no such column.
ROW_NUMBER = "row_number"
OTHER_IDS = ("item", "itemid", "sample_id", "example_id", "task_id", "question_id", "case_id", "uid", "uuid")
_MOST_PARTS, _MOST_TRIED = 3, 12


def likely_id(grid: Grid) -> str | None:
    """The id of a file with one row for each item."""
    name = find_name(grid.columns, *OTHER_IDS)
    if name and all_differ(grid.columns[name]):
        return name
    for name, column in list(grid.columns.items())[:2]:
        index = is_unnamed(name) and all(text.isdigit() for text in column.texts[:100] if text)
        named_id = name_key(name).endswith("id")
        if not index and all_differ(column) and (named_id or is_unnamed(name) or len(column.texts) > 12):
            numbers = any(re.fullmatch(r"-?\d*[.,]\d+", text) for text in column.texts[:100])
            if column.lengths().max() <= 64 and not numbers:
                return name
    return None


def all_differ(column: Coded) -> bool:
    return bool(np.bincount(column.codes[column.filled()], minlength=1).max() == 1)


def combined_codes(columns: Sequence[Coded]) -> IntArray:
    """For each row, the number of its combination of values, counted from 0."""
    key = np.zeros(len(columns[0].codes), np.int64)
    for column in columns:
        key = np.unique(key * len(column.values) + column.codes, return_inverse=True)[1]
    return key


def distinct(columns: Sequence[Coded]) -> int:
    return int(combined_codes(columns).max(initial=-1)) + 1


def id_of(parts: Sequence[Coded]) -> Coded:
    """Join the parts with `/`. A slash within a part is escaped, so different parts never give one id."""
    if len(parts) == 1:
        return parts[0]
    codes = combined_codes(parts)
    first = np.unique(codes, return_index=True)[1]
    texts = [pc.replace_substring_regex(p.values, r"[\\/]", r"\\\0").take(p.codes[first]) for p in parts]
    joined = pc.binary_join_element_wise(*texts, pa.scalar("/", pa.large_string()))
    return Coded.of(codes, pc.replace_substring_regex(joined, "^/+$", ""))


def may_identify(name: str) -> bool:
    """Whether a column could describe the item, and not one rater's work on it."""
    timed = {"time", "timestamp", "date", "created", "updated"}.intersection(names.words_of(name))
    return not (timed or is_unnamed(name) or names.names_measure(name) or names.names_reason(name))


def separating(grid: Grid, keys: Sequence[Coded], among: Iterable[str]) -> list[tuple[str, ...]]:
    """The smallest sets of columns that, with the `keys`, tell every row from every other.

    A column that differs in every row is left out, since it would give each label an item of its own.
    """
    usable = [n for n in among if may_identify(n) and 1 < len(grid.columns[n].counts()) < grid.size]
    usable = sorted(usable, key=lambda name: not name_key(name).endswith("id"))[:_MOST_TRIED]
    rows = distinct([*keys, *(grid.columns[name] for name in usable)]) if usable else 0
    if rows < 0.98 * grid.size:
        return []
    for size in range(1, _MOST_PARTS + 1):
        sets = combinations(usable, size)
        if found := [s for s in sets if distinct([*keys, *(grid.columns[n] for n in s)]) == rows]:
            return found[:4]
    return [tuple(usable)]
