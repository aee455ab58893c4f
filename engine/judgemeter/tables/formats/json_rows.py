"""JSON Lines, and JSON documents that hold a list of rows."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import orjson

from judgemeter.errors import InputError, excerpt
from judgemeter.tables.formats.delimited import lines_of
from judgemeter.tables.formats.files import File
from judgemeter.tables.formats.limits import MAX_COLUMNS, MAX_ITEM_BYTES, MAX_NESTING, check_count, too_deep
from judgemeter.tables.formats.rows import FileRow, RowBatch, in_batches

_SURROGATE = re.compile("[\ud800-\udfff]")
_SPACE = re.compile(r"[\s,]*")
_LENIENT = json.JSONDecoder(parse_constant=lambda _: None, strict=False)


def parse_json(text: str | bytes, name: str, line: int = 1) -> Any:
    """One JSON value, or a list of those that follow one another, from `line` of the file `name`."""
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        pass
    # Python writes NaN and halves of surrogate pairs, which strict JSON forbids.
    text = (text if isinstance(text, str) else text.decode("utf-8", "replace")).lstrip("\ufeff")
    values, at = [], _after_space(text, 0)
    try:
        while at < len(text):
            value, at = _LENIENT.raw_decode(text, at)
            values.append(value)
            at = _after_space(text, at)
        if "\\ud" in text or "\\uD" in text:
            values = _LENIENT.decode(_SURROGATE.sub("\ufffd", json.dumps(values, ensure_ascii=False)))
    except json.JSONDecodeError as error:
        near = excerpt(text[max(error.pos - 20, 0) : error.pos + 20], 40)
        raise InputError(
            f"{name}, line {line + text.rstrip().count(chr(10), 0, error.pos)}: this is not valid JSON "
            f"({error.msg.removesuffix(' at')}, near `{near}`). Correct or remove it."
        ) from None
    except RecursionError:
        raise too_deep(f"{name}, line {line}") from None
    except ValueError:
        raise InputError(f"{name}, line {line}: a number is too long. Put it in quotes.") from None
    return values[0] if len(values) == 1 else values


def is_json_lines(file: File) -> bool:
    """Whether the file has an object on each line, and is not one document."""
    with file.text() as stream:
        read = iter(lambda: stream.readline(MAX_ITEM_BYTES + 1), "")
        first = list(islice((line.strip() for line in read if not line.isspace()), 2))
    if not first or first[0].startswith("["):
        return not first
    if {".jsonl", ".ndjson"} & set(file.path.suffixes):
        return first[0] != "{"
    return len(first) > 1 and first[0].endswith("}") and first[1].startswith("{")


def read_document(file: File) -> Any:
    raw = file.whole()
    return parse_json(raw if file.encoding == "utf-8" else raw.decode(file.encoding), str(file))


def json_rows(file: File) -> Iterator[RowBatch]:
    if is_json_lines(file):
        return in_batches(_line_rows(file), f"{file}, line")
    return document_rows(read_document(file), str(file))


def document_rows(document: Any, name: str) -> Iterator[RowBatch]:
    """The rows of a list, or of an object that wraps one, as in `{"data": [...]}`."""
    if isinstance(document, dict):
        document = _unwrap(document)
    if not isinstance(document, list):
        raise InputError(f"{name} holds no rows. Give a list of objects, or one object on each line.")
    counted_in = f"{name}, entry"
    found = ((checked_row(row, counted_in, number), number, 0) for number, row in enumerate(document, 1))
    return in_batches(found, counted_in)


def checked_row(row: Any, counted_in: str, number: int) -> FileRow:
    if not isinstance(row, dict):
        raise InputError(
            f"{counted_in} {number}: this is not an object with named fields. "
            'Write each row like {"item_id": "a1", "text": "..."}.'
        )
    if len(row) > MAX_COLUMNS:
        check_count(
            len(row), MAX_COLUMNS, "fields", f"{counted_in} {number}", "Give one object for each item."
        )
    level = [value for value in row.values() if isinstance(value, (dict, list))]
    for _ in range(MAX_NESTING):
        if not level:
            return row
        level = [
            value
            for outer in level
            for value in (outer.values() if isinstance(outer, dict) else outer)
            if isinstance(value, (dict, list))
        ]
    raise too_deep(f"{counted_in} {number}")


def _after_space(text: str, at: int) -> int:
    found = _SPACE.match(text, at)
    return found.end() if found else at


def _unwrap(document: dict[str, Any]) -> list[Any]:
    values = list(document.values())
    lists = [value for value in values if isinstance(value, list) and value and isinstance(value[0], dict)]
    if len(lists) == 1 and not {"item_id", "id", "messages"} & document.keys():
        return lists[0]
    # pandas writes column by column unless asked otherwise.
    if len(values) > 1 and all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if values and all(isinstance(value, dict) and value.keys() == values[0].keys() for value in values):
        if all(key.isdigit() for key in values[0]):
            return [{name: column[key] for name, column in document.items()} for key in values[0]]
        if len(values) > 1:
            return [{"item_id": key} | row for key, row in document.items()]
    return [document]


def _line_rows(file: File) -> Iterator[tuple[FileRow, int, int]]:
    name, counted_in = str(file), f"{file}, line"
    # Python finds the end of a line sooner if it may turn every line end into "\n".
    for number, line in enumerate(lines_of(file, newline=None), 1):
        if not line.isspace():
            yield checked_row(parse_json(line, name, number), counted_in, number), number, len(line)
