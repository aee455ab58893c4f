"""Which tool wrote a source, by its content; and the source as a grid either way."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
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
from judgemeter.tables.formats.rows import Row, in_batches
from judgemeter.tables.labels.hints import DEFAULT_CRITERION, Hints
from judgemeter.tables.tools import inspect_ai, label_studio, promptfoo

Reader = Callable[[], Iterable[Row]]


def source_grid(source: Any, hints: Hints) -> Grid:
    """`source` is what `records.opened` gives."""
    if isinstance(source, File) and source.kind == "archive":
        return _converted("Inspect AI", lambda: inspect_ai.archive_labels(source), str(source), hints)
    if isinstance(source, File) and source.kind == "json":
        lines = is_json_lines(source)
        document = _tool_lines(source) if lines else read_document(source)
        if found := _tool_of(document, hints):
            return _converted(*found, str(source), hints)
        grid = read_grid(source) if lines else grid_of_rows(document_rows(document, str(source)), str(source))
    else:
        grid = read_grid(source)
    if label_studio.is_flat(grid):
        return _converted("Label Studio", lambda: label_studio.flat_labels(grid, hints), grid.name, hints)
    return grid


def _tool_lines(file: File) -> list[Row]:
    """All rows if the first is a tool's; a plain label file is left for a faster reader."""
    first = next(json_rows(file), None)
    if first is None or _tool_of(first.rows, Hints()) is None:
        return []
    return [row for batch in json_rows(file) for row in batch.rows]


def _tool_of(document: Any, hints: Hints) -> tuple[str, Reader] | None:
    first = document[0] if isinstance(document, list) and document else document
    if not isinstance(first, dict):
        return None
    rows = document if isinstance(document, list) else [document]
    if {"eval", "status", "version"} <= first.keys():
        return "Inspect AI", lambda: inspect_ai.sample_labels(first.get("samples") or [])
    if {"testIdx", "promptIdx"} <= first.keys():
        return "promptfoo", lambda: promptfoo.result_labels(rows, hints.id_field)
    summary = first.get("results")
    if isinstance(summary, dict) and {"version", "results"} <= summary.keys():
        return "promptfoo", lambda: promptfoo.result_labels(summary["results"], hints.id_field)
    if "data" in first and {"annotations", "predictions"} & first.keys():
        return "Label Studio", lambda: label_studio.task_labels(rows, hints.id_field)
    return None


def _converted(tool: str, read: Reader, name: str, hints: Hints) -> Grid:
    try:
        rows = list(read())
    except (KeyError, IndexError, TypeError, AttributeError, ValueError) as error:
        raise InputError(
            f"{name} is not laid out as {tool} writes it ({type(error).__name__}: {error}). Export it again."
        ) from None
    if not any(row["label"] is not None for row in rows):
        raise InputError(f"{name} is from {tool} but holds no scores, choices or ratings.")
    # The tool's name for its only question need not be the spec's name for its only criterion.
    names = {cell_text(row["criterion"]) for row in rows}
    if len(names) == len(hints.scales) == 1 and not find_name(hints.scales, *names):
        rows = [row | {"criterion": ""} for row in rows]

    def numbered() -> Iterator[tuple[Row, int, int]]:
        for number, row in enumerate(rows, 1):
            row["criterion"] = row["criterion"] or (DEFAULT_CRITERION if len(names) > 1 else "")
            yield checked_row(row, f"{name}, label", number), number, 0

    grid = grid_of_rows(in_batches(numbered(), f"{name}, label"), name)
    items = grid.columns["item_id"]
    return replace(grid, place=lambda row: f"{name}, item {items.at(row)}", notices=_regenerated(rows, name))


def _regenerated(rows: list[Row], name: str) -> tuple[Notice, ...]:
    outputs = Counter(item for item, _ in {(str(row["item_id"]), str(row.get("output"))) for row in rows})
    if max(outputs.values()) == 1 or all(row.get("trial", 1) == 1 for row in rows):
        return ()
    message = (
        f"{name}: repeats are read as trials, but the judged output differs between them. "
        "Stability therefore measures the model and the judge together."
    )
    return (Notice("outputs_differ", message),)
