import pytest

from judgemeter.errors import InputError
from judgemeter.sources.load import load_sources
from tests.tables.saved import cells, load, warning

N = 24


def table(**columns):
    """Each column repeats its values."""
    return [
        {"item_id": f"i{i}"} | {n: values[i % len(values)] for n, values in columns.items()} for i in range(N)
    ]


def raters(dataset):
    return sorted(set(cells(dataset, "rater", "criterion")))


DESCRIBING = {
    "body": [f"A text of some length, number {i}, which no rater would choose as a label." for i in range(N)],
    "app": ["mail", "chat", "docs"],
    "turn": [1, 2],
    "chars": list(range(300, 300 + N)),
    "sample_weight": [1, 2],
    "similarity": [i / 97 for i in range(N)],
}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (["pass", "fail"], ["PASS"]),
        ([1, 2], [4, 5]),
        ([0, 50, 100], [35, 80]),
        (["a", "b"], [*"abababa", "error"]),
    ],
)
def test_raters_are_the_columns_that_share_a_vocabulary(first, second):
    dataset = load(table(first=first, **DESCRIBING, second=second))
    assert raters(dataset) == [("first", "label"), ("second", "label")]
    assert dataset.items.column_names == ["item_id", *DESCRIBING]
    assert dataset.design.sample_weight == "sample_weight"
    assert "read first, second as labels, and body, app" in warning(dataset, "columns_assumed")


def test_a_declared_scale_picks_the_columns():
    dataset = load(table(a=["x", "y"], b=["x"], c=["up", "down"], d=["up"], e=["up"]), labels="x,y")
    assert raters(dataset) == [("a", "label"), ("b", "label")]


def test_a_column_with_the_raters_words_is_one_whatever_its_name():
    dataset = load(table(human=["pass", "fail"], new_prompt=["fail"], majority=["fail"]), human="human")
    assert raters(dataset) == [("human", "label"), ("new_prompt", "label")]


def test_a_stratum_is_never_a_rater():
    assert raters(load(table(a=[1, 2], b=[2, 3], level=[1, 3]), stratum="level")) == [
        ("a", "label"),
        ("b", "label"),
    ]


def test_two_vocabularies_are_ambiguous():
    with pytest.raises(
        InputError, match=r"(?s)not clear which columns are raters: a, b; or c, d\..*--column"
    ):
        load(table(a=["x", "y"], b=["x"], c=[1, 2], d=[2]))


def test_column_says_which_and_the_rest_is_metadata():
    rows = table(a=["x", "y"], b=["x"], c=[1, 2], d=[2])
    dataset = load(rows, column=["a=me:tone", "b=llama3:8b:tone", "c=me:size"], human="me")
    assert raters(dataset) == [("llama3:8b", "tone"), ("me", "size"), ("me", "tone")]
    assert dataset.items.column_names == ["item_id", "d"]
    with pytest.raises(InputError, match='no label file has a column "e"'):
        load(rows, column=["a=me:tone", "e=you:tone"])


def test_a_colon_names_a_criterion_unless_it_is_part_of_a_model_name():
    assert raters(load(table(**{"a:tone": ["x"], "b:tone": ["y"]}))) == [("a", "tone"), ("b", "tone")]
    assert raters(load(table(**{"llama:8b": ["x"], "qwen:8b": ["x"]}))) == [
        ("llama:8b", "label"),
        ("qwen:8b", "label"),
    ]


def test_the_specs_criteria_are_found_in_headers():
    spec = {"criteria": {"tone": {"labels": ["x", "y"]}, "size": {"labels": [1, 2]}}}
    dataset = load(table(a_tone=["x"], tone_b=["y"], **{"Size (a)": [1]}), spec=spec)
    assert raters(dataset) == [("a", "size"), ("a", "tone"), ("b", "tone")]


def test_continuous_columns_alone_are_raters_of_scores():
    labels = load(table(a=DESCRIBING["similarity"], b=DESCRIBING["similarity"])).labels
    assert labels["score"].to_pylist() == pytest.approx(2 * [*map(float, DESCRIBING["similarity"])])
    assert labels["label"].null_count == len(labels)


def test_without_an_id_column_rows_are_numbered():
    dataset = load([{"a": "x", "b": "x"}, {"a": "y", "b": "x"}])
    assert dataset.items["item_id"].to_pylist() == ["1", "2"]
    assert "row numbers" in warning(dataset, "id_assumed")
    assert "--human" in warning(dataset, "kind_assumed")


def test_a_row_of_totals_is_left_out():
    dataset = load([*table(a=[1, 2], b=[2]), {"item_id": "Total", "a": 36, "b": 48}])
    assert dataset.scales["label"].labels == ("1", "2")
    assert "Total" in warning(dataset, "summary_row")


def test_two_raters_who_never_agree_are_still_raters():
    assert raters(load(table(a=["pass"], b=["fail"]))) == [("a", "label"), ("b", "label")]


def test_a_column_named_rater_may_hold_one_raters_labels():
    cells = {"item_id": ["1", "2", "3"], "rater": ["pass", "fail", "fail"], "judge": ["pass", "pass", "fail"]}
    labels = load_sources([cells]).labels
    assert labels["rater"].to_pylist() == ["rater"] * 3 + ["judge"] * 3
    assert labels["label"].to_pylist() == cells["rater"] + cells["judge"]
