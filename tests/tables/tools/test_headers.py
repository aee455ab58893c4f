import json

import pandas as pd
import pytest

from tests.tables.saved import cells, load, save
from tests.tables.tools.test_tools import TOOLS

RESPELLINGS = {"upper": str.upper, "title": lambda name: name.replace("_", " ").title()}
FILES = ["mlflow-results.csv", "phoenix.csv", "phoenix-evals.csv", "argilla.csv", "ragas.csv", "langfuse.csv"]


def labels(source):
    rows = cells(load(source), "item_id", "rater", "rater_kind", "criterion", "label", "outcome")
    return sorted(str(row).lower().replace(" ", "_") for row in rows)


def frame_of(name):
    frame = pd.read_csv(TOOLS / name, dtype=str, keep_default_na=False)
    # This fixture saved its suggestions as class numbers, which are refused.
    return frame.loc[:, ~frame.columns.str.contains("suggestion")]


@pytest.mark.parametrize("how", RESPELLINGS)
@pytest.mark.parametrize("name", FILES)
def test_recased_headers_change_nothing(name, how):
    frame = frame_of(name)
    for own in (frame, *([frame.drop(columns="assessments")] if "assessments" in frame else [])):
        assert labels(own.rename(columns=RESPELLINGS[how])) == labels(own)


@pytest.mark.parametrize("name", ["mlflow-results.csv", "phoenix.csv"])
def test_one_recased_header_or_a_repeated_one_changes_nothing(name, tmp_path):
    frame = frame_of(name).drop(columns="assessments", errors="ignore")
    expected = labels(frame)
    for column in frame.columns:
        assert labels(frame.rename(columns={column: column.upper()})) == expected, column
    joined = save(tmp_path, "joined.csv", frame[:2].to_csv() + frame[2:].to_csv())
    assert labels(joined) == labels(pd.read_csv(joined, dtype=str)) == expected


def test_an_items_own_field_called_score_is_not_the_scorers(tmp_path):
    samples = [{"id": i, "metadata": {"score": 9}, "scores": {"j": {"value": i / 7}}} for i in range(1, 5)]
    log = {"status": "success", "version": 2, "eval": {}, "samples": samples}
    dataset = load(save(tmp_path, "log.json", json.dumps(log)), score="j")
    assert dataset.labels["score"].to_pylist() == pytest.approx([i / 7 for i in range(1, 5)])
