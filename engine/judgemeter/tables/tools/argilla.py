"""Argilla's records. A question is a criterion. Responses come from people, suggestions from models."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from judgemeter.errors import InputError
from judgemeter.tables.cells import cell_text
from judgemeter.tables.formats.nested import nested
from judgemeter.tables.formats.rows import FileRow
from judgemeter.tables.labels.context import ReadContext
from judgemeter.tables.labels.guess import LONGEST_LABEL
from judgemeter.tables.tools.entries import as_object, entry, fields_under, number, typed
from judgemeter.tables.tools.item_fields import item_fields

NAME = "Argilla"

HEADERS = (
    *("id", "status", "inserted_at", "updated_at", "fields", "metadata", "responses", "suggestions"),
    *("*.responses", "*.responses.users", "*.responses.status", "*.suggestion", "*.suggestion.agent"),
)
_USERS = ".responses.users"


def recognises(first: FileRow) -> bool:
    flat = any(name.endswith((_USERS, ".suggestion.agent")) for name in first)
    return flat or {"fields", "responses", "suggestions"} <= first.keys()


def labels(records: list[Any], context: ReadContext) -> Iterator[FileRow]:
    read = [(_item(record), list(_answers(record))) for record in records]
    given = defaultdict(list)
    for _, answers in read:
        for _, kind, question, value in answers:
            given[question, kind].append(value)
    notes = {question for (question, _), values in given.items() if _is_free_text(values)}
    for (question, kind), values in given.items():
        words = [v for v in given.get((question, "human"), []) if isinstance(v, str) and number(v) is None]
        if kind == "llm" and words and all(number(value) is not None for value in values):
            raise InputError(
                f"the suggestions for {question} are class numbers, and their names were not saved. "
                "Give the dataset's Parquet file, or export it with `records.to_json`."
            )
    for item, answers in read:
        for rater, kind, question, value in answers:
            if question not in notes and (label := _label(value)) is not None:
                why = " ".join(text for who, _, asked, text in answers if who == rater and asked in notes)
                yield item | entry(rater, kind, question, label, why=why)


def caveat(records: list[Any]) -> str | None:
    answers = (
        a for record in records for own in as_object(record.get("responses")).values() for a in own or []
    )
    if all("status" in answer for answer in answers):
        return None
    return (
        "this export does not mark drafts and discarded responses, so they count as labels. "
        "Export with `records.to_datasets()` to leave them out."
    )


def _item(record: FileRow) -> FileRow:
    fields = fields_under(record, "fields") | fields_under(record, "metadata")
    if "fields" not in record:
        own = ("id", "status", "inserted_at", "updated_at")
        marks = (".responses", ".suggestion")
        fields = {k: v for k, v in record.items() if k not in own and not any(mark in k for mark in marks)}
    return item_fields(fields) | {"item_id": record.get("id")}


def _answers(record: FileRow) -> Iterator[tuple[str, str, str, Any]]:
    """The rater, kind, question and value of each submitted response and each suggestion."""
    responses, suggestions = (dict(as_object(record.get(name))) for name in ("responses", "suggestions"))
    for name in record:
        if name.endswith(_USERS):
            question = name.removesuffix(_USERS)
            lists = (nested(record.get(f"{question}.responses{end}")) for end in ("", ".users", ".status"))
            parts = zip_longest(*(found or [] for found in lists))
            responses[question] = [{"value": v, "user_id": user, "status": s} for v, user, s in parts]
        elif name.endswith(".suggestion"):
            value = nested(record[name])
            value = typed(value) if number(value) is not None else value
            suggestions[name.rpartition(".")[0]] = {"value": value, "agent": record.get(f"{name}.agent")}
    for question, answers in responses.items():
        for answer in answers or []:
            if answer.get("status") in (None, "submitted") and answer["value"] is not None:
                yield str(answer["user_id"]), "human", question, answer["value"]
    for question, answer in suggestions.items():
        if answer and answer["value"] not in (None, ""):
            yield answer.get("agent") or "suggestion", "llm", question, answer["value"]


def _is_free_text(values: list[Any]) -> bool:
    """The export does not give a question's type, so a text question is known by its answers."""
    if not all(isinstance(value, str) for value in values):
        return False
    sentences = sum(value.count(" ") > 1 or value.endswith(".") for value in values) > len(values) / 2
    varied = len(set(values)) > (len(values) / 2 if sentences else max(10, 0.8 * len(values)))
    return varied or any(len(value) > 2 * LONGEST_LABEL for value in values)


def _label(value: Any) -> Any:
    """Several choices are one label, as in Label Studio. Spans and rankings are none."""
    if not isinstance(value, list | dict):
        return value
    plain = isinstance(value, list) and all(isinstance(choice, str) for choice in value)
    return (" + ".join(sorted(map(cell_text, value))) or None) if plain else None
