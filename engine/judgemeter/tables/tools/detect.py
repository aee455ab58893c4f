"""Reads a label source as a grid, converting it first if its content shows that another tool wrote it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from types import ModuleType
from typing import Any

from judgemeter.errors import InputError
from judgemeter.results.notice import Notice
from judgemeter.tables.cells import cell_text, find_name
from judgemeter.tables.formats.files import File
from judgemeter.tables.formats.grid import Grid, grid_of_rows, read_grid
from judgemeter.tables.formats.json_rows import (
    checked_row,
    document_rows,
    is_json_lines,
    json_rows,
    read_document,
)
from judgemeter.tables.formats.records import opened
from judgemeter.tables.formats.rows import FileRow, in_batches
from judgemeter.tables.labels.context import DEFAULT_CRITERION, ReadContext
from judgemeter.tables.tools import inspect_ai, label_studio, promptfoo

# Each module has a NAME, `recognises(first JSON object)` and `json_labels(objects, context)`.
_JSON_TOOLS = (inspect_ai, promptfoo, label_studio)


def source_grid(source: Any, context: ReadContext) -> Grid:
    """Read a file or a table in memory."""
    source = opened(source)
    if isinstance(source, File) and source.kind == "archive":
        return _converted(inspect_ai.NAME, inspect_ai.archive_labels(source), str(source), context)
    if isinstance(source, File) and source.kind == "json":
        lines = is_json_lines(source)
        document = _tool_lines(source) if lines else read_document(source)
        objects = document if isinstance(document, list) else [document]
        if tool := _tool_of(objects):
            return _converted(tool.NAME, tool.json_labels(objects, context), str(source), context)
        grid = read_grid(source) if lines else grid_of_rows(document_rows(document, str(source)), str(source))
    else:
        grid = read_grid(source)
    if label_studio.is_flat(grid):
        return _converted(label_studio.NAME, label_studio.flat_labels(grid, context), grid.name, context)
    return grid


def _tool_lines(file: File) -> list[FileRow]:
    """Every row if a tool wrote the first one. Otherwise none, since plain files have a faster reader."""
    first = next(json_rows(file), None)
    if first is None or _tool_of(first.rows) is None:
        return []
    return [row for batch in json_rows(file) for row in batch.rows]


def _tool_of(objects: list[Any]) -> ModuleType | None:
    first = objects[0] if objects and isinstance(objects[0], dict) else {}
    return next((tool for tool in _JSON_TOOLS if tool.recognises(first)), None)


def _converted(tool: str, labels: Iterator[FileRow], name: str, context: ReadContext) -> Grid:
    try:
        rows = list(labels)
    except (KeyError, IndexError, TypeError, AttributeError, ValueError) as error:
        raise InputError(
            f"{name} is not laid out as {tool} writes it ({type(error).__name__}: {error}). Export it again."
        ) from None
    if not any(row["label"] is not None for row in rows):
        raise InputError(f"{name} is from {tool} but holds no scores, choices or ratings.")
    # The tool's name for its only question need not be the spec's name for its only criterion.
    names = {cell_text(row["criterion"]) for row in rows}
    if len(names) == len(context.scales) == 1 and not find_name(context.scales, *names):
        rows = [row | {"criterion": ""} for row in rows]

    def numbered() -> Iterator[tuple[FileRow, int, int]]:
        for number, row in enumerate(rows, 1):
            row["criterion"] = row["criterion"] or (DEFAULT_CRITERION if len(names) > 1 else "")
            yield checked_row(row, f"{name}, label", number), number, 0

    grid = grid_of_rows(in_batches(numbered(), f"{name}, label"), name)
    items = grid.columns["item_id"]
    grid = replace(grid, tool=tool, notices=_outputs_differ(rows, name))
    return replace(grid, place=lambda row: f"{name}, item {items.at(row)}")


def _outputs_differ(rows: list[FileRow], name: str) -> tuple[Notice, ...]:
    outputs = Counter(item for item, _ in {(str(row["item_id"]), str(row.get("output"))) for row in rows})
    if max(outputs.values()) == 1 or all(row.get("trial", 1) == 1 for row in rows):
        return ()
    message = (
        f"{name}: repeats are read as trials, but the judged output differs between them. "
        "Stability therefore measures the model and the judge together."
    )
    return (Notice("outputs_differ", message),)
