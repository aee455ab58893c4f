"""Label files without ids, beside items and under [humans]."""

import tomllib

import pyarrow as pa
import pytest

import judgemeter
from judgemeter.errors import InputError, SeveralReadings
from judgemeter.sources.load import load_sources
from judgemeter.tables.formats.write import write_table
from tests.tables.saved import as_xlsx, save

TEXTS = [f"Answer {n}" for n in range(8)]
LABELS = ["pass"] * 5 + ["fail"] * 3
ITEMS = {"answer": TEXTS, "topic": list("aaaaabbb")}
BACKWARDS = {"note": [""] * 8, "answer": TEXTS[::-1], "verdict": LABELS[::-1]}


def judge(item):
    return LABELS[TEXTS.index(item["answer"])]


def saved(path, columns):
    write_table([pa.table(columns)], path)
    return str(path)


def spec_with(folder, labels, items=ITEMS, **keys):
    return {
        "items": {"path": saved(folder / "items.csv", items)},
        "criteria": {"verdict": {"labels": ["pass", "fail"]}},
        "judges": {"rule": {"function": f"{__name__}:judge", "version": "1"}},
        "humans": {"path": saved(folder / "people.csv", labels), **keys},
    }


def agreement(report):
    kappa = report.criteria["verdict"].calibration["rule"].kappa
    return kappa.value, kappa.n


@pytest.mark.parametrize("ids", [{}, {"id": list("stuvwxyz")}])
def test_labels_take_the_ids_of_the_items_with_their_text(ids):
    dataset = load_sources(BACKWARDS, {"items": ITEMS | ids})
    topics = dict(zip(*dataset.items.select(["item_id", "topic"]).to_pydict().values(), strict=True))
    found = {(topics[row["item_id"]], row["label"]) for row in dataset.labels.to_pylist()}
    assert found == {("a", "pass"), ("b", "fail")}


def test_items_are_not_joined_by_row_number_unasked():
    with pytest.raises(SeveralReadings, match="--id row_number"):
        load_sources({"verdict": LABELS}, {"items": ITEMS})
    joined = load_sources({"verdict": LABELS}, {"items": ITEMS, "id": "row_number"})
    assert joined.items["topic"].to_pylist() == ITEMS["topic"]


def test_a_specs_items_are_left_out_where_no_figure_needs_them(tmp_path):
    spec = spec_with(tmp_path, BACKWARDS)
    del spec["humans"]
    dataset = load_sources({"verdict": LABELS}, {"spec": spec})
    assert "topic" not in dataset.items.column_names
    assert "items_not_joined" in [warning.code for warning in dataset.warnings]
    with pytest.raises(SeveralReadings):
        load_sources({"verdict": LABELS}, {"spec": spec, "stratum": "topic"})


def test_a_run_joins_its_people_on_text(tmp_path):
    spec = spec_with(tmp_path, BACKWARDS)
    judgemeter.run(spec, tmp_path / "run")
    for options in ({}, {"spec": spec}):
        assert agreement(judgemeter.report(tmp_path / "run", resamples=200, **options)) == (1, 8)


def test_two_files_that_match_each_other_are_still_joined_to_the_run(tmp_path):
    spec = spec_with(tmp_path, BACKWARDS)
    other = saved(tmp_path / "other.csv", {"note": [""] * 8, "answer": TEXTS, "verdict": LABELS})
    spec["humans"]["path"] = [spec["humans"]["path"], other]
    judgemeter.run(spec, tmp_path / "run")
    assert agreement(judgemeter.report(tmp_path / "run", resamples=200, spec=spec)) == (1, 8)


@pytest.mark.parametrize(
    "labels",
    [
        {"verdict": LABELS},
        {"id": [*range(1, 9)] * 2, "who": ["x"] * 8 + ["y"] * 8, "label": LABELS + LABELS[::-1]},
    ],
)
def test_a_refusal_gives_keys_to_paste_under_humans(tmp_path, labels):
    spec = spec_with(tmp_path, labels)
    with pytest.raises(InputError) as raised:
        judgemeter.run(spec, tmp_path / "run")
    assert " --" not in str(raised.value)
    reading = str(raised.value).split("names the rater:" if "who" in labels else "same order:")[1]
    spec["humans"] |= tomllib.loads(reading.split("\n  who names")[0])
    judgemeter.run(spec, tmp_path / "run")
    people = load_sources(tmp_path / "run", {"spec": spec}).labels.to_pylist()
    assert [row["label"] for row in people if row["rater"] in ("x", "people")] == LABELS


def test_the_items_file_may_hold_the_labels(tmp_path):
    spec = spec_with(tmp_path, BACKWARDS, {"answer": TEXTS[:1] * 8, "verdict": LABELS})
    spec["humans"]["path"] = spec["items"]["path"]
    assert load_sources([], {"spec": spec}).labels["label"].to_pylist() == LABELS


def test_a_worksheet_of_items(tmp_path):
    sheets = [[["id", "topic"], [1, topic], [2, topic]] for topic in "ab"]
    options = {"items": save(tmp_path, "items.xlsx", as_xlsx(*sheets)), "worksheet": "Sheet2"}
    items = load_sources({"id": [1, 2], "label": LABELS[4:6]}, options).items
    assert items["topic"].to_pylist() == ["b", "b"]


def test_items_given_to_a_run_as_an_iterator(tmp_path):
    rows = iter([{"id": f"q{n}", "answer": text} for n, text in enumerate(TEXTS)])
    judgemeter.run(spec_with(tmp_path, BACKWARDS), tmp_path / "run", items=rows)
    assert agreement(judgemeter.report(tmp_path / "run", resamples=200)) == (1, 8)


def test_a_gate_joins_its_people_on_text(tmp_path):
    spec = spec_with(tmp_path, BACKWARDS, sampled="random") | {"gates": [{"metric": "kappa", "min": 0.1}]}
    judgemeter.run(spec, tmp_path / "run")
    for baseline in (None, tmp_path / "run"):
        (check,) = judgemeter.gate(spec, tmp_path / "run", baseline=baseline).gates
        assert check.estimate.value == 1
