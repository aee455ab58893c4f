"""Makes each item the cluster of its entries, and scores it from their labels."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from judgemeter.errors import InputError
from judgemeter.results.notice import Notice
from judgemeter.sources.computed.cells import Cells, among, grouped, with_rows
from judgemeter.spec.derive import score_name
from judgemeter.spec.scale import Numbers, Scale
from judgemeter.tables.coded import Coded, places
from judgemeter.tables.dataset import Dataset, Texts
from judgemeter.tables.items.entries import item_of
from judgemeter.tables.labels.label_table import score_numbers
from judgemeter.tables.labels.stack import merge_items
from judgemeter.tables.schema import (
    CHECKLIST_CLUSTER,
    CHECKLIST_ITEM,
    CHECKLIST_POINTS,
    CHECKLIST_SIZE,
    SCORE,
)
from judgemeter.tables.scores import cut_scores, floats_of, has_floats

_IS_ENTRY = pc.field(CHECKLIST_ITEM) != pc.field("item_id")


def with_checklists(dataset: Dataset) -> Dataset:
    """Adds a row of metadata for each whole item, and its score on each criterion that has a flag."""
    items = _with_owners(dataset.items)
    entries = items.filter(_IS_ENTRY)
    if not len(entries):
        return dataset
    items = merge_items([items, _whole_items(entries)])
    exported = CHECKLIST_CLUSTER if CHECKLIST_CLUSTER in items.column_names else CHECKLIST_ITEM
    cluster = dataset.design.cluster or exported
    if cluster in items.column_names and items[cluster].null_count:
        # Entries stay together where their item names no cluster.
        own = pc.binary_join_element_wise("item", items[CHECKLIST_ITEM], " ")
        items = _with_column(items, cluster, pc.coalesce(items[cluster].cast(pa.string()), own))
    texts = dataset.texts
    if texts and not (isinstance(texts.items, partial) and texts.items.func is _item_texts):
        texts = Texts(partial(_item_texts, texts, entries.select(["item_id", CHECKLIST_ITEM])), texts.labels)
    dataset = replace(dataset, items=items, texts=texts, design=replace(dataset.design, cluster=cluster))
    if not {CHECKLIST_POINTS, CHECKLIST_SIZE} <= {*entries.column_names}:
        return dataset
    return _with_scores(dataset, entries)


def changed_scores(exported: Dataset, scored: Dataset) -> list[Notice]:
    """Warns where an export's scores were worked out again, and came out differently."""
    if not has_floats(exported.labels, SCORE):
        return []
    keys, notices = ["item_id", "rater", "trial", "order"], []
    for name in map(score_name, exported.scales):
        old, new = (
            one.labels.filter(pc.field("criterion") == name).select([*keys, SCORE])
            for one in (exported, scored)
        )
        both = old.join(new, keys, join_type="inner", right_suffix="_now") if len(old) else None
        if both and (np.abs(floats_of(both[SCORE]) - floats_of(both[f"{SCORE}_now"])) > 1e-9).any():
            message = (
                f"{name}: the scores were worked out again from the labels, and differ from the export's. "
                "Give --spec, which says what is flagged and what does not apply."
            )
            notices.append(Notice("scores_changed", message))
    return notices


def _with_column(table: pa.Table, name: str, column: pa.ChunkedArray) -> pa.Table:
    return pa.table(dict(zip(table.column_names, table.columns, strict=True)) | {name: column})


def _with_owners(items: pa.Table) -> pa.Table:
    """An entry that only a label file has is known by its id."""
    ids = items["item_id"]
    owners = pc.replace_substring_regex(ids, r"(?s)^(.+)/[1-9]\d*$", r"\1")
    if CHECKLIST_ITEM in items.column_names:
        owners = pc.coalesce(items[CHECKLIST_ITEM].cast(pa.string()), owners)
    return _with_column(items, CHECKLIST_ITEM, owners)


def _whole_items(entries: pa.Table) -> pa.Table:
    """One row for each item, with the values that all its entries share."""
    owners = entries[CHECKLIST_ITEM]
    first, item = grouped(places(owners, pc.unique(owners)))
    columns = {"item_id": owners.take(first)}
    for name in entries.column_names:
        if name not in ("item_id", CHECKLIST_POINTS, CHECKLIST_SIZE):
            codes = places(entries[name], pc.unique(entries[name]))
            differs = np.bincount(item, codes != codes[first][item]) > 0
            columns[name] = entries[name].take(pa.array(first, mask=differs))
    return pa.table(columns)


def _item_texts(texts: Texts, entries: pa.Table, ids: Sequence[str]) -> pa.Table:
    found = texts.items(ids)
    own = entries.filter(among(entries[CHECKLIST_ITEM], ids))
    if not len(own) or not len(parts := texts.items(own["item_id"].to_pylist())):
        return found
    return merge_items([found, _whole_items(_with_owners(parts)).drop_columns(CHECKLIST_ITEM)])


def _with_scores(dataset: Dataset, entries: pa.Table) -> Dataset:
    points, sizes = (score_numbers(Coded.from_arrow(entries[n])) for n in (CHECKLIST_POINTS, CHECKLIST_SIZE))
    labels, scales = dataset.labels, dict(dataset.scales)
    lowest = _lowest_score(entries, points)
    # A judge that was not meant to see all of an item's entries is not missing its score.
    shown = {
        name: [*map(item_of, judge.in_prompt)] for name, judge in dataset.judges.items() if judge.in_prompt
    }
    partial_judges = [name for name, judge in dataset.judges.items() if judge.partial]
    for criterion, scale in dataset.scales.items():
        name = score_name(criterion)
        if scale.flag:
            if SCORE in labels.column_names and not has_floats(labels, SCORE):
                raise InputError(f'A checklist needs the column "{SCORE}" for numbers. Rename that field.')
            rows = labels.filter(pc.equal(labels["criterion"], criterion))
            at = places(rows["item_id"], entries["item_id"])
            rows, at = rows.filter(at >= 0), at[at >= 0]
            rows = _score_rows(rows, name, scale, entries[CHECKLIST_ITEM].take(at), points[at], sizes[at])
            rows = rows.filter(~(pc.field("rater").isin(pa.array(partial_judges, pa.string())) & _INCOMPLETE))
            for judge, ids in shown.items():
                rows = rows.filter(~((pc.field("rater") == judge) & pc.field("item_id").isin(ids)))
            labels = with_rows(labels.filter(pc.not_equal(labels["criterion"], name)), rows)
        if (scale.flag or name in scales) and not scales.get(name, Scale(())).has_threshold:
            own = labels.filter(pc.equal(labels["criterion"], name))
            seen = floats_of(own[SCORE]) if has_floats(own, SCORE) else np.zeros(0)
            scales[name] = Scale(
                (), range=(float(np.fmin.reduce(seen, initial=lowest)), 1), people_score=True
            )
    judges = dict(dataset.judges)
    for judge, ids in shown.items():
        judges[judge] = replace(judges[judge], in_prompt=(*dict.fromkeys([*judges[judge].in_prompt, *ids]),))
    cut = {name: scale for name, scale in scales.items() if scale.has_threshold}
    return replace(dataset, labels=cut_scores(labels, cut), scales=scales, judges=judges)


_NO_ROW = "an entry has no verdict"
_INCOMPLETE = (pc.field("outcome") == "failed") & (pc.field("detail") == _NO_ROW)


def _lowest_score(entries: pa.Table, points: Numbers) -> float:
    """The score of the item that has the most to lose to negative points, or 0."""
    item = places(entries[CHECKLIST_ITEM], pc.unique(entries[CHECKLIST_ITEM]))
    gains, losses = (np.bincount(item, part) for part in (np.fmax(points, 0), np.fmin(points, 0)))
    return float(np.min(losses[gains > 0] / gains[gains > 0], initial=0))


def _score_rows(
    rows: pa.Table, name: str, scale: Scale, items: pa.ChunkedArray, points: Numbers, sizes: Numbers
) -> pa.Table:
    """The points of the unflagged entries over all positive points. "Not applicable" counts in neither."""
    cells = Cells(rows, items)
    label = places(rows["label"], pa.array(scale.labels, pa.string()))
    codes = np.where(pc.equal(rows["outcome"], "ok"), label, -1).astype(np.int16)
    given = (codes >= 0) & ~np.isnan(points)
    whole = cells.total(given) == sizes[cells.first]
    counted = np.where(given & scale.applicable(codes), points, 0)
    earned, possible = cells.total(counted * ~scale.flags(codes)), cells.total(counted.clip(min=0))
    scores = pa.array(earned / np.where(possible > 0, possible, 1), mask=~whole)
    table = cells.table(name, given, whole, _NO_ROW).append_column(SCORE, scores)
    return table.filter(~whole | (possible > 0))
