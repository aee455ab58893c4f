"""The one place that decides which calls come next, for `run` and for `plan`.

Items are judged in rounds: one round, or several with --until-width. A round starts with its planned calls,
which depend on no reply. Its follow-up calls come next: those that a rule asks for, given the replies so far.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from judgemeter.results.notice import Notice
from judgemeter.runner.calls.calls import Calls, Numbers, lanes_of
from judgemeter.runner.options import Options
from judgemeter.runner.schedule.early_stop import FlagRates
from judgemeter.runner.schedule.rules import rules_of
from judgemeter.runner.schedule.stored import StoredCalls
from judgemeter.spec.model import Spec
from judgemeter.store.batches import BatchBook, call_keys
from judgemeter.store.manifest import Manifest
from judgemeter.store.replies import Replies
from judgemeter.store.shard import item_hashes


class Schedule:
    def __init__(
        self,
        spec: Spec,
        calls: Calls,
        options: Options,
        folder: Path | None,
        manifest: Manifest,
        people: pa.Table | None,
    ) -> None:
        """`folder` is the run directory, if there is one, and `people` holds the people's labels."""
        self._spec, self._calls, self._folder = spec, calls, folder
        width = options.until_width
        # The shuffle depends only on the ids, so a resumed run has the same order.
        order = np.arange(len(calls.ids)) if width is None else np.argsort(item_hashes(calls.ids, "order"))
        self.items = options.shard.select(calls.ids, order[: options.limit])
        self.rules = rules_of(spec, calls, manifest, people)
        self.flag_rates = None if width is None else FlagRates(spec, calls, self.items, width)
        self.refresh()

    def refresh(self) -> None:
        """Reads the run directory again. Call it after each set of calls has been stored."""
        pa.default_memory_pool().release_unused()
        # Read before the replies: a batch that another shard collects meanwhile is then in one or the other.
        self.batches = BatchBook(self._folder).open_records() if self._folder else []
        self.stored = StoredCalls(self._calls, Replies(self._folder))

    def rounds(self) -> Iterator[Numbers]:
        """Yields the items of each round. Asking for the next round says that the last one is complete."""
        if self.flag_rates is None:
            yield self.items
            return
        while len(items := self.flag_rates.next_round()):
            yield items
            self.flag_rates.count(items, self.stored)

    def planned(self, items: Numbers) -> Numbers:
        numbers, slots = self._calls.of_items(items), self._calls.slots
        for rule in self.rules:
            other_judge = np.array([slot.judge != rule.judge for slot in slots])
            numbers = numbers[other_judge[numbers % len(slots)] | rule.always[numbers // len(slots)]]
        return numbers

    def pending(self, items: Numbers) -> Numbers:
        """The planned calls that have no answer yet."""
        waiting = ~np.asarray(self.stored.answered.reshape(-1, len(self._calls.slots)).all(axis=1))
        return self.stored.unanswered(self.planned(items[waiting[items]]))

    def follow_ups(self, items: Numbers) -> Iterator[Numbers]:
        """Yields the unanswered calls that the rules ask for, each call once, until they ask for no more."""
        offered = np.empty(0, np.int64)
        while len(numbers := self.stored.unanswered(_without(self._passed_on(items), offered))):
            # A failed call that is about to be made again may yet spare a later judge its call.
            busy = {rule.judge for rule in self.rules if len(self._calls.by_judges(numbers, [rule.judge]))}
            ready = [rule.judge for rule in self.rules if rule.judge in busy and busy.isdisjoint(rule.after)]
            numbers = self._calls.by_judges(numbers, ready) if ready else numbers
            yield numbers
            offered = np.concatenate([offered, numbers])

    def forecast(self) -> tuple[Numbers, Numbers, list[Notice]]:
        """The calls that a complete run is likely to need, the most that it can, and what is uncertain."""
        calls, notices = self._calls, []
        likely = most = self.planned(self.items)
        for rule in self.rules:
            some, every, said = rule.forecast(self.items, self.stored)
            likely = np.union1d(likely, calls.by_judges(calls.of_items(some), [rule.judge]))
            most = np.union1d(most, calls.by_judges(calls.of_items(every), [rule.judge]))
            notices += said
        return likely, most, notices

    def required(self, items: Numbers) -> Numbers:
        """Every call that a complete run of `items` needs, given the replies so far."""
        needed = np.zeros(len(self.stored.positions), bool)
        needed[self.planned(items)] = needed[self._passed_on(items)] = True
        return np.flatnonzero(needed)

    def outside_batches(self, numbers: Numbers) -> Numbers:
        """Leaves out the calls in open batches, which are already paid for."""
        if not self.batches:
            return numbers
        batched = pc.is_in(self._calls.keys.take(numbers), call_keys(self.batches))
        return _without(numbers, numbers[batched.to_numpy(zero_copy_only=False)])

    def lanes_with_work(self) -> list[str]:
        """The lanes that may get a call or have a batch to collect. Only these need an API key."""
        busy = {*self._calls.by_lane(self.pending(self.items)), *(batch.provider for batch in self.batches)}
        unfinished = busy or next(self.follow_ups(self.items), None) is not None
        standby = {rule.judge for rule in self.rules if unfinished}
        return [lane for lane, judges in lanes_of(self._spec).items() if lane in busy or standby & {*judges}]

    def _passed_on(self, items: Numbers) -> Numbers:
        calls = self._calls
        own = [
            calls.by_judges(calls.of_items(r.passed_on(items, self.stored)), [r.judge]) for r in self.rules
        ]
        return np.concatenate([np.empty(0, np.int64), *own])


def _without(numbers: Numbers, others: Numbers) -> Numbers:
    return numbers[~np.isin(numbers, others)]
