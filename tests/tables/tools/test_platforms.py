import csv
import json

import pandas as pd
import pytest

from judgemeter.errors import InputError
from judgemeter.tables.labels.context import ReadContext
from judgemeter.tables.tools import deepeval, ragas
from tests.tables.saved import cells, load, save, warning
from tests.tables.tools.test_tools import TOOLS, verdicts

FIRST, SECOND = (f"00000000-0000-0000-0000-00000000000{n}" for n in (1, 2))


def kinds(dataset):
    return dict(cells(dataset, "rater", "rater_kind"))


def by_question(dataset, rater, criterion, column):
    found = verdicts(dataset, rater, criterion)
    items = dataset.texts.items(list(found)).to_pylist()
    return {item[column]: found[item["item_id"]] for item in items}


def rationales(dataset):
    return dataset.texts.labels(dataset.items["item_id"].to_pylist())["rationale"].to_pylist()


JUDGED = {"2+2?": "yes", "Capital of France?": "no", "Largest ocean?": "failed", "Sky colour?": "yes"}


@pytest.mark.parametrize("form", ["jsonl", "frame", "csv", "json"])
def test_mlflow_keeps_a_judges_overridden_verdict_but_not_a_persons(form, tmp_path):
    frame = pd.read_json(TOOLS / "mlflow-traces.jsonl", lines=True)
    source = {"jsonl": TOOLS / "mlflow-traces.jsonl", "frame": frame}.get(form)
    if source is None:
        source = save(tmp_path, f"t.{form}", frame.to_csv() if form == "csv" else frame.to_json())
    dataset = load(source)
    assert by_question(dataset, "mock:/judge", "correct", "question") == JUDGED
    assert by_question(dataset, "reviewer1", "correct", "question") == JUDGED | {"Largest ocean?": "yes"}
    assert kinds(dataset) == {
        "mock:/judge": "llm",
        "similarity": "llm",
        "reviewer1": "human",
        "reviewer2": "human",
    }
    assert set(dataset.scales) == {"correct", "similarity"}
    assert "Wrong city." in rationales(dataset)


def test_mlflow_results_with_and_without_their_assessments():
    path = TOOLS / "mlflow-results.csv"
    assert by_question(load(path), "mock:/judge", "correct", "question") == JUDGED
    dataset = load(pd.read_csv(path).drop(columns="assessments"))
    assert by_question(dataset, "mlflow", "correct", "question") == JUDGED
    assert set(dataset.scales) == {"correct", "similarity"}


@pytest.mark.parametrize("name, person", [("langfuse.csv", "annotator"), ("langfuse-api.json", "reviewer1")])
def test_langfuse_annotations_are_peoples_and_a_categorys_number_is_no_score(name, person):
    dataset = load(TOOLS / name)
    assert verdicts(dataset, "eval", "correct") == {"q1": "true", "q2": "false", "q4": "true"}
    assert verdicts(dataset, person, "correct") == {"q1": "true", "q2": "false", "007": "true", "q4": "false"}
    assert verdicts(dataset, "api", "tone") == {"q1": "calm", "q2": "curt", "007": "calm", "q4": "curt"}
    assert (kinds(dataset)[person], set(dataset.scales)) == ("human", {"correct", "similarity", "tone"})
    assert kinds(load(TOOLS / name, human=["api"]))["api"] == "human"


def test_langfuse_keeps_the_latest_score_and_tells_observations_apart():
    score = {"trace_id": "t", "name": "tone", "source": "EVAL", "data_type": "NUMERIC"}
    rows = [
        score | {"id": "a", "observation_id": "o1", "value": 5, "timestamp": "2026-01-02"},
        score | {"id": "b", "observation_id": "o1", "value": 1, "timestamp": "2026-01-01"},
        score | {"id": "c", "observation_id": "o2", "value": 0, "timestamp": "2026-01-01"},
    ]
    assert verdicts(load(rows), "eval", "tone") == {"o1": "5", "o2": "0"}


@pytest.mark.parametrize("name", ["phoenix.csv", "phoenix.json"])
def test_phoenix_annotations_and_its_fallback_label(name):
    dataset = load(TOOLS / name)
    judged, people = (sorted(verdicts(dataset, rater, "correct").items()) for rater in ("llm", "reviewer1"))
    assert [label for _, label in judged] == ["yes", "no", "unparseable", "yes"]
    assert [label for _, label in people] == ["yes", "no", "yes", "no"]
    assert kinds(dataset) == {"code": "llm", "llm": "llm", "reviewer1": "human"}
    assert "Wrong city." in rationales(dataset)


def test_a_phoenix_evaluator_that_raised_gives_no_label():
    dataset = load(TOOLS / "phoenix-evals.csv")
    assert verdicts(dataset, "phoenix", "correct") == {"q1": "yes", "q2": "no", "007": "failed", "q4": "yes"}


@pytest.mark.parametrize("name", ["argilla.parquet", "argilla.csv"])
def test_argilla_drafts_and_discarded_responses_are_no_labels(name):
    dataset = load(TOOLS / name)
    assert verdicts(dataset, FIRST, "correct") == {"q1": "yes", "q2": "no", "007": "yes"}
    assert verdicts(dataset, SECOND, "correct") == {"q1": "yes"}
    assert verdicts(dataset, "mock-judge", "correct") == {"q1": "yes", "q2": "no", "q4": "yes"}
    assert kinds(dataset) == {FIRST: "human", SECOND: "human", "mock-judge": "llm"}
    assert list(dataset.scales) == ["correct"]
    assert "I checked 2+2?" in rationales(dataset)


def test_argilla_json_warns_that_it_does_not_mark_drafts():
    dataset = load(TOOLS / "argilla.json")
    assert verdicts(dataset, FIRST, "correct") == {"q1": "yes", "q2": "no", "007": "yes"}
    assert "drafts" in warning(dataset, "export_incomplete")


def test_argilla_class_numbers_without_their_names_are_refused():
    with pytest.raises(InputError, match="class numbers"):
        load(pd.read_parquet(TOOLS / "argilla.parquet"))


@pytest.mark.parametrize("name", ["deepeval.json", "deepeval-result.json"])
def test_a_deepeval_metric_that_raised_is_no_fail(name):
    dataset = load(TOOLS / name)
    found = by_question(dataset, "mock-judge", "Correct", "input")
    assert found == {key: {"yes": "pass", "no": "fail"}.get(said, said) for key, said in JUDGED.items()}
    rows = deepeval.labels([json.loads((TOOLS / name).read_text("utf-8"))], ReadContext())
    assert [row["score"] for row in rows] == [0.91, 0.12, None, 0.64]


def test_ragas_scores_are_carried_and_are_not_labels():
    dataset = load(TOOLS / "ragas.csv")
    assert list(by_question(dataset, "ragas", "exact_match", "response").items()) == [
        ("4", "1"),
        ("Lyon", "0"),
        ("Pacific", "1"),
        ("Blue", "1"),
    ]
    carried = [row for row in dataset.labels.to_pylist() if row["criterion"] == "faithfulness"]
    assert [(row["label"], row["score"]) for row in carried] == [(None, x) for x in (0.91, 1 / 3, None, 1)]
    with (TOOLS / "ragas.csv").open(encoding="utf-8") as stream:
        rows = list(ragas.labels(list(csv.DictReader(stream)), ReadContext()))
    found = [(row["score"], row["outcome"]) for row in rows if row["criterion"] == "faithfulness"]
    assert found == [(0.91, "ok"), (1 / 3, "ok"), (None, "failed"), (1.0, "ok")]
    assert "faithfulness" in load(pd.read_csv(TOOLS / "ragas.csv").drop(columns="exact_match")).scales


def test_a_ragas_table_with_a_persons_column_is_read_as_the_options_say():
    frame = pd.read_csv(TOOLS / "ragas.csv").assign(mine=[1, 0, 0, 1])
    dataset = load(frame, column=["exact_match=judge:match", "mine=me:match"])
    assert verdicts(dataset, "me", "match") == {"1": "1", "2": "0", "3": "0", "4": "1"}


def test_a_langfuse_export_is_known_with_its_headers_in_capitals():
    frame = pd.read_csv(TOOLS / "langfuse.csv", dtype=str)
    assert cells(load(frame.rename(columns=str.upper))) == cells(load(TOOLS / "langfuse.csv"))
