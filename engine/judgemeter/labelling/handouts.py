"""The file that each person gets: a page, or a CSV sheet with each item's text beside an empty label."""

import codecs
import io
import re
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from judgemeter.errors import InputError
from judgemeter.labelling.draw import shuffled
from judgemeter.labelling.page import page_html
from judgemeter.labelling.tasks import Task
from judgemeter.results.notice import Notice
from judgemeter.spec.model import Spec
from judgemeter.tables.cells import find_name
from judgemeter.tables.formats.write import write_csv, writing
from judgemeter.tables.schema import LABEL_SCHEMA, PER_CALL, SAMPLE_KEY

_EXCEL_CELL = 32_767


def rater_files(raters: list[str], folder: Path, suffix: str, spec: Spec) -> dict[str, Path]:
    stems = {name.strip(): re.sub(r"[^\w-]+", "_", name.strip())[:80] for name in raters}
    if not raters or "" in stems or len({stem.casefold() for stem in stems.values()}) != len(raters):
        raise InputError("--rater: give at least one name, and a different one for each person.")
    for name in stems:
        if find_name(spec.judges, name):
            raise InputError(f'--rater: "{name}" is a judge in {spec.place}. Give the person another name.')
    return {name: folder / f"{stem}{suffix}" for name, stem in stems.items()}


def write_handouts(
    spec: Spec, paths: dict[str, Path], tasks: dict[str, Task], seed: int, *, sheet: bool
) -> list[Notice]:
    """Writes each person's file, and returns any warning. If one file is refused, none is written."""
    scored = [name for name, scale in spec.scales.items() if scale.people_score]
    if scored and not sheet:
        raise InputError(
            f"{scored[0]} has no labels, so people give scores, and the page has only buttons for labels. "
            "Add --sheet, or give the criterion `labels`."
        )
    render = _sheet_csv if sheet else page_html
    files = {
        path: render(spec, name, [tasks[item] for item in shuffled(tasks, f"label {seed} {name}")])
        for name, path in paths.items()
    }
    for path, content in files.items():
        if sheet and path.exists() and path.read_bytes() != content:
            raise InputError(f"{path} exists and may hold labels. Move it, or choose another --out.")
    for path, content in files.items():
        with writing(path) as stream:
            stream.write(content)
    if sheet and any(len(field.text) > _EXCEL_CELL for task in tasks.values() for field in task.fields):
        message = f"Some text is longer than the {_EXCEL_CELL:,} characters that Excel keeps in a cell."
        return [Notice("cell_too_long", f"{message} Leave out --sheet to label on a page.")]
    return []


def _sheet_csv(spec: Spec, rater: str, tasks: Sequence[Task]) -> bytes:
    taken = [*LABEL_SCHEMA.names, *PER_CALL, SAMPLE_KEY]
    weighted = any(task.key for task in tasks)
    rows = []
    for task in tasks:
        texts = {f"item.{f.name}" if find_name(taken, f.name) else f.name: f.text for f in task.fields}
        for name, criterion in spec.criteria.items():
            choices = " | ".join(criterion.scale.labels)
            if criterion.range and criterion.scale.people_score:
                choices = "a number from {:g} to {:g}".format(*criterion.range)
            if criterion.description:
                choices += f" ({criterion.description})"
            asked = {"criterion": name, "label_choices": choices, "label": "", "notes": ""}
            whose = {"rater": rater, "rater_kind": "human"} | (
                {SAMPLE_KEY: task.key or ""} if weighted else {}
            )
            rows.append({"item_id": task.item_id} | texts | asked | whose)
    stream = io.BytesIO()
    write_csv([pa.Table.from_pylist(rows)], stream)
    # Without a byte order mark, Excel reads UTF-8 as a legacy encoding.
    return codecs.BOM_UTF8 + stream.getvalue()
