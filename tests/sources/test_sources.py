import numpy as np
import pytest

import judgemeter
from judgemeter.errors import InputError
from judgemeter.sources.load import load_each
from judgemeter.sources.options import SourceOptions
from judgemeter.tables.schema import LABEL_SCHEMA
from tests.tables.saved import as_csv, cells, load, save, warning


def labels(rater, by_item, **more):
    return [{"item_id": item, "rater": rater, "label": label, **more} for item, label in by_item.items()]


def test_stacked_files_share_one_inferred_scale_and_one_criterion():
    dataset = load(labels("a", {"1": "7.0"}, criterion="tone"), labels("b", {"1": "7", "2": "10"}))
    assert {name: scale.labels for name, scale in dataset.scales.items()} == {"tone": ("7", "10")}
    assert cells(dataset) == [("1", "a", "7"), ("1", "b", "7"), ("2", "b", "10")]


def test_a_label_may_be_in_two_sources_only_if_it_is_the_same():
    assert cells(load(labels("a", {"1": "x"}), labels("a", {"1": "x", "2": "y"}))) == [
        ("1", "a", "x"),
        ("2", "a", "y"),
    ]
    with pytest.raises(InputError, match=r'"x" for label .* but "y"'):
        load(labels("a", {"1": "x"}), labels("a", {"1": "y"}))


def test_each_source_alone_is_on_the_same_scale_and_has_the_others_metadata():
    old, new = load_each(
        [labels("a", {"1": "x"}, topic="t"), labels("a", {"1": "y"})], SourceOptions(stratum="topic")
    )
    assert old.scales == new.scales
    assert (cells(new), new.items["topic"].to_pylist()) == ([("1", "a", "y")], ["t"])


@pytest.mark.parametrize(
    ("typed", "hint"), [("7", "leading zeros"), ("007.0", 'a trailing ".0"'), ("7.0", "zeros and")]
)
def test_unmatched_ids_are_counted_with_a_hint(typed, hint):
    dataset = load(
        labels("judge", dict.fromkeys(["007", "a", "b"], "x")), labels("me", {typed: "x", "a": "x"})
    )
    message = warning(dataset, "unmatched_ids")
    assert message.startswith("1 of 2 item ids")
    assert hint in message


def test_a_labelled_subset_and_the_parts_of_one_rater_are_not_unmatched():
    parts = labels("judge", {"1": "x", "2": "x"}), labels("judge", {"3": "x"}), labels("me", {"3": "x"})
    assert "unmatched_ids" not in [notice.code for notice in load(*parts).warnings]


def test_an_items_file_gives_metadata_and_text():
    items = [{"id": i, "Topic": "t", "thread": "x" * 200 + str(i)} for i in (1, 2)]
    dataset = load(labels("a", {"1": "x", "3": "x"}), items=items, stratum="topic", cluster="thread")
    assert dataset.items["topic"].to_pylist() == ["t", None]
    assert dataset.texts.items(["1"])["thread"].to_pylist() == ["x" * 200 + "1"]
    assert "1 of 2 item ids in the labels" in warning(dataset, "unmatched_ids")


def test_a_long_field_of_the_label_file_can_be_the_cluster():
    assert (
        load(labels("a", {"1": "x"}, thread="t" * 200), cluster="thread").items["thread"][0].as_py()
        == "t" * 200
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"human": "expret"}, 'Did you mean "expert"'),
        ({"stratum": "topik"}, 'Did you mean "topic"'),
        ({"flag": "fial"}, 'Did you mean "fail"'),
        ({"labels": "fail"}, "two or more"),
        ({"labels": "fail,FAIL"}, "--labels: labels holds both"),
        ({"labels": "yes,no"}, "none of yes, no occurs"),
        ({"sampled": "often"}, "by_hand"),
        ({"sample_weight": "topic"}, "above zero"),
    ],
)
def test_a_wrong_option_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        load(labels("expert", {"1": "fail"}, topic="t"), **options)


def grade(item):
    if item["text"] == "broken":
        raise ValueError("=no")
    return {"tone": "?" if item["text"] == "odd" else item["text"]}


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    folder = tmp_path_factory.mktemp("judged")
    rows = [
        ["item_id", "text", "topic"],
        ["007", "n/a", "a"],
        ["7", "-bad", "a"],
        ["8", "odd", "b"],
        ["9", "broken", "b"],
    ]
    spec = {
        "items": {"path": save(folder, "items.csv", as_csv(rows))},
        "criteria": {"tone": {"labels": ["good", "-bad", "n/a"], "flag": ["-bad"]}},
        "judges": {"rule": {"function": "tests.sources.test_sources:grade", "version": "1"}},
        "humans": {"path": save(folder, "first.csv", "item_id,label\n7,good\n")},
    }
    judgemeter.run(spec, out=folder / "run")
    return folder / "run", spec


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.parquet"])
def test_an_export_reads_back_to_the_same_labels_and_outcomes(judged, tmp_path, name):
    judgemeter.export(judged[0], tmp_path / name)
    exported = load(tmp_path / name)
    assert cells(exported, *LABEL_SCHEMA.names) == cells(load(judged[0]), *LABEL_SCHEMA.names)
    assert len(set(exported.labels["outcome"].to_pylist())) == 3
    assert exported.items.column_names == ["item_id"]


def test_a_label_file_beside_a_run_takes_its_criterion_and_scale(judged):
    dataset = load(judged[0], labels("second", {"7": "GOOD"}), human="second", stratum="topic")
    assert ("second", "tone", "good") in cells(dataset, "rater", "criterion", "label")
    assert dataset.scales["tone"].flag == ("-bad",)


def test_a_specs_people_take_the_place_of_the_runs_copy(judged, tmp_path):
    run, spec = judged
    dataset = load(
        run, spec=spec | {"humans": {"path": save(tmp_path, "second.csv", "item_id,label\n7,n/a\n")}}
    )
    assert set(dataset.labels["rater"].to_pylist()) == {"rule", "second"}


def test_labels_put_a_run_on_another_scale(judged):
    dataset = load(judged[0], labels=["good", "-bad"], ordered=True)
    assert dataset.scales["tone"].weights == "quadratic"
    assert ("007", None, "unparseable") in cells(dataset, "item_id", "label", "outcome")


def test_people_who_labelled_items_that_no_judge_has_are_told():
    dataset = load(labels("judge", {"1": "x"}), labels("me", {"1": "x", "2": "x"}), human="me")
    assert warning(dataset, "unmatched_ids").startswith("1 of 2")


def test_a_stated_kind_outranks_the_option():
    dataset = load(labels("a", {"1": "x"}, rater_kind="llm"), human="a")
    assert cells(dataset, "rater_kind") == [("llm",)]
    assert "stays an LLM" in warning(dataset, "kind_kept")


def test_a_dict_of_numpy_columns_is_one_table_and_its_nan_is_no_label():
    columns = {"item_id": np.arange(3), "a": np.array(["x", "y", np.nan]), "b": np.array(["x", "y", "y"])}
    (found,) = judgemeter.report(columns, resamples=100).criteria.values()
    assert found.labels == ("x", "y")
    assert {name: rater.scored for name, rater in found.raters.items()} == {"a": 2, "b": 3}
