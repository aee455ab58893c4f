import json

import numpy as np
import pytest

from judgemeter import JudgemeterError, compare
from tests.analysis.labels import columns, crossed, rows, table, warnings

BANDS = [band / 2 for band in range(19)]


def one(old, new, **options):
    (only,) = compare(old, new, **{"resamples": 1000} | options).comparisons
    return only


def exam(squeeze=0.0, trials=2, fields=lambda first: None):
    """400 answers around band 5.75, graded with noise by the old grader and then by the new."""
    draw = np.random.default_rng(7)
    truth = draw.normal(5.75, 1, 400)

    def graded(scores):
        return np.clip(np.round(2 * (scores + draw.normal(0, 0.45, 400))) / 2, 0, 9).tolist()

    new, old = graded(truth - squeeze * (truth - 5.75)), [graded(truth) for _ in range(trials)]
    earlier = [rows("grader", own, trial=trial, fields=fields(old[0])) for trial, own in enumerate(old, 1)]
    return [row for part in earlier for row in part], rows("grader", new)


def test_the_figures_are_of_the_items_that_both_scored():
    old, new = table(judge=[1, 2, 3, 4, 5, 3, ""]), table(judge=[1, 3, 5, 4, 4, "", 2])
    found = one(old, new, labels="1,2,3,4,5", tolerance=1)
    assert (found.n, found.changed, found.only_old, found.only_new) == (5, 3, 1, 1)
    assert (found.shift.value, found.within.value) == (pytest.approx(2 / 5), 4 / 5)
    assert found.verdict == "undecided"


def test_on_words_the_shift_is_in_the_flag_rate_and_the_test_is_mcnemars():
    old, new = crossed([[30, 1], [9, 60]])
    found = one(table(a=old), table(b=new), flag="fail")
    assert (found.old, found.new, found.shift.value) == ("a", "b", pytest.approx(0.08))
    assert (found.p_value, found.verdict) == (pytest.approx(2 * 11 / 2**10), "drift")


def test_words_without_a_flag_have_no_shift_and_are_never_stable():
    labels = table(judge=["x", "y"] * 200)
    found = one(labels, list(labels))
    assert (found.changed, found.shift.value, found.verdict) == (0, None, "undecided")


def test_stable_needs_the_interval_within_the_margin():
    old, new = exam()
    assert one(old, new, labels=BANDS).verdict == "stable"
    assert one(old, new, labels=BANDS, margin=0.02).verdict == "undecided"


def test_a_real_shift_is_drift_unless_a_stated_margin_holds_it():
    old, new = (table(judge=own) for own in columns({(3, 3): 950, (3, 4): 50, (2, 2): 100}))
    assert one(old, new, labels="1,2,3,4,5").verdict == "drift"
    assert one(old, new, labels="1,2,3,4,5", margin=0.2).verdict == "stable"


def test_p_values_are_holm_corrected_over_the_whole_and_its_strata():
    # In x, six changes one way give 2 / 64. There are three tests.
    old, new, topic = columns({(2, 3, "x"): 6, (3, 2, "y"): 3, (2, 3, "y"): 1, (2, 2, "y"): 20})
    found = one(table({"topic": topic}, judge=old), table(judge=new), by="topic")
    assert (found.strata["x"].p_value, found.strata["x"].verdict) == (pytest.approx(3 * 2 / 64), "undecided")


def test_design_weights_give_the_shift_of_the_population():
    old, new, weight = columns({(3, 4, 1): 50, (3, 3, 9): 50})
    found = one(table(judge=old), table({"sample_weight": weight}, judge=new))
    assert (found.shift.value, found.shift.basis) == (pytest.approx(0.1), "population")


def test_changes_within_one_cluster_count_once():
    old, new = (
        table({"chat": [i // 10 for i in range(100)]}, judge=[3] * 100),
        table(judge=[4] * 20 + [3] * 80),
    )
    assert one(old, new).verdict == "drift"
    assert one(old, new, cluster="chat").p_value == 0.5


def test_buckets_of_the_old_score_are_undecided_without_a_second_trial():
    result = compare(*exam(trials=1), labels=BANDS, bins="5,6,7", resamples=1000)
    (found,) = result.comparisons
    assert list(found.strata) == ["<5", "5 to <6", "6 to <7", "7+"]
    assert found.strata["<5"].shift.low > 0 > found.strata["7+"].shift.high
    assert {part.verdict for part in found.strata.values()} == {"undecided"}
    assert found.verdict == "stable"
    assert "regression_to_mean" in warnings(result)


def test_a_field_that_the_old_score_decides_is_such_a_bucket_too():
    sources = exam(trials=1, fields=lambda first: {"band": ["low" if x < 6 else "high" for x in first]})
    result = compare(*sources, labels=BANDS, by="band", resamples=1000)
    assert result.comparisons[0].verdict == "stable"
    assert "regression_to_mean" in warnings(result)


def test_a_second_trial_cancels_regression_to_the_mean():
    result = compare(*exam(), labels=BANDS, bins=[5, 6, 7], resamples=1000)
    (found,) = result.comparisons
    assert (found.verdict, found.baseline_trial) == ("stable", 2)
    assert "regression_to_mean" not in warnings(result)


def test_a_squeeze_is_found_though_the_mean_is_unmoved():
    found = one(*exam(squeeze=0.3), labels=BANDS, bins=[5, 6, 7])
    assert found.shift.low < 0 < found.shift.high
    assert (found.verdict, found.strata["<5"].verdict, found.strata["7+"].verdict) == ("drift",) * 3
    assert found.strata["<5"].shift.value > 0 > found.strata["7+"].shift.value


def test_a_second_trial_that_only_repeats_the_first_is_pointed_out():
    old, new = exam(trials=1)
    cached = old + [row | {"trial": 2} for row in old]
    assert "identical_trials" in warnings(compare(cached, new, labels=BANDS, bins=[6], resamples=1000))


def test_people_say_which_of_two_is_better():
    truth = ["pass", "fail"] * 100
    worse = truth[1:41] + truth[40:]
    source = table(h=truth, first=worse, second=truth)
    people = one(source, source, old_rater="first", new_rater="second").against_people
    assert (people.old.value, people.difference.value) == (pytest.approx(0.6), pytest.approx(0.4))
    assert people.verdict == "better"
    assert one(source, source, old_rater="second").against_people.verdict == "worse"
    assert one(table(judge=truth), table(h=truth, judge=truth)).against_people.verdict == "undecided"


def test_namesakes_are_paired_and_the_rest_are_named():
    result = compare(table(a=[1, 2], b=[1, 2], c=[1, 2]), table(b=[1, 2], a=[2, 2]), resamples=100)
    assert {(found.old, found.new, found.changed) for found in result.comparisons} == {
        ("a", "a", 1),
        ("b", "b", 0),
    }
    assert "Not compared: c." in warnings(result)["not_compared"]


@pytest.mark.parametrize(
    ("new", "options", "message"),
    [
        (table(x=["p", "q"], y=["p", "q"]), {}, "Choose with --old-rater and --new-rater"),
        (table(alpha=["p", "q"]), {"old_rater": "alpah"}, 'Did you mean "alpha"'),
        (table(alpha=[None, None, "p", "q"]), {}, "the same items"),
        (table(alpha=["p", "q"]), {"bins": "5"}, "these labels are words"),
        (table(alpha=["p", "q"]), {"bins": "7,5"}, "rising numbers"),
        (table(alpha=["p", "q"]), {"margin": float("nan")}, "--margin cannot be"),
        (table(alpha=["p", "q"]), {"by": "topic"}, 'no column "topic"'),
    ],
)
def test_bad_input_names_the_remedy(new, options, message):
    with pytest.raises(JudgemeterError, match=message):
        compare(table(alpha=["p", "q"], beta=["p", "q"]), new, **options)


def test_llmbar_gives_the_verdicts_that_changed_between_two_snapshots(shared_data):
    folder = shared_data / "llmbar"
    known = json.loads((folder / "expected.json").read_text())["reference_values_not_published"]
    for prompt, own in known["drift_0301_to_0613_original_order"].items():
        labels = folder / "labels.csv.gz"
        found = one(labels, labels, old_rater=f"ChatGPT-0301/{prompt}", new_rater=f"ChatGPT/{prompt}")
        assert (found.n, found.changed) == (own["n"], own["changed"])
        assert found.kappa.value == pytest.approx(own["kappa"])


def test_a_weighted_sample_of_production_is_weighted_without_a_caution():
    new = table({"sample_weight": [1] * 10 + [9] * 10}, judge=[4] * 10 + [3] * 10)
    result = compare(table(judge=[3] * 100), new, labels="1,2,3,4,5", resamples=100)
    assert result.comparisons[0].shift.value == pytest.approx(0.1)
    assert "weights_incomplete" not in {notice.code for notice in result.warnings}
