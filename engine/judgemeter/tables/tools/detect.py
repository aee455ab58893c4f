"""Reads a label source as a grid, converting it first if its content shows that another tool wrote it."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from types import ModuleType
from typing import Any

from judgemeter.errors import InputError
from judgemeter.results.notice import Notice
from judgemeter.tables.cells import cell_text, find_name
from judgemeter.tables.formats.files import File
from judgemeter.tables.formats.frames import with_class_names
from judgemeter.tables.formats.grid import Grid, grid_of_rows, read_grid
from judgemeter.tables.formats.header import header_keys, repeats_header
from judgemeter.tables.formats.json_rows import (
    checked_row,
    document_rows,
    is_json_lines,
    read_document,
)
from judgemeter.tables.formats.records import name_of, opened, read_rows
from judgemeter.tables.formats.rows import FileRow, RowBatch, in_batches
from judgemeter.tables.labels.context import DEFAULT_CRITERION, ReadContext
from judgemeter.tables.layouts.keyed import keyed_rows
from judgemeter.tables.layouts.lists import with_lists_spread
from judgemeter.tables.layouts.sheets import workbook_grid
from judgemeter.tables.tools import (
    argilla,
    deepeval,
    inspect_ai,
    label_studio,
    langfuse,
    mlflow,
    phoenix,
    promptfoo,
    ragas,
)
from judgemeter.tables.tools.headers import respelled
from judgemeter.tables.tools.item_fields import Position
from judgemeter.tables.tools.scores import label_the_steps, without_bare_scores

# Each module has a NAME, `recognises(first row)` and `labels(rows, context)`, which gives the rows of a long
# label file. The rows that it takes are a JSON file's objects, or the rows of a table in any other format.
# An optional `caveat(rows)` says what the export leaves unknown. Optional HEADERS are the columns that it
# looks for, which it then gets in that spelling whatever their case in the file.
TOOLS = (inspect_ai, promptfoo, label_studio, mlflow, langfuse, phoenix, argilla, deepeval, ragas)


def source_grid(source: Any, context: ReadContext) -> Grid:
    """Read a file or a table in memory."""
    source = opened(source)
    name, kind = name_of(source), source.kind if isinstance(source, File) else None
    if kind == "archive":
        return _converted(inspect_ai.NAME, lambda: inspect_ai.archive_labels(source), name, context)
    rows: Callable[[], Iterator[RowBatch]] = partial(read_rows, source)
    if kind == "json" and not is_json_lines(source):
        document = read_document(source)
        objects = document if isinstance(document, list) else [document]
        if objects and not _holds_columns(document) and (tool := _tool_of(objects[0], context)):
            return _from_tool(tool, objects, name, context)
        keyed = keyed_rows(document, name, context)
        rows = partial(document_rows, keyed or document, name)
        grid = replace(grid_of_rows(rows(), name), layout="the ids are the file's keys" if keyed else None)
    elif kind == "workbook":
        grid = workbook_grid(source, context)
    else:
        # A tool's nested objects may have more fields between them than a grid has room for.
        first = next(rows(), None) if kind == "json" or isinstance(source, list) else None
        if first and (tool := _tool_of(first.rows[0], context)):
            return _from_tool(tool, _all(rows), name, context)
        grid = read_grid(source)
    if grid.size and (tool := _tool_of(_first_row(grid), context)):
        every = _rows_of(grid) if kind == "workbook" else with_class_names(_all(rows), source)
        return _from_tool(tool, every, name, context)
    return with_lists_spread(grid, context)


def _holds_columns(document: Any) -> bool:
    """Whether the document is a data frame saved column by column, whose keys only look like one row's."""
    values = list(document.values()) if isinstance(document, dict) else []
    if len(values) < 3 or not all(isinstance(value, dict | list) for value in values):
        return False
    return len({len(value) for value in values}) == 1


def _all(rows: Callable[[], Iterator[RowBatch]]) -> list[FileRow]:
    """Every row, except the repeated headers that a data frame keeps from files that were joined."""
    every = [row for batch in rows() for row in batch.rows]
    keys = header_keys(list(every[0])) if every else []
    return [row for row in every if not (row and repeats_header(list(row), list(row.values()), keys))]


def _rows_of(grid: Grid) -> list[FileRow]:
    return [{name: column.at(row) for name, column in grid.columns.items()} for row in range(grid.size)]


def _first_row(grid: Grid) -> FileRow:
    """The first row, with an empty object for each one that was flattened into names like `a.b`."""
    objects: FileRow = {name.partition(".")[0]: {} for name in grid.columns if "." in name}
    return objects | {name: column.at(0) for name, column in grid.columns.items()}


def _tool_of(first: Any, context: ReadContext) -> ModuleType | None:
    """The tool that wrote a row. A table whose columns the options name is read as they say."""
    if not isinstance(first, dict):
        return None
    tool = next((tool for tool in TOOLS if tool.recognises(_as_written(first, tool))), None)
    named = (*context.columns, *context.label_columns, *context.people, context.rater_column or "")
    by_hand = any(find_name(first, name) for name in named if name)
    return None if by_hand and tool is not label_studio else tool


def _as_written(row: Any, tool: ModuleType) -> Any:
    return respelled(row, getattr(tool, "HEADERS", ())) if isinstance(row, dict) else row


def _from_tool(tool: ModuleType, rows: list[Any], name: str, context: ReadContext) -> Grid:
    rows = [_as_written(row, tool) for row in rows]
    grid = _converted(tool.NAME, lambda: tool.labels(rows, context), name, context)
    if hasattr(tool, "caveat") and (caveat := tool.caveat(rows)):
        grid = replace(grid, notices=(*grid.notices, Notice("export_incomplete", f"{name}: {caveat}")))
    return grid


def _converted(tool: str, labels: Callable[[], Iterator[FileRow]], name: str, context: ReadContext) -> Grid:
    try:
        rows = list(labels())
        label_the_steps(rows, context)
    except (KeyError, IndexError, TypeError, AttributeError, ValueError) as error:
        raise InputError(
            f"{name} is not laid out as {tool} writes it ({type(error).__name__}: {error}). Export it again."
        ) from None
    except InputError as error:
        raise (error if str(error).startswith(name) else InputError(f"{name}: {error}")) from None
    unnamed = any(isinstance(row["item_id"], Position) for row in rows)
    rows, left_out = without_bare_scores(rows, name, context)
    if unnamed:
        left_out += (Notice("id_assumed", f"{name} holds no ids, so its items are numbered from 1."),)
    if all(row["label"] is None and row.get("score") is None for row in rows):
        raise InputError(
            f"{name} is from {tool} but holds no scores, choices or ratings, so it holds no labels."
        )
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
    grid = replace(grid, tool=tool, notices=(*left_out, *_outputs_differ(rows, name)), numbered=unnamed)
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
