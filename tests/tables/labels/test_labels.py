import json

import pandas as pd
import polars as pl
import pytest

from judgemeter.errors import InputError
from judgemeter.sources.label_files.people import read_humans
from judgemeter.spec.load import load_spec
from judgemeter.tables.formats.files import File
from judgemeter.tables.schema import LABEL_SCHEMA
from tests.tables.saved import FORMS, as_csv, as_dicts, as_xlsx, cells, load, save, warning

LONG = [
    ["item_id", "rater", "rater_kind", "label", "topic"],
    ["007", "expert", "human", "réussi", "café"],
    ["007", "judge", "llm", "raté", "café"],
    ["7", "expert", "human", "raté", "thé"],
    ["7", "judge", "llm", "", "thé"],
]
WIDE = [["item_id", "topic", "expert", "judge"], ["007", "café", "réussi", "raté"], ["7", "thé", "raté", ""]]
EXPECTED = [
    ("007", "expert", "label", "human", 1, "original", "réussi", "ok"),
    ("007", "judge", "label", "llm", 1, "original", "raté", "ok"),
    ("7", "expert", "label", "human", 1, "original", "raté", "ok"),
    ("7", "judge", "label", "llm", 1, "original", None, "failed"),
]


@pytest.fixture(params=[False, True], ids=["small", "large"])
def either_reader(request, monkeypatch):
    """Large files take Arrow's readers, which must agree with the plain ones."""
    monkeypatch.setattr(File, "large", request.param)


def long(tmp_path, *rows, header="item_id,rater,rater_kind,label"):
    return save(tmp_path, "labels.csv", "\n".join([header, *rows]) + "\n")


@pytest.mark.parametrize("rows", [LONG, WIDE], ids=["long", "wide"])
@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_table(tmp_path, either_reader, name, rows):
    dataset = load(save(tmp_path, name, FORMS[name](rows)), human="expert")
    assert dataset.labels.schema == LABEL_SCHEMA
    assert cells(dataset, *LABEL_SCHEMA.names) == EXPECTED
    assert dataset.items.to_pylist() == [
        {"item_id": "007", "topic": "café"},
        {"item_id": "7", "topic": "thé"},
    ]


@pytest.mark.parametrize(
    "make", [list, pd.DataFrame, pl.DataFrame, lambda r: pd.DataFrame(r).astype("category")]
)
def test_tables_in_memory(make):
    assert cells(load(make(as_dicts(LONG))), *LABEL_SCHEMA.names) == EXPECTED


def test_numbers_are_one_label_however_written_and_ordered_by_value(tmp_path):
    dataset = load(save(tmp_path, "a.csv", "item_id;a;b\n1;7;7.0\n2;2,5;10\n3;07;2.50\n"))
    scale = dataset.scales["label"]
    assert (scale.labels, scale.values, scale.weights) == (("2.5", "7", "10"), (2.5, 7, 10), "quadratic")
    assert "--unordered" in warning(dataset, "ordered_assumed")


def test_numbers_from_a_frame_with_gaps_or_a_workbook_have_no_point(tmp_path):
    frame = pd.DataFrame({"id": [1, 2], "a": [3, None], "b": [3, "NA"]})
    book = save(tmp_path, "a.xlsx", as_xlsx([["id", "a", "b"], [1, 3, 3], [2, None, "NA"]]))
    for source in (frame, book):
        assert cells(load(source, human=["a", "b"])) == [("1", "a", "3"), ("1", "b", "3")]


def test_words_are_never_ordered_by_sorting(tmp_path):
    path = long(tmp_path, "1,a,llm,low", "2,a,llm, HIGH ", "3,a,llm,high")
    assert not load(path).scales["label"].ordered
    with pytest.raises(InputError, match="--labels"):
        load(path, ordered=True)
    declared = load(path, labels="Low,Mid,High", ordered=True, flag="high")
    assert (declared.scales["label"].weights, declared.scales["label"].flag) == ("quadratic", ("High",))
    assert declared.labels["label"].to_pylist() == ["Low", "High", "High"]


def test_unordered_numbers_get_no_weights_and_no_warning(tmp_path):
    dataset = load(long(tmp_path, "1,a,llm,1", "2,a,llm,2"), ordered=False)
    assert (dataset.scales["label"].weights, dataset.warnings) == ("none", ())


def test_na_spellings_are_missing_unless_declared(tmp_path):
    path = long(tmp_path, "1,a,human,yes", "2,a,human,N/A", "3,a,human,nan", "4,a,human,no")
    assert load(path).labels["label"].to_pylist() == ["yes", "no"]
    assert load(path, labels="yes,no,n/a").labels["label"].to_pylist() == ["yes", "n/a", "no"]


@pytest.mark.parametrize(
    ("words", "labels"),
    [
        ("none minor", ("minor", "none")),
        ("None Minor", ("Minor", "None")),
        ("None pass", ("pass",)),
        ("none 1", ("1",)),
    ],
)
def test_none_is_a_label_only_among_words_like_it(words, labels):
    rows = [{"id": i, "rater": "a", "label": word} for i, word in enumerate(words.split())]
    assert load(rows).scales["label"].labels == labels


def test_an_llm_off_the_scale_is_unparseable(tmp_path):
    dataset = load(long(tmp_path, "1,a,llm,pass", "2,a,llm,maybe"), labels="pass,fail")
    assert cells(dataset, "label", "outcome", "detail") == [
        ("pass", "ok", None),
        (None, "unparseable", '"maybe" is not on the scale'),
    ]


def test_a_stray_word_does_not_make_numbers_unordered(tmp_path):
    dataset = load(long(tmp_path, *(f"{i},a,llm,{i % 3}" for i in range(9)), "9,a,llm,error"))
    assert dataset.scales["label"].labels == ("0", "1", "2")
    assert dataset.labels["outcome"][-1].as_py() == "unparseable"


def test_a_person_off_the_scale_is_an_error_that_names_the_row(tmp_path, either_reader):
    path = save(tmp_path, "a.csv", "Title\n\nitem_id,rater,label\n1,a,pass\n\n2,a,pas\n")
    with pytest.raises(
        InputError, match=r'a\.csv, row 6: "pas" is not a label of label \(pass, fail\)\. Did you mean "pass"'
    ):
        load(path, labels="pass,fail", human="a")
    lines = [json.dumps({"id": i, "rater": "a", "label": text}) for i, text in enumerate(["pass", "pas"])]
    with pytest.raises(InputError, match="line 3"):
        load(save(tmp_path, "a.jsonl", "\n\n".join(lines)), labels="pass,fail", human="a")


def test_the_same_label_twice_is_one_and_a_label_outranks_a_gap(tmp_path):
    path = long(tmp_path, "1,a,llm,", "1,a,llm,7", "1,a,llm,7.0")
    assert cells(load(path)) == [("1", "a", "7")]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["1,a,llm,pass,,", "2,a,llm,pass,,", "1,a,llm,fail,1,original"], 'row 4: .*"fail".*"pass" at row 2'),
        ([",a,llm,pass,,"], "row 2: there is a label but no item_id"),
        (["1,,llm,pass,,"], "row 2: there is a label but no rater"),
        (["1,a,humn,pass,,"], 'Did you mean "human"'),
        (["1,a,llm,pass,0,"], "Number trials from 1"),
        (["1,a,llm,pass,1,BA"], "original, swapped"),
        (["1,a,llm,pass,,", "2,a,human,pass,,"], "row 3: .*one kind"),
        (['1,a,llm,pass,1,"original', "2,a,llm,pass,1,original"], "row 2: a quote is not closed"),
        ([f"{i},a,llm,word{i},," for i in range(300)], "300 different labels"),
        ([], "holds no labels"),
    ],
)
def test_a_fault_names_its_cause(tmp_path, either_reader, rows, message):
    with pytest.raises(InputError, match=message):
        load(long(tmp_path, *rows, header="item_id,rater,rater_kind,label,trial,order"))


def test_trials_and_orders_are_keys(tmp_path):
    path = long(
        tmp_path, "1,a,x,,", "1,a,y,2.0,", "1,a,z,1,Swapped", header="item_id,rater,label,trial,order"
    )
    assert cells(load(path), "label", "trial", "order") == [
        ("x", 1, "original"),
        ("y", 2, "original"),
        ("z", 1, "swapped"),
    ]


def test_a_stated_outcome_is_kept_and_is_never_a_score(tmp_path):
    header = "item_id,rater,label,outcome,rationale,reply,cost,model_served"
    dataset = load(long(tmp_path, "1,a,pass,ok,Fine.,{},1,m1", "2,a,fail,truncated,,{,1,m2", header=header))
    assert cells(dataset, "label", "outcome") == [("pass", "ok"), (None, "truncated")]
    assert dataset.items.column_names == ["item_id"]
    assert dataset.judges["a"].models_served == ("m1", "m2")
    assert dataset.texts.labels(["1"])["rationale"].to_pylist() == ["Fine."]


def test_nested_fields_are_metadata_and_long_text_stays_behind():
    dataset = load([{"id": 1, "rater": "a", "label": True, "meta": {"topic": "x"}, "text": "t" * 200}])
    assert dataset.items.to_pylist() == [{"item_id": "1", "meta.topic": "x", "len(text)": 200}]
    assert dataset.texts.items(["1"])["text"].to_pylist() == ["t" * 200]
    assert cells(dataset) == [("1", "a", "true")]


def humans(tmp_path, criteria, **files):
    paths = [str(save(tmp_path, f"{name}.csv", as_csv(rows))) for name, rows in files.items()]
    scales = {name: {"labels": ["pass", "fail"]} for name in criteria}
    return read_humans(load_spec({"criteria": scales, "humans": {"path": paths}}))


def test_a_file_that_names_no_rater_or_criterion_takes_its_own_name_and_the_specs(tmp_path):
    dataset = humans(
        tmp_path, ["tone"], first=[["id", "label"], [1, "pass"]], second=[["id", "Tone"], [1, "FAIL"]]
    )
    assert cells(dataset, "rater", "rater_kind", "criterion", "label") == [
        ("first", "human", "tone", "pass"),
        ("second", "human", "tone", "fail"),
    ]


def test_a_row_for_each_person_with_a_column_for_each_criterion(tmp_path):
    dataset = humans(
        tmp_path, ["tone", "safe"], a=[["id", "rater", "tone", "safe"], [1, "x", "pass", "fail"]]
    )
    assert cells(dataset, "criterion", "label") == [("safe", "fail"), ("tone", "pass")]


def test_criteria_must_be_told_apart_and_be_the_specs(tmp_path):
    with pytest.raises(InputError, match="names no criterion"):
        humans(tmp_path, ["tone", "safe"], a=[["id", "rater", "label"], [1, "x", "pass"]])
    with pytest.raises(InputError, match='Did you mean "tone"'):
        humans(tmp_path, ["tone"], a=[["id", "rater", "criterion", "label"], [1, "x", "tones", "pass"]])


def test_a_sheet_not_yet_filled_in_has_no_labels(tmp_path):
    assert humans(tmp_path, ["tone"], a=[["id", "rater", "label"], [1, "x", ""]]).labels.num_rows == 0


def test_pandalm_keeps_the_verdicts_that_are_missing(shared_data):
    rows = cells(load(shared_data / "pandalm" / "labels.csv"), "rater", "outcome")
    assert (rows.count(("gpt-3.5-turbo", "ok")), sum(rater == "gpt-3.5-turbo" for rater, _ in rows)) == (
        974,
        999,
    )
