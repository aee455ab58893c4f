"""Judges whose numbers are on another scale than the people's labels, and two such judges compared."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from sklearn.metrics import roc_auc_score

from judgemeter import compare, report
from tests.analysis.sections.test_score_figures import GOOD, GRADES, PEOPLE, SCORE

TENTHS, HUNDRED = SCORE.round(1), np.rint(100 * SCORE).astype(int)
MOSTLY_ENDS = np.clip(4 * SCORE - 1.5, 0, 1).round(1)
NOISY = (SCORE + np.random.default_rng(1).normal(0, 0.25, 300)).round(3)


def wide(**columns):
    return pd.DataFrame({"item_id": range(300), **columns})


def long(**columns):
    return wide(**{k: pd.Series(v).astype(str) for k, v in columns.items()}).melt(
        "item_id", var_name="rater", value_name="label"
    )


def only(rows, human="person", **options):
    (found,) = report(rows, human=human, resamples=200, **options).criteria.values()
    return found


@pytest.mark.parametrize("shape", [wide, long])
@pytest.mark.parametrize(
    ("people", "scores", "headline"),
    [
        (PEOPLE, TENTHS, "best_threshold"),
        (PEOPLE, HUNDRED, "best_threshold"),
        (GOOD * 1, HUNDRED, "best_threshold"),
        (GOOD * 1, MOSTLY_ENDS, "best_threshold"),
        (GRADES, HUNDRED, "scale_mapped"),
        (GRADES, TENTHS, "scale_mapped"),
    ],
)
def test_the_headline_is_the_finding_on_scores(shape, people, scores, headline):
    found = only(shape(person=people, judge=scores))
    assert [finding.code for finding in found.findings] == [headline, "another_scale"]
    assert "does not apply" in found.cards["judge"].lines["Judge-human kappa"]
    assert "less accurate" not in found.cards["judge"].reading
    assert found.calibration["judge"].kappa.n == 300
    truth = GRADES if people is GRADES else GOOD
    assert found.scores["judge"].spearman.value == approx(stats.spearmanr(truth, scores)[0])


def test_no_stratum_or_rate_rests_on_labels_of_two_scales():
    rows = wide(person=PEOPLE, second=PEOPLE, judge=TENTHS, topic=["a", "b"] * 150)
    found = only(rows, ["person", "second"], stratum="topic", flag="fail", sampled="random")
    assert [finding.code for finding in found.findings] == ["best_threshold", "another_scale", "people_agree"]
    assert not found.falls_short
    assert "flagged" not in found.cards["judge"].lines["Score"]


@pytest.mark.parametrize(
    ("people", "judge", "labels"), [(GRADES + 5, GRADES, None), (GRADES, GRADES + 5, list(range(1, 11)))]
)
def test_a_harsh_or_lenient_judge_on_the_peoples_scale_is_still_faulted(people, judge, labels):
    found = only(long(person=people, judge=judge), labels=labels)
    assert "below_floor" in [finding.code for finding in found.findings]


def test_a_judge_beside_two_people_is_read_and_other_numbers_are_not():
    rows = wide(person=PEOPLE, second=PEOPLE, judge=SCORE, age=HUNDRED, model=HUNDRED, judge_tokens=HUNDRED)
    found = only(rows, ["person", "second"])
    assert list(found.raters) == ["person", "second", "judge"]
    assert found.scores["judge"].auc.value == approx(roc_auc_score(GOOD, SCORE))


@pytest.mark.parametrize(
    ("people", "metric", "figure"),
    [
        (PEOPLE, "auc", lambda scores: roc_auc_score(GOOD, scores)),
        (GRADES, "spearman", lambda scores: stats.spearmanr(GRADES, scores)[0]),
    ],
)
def test_compare_holds_uncut_scores_against_people(people, metric, figure):
    def against(scores):
        sides = (long(person=people, judge=own) for own in (SCORE, scores))
        return compare(*sides, human="person", score="judge", resamples=500).comparisons[0].against_people

    worse, rescaled = against(NOISY), against(SCORE / 2)
    assert (worse.metric, worse.verdict, rescaled.verdict) == (metric, "worse", "undecided")
    assert worse.difference.value == approx(figure(NOISY) - figure(SCORE))
    assert rescaled.difference.low < 0 < rescaled.difference.high < rescaled.new.high - rescaled.new.value


def test_copies_of_an_item_in_one_cluster_do_not_narrow_the_change():
    def width(copies, **options):
        sides = [wide(person=PEOPLE, judge=own, group=range(300), weight=1 + GOOD) for own in (SCORE, NOISY)]
        sides = [pd.concat([side] * copies).assign(item_id=range(300 * copies)) for side in sides]
        found = compare(
            *sides, human="person", score="judge", sample_weight="weight", resamples=500, **options
        )
        change = found.comparisons[0].against_people.difference
        return change.high - change.low

    assert width(4, cluster="group") == approx(width(1), rel=0.2)


def test_numbers_on_a_declared_scale_of_words_come_with_the_remedy():
    def warnings(**options):
        rows = long(person=PEOPLE, judge=HUNDRED)
        found = report(rows, human="person", labels="pass,fail", resamples=200, **options)
        return {warning.code: warning.message for warning in found.warnings}

    assert "add --score judge" in warnings()["numbers_as_labels"]
    assert "numbers_as_labels" not in warnings(score="judge")
