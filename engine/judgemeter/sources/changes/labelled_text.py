"""Finds people's labels that were given to another text than the one that a run judged under the same id."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from judgemeter.sources.changes.versions import CONTENT, Row, shown_fields
from judgemeter.sources.label_files.people import read_humans
from judgemeter.spec.model import Spec
from judgemeter.store.inputs import Inputs
from judgemeter.store.manifest import read_manifest
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.facts import RunOrigins
from judgemeter.tables.items.metadata import length_name
from judgemeter.tables.versions import LabelledOtherText

# A cell with at least this many letters may hold only the start of the text.
_CUT = 200
# Of a long text, a run keeps only the length that people saw. Saving a sheet can change it by this share.
_LENGTH_SLACK = 0.1


def with_labelled_text(dataset: Dataset, spec: Spec | None) -> Dataset:
    """Records the items whose text differs. The labels are the spec's [humans], or else each run's copy."""
    folders = [Path(origins.run) for origins in dataset.facts_of(RunOrigins)]
    if not folders:
        return dataset
    people = read_humans(spec, beside=[dataset]) if spec and spec.humans and spec.humans.paths else None
    shown = {path[0] for path in shown_fields(spec) or ()}
    changed: list[str] = []
    for folder in folders:
        inputs = Inputs(folder / read_manifest(folder).inputs)
        seen = {row["item_id"]: row for row in _seen(people, inputs)}
        items = inputs.items([*seen]) if seen else []
        changed += [item["item_id"] for item in items if _differs(seen[item["item_id"]], item, shown)]
    return dataset.with_facts(LabelledOtherText(tuple(changed))) if changed else dataset


def _seen(people: Dataset | None, inputs: Inputs) -> Iterator[Row]:
    if people is not None:
        ids = people.items["item_id"].to_pylist()
        yield from (people.texts.items(ids) if people.texts else people.items).to_pylist()
    elif inputs.has("human_items"):
        yield from inputs.table("human_items").to_pylist()


def _differs(seen: Row, item: Row, shown: Collection[str]) -> bool:
    """A cell may match any field, since a sheet can show the two answers of a pair in either order."""
    texts = {name: value for name, value in item.items() if isinstance(value, str)}
    for name in texts:
        cell, length = seen.get(name), seen.get(length_name(name))
        if isinstance(cell, str) and (name in shown or name.casefold() in CONTENT):
            if (letters := _letters(cell)) and not any(_is_copy(letters, text) for text in texts.values()):
                return True
        elif length and all(abs(len(text) - length) > _LENGTH_SLACK * length for text in texts.values()):
            return True
    return False


def _is_copy(letters: str, text: str) -> bool:
    whole = _letters(text)
    return whole.startswith(letters) if len(letters) >= _CUT else whole == letters


def _letters(text: str) -> str:
    """What a spreadsheet leaves alone. In Latin script, accents may be lost to the file's encoding."""
    letters = re.sub(r"\W", "", text)
    plain = letters.encode("ascii", "ignore").decode()
    return (plain if 2 * len(plain) > len(letters) else letters).casefold()
