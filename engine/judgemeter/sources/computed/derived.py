"""The rows of derived criteria. An expression is evaluated once for each distinct combination of labels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from judgemeter.sources.computed.cells import Cells, among, grouped, with_rows
from judgemeter.spec.derive import Derivation
from judgemeter.tables.coded import places
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.schema import CONFIDENCE
from judgemeter.tables.scores import as_confidence, floats_of


def with_derived(dataset: Dataset, derivations: Sequence[Derivation]) -> Dataset:
    """Gives every rater the rows of `derivations`, in place of any it has. A panel votes on them later."""
    labels, scales = dataset.labels, dict(dataset.scales)
    panels = [name for name, judge in dataset.judges.items() if judge.panel]
    for one in derivations:
        own = pc.invert(among(labels["rater"], panels))
        parts = labels.filter(pc.and_(own, among(labels["criterion"], one.parts)))
        labels = labels.filter(pc.invert(pc.and_(own, pc.equal(labels["criterion"], one.criterion))))
        if len(parts):
            labels = with_rows(labels, _derived_rows(parts, one))
            scales[one.criterion] = one.scale
    return replace(dataset, labels=labels, scales=scales)


def _derived_rows(rows: pa.Table, derivation: Derivation) -> pa.Table:
    cells, texts = Cells(rows, rows["item_id"]), pc.unique(rows["label"]).drop_null()
    label = np.where(pc.equal(rows["outcome"], "ok"), places(rows["label"], texts), -1)
    codes = np.full((len(derivation.parts), len(cells.first)), -1)
    codes[places(rows["criterion"], pa.array([*derivation.parts])), cells.of_row] = label
    whole = np.asarray((codes >= 0).all(axis=0))
    first, combination = grouped(*codes[:, whole])
    names = texts.to_pylist()
    results = [derivation.label([names[code] for code in own]) for own in codes[:, whole][:, first].T]
    result = np.zeros(len(whole), np.int64)
    result[whole] = combination
    found = pa.array(results, pa.string()).take(pa.array(result, mask=~whole))
    table = cells.table(derivation.criterion, label >= 0, whole, "a part has no verdict")
    table = table.set_column(table.column_names.index("label"), "label", found)
    if CONFIDENCE not in rows.column_names or (sure := as_confidence(rows[CONFIDENCE])).type != pa.float64():
        return table
    # A rater is as sure of a derived label as of its least sure part. A cascade needs this.
    least = np.where(whole, 1, np.nan)
    with np.errstate(invalid="ignore"):
        np.minimum.at(least, cells.of_row, floats_of(sure))
    return table.append_column(CONFIDENCE, pa.array(least, mask=np.isnan(least)).cast(rows[CONFIDENCE].type))
