"""Label Studio exports. A control is a criterion. Annotations come from people, predictions from models."""

import re
from collections.abc import Iterator
from typing import Any

from judgemeter.tables.cells import cell_text, find_name
from judgemeter.tables.formats.grid import Grid
from judgemeter.tables.formats.rows import FileRow
from judgemeter.tables.labels.context import ReadContext
from judgemeter.tables.labels.guess import label_like
from judgemeter.tables.tools.item_fields import item_fields, own_id

NAME = "Label Studio"

_BOOKKEEPING = {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement"}
_WRAPPED = re.compile(r'\[\{"(?:rating|number)": ?([-\d.]+)\}\]')


def recognises(first: FileRow) -> bool:
    return "data" in first and bool({"annotations", "predictions"} & first.keys())


def json_labels(tasks: list[Any], context: ReadContext) -> Iterator[FileRow]:
    """The JSON export. If a person annotated a task more than once, the latest annotation counts."""
    for task in tasks:
        fields = item_fields(task["data"])
        item = {"item_id": own_id(task["data"], context) or task["id"]}
        done = [one for one in task.get("annotations") or [] if not one.get("was_cancelled")]
        done.sort(key=lambda one: one.get("updated_at") or "")
        answers = {(_person(one["completed_by"]), "human"): one for one in done}
        # Some exports list only the predictions' ids.
        predictions = [one for one in task.get("predictions") or [] if isinstance(one, dict)]
        answers |= {(one.get("model_version") or "prediction", "llm"): one for one in predictions}
        for (rater, kind), answer in answers.items():
            results = answer.get("result") or []
            notes = [text for r in results if r.get("type") == "textarea" for text in r["value"]["text"]]
            for result in results:
                if (label := _label(result.get("value") or {})) is not None:
                    who = {"rater": rater, "rater_kind": kind, "criterion": result["from_name"]}
                    yield item | who | {"label": label, "rationale": " ".join(notes)} | fields


def is_flat(grid: Grid) -> bool:
    return {"id", "annotator", "annotation_id"} <= grid.columns.keys()


def flat_labels(grid: Grid, context: ReadContext) -> Iterator[FileRow]:
    """The CSV, TSV and JSON-MIN exports, which do not say which columns are controls."""
    columns = {
        name: column.map(lambda text: found[1] if (found := _WRAPPED.fullmatch(text)) else text)
        for name, column in grid.columns.items()
        if name not in _BOOKKEEPING
    }
    ids = find_name(columns, "item_id", context.id_field or "item_id")
    controls = [name for criterion in context.scales if (name := find_name(columns, criterion))]
    controls = controls or [
        name for name in label_like(columns, context) if name not in (ids, *context.metadata)
    ]
    for row in range(grid.size):
        item = {"item_id": grid.columns[ids or "id"].at(row)}
        who = {"rater": _person(grid.columns["annotator"].at(row)), "rater_kind": "human"}
        cells = {name: column.at(row) for name, column in columns.items()}
        fields = item_fields({name: text for name, text in cells.items() if name not in controls})
        for name in controls if who["rater"] else ():
            yield item | who | {"criterion": name, "label": cells[name]} | fields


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
