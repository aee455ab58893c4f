"""The labels and confidences of stored replies. A run in progress and a Dataset both ask here."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from judgemeter.spec.scale import NO_LABEL, LabelCodes, Scale
from judgemeter.store.manifest import Manifest
from judgemeter.store.replies import Positions, Replies

Numbers = NDArray[np.int64]
Floats = NDArray[np.float64]


def elements(lists: pa.ChunkedArray, rows: Numbers, places: Numbers) -> pa.Array:
    """Element `places[i]` of list `rows[i]`; null where there is none."""
    flat = lists.combine_chunks()
    offsets = flat.offsets.to_numpy()
    at = offsets[rows] + places
    return flat.values.take(pa.array(at, mask=at >= offsets[rows + 1]))


def _column(lists: pa.ChunkedArray, place: int) -> pa.Array:
    return elements(lists, np.arange(len(lists)), np.full(len(lists), place))


def label_codes(rows: pa.Table, place: int, scale: Scale, judge: str) -> LabelCodes:
    """Each reply's label for the criterion at `place`. A score is cut by the judge's threshold."""
    if scale.range:
        return scale.cut(_column(rows["scores"], place).to_numpy(zero_copy_only=False), judge)
    codes = pc.index_in(_column(rows["labels"], place), value_set=pa.array(scale.labels, pa.string()))
    return np.asarray(codes.fill_null(NO_LABEL), np.int16)


class Confidences:
    """Gives arrays with a column for each criterion, and NaN where there is no confidence.

    `positions` has the position in `replies` of every call of the run.
    """

    def __init__(self, manifest: Manifest, replies: Replies, positions: Positions) -> None:
        self._manifest, self._replies, self._positions = manifest, replies, positions

    def of_items(self, judge: str, items: Numbers) -> Floats:
        """The judge's confidence in the verdict that a report shows: trial 1, in the original order."""
        slots = self._manifest.slots
        return self.of_calls(items * len(slots) + [slot.judge for slot in slots].index(judge))

    def of_calls(self, calls: Numbers) -> Floats:
        manifest = self._manifest
        found = np.full((len(calls), len(manifest.scales)), np.nan)
        for judge, method in (manifest.confidence or {}).items():
            own = np.array([slot.judge == judge for slot in manifest.slots])[calls % len(manifest.slots)]
            if own.any():
                found[own] = (self._agreeing if method == "trials" else self._own)(judge, calls[own])
        return found

    def _take(self, judge: str, calls: Numbers, *columns: str) -> pa.Table:
        """A reply that an earlier parser read counts as missing."""
        positions = self._positions[calls]
        current = self._replies.read_by(self._manifest.reader_of(judge), positions)
        return self._replies.take(np.where(current, positions, -1), columns)

    def _own(self, judge: str, calls: Numbers) -> Floats:
        lists = self._take(judge, calls, "confidences")["confidences"]
        places = range(len(self._manifest.scales))
        return np.column_stack([_column(lists, place).to_numpy(zero_copy_only=False) for place in places])

    def _agreeing(self, judge: str, calls: Numbers) -> Floats:
        """The share of an item's trials, in one order, that gave this call's label.

        A reply without a verdict does not agree. While any trial is unanswered, the share is unknown.
        """
        slots = self._manifest.slots
        items, slot = np.divmod(calls, len(slots))
        places = [place for place, one in enumerate(slots) if one.judge == judge]
        distinct, item = np.unique(items, return_inverse=True)
        every = (distinct[:, None] * len(slots) + places).ravel()
        orders = np.array([slots[place].swapped for place in places])
        own = np.searchsorted(places, slot)
        peers = orders[own][:, None] == orders
        answered = self._replies.answered(self._positions[every]).reshape(len(distinct), -1)[item]
        whole, shares = (answered | ~peers).all(axis=1), []
        rows = self._take(judge, every, "labels", "scores")
        for place, scale in enumerate(self._manifest.scales.values()):
            codes = label_codes(rows, place, scale, judge).reshape(len(distinct), -1)[item]
            label = codes[np.arange(len(calls)), own]
            share = ((codes == label[:, None]) & peers).sum(axis=1) / peers.sum(axis=1)
            shares.append(np.where(whole & (label >= 0), share, np.nan))
        return np.column_stack(shares)
