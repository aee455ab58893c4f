"""Label Studio exports. A control is a criterion. Annotations come from people, predictions from models."""

import re
from collections.abc import Iterator
from typing import Any

from judgemeter.tables.cells import cell_text, find_name
from judgemeter.tables.coded import Coded
from judgemeter.tables.formats.grid import Grid, grid_of_rows
from judgemeter.tables.formats.records import read_rows
from judgemeter.tables.formats.rows import FileRow
from judgemeter.tables.labels.context import ReadContext
from judgemeter.tables.labels.guess import label_like
from judgemeter.tables.tools.entries import entry, latest
from judgemeter.tables.tools.item_fields import item_fields, own_id

NAME = "Label Studio"

_BOOKKEEPING = {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement"}
_BOOKKEEPING |= {"was_cancelled"}
_WRAPPED = re.compile(r'\[\{"(?:rating|number)": ?([-\d.]+)\}\]')


def recognises(first: FileRow) -> bool:
    return _is_task(first) or {"id", "annotator", "annotation_id"} <= first.keys()


def labels(rows: list[Any], context: ReadContext) -> Iterator[FileRow]:
    if _is_task(rows[0]):
        return _task_labels(rows, context)
    return _flat_labels(grid_of_rows(read_rows(rows), NAME), context)


def _is_task(row: FileRow) -> bool:
    return isinstance(row.get("data"), dict) and bool({"annotations", "predictions"} & row.keys())


def _task_labels(tasks: list[Any], context: ReadContext) -> Iterator[FileRow]:
    """The JSON export. Of a person's annotations of a task, the latest that answers a control counts."""
    for task in tasks:
        item = item_fields(task["data"]) | {"item_id": own_id(task["data"], context) or task["id"]}
        done = [one for one in task.get("annotations") or [] if not one.get("was_cancelled")]
        answers = [(_person(one["completed_by"]), "human", one) for one in done if one.get("result")]
        # Some exports list only the predictions' ids.
        predictions = [one for one in task.get("predictions") or [] if isinstance(one, dict)]
        answers += [(one.get("model_version") or "prediction", "llm", one) for one in predictions]
        yield from latest(
            (answer.get("updated_at"), item | row)
            for rater, kind, answer in answers
            for row in _answered(rater, kind, answer.get("result") or [])
        )


def _answered(rater: str, kind: str, results: list[Any]) -> Iterator[FileRow]:
    notes = [text for r in results if r.get("type") == "textarea" for text in r["value"]["text"]]
    for result in results:
        if (label := _label(result.get("value") or {})) is not None:
            yield entry(rater, kind, result["from_name"], cell_text(label), why=" ".join(notes))


def _flat_labels(grid: Grid, context: ReadContext) -> Iterator[FileRow]:
    """The CSV, TSV and JSON-MIN exports, which do not say which columns are controls."""
    columns = {
        name: column.map(lambda text: found[1] if (found := _WRAPPED.fullmatch(text)) else text)
        for name, column in grid.columns.items()
        if name not in _BOOKKEEPING
    }
    ids = find_name(columns, "item_id", context.id_field or "item_id")
    asked = context.label_columns or context.scales
    controls = [name for criterion in asked if (name := find_name(columns, criterion))]
    controls = controls or [
        name
        for name in label_like(columns, context)
        if name not in (ids, *context.metadata) and not _is_task_data(columns[name], grid)
    ]
    timed = []
    for row in range(grid.size):
        rater = _person(grid.columns["annotator"].at(row))
        cells = {name: column.at(row) for name, column in (grid.columns | columns).items()}
        item = {"item_id": cells[ids or "id"]}
        item |= item_fields({name: cells[name] for name in columns if name not in controls})
        answered = [name for name in controls if rater and cells[name] and not _cancelled(cells)]
        timed += [(cells.get("updated_at"), item | entry(rater, "human", n, cells[n])) for n in answered]
    return latest(timed)


def _is_task_data(column: Coded, grid: Grid) -> bool:
    """A column that is filled for a task that nobody annotated came with the tasks, and is no control."""
    return bool((column.filled() & ~grid.columns["annotator"].filled()).any())


def _cancelled(cells: dict[str, str]) -> bool:
    return cells.get("was_cancelled", "").casefold() == "true"


def _person(who: Any) -> str:
    name = cell_text((who.get("email") or who["id"]) if isinstance(who, dict) else who)
    return f"annotator{name}" if name.isdigit() else name


def _label(value: Any) -> Any:
    """The label that a result gives the whole item. A span or a region gives None."""
    if {"start", "x", "points"} & value.keys():
        return None
    if "choices" in value:
        return " + ".join(sorted(value["choices"])) or None
    return next((value[key] for key in ("rating", "number", "selected") if key in value), None)
