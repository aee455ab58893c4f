"""Which stratum each item is in, going by its fields or by one rater's labels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from judgemeter.analysis.panel.bins import bin_name
from judgemeter.analysis.panel.sampling import NO_STRATUM
from judgemeter.errors import InputError, did_you_mean
from judgemeter.labelling.draw import CROSSED
from judgemeter.results.notice import Notice
from judgemeter.sources.load import Source, load_sources
from judgemeter.sources.options import SourceOptions
from judgemeter.spec.derive import score_name
from judgemeter.tables.cells import cell_text, flatten, listed
from judgemeter.tables.formats.records import TableLike, name_of
from judgemeter.tables.formats.rows import FileRow
from judgemeter.tables.items.entries import entry_rows, item_of
from judgemeter.tables.items.read import field_of, read_items
from judgemeter.tables.labels.matching import unmatched_ids
from judgemeter.tables.labels.stack import rater_kinds
from judgemeter.tables.schema import CHECKLIST_ITEM, SCORE
from judgemeter.tables.scores import has_floats


class RaterLabels(NamedTuple):
    """One rater's labels on one criterion. `origin` names the source, the rater and the criterion."""

    of_item: dict[str, str]
    origin: dict[str, str]
    human: bool
    # The cut points that group the labels or scores into strata.
    cuts: Sequence[float] = ()
    # Whether `of_item` has been grouped by the cut points already.
    binned: bool = False


def rater_labels(
    source: Source,
    rater: str | None,
    criterion: str | None,
    cuts: Sequence[float] = (),
    *,
    each: bool = False,
) -> RaterLabels:
    """The labels of trial 1 in the original order. Without `rater`, those of the source's only judge.

    Scores are taken where there are `cuts` for them, or no labels. Their default cuts make five equal parts.
    A checklist's item takes the labels of its entries together, such as "fail + pass".
    """
    dataset = load_sources([source], SourceOptions())
    each = each or CHECKLIST_ITEM in dataset.items.column_names
    scores_of_items = {*map(score_name, dataset.scales)} if each else set()
    choices = [name for name in dataset.scales if criterion or name not in scores_of_items]
    criterion = _choose("criterion", criterion, choices, source)
    rows = dataset.labels.filter(pc.equal(dataset.labels["criterion"], criterion))
    kinds = rater_kinds(rows)
    judges = [name for name, kind in kinds.items() if kind == "llm"]
    rater = _choose("rater", rater, list(kinds) if rater or not judges else judges, source)
    first = (pc.field("trial") == 1) & (pc.field("order") == "original") & (pc.field("outcome") == "ok")
    rows = rows.filter(first & (pc.field("rater") == rater))
    of_item = dict(zip(rows["item_id"].to_pylist(), rows["label"].to_pylist(), strict=True))
    origin = {"source": name_of(source), "rater": rater, "criterion": criterion}
    if has_floats(rows, SCORE) and len(scored := rows.filter(pc.is_valid(rows[SCORE]))):
        own_labels = not dataset.scales[criterion].cuts(rater) and scored["label"].null_count == 0
        if not own_labels and (cuts or scored["label"].null_count):
            scores = scored[SCORE].to_pylist()
            of_item = dict(zip(scored["item_id"].to_pylist(), map(repr, scores), strict=True))
            cuts = cuts or sorted({float(f"{cut:.3g}") for cut in np.quantile(scores, [0.2, 0.4, 0.6, 0.8])})
    if each and criterion not in scores_of_items:
        given: dict[str, set[str]] = {}
        for entry, label in of_item.items():
            given.setdefault(item_of(entry), set()).add(bin_name(label, cuts) if cuts else label)
        of_item = {item: " + ".join(sorted(own)) for item, own in given.items()}
        return RaterLabels(of_item, origin, kinds[rater] == "human", cuts, binned=True)
    return RaterLabels(of_item, origin, kinds[rater] == "human", cuts)


def _choose(flag: str, wanted: str | None, known: list[str], source: Source) -> str:
    if wanted in known or (wanted is None and len(known) == 1):
        return wanted or known[0]
    hint = did_you_mean(wanted or "", known)
    raise InputError(f"{name_of(source)} has {listed(known) or 'no labels'}. Choose one with --{flag}.{hint}")


def _value(row: FileRow, field: str, each: str | None) -> str:
    """The item's value of the field. For a field of its entries, their values together."""
    of_entries = each and f"{field}.".startswith(f"{each}.")
    rows = entry_rows("", row, each).values() if each and of_entries else [row]
    return " + ".join(sorted({cell_text(field_of(own, field)).strip() for own in rows} - {""}))


def assign_strata(
    source: TableLike,
    id_field: str | None,
    fields: list[str],
    labels: RaterLabels | None,
    cuts: list[float],
    each: str | None,
) -> tuple[dict[str, str], list[Notice]]:
    """Each item's stratum, by id. `cuts` bin the labels or, without labels, the last of the fields."""
    strata: dict[str, str] = {}
    notices: list[Notice] = []
    unseen = set(fields)
    first: FileRow = {}
    for batch in read_items(source, id_field):
        notices += batch.notices
        first = first or flatten(batch.rows[0])
        for item, row in zip(batch.ids, batch.rows, strict=True):
            values = [_value(row, name, each) for name in fields]
            unseen -= {name for name, value in zip(fields, values, strict=True) if value}
            if labels:
                values.append(labels.of_item.get(item, ""))
            if cuts and not (labels and labels.binned):
                values[-1] = bin_name(values[-1], cuts)
            strata[item] = CROSSED.join(value or NO_STRATUM for value in values) or "all"
    if unseen:
        hint = did_you_mean(min(unseen), first) or f" They have: {listed(first)}."
        raise InputError(f'--by: no item of {name_of(source)} has a field "{min(unseen)}".{hint}')
    if labels:
        unmatched = unmatched_ids([*labels.of_item], labels.origin["source"], [*strata], name_of(source))
        if unmatched and strata.keys().isdisjoint(labels.of_item):
            raise InputError(unmatched[0].message)
        notices += unmatched
    return strata, notices
