"""Finds the raters, the items and the labels of a file with one row for each rater and item."""

from collections.abc import Iterable
from pathlib import PurePath

from judgemeter.errors import InputError, Reading, SeveralReadings
from judgemeter.spec.scale import label_number
from judgemeter.tables.cells import find_name, listed, name_key
from judgemeter.tables.coded import Coded
from judgemeter.tables.formats.grid import Grid
from judgemeter.tables.labels.columns import names
from judgemeter.tables.labels.columns.ids import all_differ, distinct, separating
from judgemeter.tables.labels.columns.names import LABEL_NAMES
from judgemeter.tables.labels.columns.readings import LabelColumn, as_criteria, repeated
from judgemeter.tables.labels.columns.scores import continuous_columns
from judgemeter.tables.labels.context import ReadContext
from judgemeter.tables.labels.guess import class_columns, label_like

_RATERS = ("annotator", "worker", "coder", "labeler", "labeller", "reviewer", "grader", "judge", "evaluator")
_OTHER_CRITERIA = ("criterion_name", "metric", "metric_name", "dimension", "aspect")
_OTHER_RATERS = (
    "rater_id",
    "annotator",
    "annotator_id",
    "worker_id",
    *_RATERS,
    *(f"{word}{end}" for word in ("rater", *_RATERS) for end in ("_id", "id", "_name")),
    "judge_model",
)


def rater_column(grid: Grid, item: Coded | None) -> str | None:
    """The column that names raters. One headed `rater` or `judge` may hold one rater's labels instead."""
    columns = grid.columns
    name = find_name(columns, "rater") or _other_rater(grid, item)
    if name is None or find_name(columns, "label") or item is None or not all_differ(item):
        return name
    cells = {text for text in columns[name].texts[:1000] if text and label_number(text) is None}
    others = (column for other, column in columns.items() if other != name and column is not item)
    return None if len(cells) > 1 and any(cells <= set(c.texts[:1000]) for c in others) else name


def _other_rater(grid: Grid, item: Coded | None) -> str | None:
    columns = grid.columns
    name, label = find_name(columns, *_OTHER_RATERS), find_name(columns, *LABEL_NAMES)
    if name is None:
        return None

    def cells(column: str) -> set[str]:
        return {name_key(text) for text in columns[column].texts[:1000] if text}

    if item is not None and label:
        beside = [other for other in columns if other not in (name, label) and names.names_rater(other)]
        if len(cells(name)) == 1 and any(len(cells(other) & cells(label)) > 1 for other in beside):
            return None
        return name if not cells(name) & cells(label) or not all_differ(item) else None
    others = [other for other in columns if other != name]
    numbered = name_key(name).endswith("id") or not any(map(names.names_rater, others))
    if not numbered and any(cells(name) & cells(other) for other in others):
        return None
    if item is not None:
        return name if distinct([item, columns[name]]) > 1.2 * distinct([item]) else None
    if label and cells(name) & cells(label) and not name_key(name).endswith("id"):
        return None
    found = separating(
        grid, [columns[name]], [n for n in others if n != label and not names.names_criterion(n)]
    )
    return name if any(distinct([columns[n] for n in s]) < 0.8 * grid.size for s in found) else None


def sole_annotator(grid: Grid, context: ReadContext) -> str | None:
    """The column that names one person in every row, in a file that is named after that person."""
    name = find_name(grid.columns, *_OTHER_RATERS)
    described = context.scales or context.columns or find_name(grid.columns, *context.people)
    if name is None or described or any(names.names_rater(other) for other in grid.columns if other != name):
        return None
    people = {names.words_of(text.casefold()) for text in grid.columns[name].texts[:10] if text}
    in_title = set(names.words_of(PurePath(grid.name).stem))
    return name if len(people) == 1 and set(*people) <= in_title else None


def criterion_column(grid: Grid, item: Coded | None) -> str | None:
    """A column such as `metric`, if each item has rows for several of its values."""
    name = find_name(grid.columns, *_OTHER_CRITERIA)
    if name is None or item is None or not find_name(grid.columns, *LABEL_NAMES):
        return None
    return name if distinct([item, grid.columns[name]]) > 1.5 * distinct([item]) else None


def _keys(grid: Grid, roles: dict[str, str]) -> list[Coded]:
    return [grid.columns[roles[role]] for role in ("rater", "criterion", "trial", "order") if role in roles]


def item_columns(
    grid: Grid, roles: dict[str, str], labels: list[LabelColumn], context: ReadContext
) -> tuple[str, ...]:
    """The id of a file that has raters but no column named as ids are. Asks unless one reading fits."""
    taken = {*roles.values(), *(column.name for column in labels)}
    found = separating(grid, _keys(grid, roles), [name for name in grid.columns if name not in taken])
    if not found and any(names.criterion_words(column.name) for column in labels):
        # A column of small numbers, such as a document's, may have been taken for a criterion.
        taken = {*roles.values(), *(column.name for column in labels if _is_surely_labels(column, context))}
        found = separating(grid, _keys(grid, roles), [name for name in grid.columns if name not in taken])
    columns = [[grid.columns[name] for name in parts] for parts in found]
    sizes = [distinct(parts) for parts in columns]
    alike = bool(found) and set(sizes) == {distinct([column for parts in columns for column in parts])}
    if found and len(found[0]) == 1:
        if alike or (name_key(found[0][0]).endswith("_id") and sizes[0] == min(sizes)):
            return found[0]
    # An id in parts would match none of the ids of a spec's or a run's items.
    elif alike and sizes[0] < 0.6 * grid.size and not context.scales:
        return found[0]
    problem = f"{grid.name} names raters but no items: its columns are {listed(grid.columns)}."
    if not found:
        raise InputError(f"{problem} Name the column of ids with --id COL, once for each part of the id.")
    raise SeveralReadings(problem, [as_id(parts) for parts in found])


def _is_surely_labels(column: LabelColumn, context: ReadContext) -> bool:
    stated = find_name([*context.label_columns, *context.scales], column.name)
    return bool(stated or names.criterion_words(column.name))


def output_part(grid: Grid, item: str, roles: dict[str, str], labels: list[LabelColumn]) -> str | None:
    """The column that completes an id under which several outputs were judged, such as a question's id."""
    taken = {*roles.values(), *(column.name for column in labels)}
    free = [name for name in grid.columns if name not in taken]
    outputs = [name for name in free if names.names_output(name) and not name_key(name).endswith("id")]
    if not outputs:
        return None
    key, keys = grid.columns[item], _keys(grid, roles)
    if distinct([key, *keys]) > 0.6 * grid.size:
        return None
    for output in outputs:
        texts = [key, grid.columns[output]]
        # A text that several raters share is what they judged, and not a judge's own reply.
        if "rater" in roles:
            shared = distinct(texts) < 0.6 * distinct([*texts, grid.columns[roles["rater"]]])
        else:
            shared = len({column.rater for column in labels}) > 1
        if shared and distinct(texts) > 1.5 * distinct([key]):
            for name in (*filter(names.names_system, free), output):
                parts = [key, grid.columns[name]]
                if distinct([*parts, *keys]) > 0.98 * grid.size and distinct(parts) == distinct(
                    [*parts, *texts]
                ):
                    return name
    return None


def trial_column(grid: Grid, free: Iterable[str]) -> str | None:
    """A column such as `run_index` that numbers a judge's repeats of the same output from 1."""
    for name in filter(names.names_trial, free):
        numbers = grid.columns[name].counts()
        whole = set(numbers) == {str(n + 1) for n in range(len(numbers))}
        if whole and 1 < len(numbers) <= grid.size / 4 and len(set(numbers.values())) == 1:
            return name
    return None


def as_id(parts: tuple[str, ...]) -> Reading:
    return Reading(f"an item is identified by {' and '.join(parts)}", repeated("--id", parts))


def criterion_columns(
    free: dict[str, Coded], item: Coded | None, context: ReadContext, file: str
) -> list[LabelColumn]:
    known = [LabelColumn(name, None, c) for c in context.scales if (name := find_name(free, c))]
    plain = find_name(free, *LABEL_NAMES)
    if known or plain:
        return known or [LabelColumn(str(plain))]
    found = list(label_like(free, context))
    if not found or context.scorers or context.cuts_asked:
        found = list(dict.fromkeys([*found, *continuous_columns(free)]))
    found = [name for name in found if not _describes_item(name, free[name], item)] or found
    found = [name for name in found if not names.names_system(name)] or found
    if len(found) > 1 and any(names.names_rater(name) and not names.criterion_words(name) for name in found):
        problem = f"{file} has a column of raters, but some of {listed(found)} are named like raters too."
        raise SeveralReadings(problem, [*(as_criteria([name]) for name in found[:6]), as_criteria(found)])
    return [LabelColumn(name, None, name) for name in found]


def rated_classes(free: dict[str, Coded], item: Coded, rater: Coded) -> list[LabelColumn]:
    """The columns such as `category` on which the raters of an item differ, so that they hold labels."""

    def is_rated(column: Coded) -> bool:
        filled = column.filled()
        cells, items, raters = (one.take(filled) for one in (column, item, rater))
        return distinct([items, cells]) > distinct([items]) and distinct([raters, cells]) > distinct([raters])

    found = [name for name in class_columns(free) if not names.names_rater(name) and is_rated(free[name])]
    return [LabelColumn(name, None, name) for name in found]


def _describes_item(name: str, column: Coded, item: Coded | None) -> bool:
    """Whether a column never differs between the raters of an item, over many items."""
    if names.criterion_words(name):
        return False
    if item is None:
        return len(column.counts()) == 1
    items = distinct([item])
    return len(item.codes) - items >= 20 and distinct([item, column]) == items
