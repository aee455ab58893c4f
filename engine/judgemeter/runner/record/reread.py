"""Updates stored replies without a call, when the parser has changed or a missing price is now known."""

from typing import Any

import anyio.lowlevel
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from judgemeter.judging.replies.verdict import Reader, Verdict
from judgemeter.providers.pricing import pricer
from judgemeter.providers.wire import Usage
from judgemeter.runner.calls.calls import Call, Calls, Numbers
from judgemeter.runner.schedule.stored import StoredCalls
from judgemeter.spec.model import Spec
from judgemeter.spec.resolved import resolve_judges
from judgemeter.store.rows import REPLY_SCHEMA, ReplyRow, to_batch
from judgemeter.store.writing.appender import Appender

_AT_ONCE = 4096
_TOKENS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")


class _Reviser:
    def __init__(self, spec: Spec) -> None:
        self.readers = {judge.name: Reader(judge) for judge in resolve_judges(spec)}
        self.pricers = {
            (judge.name, batch): found
            for judge in resolve_judges(spec)
            for batch in (False, True)
            if (found := pricer(judge, batch=batch))
        }

    async def changes(self, call: Call, row: dict[str, Any]) -> dict[str, Any]:
        changes: dict[str, Any] = {}
        if row["status"] == "answered" and row["reply"] is not None:
            reader = self.readers[call.judge]
            verdict = await reader.read(row["reply"], call.swapped, call.item, call.prompt, row["logprobs"])
            if row["reader"] != reader.fingerprint or verdict != tuple(row[name] for name in Verdict._fields):
                changes = {"reader": reader.fingerprint, **verdict._asdict()}
        # Only a batched call has no latency.
        prices = self.pricers.get((call.judge, row["latency"] is None))
        if row["cost"] is None and row["input_tokens"] and prices:
            cost = prices.cost(Usage(*(row[name] or 0 for name in _TOKENS)), row["model_served"])
            changes |= {"cost": cost, "charged": cost}
        return changes


def unread(spec: Spec, numbers: Numbers, stored: StoredCalls) -> Numbers:
    """A reply is stored before the user's parser has read it, and a worker may die in between."""
    if not any(judge.rubric.parse_function for judge in resolve_judges(spec)):
        return numbers[:0]
    without: Numbers = numbers[
        stored.replies.look_up("reader", stored.positions[numbers]).is_null().to_numpy()
    ]
    return without


async def reread(spec: Spec, calls: Calls, numbers: Numbers, stored: StoredCalls, appender: Appender) -> bool:
    """Appends a revision of each reply that changes. True if any did."""
    numbers = numbers[stored.answered[numbers]]
    if not len(numbers):
        return False
    reviser, replies, positions = _Reviser(spec), stored.replies, stored.positions[numbers]
    # The user's parser may have changed under the same name, so with one every reply is parsed again.
    if not any(judge.rubric.parse_function for judge in resolve_judges(spec)):
        read_by = replies.look_up("reader", positions).cast(pa.string())
        readers = pa.array([reviser.readers[slot.judge].fingerprint for slot in calls.slots])
        outdated = pc.not_equal(read_by, readers.take(numbers % len(calls.slots))).fill_null(True).to_numpy()
        unpriced = numbers[pc.is_null(replies.look_up("cost", positions)).to_numpy()]
        numbers = np.union1d(
            numbers[outdated], calls.by_judges(unpriced, [judge for judge, _ in reviser.pricers])
        )
    changed = False
    for start in range(0, len(numbers), _AT_ONCE):
        part = numbers[start : start + _AT_ONCE]
        before = replies.take(stored.positions[part], REPLY_SCHEMA.names).to_pylist()
        rows = [
            ReplyRow(**row | {"revision": (row["revision"] or 0) + 1, "charged": 0.0} | changes)
            for call, row in zip(calls.read(part), before, strict=True)
            if (changes := await reviser.changes(call, row))
        ]
        if rows:
            appender.append(to_batch(rows))
            changed = True
        await anyio.lowlevel.checkpoint()
    return changed
