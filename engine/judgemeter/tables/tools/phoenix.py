"""Phoenix's annotations, and the frames of its evaluators. An annotation's name is a criterion."""

import re
from collections.abc import Iterator
from typing import Any

from judgemeter.tables.cells import cell_text
from judgemeter.tables.formats.header import is_unnamed
from judgemeter.tables.formats.rows import FileRow
from judgemeter.tables.labels.columns.names import names_person
from judgemeter.tables.labels.context import ReadContext
from judgemeter.tables.tools.entries import as_object, entry, failure, fields_under, latest
from judgemeter.tables.tools.item_fields import Position, item_fields, own_id

NAME = "Phoenix"

_TARGETS = ("span_id", "context.span_id", "trace_id", "session_id")
_RESULT = ("label", "score", "explanation")
HEADERS = (
    *("name", "annotation_name", "annotator_kind", "identifier", "source", "user_id", "updated_at"),
    *("document_position", "metadata", "metadata.model", "result", *_TARGETS, *_RESULT),
    *(f"result.{part}" for part in _RESULT),
    *(f"{level}eval.*.{part}" for level in ("", "trace_", "session_") for part in _RESULT),
    *("*_execution_details", "*_score"),
)
_EVAL = re.compile(r"(?:trace_|session_)?eval\.(.+)\.(label|score|explanation)")
_DETAILS = "_execution_details"
# What Phoenix's classifiers give, often with a score of 0, when a reply holds none of the labels.
_FALLBACK = "NOT_PARSABLE"


def recognises(first: FileRow) -> bool:
    named = not {"name", "annotation_name"}.isdisjoint(first) and not first.keys().isdisjoint(_TARGETS)
    if (named and "annotator_kind" in first) or any(name.endswith(_DETAILS) for name in first):
        return True
    # With a person's column beside the evaluations, the file is an ordinary wide one.
    spans = not first.keys().isdisjoint(_TARGETS) and not any(map(names_person, first))
    return spans and any(map(_EVAL.fullmatch, first))


def labels(rows: list[Any], context: ReadContext) -> Iterator[FileRow]:
    if any(map(_EVAL.fullmatch, rows[0])):
        return _beside_spans(rows)
    if "annotator_kind" not in rows[0]:
        return _evaluated(rows, context)
    # A row without an annotator is one that a person added, such as a row of totals.
    named = ((row.get("annotation_name") or row["name"], row) for row in rows if row["annotator_kind"])
    return latest((row.get("updated_at"), _annotation(name, row)) for name, row in named if name != "note")


def _annotation(name: str, row: FileRow) -> FileRow:
    item = _span(row)
    if position := cell_text(row.get("document_position")):
        item = f"{item}/{position}"
    source = row["annotator_kind"].lower()
    identifier = cell_text(row.get("identifier"))
    # The page makes up an identifier for each annotation, so there only the user's id names the rater.
    own = "" if row.get("source") == "APP" or identifier.startswith("px-") else identifier
    user = cell_text(row.get("user_id")) if source == "human" else ""
    rater = own or user or cell_text(fields_under(row, "metadata").get("model")) or source
    result = fields_under(row, "result") or row
    return {"item_id": item} | _result(rater, "human" if source == "human" else "llm", name, result)


def _result(rater: str, kind: str, name: str, result: FileRow) -> FileRow:
    label = cell_text(result.get("label"))
    if label == _FALLBACK:
        return failure(rater, kind, name, _FALLBACK, "unparseable")
    return entry(rater, kind, name, label, score=result.get("score"), why=result.get("explanation"))


def _span(row: FileRow) -> str:
    return next((cell_text(row[name]) for name in _TARGETS if cell_text(row.get(name))), "")


def _beside_spans(rows: list[Any]) -> Iterator[FileRow]:
    """A frame of spans with the columns eval.NAME.label, eval.NAME.score and eval.NAME.explanation."""
    for row in rows:
        results: dict[str, FileRow] = {}
        fields = {}
        for column, value in row.items():
            if not (found := _EVAL.fullmatch(column)):
                fields[column] = value
            elif cell_text(value):
                results.setdefault(found[1], {})[found[2]] = value
        fields = {name: value for name, value in fields.items() if not is_unnamed(name)}
        item = item_fields(fields) | {"item_id": cell_text(row.get("item_id")) or _span(row)}
        for name, result in results.items():
            yield item | _result("phoenix", "llm", name, result)


def _evaluated(rows: list[Any], context: ReadContext) -> Iterator[FileRow]:
    """The result of `evaluate_dataframe`: the input's columns, then NAME_score for each score."""
    scores = dict.fromkeys(
        name for row in rows for name in row if name.endswith("_score") and "name" in as_object(row[name])
    )
    for at, row in enumerate(rows, 1):
        fields = {k: v for k, v in row.items() if not (k in scores or k.endswith(_DETAILS) or is_unnamed(k))}
        item = item_fields(fields) | {"item_id": own_id(row, context) or _span(row) or Position(at)}
        for column in scores:
            name, result = column.removesuffix("_score"), as_object(row.get(column))
            if not result:
                errors = as_object(row.get(name + _DETAILS)).get("exceptions") or [""]
                yield item | failure("phoenix", "llm", name, errors[-1])
            elif result.get("kind") == "human":
                yield item | _result("human", "human", name, result)
            else:
                yield item | _result("phoenix", "llm", name, result)
