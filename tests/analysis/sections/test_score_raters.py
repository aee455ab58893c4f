import numpy as np
import pytest
from scipy.stats import ttest_1samp

import judgemeter
from judgemeter.errors import InputError

DRAW = np.random.default_rng(1)
STARS = DRAW.integers(1, 6, 300)
FIRST, SECOND = ((STARS * 15 + DRAW.random((2, 300)) * 20).round(3) for _ in "ab")
FEW = {"resamples": 200}


def rows(rater, values, kind="llm", trial=1):
    return [
        {"item_id": f"i{at}", "rater": rater, "rater_kind": kind, "trial": trial, "label": str(value)}
        for at, value in enumerate(values)
    ]


def trials(scores, rater="judge"):
    return [*rows(rater, scores[0]), *rows(rater, scores[1], trial=2)]


PEOPLE = rows("ann", STARS[:100], "human")


def test_a_rater_of_scores_is_counted_averaged_and_corrected(tmp_path):
    report = judgemeter.report(
        PEOPLE + trials(FIRST), sampled="random", full=True, html=tmp_path / "r.html", **FEW
    )
    part = report.criteria["label"]
    judge, corrected = part.raters["judge"], part.corrected["judge"].mean
    assert (judge.scored, judge.total, judge.counts, judge.flag_rate) == (300, 300, {}, None)
    assert judge.mean.value == pytest.approx(FIRST[0].mean())
    assert corrected.low < STARS.mean() < corrected.high
    assert corrected.high - corrected.low < 0.8 * np.ptp(ttest_1samp(STARS[:100], 0).confidence_interval())
    assert part.stability["judge"].mean_spread == pytest.approx(np.abs(FIRST[0] - FIRST[1]).mean())
    assert "Judge-human Spearman" in part.cards["judge"].lines


def test_scores_are_averaged_before_they_are_cut():
    people = rows("ann", np.where(STARS > 2, "pass", "fail"), "human")
    part = judgemeter.report(people + trials(FIRST), average="trials", threshold=55, **FEW).criteria["label"]
    assert part.raters["judge"].counts["pass"] == (FIRST.mean(axis=0) >= 55).sum()


def test_compare_measures_the_shift_in_scores(tmp_path):
    old, new = rows("judge", FIRST[0]), rows("judge", SECOND[0] + 3)
    (found,) = judgemeter.compare(old, new, html=tmp_path / "c.html", **FEW).comparisons
    assert found.shift.value == pytest.approx((SECOND[0] + 3 - FIRST[0]).mean())
    assert (found.verdict, found.n, found.kappa.value) == ("drift", 300, None)
    level = rows("judge", SECOND[0] - (SECOND[0] - FIRST[0]).mean())
    assert judgemeter.compare(old, level, **FEW).comparisons[0].verdict == "stable"


def test_bins_of_the_old_score_need_its_second_trial():
    new = rows("judge", SECOND[0])
    (alone,) = judgemeter.compare(rows("judge", FIRST[0]), new, bins=[50], **FEW).comparisons
    assert [change.verdict for change in alone.strata.values()] == ["undecided"] * 2
    (both,) = judgemeter.compare(trials(FIRST), new, bins=[50], **FEW).comparisons
    assert both.strata["<50"].shift.value == pytest.approx((SECOND[0] - FIRST[1])[FIRST[0] < 50].mean())


def test_scores_are_not_compared_with_labels():
    with pytest.raises(InputError, match="--threshold"):
        judgemeter.compare(rows("old", np.where(STARS > 2, "pass", "fail")), rows("new", FIRST[0]))
