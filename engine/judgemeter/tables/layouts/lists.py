"""Cells that list an item's labels: `["pass", "fail"]`, or `[{"rater": "expert", "label": "pass"}]`."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from judgemeter.spec.scale import MAX_LABELS
from judgemeter.tables.cells import cell_text, find_name, flatten, name_key
from judgemeter.tables.coded import Coded
from judgemeter.tables.formats.grid import Grid
from judgemeter.tables.formats.limits import MAX_COLUMNS, MAX_LABEL_ROWS, MAX_RATERS, check_count
from judgemeter.tables.formats.nested import nested
from judgemeter.tables.labels.columns.ids import id_of
from judgemeter.tables.labels.context import ReadContext
from judgemeter.tables.labels.guess import LONGEST_LABEL, label_like
from judgemeter.tables.layouts.words import names_criterion, names_id, names_label, names_rater

_WHO = re.compile(
    r"(rater|annotator|coder|reviewer|labell?er|worker|judge|grader|evaluator|user|author)(_?(id|name))?|"
    r"by|who|name"
)

# For each distinct cell of a column, its list.
Lists = list[list[Any]]


def with_lists_spread(grid: Grid, context: ReadContext) -> Grid:
    """Give each listed label a cell of its own. Lists of anything else, such as tags, stay as they are."""
    starts = (name for name, c in grid.columns.items() if _starts_a_list(c))
    found = {name: lists for name in starts if (lists := _lists_of(grid.columns[name]))}
    if not found or find_name(grid.columns, context.rater_column or "rater"):
        return grid
    if len(found) == 1 and (parts := _one_row_a_part(grid, *next(iter(found.items())), context)):
        return with_lists_spread(parts, context)
    if context.label_columns or context.columns:
        asked = {find_name(grid.columns, name) for name in (*context.label_columns, *context.columns)}
        if None not in asked and asked.isdisjoint(found):
            return grid
    plain = {name: column for name, column in grid.columns.items() if name not in found}
    rivals = list(label_like(plain, context))
    objects = {n: lists for n, lists in found.items() if _hold_answers(n, lists, len(rivals), context)}
    if objects:
        return _one_row_each(grid, objects, rivals, context)
    chosen = {n: lists for n, lists in found.items() if _hold_labels(n, lists, grid, len(rivals), context)}
    if chosen and context.label_columns:
        # The option names the column, so the labels must stay under that name.
        named = {n: [[{n: label} for label in own] for own in lists] for n, lists in chosen.items()}
        return _one_row_each(grid, named, [], context)
    return _one_column_each(grid, chosen, context) if chosen else grid


def _one_row_a_part(grid: Grid, name: str, lists: Lists, context: ReadContext) -> Grid | None:
    """Where a row lists parts, such as sentences, that each list raters' answers, each part is an item."""

    def lists_answers(value: Any) -> bool:
        first = value[0] if isinstance(value, list) and value else None
        return isinstance(first, dict) and name_key(_rater_field(list(first), context) or "name") != "name"

    entries = [entry for own in lists for entry in own]
    if not entries or not all(isinstance(entry, dict) for entry in entries):
        return None
    if not any(map(lists_answers, entries[0].values())):
        return None
    codes = grid.columns[name].codes.tolist()
    rows = [row for row, code in enumerate(codes) for _ in lists[code]]
    check_count(len(rows), MAX_LABEL_ROWS, "labels or more", grid.name, "Split the file.")
    parts = [entry for code in codes for entry in lists[code]]
    fields = list(dict.fromkeys(field for entry in entries for field in entry))
    check_count(len(fields), MAX_COLUMNS, "fields", grid.name, "Give each label the same fields.")
    columns = {n: c.take(np.array(rows, np.int32)) for n, c in grid.columns.items() if n != name}
    places = _coded([place for code in codes for place in range(1, len(lists[code]) + 1)])
    outer = context.id_among(columns) or next(filter(names_id, columns), None)
    own = {"item_id": id_of([columns[outer], places])} if outer else {}
    inner = {f"{name}.{f}" if f in columns else f: _coded([p.get(f) for p in parts]) for f in fields}
    return replace(grid, columns=columns | inner | own, place=lambda row: grid.place(rows[row]))


def _starts_a_list(column: Coded) -> bool:
    return any(text.startswith("[") for text in column.values[:3].to_pylist())


def _lists_of(column: Coded) -> Lists | None:
    """None if most cells are not lists. A lone value among lists is a list of one."""
    values = [nested(text) for text in column.texts]
    if 2 * sum(isinstance(value, list) for value in values) < sum(value != "" for value in values):
        return None
    return [value if isinstance(value, list) else [value] if value else [] for value in values]


def _hold_labels(name: str, lists: Lists, grid: Grid, rivals: int, context: ReadContext) -> bool:
    entries = [entry for own in lists for entry in own]
    if any(isinstance(entry, dict | list) for entry in entries) or max(map(len, lists)) > MAX_RATERS:
        return False
    if find_name(context.label_columns, name):
        return True
    texts = set(map(cell_text, entries))
    if len(texts) > MAX_LABELS or any(len(text) > LONGEST_LABEL for text in texts):
        return False
    # Raters sometimes agree. Lists in which nothing repeats are sets, such as one rater's several choices.
    repeats = any(len(set(own)) < len(own) for own in lists)
    if max(map(len, lists)) == 1 or not repeats:
        return False
    said = names_rater(name, context) or names_label(name) or names_criterion(name, context)
    return said or (rivals < 2 and bool(label_like({name: _coded(entries)}, context)))


def _one_column_each(grid: Grid, chosen: dict[str, Lists], context: ReadContext) -> Grid:
    columns: dict[str, Coded] = {}
    for name, column in grid.columns.items():
        if name not in chosen:
            columns[name] = column
            continue
        for place in range(max(map(len, chosen[name]))):
            cells = [cell_text(own[place]).strip() if place < len(own) else "" for own in chosen[name]]
            header = f"{name}{place + 1}" if names_rater(name, context) else f"rater{place + 1}:{name}"
            if len(chosen) == 1 and names_label(name) and not names_criterion(name, context):
                header = header.partition(":")[0]
            columns[header] = Coded.of(column.codes, cells)
    check_count(len(columns), MAX_COLUMNS, "columns", grid.name, "Check which columns hold labels.")
    how = f"each place in the lists of {', '.join(chosen)} is a rater"
    return replace(grid, columns=columns, layout=how)


def _hold_answers(name: str, lists: Lists, rivals: int, context: ReadContext) -> bool:
    entries = [entry for own in lists for entry in own if entry is not None]
    if not entries or not all(isinstance(entry, dict) for entry in entries):
        return False
    fields = list(dict.fromkeys(field for entry in entries for field in flatten(entry)))
    labelled = any(names_label(field) or names_criterion(field, context) for field in fields)
    said = names_rater(name, context) or names_label(name)
    who = _rater_field(fields, context)
    if who and context.rater_column:
        return True
    if who is None or name_key(who) == "name":
        return said and labelled and rivals < 2
    return labelled or said or (len(fields) == 2 and _are_labels(entries, fields, who, context))


def _are_labels(entries: list[Any], fields: list[str], who: str, context: ReadContext) -> bool:
    """Whether the one field beside the rater holds labels, whatever it is called."""
    cells = _coded([entry.get(field) for entry in entries for field in fields if field != who])
    return bool(label_like({"label": cells}, context))


def _rater_field(fields: list[str], context: ReadContext) -> str | None:
    if context.rater_column:
        return find_name(fields, context.rater_column)
    found = [field for field in fields if _WHO.fullmatch(name_key(field).replace(".", "_"))]
    return min(found, key=lambda field: name_key(field) == "name") if found else find_name(fields, "model")


def _one_row_each(grid: Grid, objects: dict[str, Lists], rivals: list[str], context: ReadContext) -> Grid:
    """A long table. A column beside the lists that holds the same labels is one more rater."""
    rows: list[int] = []
    answers: list[dict[str, Any]] = []
    header = context.rater_column or "rater"
    for name, lists in objects.items():
        flat = [[flatten(entry or {}) for entry in own] for own in lists]
        who = _rater_field(
            list(dict.fromkeys(key for own in flat for entry in own for key in entry)), context
        )
        stem = name if names_rater(name, context) else "rater"
        for own in flat:
            for place, entry in enumerate(own, 1):
                entry[header] = entry.pop(who, None) if who else f"{stem}{place}"
                entry.pop("id", None)
                if len(objects) > 1 and not (names_rater(name, context) or context.label_columns):
                    entry.setdefault("criterion", name)
        for row, code in enumerate(grid.columns[name].codes.tolist()):
            rows += [row] * len(flat[code])
            answers += flat[code]
            check_count(len(rows), MAX_LABEL_ROWS, "labels or more", grid.name, "Split the file.")
    fields = list(dict.fromkeys(field for answer in answers for field in answer))
    check_count(len(fields), MAX_COLUMNS, "fields", grid.name, "Give each label the same fields.")
    label = next((field for field in fields if field != header and names_label(field)), "")
    if not (context.label_columns or "label" in fields):
        rows, answers = _one_label_each(rows, answers, fields, header, context)
        fields = list(dict.fromkeys(field for answer in answers for field in answer))
    label = "label" if "label" in fields else label
    words = {cell_text(answer.get(label)) for answer in answers}
    beside = [
        name
        for name in rivals
        if label
        and names_rater(name, context) | (not all(map(str.isdigit, grid.columns[name].counts())))
        and "criterion" not in fields
        and len(words & grid.columns[name].counts().keys()) > len(grid.columns[name].counts()) / 2
        and not re.search("majority|consensus|final|^label$", name_key(name))
    ]
    for name in beside:
        column = grid.columns[name]
        rows += range(grid.size)
        answers += [{header: name, label: column.texts[code]} for code in column.codes.tolist()]
    at = np.array(rows, np.int32)
    columns = {
        f"item.{name}" if name in fields else name: column.take(at)
        for name, column in grid.columns.items()
        if name not in objects and name not in beside
    }
    if not (context.id_among(columns) or context.id_columns or any(map(names_id, columns))):
        columns["item_id"] = _coded([row + 1 for row in rows])
    numbered = "item_id" in columns and "item_id" not in grid.columns
    columns |= {field: _coded([answer.get(field) for answer in answers]) for field in fields}
    how = f"each entry of {', '.join(objects)} is one rater's answer"
    return replace(
        grid, columns=columns, place=lambda row: grid.place(rows[row]), layout=how, numbered=numbered
    )


def _one_label_each(
    rows: list[int], answers: list[dict[str, Any]], fields: list[str], rater: str, context: ReadContext
) -> tuple[list[int], list[dict[str, Any]]]:
    """Move the labels to a field `label`, so that none of the item's own columns is taken for one."""
    free = {f: _coded([answer.get(f) for answer in answers]) for f in fields if f not in (rater, "criterion")}
    plain = [field for field in free if names_label(field) and not names_criterion(field, context)]
    plain = plain or [field for field in free if len(free) == 1 and not names_criterion(field, context)]
    asked = plain if len(plain) == 1 else list(label_like(free, context))
    if not asked:
        return rows, answers
    melted = [
        {key: value for key, value in answer.items() if key not in asked}
        | ({} if len(plain) == 1 else {"criterion": field})
        | {"label": answer.get(field)}
        for answer in answers
        for field in asked
    ]
    return [row for row in rows for _ in asked], melted


def _coded(values: list[Any]) -> Coded:
    return Coded.of(np.arange(len(values)), [cell_text(value).strip() for value in values])
