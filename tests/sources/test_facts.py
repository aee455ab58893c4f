"""A dataset records what was read and assumed, and its warnings come from those facts."""

from dataclasses import replace

import judgemeter
from judgemeter.sources.load import load_sources
from judgemeter.tables.facts import ItemsMissing, KindsAssumed, ScaleAssumed, SourceReading

LONG = [{"item_id": n, "rater": rater, "criterion": "tone", "label": "ok"} for n in "xy" for rater in "ab"]


def test_a_wide_file_records_each_assumption(tmp_path):
    file = tmp_path / "wide.csv"
    file.write_text("uid,topic,ann,gpt\na,tax,1,2\nb,law,2,NA\nc,tax,3,3\nTotal,,6,5\n")
    dataset = load_sources(file)
    assert dataset.facts == (
        SourceReading(
            str(file),
            raters=("ann", "gpt"),
            criteria=("label",),
            id_column="uid",
            label_columns=("ann", "gpt"),
            other_columns=("topic",),
            id_assumed=True,
            columns_assumed=True,
            summary_rows=((f"{file}, row 5", "Total"),),
        ),
        KindsAssumed(("ann", "gpt")),
        ScaleAssumed("label", ("1", "2", "3"), True, read_as_missing=("NA",), words_among_numbers=()),
    )
    codes = "id_assumed columns_assumed summary_row kind_assumed missing_assumed ordered_assumed"
    assert [notice.code for notice in dataset.warnings] == codes.split()
    assert replace(dataset, facts=()).warnings == ()


def test_each_source_has_its_own_reading(tmp_path):
    file = tmp_path / "ann.csv"
    file.write_text("item_id,label\nx,ok\ny,bad\n")
    first, second = load_sources([LONG, file], {"human": "ann"}).facts_of(SourceReading)
    assert (first.raters, first.rater_column, first.criterion_column) == (("a", "b"), "rater", "criterion")
    assert (second.name, second.raters, second.criteria) == (str(file), ("ann",), ("tone",))


def test_a_run_is_recorded_as_one_source(tmp_path):
    (tmp_path / "graders.py").write_text("def grade(item):\n    return {'tone': 'ok'}\n")
    (tmp_path / "spec.toml").write_text(
        '[criteria.tone]\nlabels = ["ok", "bad"]\n[judges.code]\nfunction = "graders:grade"\nversion = "1"\n'
    )
    judgemeter.run(tmp_path / "spec.toml", tmp_path / "run", items=[{"id": "x"}])
    (reading,) = load_sources(tmp_path / "run").facts_of(SourceReading)
    assert reading == SourceReading(str(tmp_path / "run"), "judgemeter", ("code",), ("tone",))


def test_what_a_spec_leaves_out_is_recorded(tmp_path):
    spec = {"items": {"path": str(tmp_path / "gone.csv")}, "criteria": {"tone": {"labels": ["ok", "bad"]}}}
    dataset = load_sources([*LONG, LONG[0] | {"criterion": "facts"}], {"spec": spec})
    (reading,) = dataset.facts_of(SourceReading)
    assert (reading.criteria, reading.criteria_left_out) == (("tone",), ("facts",))
    assert dataset.facts_of(ItemsMissing) == [ItemsMissing(str(tmp_path / "gone.csv"))]
