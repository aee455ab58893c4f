"""The labels of one file as it spells them, one row for each label, before any scale is applied."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np

from judgemeter.errors import InputError, did_you_mean, excerpt
from judgemeter.results.notice import Notice
from judgemeter.spec.scale import label_number
from judgemeter.tables.cells import MISSING_WORDS, decimal_point, find_name, name_key
from judgemeter.tables.coded import Coded, IntArray, first_true
from judgemeter.tables.facts import Fact, SourceReading
from judgemeter.tables.formats.grid import Grid
from judgemeter.tables.formats.limits import MAX_CRITERIA, MAX_LABEL_ROWS, MAX_RATERS, check_count
from judgemeter.tables.formats.totals import Above, is_summary, says_total
from judgemeter.tables.labels.columns.crowd import crowd_batch
from judgemeter.tables.labels.columns.ids import id_of
from judgemeter.tables.labels.context import ReadContext
from judgemeter.tables.labels.shape import Shape, find_shape
from judgemeter.tables.schema import IN_PROMPT, OUTCOMES, REASON_COLUMNS

_KINDS = dict.fromkeys(["human", "person", "annotator"], "human") | dict.fromkeys(
    ["llm", "model", "judge", "ai"], "llm"
)
_WORDS = {
    "rater_kind": _KINDS,
    "order": {"original": "original", "swapped": "swapped"},
    "outcome": {outcome: outcome for outcome in (*OUTCOMES, IN_PROMPT)},
}
_MOST_TRIALS = 1_000_000


@dataclass(frozen=True)
class RawLabels:
    grid: Grid
    shape: Shape
    # For each label, its row of the grid.
    rows: IntArray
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
    reading: SourceReading
    notices: tuple[Fact | Notice, ...]
    # The cells of the raters who give scores, and those raters, each as a criterion and a name.
    score: Coded | None = None
    scorers: frozenset[tuple[str, str]] = frozenset()

    def place(self, index: int) -> str:
        return self.grid.place(int(self.rows[index]))


def raw_labels(grid: Grid, context: ReadContext) -> RawLabels:
    if not grid.size:
        raise InputError(f"{grid.name} holds no labels. Check that it is the right file.")
    grid, context, rejected = crowd_batch(grid, context)
    shape = find_shape(grid, context)
    roles = {role: grid.columns[name] for role, name in shape.roles.items()}
    used, footer = _without_footer(_rows_in_use(grid, shape), grid, shape)
    check_count(len(used) * len(shape.labels), MAX_LABEL_ROWS, "labels", grid.name, "Split the file.")
    rows = np.tile(used, len(shape.labels))

    def role_column(role: str, default: str) -> Coded:
        if role not in roles:
            return Coded.constant(default, len(rows))
        return _spelled(role, roles[role], default, grid).take(rows)

    def per_column(role: str, stated: list[str | None], default: str) -> Coded:
        fallback = roles[role].take(used) if role in roles else Coded.constant(default, len(used))
        return Coded.joined([Coded.constant(text, len(used)) if text else fallback for text in stated])

    if shape.id_parts:
        item = id_of([grid.columns[name] for name in shape.id_parts]).take(rows)
    else:
        numbers = [str(n + 1) for n in range(len(used))]
        item = Coded.of(np.tile(np.arange(len(used)), len(shape.labels)), numbers)
    rater = per_column("rater", [column.rater for column in shape.labels], _stem(grid.name))
    criterion = per_column("criterion", [column.criterion for column in shape.labels], "")
    for column, limit, what in ((rater, MAX_RATERS, "raters"), (criterion, MAX_CRITERIA, "criteria")):
        check_count(len(column.counts()), limit, what, grid.name, "Check which column names them.")
    rater, criterion = (_one_spelling(column) for column in (rater, criterion))
    reading = SourceReading(
        grid.name,
        grid.tool,
        tuple(rater.counts()),
        summary_rows=footer,
        rejected_rows=rejected,
        layout=grid.layout,
    )
    if grid.tool is None:
        reading = replace(
            reading,
            id_column=None if grid.numbered else shape.roles.get("item_id"),
            id_parts=shape.id_parts if len(shape.id_parts) > 1 else (),
            rater_column=shape.roles.get("rater"),
            criterion_column=shape.roles.get("criterion"),
            label_columns=tuple(column.name for column in shape.labels),
            other_columns=tuple(shape.other),
            notes_column=find_name(shape.other, *REASON_COLUMNS) if shape.long else None,
            id_assumed=not context.id_columns and context.id_among(grid.columns) is None,
            columns_assumed=shape.assumed,
        )
    people = tuple(dict.fromkeys(str(column.rater) for column in shape.labels if column.person))
    context = replace(context, people=(*context.people, *people))
    said = "{0}: {1} is taken as a person because of its name, as with --human {1}."
    named = [Notice("person_assumed", said.format(grid.name, name)) for name in people]
    return RawLabels(
        grid=grid,
        shape=shape,
        rows=rows,
        item=item,
        rater=rater,
        criterion=criterion,
        trial=role_column("trial", "1"),
        order=role_column("order", "original"),
        label=Coded.joined([grid.columns[column.name].take(used) for column in shape.labels]),
        outcome=role_column("outcome", ""),
        kinds=_kinds(rater, role_column("rater_kind", ""), rows, grid, context),
        reading=reading,
        notices=(*grid.notices, *named),
    )


def _rows_in_use(grid: Grid, shape: Shape) -> IntArray:
    """The rows to read. Empty rows are skipped, and a label without its item or rater is an error."""
    labelled = np.logical_or.reduce([grid.columns[column.name].filled() for column in shape.labels])
    used = np.ones(grid.size, np.bool_)
    for role in ("item_id", "rater", "criterion"):
        if role in shape.roles:
            filled = grid.columns[shape.roles[role]].filled()
            if role == "criterion" and not filled.any():
                continue
            row = first_true(labelled & ~filled)
            if row is not None:
                raise InputError(
                    f"{grid.place(row)}: there is a label but no {role}. Fill it in, or remove the row."
                )
            used &= filled
    if "item_id" not in shape.roles:
        used = np.logical_or.reduce([column.filled() for column in grid.columns.values()])
    return np.flatnonzero(used).astype(np.int32)


def _without_footer(used: IntArray, grid: Grid, shape: Shape) -> tuple[IntArray, tuple[tuple[str, str], ...]]:
    """Drop the rows of totals or means that end a wide sheet. Also returns each one's place and id."""
    if "item_id" not in shape.roles or "rater" in shape.roles:
        return used, ()
    ids, size = grid.columns[shape.roles["item_id"]], len(used)
    while size and says_total(ids.at(used[size - 1])):
        size -= 1
    if size == len(used):
        return used, ()
    columns = [grid.columns[column.name] for column in shape.labels]
    above = [
        Above().add(column.texts[code] for code in column.codes[used[:size]].tolist()) for column in columns
    ]
    rows = [row for row in used[size:] if is_summary(zip([c.at(row) for c in columns], above, strict=True))]
    return used[~np.isin(used, rows)], tuple((grid.place(row), ids.at(row)) for row in rows)


def _spelled(role: str, column: Coded, default: str, grid: Grid) -> Coded:
    """Check a column of fixed words or trial numbers, and spell it as the label table does."""

    def respell(text: str) -> str | None:
        if not text or text.casefold() in MISSING_WORDS:
            return default
        if role != "trial":
            return _WORDS[role].get(name_key(text))
        number = label_number(decimal_point(text))
        return str(int(number)) if number and number.is_integer() and 0 < number <= _MOST_TRIALS else None

    row = first_true(column.where(lambda text: respell(text) is None))
    if row is not None:
        text = column.at(row)
        words = list(dict.fromkeys(_WORDS.get(role, {}).values()))
        remedy = f"Write one of {', '.join(words)}" if words else "Number trials from 1"
        raise InputError(
            f'{grid.place(row)}: {role} cannot be "{excerpt(text, 40)}". {remedy}, or rename the column.'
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


def _kinds(rater: Coded, kind: Coded, rows: IntArray, grid: Grid, context: ReadContext) -> dict[str, str]:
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
    marked = [name for name in rater.counts() if context.all_people or find_name(context.people, name)]
    return dict.fromkeys(marked, "human") | kinds


def _stem(name: str) -> str:
    """The rater of a file that names none."""
    return PurePath(name.removesuffix(".gz")).stem
