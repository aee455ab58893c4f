"""The labels of one file as they were given: one row a label, not yet on any scale."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np

from judgemeter.errors import InputError, did_you_mean, excerpt
from judgemeter.results.notice import Notice
from judgemeter.spec.scale import label_number
from judgemeter.tables.cells import MISSING_WORDS, decimal_point, find_name, name_key
from judgemeter.tables.coded import Coded, Codes, first_true
from judgemeter.tables.formats.grid import Grid
from judgemeter.tables.formats.limits import MAX_CRITERIA, MAX_LABEL_ROWS, MAX_RATERS, check_count
from judgemeter.tables.labels.hints import Hints
from judgemeter.tables.labels.shape import Shape, find_shape
from judgemeter.tables.schema import OUTCOMES

_KINDS = dict.fromkeys(["human", "person", "annotator"], "human") | dict.fromkeys(
    ["llm", "model", "judge", "ai"], "llm"
)
_WORDS = {
    "rater_kind": _KINDS,
    "order": {"original": "original", "swapped": "swapped"},
    "outcome": {outcome: outcome for outcome in OUTCOMES},
}
_SUMMARY = re.compile(r"(grand )?totals?:?|(sum|mean|average):?", re.IGNORECASE)
_MOST_TRIALS = 1_000_000


@dataclass(frozen=True)
class Given:
    grid: Grid
    shape: Shape
    # For each label, its row of the grid.
    rows: Codes
    item: Coded
    rater: Coded
    # Empty where the file names none.
    criterion: Coded
    trial: Coded
    order: Coded
    label: Coded
    # Empty where the file states none.
    outcome: Coded
    # The raters whose kind is stated.
    kinds: Mapping[str, str]
    notices: tuple[Notice, ...]

    def place(self, index: int) -> str:
        return self.grid.place(int(self.rows[index]))


def given_labels(grid: Grid, hints: Hints) -> Given:
    if not grid.size:
        raise InputError(f"{grid.name} holds no labels. Check that it is the right file.")
    shape = find_shape(grid, hints)
    keys = {key: grid.columns[name] for key, name in shape.keys.items()}
    used, footer = _without_footer(_rows_in_use(grid, shape), grid, shape)
    check_count(len(used) * len(shape.labels), MAX_LABEL_ROWS, "labels", grid.name, "Split the file.")
    rows = np.tile(used, len(shape.labels))

    def key_column(key: str, default: str) -> Coded:
        if key not in keys:
            return Coded.constant(default, len(rows))
        return _spelled(key, keys[key], default, grid).take(rows)

    def per_column(key: str, stated: list[str | None], default: str) -> Coded:
        fallback = keys[key].take(used) if key in keys else Coded.constant(default, len(used))
        return Coded.joined([Coded.constant(text, len(used)) if text else fallback for text in stated])

    if "item_id" in keys:
        item = keys["item_id"].take(rows)
    else:
        item = Coded.of(
            np.tile(np.arange(len(used)), len(shape.labels)), [str(n + 1) for n in range(len(used))]
        )
    rater = per_column("rater", [column.rater for column in shape.labels], _stem(grid.name))
    criterion = per_column("criterion", [column.criterion for column in shape.labels], "")
    check_count(len(rater.counts()), MAX_RATERS, "raters", grid.name, "Check which column names them.")
    check_count(
        len(criterion.counts()), MAX_CRITERIA, "criteria", grid.name, "Check which column names them."
    )
    rater, criterion = (_one_spelling(column) for column in (rater, criterion))
    return Given(
        grid=grid,
        shape=shape,
        rows=rows,
        item=item,
        rater=rater,
        criterion=criterion,
        trial=key_column("trial", "1"),
        order=key_column("order", "original"),
        label=Coded.joined([grid.columns[column.name].take(used) for column in shape.labels]),
        outcome=key_column("outcome", ""),
        kinds=_kinds(rater, key_column("rater_kind", ""), rows, grid, hints),
        notices=(*grid.notices, *shape.notices, *footer),
    )


def _rows_in_use(grid: Grid, shape: Shape) -> Codes:
    """Rows that say nothing are left out; one with a label must say whose it is, and for what."""
    labelled = np.logical_or.reduce([grid.columns[column.name].filled() for column in shape.labels])
    used = np.ones(grid.size, np.bool_)
    for key in ("item_id", "rater", "criterion"):
        if key in shape.keys:
            filled = grid.columns[shape.keys[key]].filled()
            if key == "criterion" and not filled.any():
                continue
            row = first_true(labelled & ~filled)
            if row is not None:
                raise InputError(
                    f"{grid.place(row)}: there is a label but no {key}. Fill it in, or remove the row."
                )
            used &= filled
    if "item_id" not in shape.keys:
        used = np.logical_or.reduce([column.filled() for column in grid.columns.values()])
    return np.flatnonzero(used).astype(np.int32)


def _without_footer(used: Codes, grid: Grid, shape: Shape) -> tuple[Codes, list[Notice]]:
    """A wide sheet may end in rows of totals or means."""
    notices: list[Notice] = []
    while len(used) and "item_id" in shape.keys and "rater" not in shape.keys:
        item = grid.columns[shape.keys["item_id"]].at(used[-1])
        if not _SUMMARY.fullmatch(item):
            break
        message = f'{grid.place(used[-1])}: left out "{item}" as a summary row. If it is an item, move it up.'
        used, notices = used[:-1], [*notices, Notice("summary_row", message)]
    return used, notices


def _spelled(key: str, column: Coded, default: str, grid: Grid) -> Coded:
    """A column of fixed words, or of trial numbers, as the label table spells them."""

    def respell(text: str) -> str | None:
        if not text or text.casefold() in MISSING_WORDS:
            return default
        if key != "trial":
            return _WORDS[key].get(name_key(text))
        number = label_number(decimal_point(text))
        return str(int(number)) if number and number.is_integer() and 0 < number <= _MOST_TRIALS else None

    row = first_true(column.where(lambda text: respell(text) is None))
    if row is not None:
        text = column.at(row)
        words = list(dict.fromkeys(_WORDS.get(key, {}).values()))
        remedy = f"Write one of {', '.join(words)}" if words else "Number trials from 1"
        raise InputError(
            f'{grid.place(row)}: {key} cannot be "{excerpt(text, 40)}". {remedy}, or rename the column.'
            f"{did_you_mean(text, words)}"
        )
    return column.map(lambda text: respell(text) or "")


def _one_spelling(column: Coded) -> Coded:
    """Names that differ only in case are one name, spelled as most rows spell it."""
    counts = column.counts()
    usual = {_fold(text): text for text in sorted(counts, key=lambda text: (counts[text], text))}
    return column.map(lambda text: usual.get(_fold(text), ""))


def _fold(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def _kinds(rater: Coded, kind: Coded, rows: Codes, grid: Grid, hints: Hints) -> dict[str, str]:
    people, models = (kind.where(word.__eq__) for word in ("human", "llm"))
    kinds = dict.fromkeys(rater.take(models).counts(), "llm")
    both = first_true(people & rater.where(kinds.__contains__))
    if both is not None:
        raise InputError(
            f"{grid.place(int(rows[both]))}: "
            f'"{excerpt(rater.at(both))}" is a human here and an llm in another row. '
            "Give each rater one kind."
        )
    kinds |= dict.fromkeys(rater.take(people).counts(), "human")
    marked = [name for name in rater.counts() if hints.all_people or find_name(hints.people, name)]
    return dict.fromkeys(marked, "human") | kinds


def _stem(name: str) -> str:
    """The rater of a file that names none."""
    return PurePath(name.removesuffix(".gz")).stem
