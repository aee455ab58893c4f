import json

import numpy as np
import pytest

import judgemeter

DRAW = np.random.default_rng(2)
STARS = DRAW.integers(1, 6, 200)
SCORES = (STARS * 0.16 + DRAW.random(200) * 0.2).round(3)


def rows(rater, values, kind="llm"):
    return [
        {"item_id": f"i{at}", "rater": rater, "rater_kind": kind, "label": str(value)}
        for at, value in enumerate(values)
    ]


def check(gate, scores=SCORES, **options):
    criteria = {"label": {"labels": [1, 2, 3, 4, 5], "range": [0, 1]}}
    spec = {"criteria": criteria, "humans": {"sampled": "random"}, "gates": [gate]}
    return judgemeter.gate(spec, rows("ann", STARS[:80], "human") + rows("judge", scores), **options).gates[0]


def test_gates_on_the_mean_its_correction_and_its_shift():
    mean = check({"metric": "mean", "min": 0.5})
    assert (mean.verdict, mean.estimate.value) == ("pass", pytest.approx(SCORES.mean()))
    corrected = check({"metric": "corrected_mean", "min": 2.5})
    assert corrected.verdict == "pass"
    assert corrected.estimate.low < STARS.mean() < corrected.estimate.high
    shift = check({"metric": "shift", "max": 0.02}, baseline=rows("judge", SCORES - 0.1))
    assert (shift.verdict, shift.estimate.value) == ("fail", pytest.approx(0.1))


def test_missing_scores_count_at_the_wrong_end_of_the_range():
    lost = [*SCORES[:140], *[1.5] * 60]
    mean = check({"metric": "mean", "min": 0.5}, lost)
    assert (mean.verdict, mean.missing_as_wrong.value) == (
        "undecided",
        pytest.approx(SCORES[:140].sum() / 200),
    )
    assert check({"metric": "scored_share", "min": 0.9}, lost).estimate.value == pytest.approx(0.7)


def test_a_sample_is_stratified_by_score(tmp_path):
    items = [{"item_id": f"i{at}"} for at in range(200)]
    options = {"size": 20, "by_label": rows("judge", SCORES)}
    assert len(judgemeter.sample(items, out=tmp_path / "a.csv", **options).strata) == 5
    assert judgemeter.sample(items, out=tmp_path / "b.csv", bins=[0.5], **options).bins == (0.5,)


def test_a_record_pins_the_threshold_and_changing_it_costs_no_call(tmp_path):
    (tmp_path / "cut_judge.py").write_text(
        f"def score(item):\n    open({str(tmp_path / 'calls')!r}, 'a').write('.')\n    return item['x']\n"
    )
    (tmp_path / "items.csv").write_text("item_id,x\n" + "".join(f"i{a},{x}\n" for a, x in enumerate(SCORES)))
    said = "".join(f"i{at},{'pass' if stars > 2 else 'fail'}\n" for at, stars in enumerate(STARS))
    (tmp_path / "ann.csv").write_text(f"item_id,label\n{said}")
    spec, run, record = (tmp_path / name for name in ("spec.toml", "run", "record.json"))

    def gate(threshold, metric, **options):
        spec.write_text(
            'calibration = "record.json"\n'
            * record.exists()
            + '[items]\npath = "items.csv"\n[humans]\npath = "ann.csv"\n'
            '[judges.judge]\nfunction = "cut_judge:score"\nversion = "1"\n'
            f'[criteria.label]\nlabels = ["fail", "pass"]\nrange = [0, 1]\nthreshold = {threshold}\n'
            f'[[gates]]\nmetric = "{metric}"\nmin = 0.5\n'
        )
        judgemeter.run(spec, out=run)
        return judgemeter.gate(spec, run, **options).gates[0]

    assert gate(0.5, "auc", record=record).verdict == "pass"
    assert json.loads(record.read_text())["judges"]["judge"]["thresholds"]["label"]["cuts"] == [0.5]
    assert gate(0.5, "mean").verdict == "pass"
    moved = gate(0.6, "mean")
    assert moved.verdict == "undecided"
    assert "threshold for label" in moved.reason
    assert len((tmp_path / "calls").read_text()) == 200
