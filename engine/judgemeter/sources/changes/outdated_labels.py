"""Leaves out people's labels that were given to another text than the one that was judged.

This can be known in two ways. Their file may show the text. Or a run may have held the same labels before an
item was edited: it then keeps them in the table `outdated_labels`, each with the item as it was.
"""

import filecmp
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import orjson
import pyarrow as pa
import pyarrow.compute as pc

from judgemeter.errors import InputError
from judgemeter.sources.changes.labelled_text import (
    Judged,
    Row,
    fields_of,
    is_content,
    items_with_other_text,
    labelled_ids,
    seen_rows,
    shows,
)
from judgemeter.spec.model import Spec
from judgemeter.store.inputs import Inputs
from judgemeter.store.manifest import read_manifest
from judgemeter.tables.cells import cell_text, flatten, name_key
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.facts import RunOrigins
from judgemeter.tables.labels.stack import rater_kinds
from judgemeter.tables.schema import KEY_COLUMNS, LABEL_SCHEMA, SCORE
from judgemeter.tables.versions import CONTENT, LabelledOtherText

OUTDATED = "outdated_labels"
# `fields` is the item as it was labelled, in JSON. It is null where the label's own file shows the text.
_SCHEMA = pa.schema([*LABEL_SCHEMA, (SCORE, pa.float64()), ("fields", pa.string())])

# An item and a person.
_Who = tuple[str, str]


def with_current_labels(datasets: Sequence[Dataset], spec: Spec | None) -> list[Dataset]:
    """Checks the people of each source against the runs, or else the label files of judges, beside it."""
    checked = list(datasets)
    if len(datasets) < 2:
        return checked
    origins = ((at, fact) for at, dataset in enumerate(datasets) for fact in dataset.facts_of(RunOrigins))
    runs = {at: _Run(Path(fact.run), spec) for at, fact in origins}
    with_text = (
        at for at, one in enumerate(datasets) if runs or not CONTENT.isdisjoint(fields_of(one.items))
    )
    kinds = {at: set(rater_kinds(datasets[at].labels).values()) for at in with_text if at not in runs}
    judged = [run.judged() for run in runs.values()]
    judged = judged or [_of_file(datasets[at]) for at in kinds if kinds[at] == {"llm"}]
    for at in (at for at in kinds if "human" in kinds[at]):
        people = datasets[at]
        found = {who for run in runs.values() for who in _unrevised(people, run.outdated(), run.judged())}
        checked[at] = _without(people, found | _on_other_text(people, judged))
    for at, own in runs.items():
        others = [run for run in runs.values() if run is not own and not _same_items(run.folder, own.folder)]
        if others and own.inputs.has("humans") and labelled_ids(datasets[at]):
            rows = (row for run in others for row in _newly_edited(own.inputs, run.judged()))
            checked[at] = _without(datasets[at], set(map(_who, rows)))
    return checked


def with_current_copy(dataset: Dataset, spec: Spec | None) -> Dataset:
    """Checks a run's own copy of people's labels."""
    run = _Run(Path(dataset.facts_of(RunOrigins)[0].run), spec)
    if run.inputs.has(OUTDATED):
        return _without(dataset, {(row["item_id"], row["rater"]) for row in run.outdated()})
    if not run.inputs.has("humans"):
        return dataset
    # The first release did not check the labels when it copied them.
    people = Dataset(dataset.labels, run.inputs.table("human_items"), {})
    return _without(dataset, _on_other_text(people, [run.judged()]))


def labels_to_copy(
    files: Sequence[Dataset], spec: Spec, draft: Path, run: Path
) -> tuple[list[Dataset], pa.Table]:
    """People's files without their outdated labels, and those labels as the table OUTDATED.

    Args:
        files: The spec's [humans].
        draft: The folder of the new inputs, which holds all the items.
        run: The run's directory, which still names the inputs of its last session.
    """
    inputs = Inputs(draft)
    judged = Judged(inputs.table("metadata"), inputs.items, cache(partial(_shown, spec)))
    earlier = _earlier_labels(run, draft, judged)
    kept, outdated = [], []
    for people in files:
        found: dict[_Who, str | None] = {**_unrevised(people, earlier, judged)}
        found |= dict.fromkeys(_on_other_text(people, [judged]) - found.keys())
        kept.append(_without(people, found))
        rows = _label_rows(people.labels, {item for item, _ in found})
        outdated += [row | {"fields": found[who]} for row in rows if (who := _who(row)) in found]
    return kept, pa.Table.from_pylist(outdated, _SCHEMA)


class _Run:
    def __init__(self, folder: Path, spec: Spec | None) -> None:
        manifest = read_manifest(folder)
        self.folder = folder / manifest.inputs
        self.inputs = inputs = Inputs(self.folder)
        shown = cache(partial(_shown, spec, manifest.spec))
        self.judged = cache(lambda: Judged(inputs.table("metadata"), inputs.items, shown))

    def outdated(self) -> list[Row]:
        return self.inputs.table(OUTDATED).to_pylist() if self.inputs.has(OUTDATED) else []


def _shown(spec: Spec | None, stored: Mapping[str, Any] | None = None) -> set[str] | None:
    # This loads Jinja, which most reports do not need.
    from judgemeter.sources.changes.versions import shown_fields, shown_in_run

    paths = shown_fields(spec) if stored is None else shown_in_run(stored, spec)
    return {path[0] for path in paths} if paths else None


def _of_file(dataset: Dataset) -> Judged:
    def rows(ids: Sequence[str]) -> list[Row]:
        return dataset.texts.items(ids).to_pylist() if dataset.texts else []

    shown = {spelled for name in CONTENT for spelled in (name, name.title())}
    return Judged(dataset.items, rows, lambda: shown, is_file=True)


def _on_other_text(people: Dataset, judged: Sequence[Judged]) -> set[_Who]:
    items = {item for one in judged for item in items_with_other_text(people, one)}
    return set(map(_who, _label_rows(people.labels, items)))


def _earlier_labels(run: Path, draft: Path, now: Judged) -> list[Row]:
    """The labels that the run held on items that have been edited since, with `fields` as they were."""
    # Another shard may replace the inputs while they are read. A new or damaged run has none to read.
    for _ in range(2):
        with suppress(InputError, OSError):
            folder = run / read_manifest(run).inputs
            inputs = Inputs(folder)
            rows = inputs.table(OUTDATED).to_pylist() if inputs.has(OUTDATED) else []
            if not inputs.has("humans") or _same_items(folder, draft):
                return rows
            return [*rows, *_newly_edited(inputs, now)]
    return []


def _same_items(one: Path, other: Path) -> bool:
    return filecmp.cmp(one / "items.parquet", other / "items.parquet", shallow=False)


def _newly_edited(inputs: Inputs, now: Judged) -> list[Row]:
    """The labels in `inputs` whose items differ in `now`, with `fields` as `inputs` has them."""
    people = Dataset(inputs.table("humans"), pa.table({}), {})
    ids = labelled_ids(people)
    present = {item["item_id"]: item for item in now.rows(ids)}
    edited = {
        item["item_id"]: orjson.dumps(item).decode()
        for item in inputs.items(ids)
        if _edits(item, present.get(item["item_id"], item), now)
    }
    return [row | {"fields": edited[row["item_id"]]} for row in _label_rows(people.labels, edited)]


def _edits(before: Row, after: Row, judged: Judged) -> dict[str, Any]:
    """The judged fields that differ in more than their spacing, with their new values."""
    old, new = flatten(before), flatten(after)
    return {
        name: value
        for name, value in new.items()
        if old.get(name, value) != value
        and cell_text(old[name]).split() not in ([], cell_text(value).split())
        and is_content(name, value, judged.shown())
    }


def _unrevised(people: Dataset, earlier: Sequence[Row], judged: Judged) -> dict[_Who, str]:
    """The labels that have stayed the same since their item was edited, each with the item as it was.

    A person who changed any label on the edited items is taken to have looked at them all. Keeping only the
    changed labels would bias every figure.
    """
    known = {_key(row): row for row in earlier if row["fields"]}
    ids = list({row["item_id"] for row in known.values()})
    if not ids:
        return {}
    now, seen = {item["item_id"]: item for item in judged.rows(ids)}, seen_rows(people, ids)

    def pairs() -> Iterator[tuple[Row, Row]]:
        for row in _label_rows(people.labels, ids):
            if (was := known.get(_key(row))) and (item := now.get(row["item_id"])):
                edits, cells = _edits(orjson.loads(was["fields"]), item, judged), seen.get(row["item_id"], {})
                if not all(shows(cells.get(name_key(name)), value) for name, value in edits.items()):
                    yield row, was

    doubted = list(pairs())
    revised = {row["rater"] for row, was in doubted if any(row[c] != was[c] for c in ("label", SCORE))}
    return {_who(row): was["fields"] for row, was in doubted if row["rater"] not in revised}


def _key(row: Row) -> tuple[Any, ...]:
    return tuple(row[name] for name in KEY_COLUMNS)


def _who(row: Row) -> _Who:
    return row["item_id"], row["rater"]


def _by_people_on(labels: pa.Table, ids: Collection[str]) -> pa.ChunkedArray:
    on_items = pc.is_in(labels["item_id"], pa.array([*ids], pa.string()))
    return pc.and_(on_items, pc.equal(labels["rater_kind"], "human"))


def _label_rows(labels: pa.Table, ids: Collection[str]) -> list[Row]:
    """People's labels on these items. A score is listed without the label that a threshold makes of it."""
    rows = labels.filter(_by_people_on(labels, ids)).to_pylist() if ids else []
    return [row | ({"label": None} if isinstance(row.get(SCORE), float) else {SCORE: None}) for row in rows]


def _without(dataset: Dataset, outdated: Collection[_Who]) -> Dataset:
    if not outdated:
        return dataset
    labels, items = dataset.labels, {item for item, _ in outdated}
    suspects = _by_people_on(labels, items)
    rows = labels.filter(suspects)
    others = rows.filter(pa.array([_who(row) not in outdated for row in rows.to_pylist()], pa.bool_()))
    fact = LabelledOtherText(tuple(sorted(items)))
    kept = pa.concat_tables([labels.filter(pc.invert(suspects)), others])
    return replace(dataset, labels=kept).with_facts(fact)
