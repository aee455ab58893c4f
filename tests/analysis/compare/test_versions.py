import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

import judgemeter
from tests.analysis.labels import rows, table, warnings

BANDS = list(range(1, 10))


def compared(old, new, **options):
    (only,) = judgemeter.compare(old, new, resamples=1000, **options).comparisons
    return only


def system(seed, answers=None):
    draw = np.random.default_rng(seed)
    truth = draw.choice(["pass", "fail"], 200)
    judge = np.where(draw.random(200) < 0.9, truth, "fail").tolist()
    return table({"answer": answers} if answers else None, h=truth.tolist(), j=judge), cohen_kappa_score(
        truth, judge
    )


@pytest.mark.parametrize("with_text", [True, False])
def test_each_side_is_held_against_its_own_people(with_text):
    (old, before), (new, after) = (system(s, with_text and [f"{s} {i}" for i in range(200)]) for s in (1, 2))
    found = compared(old, new, flag="fail")
    assert (found.against_people.old.value, found.against_people.new.value) == pytest.approx((before, after))
    assert found.verdict == "undecided"


@pytest.mark.parametrize(
    ("edited", "n", "shift", "verdict", "code"),
    [(20, 180, 0, "stable", "content_changed"), (21, 200, 0.105, "undecided", "two_systems")],
)
def test_drift_is_measured_on_equal_content(edited, n, shift, verdict, code):
    labels = ["pass"] * 100 + ["fail"] * 100
    old = table({"answer": [f"a{i}" for i in range(200)]}, j=labels)
    new = table(
        {"answer": [f"a{i}" + "!" * (i < edited) for i in range(200)]}, j=["fail"] * edited + labels[edited:]
    )
    result = judgemeter.compare(old, new, flag="fail")
    (found,) = result.comparisons
    assert (found.n, found.shift.value, found.verdict) == (n, pytest.approx(shift), verdict)
    assert found.content_changed == edited
    assert code in warnings(result)


def graded(truth, draw):
    return np.clip(np.round(truth + draw.normal(0, 0.6, len(truth))), 1, 9).astype(int).tolist()


@pytest.mark.parametrize(("trials", "verdict"), [(1, "undecided"), (2, "drift")])
def test_shuffled_scores_are_not_stable(trials, verdict):
    draw = np.random.default_rng(0)
    truth = draw.normal(5, 1.2, 800)
    scores = [graded(truth, draw) for _ in range(trials)]
    old = [row for trial, own in enumerate(scores, 1) for row in rows("j", own, trial=trial)]
    assert compared(old, rows("j", draw.permutation(scores[0]).tolist()), labels=BANDS).verdict == verdict
    assert compared(old, rows("j", graded(truth, draw)), labels=BANDS).verdict == "stable"


@pytest.mark.parametrize(
    ("squeeze", "weighted", "verdict"), [(0, True, "stable"), (0.4, True, "drift"), (0.4, False, "undecided")]
)
def test_two_new_trials_and_weights_stand_in_for_a_second_old_trial(squeeze, weighted, verdict):
    draw = np.random.default_rng(0)
    truth = draw.normal(5, 1.2, 20_000)
    first = np.array(graded(truth, draw))
    bucket = np.digitize(first, (4, 7))
    chosen = np.concatenate([np.flatnonzero(bucket == number)[:400] for number in range(3)])
    fields = {"sample_weight": (np.bincount(bucket)[bucket[chosen]] / 400).tolist()} if weighted else None
    now = truth[chosen] - squeeze * (truth[chosen] - 5)
    new = [row for trial in (1, 2) for row in rows("j", graded(now, draw), trial=trial, fields=fields)]
    assert compared(rows("j", first[chosen].tolist()), new, labels=BANDS, bins=(4, 7)).verdict == verdict
