"""The index of stored replies, against plain Python over the same rows."""

import hashlib
import random

import numpy as np
import pyarrow as pa
import pytest

from judgemeter.store import journal, replies, reply_files
from judgemeter.store.rows import KEY, ReplyRow, to_batch
from judgemeter.store.writing.compact import compact


def key(number):
    return hashlib.sha256(bytes([number])).digest()[:16]


@pytest.fixture(params=["journal", "parquet"])
def stored(request, tmp_path, monkeypatch):
    monkeypatch.setattr(replies, "_KEYS_AT_ONCE", 10)
    monkeypatch.setattr(reply_files, "_PIECE_FRAMES", 7)
    draw, rows = random.Random(0), []
    for time in draw.sample(range(300), 300):
        row = ReplyRow(key(draw.randrange(120)), "i", draw.choice("ab"), 1, False, time=float(time))
        row.status, row.revision = draw.choice(["failed", "answered", "refused"]), draw.randrange(2)
        row.cost, row.input_tokens, row.origin = time / 8, draw.choice([None, 3]), draw.choice([None, "x"])
        rows.append(row)
    file = tmp_path / "replies" / "one.journal"
    file.parent.mkdir()
    file.write_bytes(b"".join(journal.frame(to_batch(rows[at : at + 5])) for at in range(0, 300, 5)))
    if request.param == "parquet":
        compact(file)
    return rows, replies.Replies(tmp_path)


def test_an_answer_beats_a_failure_then_a_revision_and_then_the_latest(stored):
    rows, index = stored
    ranked = sorted(rows, key=lambda row: (row.status != "failed", row.revision, row.time))
    best = {row.key: row for row in ranked}
    keys = [key(number) for number in (*range(130, -1, -1), 7, 7)]
    wanted = [best.get(one) for one in keys]
    positions = index.positions(pa.array([key(200), *keys], KEY)[1:])
    assert index.look_up("time", positions).to_pylist() == [row and row.time for row in wanted]
    assert index.texts("origin", positions).to_arrow().to_pylist() == [row and row.origin for row in wanted]
    assert np.array_equal(index.answered(positions), [bool(row and row.status != "failed") for row in wanted])


def test_totals_count_every_call_and_no_revision(stored):
    rows, index = stored
    own = [row for row in rows if row.judge == "a" and not row.revision]
    assert index.totals.cost("a") == sum(row.cost for row in own)
    assert index.totals.cost() == sum(row.cost for row in rows if not row.revision)
    assert index.totals.tokens("input_tokens", "a") == sum(row.input_tokens or 0 for row in own)
