"""Langfuse's scores, from its page, its API or blob storage. A score's name is a criterion."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from judgemeter.errors import InputError
from judgemeter.tables.cells import cell_text
from judgemeter.tables.formats.rows import FileRow
from judgemeter.tables.labels.context import ReadContext
from judgemeter.tables.tools.entries import entry, fields_under, latest, number, snake_keys, typed

NAME = "Langfuse"

# A score sent through the API may be a person's or a program's.
_SOURCES = {"ANNOTATION": ("annotator", "human"), "EVAL": ("eval", "llm"), "API": ("api", None)}
_FIELDS = ("data_type", "string_value", "trace_id", "observation_id", "session_id", "dataset_run_id")
_SPELLED = {name.replace("_", ""): name for name in (*_FIELDS, "author_user_id", "updated_at")}


def recognises(first: FileRow) -> bool:
    return {"name", "source", "value", "data_type"} <= _respelled(first).keys()


def _respelled(row: FileRow) -> FileRow:
    return {_SPELLED.get(name.replace("_", ""), name): value for name, value in snake_keys(row).items()}


def labels(rows: list[Any], context: ReadContext) -> Iterator[FileRow]:
    # An export may list a score once for each time that it was changed.
    scores = sorted((score for score in map(_respelled, rows) if score["source"]), key=_time)
    scores = list({score.get("id") or at: score for at, score in enumerate(scores)}.values())
    scores = [score for score in scores if _word(score["data_type"]) not in ("TEXT", "CORRECTION")]
    targets = [_target(score) for score in scores]
    parts = defaultdict(set)
    for score, (whole, part) in zip(scores, targets, strict=True):
        parts[whole, score["name"]].add(part)
    # A trace is the item, unless several of its observations have scores of one name.
    several = {name for (_, name), found in parts.items() if len(found - {""}) > 1}
    timed = []
    unnamed: dict[tuple[str, str], int] = defaultdict(int)
    for score, (whole, part) in zip(scores, targets, strict=True):
        item = (part if score["name"] in several else "") or whole
        row = {"item_id": item, "environment": score.get("environment")} | _entry(score)
        if row["rater"] == "annotator":
            # Some exports name no authors. A second annotation replaced nothing, so it is kept too.
            unnamed[item, score["name"]] += 1
            count = unnamed[item, score["name"]]
            row["rater"] = "annotator" if count == 1 else f"annotator{count}"
        timed.append((_time(score), row))
    return latest(timed)


def _entry(score: FileRow) -> FileRow:
    rater, kind = _SOURCES[_word(score["source"])]
    if kind == "human":
        rater = cell_text(score.get("author_user_name") or score.get("author_user_id")) or rater
    value, data_type = score["value"], _word(score["data_type"])
    if data_type == "CATEGORICAL":
        # The number beside a category is 0 unless a configuration maps it, so it is no score.
        value = cell_text(score.get("string_value", value))
    elif data_type == "BOOLEAN":
        value = None if number(typed(value)) is None else bool(typed(value))
    else:
        value = number(value)
    return entry(rater, kind, score["name"], value, why=score.get("comment"))


def _target(score: FileRow) -> tuple[str, str]:
    """The trace, session or dataset run that was scored, and the observation if there is one."""
    subject = snake_keys(fields_under(score, "subject"))
    named = [subject.get("trace_id"), subject.get("id")]
    named += [score.get(name) for name in ("trace_id", "session_id", "dataset_run_id")]
    part = subject.get("id") if subject.get("kind") == "observation" else score.get("observation_id")
    whole = next(filter(None, map(_text, named)), "")
    if not whole:
        raise InputError("a score names no trace. Ask the API for the field `subject` too.")
    return whole, _text(part)


def _text(value: Any) -> str:
    """Blob storage writes a missing value in CSV as \\N."""
    return "" if value in ("\\N", "null") else cell_text(value)


def _time(score: FileRow) -> str:
    return cell_text(score.get("updated_at") or score.get("timestamp"))


def _word(value: Any) -> str:
    """The name of an enumeration's member, which Python may print as `ScoreSource.EVAL`."""
    return str(value).rpartition(".")[2].upper()
