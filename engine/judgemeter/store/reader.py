"""Reads a run directory as a Dataset for reports, or as tables for export."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from judgemeter.results.notice import Notice
from judgemeter.store.cascades import panels_of
from judgemeter.store.label_rows import StoredRun
from judgemeter.store.manifest import MANIFEST, Manifest
from judgemeter.store.origins import same_origins, verdict_origins
from judgemeter.store.replies import positions_of
from judgemeter.store.rows import conform
from judgemeter.store.shard import Shard, shards_of
from judgemeter.tables.cells import cell_text
from judgemeter.tables.dataset import Dataset, JudgeInfo, Texts
from judgemeter.tables.facts import RunOrigins
from judgemeter.tables.items.sample_hash import held_out_ids
from judgemeter.tables.labels.in_prompt import marked_in_prompt, without_prompt_items
from judgemeter.tables.labels.stack import stack
from judgemeter.tables.panels import panel_rows
from judgemeter.tables.roles import panel_info, with_role_column, with_roles
from judgemeter.tables.schema import CONFIDENCE, HELD_OUT, PART, SCORE
from judgemeter.tables.scores import cut_scores, exported_scores, has_floats


def is_run(path: Path) -> bool:
    return (path / MANIFEST).is_file()


def open_run(path: Path, *, humans: bool = True) -> Dataset:
    """The run's label table and item metadata; with `humans`, also the people's labels that it copied."""
    run = StoredRun(path)
    manifest, inputs, items = run.manifest, run.inputs, run.metadata()
    counts = {name: verdict_origins(manifest, run.replies, run.positions, name) for name in manifest.judges}
    origins = RunOrigins(
        str(path), tuple((name, *one) for name, own in counts.items() for one in own.items())
    )
    dataset = Dataset(
        labels=cut_scores(run.labels(), manifest.scales),
        items=items,
        scales=manifest.scales,
        judges=_with_panels(
            manifest, {name: _with_code(manifest, name, j, origins) for name, j in _judges(run).items()}
        ),
        design=manifest.design,
        facts=(*run_warnings(run), *manifest.derived, origins),
        texts=Texts(partial(_item_texts, run), partial(_label_texts, run)),
        policy=manifest.policy,
        record=manifest.record,
    )
    if any(judge.in_prompt for judge in manifest.judges.values()):
        dataset = without_prompt_items(dataset)
    if not (humans and inputs.has("humans")):
        return dataset
    people = Dataset(
        inputs.table("humans"), inputs.table("human_items"), manifest.scales, design=manifest.design
    )
    if inputs.has("human_notes"):
        no_fields = people.items.select(["item_id"])[:0]
        people = replace(people, texts=Texts(lambda _: no_fields, partial(_notes, run)))
    return stack([dataset, people], [str(path), "the people's labels"])


def export_tables(run: StoredRun) -> Iterator[pa.Table]:
    """The whole label table: the judges' rows in item order, then the panels', then the people's."""
    manifest, judges, panels = run.manifest, run.manifest.judges, []
    if manifest.panels:
        labels = cut_scores(run.labels(), manifest.scales)
        judges = with_roles(labels, _with_panels(manifest, judges))
        panels = [panel_rows(labels, manifest.scales, *panel) for panel in panels_of(manifest).items()]
    known = [run.inputs.table(name) for name in ("metadata", "human_items") if run.inputs.has(name)]
    held = pa.concat_arrays([held_out_ids(items) for items in known])

    def marked(rows: pa.Table) -> pa.Table:
        rows = with_role_column(rows, judges) if panels else rows
        if not len(held):
            return rows
        return rows.append_column(PART, pc.if_else(pc.is_in(rows["item_id"], held), HELD_OUT, None))

    for table in run.whole_tables(run.calls()):
        yield marked(marked_in_prompt(exported_scores(table, run.manifest.scales), run.manifest.judges))
    for rows in panels:
        yield marked(marked_in_prompt(exported_scores(conform(rows, table.schema), manifest.scales), judges))
    if run.inputs.has("humans"):
        people = run.inputs.table("humans")
        # People's words, such as "high", have no place in a column of the judges' numbers.
        for name in (SCORE, CONFIDENCE):
            if has_floats(table, name) and name in people.column_names and not has_floats(people, name):
                people = people.drop_columns(name)
        yield marked(exported_scores(conform(people, table.schema), run.manifest.scales))


def run_warnings(run: StoredRun) -> list[Notice]:
    warnings = run.replies.warnings
    if run.positions.min(initial=0) >= 0:
        return warnings
    calls = run.calls()
    items = calls[run.positions[calls] < 0] // len(run.manifest.slots)
    if run.manifest.policy:
        items = items[pc.is_null(run.items["review"]).to_numpy()[items]]
    if not len(items):
        return warnings
    message = f"{len(items):,} of {len(calls):,} calls have not been made; the figures leave them out."
    warnings.append(Notice("run_incomplete", f"{message} `judgemeter run` makes them."))
    count = Shard.of_file(run.replies.files[-1].path.name).count if run.replies.files else 1
    if count > 1:
        shards = np.unique(shards_of(run.items["item_id"].take(np.unique(items)), count))
        listed = ", ".join(f"{index}/{count}" for index in shards)
        warnings.append(Notice("shards_missing", f"These shards are missing or unfinished: {listed}."))
    return warnings


def _judges(run: StoredRun) -> dict[str, JudgeInfo]:
    judges = {}
    for name, judge in run.manifest.judges.items():
        served = run.replies.texts("model_served", positions_of(name, run.manifest.slots, run.positions))
        judges[name] = replace(judge, models_served=tuple(sorted(served.counts())))
    return judges


def _with_panels(manifest: Manifest, judges: dict[str, JudgeInfo]) -> dict[str, JudgeInfo]:
    stored = manifest.panels or {}
    return judges | {
        name: panel_info(panel, stored[name]["fingerprints"], judges)
        for name, panel in panels_of(manifest).items()
    }


def _with_code(manifest: Manifest, name: str, judge: JudgeInfo, origins: RunOrigins) -> JudgeInfo:
    """A function judge with the file that gave its verdicts, which may not be the file of the last `run`."""
    if (last := judge.code.get("function")) is None:
        return judge
    same = same_origins(manifest, name, last)
    if other := next((origin for origin in origins.of(name) if origin and origin not in same), None):
        return replace(judge, code={"function": other})
    return replace(judge, same_code=tuple(sorted(same)))


def _item_texts(run: StoredRun, ids: Sequence[str]) -> pa.Table:
    rows = run.inputs.items(ids)
    names = dict.fromkeys(["item_id", *(name for row in rows for name in row)])
    cells = {
        name: [None if row.get(name) is None else cell_text(row[name]) for row in rows] for name in names
    }
    return pa.table({name: pa.array(values, pa.string()) for name, values in cells.items()})


def _notes(run: StoredRun, ids: Sequence[str]) -> pa.Table:
    notes = run.inputs.table("human_notes")
    return notes.filter(pc.is_in(notes["item_id"], pa.array(ids, pa.string())))


def _label_texts(run: StoredRun, ids: Sequence[str]) -> pa.Table:
    wanted = pc.is_in(run.items["item_id"], value_set=pa.array(ids, pa.string())).to_numpy()
    table = pa.concat_tables(run.whole_tables(run.calls(wanted)))
    # A free-text reply is its own rationale.
    rationale = pc.coalesce(table["rationale"], table["reply"])
    return table.set_column(table.column_names.index("rationale"), "rationale", rationale)
