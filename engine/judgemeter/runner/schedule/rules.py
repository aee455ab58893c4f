"""Rules for judges that get only some of the items. A judge without a rule gets every item."""

from typing import Protocol

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from judgemeter.results.notice import Notice
from judgemeter.runner.calls.calls import Calls, Numbers
from judgemeter.runner.schedule.stored import StoredCalls
from judgemeter.spec.model import Spec
from judgemeter.store.shard import item_hashes


class Rule(Protocol):
    judge: str
    # For each item, whether the judge gets it whatever other judges reply.
    always: NDArray[np.bool_]
    # What `plan` says about the calls that it cannot foresee.
    plan_warning: Notice

    def passed_on(self, items: Numbers, stored: StoredCalls) -> Numbers:
        """Those of `items` that the judge gets because of other judges' replies so far."""


class Fallback:
    """A fallback judge gets a fixed share of the items, and those that its primary failed or refused."""

    def __init__(self, spec: Spec, calls: Calls, judge: str) -> None:
        self.judge, self._primary, self._calls = judge, spec.fallbacks[judge], calls
        draws = item_hashes(calls.ids, "overlap") % 1_000_000 / 1_000_000
        self.always: NDArray[np.bool_] = draws < spec.judges[self._primary].overlap
        message = f"Calls that {judge} takes over from {self._primary} are not counted here."
        self.plan_warning = Notice("fallback_not_counted", message)

    def passed_on(self, items: Numbers, stored: StoredCalls) -> Numbers:
        numbers = self._calls.by_judges(self._calls.of_items(items), [self._primary])
        status = stored.replies.take(stored.positions[numbers], ["status"])["status"]
        refused = pc.equal(status, "refused").fill_null(False).to_numpy()
        return np.unique(numbers[refused | ~stored.answered[numbers]] // len(self._calls.slots))


def rules_of(spec: Spec, calls: Calls) -> list[Rule]:
    return [Fallback(spec, calls, judge) for judge in spec.fallbacks]
