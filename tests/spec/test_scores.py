import numpy as np
import pytest

from judgemeter.errors import SpecError
from judgemeter.spec.load import load_spec

PASS_FAIL = {"labels": ["pass", "fail"], "range": [0, 1]}


def cut(criterion, scores, rater="j"):
    scale = load_spec({"criteria": {"c": criterion}}).scales["c"]
    return [scale.labels[code] if code >= 0 else None for code in scale.cut(np.array(scores), rater)]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"threshold": 0.7, "flag": ["fail"]}, ["fail", "pass", "pass", None]),
        ({"threshold": 0.7}, ["pass", "fail", "fail", None]),
        ({"threshold": 0.7, "flag": ["fail"], "high": "fail"}, ["pass", "fail", "fail", None]),
        ({"threshold": {"j": 0.8, "k": 0.1}, "high": "pass"}, ["fail", "fail", "pass", None]),
        ({"threshold": {"k": 0.1}}, [None] * 4),
        ({"labels": [1, 2, 3], "threshold": [0.7, 1]}, ["1", "2", "3", None]),
        ({"labels": [1, 2, 3], "threshold": [0.7, 1], "high": 1}, ["3", "2", "1", None]),
    ],
)
def test_a_score_at_or_above_the_threshold_is_high(keys, expected):
    assert cut(PASS_FAIL | keys, [0.69, 0.7, 1, np.nan]) == expected


def test_a_threshold_without_labels_makes_low_and_high():
    assert cut({"range": [0, 10], "threshold": 0}, [0.0]) == ["high"]


@pytest.mark.parametrize(
    ("criterion", "message"),
    [
        ({}, "labels is missing"),
        ({"labels": ["a", "b"], "threshold": 0.5}, "needs the range"),
        ({"range": [1, 0]}, "lowest score to the highest"),
        (PASS_FAIL | {"threshold": 70}, "outside the range"),
        (PASS_FAIL | {"high": "pas"}, 'Did you mean "pass"'),
        (PASS_FAIL | {"labels": [1, 2, 3], "threshold": 0.5}, "need 2 thresholds"),
        (PASS_FAIL | {"labels": [1, 2, 3], "threshold": [0.5, 0.2]}, "must rise"),
        (PASS_FAIL | {"labels": [1, 2, 3], "high": 2}, "an end of the scale"),
        (PASS_FAIL | {"labels": ["a", "b", "c"], "threshold": [0.2, 0.5]}, "have no order"),
        (PASS_FAIL | {"threshold": {"jugde": 0.5}}, '"jugde" is not a judge'),
    ],
)
def test_bad_keys_are_refused(criterion, message):
    with pytest.raises(SpecError, match=message):
        load_spec({"criteria": {"c": criterion}, "judges": {"judge": {"function": "a:b", "version": "1"}}})


@pytest.mark.parametrize("field", ["score", "confidence"])
def test_an_extra_field_may_not_take_a_column_that_is_in_use(field):
    judge = {"function": "a:b", "version": "1"}
    plain = {"rubric": {"extra": [field]}, "criteria": {"c": {"labels": [1, 2]}}, "judges": {"j": judge}}
    assert load_spec(plain).rubric.extra == [field]
    with pytest.raises(SpecError, match="already fills"):
        load_spec(plain | {"criteria": {"c": PASS_FAIL}, "judges": {"j": judge | {"confidence": "stated"}}})
