"""Rules for judges that get only some of the items. A judge without a rule gets every item."""

from dataclasses import replace
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from judgemeter.results.notice import Notice
from judgemeter.results.run import JudgeRun
from judgemeter.results.wording import counted
from judgemeter.runner.calls.calls import Calls, Numbers
from judgemeter.runner.schedule.stored import StoredCalls
from judgemeter.spec.model import Spec
from judgemeter.spec.panels import later_judges
from judgemeter.store.cascades import Cascades, labelled_by_people
from judgemeter.store.manifest import Manifest
from judgemeter.store.shard import item_hashes
from judgemeter.tables.schema import HARD_ITEMS

# With fewer items routed so far, their share is too rough to forecast the rest.
_ENOUGH_TO_FORECAST = 30


class Rule(Protocol):
    judge: str
    # For each item, whether the judge gets it whatever other judges reply.
    always: NDArray[np.bool_]
    # The judges whose replies it depends on. Their calls are made first.
    after: list[str]

    def passed_on(self, items: Numbers, stored: StoredCalls) -> Numbers:
        """Those of `items` that the judge gets because of other judges' replies so far."""

    def forecast(self, items: Numbers, stored: StoredCalls) -> tuple[Numbers, Numbers, list[Notice]]:
        """For `plan`: the items likely to be passed on, the most that can be, and what is uncertain."""

    def marked(self, run: JudgeRun) -> JudgeRun:
        """The judge's summary, saying why it got only some of the items."""


class Fallback:
    """A fallback judge gets a fixed share of the items, and those that its primary failed or refused."""

    def __init__(self, spec: Spec, calls: Calls, judge: str) -> None:
        self.judge, self._primary, self._calls = judge, spec.fallbacks[judge], calls
        draws = item_hashes(calls.ids, "overlap") % 1_000_000 / 1_000_000
        self.always: NDArray[np.bool_] = draws < spec.judges[self._primary].overlap
        self.after = [self._primary]

    def passed_on(self, items: Numbers, stored: StoredCalls) -> Numbers:
        numbers = self._calls.by_judges(self._calls.of_items(items), [self._primary])
        status = stored.replies.take(stored.positions[numbers], ["status"])["status"]
        refused = pc.equal(status, "refused").fill_null(False).to_numpy()
        return np.unique(numbers[refused | ~stored.answered[numbers]] // len(self._calls.slots))

    def forecast(self, items: Numbers, stored: StoredCalls) -> tuple[Numbers, Numbers, list[Notice]]:
        message = f"Calls that {self.judge} takes over from {self._primary} are not counted here."
        return items[:0], items[:0], [Notice("fallback_not_counted", message)]

    def marked(self, run: JudgeRun) -> JudgeRun:
        return replace(run, fallback_for=self._primary)


class CascadeStep:
    """A later judge of a cascade gets the items that earlier ones pass on, and those that people labelled."""

    def __init__(
        self, spec: Spec, calls: Calls, judge: str, manifest: Manifest, people: pa.Table | None
    ) -> None:
        self.judge, self._manifest, self._calls = judge, manifest, calls
        self.always = labelled_by_people(calls.ids, people)
        own = [panel.judges for panel in spec.panels.values() if judge in panel.judges]
        self.after = [name for judges in own for name in judges[: judges.index(judge)]]

    def _route(self, items: Numbers, stored: StoredCalls) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        return Cascades(self._manifest, stored.replies, stored.positions).route(self.judge, items)

    def passed_on(self, items: Numbers, stored: StoredCalls) -> Numbers:
        return items[self._route(items, stored)[0]]

    def forecast(self, items: Numbers, stored: StoredCalls) -> tuple[Numbers, Numbers, list[Notice]]:
        asked = np.flatnonzero(self._calls.asked)
        passed, possible = self._route(asked, stored)
        wanted = np.isin(asked, items) & ~self.always[asked]
        certain, unknown = asked[passed & wanted], asked[possible & wanted]
        most, routed = np.concatenate([certain, unknown]), int((~possible).sum())
        if not len(unknown):
            return certain, most, []
        said = (
            f"{self.judge} gets only the hard items, and {counted(len(unknown), 'item')} may be hard or not."
        )
        if routed < _ENOUGH_TO_FORECAST:
            share = 1.0
            said += (
                " All are counted, as the most. To learn the share, run with --limit 200 and plan with --out."
            )
        else:
            share = passed.sum() / routed
            said += f" {share:.0%} are counted, the share among the {routed:,} items judged so far."
        likely = unknown[
            np.linspace(0, len(unknown), round(share * len(unknown)), endpoint=False).astype(int)
        ]
        return np.concatenate([certain, likely]), most, [Notice("cascade_forecast", said)]

    def marked(self, run: JudgeRun) -> JudgeRun:
        return replace(run, role=HARD_ITEMS)


def partial_judges(spec: Spec) -> list[str]:
    """The judges that have a rule."""
    return [*spec.fallbacks, *later_judges(spec.panels.values())]


def rules_of(spec: Spec, calls: Calls, manifest: Manifest, people: pa.Table | None) -> list[Rule]:
    steps = [CascadeStep(spec, calls, name, manifest, people) for name in later_judges(spec.panels.values())]
    return [*(Fallback(spec, calls, judge) for judge in spec.fallbacks), *steps]
