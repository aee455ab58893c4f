import json

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

import judgemeter
from tests.analysis.labels import findings, part, rows, table

GRADES = ["bad", "fair", "good"]


def with_not_applicable(place, **more):
    labels = [*GRADES[:place], "n/a", *GRADES[place:]]
    return {"criteria": {"c": {"labels": labels, "ordered": True, "not_applicable": "n/a"}}, **more}


@pytest.mark.parametrize("place", range(4))
def test_not_applicable_is_in_no_figure_that_uses_order(place):
    draw = np.random.default_rng(0)
    truth = draw.choice([*GRADES, "n/a"], 120)
    h1, h2, j, again = (
        np.where(draw.random(120) < 0.7, truth, draw.permutation(truth)).tolist() for _ in "1234"
    )
    source = table(h1=h1, h2=h2, j=j) + rows("j", again, trial=2)
    found = part(source, spec=with_not_applicable(place))
    real = [row for row in source if row["label"] != "n/a"]
    without = part(real, labels=GRADES, ordered=True)

    both = [(a, b) for a, b in zip(h1, j, strict=True) if "n/a" not in (a, b)]
    (pair,) = (pair for pair in found.pairs if (pair.a, pair.b) == ("h1", "j"))
    expected = cohen_kappa_score(*zip(*both, strict=True), labels=GRADES, weights="quadratic")
    assert (pair.kappa.value, pair.kappa.n) == (pytest.approx(expected), len(both))
    assert pair.applicability.value == pytest.approx(
        np.mean(np.equal(np.equal(h1, "n/a"), np.equal(j, "n/a")))
    )
    for figure in (
        lambda p: p.ceiling.value,
        lambda p: p.alpha["human"].value,
        lambda p: p.calibration["j"].kappa.value,
        lambda p: p.stability["j"].icc.value,
        lambda p: p.stability["j"].mean_spread,
    ):
        assert figure(found) == pytest.approx(figure(without))


def test_a_drawn_vote_of_two_defects_is_not_averaged_to_none():
    source = rows("j", ["minor", "major"] * 5) + rows("j", ["major", "major"] * 5, trial=2)
    judge = part(source, labels=["none", "minor", "major"], flag=["minor", "major"], average="trials").raters[
        "j"
    ]
    assert (judge.flag_rate.value, judge.counts["none"], judge.outcomes["split"]) == (1, 0, 5)


def test_stability_keeps_the_numbers_of_the_trials():
    found = part(rows("j", ["a", "b"]) + rows("j", ["b", "b"], trial=3))
    assert found.stability["j"].least_stable[0].labels == {"j #1": "a", "j #3": "b"}


def test_a_lenient_fallback_is_a_finding_and_its_counts_add_up():
    judges = {
        "main": {"function": "x:y", "version": "1", "fallback": "spare"},
        "spare": {"function": "x:y", "version": "1"},
    }
    spec = {"criteria": {"c": {"labels": ["pass", "fail"], "flag": ["fail"]}}, "judges": judges}
    source = rows("main", ["fail"] * 40) + rows("main", [""] * 5, trial=2, outcome="refused")
    source += rows("spare", ["pass"] * 30) + rows("spare", ["pass"] * 30, trial=2)
    found = part([{"outcome": "ok"} | row for row in source], spec=spec)
    assert (found.fallback["spare"].took, found.fallback["spare"].overlap) == (
        0,
        found.raters["spare"].scored,
    )
    assert "more lenient" in findings(found)["fallback_differs"]


def test_the_disputed_export_leaves_out_items_that_were_not_judged(tmp_path):
    judgemeter.export(table(h1="aab", h2="aba", j=["b", "a", None]), tmp_path / "d.jsonl", disputed=True)
    assert {json.loads(line)["item_id"] for line in (tmp_path / "d.jsonl").read_text().splitlines()} == {
        "i0",
        "i1",
    }


def test_weak_strata_are_corrected_together():
    # Everywhere but in s0, where the judge is always wrong, its true kappa is the floor of 0.6.
    draw, stratum = np.random.default_rng(1), np.repeat(np.arange(120), 30)
    truth = draw.random(len(stratum)) < 0.5
    judge = truth ^ ((draw.random(len(stratum)) < 0.2) | (stratum == 0))
    fields = {"topic": [f"s{number}" for number in stratum]}
    found = part(table(fields, h=truth.tolist(), j=judge.tolist()), stratum="topic")
    assert sum(one.calibration["j"].kappa.high < 0.6 for one in found.strata.values()) > 2
    assert found.falls_short == {"j": ("s0",)}
