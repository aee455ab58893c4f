"""Finds the items whose content differs between an old source and a new one."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow.compute as pc

from judgemeter.errors import SpecError
from judgemeter.judging.template import rubric_templates
from judgemeter.judging.template_fields import FieldPath
from judgemeter.sources.changes.images import items_with_other_images
from judgemeter.spec.load import load_spec
from judgemeter.spec.model import Spec
from judgemeter.spec.resolved import resolve_judges
from judgemeter.store.inputs import Inputs
from judgemeter.store.manifest import read_manifest
from judgemeter.tables.cells import cell_text
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.facts import SourceReading
from judgemeter.tables.items.entries import item_of
from judgemeter.tables.items.metadata import length_name
from judgemeter.tables.schema import CHECKLIST_ITEM, PER_CALL, SAMPLE_FIELDS, SAMPLE_KEY
from judgemeter.tables.versions import CONTENT, ItemVersions

Row = dict[str, Any]

_AT_ONCE = 50_000


@dataclass(frozen=True)
class _Side:
    rows: Callable[[Sequence[str]], list[Row]]
    # The fields that its judges saw, or None if that is unknown.
    shown: set[FieldPath] | None
    # For a run: the name of its inputs, which is their hash, and the keys of each item's calls.
    inputs: str | None = None
    keys: Callable[[], dict[str, list[bytes]]] = dict
    stored: Inputs | None = None


def item_versions(old: Dataset, new: Dataset, spec: Spec | None) -> ItemVersions | None:
    """Compares the fields that both sides' judges saw. Returns None if the sources share no such field."""
    before, after = _side(old, spec), _side(new, spec)
    ids = new.items["item_id"]
    has_entries = CHECKLIST_ITEM in new.items.column_names
    if has_entries:
        ids = ids.filter(pc.not_equal(ids, new.items[CHECKLIST_ITEM]).fill_null(True))
    shared = ids.filter(pc.is_in(ids, old.items["item_id"])).to_pylist()
    judged = [
        pc.unique(d.labels["item_id"].filter(pc.equal(d.labels["rater_kind"], "llm"))) for d in (old, new)
    ]
    total = pc.sum(pc.is_in(*judged)).as_py() or len(shared)
    if before.inputs and before.inputs == after.inputs:
        return ItemVersions((), total)
    # Equal keys mean equal prompts, whatever else in the item changed.
    old_keys, new_keys = (before.keys(), after.keys()) if before.inputs and after.inputs else ({}, {})
    suspects = [item for item in shared if item not in old_keys or old_keys[item] != new_keys.get(item)]
    changed, known = [], len(suspects) < len(shared)
    redrawn = items_with_other_images(before.stored, after.stored) if before.stored and after.stored else ()
    for start in range(0, len(suspects), _AT_ONCE):
        chunk = suspects[start : start + _AT_ONCE]
        olds, news = ({row["item_id"]: row for row in side.rows(chunk)} for side in (before, after))
        paths = _compared(before, after, _names(olds.values()) & _names(news.values()), new)
        known = known or bool(paths)
        for item in chunk:
            pairs = [(_text(olds.get(item), path), _text(news.get(item), path)) for path in paths]
            # A label file may give an item's text on only some of its rows.
            if item in redrawn or any(
                a != b and (a or before.inputs) and (b or after.inputs) for a, b in pairs
            ):
                changed.append(item)
    if has_entries:
        changed += {*map(item_of, changed)}
    return ItemVersions(tuple(sorted(changed)), total) if known else None


def _names(rows: Iterable[Row]) -> set[str]:
    return {name for row in rows for name in row}


def _compared(before: _Side, after: _Side, names: set[str], new: Dataset) -> set[FieldPath]:
    if known := [side.shown for side in (before, after) if side.shown is not None]:
        names = names.intersection(*({path[0] for path in shown} for shown in known))
        return {path for shown in known for path in shown if path[0] in names}
    design = new.design
    names -= {"item_id", SAMPLE_KEY, *SAMPLE_FIELDS, *PER_CALL}
    names -= {design.stratum, design.cluster, design.sample_weight, design.author}
    if not (before.inputs and after.inputs):
        names = {n for n in names if n.casefold() in CONTENT or length_name(n) in new.items.column_names}
    return {(name,) for name in names}


def _text(value: Any, path: FieldPath) -> str:
    for key in path:
        if isinstance(value, dict):
            value = value.get(key)
    return cell_text(value).replace("\r\n", "\n").strip()


def _side(dataset: Dataset, spec: Spec | None) -> _Side:
    readings = dataset.facts_of(SourceReading)
    if [reading.tool for reading in readings] != ["judgemeter"]:
        texts = dataset.texts
        return _Side(lambda ids: texts.items(ids).to_pylist() if texts else [], shown_fields(spec))
    folder = Path(readings[0].name)
    manifest = read_manifest(folder)
    inputs = Inputs(folder / manifest.inputs)

    def keys() -> dict[str, list[bytes]]:
        ids, own = inputs.table("items", ["item_id"])["item_id"], inputs.table("calls")["key"].to_pylist()
        each = len(manifest.slots)
        return {item: own[at * each : (at + 1) * each] for at, item in enumerate(ids.to_pylist())}

    return _Side(inputs.items, shown_in_run(manifest.spec, spec), manifest.inputs, keys, inputs)


def shown_in_run(run_spec: Mapping[str, Any], spec: Spec | None) -> set[FieldPath] | None:
    """The fields in the prompts of the spec that a run stored, or else in those of `spec`."""
    shown = None
    # The manifest holds the text of the prompt file as `prompt`, since the file may have changed.
    rubric = {key: value for key, value in run_spec.get("rubric", {}).items() if key != "prompt_file"}
    # A stored spec may no longer be valid.
    with suppress(SpecError):
        stored = load_spec({**run_spec, "rubric": rubric})
        shown = None if any(j.rubric.prompt_file for j in resolve_judges(stored)) else shown_fields(stored)
    return shown or shown_fields(spec)


def shown_fields(spec: Spec | None) -> set[FieldPath] | None:
    """The fields in the spec's prompts, or None where a judge may see any field."""
    if spec is None:
        return None
    paths: set[FieldPath] = set()
    for judge in resolve_judges(spec):
        rubric = judge.rubric
        if judge.settings.function or rubric.prompt_function:
            return None
        paths |= {(name,) for name in (rubric.messages_column, *(rubric.pair or ())) if name}
        try:
            paths.update(path for one in rubric_templates(spec, rubric) if one for path in one.fields)
        except SpecError:
            return None
    return None if not paths or any(path[0] == "item" for path in paths) else paths
