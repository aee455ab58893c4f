import json

import pytest

import judgemeter
from tests.analysis.rank.systems import SPEC, answers, of_system


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return str(path)


@pytest.fixture
def specs(tmp_path, monkeypatch):
    """Each system's spec, after its run."""
    (tmp_path / "difference_judge.py").write_text('def judge(item):\n    return item["seen"]\n')
    monkeypatch.chdir(tmp_path)
    rows, made = answers(0.05, prompts=300, labelled=150), {}
    for system in ("old", "new"):
        own = of_system(rows, system)
        items = [{"item_id": row["item_id"], "answer": system, "seen": row["judge"]} for row in own]
        people = [{"item_id": r["item_id"], "rater": "first", "label": r["person"]} for r in own[:150]]
        made[system] = SPEC | {
            "items": {"path": write(tmp_path / f"{system}.jsonl", items)},
            "humans": {"path": write(tmp_path / f"{system}-people.jsonl", people), "sampled": "random"},
            "judges": {"judge": {"function": "difference_judge:judge", "version": "1"}},
            "gates": [{"metric": "difference", "min": 0}],
        }
        judgemeter.run(made[system], out=system)
    return made


def test_two_runs_gate_as_they_rank_until_the_new_answers_change(specs, tmp_path):
    (check,) = judgemeter.gate(specs["new"], "new", baseline="old").gates
    (pair,) = judgemeter.rank("old", "new").criteria["label"].differences
    assert (check.verdict, check.systems, pair.a) == ("pass", ("new", "old"), "new")
    assert check.estimate.low == pytest.approx(pair.estimate.low)
    items = tmp_path / "new.jsonl"
    items.write_text(items.read_text().replace('"new"', '"newer"', 1))
    (check,) = judgemeter.gate(specs["new"], "new", baseline="old").gates
    assert check.verdict == "undecided"
    assert "stale" in check.reason


def test_a_new_run_that_kept_the_old_labels_is_refused(specs):
    spec = specs["new"] | {"humans": specs["old"]["humans"], "gates": [{"metric": "difference", "min": -0.3}]}
    (check,) = judgemeter.gate(spec, "new", baseline="old").gates
    assert check.verdict == "undecided"
    assert "a copy" in check.reason


def rerun_with_sheet(specs, tmp_path, judged, labelled):
    """Runs the new system on the text `judged`, beside labels whose file shows the text `labelled`."""
    for name, text in (("new.jsonl", judged), ("new-people.jsonl", labelled)):
        rows = map(json.loads, (tmp_path / name).read_text().splitlines())
        write(tmp_path / name, [row | {"answer": text} for row in rows])
    judgemeter.run(specs["new"], out="again")
    return judgemeter.gate(specs["new"], "again", baseline="old").gates[0]


@pytest.mark.parametrize("length", [1, 100])
def test_labels_of_earlier_answers_neither_pass_nor_rank(specs, tmp_path, length):
    check = rerun_with_sheet(specs, tmp_path, "It takes 14 weeks. " * length, "14 days. " * length)
    assert check.verdict == "undecided"
    assert "labels of again are stale: on 150 items" in check.reason
    with pytest.raises(judgemeter.JudgemeterError, match="labels of again are stale"):
        judgemeter.rank("old", "again")


def test_text_that_a_spreadsheet_only_reformatted_still_counts(specs, tmp_path):
    check = rerun_with_sheet(specs, tmp_path, "- Café:\n14 days", "'- Caf?:\r\n14 days ")
    assert check.verdict == "pass"
    assert judgemeter.rank("old", "again").criteria["label"].differences[0].verdict == "better"


def test_runs_that_share_ids_are_told_to_leave_out_the_column(specs):
    with pytest.raises(judgemeter.JudgemeterError, match="leave out --by"):
        judgemeter.rank("old", "new", by="answer")
