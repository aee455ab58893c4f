"""Hands an open batch over to its judge's new name. A call's key includes that name and the provider's."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from judgemeter.runner.calls.calls import Calls
from judgemeter.spec.model import Spec
from judgemeter.spec.resolved import resolve_judges
from judgemeter.store.batches import BatchBook, BatchRecord, call_keys
from judgemeter.store.replies import Replies
from judgemeter.store.writing.locks import Locks
from judgemeter.store.writing.writer import RunWriter


def follow_renames(spec: Spec, calls: Calls, writer: RunWriter) -> None:
    book = BatchBook(writer.folder)
    if not book.open_records():
        return
    # Shards that start together take turns, so that none rewrites a record which another has collected.
    with Locks(writer.folder, writer.shard).turn():
        records = book.open_records()
        for place, record in enumerate(records):
            if pc.any(pc.is_in(call_keys([record]), calls.keys)).as_py():
                continue
            for judge in resolve_judges(spec):
                if judge.settings.model is None or judge.settings.model != record.model:
                    continue
                renamed = _as_judge(record, judge.name, judge.settings.provider or "", calls)
                if renamed and _is_wanted(renamed, records, Replies(writer.folder)):
                    book.write(renamed)
                    records[place] = renamed
                    break


def _as_judge(record: BatchRecord, judge: str, provider: str, calls: Calls) -> BatchRecord | None:
    """The record with new keys for the calls that differ only by these names. None if there are none."""
    items = np.flatnonzero(pc.is_in(calls.ids, pa.array([call[1] for call in record.calls])))
    numbers = calls.by_judges(calls.of_items(items), [judge])
    new_keys = {
        old.hex(): new.hex() for old, new in calls.former_keys(numbers, record.judge, record.provider)
    }
    entries = [(new_keys.get(key, key), item, trial, swapped) for key, item, trial, swapped in record.calls]
    if all(entry[0] == call[0] for entry, call in zip(entries, record.calls, strict=True)):
        return None
    return replace(record, judge=judge, provider=provider, calls=entries)


def _is_wanted(renamed: BatchRecord, records: list[BatchRecord], replies: Replies) -> bool:
    """False for a twin of the old judge that already has these calls, in a batch or answered."""
    keys = call_keys([renamed])
    others = call_keys([record for record in records if record.token != renamed.token])
    return not pc.any(pc.is_in(keys, others)).as_py() and not np.all(
        replies.answered(replies.positions(keys))
    )
