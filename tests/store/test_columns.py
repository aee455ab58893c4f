"""A run that an earlier or a later release wrote has other columns and keys, and is not damaged."""

import json
from dataclasses import fields, is_dataclass

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import judgemeter
from judgemeter.store import journal
from judgemeter.store.manifest import STORED_FIELDS
from judgemeter.store.replies import Replies
from tests.runner.rig import assert_all_right, exported, items, scripted, spec


@pytest.fixture
def finished(tmp_path):
    """Gives a run of six calls, its one file of replies, and a function that resumes it."""
    run = tmp_path / "run"
    with scripted() as server:

        def resume():
            return judgemeter.run(spec(server.base_url), run, items=items(6))

        resume()
        yield run, next((run / "replies").iterdir()), resume


@pytest.mark.parametrize("suffix", [".journal", ".parquet"])
@pytest.mark.parametrize("dropped", ["latency", "model_served", "revision", "charged", "time", "extras"])
def test_a_missing_column_is_null_and_an_unknown_one_is_kept(finished, suffix, dropped):
    run, path, resume = finished
    cost, table = resume().cost, pq.read_table(path)
    table = table.drop_columns(dropped).append_column("later", pa.array(range(6)))
    table = table.select(table.column_names[::-1])
    if suffix == ".journal":
        path.unlink()
        frames = [table[:2].drop_columns("later"), table[2:]]
        path.with_suffix(suffix).write_bytes(b"".join(journal.frame(t.to_batches()[0]) for t in frames))
    else:
        pq.write_table(table, path)
    assert_all_right(run, 6)
    replies = Replies(run)
    positions = replies.positions(table["key"].combine_chunks())
    assert replies.take(positions, [dropped])[dropped].null_count == 6
    result = resume()
    assert (result.sent, result.warnings, result.cost) == (0, [], cost)
    first = [None, None] if suffix == ".journal" else [0, 1]
    assert pq.read_table(path)["later"].to_pylist() == [*first, 2, 3, 4, 5]


def test_a_damaged_column_name_is_damage_and_not_a_missing_column(finished):
    run, path, resume = finished
    path.write_bytes(path.read_bytes().replace(b"labels", b"lxbels"))
    assert [warning.code for warning in resume().warnings] == ["store_damaged"]
    assert_all_right(run, 6)


def test_unknown_keys_in_the_manifest_are_ignored(finished):
    run, _, _ = finished
    before, file = exported(run), run / "manifest.json"
    data = json.loads(file.read_bytes())
    for part in (data, data["design"], *data["slots"], *data["scales"].values(), *data["judges"].values()):
        part["later"] = [1]
    file.write_text(json.dumps(data))
    assert exported(run) == before


@pytest.mark.parametrize("kind", STORED_FIELDS)
def test_the_manifest_stores_every_field_of_its_classes(kind):
    names = [field.name for field in fields(kind)] if is_dataclass(kind) else kind._fields
    # These two are worked out from the manifest's `panels` when a run is read.
    derived = {"role", "panel"} if kind.__name__ == "JudgeInfo" else set()
    assert set(STORED_FIELDS[kind]) | derived == set(names)
