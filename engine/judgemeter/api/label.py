"""`label`: a blind labelling page, or a sheet, for each person."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import orjson

from judgemeter.errors import InputError, did_you_mean
from judgemeter.judging.template import rubric_templates
from judgemeter.judging.template_fields import FieldPath
from judgemeter.labelling.draw import shuffled
from judgemeter.labelling.page import Field, Task, page_html
from judgemeter.labelling.sheet import SHEET_CELL, sheet_csv
from judgemeter.results.label import Labelling
from judgemeter.results.notice import Notice
from judgemeter.spec.load import SpecLike, load_spec
from judgemeter.spec.model import Spec
from judgemeter.tables.arguments import as_list
from judgemeter.tables.cells import cell_text, find_name, flatten, listed
from judgemeter.tables.formats.limits import check_count
from judgemeter.tables.formats.records import TableLike, name_of, opened, path_of, read_rows
from judgemeter.tables.formats.rows import Row
from judgemeter.tables.items.fields import gives_away, media_kind
from judgemeter.tables.items.read import field_of, read_items
from judgemeter.tables.items.seal import SAMPLE_COLUMNS, WEIGHT, pack_design
from judgemeter.tables.labels.matching import unmatched_ids
from judgemeter.tables.write import writing

MOST_ITEMS = 20_000


def label(
    spec: SpecLike,
    items: TableLike | None = None,
    *,
    rater: Sequence[str] | str,
    out: str | os.PathLike[str] = "labelling",
    sheet: bool = False,
    show: Sequence[str] | str | None = None,
    seed: int = 0,
) -> Labelling:
    """Write one file for each person, with the items in an order of their own and no one's labels.

    Args:
        spec: Gives the rubric and the criteria.
        items: An items file or table, such as a sample. Default: the spec's items. Fields that it lacks
            are taken from the spec's items, so a list of ids will do.
        rater: The people's names.
        out: The folder to write to. A sheet there that may have been filled in is never replaced.
        sheet: Write CSV sheets in place of HTML pages.
        show: The fields to show. Default: those in the prompt, and links to media.
        seed: Fixes each person's order.
    """
    spec, folder, wanted = load_spec(spec), Path(out), as_list(show)
    spec.require("label", "criteria")
    paths = _paths(as_list(rater), folder, ".csv" if sheet else ".html", spec)
    rows, notices = _read(spec, items)
    names = list(dict.fromkeys(name for row in rows.values() for name in flatten(row)))
    shown = _chosen(wanted, rows, names) if wanted else _blind(spec, rows, names, [*paths])
    homes = [path.parent for path in (path_of(items), spec.locate(spec.items.path or "x")) if path]
    keys = _design_keys(rows)
    tasks = {
        item: Task(item, [_field(name, field_of(row, name), homes, folder) for name in shown], keys.get(item))
        for item, row in rows.items()
    }
    render = sheet_csv if sheet else page_html
    files = {
        path: render(spec, name, [tasks[item] for item in shuffled(tasks, f"label {seed} {name}")])
        for name, path in paths.items()
    }
    for path, content in files.items():
        if sheet and path.exists() and path.read_bytes() != content:
            raise InputError(
                f"{path} is there already and may hold labels. Move it, or choose another --out."
            )
    for path, content in files.items():
        with writing(path) as stream:
            stream.write(content)
    if sheet and any(len(field.text) > SHEET_CELL for task in tasks.values() for field in task.fields):
        message = (
            f"Some text is longer than the {SHEET_CELL:,} characters that Excel keeps in a cell. "
            "Use the page."
        )
        notices.append(Notice("cell_too_long", message))
    return Labelling(
        files={name: str(path) for name, path in paths.items()},
        items=len(rows),
        shown=tuple(shown),
        hidden=tuple(n for n in names if n != "item_id" and not {n, n.partition(".")[0]} & {*shown}),
        warnings=tuple(notices),
    )


def _paths(raters: list[str], folder: Path, suffix: str, spec: Spec) -> dict[str, Path]:
    stems = {name.strip(): re.sub(r"[^\w-]+", "_", name.strip())[:80] for name in raters}
    if not raters or "" in stems or len({stem.casefold() for stem in stems.values()}) != len(raters):
        raise InputError("--rater: give each person once, by a name of their own.")
    for name in stems:
        if find_name(spec.judges, name):
            raise InputError(f'--rater: "{name}" is a judge in {spec.place}. Give the person another name.')
    return {name: folder / f"{stem}{suffix}" for name, stem in stems.items()}


def _read(spec: Spec, items: TableLike | None) -> tuple[dict[str, Row], list[Notice]]:
    own = spec.locate(spec.items.path) if spec.items.path else None
    if items is None and own is None:
        raise InputError(f"{spec.place} names no items. Give an items file, such as a sample.")
    source = opened(own if items is None else items)
    first = next(read_rows(source), None)
    if first is None:
        raise InputError(f"{name_of(source)} holds no items.")
    id_field = spec.items.id if spec.items.id and field_of(first.rows[0], spec.items.id) is not None else None
    rows: dict[str, Row] = {}
    notices: list[Notice] = []
    for batch in read_items(source, id_field):
        rows.update(zip(batch.ids, batch.rows, strict=True))
        notices += batch.notices
        check_count(
            len(rows), MOST_ITEMS, "items or more to label", name_of(source), "Draw a `sample` first."
        )
    if items is not None and own is not None and own.exists():
        if id_field is None and not find_name(first.rows[0], "item_id", "id"):
            raise InputError(
                f"{name_of(source)} has no item_id column, so its labels could not be matched to "
                f"{own}. Add one."
            )
        notices += _complete(rows, own, spec.items.id, name_of(source))
    return rows, notices


def _complete(rows: dict[str, Row], own: Path, id_field: str | None, name: str) -> list[Notice]:
    """Adds the fields that `rows` lack from the spec's items."""
    every: list[str] = []
    for batch in read_items(own, id_field):
        every += batch.ids
        for item, row in zip(batch.ids, batch.rows, strict=True):
            if item in rows:
                rows[item] = row | rows[item]
    return unmatched_ids(list(rows), name, every, str(own))


def _chosen(wanted: list[str], rows: dict[str, Row], names: list[str]) -> list[str]:
    for name in wanted:
        if all(field_of(row, name) is None for row in rows.values()):
            hint = did_you_mean(name, names) or f" They have: {listed(names)}."
            raise InputError(f'--show: no item has a field "{name}".{hint}')
    return list(dict.fromkeys(wanted))


def _blind(spec: Spec, rows: dict[str, Row], names: list[str], people: list[str]) -> list[str]:
    """What the judge is shown, and media; failing that, all that does not look like someone's label."""
    telling = [*spec.criteria, *spec.judges, *people, *filter(None, [spec.items.author, spec.items.id])]
    safe = [name for name in names if not gives_away(name, telling)]
    paths = [path for one in rubric_templates(spec, spec.rubric) if one for path in one.fields]
    used = [name for path in paths if (name := _field_name(path, names)) and name not in SAMPLE_COLUMNS]
    used = used or as_list(spec.rubric.messages_column)
    media = [
        name
        for name in safe
        if any(media_kind(field_of(row, name)) not in (None, "link") for row in rows.values())
    ]
    shown = list(dict.fromkeys([*used, *media])) if used else safe
    if not shown:
        raise InputError(
            f"The items have nothing to show: their fields are {listed(names)}. Name some with --show."
        )
    return shown


def _field_name(path: FieldPath, names: list[str]) -> str | None:
    """The field or the group of nested fields that a template's `path` reads, as the items spell it."""
    groups = [name.rsplit(".", depth)[0] for name in names for depth in range(1, name.count(".") + 1)]
    # A path can lead into a field that has no named parts, such as a list.
    outer = [".".join(path[:depth]) for depth in range(len(path) - 1, 0, -1)]
    return find_name([*names, *groups], ".".join(path)) or find_name(set(names) - {*groups}, *outer)


def _field(name: str, value: Any, homes: list[Path], folder: Path) -> Field:
    kind = media_kind(value)
    if kind is None:
        return Field(name, _readable(value))
    if re.match(r"\s*(https?|data):", value, re.IGNORECASE):
        return Field(name, "" if value.startswith("data:") else value, kind, value.strip())
    file = next((home / value.strip() for home in homes if (home / value.strip()).is_file()), None)
    if file is None and " " in value.strip():
        return Field(name, value)
    try:
        address = quote(Path(os.path.relpath(file, folder)).as_posix() if file else value.strip())
    except ValueError:  # On another drive.
        address = Path(file or value).resolve().as_uri()
    return Field(name, value, kind, address)


def _readable(value: Any) -> str:
    if (
        isinstance(value, list)
        and value
        and all(isinstance(m, dict) and m.keys() == {"role", "content"} for m in value)
    ):
        return "\n\n".join(f"[{turn['role']}]\n{cell_text(turn['content'])}" for turn in value)
    if isinstance(value, dict | list):
        return orjson.dumps(value, default=str, option=orjson.OPT_INDENT_2 | orjson.OPT_NON_STR_KEYS).decode()
    return cell_text(value)


def _design_keys(rows: dict[str, Row]) -> dict[str, str]:
    designs = {
        item: [cell_text(row.get(name)) for name in SAMPLE_COLUMNS]
        for item, row in rows.items()
        if row.get(WEIGHT)
    }
    width = max((len(orjson.dumps(design)) for design in designs.values()), default=0)
    return {item: pack_design(item, design, width) for item, design in designs.items()}
