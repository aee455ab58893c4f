import numpy as np
import pytest
from scipy.stats import pearsonr
from sklearn.metrics import cohen_kappa_score, roc_auc_score

import judgemeter
from judgemeter.errors import InputError

DRAW = np.random.default_rng(0)
GOOD = DRAW.random(80) < 0.6
SCORES = (0.3 * GOOD + 0.7 * DRAW.random(80)).round(4)
SAID = np.where(GOOD, "pass", "fail")
SPEC = {"criteria": {"label": {"labels": ["pass", "fail"], "flag": ["fail"], "range": [0, 1]}}}


def long(scores=SCORES, people=SAID, column="label"):
    rows = [{"rater": "ann", "rater_kind": "human", "label": str(label)} for label in people]
    rows += [{"rater": "judge", "rater_kind": "llm", column: str(score)} for score in scores]
    return [{"item_id": f"i{at % len(people)}", "label": None} | row for at, row in enumerate(rows)]


def part(source, **options):
    return judgemeter.report(source, resamples=200, brief=True, **options).criteria["label"]


@pytest.mark.parametrize("options", [{}, {"score": "judge"}, {"spec": SPEC}])
@pytest.mark.parametrize("column", ["label", "score"])
def test_a_judges_continuous_numbers_are_scores(column, options):
    found = part(long(column=column), **options)
    assert found.scores["judge"].auc.value == pytest.approx(roc_auc_score(GOOD, SCORES))
    assert set(found.labels) == {"pass", "fail"}
    assert found.calibration is None


@pytest.mark.parametrize("threshold", [0.5, "0.5", ["judge=0.5"], {"judge": 0.5}])
def test_a_threshold_makes_labels(threshold):
    kappa = part(long(), threshold=threshold).calibration["judge"].kappa
    assert kappa.value == pytest.approx(cohen_kappa_score(GOOD, SCORES >= 0.5))


def test_whole_numbers_stay_labels_unless_named():
    stars, people = (SCORES * 4 + 1).round().astype(int), GOOD * 2 + 2
    assert "judge" in part(long(stars, people)).calibration
    assert part(long(stars, people), score="judge").calibration is None


def test_a_score_column_beside_labels_counts_only_if_the_rater_is_named():
    rows = [row | {"label": row["label"] or "pass"} for row in long(column="score")]
    assert part(rows).scores is None
    assert part(rows, score="judge").scores["judge"].auc.value == pytest.approx(roc_auc_score(GOOD, SCORES))


def test_a_score_out_of_range_is_unparseable_and_not_clipped():
    spec = {"criteria": {"label": SPEC["criteria"]["label"] | {"threshold": 0.5}}}
    found = part(long([1.01, -0.2, "high", "", *SCORES[4:]]), spec=spec)
    assert found.raters["judge"].outcomes == {"ok": 76, "unparseable": 3, "failed": 1}
    assert found.scores["judge"].auc.value == pytest.approx(roc_auc_score(GOOD[4:], SCORES[4:]))


def test_people_may_give_scores_too():
    theirs = (SCORES + DRAW.random(80)).round(3)
    found = part(long(people=theirs))
    assert found.scores["judge"].pearson.value == pytest.approx(pearsonr(theirs, SCORES)[0])
    kappa = part(long(people=theirs), threshold=0.6).calibration["judge"].kappa
    assert kappa.value == pytest.approx(cohen_kappa_score(theirs >= 0.6, SCORES >= 0.6))


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (long(), {"score": "jugde"}, 'Did you mean "judge"'),
        (long(), {"score": "ann"}, "gives no numbers"),
        (long(), {"threshold": "high"}, "cannot be"),
        (long(), {"threshold": [0.2, 0.5]}, "need 1 threshold"),
        (long(), {"threshold": 7, "spec": SPEC}, "outside the range"),
        (long(SAID), {"threshold": 0.5}, "no rater gives any"),
        (long(people=np.where(GOOD, "safe", "unsafe")), {"threshold": 0.5}, "a high score means"),
        ([*long(), long()[-1] | {"label": "0.123"}], {}, '"0.123"'),
    ],
)
def test_what_cannot_be_read_is_refused(rows, options, message):
    with pytest.raises(InputError, match=message):
        part(rows, **options)


@pytest.mark.parametrize("threshold", [{}, {"threshold": 0.5}])
def test_an_export_reports_as_its_run_does(tmp_path, threshold):
    (tmp_path / "scoring.py").write_text("def score(item):\n    return item['x']\n")
    items = "".join(f"i{at},{score}\n" for at, score in enumerate([2.0, *SCORES[1:]]))
    (tmp_path / "items.csv").write_text(f"item_id,x\n{items}")
    (tmp_path / "ann.csv").write_text("item_id,label\n" + "".join(f"i{a},{s}\n" for a, s in enumerate(SAID)))
    (tmp_path / "spec.toml").write_text(
        '[items]\npath = "items.csv"\n[humans]\npath = "ann.csv"\n'
        '[judges.judge]\nfunction = "scoring:score"\nversion = "1"\n'
        '[criteria.label]\nlabels = ["fail", "pass"]\nrange = [0, 1]\n'
        + "".join(f"{key} = {value}\n" for key, value in threshold.items())
    )
    judgemeter.run(tmp_path / "spec.toml", out=tmp_path / "run")
    judgemeter.export(tmp_path / "run", tmp_path / "labels.csv")
    run, file = part(tmp_path / "run"), part(tmp_path / "labels.csv")
    assert run.scores["judge"].auc.value == pytest.approx(roc_auc_score(GOOD[1:], SCORES[1:]))
    assert (file.scores["judge"].auc, file.calibration) == (run.scores["judge"].auc, run.calibration)
    for source in ("run", "labels.csv"):
        kappa = part(tmp_path / source, threshold=0.3).calibration["judge"].kappa
        assert kappa.value == pytest.approx(cohen_kappa_score(GOOD[1:], SCORES[1:] >= 0.3))


@pytest.mark.parametrize("options", [{}, {"score": "judge"}, {"spec": SPEC}, {"threshold": 0.5}])
def test_a_wide_file_gives_the_same_scores(options):
    wide = {"item_id": [*range(80)], "ann": SAID.tolist(), "judge": SCORES.tolist(), "cost": SCORES.tolist()}
    found = part(wide, human="ann", **options)
    assert list(found.raters) == ["ann", "judge"]
    assert found.scores["judge"].auc.value == pytest.approx(roc_auc_score(GOOD, SCORES))


def test_a_continuous_column_beside_raters_of_labels_stays_metadata():
    wide = {"item_id": [*range(80)], "ann": SAID.tolist(), "gpt": SAID.tolist(), "bleu": SCORES.tolist()}
    assert list(part(wide, human="ann").raters) == ["ann", "gpt"]
    assert list(part(wide, human="ann", score="bleu").scores) == ["bleu"]


def test_round_numbers_beside_peoples_words_stay_labels_and_get_scores_too():
    report = judgemeter.report(long(SCORES.round(1)), resamples=200, brief=True)
    found = report.criteria["label"]
    assert "0.5" in found.labels
    assert found.scores["judge"].auc.value == pytest.approx(roc_auc_score(GOOD, SCORES.round(1)))
    assert "numbers_as_labels" in [notice.code for notice in report.warnings]
