"""A judge's errors, as rows that `examples` reads."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from judgemeter.analysis.panel.panel import Panel
from judgemeter.analysis.report.queue import item_table
from judgemeter.analysis.sections.disagreements import distance_from_people
from judgemeter.errors import InputError
from judgemeter.tables.cells import find_name
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.schema import ERROR_COLUMNS, OWN_FIELD, SAMPLE_FIELDS

Row = dict[str, Any]
# Finds items by id in the runs that a dataset was read from.
Lookup = Callable[[Dataset, Sequence[str]], dict[str, Row]]


def error_rows(dataset: Dataset, panels: Sequence[Panel], stored: Lookup) -> list[Row]:
    """A row for each verdict that differs from the people's majority, with the clearest errors first."""
    if not any(panel.human_count.any() and panel.judges for panel in panels):
        raise InputError(
            "--errors needs a judge's verdicts and people's labels. Name the labels under [humans] and "
            "give that spec with --spec, or mark the people in a label file with --human."
        )
    errors = sorted((error for panel in panels for error in _errors(panel)), key=lambda error: -error[0])
    ids = list(dict.fromkeys(panel.item_ids[item].as_py() for _, panel, _, item in errors))
    items, reasons = _items(dataset, ids, stored), _reasons(dataset, ids)
    rows = []
    for _, panel, judge, item in errors:
        item_id, label = panel.item_ids[item].as_py(), panel.majority[item]
        said = {rater: reasons.get((panel.criterion, item_id, rater)) for rater in (*panel.humans, judge)}
        notes = [said[human] for human in panel.humans if panel.codes[human][item] == label]
        note = "\n".join(dict.fromkeys(filter(None, notes))) or None
        verdict = panel.spell(panel.codes[judge][item])
        cells = (panel.criterion, panel.spell(label), note, judge, verdict, said[judge])
        rows.append({"item_id": item_id} | items[item_id] | dict(zip(ERROR_COLUMNS, cells, strict=True)))
    return rows


def _errors(panel: Panel) -> Iterator[tuple[float, Panel, str, int]]:
    panel = panel.take(panel.sampling.listable(panel.majority >= 0))
    for judge in panel.judges if panel.size else ():
        width = distance_from_people(panel, panel.codes[judge])
        yield from ((width[item], panel, judge, item) for item in np.flatnonzero(width).tolist())


def _items(dataset: Dataset, ids: list[str], stored: Lookup) -> dict[str, Row]:
    """Each item's fields. A run has them with their types, which a template may depend on."""
    found = {row["item_id"]: row for row in item_table(dataset, ids).to_pylist()}
    found |= stored(dataset, ids)
    return {
        item: {
            OWN_FIELD + name if find_name(ERROR_COLUMNS, name) else name: value
            for name, value in row.items()
            if name not in SAMPLE_FIELDS
        }
        for item, row in found.items()
    }


def _reasons(dataset: Dataset, ids: list[str]) -> dict[tuple[str, str, str], str]:
    rows = dataset.texts.labels(ids).to_pylist() if dataset.texts and ids else []
    return {
        (row["criterion"], row["item_id"], row["rater"]): row["rationale"]
        for row in rows
        if row.get("rationale") and row.get("order") != "swapped" and (row.get("trial") or 1) == 1
    }
