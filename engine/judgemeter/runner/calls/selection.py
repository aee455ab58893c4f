"""Which calls a command is to make: of which items, and which of them are still owed."""

import numpy as np
import pyarrow.compute as pc

from judgemeter.runner.calls.calls import Calls, Numbers
from judgemeter.spec.model import Spec
from judgemeter.store.replies import Replies
from judgemeter.store.shard import Shard, item_hashes, shards_of


def chosen_items(calls: Calls, shard: Shard, limit: int | None, *, shuffled: bool) -> Numbers:
    """The shuffle follows from the ids, so a resumed run draws the same order."""
    items = np.argsort(item_hashes(calls.ids, "order")) if shuffled else np.arange(len(calls.ids))
    items = items[:limit]
    return items if shard.count == 1 else items[shards_of(calls.ids, shard.count)[items] == shard.index]


def regular_calls(spec: Spec, calls: Calls, items: Numbers) -> Numbers:
    """All but those of fallback judges, which get only the items of their overlap."""
    numbers = calls.of_items(items)
    if not spec.fallbacks:
        return numbers
    overlap = [
        spec.judges[spec.fallbacks[slot.judge]].overlap if slot.judge in spec.fallbacks else 1.0
        for slot in calls.slots
    ]
    draws = item_hashes(calls.ids, "overlap") % 1_000_000 / 1_000_000
    item, slot = np.divmod(numbers, len(calls.slots))
    regular: Numbers = numbers[draws[item] < np.array(overlap)[slot]]
    return regular


class Standing:
    """What the store holds for each call, at one moment."""

    def __init__(self, calls: Calls, replies: Replies) -> None:
        self.replies = replies
        self.positions = replies.positions(calls.keys)
        self.answered = replies.answered(self.positions)

    def owed(self, numbers: Numbers) -> Numbers:
        """Calls that failed before go last, so that a few which always fail never block the rest."""
        numbers = numbers[~self.answered[numbers]]
        tried = self.positions[numbers] >= 0
        return np.concatenate([numbers[~tried], numbers[tried]])


def fallback_calls(spec: Spec, calls: Calls, items: Numbers, standing: Standing) -> Numbers:
    """Fallback judges' calls for the items on which their primary failed or refused."""
    taken = [np.empty(0, np.int64)]
    for fallback, primary in spec.fallbacks.items():
        numbers = calls.by_judges(calls.of_items(items), [primary])
        status = standing.replies.take(standing.positions[numbers], ["status"])["status"]
        refused = pc.equal(status, "refused").fill_null(False).to_numpy()
        lacking = np.unique(numbers[refused | ~standing.answered[numbers]] // len(calls.slots))
        taken.append(calls.by_judges(calls.of_items(lacking), [fallback]))
    return np.concatenate(taken)
