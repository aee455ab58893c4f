import numpy as np
from numpy.testing import assert_array_equal

from judgemeter.spec.scale import NO_LABEL, Scale

NAN = np.nan
STARS = Scale(("1", "2", "5"), ordered=True, weights="quadratic", tolerance=1)
GRADES = Scale(("bad", "good", "n/a"), ordered=True, not_applicable="n/a")
VERDICT = Scale(("pass", "fail", "unsure"), flag=("fail",))


def codes(*rows):
    return np.array(rows, np.int16)


def test_every_label_is_a_float_and_a_missing_one_is_nan():
    assert_array_equal(STARS.scores(codes(2, 0, -1, -3)), [5, 1, NAN, NAN])
    assert_array_equal(VERDICT.scores(codes(2, 0)), [2, 0])
    assert (STARS.ends, STARS.span, STARS.step) == ((1, 5), 4, 1)


def test_a_grade_is_the_score_or_else_the_flag():
    assert_array_equal(GRADES.grades(codes(0, 1, 2, -1)), [0, 1, NAN, NAN])
    assert_array_equal(VERDICT.grades(codes(0, 1, 2, -1)), [0, 1, 0, NAN])


def test_distance_follows_the_values_only_on_an_ordered_scale():
    assert_array_equal(STARS.distances[0], [0, 1, 4])
    assert_array_equal(STARS.penalties[0], [0, 1, 16])
    assert_array_equal(STARS.with_order(False).distances[0], [0, 1, 1])
    assert_array_equal(STARS.within_tolerance(STARS.spread(codes([0, 1, -1], [0, 1, 2]))), [True, False])


def test_an_ordered_average_rounds_a_half_toward_the_first_vote():
    assert_array_equal(STARS.average(codes([0, 1], [1, 0], [0, 2], [-1, 2])), [0, 1, 1, 2])


def test_a_drawn_vote_is_the_tie_label_or_no_label():
    votes = codes([0, 1], [0, 2], [1, 1])
    assert_array_equal(Scale(("A", "B", "tie")).average(votes), [2, 0, 1])
    assert_array_equal(VERDICT.average(votes), [NO_LABEL, NO_LABEL, 1])


def test_not_applicable_has_no_value_and_needs_a_majority_of_the_votes():
    scale = Scale(("1", "n/a", "2", "5"), ordered=True, not_applicable="n/a")
    assert_array_equal(scale.values, [1, NAN, 2, 5])
    assert (scale.ends, scale.step, scale.has_mean) == ((1, 5), 1, True)
    assert_array_equal(scale.average(codes([3, 1, 3], [1, 1, 0], [1, 2, -1])), [3, 1, 2])


def test_a_word_like_none_is_a_tie_only_between_two_responses():
    drawn = codes([1, 2])
    for labels in (("none", "minor", "major"), ("same", "better", "worse"), ("none", "A", "B", "C")):
        assert_array_equal(Scale(labels).average(drawn), [NO_LABEL])
    assert_array_equal(
        Scale(("none", "type A", "type B"), flag=("type A", "type B")).average(drawn), [NO_LABEL]
    )
    assert_array_equal(Scale(("neither", "A", "B")).average(drawn), [0])
    assert_array_equal(Scale(("same", "old", "new")).average(drawn, pairwise=True), [0])
