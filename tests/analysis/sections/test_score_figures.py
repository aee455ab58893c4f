"""Scores against people, in the report and in gates."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from sklearn import metrics

from judgemeter import JudgemeterError, gate, report
from tests.analysis.labels import findings, part, table

RNG = np.random.default_rng(0)
GOOD = RNG.random(300) < 0.7
SCORE = stats.norm.cdf(RNG.normal(size=300) + 2.2 * GOOD - 1.2).round(3)
PEOPLE = np.where(GOOD, "pass", "fail").tolist()
GRADES = np.clip(np.rint(1 + 4 * SCORE + RNG.normal(0, 0.6, 300)), 1, 5).astype(int)
FAITHFUL = {"labels": ["pass", "fail"], "flag": ["fail"], "range": [0, 1]}


def source(people=PEOPLE, scores=SCORE, fields=None):
    spelled = [None if np.isnan(score) else str(score) for score in scores]
    return table(fields, h=[str(label) for label in people], judge=spelled)


def check(rows, criterion=FAITHFUL, **rule):
    (only,) = gate({"criteria": {"verdict": criterion}, "gates": [rule]}, rows).gates
    return only


def test_the_figures_equal_scikit_learns_and_the_finding_says_what_to_set():
    found = part(source(), flag="fail", score="judge")
    own = found.scores["judge"]
    assert own.auc.value == approx(metrics.roc_auc_score(GOOD, SCORE))
    assert own.spearman.value == approx(stats.spearmanr(GOOD, SCORE)[0])
    assert own.pearson.value == approx(stats.pearsonr(GOOD, SCORE)[0])
    passed = own.threshold.value <= SCORE
    assert own.threshold.kappa.value == approx(metrics.cohen_kappa_score(GOOD, passed), abs=0.05)
    assert own.threshold.recall.value == approx(metrics.recall_score(~GOOD, ~passed), abs=0.05)
    assert metrics.recall_score(~GOOD, own.for_recall["0.95"].value > SCORE) >= 0.95
    said = findings(found)
    assert f'to {own.threshold.value}. A score below it then means "fail"' in said["best_threshold"]
    assert "agreement_not_accuracy" not in said


def test_the_json_and_the_page():
    result = report(source(), flag="fail", score="judge", resamples=200)
    (own,) = (criterion["scores"]["judge"] for criterion in result.to_dict()["criteria"].values())
    assert list(own)[:4] == ["auc", "spearman", "pearson", "threshold"]
    assert list(own["threshold"]) == ["value", "kappa", "recall", "precision"]
    page = result.to_html()
    assert "Scores of judge, by what people said" in page
    assert "Recall against precision for judge" in page


def test_a_score_that_runs_the_wrong_way_round_is_named():
    found = part(source(scores=1 - SCORE), flag="fail", score="judge")
    assert found.scores["judge"].auc.value == approx(metrics.roc_auc_score(GOOD, 1 - SCORE))
    assert 'set high = "fail"' in findings(found)["score_reversed"]
    assert found.scores["judge"].high == ("fail",)
    mended = check(source(scores=1 - SCORE), FAITHFUL | {"high": "fail"}, metric="auc", min=0.8)
    assert mended.verdict == "pass"


def test_no_threshold_is_advised_for_noise():
    said = findings(part(source(scores=SCORE[::-1]), flag="fail", score="judge"))
    assert "score_uninformative" in said
    assert "best_threshold" not in said


@pytest.mark.parametrize("options", [{"score": "judge"}, {}])
def test_a_judge_from_0_to_100_is_mapped_to_peoples_1_to_5(options):
    hundred = np.rint(100 * SCORE**3).astype(int)
    found = part(source(GRADES, hundred), **options)
    own = found.scores["judge"]
    assert own.spearman.value == approx(stats.spearmanr(GRADES, hundred)[0])
    cut = 1 + np.searchsorted(own.mapped.thresholds, hundred, side="right")
    assert own.mapped.kappa.value == approx(
        metrics.cohen_kappa_score(GRADES, cut, weights="quadratic"), abs=0.03
    )
    assert "scale_mapped" in findings(found)


def test_people_who_give_scores_are_correlated_with():
    people = (SCORE + RNG.normal(0, 0.2, 300)).round(3)
    found = part(source(people), score=["h", "judge"])
    own = found.scores["judge"]
    assert own.pearson.value == approx(stats.pearsonr(people, SCORE)[0])
    assert (own.auc.value, own.threshold) == (None, None)
    assert "score_correlation" in findings(found)


@pytest.mark.parametrize(("metric", "bar"), [("auc", 0.85), ("spearman", 0.55), ("pearson", 0.55)])
def test_a_gate_must_also_pass_with_the_missing_scores_counted_as_wrong(metric, bar):
    assert check(source(), metric=metric, min=bar).verdict == "pass"
    assert check(source(), metric=metric, min=0.995).verdict == "fail"
    gappy = np.where(np.arange(300) % 8, SCORE, np.nan)
    found = check(source(scores=gappy), metric=metric, min=bar)
    assert found.verdict == "undecided"
    if metric == "auc":
        worst = np.where(np.isnan(gappy), np.where(GOOD, -1, 2), gappy)
        assert found.missing_as_wrong.value == approx(metrics.roc_auc_score(GOOD, worst))


def test_a_gate_says_what_its_metric_lacks():
    assert "set a `threshold`" in check(source(), metric="kappa", min=0.5).reason
    with pytest.raises(JudgemeterError, match="auc needs a judge that gives scores"):
        check(table(h=PEOPLE, judge=PEOPLE), {"labels": ["pass", "fail"]}, metric="auc", min=0.5)


def test_hanna_needs_no_option(shared_data):
    path = shared_data / "hanna" / "labels.csv.gz"
    found = report(path, resamples=100, brief=True).criteria["relevance"].scores
    rows = pd.read_csv(path).query("criterion == 'relevance'")
    people = rows.query("rater_kind == 'human'").groupby("item_id")["label"].mean()
    judges = rows.query("rater_kind != 'human'").pivot(index="item_id", columns="rater", values="label")
    expected = {judge: stats.spearmanr(people, judges[judge])[0] for judge in judges}
    assert {judge: own.spearman.value for judge, own in found.items()} == approx(expected)
