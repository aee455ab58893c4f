"""A panel's verdicts, worked out from a label file and a spec."""

import pytest

import judgemeter
from judgemeter.errors import InputError
from judgemeter.sources.load import load_sources


def rows(*votes):
    return [
        {"item_id": f"i{n}", "rater": judge, "rater_kind": "llm", "label": label}
        for n, own in enumerate(votes)
        for judge, label in zip("abcd", own, strict=False)
    ]


def spec(labels, judges, **panel):
    return {"criteria": {"q": {"labels": labels}}, "panels": {"jury": {"judges": [*judges], **panel}}}


@pytest.mark.parametrize(
    ("labels", "votes", "expected"),
    [
        (["x", "y", "z"], ["x", "y", "x"], "x"),
        (["x", "y", "z"], ["x", "y", "z"], "split"),
        (["x", "y", "z"], ["x", None, None], "split"),
        (["x", "y", "z"], ["x", "x", None], "x"),
        (["x", "y", "z"], ["x", "x", "y", "z"], "split"),
        ([1, 2, 3, 4, 5], [1, 5, 2], "2"),
        ([1, 2, 3, 4, 5], [2, 4, None], "3"),
        ([1, 2, 3, 4, 5], [1, 3, 4, 5], "split"),
        ([1, 2, 3, 4, 5], [4, None, None], "split"),
    ],
)
def test_a_majority_needs_more_than_half_of_all_its_judges(labels, votes, expected):
    table = load_sources(rows(votes), {"spec": spec(labels, "abcd"[: len(votes)])}).labels
    (row,) = (row for row in table.to_pylist() if row["rater"] == "jury")
    assert (row["label"] or row["outcome"]) == expected


def test_a_panel_changes_no_agreement_among_judges():
    votes, own = rows("xxy", "xyy", "yyy", "xxx", "yxy", "xxx"), spec(["x", "y"], "abc")
    with_panel, without = (
        judgemeter.report(votes, spec=own | {"panels": panels}, dawid_skene=True).to_dict()["criteria"]["q"]
        for panels in (own["panels"], {})
    )
    assert with_panel["raters"]["jury"]["counts"] == {"x": 3, "y": 3}
    for section in ("alpha", "pairs", "consensus", "dawid_skene", "disagreements"):
        assert with_panel[section] == without[section]


@pytest.mark.parametrize(
    ("judges", "panel", "remedy"),
    [("ax", {}, 'no judge "x"'), ("ab", {"min_confidence": [0.9, 0]}, "Add a column `confidence`")],
)
def test_labels_that_cannot_make_the_panel_are_refused(judges, panel, remedy):
    with pytest.raises(InputError, match=remedy):
        judgemeter.report(rows("xy", "xx"), spec=spec(["x", "y"], judges, **panel))
