"""Two files are joined end to end, so that the second header stands among the rows."""

import io

import pandas as pd
import pytest

from judgemeter.errors import InputError, SeveralReadings
from tests.tables.saved import cells, load, save

FIRST = "id,rater,label\na,ann,pass\nb,ann,fail\n"
SECONDS = {
    "recased": "ID,Rater,Label\na,bob,fail\n",
    "marked and quoted": '\ufeff"id","rater","label"\na,bob,fail\n',
    "spaced": "id, rater, label \na,bob,fail\n",
    "reordered": "id,label,rater\na,fail,bob\n",
}
EXPECTED = [("a", "ann", "pass"), ("a", "bob", "fail"), ("b", "ann", "fail")]


def labels(source):
    return sorted(cells(load(source), "item_id", "rater", "label"))


@pytest.mark.parametrize("second", SECONDS)
def test_a_repeated_header_is_no_row(second, tmp_path):
    assert labels(save(tmp_path, "a.csv", FIRST + SECONDS[second])) == EXPECTED


@pytest.mark.parametrize("second", ["recased", "reordered"])
def test_in_a_file_that_arrow_reads(second, tmp_path, monkeypatch):
    monkeypatch.setattr("judgemeter.tables.formats.files.File.large", True)
    assert labels(save(tmp_path, "a.csv", FIRST + SECONDS[second])) == EXPECTED


def test_beside_an_index_column(tmp_path):
    text = "".join(pd.read_csv(io.StringIO(part)).to_csv() for part in (FIRST, SECONDS["recased"]))
    assert labels(save(tmp_path, "a.csv", text)) == EXPECTED


def test_in_a_data_frame():
    assert labels(pd.read_csv(io.StringIO(FIRST + SECONDS["recased"]))) == EXPECTED
    with pytest.raises(InputError, match="row 3 repeats the header in another order"):
        load(pd.read_csv(io.StringIO(FIRST + SECONDS["reordered"])))


def test_labels_that_spell_two_short_headers_stay(tmp_path):
    assert len(labels(save(tmp_path, "a.csv", "A,B\na,b\nb,a\nb,b\n"))) == 6


def test_two_spellings_of_the_label_column_are_asked_about(tmp_path):
    rows = "a,ann,pass,fail\nb,ann,fail,fail\nc,ann,pass,pass\n"
    path = save(tmp_path, "a.csv", "id,rater,label,Label\n" + rows)
    with pytest.raises(SeveralReadings, match="--label-column Label"):
        load(path)
    assert [label for (label,) in cells(load(path, label_column="Label"), "label")] == [
        "fail",
        "fail",
        "pass",
    ]
