"""Reads stored replies again after a change of pattern or parser. No call is made."""

import anyio.lowlevel
import pyarrow as pa
import pyarrow.compute as pc

from judgemeter.judging.verdict import Reader, Verdict, reader_fingerprint
from judgemeter.runner.calls import Calls, Numbers
from judgemeter.runner.selection import Standing
from judgemeter.spec.model import Spec
from judgemeter.store.appender import Appender
from judgemeter.store.rows import REPLY_SCHEMA, to_batch

_AT_ONCE = 4096


async def reread(spec: Spec, calls: Calls, numbers: Numbers, standing: Standing, appender: Appender) -> bool:
    """Appends each reading that differs. True if any did."""
    numbers = numbers[standing.answered[numbers]]
    # The user's parser may have changed under the same name, so it always reads again.
    if not spec.rubric.parse_function:
        read_by = standing.replies.look_up("reader", standing.positions[numbers]).cast(pa.string())
        numbers = numbers[pc.not_equal(read_by, reader_fingerprint(spec)).fill_null(True).to_numpy()]
    readers = {judge: Reader(spec, judge) for judge in spec.judges}
    changed = False
    for start in range(0, len(numbers), _AT_ONCE):
        part = numbers[start : start + _AT_ONCE]
        stored = standing.replies.take(standing.positions[part], REPLY_SCHEMA.names).to_pylist()
        rows = []
        for call, row in zip(calls.read(part), stored, strict=True):
            if row["status"] != "answered":
                continue
            reader = readers[call.judge]
            verdict = await reader.read(row["reply"], call.swapped, call.item)
            if row["reader"] != reader.fingerprint or verdict != tuple(row[name] for name in Verdict._fields):
                row |= {"revision": row["revision"] + 1, "reader": reader.fingerprint, "charged": 0.0}
                rows.append(tuple((row | verdict._asdict()).values()))
        if rows:
            appender.append(to_batch(rows))
            changed = True
        await anyio.lowlevel.checkpoint()
    return changed
