import csv

import pyarrow as pa
import pytest

from judgemeter.errors import InputError
from judgemeter.tables.formats.write import write_table
from tests.tables.saved import items_of

TABLE = pa.table({"item_id": ["007", "-x"], "label": ["-1", "+"], "rationale": ['a "b",\r\nc', "=SUM(A1)"]})


@pytest.mark.parametrize("name", ["a.parquet", "a.jsonl", "a.jsonl.gz", "a.parquet.gz"])
def test_batches_read_back_whole(tmp_path, name):
    write_table([TABLE.slice(0, 1), TABLE.slice(1)], tmp_path / name)
    assert list(items_of(tmp_path / name).values()) == TABLE.to_pylist()


def test_formulas_in_free_text_are_defused_and_ids_and_labels_are_not(tmp_path):
    write_table([TABLE.slice(0, 1), TABLE.slice(1)], tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(newline="") as stream:
        assert list(csv.reader(stream))[1:] == [["007", "-1", 'a "b",\r\nc'], ["-x", "+", "'=SUM(A1)"]]


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    def batches():
        yield TABLE
        raise KeyboardInterrupt

    path = tmp_path / "a.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_table(batches(), path)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_an_unknown_suffix_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"\.parquet, \.csv or \.jsonl"):
        write_table([TABLE], tmp_path / "a.xlsx")
