import errno
import json
import random
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pytest

import judgemeter
from judgemeter.store import journal
from judgemeter.store.batches import BatchBook
from judgemeter.store.replies import Replies
from judgemeter.store.rows import REPLY_SCHEMA
from judgemeter.store.writing.writer import RunWriter
from tests.runner.rig import assert_all_right, exported, items, scripted, spec

FIXTURE = Path(__file__).parents[1] / "fixtures" / "run-format-1"


@pytest.fixture
def journalled(tmp_path, monkeypatch):
    """A run of 30 calls whose journal has three frames of ten. Gives the run, the journal and the frames."""
    run = tmp_path / "run"
    with scripted() as server:
        with monkeypatch.context() as patch:
            patch.setattr(RunWriter, "tidy", lambda *_: None)
            judgemeter.run(spec(server.base_url), run, items=items(30))
        (path,) = (run / "replies").iterdir()
        replies = Replies(run)
        table = replies.take(np.arange(len(replies)), REPLY_SCHEMA.names)
        frames = [journal.frame(table.take(list(range(n, n + 10))).to_batches()[0]) for n in (0, 10, 20)]
        yield (lambda: judgemeter.run(spec(server.base_url), run, items=items(30))), path, frames


def flipped(data, place):
    return data[:place] + bytes([data[place] ^ 0x55]) + data[place + 1 :]


@pytest.mark.parametrize(
    ("spoil", "reported"),
    [
        (lambda a, b, c: a + b + c[:7], False),
        (lambda a, b, c: a + b + c[:-30], False),
        (lambda a, b, c: a + b + c[:-900] + bytes(900), False),
        (lambda a, b, c: a + b + bytes(len(c)), False),
        (lambda a, b, c: a + flipped(b, 2000) + c, True),
        (lambda a, b, c: flipped(a, 9) + b + c, True),
        (lambda a, b, c: a + b + flipped(c, 2000), True),
    ],
)
def test_a_torn_tail_is_ignored_other_damage_is_reported_and_only_lost_calls_are_asked(
    spoil, reported, journalled
):
    resume, path, frames = journalled
    path.write_bytes(spoil(*frames))
    result = resume()
    assert result.sent == 10
    assert [warning.code for warning in result.warnings] == ["store_damaged"] * reported
    assert not resume().warnings
    assert_all_right(path.parents[1], 30)


@pytest.mark.parametrize("suffix", [".journal", ".parquet"])
def test_damaged_bytes_never_give_a_traceback_or_a_wrong_reply(suffix, journalled):
    resume, path, frames = journalled
    path.write_bytes(b"".join(frames))
    run, chance = path.parents[1], random.Random(0)
    if suffix == ".parquet":
        resume()
    path = path.with_suffix(suffix)
    sound, whole = exported(run), path.read_bytes()
    for _ in range(150):
        data = whole[: chance.randrange(len(whole))] if chance.random() < 0.2 else whole
        path.write_bytes(flipped(data, chance.randrange(len(data))))
        assert all(
            row == right or row["outcome"] == "failed"
            for row, right in zip(exported(run), sound, strict=True)
        )


def test_a_damaged_manifest_or_copy_of_the_items_is_written_anew(journalled):
    resume, path, _ = journalled
    run = path.parents[1]
    for file in (run / "manifest.json", *run.glob("inputs-*/calls.parquet")):
        file.write_bytes(file.read_bytes()[:50])
        with pytest.raises(judgemeter.JudgemeterError, match="damaged"):
            exported(run)
        assert resume().sent == 0


def test_a_newer_format_is_neither_read_nor_written(journalled):
    resume, path, _ = journalled
    (path.parents[1] / "manifest.json").write_text(json.dumps({"format": 99}))
    for attempt in (resume, lambda: exported(path.parents[1])):
        with pytest.raises(judgemeter.JudgemeterError, match="Upgrade"):
            attempt()


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(judgemeter.JudgemeterError, match="holds other files"):
        judgemeter.run(spec("http://127.0.0.1:1/v1"), tmp_path, items=items(1))
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_a_run_of_format_1_opens_whole_and_resumes_without_paying_again(tmp_path):
    """Its first three items are in Parquet, two more in a journal, and the last in an open batch."""
    folder = shutil.copytree(FIXTURE, tmp_path / "copy")
    labels = [(row["rater"], row["label"]) for row in exported(folder / "run")]
    assert labels == [("a", label) for label in ("fail", "pass", "pass", "fail", "pass", None)] + [
        ("p", "fail")
    ]
    assert judgemeter.report(folder / "run").criteria["verdict"].raters["a"].scored == 5
    assert judgemeter.plan(folder / "spec.toml", out=folder / "run").done == 5
    assert [call[1] for record in BatchBook(folder / "run").open_records() for call in record.calls] == ["i5"]


def test_replies_without_room_wait_in_the_temporary_folder_and_are_fetched(tmp_path, monkeypatch):
    run, append = tmp_path / "run", journal.JournalFile.append

    def full(self, data):
        if run in self.path.parents:
            raise OSError(errno.ENOSPC, "No space left on device")
        append(self, data)

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with scripted() as server:
        with monkeypatch.context() as patch:
            patch.setattr(journal.JournalFile, "append", full)
            with pytest.raises(judgemeter.JudgemeterError, match="The last replies wait in"):
                judgemeter.run(spec(server.base_url), run, items=items(20))
        judgemeter.run(spec(server.base_url), run, items=items(20))
    assert len(server.requests) == 20
    assert_all_right(run, 20)
