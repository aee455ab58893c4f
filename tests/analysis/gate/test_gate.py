import pytest

from judgemeter import JudgemeterError, gate
from tests.analysis.labels import columns, crossed, rows, table, warnings

VERDICT = {"labels": ["pass", "fail"], "flag": ["fail"]}
SCORE = {"labels": [1, 2, 3, 4, 5], "tolerance": 1}


def held(source, *gates, criterion=VERDICT, **options):
    return gate({"criteria": {"verdict": criterion}, "gates": list(gates)}, source, **options)


def check(source, criterion=VERDICT, baseline=None, **rule):
    (only,) = held(source, rule, criterion=criterion, baseline=baseline).gates
    return only


def caught(hits, misses=0, lost=0):
    """One person and a judge on 100 passes and some failures. An empty label is a missing verdict."""
    counts = {("pass", "pass"): 100, ("fail", "fail"): hits, ("fail", "pass"): misses, ("fail", ""): lost}
    person, judge = columns(counts)
    return table(h=person, judge=judge)


@pytest.mark.parametrize(
    ("hits", "misses", "verdict"),
    [(35, 0, "pass"), (34, 0, "undecided"), (52, 1, "pass"), (51, 1, "undecided"), (20, 15, "fail")],
)
def test_a_recall_of_090_is_decided_by_the_whole_wilson_interval(hits, misses, verdict):
    assert check(caught(hits, misses), metric="recall", label="fail", min=0.9).verdict == verdict


def test_undecided_says_how_many_more_labels_would_decide():
    found = check(caught(20), metric="recall", min=0.9)
    assert (found.label, found.more_needed) == ("fail", 35 - 20)
    assert 'About 15 more items that people label "fail"' in found.reason


def test_a_figure_on_its_bound_asks_for_no_number_of_labels():
    found = check(caught(45, 5), metric="recall", min=0.9)
    assert (found.verdict, found.more_needed) == ("undecided", None)


@pytest.mark.parametrize(
    ("bounds", "verdict"),
    [
        ({"max": 0.3}, "pass"),
        ({"max": 0.25}, "undecided"),
        ({"max": 0.1}, "fail"),
        ({"min": 0.2, "max": 0.5}, "undecided"),
    ],
)
def test_max_is_held_against_the_upper_bound(bounds, verdict):
    # Wilson's interval of 20 in 100 is 0.133 to 0.289.
    source = table(judge=["fail"] * 20 + ["pass"] * 80)
    assert check(source, metric="flag_rate", **bounds).verdict == verdict


def test_fail_outranks_undecided():
    rules = [{"metric": "recall", "min": 0.9}, {"metric": "flag_rate", "max": 0.01}]
    result = held(caught(20), *rules)
    assert ([one.verdict for one in result.gates], result.verdict) == (["undecided", "fail"], "fail")


def test_an_undefined_figure_never_passes():
    found = check(table(h=["pass"] * 200, judge=["pass"] * 200), metric="kappa", min=-1)
    assert (found.verdict, found.estimate.value) == ("undecided", None)


@pytest.mark.parametrize("metric", ["kappa", "recall", "ceiling", "ceiling_gap", "corrected_rate"])
def test_without_people_a_gate_on_them_is_undecided(metric):
    assert check(table(judge=["pass", "fail"] * 50), metric=metric, min=-1).verdict == "undecided"


def test_missing_verdicts_count_as_misses():
    found = check(caught(40, lost=10), metric="recall", min=0.9)
    assert (found.verdict, found.estimate.value, found.missing_as_wrong.value) == ("undecided", 1, 40 / 50)
    assert check(caught(200, lost=1), metric="recall", min=0.9).verdict == "pass"


def test_rows_that_a_file_leaves_out_are_missing_verdicts_too():
    source = [row for row in caught(40, lost=10) if row["label"]]
    assert check(source, metric="recall", min=0.9).missing_as_wrong.value == 40 / 50
    assert check(source, metric="scored_share", min=0.95).missing_as_wrong.value == 140 / 150


TRUTH = ["pass", "fail"] * 150
GRADES = [2, 3, 4] * 100


def both_orders(labels):
    return rows("judge", TRUTH) + rows("judge", labels, order="swapped")


def pairwise(labels):
    return [row | {"label": {"pass": "A", "fail": "B", "": ""}[row["label"]]} for row in both_orders(labels)]


def two_trials(labels):
    return rows("judge", GRADES) + rows("judge", labels, trial=2)


def with_people(labels):
    return table(h1=TRUTH, h2=TRUTH, judge=labels)


def alone(labels):
    return table(judge=labels)


@pytest.mark.parametrize(
    ("build", "rule"),
    [
        (with_people, {"metric": "kappa", "min": 0.8}),
        (with_people, {"metric": "precision", "min": 0.9}),
        (with_people, {"metric": "ceiling_gap", "min": -0.15}),
        (with_people, {"metric": "within", "against": "people", "min": 0.9}),
        (with_people, {"metric": "kappa_change", "min": -0.15}),
        (with_people, {"metric": "corrected_rate", "max": 0.58}),
        (alone, {"metric": "flag_rate", "max": 0.6}),
        (alone, {"metric": "flag_rate", "min": 0.4}),
        (alone, {"metric": "flag_rate", "label": "pass", "max": 0.6}),
        (alone, {"metric": "shift", "max": 0.05}),
        (alone, {"metric": "shift", "min": -0.05}),
        (alone, {"metric": "within", "min": 0.9}),
        (alone, {"metric": "kappa", "against": "baseline", "min": 0.8}),
        (pairwise, {"metric": "flip_rate", "max": 0.1}),
        (pairwise, {"metric": "first_slot_bias", "max": 0.1}),
        (pairwise, {"metric": "first_slot_bias", "min": -0.1}),
        (lambda labels: table(a=TRUTH, b=labels), {"metric": "alpha", "min": 0.8}),
        (two_trials, {"metric": "alpha", "min": 0.8}),
        (two_trials, {"metric": "within", "against": "trials", "min": 0.9}),
        (lambda labels: table(judge=labels), {"metric": "mean", "min": 2.8}),
    ],
)
def test_every_metric_passes_whole_and_is_held_up_by_missing_verdicts(build, rule):
    graded = build is two_trials or rule["metric"] == "mean"
    labels = GRADES if graded else TRUTH
    criterion = SCORE if graded else {"labels": ["A", "B"]} if build is pairwise else VERDICT
    baseline = None if graded or build is pairwise else table(judge=TRUTH)
    holed = [""] * 60 + labels[60:]
    if rule["metric"] == "corrected_rate":
        # The verdicts are missing on the very items that people fail, so the scored ones flatter the rate.
        rule, holed = rule | {"max": 0.57}, TRUTH + [""] * 200
        source = table(h=TRUTH + ["fail"] * 200, judge=holed)
    else:
        source = build(holed)
    options = {"criterion": criterion, "baseline": baseline, "sampled": "random"}
    assert held(build(labels), rule, **options).verdict == "pass"
    (found,) = held(source, rule, **options).gates
    assert found.verdict == "undecided"
    assert found.missing_as_wrong is not None


def test_people_below_the_floor_let_no_gate_on_a_judge_pass():
    # With pooled margins of 0.46 and 0.54, their kappa is (0.8 - 0.5032) / 0.4968.
    first, second = crossed([[180, 60], [40, 220]])
    source = table(h1=first, h2=second, judge=first)
    rules = [{"metric": "recall", "min": 0.9}, {"metric": "ceiling", "min": 0.4}]
    recall, ceiling = held(source, *rules).gates
    assert (recall.verdict, ceiling.verdict) == ("undecided", "pass")
    assert "0.597, below the floor of 0.6" in recall.reason
    assert held(source, *rules, floor=0.5).verdict == "pass"


def test_items_in_human_review_leave_the_gate_undecided():
    source = [row | {"outcome": "ok"} for row in caught(300)]
    source.append(source[-1] | {"item_id": "x", "label": "", "outcome": "human_review"})
    found = check(source, metric="recall", min=0.9)
    assert found.verdict == "undecided"
    assert "1 item went to human review" in found.reason


def test_several_served_models_leave_the_gate_undecided():
    source = [row | {"model_served": f"m{i % 2}"} for i, row in enumerate(rows("judge", TRUTH))]
    assert "several models (m0 and m1)" in check(source, metric="flag_rate", max=0.9).reason


def test_a_gate_stands_for_every_judge_and_for_the_criteria_that_can_have_it():
    source = [row | {"criterion": "verdict"} for row in table(a=TRUTH, b=TRUTH)]
    source += rows("a", GRADES, criterion="score")
    criteria = {"verdict": VERDICT, "score": SCORE, "unjudged": VERDICT}
    result = gate({"criteria": criteria, "gates": [{"metric": "flag_rate", "max": 0.9}]}, source)
    assert [(one.criterion, one.judge, one.verdict) for one in result.gates] == [
        ("verdict", "a", "pass"),
        ("verdict", "b", "pass"),
        ("unjudged", "a", "undecided"),
        ("unjudged", "b", "undecided"),
    ]


def test_a_baseline_under_another_name_makes_a_regression_gate():
    production = table(production=GRADES)
    found = check(table(judge=[grade + 1 for grade in GRADES]), SCORE, production, metric="shift", max=0.25)
    assert (found.verdict, found.estimate.value) == ("fail", 1)


def test_bins_hold_each_end_of_the_scale_against_the_baselines_second_trial():
    rules = [{"metric": "shift", "min": -0.25, "max": 0.25} | more for more in ({}, {"bins": [3, 4]})]
    squeezed, once = table(judge=[3] * 300), table(judge=GRADES)
    found = held(squeezed, *rules, criterion=SCORE, baseline=two_trials(GRADES)).gates
    assert [(one.bin, one.estimate.value, one.verdict) for one in found] == [
        (None, 0, "pass"),
        ("<3", 1, "fail"),
        ("3 to <4", 0, "pass"),
        ("4+", -1, "fail"),
    ]
    _, binned = held(squeezed, *rules, criterion=SCORE, baseline=once).gates
    assert binned.verdict == "undecided"
    assert "regression to the mean" in binned.reason


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (None, "has no gates"),
        ({"metric": "kapa"}, 'Did you mean "kappa"'),
        ({"metric": "kappa", "judge": "judg"}, 'matches nothing.*Did you mean "judge"'),
        ({"metric": "kappa", "judge": "h"}, 'there is no judge "h"'),
        ({"metric": "kappa", "criterion": "verdic"}, 'Did you mean "verdict"'),
        ({"metric": "recall", "label": "failed"}, 'Did you mean "fail"'),
        ({"metric": "kappa", "label": "fail"}, "Remove `label`"),
        ({"metric": "ceiling", "judge": "judge"}, "Remove `judge`"),
        ({"metric": "kappa", "against": "trials"}, "Write people or baseline"),
        ({"metric": "shift"}, "give --baseline"),
        ({"metric": "kappa", "bins": [5]}, "only shift takes them"),
        ({"metric": "flip_rate"}, "both orders"),
        ({"metric": "alpha"}, "two or more judges"),
        ({"metric": "mean"}, "scale of numbers"),
    ],
)
def test_a_gate_that_matches_nothing_is_an_error(rule, message):
    with pytest.raises(JudgemeterError, match=message):
        held(caught(40), *([rule | {"min": 0.5}] if rule else []))


def test_a_sample_that_is_not_random_and_has_no_weights_is_named():
    result = held(caught(40), {"metric": "recall", "min": 0.9}, sampled="stratified")
    assert "inflates its recall" in warnings(result)["as_sampled"]


def test_items_that_only_one_side_scored_are_counted_beside_a_regression_gate():
    old, new = table(judge=[3] * 90 + [""] * 4), table(judge=[None] * 10 + [3] * 84)
    result = held(new, {"metric": "shift", "min": -0.2, "max": 0.2}, criterion=SCORE, baseline=old)
    assert result.gates[0].estimate.n == 80
    message = warnings(result)["baseline_unpaired"]
    assert "10 items that judge was not given and 4 items without a verdict in the baseline" in message


def test_calls_not_asked_yet_hold_up_a_gate():
    source = [row | {"outcome": "ok"} for row in caught(40)]
    unsent = {"outcome": "failed", "detail": "not asked yet"}
    source += rows("h", [None] * 140 + ["fail"] * 10) + rows("judge", [None] * 140 + [""] * 10, **unsent)
    found = check(source, metric="recall", min=0.9)
    assert (found.verdict, found.estimate.value, found.missing_as_wrong.value) == ("undecided", 1, 0.8)


def test_one_labelled_item_without_a_weight_cannot_turn_an_enriched_sample_into_a_pass():
    """Drawn by the judge's label: recall is 80 / 84 as sampled, and 400 / 590 in the population."""
    person, judge = crossed([[80, 4], [20, 196]])
    weights = [5 if label == "fail" else 47.5 for label in judge]
    whole = check(table({"sample_weight": weights}, h=person, judge=judge), metric="recall", min=0.88)
    assert whole.estimate.value == pytest.approx(400 / 590)
    assert whole.verdict != "pass"
    source = table({"sample_weight": [None, *weights[1:]]}, h=person, judge=judge)
    found = check(source, metric="recall", min=0.88)
    assert (found.verdict, found.estimate.low > 0.88) == ("undecided", True)
    assert "design weight is missing for 1 labelled item" in found.reason


def test_a_stratified_sample_does_not_pass_without_the_file_that_holds_its_weights(tmp_path):
    spec = {
        "items": {"path": str(tmp_path / "sample.csv")},
        "criteria": {"verdict": VERDICT},
        "gates": [{"metric": "recall", "min": 0.9}],
    }
    assert gate(spec, caught(40), sampled="random").verdict == "pass"
    assert gate(spec, caught(40), sampled="stratified").verdict == "undecided"
