import csv
import json
import re
from pathlib import Path

import pytest

import judgemeter
from judgemeter.errors import InputError
from tests.labelling.test_sample import ITEMS, JUDGED
from tests.tables.saved import as_csv, items_of, load, save

SPEC = {"rubric": {"prompt": "Grade {{ text }}"}, "criteria": {"tone": {"labels": ["good", "bad"]}}}


def sheet(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def refill(path, rows):
    Path(path).write_text(as_csv([list(rows[0]), *(row.values() for row in rows)], ";"), "cp1252", newline="")


@pytest.fixture
def sheets(tmp_path):
    judgemeter.sample(ITEMS, out=tmp_path / "s.jsonl", size=20, by_label=JUDGED)
    return judgemeter.label(
        SPEC, tmp_path / "s.jsonl", rater=["first", "second"], out=tmp_path, sheet=True
    ).files


def test_each_person_has_an_order_of_their_own_and_cannot_see_the_strata(sheets):
    first, second = sheet(sheets["first"]), sheet(sheets["second"])
    assert sorted(row["item_id"] for row in first) == sorted(row["item_id"] for row in second)
    assert [row["item_id"] for row in first] != [row["item_id"] for row in second]
    assert not re.search("fail|pass|topic", Path(sheets["first"]).read_text("utf-8"))
    assert len({row["sample_key"][:20] for row in first}) == 20
    assert len({len(row["sample_key"]) for row in first}) == 1
    assert first[0]["text"].startswith("'=Text")


def test_the_weights_reach_the_report_through_a_filled_sheet(sheets, tmp_path):
    rows = [
        row | {"label": "Bad" if int(row["item_id"]) % 10 == 0 else "good"} for row in sheet(sheets["first"])
    ]
    refill(sheets["first"], rows)
    dataset = load(spec=SPEC | {"humans": {"path": sheets["first"]}})
    drawn = {item: row["sample_stratum"] for item, row in items_of(tmp_path / "s.jsonl").items()}
    assert {row["item_id"]: row["sample_stratum"] for row in dataset.items.to_pylist()} == drawn
    rate = judgemeter.report(sheets["first"], flag="bad").criteria["tone"].raters["first"].flag_rate
    assert (rate.value, rate.basis) == (pytest.approx(0.1), "population")


def test_a_changed_key_is_an_error_and_a_filled_sheet_is_not_replaced(sheets, tmp_path):
    rows = sheet(sheets["first"])
    rows[2]["sample_key"] = rows[2]["sample_key"].upper()
    refill(sheets["first"], rows)
    with pytest.raises(InputError, match="row 4: sample_key"):
        load(sheets["first"])
    with pytest.raises(InputError, match="may hold labels"):
        judgemeter.label(SPEC, tmp_path / "s.jsonl", rater="first", out=tmp_path, sheet=True)


ITEM = {
    "id": 1,
    "Text": "t",
    "a b": "x",
    "meta": {"hint": "h", "gold": "g"},
    "tone": "bad",
    "judge_score": 1,
    "clip": "a.wav",
}


@pytest.mark.parametrize(
    ("prompt", "show", "shown"),
    [
        ('{{ item["a b"] }} {{ meta.hint }} {{ text | trim }}', None, ("a b", "meta.hint", "Text", "clip")),
        ('{{ (item.get("meta") or {}).get("hint") or "" }}', None, ("meta.hint", "clip")),
        ("{{ item.clip }} {{ meta }}", None, ("clip", "meta")),
        ("{# {{ tone }} #}{{ text }}{% raw %}{{ meta }}{% endraw %}", None, ("Text", "clip")),
        ("{% for tone in text %}{{ tone }}{% endfor %}{{ meta.gone or '' }}", None, ("Text", "clip")),
        (None, None, ("Text", "a b", "meta.hint", "clip")),
        ("{{ text }}", ["tone"], ("tone",)),
    ],
)
def test_people_see_what_the_judge_sees_and_no_labels(tmp_path, prompt, show, shown):
    result = judgemeter.label(
        SPEC | {"rubric": {"prompt": prompt}}, [ITEM], rater="me", out=tmp_path, show=show
    )
    assert result.shown == shown


def test_a_queue_of_ids_takes_its_text_from_the_specs_items(tmp_path):
    spec = SPEC | {"items": {"path": save(tmp_path, "items.json", json.dumps(ITEMS))}}
    result = judgemeter.label(
        spec, [{"item_id": "003", "judge": "bad"}], rater="me", out=tmp_path, sheet=True
    )
    (row,) = sheet(result.files["me"])
    assert "Text 3" in row["text"]
    assert "judge" not in row


@pytest.mark.parametrize("rater", [[], ["a", "A"], [" "]])
def test_people_need_names_of_their_own(tmp_path, rater):
    with pytest.raises(InputError, match="--rater"):
        judgemeter.label(SPEC, ITEMS, rater=rater, out=tmp_path)


def test_the_manuals_commands_run(cli, tmp_path):
    save(tmp_path, "items.json", json.dumps(ITEMS))
    save(tmp_path, "run", json.dumps(JUDGED))
    judgemeter.init(tmp_path)
    manual = (Path(__file__).parents[2] / "docs" / "labelling.md").read_text("utf-8")
    said = [cli(*line.split()).stdout for line in re.findall(r"^judgemeter (.*)", manual, re.MULTILINE)]
    assert 'sampled = "stratified"' in said[0]
    assert {path.name for path in (tmp_path / "labelling").iterdir()} == {
        "first.html",
        "second.html",
        "first.csv",
    }
