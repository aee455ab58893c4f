import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from judgemeter.api.report import report
from judgemeter.errors import InputError
from tests.analysis.labels import columns, crossed, part, rows, table, warnings


def test_a_call_without_a_verdict_is_counted_and_never_scored():
    source = table(h=["fail", "pass", "fail", "pass"], judge=["fail", "pass", "junk", None])
    source.append(rows("judge", [None, None, None, ""], outcome="refused")[0])
    result = report(source, labels="fail,pass", flag="fail")
    judge = result.criteria["label"].raters["judge"]
    assert (judge.scored, judge.total) == (2, 4)
    assert judge.outcomes == {"ok": 2, "unparseable": 1, "refused": 1}
    assert (judge.flag_rate.value, judge.flag_rate.n) == (0.5, 2)
    assert result.criteria["label"].pairs[0].confusion == ((1, 0), (0, 1))
    assert "judge 2 of 4" in warnings(result)["missing_verdicts"]


def test_pairs_match_scikit_learn_and_their_rows_are_the_first_rater():
    rng = np.random.default_rng(1)
    a = rng.integers(1, 6, 200)
    b = np.clip(a + rng.integers(-1, 3, 200), 1, 5)
    (pair,) = part(table(x=a.tolist(), y=b.tolist())).pairs
    assert pair.kappa.value == pytest.approx(cohen_kappa_score(a, b, weights="quadratic"))
    assert pair.unweighted_kappa.value == pytest.approx(cohen_kappa_score(a, b))
    assert pair.confusion[0][2] == ((a == 1) & (b == 3)).sum() != pair.confusion[2][0]


def test_within_uses_values_and_not_ranks():
    spec = {"criteria": {"band": {"labels": [1, 1.5, 4], "tolerance": 0.5}}}
    (pair,) = part(table(x=[1, 1.5, 4, 4], y=[1.5, 4, 4, 1]), spec=spec).pairs
    assert pair.within.value == 0.5


def test_common_keeps_only_the_items_that_every_rater_scored():
    source = table(x=list("aabb"), y=list("abbb"), z=["a", "a", "b", None])
    assert [pair.n for pair in part(source).pairs] == [4, 3, 3]
    assert [pair.n for pair in part(source, common=True).pairs] == [3, 3, 3]


def test_only_the_first_trial_in_the_original_order_counts():
    source = table(x=list("abab"), y=list("abab")) + rows("y", list("baba"), trial=2)
    source += rows("y", list("baba"), order="swapped")
    found = part(source)
    assert found.pairs[0].kappa.value == 1
    assert found.raters["y"].total == 4


def test_one_label_throughout_is_undefined_with_a_reason():
    (pair,) = part(table(x=["pass"] * 9, y=["pass"] * 9), labels="pass,fail").pairs
    assert pair.agreement == 1
    assert pair.kappa.value is None
    assert pair.kappa.reason


def test_a_criterion_whose_labels_are_all_empty_is_left_out_with_a_warning():
    result = report(rows("x", ["a", "b"], criterion="used") + rows("x", ["", ""], criterion="blank"))
    assert list(result.criteria) == ["used"]
    assert warnings(result)["no_labels"].startswith("blank")


def enriched():
    """500 items that the judge failed and 9,500 that it passed, sampled as 100 and 200."""
    human, judge = crossed([[80, 4], [20, 196]])
    weights = [5 if label == "fail" else 47.5 for label in judge]
    return human, judge, {"sample_weight": weights, "sample_stratum": judge}


def test_design_weights_give_the_population_figures():
    human, judge, fields = enriched()
    found = part(table(fields, h=human, judge=judge), flag="fail")
    calibration = found.calibration["judge"]
    # The values of R's survey package and of scikit-learn with these weights.
    assert calibration.kappa.value == pytest.approx(0.7187196896217)
    assert calibration.recall["fail"].value == pytest.approx(0.6779661016949)
    assert found.raters["h"].flag_rate.value == pytest.approx(0.059)
    assert calibration.kappa.basis == "population"


def test_a_weighted_sample_inside_a_whole_run_weighs_only_its_own_figures():
    human, judge, fields = enriched()
    source = rows("h", human, fields=fields) + rows("judge", judge + ["pass"] * 700)
    found = part(source, flag="fail")
    assert found.calibration["judge"].kappa.value == pytest.approx(0.7187196896217)
    assert (found.raters["judge"].flag_rate.value, found.raters["judge"].flag_rate.basis) == (0.1, "sample")


def test_labelled_items_without_a_weight_are_warned_of():
    source = table({"sample_weight": [2, 3, None, 2]}, h=list("abab"), judge=list("abbb"))
    result = report(source)
    assert result.criteria["label"].calibration["judge"].kappa.basis == "sample"
    assert "1 of 4" in warnings(result)["weights_incomplete"]


def test_an_enriched_sample_without_weights_is_said_to_describe_itself_only():
    source = table(h=list("abab"), judge=list("abbb"))
    assert "as_sampled" in warnings(report(source, sampled="by_human_label"))
    assert "as_sampled" not in warnings(report(source, sampled="random"))


def test_clusters_of_copies_widen_the_interval_and_leave_the_value():
    a, b = (np.repeat(column, 10).tolist() for column in crossed([[9, 3], [2, 11]]))
    source = table({"chat": [i // 10 for i in range(len(a))]}, x=a, y=b)
    plain, result = part(source).pairs[0].kappa, report(source, cluster="chat")
    clustered = result.criteria["label"].pairs[0].kappa
    assert clustered.value == pytest.approx(plain.value)
    assert clustered.high - clustered.low > 2.5 * (plain.high - plain.low)
    assert "25 clusters" in warnings(result)["few_clusters"]


def test_each_stratum_has_the_same_sections_on_its_own_items():
    a, b, topic = columns({("x", "x", "10"): 5, ("y", "y", "10"): 5, ("x", "y", "9"): 3, ("y", "x", None): 1})
    strata = part(table({"topic": topic}, h=a, judge=b), stratum="topic").strata
    assert list(strata) == ["9", "10", "(none)"]
    assert strata["10"].calibration["judge"].kappa.value == 1
    assert strata["9"].raters["judge"].counts == {"x": 0, "y": 3}


def test_the_seed_fixes_the_interval_and_the_method_is_chosen_by_name():
    a, b = crossed([[36, 0], [0, 4]])

    def low(**options):
        return part(table(x=a, y=b), **options).pairs[0].kappa.low

    assert low(seed=1) == low(seed=1) != low(seed=2)
    assert low() < 0.7 < low(interval="percentile") == 1


def test_choosing_judges_keeps_the_people():
    source = table(h=list("abab"), x=list("abab"), y=list("abbb"))
    assert list(part(source, rater="y").raters) == ["h", "y"]
    with pytest.raises(InputError, match=r'no rater "yy"\. Did you mean "y"'):
        report(source, rater="yy")


@pytest.mark.parametrize(
    "bad", [{"resamples": 0}, {"seed": -1}, {"interval": "wald"}, {"average": "x"}, {"floor": float("nan")}]
)
def test_a_bad_setting_is_named(bad):
    with pytest.raises(InputError, match=f"--{next(iter(bad))} cannot be"):
        report(table(x=list("ab"), y=list("ab")), **bad)


def test_a_crowd_keeps_its_alpha_and_leaves_out_its_pairs():
    crowd = {f"h{i}": list("abab") for i in range(78)}
    result = report(table(**crowd, x=list("abab"), y=list("abbb")), resamples=100)
    assert result.criteria["label"].alpha["human"].value == 1
    assert [(pair.a, pair.b) for pair in result.criteria["label"].pairs] == [("x", "y")]
    assert "3,160 pairs" in warnings(result)["pairs_left_out"]
