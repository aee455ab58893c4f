"""Finds the role of each column of a label file, whether the file is long, wide or a mix of the two."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from judgemeter.errors import InputError, did_you_mean
from judgemeter.spec.scale import label_number
from judgemeter.tables.cells import find_name, listed, name_key
from judgemeter.tables.coded import Coded
from judgemeter.tables.formats.grid import Grid
from judgemeter.tables.formats.header import is_unnamed
from judgemeter.tables.labels.context import ReadContext
from judgemeter.tables.labels.guess import LABEL_NAMES, label_columns, label_like
from judgemeter.tables.schema import OUTCOMES, SAMPLE_COLUMNS, SAMPLE_KEY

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
    # None where the header does not name it.
    rater: str | None = None
    criterion: str | None = None


@dataclass(frozen=True)
class Shape:
    # The file's column for each of item_id, rater, criterion, rater_kind, trial, order and outcome.
    roles: dict[str, str]
    labels: list[LabelColumn]
    # The columns that are neither labels nor roles, such as an item's topic.
    other: list[str]
    # Whether the label columns were told from the others by their cells alone.
    assumed: bool = False

    @property
    def long(self) -> bool:
        return "rater" in self.roles and len(self.labels) == 1


def find_shape(grid: Grid, context: ReadContext) -> Shape:
    roles = _role_columns(grid, context)
    taken = {
        *roles.values(),
        *(find_name(grid.columns, name) for name in (*context.metadata, *SAMPLE_COLUMNS, SAMPLE_KEY)),
    }
    free = {name: column for name, column in grid.columns.items() if not (name in taken or is_unnamed(name))}
    stated = [
        LabelColumn(name, *meaning)
        for column, meaning in context.columns.items()
        if (name := find_name(grid.columns, column))
    ]
    label = find_name(free, "label") if "rater" in roles else None
    if label:
        labels = [LabelColumn(label)]
    elif stated:
        roles = {role: name for role, name in roles.items() if role not in ("rater", "outcome")}
        named = {
            find_name(free, person) for person in context.people if all(c.rater != person for c in stated)
        }
        labels = stated + [
            LabelColumn(name, name) for name in free if name in named - {c.name for c in stated}
        ]
    else:
        labels = (
            _criterion_columns(free, context)
            if "rater" in roles
            else _rater_columns(free, context, grid.name)
        )
    if not labels:
        raise InputError(
            f"{grid.name}: no column of labels was found among {listed(grid.columns)}. Give the columns "
            "item_id, rater and label, or name each rater's column with --column COL=RATER:CRITERION."
        )
    other = [name for name in free if all(name != column.name for column in labels)]
    return Shape(
        roles, labels, other, not (label or stated) and _is_guess(labels, other, context, "rater" in roles)
    )


def _role_columns(grid: Grid, context: ReadContext) -> dict[str, str]:
    columns = grid.columns
    found = {role: find_name(columns, role) for role in ("rater_kind", "trial", "order", "outcome")}
    found["criterion"] = find_name(columns, "criterion", "criteria")
    found["rater"] = find_name(columns, "rater") or _other_rater(columns)
    found["item_id"] = context.id_among(columns) or _other_id(grid, long=found["rater"] is not None)
    if found["rater"] and _holds_labels(columns, found["rater"], found["item_id"]):
        found["rater"] = None
    # A column with one of these names may describe the item instead, so its cells are checked.
    expected = {"outcome": OUTCOMES} | ({} if found["rater"] else {"order": ("original", "swapped")})
    for role, words in expected.items():
        name = found[role]
        if name and not find_name(columns[name].texts[:1000], *words):
            found[role] = None
    if not (found["rater"] and find_name(columns, "label")):
        found["outcome"] = None
    return {role: name for role, name in found.items() if name}


def _holds_labels(columns: dict[str, Coded], rater: str, item: str | None) -> bool:
    """Whether the column `rater` holds labels, as it does in a wide file headed `item_id,rater,judge`."""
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


def _criterion_columns(free: dict[str, Coded], context: ReadContext) -> list[LabelColumn]:
    known = [LabelColumn(name, None, c) for c in context.scales if (name := find_name(free, c))]
    plain = find_name(free, *LABEL_NAMES)
    if known or plain:
        return known or [LabelColumn(str(plain))]
    return [LabelColumn(name, None, name) for name in label_like(free, context)]


def _rater_columns(free: dict[str, Coded], context: ReadContext, file: str) -> list[LabelColumn]:
    halves = {name: [half.strip() for half in name.rsplit(":", 1)] for name in free if ":" in name.strip(":")}
    # A colon also occurs in models' names, such as llama3:8b.
    raters, criteria = (Counter(pair[side] for pair in halves.values()) for side in (0, 1))
    named = []
    for name in free:
        known = _with_known_criterion(name, context)
        if known:
            named.append(known)
        elif name in halves and not halves[name][1][:1].isdigit() and halves[name][1] != "latest":
            rater, criterion = halves[name]
            if criteria[criterion] > 1 or raters[rater] > 1:
                named.append(LabelColumn(name, rater, criterion))
    named = [c for c in named if c.rater is None or label_like({c.name: free[c.name]}, context)]
    if named and len({*context.scales, *(column.criterion for column in named)}) > 1:
        return named
    rest = {name: column for name, column in free.items() if all(name != c.name for c in named)}
    names = label_columns(rest, {c.name: free[c.name] for c in named}, context, file)
    if (
        len(names) == 1
        and not named
        and find_name(names, *LABEL_NAMES)
        and not find_name(context.people, *names)
    ):
        return [LabelColumn(names[0])]
    return [*named, *(LabelColumn(name, name, named[0].criterion if named else None) for name in names)]


def _with_known_criterion(name: str, context: ReadContext) -> LabelColumn | None:
    """Read a header such as `tone`, `ann:tone`, `ann_tone` or `tone (ann)`, for a known criterion."""
    for criterion in sorted(context.scales, key=len, reverse=True):
        if name_key(name) == name_key(criterion):
            return LabelColumn(name, None, criterion)
        word, gap = re.escape(criterion), r"[\s_.:/(-]+"
        found = re.fullmatch(rf"(.+?){gap}{word}\)?|{word}{gap}(.+?)\)?", name[:300], re.IGNORECASE)
        if found:
            return LabelColumn(name, found[1] or found[2], criterion)
    return None


def _is_guess(
    labels: list[LabelColumn], other: list[str], context: ReadContext, has_rater_column: bool
) -> bool:
    named = all(c.rater is None or c.criterion or find_name(context.people, c.name) for c in labels)
    if not other and (named or context.all_people):
        return False
    return not (has_rater_column and all(column.criterion in (None, *context.scales) for column in labels))


def check_columns_used(grids: list[Grid], context: ReadContext) -> None:
    every = [name for grid in grids for name in grid.columns]
    for column in context.columns:
        if find_name(every, column) is None:
            hint = did_you_mean(column, every) or f" There are: {listed(every)}."
            raise InputError(f'--column: no label file has a column "{column}".{hint}')
