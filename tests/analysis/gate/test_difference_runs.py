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
