"""MLflow's traces and evaluation results. A trace is an item, and an assessment's name a criterion."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from judgemeter.tables.cells import cell_text, name_key
from judgemeter.tables.formats.nested import nested
from judgemeter.tables.formats.rows import FileRow
from judgemeter.tables.items.read import field_of
from judgemeter.tables.labels.context import ReadContext
from judgemeter.tables.tools.entries import as_object, entry, failure, fields_under, latest, typed
from judgemeter.tables.tools.item_fields import Position, item_fields, own_id

NAME = "MLflow"

HEADERS = (
    *("trace_id", "assessments", "tags", "request", "inputs", "request_preview", "response", "outputs"),
    *("response_preview", "assessment_name", "assessment_id", "overrides", "valid", "rationale"),
    *("create_time", "last_update_time", "source", "source.source_type", "source.source_id", "feedback"),
    *("feedback.value", "feedback.value.*", "feedback.error.error_message", "feedback.error.error_code"),
    *("*/value", "*/v1/score", "*/v1/justification", "*/rationale", "*/error_message", "*/error_code"),
)
_KINDS = {"HUMAN": "human", "LLM_JUDGE": "llm", "AI_JUDGE": "llm", "CODE": "llm"}


def recognises(first: FileRow) -> bool:
    if {"assessment_name", "source"} <= first.keys() or {"trace_id", "assessments"} <= first.keys():
        return True
    if isinstance(first.get("info"), dict):
        return "trace_location" in first["info"]
    return bool(_value_columns(first)) and not {"trace_id", "request", "inputs"}.isdisjoint(first)


def labels(rows: list[Any], context: ReadContext) -> Iterator[FileRow]:
    if "assessment_name" in rows[0]:
        traces = defaultdict(list)
        for row in rows:
            traces[row["trace_id"]].append(row)
        rows = [{"trace_id": trace, "assessments": own} for trace, own in traces.items()]
    found = list(latest(pair for at, row in enumerate(rows, 1) for pair in _trace(row, at, context)))
    judges, worded = defaultdict(set), set()
    for row in found:
        if row["outcome"] == "ok" and row["rater_kind"] == "llm":
            judges[row["criterion"]].add(row["rater"])
        if row["label"] in ("yes", "no"):
            worded.add(row["criterion"])
    for row in found:
        criterion = row["criterion"]
        # A scorer that raises is recorded under its own name, and not under its model's.
        if row["outcome"] != "ok" and row["rater"] == criterion and len(judges[criterion]) == 1:
            (row["rater"],) = judges[criterion]
        # MLflow counts both yes and true as a pass: its judges write one, and its review page the other.
        if criterion in worded:
            row["label"] = {"true": "yes", "false": "no"}.get(row["label"], row["label"])
        yield row


def _trace(row: FileRow, at: int, context: ReadContext) -> Iterator[tuple[Any, FileRow]]:
    trace = row.get("info") or row
    request = nested(trace.get("request", trace.get("inputs", trace.get("request_preview"))))
    fields = {key: value for key, value in as_object(trace.get("tags")).items() if "mlflow." not in key}
    fields |= request if isinstance(request, dict) else {"request": request}
    response = trace.get("response", trace.get("outputs", trace.get("response_preview")))
    item = item_fields(fields | {"response": cell_text(response)})
    item["item_id"] = own_id(row, context) or own_id(fields, context) or trace.get("trace_id") or Position(at)
    if "assessments" in trace or "info" in row:
        yield from _assessed(nested(trace.get("assessments")) or [], item)
    else:
        for column in _value_columns(row):
            name = column.rpartition("/")[0]
            if error := field_of(row, f"{name}/error_message") or field_of(row, f"{name}/error_code"):
                yield "", item | failure("mlflow", "llm", name.removesuffix("/v1"), error)
            else:
                why = field_of(row, f"{name}/rationale") or field_of(row, f"{name}/justification")
                yield "", item | entry("mlflow", "llm", name.removesuffix("/v1"), typed(row[column]), why=why)


def _value_columns(row: FileRow) -> list[str]:
    """The columns of a result table that hold feedback. An expectation is a reference answer."""
    values = [name for name in row if name.endswith(("/value", "/v1/score"))]
    return [name for name in values if not name_key(name).startswith(("expected_", "guidelines/value"))]


def _assessed(assessments: list[Any], item: FileRow) -> Iterator[tuple[Any, FileRow]]:
    # A judge's verdict that a person overrode is still the judge's verdict. Leaving it out would hide
    # exactly the cases where the two disagree.
    overruled = {
        one["overrides"]
        for one in assessments
        if one.get("overrides") and fields_under(one, "source").get("source_type") == "HUMAN"
    }
    for one in assessments:
        feedback, source = fields_under(one, "feedback"), fields_under(one, "source")
        kind = _KINDS.get(source.get("source_type") or "")
        stands = kind == "llm" and one.get("assessment_id") in overruled
        if not any(cell_text(v) for v in feedback.values()) or not (stands or _valid(one)):
            continue
        rater, name = source.get("source_id") or "default", one["assessment_name"]
        if rater == "default":
            rater = "human" if kind == "human" else "mlflow"
        time = f"{_valid(one)} {one.get('last_update_time') or one.get('create_time')}"
        if error := feedback.get("error.error_message") or feedback.get("error.error_code"):
            yield time, item | failure(rater, kind, name, error)
            continue
        for key, value in feedback.items():
            if key == "value" or (key.startswith("value.") and value is not None):
                criterion = name + key.removeprefix("value")
                yield time, item | entry(rater, kind, criterion, typed(value), why=one.get("rationale"))


def _valid(assessment: FileRow) -> bool:
    return typed(assessment.get("valid")) is not False
