import pytest
import xlsxwriter

import judgemeter


def grade(item):
    return {"verdict": item["answer"]}


def test_the_spec_names_the_sheet_of_its_items(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with xlsxwriter.Workbook("items.xlsx") as book:
        for title, answer, count in (("March", "fail", 3), ("April", "pass", 12)):
            sheet = book.add_worksheet(title)
            for at, row in enumerate([("id", "answer"), *((f"{title}{i}", answer) for i in range(count))]):
                sheet.write_row(at, 0, row)

    def spec(**sheet):
        return {
            "items": {"path": "items.xlsx", **sheet},
            "criteria": {"verdict": {"labels": ["pass", "fail"], "flag": ["fail"]}},
            "judges": {"j": {"function": f"{__name__}:grade", "version": "1"}},
            "gates": [{"metric": "flag_rate", "max": 0.5}],
        }

    april = spec(worksheet="april")
    judgemeter.run(april, "run")
    result = judgemeter.gate(april, "run")
    assert (result.passed, result.gates[0].estimate.n) == (True, 12)
    assert "3 items added" in judgemeter.gate(spec(worksheet="March"), "run").gates[0].reason
    assert judgemeter.sample(judgemeter.load_spec(april), out="sample.jsonl", size=2).population == 12
    judgemeter.label(april, rater="ann", sheet=True, out=".")
    assert (tmp_path / "ann.csv").read_text().count("April") == 12
    with pytest.raises(judgemeter.JudgemeterError, match='Did you mean "April"'):
        judgemeter.run(spec(worksheet="Aprl"), "other")
    with pytest.raises(judgemeter.JudgemeterError, match=r"`worksheet` under \[items\]"):
        judgemeter.run(spec(), "other")
