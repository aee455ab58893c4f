"""Updates stored replies without a call, when the parser has changed or a missing price is now known."""

from typing import Any

import anyio.lowlevel
import numpy as np

from judgemeter.judging.replies.verdict import Reader, Verdict, reader_fingerprint
from judgemeter.providers.pricing import pricer
from judgemeter.providers.wire import Usage
from judgemeter.runner.calls.calls import Call, Calls, Numbers
from judgemeter.runner.schedule.stored import StoredCalls
from judgemeter.spec.model import Spec
from judgemeter.spec.resolved import ResolvedJudge, resolve_judges
from judgemeter.store.replies import positions_of
from judgemeter.store.rows import REPLY_SCHEMA, ReplyRow, to_batch
from judgemeter.store.shard import Shard
from judgemeter.store.writing.appender import Appender

_AT_ONCE = 4096
_TOKENS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")


class _LatePrices:
    def __init__(self, spec: Spec) -> None:
        self.pricers = {
            (judge.name, batch): found
            for judge in resolve_judges(spec)
            for batch in (False, True)
            if (found := pricer(judge, batch=batch))
        }

    def changes(self, judge: str, row: dict[str, Any]) -> dict[str, Any]:
        # Only a batched call has no latency.
        prices = self.pricers.get((judge, row["latency"] is None))
        if row["cost"] is None and row["input_tokens"] and prices:
            cost = prices.cost(Usage(*(row[name] or 0 for name in _TOKENS)), row["model_served"])
            return {"cost": cost, "charged": cost}
        return {}


class _Reviser:
    def __init__(self, spec: Spec) -> None:
        self.readers = {judge.name: Reader(judge) for judge in resolve_judges(spec)}
        self.prices = _LatePrices(spec)

    async def changes(self, call: Call, row: dict[str, Any]) -> dict[str, Any]:
        changes: dict[str, Any] = {}
        if row["status"] == "answered" and row["reply"] is not None:
            reader = self.readers[call.judge]
            verdict = await reader.read(row["reply"], call.swapped, call.item, call.prompt, row["logprobs"])
            if row["reader"] != reader.fingerprint or verdict != tuple(row[name] for name in Verdict._fields):
                changes = {"reader": reader.fingerprint, **verdict._asdict()}
        return changes | self.prices.changes(call.judge, row)


def _revised(row: dict[str, Any], changes: dict[str, Any]) -> ReplyRow:
    values: dict[str, Any] = {**row, "revision": (row["revision"] or 0) + 1, "charged": 0.0, **changes}
    return ReplyRow(**values)


def unread(spec: Spec, numbers: Numbers, stored: StoredCalls) -> Numbers:
    """A reply is stored before the user's parser has read it, and a worker may die in between."""
    if not any(judge.rubric.parse_function for judge in resolve_judges(spec)):
        return numbers[:0]
    return np.asarray(numbers[~stored.replies.texts("reader", stored.positions[numbers]).filled()])


def outdated(spec: Spec, calls: Calls, shard: Shard, stored: StoredCalls) -> Numbers:
    """The shard's calls whose replies may need a revision."""
    replies, stale = stored.replies, stored.answered.copy()
    # The user's parser may have changed under the same name, so with one every reply is parsed again.
    if stale.any() and not any(judge.rubric.parse_function for judge in resolve_judges(spec)):
        for place, slot in enumerate(calls.slots):
            judge, own = ResolvedJudge(spec, slot.judge), slice(place, None, len(calls.slots))
            unpriced = stale[own] & ~replies.priced(stored.positions[own])
            stale[own] &= ~replies.read_by(reader_fingerprint(spec, judge.rubric), stored.positions[own])
            if unpriced.any() and (pricer(judge) or pricer(judge, batch=True)):
                stale[own] |= unpriced
    items = shard.select(calls.ids, np.flatnonzero(stale.reshape(-1, len(calls.slots)).any(axis=1)))
    numbers = calls.of_items(items)
    return np.asarray(numbers[stale[numbers]])


async def reread(spec: Spec, calls: Calls, numbers: Numbers, stored: StoredCalls, appender: Appender) -> bool:
    """Appends a revision of each reply that changes. True if any did."""
    numbers = numbers[stored.answered[numbers]]
    if not len(numbers):
        return False
    reviser, replies = _Reviser(spec), stored.replies
    changed = False
    for start in range(0, len(numbers), _AT_ONCE):
        part = numbers[start : start + _AT_ONCE]
        before = replies.take(stored.positions[part], REPLY_SCHEMA.names).to_pylist()
        rows = [
            _revised(row, changes)
            for call, row in zip(calls.read(part), before, strict=True)
            if (changes := await reviser.changes(call, row))
        ]
        if rows:
            appender.append(to_batch(rows))
            changed = True
        await anyio.lowlevel.checkpoint()
    return changed


def price_superseded(spec: Spec, calls: Calls, shard: Shard, stored: StoredCalls, appender: Appender) -> bool:
    """Prices the replies to earlier prompts or items, which count toward the budget. True if any were.

    A judge's price says nothing of a model that it used before, so that model's replies stay unpriced.
    """
    replies = stored.replies
    old = replies.unpriced()
    if len(old):
        old = old[~np.isin(old, stored.positions, kind="table")]
    if not len(old) or not (prices := _LatePrices(spec)).pricers:
        return False
    old = np.unique(replies.positions(replies.look_up("key", old)))
    old = old[~replies.priced(old) & ~np.isin(old, stored.positions, kind="table")]
    old = old[shard.select(replies.look_up("item_id", old).fill_null(""), np.arange(len(old)))]
    models = {(name, judge.model) for name, judge in spec.judges.items()}
    for name in spec.judges:
        served = replies.texts("model_served", positions_of(name, calls.slots, stored.positions))
        models |= {(name, served.texts[code]) for code in np.unique(served.codes)}
    changed = False
    for start in range(0, len(old), _AT_ONCE):
        rows = [
            _revised(row, changes)
            for row in replies.take(old[start : start + _AT_ONCE], REPLY_SCHEMA.names).to_pylist()
            if (row["judge"], row["model_served"]) in models
            and (changes := prices.changes(row["judge"], row))
        ]
        if rows:
            appender.append(to_batch(rows))
            changed = True
    return changed
