"""What people are given to label: the items, each with the fields that they may see."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import orjson

from judgemeter.errors import InputError, did_you_mean
from judgemeter.judging.template import rubric_templates
from judgemeter.judging.template_fields import FieldPath
from judgemeter.results.notice import Notice
from judgemeter.spec.model import Spec
from judgemeter.spec.scale import label_words
from judgemeter.tables.cells import cell_text, find_name, listed
from judgemeter.tables.formats.limits import check_count
from judgemeter.tables.formats.records import TableLike, name_of, on_worksheet, opened, read_rows
from judgemeter.tables.formats.rows import FileRow
from judgemeter.tables.items.entries import item_of, list_of, read_entries
from judgemeter.tables.items.fields import media_kind, reveals_label
from judgemeter.tables.items.read import ItemBatch, field_of, read_items
from judgemeter.tables.items.sample_hash import pack_design
from judgemeter.tables.labels.matching import unmatched_ids
from judgemeter.tables.schema import PART, SAMPLE_FIELDS, WEIGHT

MOST_ITEMS = 20_000
_EVALUATION_WORDS = frozenset({"eval", "evals", "evaluation", "evaluator", "grader", "critique"})


@dataclass(frozen=True)
class Field:
    text: str
    # `audio`, `video`, `image` or `link`, with its address.
    media: str | None = None
    address: str | None = None


def items_to_label(spec: Spec, items: TableLike | None) -> tuple[dict[str, FileRow], list[Notice]]:
    """The rows of `items` by id, or else the spec's. Fields that `items` lack come from the spec's items."""
    own = spec.locate(spec.items.path) if spec.items.path else None
    if items is None and own is None:
        raise InputError(f"{spec.place} names no items. Give an items file, such as a sample.")
    source = on_worksheet(opened(own if items is None else items), spec.items.worksheet)
    place, first = name_of(source), next(read_rows(source), None)
    if first is None:
        raise InputError(f"{place} holds no items.")
    id_field = spec.items.id if spec.items.id and field_of(first.rows[0], spec.items.id) is not None else None
    each = spec.items.each
    if each and list_of(first.rows[0], each) is None and "item_id" in first.rows[0]:
        # An export of entries has their ids here, and their items' ids in the spec's field.
        id_field = None
    rows: dict[str, FileRow] = {}
    notices: list[Notice] = []
    splits = each and (items is None or list_of(first.rows[0], each) is not None)
    described = spec.items.model_copy(update={"id": id_field, "points": None})
    for batch in read_entries(source, described) if splits else read_items(source, id_field):
        rows.update(zip(batch.ids, batch.rows, strict=True))
        notices += batch.notices
        check_count(len(rows), MOST_ITEMS, "items or more to label", place, "Draw a `sample` first.")
    if items is not None and own is not None and own.exists():
        if id_field is None and not find_name(first.rows[0], "item_id", "id"):
            raise InputError(f"{place} has no item_id column to match its labels to {own}. Add one.")
        known: list[str] = []
        for batch in read_entries(own, spec.items):
            known += batch.ids
            if each and not splits:
                rows |= _entries_among(batch, rows, each)
            rows |= {
                item: row | rows[item]
                for item, row in zip(batch.ids, batch.rows, strict=True)
                if item in rows
            }
        if each:
            whole = {*map(item_of, known)}
            rows = {item: row for item, row in rows.items() if item not in whole}
            check_count(len(rows), MOST_ITEMS, "entries or more to label", place, "Draw a `sample` first.")
        notices += unmatched_ids(list(rows), place, known, str(own))
    return rows, notices


def _entries_among(batch: ItemBatch, given: dict[str, FileRow], each: str) -> dict[str, FileRow]:
    """The entries that `given` names by their own id or their item's. The entry itself is the spec's."""
    found, field = {}, each.partition(".")[0]
    for entry, row in zip(batch.ids, batch.rows, strict=True):
        if (own := given.get(entry, given.get(item_of(entry)))) is not None:
            found[entry] = {name: value for name, value in own.items() if name != field}
            found[entry] = row | found[entry]
    return found


def chosen_fields(wanted: list[str], rows: dict[str, FileRow], names: list[str]) -> list[str]:
    for name in wanted:
        if all(field_of(row, name) is None for row in rows.values()):
            hint = did_you_mean(name, names) or f" They have: {listed(names)}."
            raise InputError(f'--show: no item has a field "{name}".{hint}')
    return list(dict.fromkeys(wanted))


def blind_fields(spec: Spec, rows: dict[str, FileRow], names: list[str], people: list[str]) -> list[str]:
    """The fields that the judge sees, and media. Without a template, all that are not named like a label."""
    templates = [one for rubric in spec.rubrics.values() for one in rubric_templates(spec, rubric) if one]
    paths = [path for template in templates for path in template.printed_fields]
    paths = paths or [path for template in templates for path in template.fields]
    used = [name for path in paths if (name := _field_name(path, names)) and name not in SAMPLE_FIELDS]
    used += [rubric.messages_column for rubric in spec.rubrics.values() if rubric.messages_column]
    media = media_fields(spec, rows, names, people)
    shown = list(dict.fromkeys([*used, *media])) if used else _safe_fields(spec, names, people)
    if not shown:
        raise InputError(f"No field is safe to show. Choose from {listed(names)} with --show.")
    return shown


def media_fields(spec: Spec, rows: dict[str, FileRow], names: list[str], people: list[str]) -> list[str]:
    """The fields that name audio, video or images. People see them even where a judge reads only text."""

    def is_media(value: Any) -> bool:
        entries = value if isinstance(value, list) and value else [value]
        return all(media_kind(entry) not in (None, "link") for entry in entries)

    safe = _safe_fields(spec, names, people)
    return [name for name in safe if any(is_media(field_of(row, name)) for row in rows.values())]


def named_like_a_label(field: str, names: Sequence[str] = ()) -> bool:
    """Also finds the words of a name in camel case. `names` are those of criteria and raters."""
    words = label_words(field)
    is_evaluation = not _EVALUATION_WORDS.isdisjoint(words)
    return is_evaluation or reveals_label(field, names) or reveals_label("_".join(words), names)


def _safe_fields(spec: Spec, names: list[str], people: list[str]) -> list[str]:
    revealing = [*spec.all_criteria, *spec.judges, *people, *filter(None, [spec.items.author, spec.items.id])]
    return [name for name in names if not named_like_a_label(name, revealing)]


def _field_name(path: FieldPath, names: list[str]) -> str | None:
    """The field or the group of nested fields that a template's `path` reads, as the items spell it."""
    groups = {name.rsplit(".", depth)[0] for name in names for depth in range(1, name.count(".") + 1)}
    # A path can lead into a field that has no named parts, such as a list.
    outer = [".".join(path[:depth]) for depth in range(len(path) - 1, 0, -1)]
    return find_name([*names, *sorted(groups)], ".".join(path)) or find_name(
        [n for n in names if n not in groups], *outer
    )


def design_keys(rows: dict[str, FileRow]) -> dict[str, str]:
    """The `sample_key` of each item of a sample."""
    designs = {
        item: [cell_text(row.get(name)) for name in SAMPLE_FIELDS if name != PART or row.get(PART)]
        for item, row in rows.items()
        if row.get(WEIGHT)
    }
    # Keys are padded to one length, which would otherwise give the stratum away.
    width = max((len(orjson.dumps(design)) for design in designs.values()), default=0)
    return {item: pack_design(item, design, width) for item, design in designs.items()}


def local_file(name: str, homes: list[Path]) -> Path | None:
    return next((home / name.strip() for home in homes if (home / name.strip()).is_file()), None)


def as_field(value: Any, homes: list[Path], folder: Path) -> Field:
    """Media files are looked for in `homes`, and linked relative to `folder`."""
    kind = media_kind(value)
    if kind is None:
        return Field(_readable(value))
    if re.match(r"\s*(https?|data):", value, re.IGNORECASE):
        return Field("" if value.startswith("data:") else value, kind, value.strip())
    file = local_file(value, homes)
    if file is None and " " in value.strip():
        return Field(value)
    try:
        address = quote(Path(os.path.relpath(file, folder)).as_posix() if file else value.strip())
    except ValueError:  # On another drive.
        address = Path(file or value).resolve().as_uri()
    return Field(value, kind, address)


def _readable(value: Any) -> str:
    """Pages of version 0.1.0 kept their labels under a hash of this text, so it must not change."""
    turns = value if isinstance(value, list) else []
    if turns and all(isinstance(turn, dict) and turn.keys() == {"role", "content"} for turn in turns):
        return "\n\n".join(f"[{turn['role']}]\n{cell_text(turn['content'])}" for turn in turns)
    if isinstance(value, dict | list):
        return orjson.dumps(value, default=str, option=orjson.OPT_INDENT_2 | orjson.OPT_NON_STR_KEYS).decode()
    return cell_text(value)
