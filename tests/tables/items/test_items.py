import json

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from judgemeter.errors import InputError
from judgemeter.tables.items.metadata import MetadataBuilder
from judgemeter.tables.items.read import field_of, read_items
from tests.tables.saved import FORMS, as_csv, as_dicts, as_xlsx, items_of, save

ROWS = [
    ["item_id", "question", "answer"],
    ["007", "Café, or tea?", '  He said "yes";\nthen {{ left }}. '],
    ["7", "Größe der Tür?", "NA"],
    ["7.0", "Où est la gare ?", "=1,50"],
]


@pytest.mark.parametrize("name", FORMS)
def test_ids_and_text_come_through_unchanged(tmp_path, name):
    items = items_of(save(tmp_path, name, FORMS[name](ROWS)))
    assert [[item, row["question"], row["answer"]] for item, row in items.items()] == ROWS[1:]
    assert all(len(row) == 3 for row in items.values())


@pytest.mark.parametrize(
    "make",
    [
        list,
        iter,
        pa.Table.from_pylist,
        pd.DataFrame,
        pl.DataFrame,
        lambda r: pd.DataFrame(r).set_index("item_id"),
    ],
)
def test_tables_in_memory(make):
    assert list(items_of(make(as_dicts(ROWS))).values()) == as_dicts(ROWS)


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Это проверка того, как читается русский текст в старой кодировке."),
        ("cp932", "これは古い文字コードで保存された日本語の文章です。正しく読めますか。"),
        ("cp1252", "It\u2019s \u201cfine\u201d \u2013 costs 5 €, naïve café."),
    ],
)
def test_a_legacy_encoding_is_recognised_and_named(tmp_path, encoding, text):
    (batch,) = read_items(save(tmp_path, "a.csv", as_csv([["id", "text"], [1, text]]).encode(encoding)))
    assert batch.rows[0]["text"] == text
    assert encoding in batch.notices[0].message


def test_a_bad_byte_in_utf8_is_an_error_and_not_another_encoding(tmp_path):
    path = save(tmp_path, "a.csv", "id,text\n1,é è à\n2,".encode() + b"\xff\n")
    with pytest.raises(InputError, match="line 3"):
        items_of(path)


def test_ids_come_from_item_id_then_id_then_the_row_number():
    assert list(items_of([{"id": 1, "item_id": "a"}])) == ["a"]
    assert list(items_of([{"id": 5}, {"id": 6.0}])) == ["5", "6"]
    assert list(items_of([{"text": "x"}, {"text": "y"}])) == ["1", "2"]
    assert list(items_of([{"meta": {"key": "k"}}], "meta.key")) == ["k"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"id":1}\n\n{"id":2}\n{"id":"1"}\n', r'line 4: the id "1" is also at .*line 1\.'),
        ("a.csv", "id,text\n1,a\n,b\n", "row 3: id is blank"),
        ("a.jsonl", '{"id":1}\n{"id":2\n', "line 2: this is not valid JSON"),
        ("a.jsonl", '{"id":1}\n"text"\n', "line 2: this is not an object"),
        ("a.jsonl", '{"id":123456789012345678901234567890}\n', "cannot be read exactly"),
        ("a.csv", 'id,text\n1,"open\n2,b\n', "row 2: a quote is not closed"),
        ("a.csv", "id,text\n1,a\n2,b,c\n", "row 3: the header has 2 columns and this row has 3"),
        ("a.csv", "id,text,text\n1,a,b\n", 'two columns are named "text"'),
        ("a.csv", "%PDF-1.7", "is a PDF"),
        ("a.xlsx", as_xlsx(ROWS, ROWS), "several sheets"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_a_fault_names_its_place(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        items_of(save(tmp_path, name, content))


def test_a_wrong_path_or_id_field_gets_a_suggestion(tmp_path):
    path = save(tmp_path, "items.csv", "question_id,text\n1,a\n")
    with pytest.raises(InputError, match=r'Did you mean "items\.csv"'):
        items_of(tmp_path / "item.csv")
    with pytest.raises(InputError, match='Did you mean "question_id"'):
        items_of(path, "questionid")


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_an_empty_file_has_no_batches(tmp_path, name):
    assert list(read_items(save(tmp_path, name, ""))) == []


def test_what_python_writes_beyond_strict_json_is_read(tmp_path):
    path = save(tmp_path, "a.jsonl", json.dumps({"id": 1, "score": float("nan"), "text": "cut \ud83d"}))
    assert items_of(path)["1"] == {"id": 1, "score": None, "text": "cut \ufffd"}


def test_quotes_in_an_unquoted_tsv_are_text(tmp_path):
    assert items_of(save(tmp_path, "a.tsv", 'id\ttext\n1\t"No," he said\n'))["1"]["text"] == '"No," he said'


def test_one_column_is_not_split(tmp_path):
    items = items_of(save(tmp_path, "a.csv", 'text\n"a, b"\nc; d\ne\n'))
    assert [row["text"] for row in items.values()] == ["a, b", "c; d", "e"]


def test_fields_are_found_whatever_their_case():
    assert items_of([{"Model Answer": "x"}], fields=["model_answer"])["1"]["model_answer"] == "x"
    assert field_of({"a": {"b": 2}}, "a.b") == 2
    assert field_of({"a": 1}, "a.b") is None


@pytest.mark.parametrize("name", ["plain.csv", "lines.jsonl", "table.parquet"])
def test_large_items_come_in_small_batches(tmp_path, name):
    rows = [["id", "text"], *([str(i), "x" * 1_000_000] for i in range(20))]
    sizes = [len(batch.ids) for batch in read_items(save(tmp_path, name, FORMS[name](rows)))]
    assert sum(sizes) == 20
    assert max(sizes) <= 8


def test_metadata_keeps_short_fields_and_the_length_of_long_ones():
    rows = [{"id": i, "text": "short", "thread": "t" * 200, "meta": {"turn": 2.0}} for i in range(1001)]
    rows[-1] |= {"text": "é" * 121, "late": True}
    builder = MetadataBuilder(keep=["thread"])
    for batch in read_items(rows):
        builder.add(batch)
    first, *_, last = builder.finish().to_pylist()
    assert first == {
        "item_id": "0",
        "thread": "t" * 200,
        "id": "0",
        "len(text)": 5,
        "meta.turn": "2",
        "late": None,
    }
    assert (last["len(text)"], last["late"]) == (121, "true")


def test_a_row_cut_short_has_absent_cells_and_not_empty_ones(tmp_path):
    items = items_of(save(tmp_path, "a.csv", "id,question,answer\n1,Why?,\n2,Wh"))
    assert [row["answer"] for row in items.values()] == ["", None]
