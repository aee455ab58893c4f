import json
import shutil
from collections import Counter
from pathlib import Path

import pytest

import judgemeter
from judgemeter.errors import InputError
from tests.tables.saved import items_of, load, warning

FIXTURE = Path(__file__).parent.parent / "fixtures" / "sample-1"
ITEMS = [
    {
        "id": f"{i:03}",
        "topic": "rare" if i < 20 else "common",
        "text": f"=Text {i},\r\n ok ",
        "meta": {"n": i / 2},
    }
    for i in range(200)
]
JUDGED = [
    {"item_id": f"{i:03}", "rater": "judge", "label": "fail" if i % 10 == 0 else "pass"} for i in range(200)
]


def drawn(result):
    return {name: (stratum.drawn, stratum.weight) for name, stratum in result.strata.items()}


def test_the_seed_alone_decides_the_draw(tmp_path):
    for name, items, seed in [("a", ITEMS, 1), ("b", ITEMS[::-1], 1), ("c", ITEMS, 2)]:
        judgemeter.sample(items, out=tmp_path / f"{name}.jsonl", size=20, seed=seed)
    first, backwards, other = (set(items_of(tmp_path / f"{name}.jsonl")) for name in "abc")
    assert first == backwards != other


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, {"all": (30, 200 / 30)}),
        ({"by": "topic"}, {"common": (15, 12), "rare": (15, 20 / 15)}),
        ({"by": "topic", "proportional": True}, {"common": (27, 180 / 27), "rare": (3, 20 / 3)}),
        ({"by_label": JUDGED, "share": "fail=40%"}, {"fail": (12, 20 / 12), "pass": (18, 10)}),
        ({"by_label": JUDGED, "share": {"fail": 0.9}}, {"fail": (20, 1), "pass": (10, 18)}),
        ({"by": "meta.n", "bins": "10,50"}, {"<10": (10, 2), "10 to <50": (10, 8), "50+": (10, 10)}),
        ({"by_label": JUDGED[:180]}, {"(none)": (3, 20 / 3), "fail": (14, 18 / 14), "pass": (13, 162 / 13)}),
    ],
)
def test_shares_and_weights(tmp_path, options, expected):
    result = judgemeter.sample(ITEMS, out=tmp_path / "s.jsonl", size=30, **options)
    rows = items_of(tmp_path / "s.jsonl").values()
    assert drawn(result) == expected
    assert Counter(row["sample_stratum"] for row in rows) == {
        name: count for name, (count, _) in expected.items()
    }
    assert sum(row["sample_weight"] for row in rows) == pytest.approx(200)


def test_a_share_spans_crossed_strata(tmp_path):
    result = judgemeter.sample(
        ITEMS, out=tmp_path / "s.csv", size=20, by="topic", by_label=JUDGED, share="fail=.5"
    )
    counts = {name: stratum.drawn for name, stratum in result.strata.items()}
    assert counts == {"common | fail": 9, "common | pass": 9, "rare | fail": 1, "rare | pass": 1}


def test_earlier_samples_and_labels_are_left_out(tmp_path):
    judgemeter.sample(ITEMS, out=tmp_path / "a.csv", size=120)
    result = judgemeter.sample(
        ITEMS, out=tmp_path / "b.csv", size=60, exclude=[tmp_path / "a.csv", JUDGED[:9] * 2]
    )
    earlier = set(items_of(tmp_path / "a.csv")) | {f"{i:03}" for i in range(9)}
    assert earlier.isdisjoint(items_of(tmp_path / "b.csv"))
    assert (result.excluded, result.population) == (len(earlier), 200 - len(earlier))


@pytest.mark.parametrize("name", ["s.jsonl", "s.csv", "s.parquet", "s.csv.gz"])
def test_a_sample_is_an_items_file_that_is_never_replaced(tmp_path, name):
    first = judgemeter.sample(ITEMS, out=tmp_path / name, size=5)
    assert all(row["text"] == ITEMS[int(item)]["text"] for item, row in items_of(tmp_path / name).items())
    assert judgemeter.sample(ITEMS, out=tmp_path / name, size=5) == first
    assert json.loads((tmp_path / f"{name}.design.json").read_text()) == first.to_dict()
    with pytest.raises(InputError, match="never replaced"):
        judgemeter.sample(ITEMS, out=tmp_path / name, size=6)


@pytest.mark.parametrize(
    "edit",
    [
        lambda lines: lines[1:],
        lambda lines: [*lines, '{"item_id": "new"}'],
        lambda lines: [lines[0].replace("Text", "Test"), *lines[1:]],
        lambda lines: [lines[0].replace('"sample_weight":', '"sample_weight":1'), *lines[1:]],
    ],
)
def test_an_edit_is_noticed_before_the_first_item_is_given(tmp_path, edit):
    lines = (FIXTURE / "sample.jsonl").read_text().splitlines()
    (tmp_path / "s.jsonl").write_text("\n".join(edit(lines)))
    with pytest.raises(InputError, match="frozen sample and was edited"):
        items_of(tmp_path / "s.jsonl")


def test_format_1_still_reads_and_is_drawn_again_alike(tmp_path):
    shutil.copy(FIXTURE / "sample.jsonl", tmp_path)
    result = judgemeter.sample(ITEMS, out=tmp_path / "sample.jsonl", size=4, by="topic")
    assert result.to_dict() | {"path": "sample.jsonl"} == json.loads(
        (FIXTURE / "sample.jsonl.design.json").read_text()
    )
    weights = load(FIXTURE / "labels.csv").items["sample_weight"].to_pylist()
    assert sorted(weights) == ["10", "10", "90", "90"]


def test_changed_weights_and_missing_items_are_noticed_in_labels():
    rows = [row | {"rater": "me", "label": "x"} for row in items_of(FIXTURE / "sample.jsonl").values()]
    assert load(rows, human="me").warnings == ()
    assert "3 items of a sample of 4" in warning(load(rows[1:]), "sample_incomplete")
    assert "1 items" in warning(load([rows[0] | {"sample_weight": 3}, *rows[1:]]), "sample_edited")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": 201}, "200 items to draw from"),
        ({"by": "topik"}, 'Did you mean "topic"'),
        ({"by": "id"}, "200 strata"),
        ({"by": "topic", "share": "rar=0.4"}, 'Did you mean "rare"'),
        ({"by": "topic", "share": "rare=40"}, "above 0"),
        ({"by": "topic", "share": ["rare=0.8", "common=0.8"]}, "160%"),
        ({"by": "topic", "bins": "1"}, "needs numbers"),
        ({"bins": "1"}, "need strata"),
        ({"by_label": [*JUDGED, JUDGED[0] | {"rater": "other"}]}, "--rater"),
        ({"by_label": [JUDGED[7] | {"item_id": "7"}]}, "leading zeros"),
    ],
)
def test_a_wrong_design_is_refused_and_writes_nothing(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        judgemeter.sample(ITEMS, out=tmp_path / "s.jsonl", **{"size": 10} | options)
    assert list(tmp_path.iterdir()) == []


def test_a_sample_of_a_sample_stands_for_the_whole_and_is_not_mixed_with_it_silently(tmp_path):
    judgemeter.sample(FIXTURE / "sample.jsonl", out=tmp_path / "s.jsonl", size=2, by="topic")
    rows = [row | {"rater": "me", "label": "good"} for row in items_of(tmp_path / "s.jsonl").values()]
    assert sorted(row["sample_weight"] for row in rows) == [20, 180]
    assert "different samples" in warning(load(FIXTURE / "labels.csv", rows), "samples_overlap")
