"""Decisions on panels, cascades and fallbacks. Both people give the truth, so the ceiling is 1."""

import pytest

from judgemeter.api.report import report
from tests.analysis.labels import rows, table

TRUTH = ["fail", "pass"] * 200
OTHER = {"pass": "fail", "fail": "pass"}
PEOPLE = table(h1=TRUTH, h2=TRUTH)
JUDGE = {"function": "app:grade", "version": "1"}


def says(wrong=(), blank=(), only=range(400)):
    """A range that starts at an even item and has an even length holds both labels equally."""
    labels = ["" if i in blank else OTHER[label] if i in wrong else label for i, label in enumerate(TRUTH)]
    return [label if i in only else None for i, label in enumerate(labels)]


def decisions(source, **spec):
    criteria = {"verdict": {"labels": ["pass", "fail"], "flag": ["fail"]}}
    return report(source, spec={"criteria": criteria, **spec}, resamples=200).decisions


def with_fallback(main, spare, people=PEOPLE):
    judges = {"main": JUDGE | {"fallback": "spare"}, "spare": JUDGE}
    return decisions(people + table(main=main, spare=spare), judges=judges)


def test_a_majority_is_decided_on_its_own_verdicts():
    # Each judge errs on another fifth of the items, so two of the three are always right.
    judges = {name: says(wrong=range(80 * at, 80 * at + 80)) for at, name in enumerate("abc")}
    found = decisions(PEOPLE + table(**judges), panels={"jury": {"judges": [*judges]}})
    assert [found[name].verdict for name in ("a", "b", "c", "jury")] == ["do_not_use"] * 3 + ["use"]


def test_a_panel_that_is_often_split_is_not_told_to_repeat_its_calls():
    source = PEOPLE + table(a=says(), b=says(wrong=range(120)))
    jury = decisions(source, panels={"jury": {"judges": ["a", "b"]}})["jury"]
    assert jury.verdict == "do_not_use"
    assert "no majority on 30.0% of its items (120 of 400)" in jury.reason
    assert "break the ties" in jury.next_step


def test_a_cascade_is_not_blamed_for_the_items_that_it_leaves_to_people():
    # Both judges are wrong, and unsure, on the first 160 items.
    sure = {"confidence": [0.5] * 160 + [0.99] * 240}
    source = PEOPLE + table(fields=sure, small=says(wrong=range(160)), large=says(wrong=range(160)))
    found = decisions(source, panels={"ladder": {"judges": ["small", "large"], "min_confidence": [0.9, 0.9]}})
    assert (found["small"].verdict, found["ladder"].verdict) == ("do_not_use", "use")
    assert found["ladder"].next_step == "Have people label the 160 items left to them."


def test_an_item_left_to_people_does_not_excuse_failed_calls():
    outcomes = {"outcome": ["failed"] * 60 + ["human_review"] * 2 + ["ok"] * 338}
    source = PEOPLE + rows("judge", says(blank=range(62)), fields=outcomes)
    own = decisions([{"outcome": "ok"} | row for row in source])["judge"]
    # With 60 of 398 wrong, kappa is 1 - 2 * 60 / 398.
    assert (own.verdict, own.code) == ("not_known", "incomplete")
    assert "60 missing verdicts (kappa 0.70 " in own.reason


@pytest.mark.parametrize(
    ("spare", "verdicts"),
    [
        (says(only=range(240)), ("use", "use")),
        (says(only=range(240), wrong=range(120)), ("do_not_use", "do_not_use")),
    ],
    ids=["perfect", "coin"],
)
def test_a_fallback_makes_up_for_missing_verdicts_only_if_it_is_good(spare, verdicts):
    found = with_fallback(says(blank=range(240)), spare)
    assert (found["main"].verdict, found["spare"].verdict) == verdicts


@pytest.mark.parametrize(("took", "verdict"), [(200, "not_known"), (20, "use")])
def test_a_fallback_that_nobody_checked_may_take_only_a_few_items(took, verdict):
    people = table(h1=says(only=range(200, 400)), h2=says(only=range(200, 400)))
    found = with_fallback(says(blank=range(took)), says(only=range(took)), people)
    assert (found["main"].verdict, found["spare"].verdict) == (verdict, "not_known")
    assert "spare" in found["main"].next_step


def test_a_fallback_excuses_only_the_items_that_it_took():
    own = with_fallback(says(blank=range(62)), says(only=range(2)))["main"]
    assert (own.verdict, own.code) == ("not_known", "incomplete")


def test_without_people_a_stricter_fallback_is_named():
    found = with_fallback(says(), ["fail"] * 100, people=[])
    assert (found["main"].code, found["spare"].code) == ("no_labels", "fallback_differs")
