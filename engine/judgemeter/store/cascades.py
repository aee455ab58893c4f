"""Which items a cascade passes on, given the stored replies. A run in progress and a reader both ask here."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from judgemeter.spec.panels import JudgePanel
from judgemeter.spec.scale import Mask
from judgemeter.store.manifest import Manifest
from judgemeter.store.replies import Positions, Replies
from judgemeter.store.verdicts import Confidences, Floats, Numbers, elements
from judgemeter.tables.panels import walk


def panels_of(manifest: Manifest) -> dict[str, JudgePanel]:
    return {
        name: JudgePanel.model_construct(judges=own["judges"], min_confidence=own["min_confidence"])
        for name, own in (manifest.panels or {}).items()
    }


def labelled_by_people(ids: pa.Array | pa.ChunkedArray, people: pa.Table | None) -> Mask:
    """Every judge of a cascade judges these items too, so that its thresholds can be set again."""
    if people is None:
        return np.zeros(len(ids), bool)
    labelled = people["item_id"].filter(pc.equal(people["rater_kind"], "human"))
    return np.asarray(pc.is_in(ids, pc.unique(labelled)), bool)


class Cascades:
    """`positions` has the position in `replies` of every call of the run."""

    def __init__(self, manifest: Manifest, replies: Replies, positions: Positions) -> None:
        self._manifest, self._replies, self._positions = manifest, replies, positions
        self._confidences = Confidences(manifest, replies, positions)
        self._panels: Mapping[str, JudgePanel] = panels_of(manifest)

    def route(self, judge: str, items: Numbers) -> tuple[Mask, Mask]:
        """Which of `items` are passed on to `judge`, and which others may be once earlier judges reply."""
        passed, possible = np.zeros(len(items), bool), np.zeros(len(items), bool)
        for panel in self._panels.values():
            if panel.min_confidence and judge in panel.judges[1:]:
                left, undecided = self._after(panel, panel.judges.index(judge), items)
                passed |= left
                possible |= undecided
        return passed, possible & ~passed

    def left_to_people(self, panel: JudgePanel, items: Numbers) -> int:
        """How many of `items` no judge took. Failed calls are made again, so their items do not count."""
        slots = self._manifest.slots
        firsts = [[slot.judge for slot in slots].index(judge) for judge in panel.judges]
        left = items[self._after(panel, len(firsts), items)[0]]
        answered = self._replies.answered(self._positions[(left[:, None] * len(slots) + firsts).ravel()])
        return int(answered.reshape(-1, len(firsts)).all(axis=1).sum())

    def _after(self, panel: JudgePanel, steps: int, items: Numbers) -> tuple[Mask, Mask]:
        """The items that the first `steps` judges pass on, and all that they have not decided.

        One call covers every criterion, so an item goes on if any of its criteria does.
        """
        found = zip(*(self._step(judge, items) for judge in panel.judges[:steps]), strict=True)
        verdict, sure, settled = (np.stack(own).reshape(steps, -1) for own in found)
        route = walk(verdict, sure, settled, (panel.min_confidence or [])[:steps])
        shape = (len(items), len(self._manifest.scales))
        left, decided = route.left.reshape(shape), route.decided.sum(axis=0).reshape(shape)
        return left.sum(axis=1) > 0, (decided == 0).sum(axis=1) > 0

    def _step(self, judge: str, items: Numbers) -> tuple[Mask, Floats, Mask]:
        """Items x criteria: whether the judge has a verdict, how sure it is, and whether it was asked."""
        slots, count = self._manifest.slots, len(self._manifest.scales)
        trials = [place for place, slot in enumerate(slots) if slot.judge == judge and not slot.swapped]
        positions = self._positions[items[:, None] * len(slots) + np.array(trials)]
        rows = self._replies.take(positions[:, 0], ["labels", "scores"])
        row, place = np.divmod(np.arange(len(items) * count), count)
        label, score = (pc.is_valid(elements(rows[name], row, place)) for name in ("labels", "scores"))
        verdict = pc.or_(label, score).to_numpy(zero_copy_only=False).reshape(len(items), count)
        sure, sent = self._confidences.of_items(judge, items), positions >= 0
        # A confidence from trials is unknown until all of them are in.
        return verdict, sure, sent[:, :1] & (~np.isnan(sure) | sent.all(axis=1, keepdims=True))
