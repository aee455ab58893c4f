import pytest

from judgemeter.tables.items.read import read_items
from tests.tables.saved import save

HEAD = "id,answer,tokens\n1,Yes.,3\n2,No.,3\n3,In May.,4\n"


def read(tmp_path, text):
    batches = list(read_items(save(tmp_path, "items.csv", text)))
    return [i for batch in batches for i in batch.ids], [n.code for batch in batches for n in batch.notices]


@pytest.mark.parametrize(
    "rows", ["Total,,10", "TOTAL:,3,10", ",Total,10", "Sum,,10\nAverage,,3.33", "Total,,"]
)
def test_rows_of_totals_are_left_out_with_a_warning(rows, tmp_path):
    assert read(tmp_path, HEAD + rows) == (["1", "2", "3"], ["summary_row"] * len(rows.splitlines()))


@pytest.mark.parametrize("row", ["total,It is nine.,10", "total,42,1", "total,,1\n4,Maybe.,2"])
def test_an_item_called_total_is_kept(row, tmp_path):
    ids, warnings = read(tmp_path, HEAD + row)
    assert (ids[3], warnings) == ("total", [])


def test_totals_are_found_after_a_full_batch_and_in_a_file_without_ids(tmp_path):
    ids, warnings = read(tmp_path, "question,tokens\n" + "Why?,2\n" * 1000 + "Total,2000\n")
    assert (len(ids), warnings) == (1000, ["summary_row"])
