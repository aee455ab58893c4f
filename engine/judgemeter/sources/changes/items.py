"""Compares an items file as it is now with the copies that runs keep of it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import orjson

from judgemeter.judging.replies.verdict import as_json
from judgemeter.judging.template import rubric_templates
from judgemeter.spec.model import Spec
from judgemeter.spec.resolved import resolve_judges
from judgemeter.store.inputs import Inputs
from judgemeter.tables.dataset import Design
from judgemeter.tables.formats.records import TableLike
from judgemeter.tables.items.entries import read_entries
from judgemeter.tables.items.read import field_of
from judgemeter.tables.items.sample_hash import value_digest
from judgemeter.tables.schema import POLICY_COLUMNS, STRATUM, WEIGHT


@dataclass
class ItemChanges:
    edited: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)


def item_changes(spec: Spec, design: Design, source: TableLike, runs: Sequence[Inputs]) -> ItemChanges:
    """An edit counts if a judge or a figure uses the field. File format, order and line endings do not."""
    used, whole = _fields_used(spec, design)
    # Most rows are the same byte for byte, so only a hash of each is kept.
    stored: dict[str, int | None] = {}
    for run in runs:
        for item, fields in run.item_fields():
            seen = hash(fields.encode())
            stored[item] = seen if stored.get(item, seen) == seen else None
    changes, suspects = ItemChanges(), {}
    for batch in read_entries(source, spec.items, fields=used):
        for item, row in zip(batch.ids, batch.rows, strict=True):
            if item not in stored:
                changes.added.append(item)
            elif stored.pop(item) != hash(fields_now := as_json(row)):
                suspects[item] = _content(fields_now, used, whole)
    edited = (
        item
        for run in (runs if suspects else ())
        for item, fields in run.item_fields()
        if item in suspects and suspects[item] != _content(fields, used, whole)
    )
    changes.edited, changes.removed = list(dict.fromkeys(edited)), list(stored)
    return changes


def _content(fields: str | bytes, used: Collection[str], whole: bool) -> bytes:
    row: dict[str, Any] = orjson.loads(fields)
    return value_digest(row if whole else {name: field_of(row, name) for name in used})


def _fields_used(spec: Spec, design: Design) -> tuple[set[str], bool]:
    """The fields that are known to be used, and whether any other may be, as by the user's code."""
    named = [design.stratum, design.cluster, design.sample_weight, design.author, WEIGHT, STRATUM]
    named += [spec.items.points]
    named += POLICY_COLUMNS if spec.policy else ()
    whole = not spec.judges
    for judge in resolve_judges(spec):
        rubric = judge.rubric
        named += [rubric.messages_column, *(rubric.pair or ())]
        whole |= bool(judge.settings.function or rubric.prompt_function)
        for template in filter(None, rubric_templates(spec, rubric) if judge.settings.model else ()):
            named += [*template.variables, *(path[0] for path in template.fields)]
            whole |= any(path in (("item",), ("item", "items")) for path in template.fields)
    return set(filter(None, named)), whole
