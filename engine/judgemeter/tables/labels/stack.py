"""Combines several datasets into one."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from judgemeter.errors import InputError, excerpt
from judgemeter.results.notice import Notice
from judgemeter.spec.scale import Scale
from judgemeter.tables.cells import listed
from judgemeter.tables.coded import Coded
from judgemeter.tables.dataset import Dataset, Design, JudgeInfo, Texts
from judgemeter.tables.labels.matching import unmatched_ids
from judgemeter.tables.labels.repeats import without_repeats
from judgemeter.tables.schema import CONFIDENCE, KEY_COLUMNS, LABEL_SCHEMA, SAMPLE_HASH, SCORE, WEIGHT
from judgemeter.tables.scores import floats_of, has_floats, with_score_texts


def stack(datasets: Sequence[Dataset], names: Sequence[str] = ()) -> Dataset:
    """Combine the labels, without repeats. Where datasets describe the same thing, the first one wins.

    Args:
        datasets: They must agree on the scale of each criterion that they share.
        names: Their names, for messages.
    """
    if not datasets:
        return Dataset(LABEL_SCHEMA.empty_table(), pa.table({"item_id": pa.array([], pa.string())}), {})
    if len(datasets) == 1:
        return with_weights(datasets[0])
    names = names or [f"source {number + 1}" for number in range(len(datasets))]
    raters = [rater_kinds(dataset.labels) for dataset in datasets]
    _check_kinds(raters, names)
    judges, mixed = _judges(datasets)
    facts = [*(fact for dataset in datasets for fact in dataset.facts), *mixed, *_reweighted(datasets, names)]
    stacked = Dataset(
        labels=_labels(datasets, raters, names),
        items=merge_items([dataset.items for dataset in datasets]),
        scales=_scales(datasets, names),
        judges=judges,
        design=merge_designs([dataset.design for dataset in datasets]),
        texts=merge_texts([dataset.texts for dataset in datasets]),
        policy=next((dataset.policy for dataset in datasets if dataset.policy), None),
        record=next((dataset.record for dataset in datasets if dataset.record), None),
    )
    return with_weights(stacked.with_facts(*facts, *_unmatched(datasets, raters, names)))


def with_weights(dataset: Dataset) -> Dataset:
    """Use the column `sample_weight` as the design weights, unless the design names another."""
    if dataset.design.sample_weight or WEIGHT not in dataset.items.column_names:
        return dataset
    if dataset.items[WEIGHT].null_count == dataset.items.num_rows:
        return dataset
    return replace(dataset, design=replace(dataset.design, sample_weight=WEIGHT))


def merge_items(tables: Sequence[pa.Table]) -> pa.Table:
    """Merge tables by item id. Each cell takes the first value that any table has for it."""
    ids = pc.unique(pa.chunked_array([c for t in tables for c in t["item_id"].chunks], pa.string()))
    columns: dict[str, Any] = {"item_id": ids}
    for table in tables:
        at = pc.index_in(ids, table["item_id"].combine_chunks()) if table.num_columns > 1 else None
        for name in table.column_names:
            if name != "item_id":
                column = table[name].take(at)
                if name in columns and columns[name].type != column.type:
                    columns[name], column = (Coded.from_arrow(c).to_arrow() for c in (columns[name], column))
                columns[name] = pc.coalesce(columns[name], column) if name in columns else column
    return pa.table(columns)


def merge_designs(designs: Sequence[Design]) -> Design:
    stated = {f.name: getattr(d, f.name) for d in reversed(designs) for f in fields(d) if getattr(d, f.name)}
    return Design(**stated)


def merge_texts(lookups: Sequence[Texts | None]) -> Texts | None:
    texts = [one for one in lookups if one]
    if not texts:
        return None
    return Texts(
        lambda ids: merge_items([one.items(ids) for one in texts]),
        lambda ids: _concat([one.labels(ids) for one in texts]),
    )


def _concat(tables: Sequence[pa.Table]) -> pa.Table:
    """Concatenate tables. A column whose type differs from its first occurrence is left null."""
    if len({t[CONFIDENCE].type for t in tables if CONFIDENCE in t.column_names}) > 1:
        tables = [_with_text(table, CONFIDENCE) for table in tables]
    kinds = {field.name: field.type for table in reversed(tables) for field in table.schema}
    alike = [t.select([f.name for f in t.schema if f.type == kinds[f.name]]) for t in tables]
    return pa.concat_tables(alike, promote_options="default")


def _with_text(table: pa.Table, name: str) -> pa.Table:
    if name not in table.column_names:
        return table
    return table.set_column(table.column_names.index(name), name, table[name].cast(pa.string()))


def rater_kinds(labels: pa.Table) -> dict[str, str]:
    people = pc.unique(labels["rater"].filter(pc.equal(labels["rater_kind"], "human"))).to_pylist()
    return dict.fromkeys(pc.unique(labels["rater"]).to_pylist(), "llm") | dict.fromkeys(people, "human")


def _check_kinds(raters: list[dict[str, str]], names: Sequence[str]) -> None:
    first: dict[str, tuple[str, str]] = {}
    for kinds, name in zip(raters, names, strict=True):
        for rater, kind in kinds.items():
            known, where = first.setdefault(rater, (kind, name))
            if known != kind:
                raise InputError(
                    f'"{excerpt(rater)}" is {known} in {where} and {kind} in {name}. Rename one.'
                )


def _labels(datasets: Sequence[Dataset], raters: list[dict[str, str]], names: Sequence[str]) -> pa.Table:
    labels = _concat([dataset.labels for dataset in datasets])
    if sum(map(len, raters)) == len(set().union(*raters)):
        return labels
    ends = np.cumsum([dataset.labels.num_rows for dataset in datasets])
    said = Coded.from_arrow(labels["label"])
    if has_floats(labels, SCORE):
        said = with_score_texts(said, floats_of(labels[SCORE]))

    def conflict(one: int, other: int) -> InputError:
        a = labels.slice(one, 1).to_pylist()[0]
        first, second = (names[int(np.searchsorted(ends, row, "right"))] for row in (one, other))
        return InputError(
            f'{excerpt(a["rater"])} gives the item "{excerpt(a["item_id"])}" the label "{said.at(one)}" for '
            f'{a["criterion"]} in {first}, but "{said.at(other)}" in {second}. '
            "Keep one, give the raters different names, or set the two side by side with `compare`."
        )

    keys = [Coded.from_arrow(labels[name]) for name in KEY_COLUMNS]
    keep = without_repeats(keys, said, conflict)
    return labels if keep.all() else labels.filter(keep)


def _scales(datasets: Sequence[Dataset], names: Sequence[str]) -> dict[str, Scale]:
    first: dict[str, tuple[Scale, str]] = {}
    for dataset, name in zip(datasets, names, strict=True):
        for criterion, scale in dataset.scales.items():
            known, where = first.setdefault(criterion, (scale, name))
            if known.labels != scale.labels:
                raise InputError(
                    f"{criterion} has the labels {listed(known.labels)} in {where}, but "
                    f"{listed(scale.labels)} in {name}. Give one scale for both with --labels or --spec."
                )
            own = {judge: scale.cuts(judge) for judge in dataset.judges if scale.range}
            if own := {judge: cuts for judge, cuts in own.items() if cuts != known.cuts(judge)}:
                first[criterion] = (replace(known, thresholds={**own, **known.thresholds}), where)
    return {criterion: scale for criterion, (scale, _) in first.items()}


def _judges(datasets: Sequence[Dataset]) -> tuple[dict[str, JudgeInfo], list[Notice]]:
    judges: dict[str, JudgeInfo] = {}
    notices = []
    for name, info in (entry for dataset in datasets for entry in dataset.judges.items()):
        known = judges.get(name, info)
        served = tuple(sorted({*known.models_served, *info.models_served}))
        reworded = known.wording and info.wording and known.wording != info.wording
        if known.fingerprint and info.fingerprint and (known.fingerprint != info.fingerprint or reworded):
            # No spec has this fingerprint, so no gate can pass on the mixture.
            known = replace(known, fingerprint=f"{known.fingerprint}+{info.fingerprint}")
            message = f"{name} has a different prompt, model or parameters in two runs; its figures mix them."
            notices.append(Notice("mixed_judge", message))
        shown = tuple(dict.fromkeys([*known.in_prompt, *info.in_prompt]))
        judges[name] = replace(known if known.fingerprint else info, models_served=served, in_prompt=shown)
    return judges, notices


def _reweighted(datasets: Sequence[Dataset], names: Sequence[str]) -> list[Notice]:
    """An item that was drawn into two samples has two weights, and only the first is used."""
    first: dict[str, tuple[str, str]] = {}
    for dataset, name in zip(datasets, names, strict=True):
        if SAMPLE_HASH not in dataset.items.column_names:
            continue
        rows = dataset.items.select(["item_id", SAMPLE_HASH]).drop_null()
        for item, row_hash in zip(*rows.to_pydict().values(), strict=True):
            known, where = first.setdefault(item, (row_hash, name))
            if known != row_hash:
                message = (
                    f"{where} and {name} come from different samples that share items, such as "
                    f'"{excerpt(item)}". The weights of the first are used, so population figures may be '
                    "wrong. Report on each alone."
                )
                return [Notice("samples_overlap", message)]
    return []


def _unmatched(
    datasets: Sequence[Dataset], raters: list[dict[str, str]], names: Sequence[str]
) -> list[Notice]:
    """Warn of ids that the largest source with judges lacks. That source may hold extra items itself."""
    largest = max(range(len(datasets)), key=lambda i: ("llm" in raters[i].values(), len(datasets[i].items)))
    notices = []
    for i, dataset in enumerate(datasets):
        others = [j for j in range(len(datasets)) if j != i and raters[j].keys() != raters[i].keys()]
        if largest in others:
            peers = [j for j in others if raters[j].keys() == raters[largest].keys()]
            ids = pa.chunked_array(
                [c for j in peers for c in datasets[j].items["item_id"].chunks], pa.string()
            )
            notices += unmatched_ids(
                dataset.items["item_id"], names[i], ids, " or ".join(names[j] for j in peers)
            )
    return notices
