"""A panel's rows of the label table, worked out from the rows of its judges."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from judgemeter.spec.panels import JudgePanel
from judgemeter.spec.scale import NO_LABEL, LabelCodes, Mask, Numbers, Scale
from judgemeter.tables.coded import places
from judgemeter.tables.schema import CONFIDENCE, LABEL_SCHEMA, LOW_CONFIDENCE, SCORE, UNSENT
from judgemeter.tables.scores import as_confidence, floats_of, has_floats

Index = NDArray[np.int64]


class Walk(NamedTuple):
    """Each is steps x items: the item came to this step, and this step decided it."""

    reached: Mask
    decided: Mask
    # The items that every step has passed on.
    left: Mask


def walk(verdict: Mask, sure: Numbers, settled: Mask, thresholds: Sequence[float]) -> Walk:
    """Takes items through a cascade. Each array is steps x items.

    A step decides where it has a `verdict` and is `sure` enough. A threshold of 0 needs no confidence. Any
    other item is passed on, but only once the step is `settled`, which means that its calls were made.
    """
    least = np.array(thresholds)[:, None]
    takes = verdict & ((sure >= least) | (least == 0))
    passes = np.logical_and.accumulate(settled & ~takes, axis=0)
    reached = np.vstack([np.ones((1, verdict.shape[1]), bool), passes[:-1]])
    return Walk(reached, reached & takes, passes[-1])


def cascade_steps(sure: Numbers, thresholds: Sequence[float]) -> Index:
    """The step that decides each item, or -1. `sure` is steps x items, with NaN for no verdict."""
    decided = walk(~np.isnan(sure), sure, np.ones(sure.shape, bool), thresholds).decided
    return np.where(decided.any(axis=0), decided.argmax(axis=0), -1)


def panel_rows(labels: pa.Table, scales: Mapping[str, Scale], name: str, panel: JudgePanel) -> pa.Table:
    """The rows of the rater `name`. They hold no cost or tokens, which stay with the judges."""
    kept = [*LABEL_SCHEMA.names, *({"detail", SCORE, CONFIDENCE} & {*labels.column_names})]
    own = labels.select(kept).filter(pc.is_in(labels["rater"], pa.array(panel.judges)))
    tables = [LABEL_SCHEMA.empty_table()]
    for criterion, scale in scales.items():
        if len(rows := own.filter(pc.equal(own["criterion"], criterion))):
            votes = _Votes(rows, scale, panel.judges)
            found = _cascade(votes, panel) if panel.min_confidence else _majority(votes, scale)
            tables.append(found.set_column(1, "rater", pa.repeat(name, len(found))))
    return pa.concat_tables(tables, promote_options="default").combine_chunks()


class _Votes:
    """One criterion's rows as arrays of judges x cells. A cell is one item, trial and order."""

    def __init__(self, rows: pa.Table, scale: Scale, judges: list[str]) -> None:
        self.rows, self.scale = rows, scale
        judge = places(rows["rater"], judges)
        item = places(rows["item_id"], pc.unique(rows["item_id"]))
        trial = rows["trial"].to_numpy().astype(np.int64)
        swapped = pc.equal(rows["order"], "swapped").to_numpy()
        keys = (item * (trial.max() + 1) + trial) * 2 + swapped
        _, self.first_row, cell = np.unique(keys, return_index=True, return_inverse=True)
        self.item, self.trial, self.swapped = (one[self.first_row] for one in (item, trial, swapped))
        # The row of each judge in each cell, or -1.
        self.at = np.full((len(judges), len(self.first_row)), -1)
        self.at[judge, cell] = np.arange(len(rows))
        ok = self.holds("outcome", "ok")
        self.codes = np.where(ok, self._laid(places(rows["label"], scale.labels), NO_LABEL), NO_LABEL)
        # Scores count only where no judge's scores are cut into labels.
        self.of_scores = has_floats(rows, SCORE) and not (self.codes >= 0).any()
        self.scores = np.where(ok & self.of_scores, self.floats(SCORE), np.nan)
        self.verdict = (self.codes >= 0) | ~np.isnan(self.scores)
        self.unsent = self.holds("detail", UNSENT)

    def _laid(self, values: NDArray[Any], missing: float) -> NDArray[Any]:
        return np.take(np.append(values, np.array(missing, values.dtype)), self.at)

    def holds(self, column: str, text: str) -> Mask:
        if column not in self.rows.column_names:
            return np.zeros(self.at.shape, bool)
        return self._laid(places(self.rows[column], [text]) == 0, False)

    def floats(self, column: str) -> Numbers:
        values = self.rows[column] if column in self.rows.column_names else None
        values = as_confidence(values) if values is not None and column == CONFIDENCE else values
        if values is None or not pa.types.is_floating(values.type):
            return np.full(self.at.shape, np.nan)
        return self._laid(floats_of(values), np.nan)

    def table(self, cells: Mask, codes: LabelCodes, scores: Numbers, why: NDArray[Any]) -> pa.Table:
        """The rows of `cells`. `why` is each cell's outcome and detail, unless a policy held the item."""
        rows = self.rows.take(self.first_row[cells])
        held = pc.equal(rows["outcome"], "human_review")
        outcome, detail = (pa.array(column, pa.string()) for column in why[cells].T)
        if "detail" in rows.column_names:
            detail = pc.if_else(held, rows["detail"], detail)
        columns = {name: rows[name] for name in LABEL_SCHEMA.names} | {
            "label": pa.array(self.scale.labels, pa.string()).take(
                pa.array(codes[cells], mask=codes[cells] < 0)
            ),
            "outcome": pc.if_else(held, "human_review", outcome),
            "detail": detail,
        }
        if self.of_scores:
            columns[SCORE] = pa.array(scores[cells], mask=np.isnan(scores[cells]))
        return pa.table(columns)


def _majority(votes: _Votes, scale: Scale) -> pa.Table:
    """One row for each trial and order that all of the judges have."""
    size, count = votes.at.shape
    codes, scores = np.full(count, NO_LABEL, np.int16), _median(votes.scores)
    if scale.ordered and scale.labels:
        middle = _median(scale.scores(votes.codes))
        for code, value in enumerate(scale.values):
            codes[np.isclose(middle, value, rtol=0, atol=1e-9)] = code
    # A median can still move while a call is unsent, but a majority cannot.
    waiting = votes.unsent.any(axis=0)
    codes[waiting], scores[waiting] = NO_LABEL, np.nan
    for code in range(len(scale.labels)):
        codes[2 * (votes.codes == code).sum(axis=0) > size] = code
    reasons = np.array([("ok", None), ("failed", UNSENT), ("split", "no majority")], object)
    why = reasons[np.select([(codes >= 0) | ~np.isnan(scores), waiting], [0, 1], 2)]
    slot = votes.trial * 2 + votes.swapped
    shared = np.logical_and.reduce([np.isin(slot, slot[row >= 0]) for row in votes.at if (row >= 0).any()])
    return votes.table(shared, codes, scores, why)


def _median(values: Numbers) -> Numbers:
    """Each column's median, or NaN unless more than half of the judges gave a value."""
    given, rising, cells = (
        (~np.isnan(values)).sum(axis=0),
        np.sort(values, axis=0),
        np.arange(values.shape[1]),
    )
    middle = (rising[(given - 1) // 2, cells] + rising[given // 2, cells]) / 2
    return np.where(2 * given > len(values), middle, np.nan)


def _cascade(votes: _Votes, panel: JudgePanel) -> pa.Table:
    """Trial 1 in the original order picks the deciding judge, whose verdict in each order is taken."""
    size, count = votes.at.shape
    items, sure = votes.item.max() + 1, votes.floats(CONFIDENCE)
    leads = np.flatnonzero((votes.trial == 1) & ~votes.swapped)
    # A confidence from trials is unknown until all of them are in.
    waits = np.array([np.bincount(votes.item, row & ~votes.swapped, items) > 0 for row in votes.unsent])
    settled = (votes.at >= 0) & ~votes.unsent & ~(np.isnan(sure) & waits[:, votes.item])
    route = walk(votes.verdict[:, leads], sure[:, leads], settled[:, leads], panel.min_confidence or ())
    # A failed call is made again when the run resumes, so its item is not left to people yet.
    failed = votes.holds("outcome", "failed")[:, leads].any(axis=0)
    unsent, broken, left = size, size + 1, size + 2
    ends = np.full(items, unsent)
    ends[votes.item[leads]] = np.select(
        [route.decided.any(axis=0), route.left & failed, route.left],
        [route.decided.argmax(axis=0), broken, left],
        unsent,
    )
    end = ends[votes.item]
    own = (np.minimum(end, size - 1), np.arange(count))
    lost = (end < size) & ~votes.verdict[own]
    end = np.where(lost, np.where(votes.unsent[own], unsent, broken), end)
    reasons = [("ok", f"decided by {judge}") for judge in panel.judges]
    reasons += [
        ("failed", UNSENT),
        ("failed", "a call of its judges failed"),
        ("human_review", LOW_CONFIDENCE),
    ]
    taken, cells = end < size, votes.trial == 1
    codes = np.where(taken, votes.codes[own], NO_LABEL).astype(np.int16)
    table = votes.table(
        cells, codes, np.where(taken, votes.scores[own], np.nan), np.array(reasons, object)[end]
    )
    if CONFIDENCE not in votes.rows.column_names:
        return table
    rows = pa.array(votes.at[own][cells], mask=~taken[cells])
    return table.append_column(CONFIDENCE, votes.rows[CONFIDENCE].take(rows))
