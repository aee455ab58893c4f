"""People label 60 items just as the judge does. Then items are edited, and the judge fails the new text."""

import json
import shutil
from pathlib import Path

import pytest

from judgemeter import JudgemeterError, choose, export, gate, report, run

SPEC = {
    "items": {"path": "items.jsonl"},
    "humans": {"path": "ann.jsonl", "sampled": "random"},
    "criteria": {"verdict": {"labels": ["pass", "fail"], "flag": ["fail"]}},
    "judges": {"j": {"function": "outdated_grader:grade", "version": "1"}},
    "gates": [{"metric": "kappa", "min": 0.6}],
}
BARE = {key: value for key, value in SPEC.items() if key != "humans"}
GRADER = "def grade(item):\n    return {'verdict': 'fail' if 'bad' in item['answer'] else 'pass'}\n"
TRUTH = ["pass", "fail"] * 30


def write(name, rows):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))


def answers(edited=0, pad=""):
    words = {"pass": "good", "fail": "bad"}
    return [f"{'bad, anew' if i < edited else words[label]} {i}{pad}" for i, label in enumerate(TRUTH)]


def write_items(texts, topic="t"):
    write("items.jsonl", [{"id": i, "answer": text, "topic": topic} for i, text in enumerate(texts)])


def write_labels(texts=None, labels=TRUTH, name="ann.jsonl"):
    rows = [
        {"item_id": i, "rater": name[:3], "rater_kind": "human", "label": x} for i, x in enumerate(labels)
    ]
    write(name, [row | ({"Answer": texts[i]} if texts else {}) for i, row in enumerate(rows)])


def seen(*sources, **options):
    """Kappa, its n, and whether the report warns of other text."""
    result = report(*sources, resamples=100, **options)
    kappa = result.criteria["verdict"].calibration["j"].kappa
    return round(kappa.value, 6), kappa.n, "labelled_other_text" in codes(result)


def codes(result):
    return {notice.code for notice in result.warnings}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("outdated_grader.py").write_text(GRADER)
    write_items(answers())
    write_labels()


def judged_again(edited):
    run(SPEC, "run")
    write_items(answers(edited))
    return run(SPEC, "run")


def test_labels_from_before_an_edit_are_left_out_everywhere():
    assert "labelled_other_text" in codes(judged_again(4))
    run(SPEC, "run")
    assert seen("run") == seen("run", spec=SPEC) == seen("run", "ann.jsonl") == (1, 56, True)
    export("run", "out.csv")
    assert seen("out.csv", spec=BARE)[:2] == (1, 56)
    for baseline in (None, "run"):
        result = gate(SPEC, "run", baseline=baseline)
        assert (result.passed, result.gates[0].estimate.n) == (True, 56)
        assert [notice.code for notice in result.warnings].count("labelled_other_text") == 1
    assert "labelled_other_text" in codes(choose("run", resamples=100))


@pytest.mark.parametrize("edited", [7, 60])
def test_a_gate_is_undecided_where_over_a_tenth_are_outdated(edited):
    judged_again(edited)
    (check,) = gate(SPEC, "run").gates
    assert check.verdict == "undecided"
    assert f"On {edited} items" in check.reason
    assert gate(SPEC | {"gates": [{"metric": "scored_share", "min": 0.9}]}, "run")
    if edited == 60:
        with pytest.raises(JudgemeterError, match="another text"):
            choose("run")


@pytest.mark.parametrize("remedy", ["label again", "show the text", "undo the edit"])
def test_the_labels_count_again_after_each_remedy(remedy):
    judged_again(10)
    if remedy == "undo the edit":
        write_items(answers())
    else:
        texts, labels = (
            (None, ["fail"] * 10 + TRUTH[10:]) if remedy == "label again" else (answers(10), TRUTH)
        )
        write_labels(texts, labels)
        assert seen("run", spec=SPEC)[1:] == (60, False)
    run(SPEC, "run")
    assert seen("run")[1:] == (60, False)


def test_spacing_and_other_fields_are_no_edit():
    run(SPEC, "run")
    write_items(answers(pad=" \n"), topic="other")
    run(SPEC, "run")
    assert seen("run") == (1, 60, False)


@pytest.mark.parametrize("pad", ["", " and so on" * 30])
def test_a_file_that_shows_other_text_needs_no_history(pad):
    write_items(answers(4, pad))
    write_labels(answers(0, pad))
    write_labels(answers(4, pad), ["fail"] * 4 + TRUTH[4:], "bob.jsonl")
    run(BARE, "run")
    assert seen("run", "ann.jsonl") == (1, 56, True)
    assert seen("run", "bob.jsonl") == (1, 60, False)
    run(SPEC | {"humans": {"path": ["bob.jsonl", "ann.jsonl"]}}, "run")
    raters = report("run", resamples=100).criteria["verdict"].raters
    assert (raters["ann"].flag_rate.n, raters["bob"].flag_rate.n) == (56, 60)


def test_the_copy_in_a_run_of_the_first_release_is_checked():
    write_labels(answers())
    run(SPEC, "old")
    write_items(answers(4))
    run(BARE, "run")
    for name in ("humans.parquet", "human_items.parquet"):
        shutil.copy(next(Path("old").glob(f"inputs-*/{name}")), next(Path("run").glob("inputs-*")))
    assert seen("run") == (1, 56, True)


def test_one_runs_people_are_not_held_against_another_runs_text():
    run(SPEC | {"judges": {"other": SPEC["judges"]["j"]}}, "old")
    write_items(answers(4))
    run(BARE, "run")
    assert seen("old", "run") == (1, 56, True)


def test_two_label_files_are_compared_only_on_text_that_they_share():
    def verdicts(texts):
        labels = ["fail"] * 4 + TRUTH[4:]
        return [{"item_id": i, "rater": "j", "label": x, "answer": texts[i]} for i, x in enumerate(labels)]

    write_labels(answers())
    spec = {"criteria": SPEC["criteria"]}
    assert seen(verdicts(answers(4)), "ann.jsonl", spec=spec) == (1, 56, True)
    replies = [f"My verdict on {i} is this." for i in range(60)]
    assert seen(verdicts(replies), "ann.jsonl", spec=spec)[1:] == (60, False)


def test_a_gate_says_when_a_run_is_its_own_baseline():
    spec = SPEC | {"gates": [{"metric": "kappa", "against": "baseline", "min": 0.6}]}
    for out in ("run", "again"):
        run(spec, out)
    shutil.copytree("run", "copy")
    for baseline in ("run", Path("run").resolve(), "copy"):
        result = gate(spec, "run", baseline=baseline)
        assert result and "own_baseline" in codes(result)
        assert "its own baseline" in result.gates[0].reason
    assert "own_baseline" not in codes(gate(spec, "run", baseline="again"))


def test_another_rater_of_the_same_source_is_a_real_baseline():
    table = {"item_id": list(range(60)), "old": TRUTH, "new": TRUTH[::-1]}
    rule = {"metric": "kappa", "against": "baseline", "judge": "new", "min": 0.6}
    result = gate(
        {"criteria": SPEC["criteria"], "gates": [rule]}, table, baseline=table, baseline_rater="old"
    )
    assert (result.verdict, result.gates[0].estimate.value) == ("fail", -1)
    assert "own_baseline" not in codes(result)
