import sys

import pytest

import judgemeter

# The raters agree on 3 of 4 items, and by chance on half, so kappa is 0.5.
LABELS = {"item_id": [*range(40)], "ann": ["a", "a", "b", "b"] * 10, "judge": ["a", "a", "b", "a"] * 10}


def test_a_report_has_a_row_for_each_figure():
    frame = judgemeter.report(LABELS, human="ann").to_pandas()
    own = frame.query("section == 'calibration' and name == 'judge'")
    assert own.query("figure == 'kappa'")[["value", "n"]].values.tolist() == [[0.5, 40]]
    assert own.query("figure == 'recall'").set_index("label")["value"].to_dict() == {"a": 1, "b": 0.5}
    assert not frame.duplicated(["criterion", "stratum", "section", "name", "figure", "label"]).any()


def test_other_results_have_a_row_for_each_entry(tmp_path):
    gates = [{"metric": "kappa", "min": 0.0}, {"metric": "kappa", "min": 0.95}]
    frame = judgemeter.gate({"gates": gates}, LABELS, human="ann").to_pandas()
    assert frame[["verdict", "estimate.value"]].values.tolist() == [["pass", 0.5], ["fail", 0.5]]
    frame = judgemeter.sample(LABELS, out=tmp_path / "s.csv", size=10, by="ann").to_pandas()
    assert frame[["name", "drawn", "weight"]].values.tolist() == [["a", 5, 4], ["b", 5, 4]]


def test_without_pandas_the_error_says_how_to_get_it(monkeypatch):
    report = judgemeter.report(LABELS, human="ann")
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(judgemeter.JudgemeterError, match="pip install pandas"):
        report.to_pandas()
