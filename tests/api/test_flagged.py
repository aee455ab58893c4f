import pytest

from judgemeter import export
from judgemeter.errors import InputError
from judgemeter.tables.items.read import read_items
from tests.analysis.labels import table

F, P = "fail", "pass"
LABELS = table(x=[P, F, F, F, F], y=[P, P, F, F, None], z=[P, P, P, F, F])
ITEMS = [{"item_id": f"i{i}", "text": f"text {i}", "sample_weight": 2} for i in range(5)]


def written(path):
    return [row for batch in read_items(path) for row in batch.rows]


@pytest.mark.parametrize(
    ("choice", "ids"),
    [
        ({"at_least": 1}, [1, 2, 3]),
        ({"at_least": 3}, [3]),
        ({"disputed": True}, [1, 2]),
        ({"disputed": True, "at_least": 2}, [2]),
        ({"at_least": 2, "rater": ["x", "z"]}, [3, 4]),
    ],
)
def test_the_chosen_items_are_written_with_their_text_and_no_verdict_or_weight(tmp_path, choice, ids):
    result = export(LABELS, tmp_path / "queue.jsonl", flag=F, items=ITEMS, **choice)
    assert result.rows == len(ids)
    assert written(tmp_path / "queue.jsonl") == [{"item_id": f"i{i}", "text": f"text {i}"} for i in ids]


def test_the_widest_dispute_comes_first_and_scores_within_the_tolerance_are_none(tmp_path):
    spec = {"criteria": {"band": {"labels": [1, 2, 3, 4, 5], "tolerance": 1}}}
    export(table(x=[1, 1, 1], y=[3, 2, 5]), tmp_path / "queue.csv", disputed=True, spec=spec)
    assert [row["item_id"] for row in written(tmp_path / "queue.csv")] == ["i2", "i0"]


def test_no_dispute_writes_an_empty_file(tmp_path):
    assert export(table(x=[F, P], y=[F, P]), tmp_path / "queue.csv", disputed=True).rows == 0
    assert written(tmp_path / "queue.csv") == []


@pytest.mark.parametrize(
    ("choice", "message"),
    [({"at_least": 1}, "--flag"), ({"at_least": 4, "flag": F}, "Give 1 to 3")],
)
def test_a_choice_that_means_nothing_is_refused(tmp_path, choice, message):
    with pytest.raises(InputError, match=message):
        export(LABELS, tmp_path / "queue.jsonl", **choice)


def test_a_source_is_never_overwritten(tmp_path):
    source = tmp_path / "labels.csv"
    source.write_text("item_id,x,y\n1,a,b\n")
    with pytest.raises(InputError, match="would be overwritten"):
        export(source, source, disputed=True)
    assert source.read_text() == "item_id,x,y\n1,a,b\n"
