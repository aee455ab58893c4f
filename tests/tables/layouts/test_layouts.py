import io
import json

import pandas as pd
import pytest
import xlsxwriter

from judgemeter.errors import InputError, SeveralReadings
from tests.tables.saved import as_jsonl, cells, load, save

ITEMS = [f"q{n}" for n in range(10, 22)]
SAID = {
    "first": dict(zip(ITEMS, ["pass", "fail", "pass"] * 4, strict=True)),
    "second": dict(zip(ITEMS, ["pass", "fail"] * 6, strict=True)),
}
EXPECTED = sorted((item, rater, label) for rater, own in SAID.items() for item, label in own.items())
BY_ITEM = {item: {rater: own[item] for rater, own in SAID.items()} for item in ITEMS}
OBJECTS = {item: [{"annotator": r, "label": v} for r, v in own.items()] for item, own in BY_ITEM.items()}


@pytest.mark.parametrize(
    "document",
    [
        SAID,
        BY_ITEM,
        OBJECTS,
        {"version": 2, "labels": SAID},
        {r: {item: {"label": v, "reason": "Seen."} for item, v in own.items()} for r, own in SAID.items()},
        {r: [{"id": item, "label": v} for item, v in own.items()] for r, own in SAID.items()},
        [{"id": item, "text": "Hello.", "annotations": own} for item, own in OBJECTS.items()],
        [{"id": i, "second": SAID["second"][i], "reviews": own[:1]} for i, own in OBJECTS.items()],
    ],
)
def test_every_json_layout_gives_the_same_labels(document, tmp_path):
    assert cells(load(save(tmp_path, "a.json", json.dumps(document)))) == EXPECTED


def test_keys_that_are_numbers_stay_the_ids_and_a_rater_may_skip_items(tmp_path):
    document = {"expert": {"7": 1, "9": 2, "30": 2}, "judge": {"30": 1, "7": 1}}
    found = cells(load(save(tmp_path, "a.json", json.dumps(document)), human=["expert"]))
    assert [row for row in found if row[2]] == [
        ("30", "expert", "2"),
        ("30", "judge", "1"),
        ("7", "expert", "1"),
        ("7", "judge", "1"),
        ("9", "expert", "2"),
    ]


def test_keys_that_could_be_either_are_asked_about(tmp_path):
    document = {
        outer: {"red": "pass", "green": "fail", "blue": "pass"} for outer in ("north", "south", "east")
    }
    document["east"] = {"red": "fail", "green": "pass", "blue": "pass"}
    path = save(tmp_path, "a.json", json.dumps(document))
    with pytest.raises(SeveralReadings, match="--id inner_key"):
        load(path)
    assert set(load(path, id=["inner_key"]).items["item_id"].to_pylist()) == {"red", "green", "blue"}


@pytest.mark.parametrize("form", ["jsonl", "csv", "frame", "keyed"])
def test_each_place_in_a_list_is_a_rater(form, tmp_path):
    lists = {item: list(own.values()) for item, own in BY_ITEM.items()}
    frame = pd.DataFrame({"id": ITEMS, "verdict": list(lists.values())})
    texts = {
        "jsonl": frame.to_json(orient="records", lines=True),
        "csv": frame.to_csv(),
        "keyed": json.dumps(lists),
    }
    source = frame if form == "frame" else save(tmp_path, "a.txt", texts[form])
    places = {"first": "rater1", "second": "rater2"}
    assert cells(load(source)) == [(item, places[rater], label) for item, rater, label in EXPECTED]


def test_lists_of_tags_or_turns_beside_the_labels_are_not_raters(tmp_path):
    turns = [{"role": "user", "name": "a", "content": "Hello."}]
    rows = [[item, ["x", "x"], turns, *own.values()] for item, own in BY_ITEM.items()]
    path = save(tmp_path, "a.jsonl", as_jsonl([["id", "tags", "messages", *SAID], *rows]))
    assert cells(load(path)) == EXPECTED


def workbook(folder, **sheets):
    sink = io.BytesIO()
    with xlsxwriter.Workbook(sink) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return save(folder, "book.xlsx", sink.getvalue())


def sheet_of(rater, header="label"):
    return [["id", header], *SAID[rater].items()]


def test_each_sheet_is_a_rater_without_its_totals_or_the_sheet_of_items(tmp_path):
    texts = [["id", "question"], *([item, f"What is {item}?"] for item in ITEMS)]
    path = workbook(
        tmp_path, items=texts, first=[*sheet_of("first"), ["Total", 12]], second=sheet_of("second")
    )
    assert cells(load(path)) == EXPECTED
    assert {(i, label) for i, _, label in cells(load(path, worksheet="second"))} == set(
        SAID["second"].items()
    )
    with pytest.raises(InputError, match='Did you mean "second"'):
        load(path, worksheet="secnd")


def test_sheets_that_may_be_versions_are_asked_about(tmp_path):
    path = workbook(tmp_path, draft=sheet_of("first"), final=sheet_of("second"))
    with pytest.raises(SeveralReadings, match="--worksheet final"):
        load(path)
    assert {rater for _, rater, _ in cells(load(path, rater_column="worksheet"))} == {"draft", "final"}


def test_sheets_named_for_criteria_are_criteria(tmp_path):
    rows = [["id", "human", "judge"], *([item, *own.values()] for item, own in BY_ITEM.items())]
    assert set(load(workbook(tmp_path, tone=rows, facts=rows)).scales) == {"tone", "facts"}


def test_a_labelled_item_called_total_is_kept_and_a_row_of_counts_is_not():
    rows = [{"id": item} | own for item, own in BY_ITEM.items()]
    assert load([*rows, {"id": "total", "first": "pass", "second": "fail"}]).items.num_rows == 13
    assert load([*rows, {"id": "total", "first": "8", "second": "6"}]).items.num_rows == 12
