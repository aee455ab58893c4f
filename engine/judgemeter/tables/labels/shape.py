"""Which columns of a label file say what: long, wide, or a row for each rater and a column a criterion."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from judgemeter.errors import InputError, did_you_mean
from judgemeter.results.notice import Notice
from judgemeter.spec.scale import label_number
from judgemeter.tables.cells import find_name, listed, name_key
from judgemeter.tables.coded import Coded
from judgemeter.tables.formats.grid import Grid
from judgemeter.tables.formats.header import is_unnamed
from judgemeter.tables.items.seal import KEY, SAMPLE_COLUMNS
from judgemeter.tables.labels.guess import LABEL_NAMES, label_columns, label_like
from judgemeter.tables.labels.hints import Hints
from judgemeter.tables.schema import OUTCOMES

_OTHER_IDS = ("item", "itemid", "sample_id", "example_id", "task_id", "question_id", "case_id", "uid", "uuid")
_OTHER_RATERS = (
    "rater_id",
    "annotator",
    "annotator_id",
    "worker_id",
    "worker",
    "coder",
    "labeler",
    "labeller",
    "reviewer",
    "grader",
    "judge",
)


@dataclass(frozen=True)
class LabelColumn:
    name: str
    # None where another column, or nothing, says.
    rater: str | None = None
    criterion: str | None = None


@dataclass(frozen=True)
class Shape:
    # From `item_id`, `rater`, `criterion`, `rater_kind`, `trial`, `order` and `outcome` to the file's column.
    keys: dict[str, str]
    labels: list[LabelColumn]
    notices: list[Notice]

    @property
    def long(self) -> bool:
        return "rater" in self.keys and len(self.labels) == 1


def find_shape(grid: Grid, hints: Hints) -> Shape:
    notices: list[Notice] = []
    keys = _key_columns(grid, hints, notices)
    taken = {
        *keys.values(),
        *(find_name(grid.columns, name) for name in (*hints.metadata, *SAMPLE_COLUMNS, KEY)),
    }
    free = {name: column for name, column in grid.columns.items() if not (name in taken or is_unnamed(name))}
    stated = [
        LabelColumn(name, *meaning)
        for column, meaning in hints.columns.items()
        if (name := find_name(grid.columns, column))
    ]
    label = find_name(free, "label")
    if "rater" in keys and label:
        return Shape(keys, [LabelColumn(label)], notices)
    if stated:
        keys = {key: name for key, name in keys.items() if key not in ("rater", "outcome")}
        named = {find_name(free, person) for person in hints.people if all(c.rater != person for c in stated)}
        stated += [LabelColumn(name, name) for name in free if name in named - {c.name for c in stated}]
        return Shape(keys, stated, notices)
    labels = _criterion_columns(free, hints) if "rater" in keys else _rater_columns(free, hints, grid.name)
    if not labels:
        raise InputError(
            f"{grid.name}: no column of labels was found among {listed(grid.columns)}. Give the columns "
            "item_id, rater and label, or name each rater's column with --column COL=RATER:CRITERION."
        )
    return Shape(keys, labels, [*notices, *_assumed(grid.name, labels, list(free), hints, "rater" in keys)])


def _key_columns(grid: Grid, hints: Hints, notices: list[Notice]) -> dict[str, str]:
    columns = grid.columns
    found = {key: find_name(columns, key) for key in ("rater_kind", "trial", "order", "outcome")}
    found["criterion"] = find_name(columns, "criterion", "criteria")
    found["rater"] = find_name(columns, "rater") or _other_rater(columns)
    found["item_id"] = find_name(columns, "item_id", hints.id_field or "id", "id")
    if found["item_id"] is None:
        found["item_id"] = _other_id(grid, long=found["rater"] is not None)
        taken = f'the column "{found["item_id"]}"' if found["item_id"] else "row numbers, from 1"
        notices.append(Notice("id_assumed", f"{grid.name} has no item_id column, so ids are {taken}."))
    if found["rater"] and _holds_labels(columns, found["rater"], found["item_id"]):
        found["rater"] = None
    # These words have other meanings too, as columns that describe items.
    expected = {"outcome": OUTCOMES} | ({} if found["rater"] else {"order": ("original", "swapped")})
    for key, words in expected.items():
        name = found[key]
        if name and not find_name(columns[name].texts[:1000], *words):
            found[key] = None
    if not (found["rater"] and find_name(columns, "label")):
        found["outcome"] = None
    return {key: name for key, name in found.items() if name}


def _holds_labels(columns: dict[str, Coded], rater: str, item: str | None) -> bool:
    """In `item_id,rater,judge` with one row an item and the same words in both, `rater` is one of two."""
    if find_name(columns, "label") or item is None or not _all_differ(columns[item]):
        return False
    names = {text for text in columns[rater].texts[:1000] if text and label_number(text) is None}
    others = (column for name, column in columns.items() if name not in (rater, item))
    return len(names) > 1 and any(names <= set(column.texts[:1000]) for column in others)


def _other_rater(columns: dict[str, Coded]) -> str | None:
    """A column such as `judge` may name raters, or hold one rater's labels."""
    name, label = find_name(columns, *_OTHER_RATERS), find_name(columns, *LABEL_NAMES)
    if name is None or label is None:
        return None
    raters, labels = ({name_key(text) for text in columns[n].texts[:1000] if text} for n in (name, label))
    item = find_name(columns, "item_id", "id", *_OTHER_IDS)
    return name if item and (not raters & labels or not _all_differ(columns[item])) else None


def _other_id(grid: Grid, *, long: bool) -> str | None:
    name = find_name(grid.columns, *_OTHER_IDS)
    if long and name is None:
        raise InputError(
            f"{grid.name} names raters but no items: its columns are {listed(grid.columns)}. "
            "Name the column of ids item_id."
        )
    if name and (long or _all_differ(grid.columns[name])):
        return name
    for name, column in list(grid.columns.items())[:2]:
        index = is_unnamed(name) and all(text.isdigit() for text in column.texts[:100] if text)
        named_id = name_key(name).endswith("id")
        if not index and _all_differ(column) and (named_id or is_unnamed(name) or len(column.texts) > 12):
            numbers = any(re.fullmatch(r"-?\d*[.,]\d+", text) for text in column.texts[:100])
            if column.lengths().max() <= 64 and not numbers:
                return name
    return None


def _all_differ(column: Coded) -> bool:
    return bool(np.bincount(column.codes[column.filled()], minlength=1).max() == 1)


def _criterion_columns(free: dict[str, Coded], hints: Hints) -> list[LabelColumn]:
    known = [LabelColumn(name, None, c) for c in hints.scales if (name := find_name(free, c))]
    plain = find_name(free, *LABEL_NAMES)
    if known or plain:
        return known or [LabelColumn(str(plain))]
    return [LabelColumn(name, None, name) for name in label_like(free, hints)]


def _rater_columns(free: dict[str, Coded], hints: Hints, file: str) -> list[LabelColumn]:
    halves = {name: [half.strip() for half in name.rsplit(":", 1)] for name in free if ":" in name.strip(":")}
    # A colon also occurs in models' names, such as llama3:8b.
    raters, criteria = (Counter(pair[side] for pair in halves.values()) for side in (0, 1))
    named = []
    for name in free:
        known = _with_known_criterion(name, hints)
        if known:
            named.append(known)
        elif name in halves and not halves[name][1][:1].isdigit() and halves[name][1] != "latest":
            rater, criterion = halves[name]
            if criteria[criterion] > 1 or raters[rater] > 1:
                named.append(LabelColumn(name, rater, criterion))
    named = [c for c in named if c.rater is None or label_like({c.name: free[c.name]}, hints)]
    if named and len({*hints.scales, *(column.criterion for column in named)}) > 1:
        return named
    rest = {name: column for name, column in free.items() if all(name != c.name for c in named)}
    names = label_columns(rest, {c.name: free[c.name] for c in named}, hints, file)
    if (
        len(names) == 1
        and not named
        and find_name(names, *LABEL_NAMES)
        and not find_name(hints.people, *names)
    ):
        return [LabelColumn(names[0])]
    return [*named, *(LabelColumn(name, name, named[0].criterion if named else None) for name in names)]


def _with_known_criterion(name: str, hints: Hints) -> LabelColumn | None:
    """`helpful`, `ann:helpful`, `ann_helpful` or `helpful (ann)`, where `helpful` is a known criterion."""
    for criterion in sorted(hints.scales, key=len, reverse=True):
        if name_key(name) == name_key(criterion):
            return LabelColumn(name, None, criterion)
        word, gap = re.escape(criterion), r"[\s_.:/(-]+"
        found = re.fullmatch(rf"(.+?){gap}{word}\)?|{word}{gap}(.+?)\)?", name[:300], re.IGNORECASE)
        if found:
            return LabelColumn(name, found[1] or found[2], criterion)
    return None


def _assumed(
    file: str, labels: list[LabelColumn], free: list[str], hints: Hints, by_row: bool
) -> list[Notice]:
    names = [column.name for column in labels]
    rest = [name for name in free if name not in names]
    plain = all(c.rater is None or c.criterion or find_name(hints.people, c.name) for c in labels)
    if not rest and (plain or hints.all_people):
        return []
    if by_row and all(column.criterion in (None, *hints.scales) for column in labels):
        return []
    message = f"{file}: read {listed(names)} as {'criteria' if by_row else 'labels'}"
    message += f", and {listed(rest)} as item metadata." if rest else "."
    remedy = (
        "" if by_row else " If that is wrong, name each rater's column with --column COL=RATER:CRITERION."
    )
    return [Notice("columns_assumed", message + remedy)]


def check_columns_used(grids: list[Grid], hints: Hints) -> None:
    every = [name for grid in grids for name in grid.columns]
    for column in hints.columns:
        if find_name(every, column) is None:
            hint = did_you_mean(column, every) or f" There are: {listed(every)}."
            raise InputError(f'--column: no label file has a column "{column}".{hint}')
