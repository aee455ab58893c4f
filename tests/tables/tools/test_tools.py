import json
from pathlib import Path

import pytest

from judgemeter.errors import InputError
from tests.tables.saved import cells, load, save, warning

TOOLS = Path(__file__).parents[2] / "fixtures" / "tools"


def verdicts(dataset, rater, criterion):
    rows = cells(dataset, "rater", "criterion", "trial", "item_id", "label", "outcome")
    return {item: label or outcome for *key, item, label, outcome in rows if key == [rater, criterion, 1]}


@pytest.mark.parametrize("name", ["inspect.eval", "inspect.json"])
def test_inspect_scorers_are_raters_and_a_failed_grader_gives_no_score(name):
    dataset = load(TOOLS / name)
    graded = {"q1": "C", "q2": "I", "007": "unparseable", "q4": "failed"}
    assert verdicts(dataset, "model_graded_qa", "label") == graded
    assert verdicts(dataset, "style", "brief") == {"q1": "0", "q2": "1", "007": "1", "q4": "failed"}
    assert set(dataset.labels["trial"].to_pylist()) == {1, 2}
    assert dataset.texts.items(["q2"]).select(["output", "topic"]).to_pylist() == [
        {"output": "Lyon", "topic": "places"}
    ]


def test_promptfoo_grader_errors_are_not_fails():
    dataset = load(TOOLS / "promptfoo.json")
    graded = {"q1": "pass", "q2": "fail", "007": "unparseable", "q4": "failed"}
    assert verdicts(dataset, "file://grader.js", "correct") == graded
    assert verdicts(dataset, "promptfoo", "contains")["007"] == "fail"
    assert "Wrong city." in dataset.texts.labels(["q2"])["rationale"].to_pylist()


def test_promptfoo_lines_with_outputs_that_differ_between_repeats(tmp_path):
    rows = json.loads((TOOLS / "promptfoo.json").read_text("utf-8"))["results"]["results"]
    rows[1]["response"]["output"] = "Four."
    dataset = load(save(tmp_path, "r.jsonl", "\n".join(map(json.dumps, rows))))
    assert dataset.labels.num_rows == 16
    assert "model and the judge together" in warning(dataset, "outputs_differ")


@pytest.mark.parametrize("name", ["label-studio.json", "label-studio-min.json", "label-studio.csv"])
def test_label_studio_annotators_are_people_and_a_skip_is_no_label(name):
    dataset = load(TOOLS / name)
    assert set(dataset.scales) == {"verdict", "quality"}
    assert verdicts(dataset, "annotator1", "verdict") == {"q1": "pass", "q2": "fail", "007": "pass"}
    assert verdicts(dataset, "annotator2", "quality") == {"q1": "4", "q2": "2"}
    assert set(dataset.labels["rater_kind"].to_pylist()) == {"human"}


def test_a_label_studio_prediction_is_a_judge_and_a_lone_control_takes_the_specs_name(tmp_path):
    result = [{"from_name": "choice", "type": "choices", "value": {"choices": ["Pass"]}}]
    tasks = [{"id": 3, "data": {}, "predictions": [{"model_version": "v2", "result": result}]}]
    spec = {"criteria": {"tone": {"labels": ["pass", "fail"]}}}
    dataset = load(save(tmp_path, "a.json", json.dumps(tasks)), spec=spec)
    assert cells(dataset, "item_id", "rater", "rater_kind", "criterion", "label") == [
        ("3", "v2", "llm", "tone", "pass")
    ]


def test_a_log_without_scores_is_refused(tmp_path):
    with pytest.raises(InputError, match="from Inspect AI but holds no scores"):
        load(save(tmp_path, "a.json", '{"version": 2, "status": "error", "eval": {}}'))


def annotation(time, **fields):
    result = [
        {"from_name": name, "type": "choices", "value": {"choices": [label] if label else []}}
        for name, label in fields.pop("answers", {}).items()
    ]
    return {"completed_by": 1, "updated_at": f"2026-01-0{time}", "result": result} | fields


def test_an_empty_or_cancelled_label_studio_annotation_erases_nothing():
    later = [
        annotation(3),
        annotation(4, answers={"tone": "fail"}, was_cancelled=True),
        annotation(5, answers={"tone": None}),
        annotation(2, answers={"tone": "pass"}),
    ]
    tasks = [{"id": 1, "data": {}, "annotations": [*later, annotation(1, answers={"tone": "fail"})]}]
    assert cells(load(tasks)) == [("1", "annotator1", "pass")]


def test_a_label_studio_export_without_results_holds_no_labels(tmp_path):
    tasks = [{"id": n, "data": {"kind": "ab"[n % 2]}, "annotations": [annotation(1)]} for n in range(4)]
    flat = "id,annotator,annotation_id,kind\n1,,,a\n2,1,7,b\n3,1,8,a\n"
    for path in (save(tmp_path, "a.json", json.dumps(tasks)), save(tmp_path, "a.csv", flat)):
        with pytest.raises(InputError, match="holds no labels"):
            load(path)
