import csv
import json
import re

import pytest

import judgemeter

CRITERIA = {"verdict": {"labels": ["pass", "fail"], "flag": ["fail"]}}


def rows_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture
def labelled(tmp_path):
    """A sample of 40 from strata of 900 and 100, as a sheet in which a person has failed every item."""
    items = [
        {"id": f"i{n}", "text": f"Text {n}", "topic": "rare" if n < 100 else "usual"} for n in range(1000)
    ]
    path = tmp_path / "sample.jsonl"
    assert judgemeter.sample(items, out=path, size=40, by="topic", held_out=0.25).held_out == 10
    judgemeter.label({"criteria": CRITERIA}, path, rater="ann", sheet=True, out=tmp_path / "sheets")
    sheet = tmp_path / "sheets" / "ann.csv"
    text = sheet.read_text("utf-8-sig")
    assert "held_out" not in text
    assert "sample_part" not in text
    people = [row | {"label": "fail", "notes": "It is rude."} for row in csv.DictReader(text.splitlines())]
    assert len({len(row["sample_key"]) for row in people}) == 1
    return rows_of(path), people


def test_each_stratum_gives_its_share(labelled):
    held = [row["topic"] for row in labelled[0] if row["sample_part"] == "held_out"]
    assert (held.count("rare"), held.count("usual")) == (5, 5)


def test_lists_and_exports_leave_out_what_a_sheet_marks(labelled, tmp_path):
    sample, people = labelled
    open_ids = {row["item_id"] for row in sample if row["sample_part"] != "held_out"}
    judge = [
        {"item_id": row["item_id"], "rater": "j", "rater_kind": "llm", "label": "pass"} for row in sample
    ]
    report = judgemeter.report(people, judge, examples=100)
    disputes = report.criteria["verdict"].disagreements.judges["j"]
    assert (disputes.count, {one.item_id for one in disputes.examples}) == (40, open_ids)
    page = report.to_html()
    assert "data-cells" in page
    assert set(re.findall(r'<td class="id">(.*?)<', page)) == open_ids
    assert {one.item_id for one in report.criteria["verdict"].notes.examples} == open_ids
    assert "sample_edited" not in {notice.code for notice in report.warnings}
    for choice in ("disputed", "errors"):
        judgemeter.export([people, judge], tmp_path / "out.jsonl", **{choice: True})
        assert {row["item_id"] for row in rows_of(tmp_path / "out.jsonl")} == open_ids
    assert rows_of(tmp_path / "out.jsonl")[0]["note"] == "It is rude."


@pytest.mark.parametrize("share", [0, 1, 30, float("nan")])
def test_a_share_lies_between_0_and_1(tmp_path, share):
    with pytest.raises(judgemeter.JudgemeterError, match=r"such as 0\.3"):
        judgemeter.sample([{"id": 1}, {"id": 2}], out=tmp_path / "s.csv", size=2, held_out=share)


def test_notes_on_held_out_items_alone_give_no_empty_section(labelled):
    sample, people = labelled
    held = {row["item_id"] for row in sample if row["sample_part"] == "held_out"}
    people = [row if row["item_id"] in held else row | {"notes": ""} for row in people]
    assert judgemeter.report(people, resamples=200).criteria["verdict"].notes is None


def test_a_returned_file_is_named_once_and_its_notes_are_not_called_left_out(tmp_path):
    path = tmp_path / "labels.csv"
    path.write_text("item_id,rater,label,notes\n1,first,pass,Polite.\n2,first,fail,\n")
    spec = {"criteria": CRITERIA, "humans": {"path": [path]}}
    report = judgemeter.report(path, spec=spec, resamples=200)
    assert report.criteria["verdict"].notes.count == 1
    assert [source.left_out for source in report.sources] == [()]
