"""Every case of reference.json, whose values come from R and Python libraries and from the literature."""

import json
from dataclasses import asdict
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

import judgemeter_stats as js

CASES = json.loads(Path(__file__).with_name("reference.json").read_text(encoding="utf-8"))["cases"]


def bounds(estimate):
    return [estimate.low, estimate.high]


def scale_of(given):
    return dict(zip(given["labels"], given["values"], strict=True)) if "values" in given else given["labels"]


def pair_figures(table):
    found = {
        "n": table.n,
        "n_dropped": table.dropped,
        "table": table.counts,
        "agreement": table.agreement(),
        "chance_agreement": table.chance_agreement(),
        "scott_pi": table.scott_pi(),
        "mcc": table.mcc(),
        "kappa_max": table.kappa_max(),
    }
    for figure in ("recall", "precision", "specific_agreement"):
        found[f"{figure}_by_label"] = [getattr(table, figure)(label) for label in table.labels]
    for weights, suffix in ((None, ""), ("linear", "_linear"), ("quadratic", "_quadratic")):
        found[f"kappa{suffix}"] = table.kappa(weights)
        found[f"kappa{suffix}_se"] = table.kappa_standard_error(weights)
        found[f"gwet_ac{2 if weights else 1}{suffix}"] = table.gwet_ac(weights)
        found[f"brennan_prediger{suffix}"] = table.pabak(weights)
    if len(table.labels) == 2:
        found["prevalence_index"], found["bias_index"] = table.prevalence_index(), table.bias_index()
        found["pabak"], found["mcnemar_exact_p"] = table.pabak(), table.mcnemar()
    return found


def two_rater_table(given):
    return pair_figures(js.PairTable.from_counts(given["table"], labels=scale_of(given)))


def two_rater_labels(given):
    return pair_figures(js.PairTable(given["a"], given["b"], labels=scale_of(given)))


def multi_rater(given):
    ratings, labels = given["ratings"], scale_of(given)
    found = {"n_pairable_items": js.krippendorff_alpha(ratings, labels=labels).n}
    for level in ("nominal", "ordinal", "interval", "ratio"):
        found[f"alpha_{level}"] = js.krippendorff_alpha(ratings, labels=labels, level=level)
    for weights, suffix in ((None, ""), ("quadratic", "_quadratic")):
        for name, function in {
            "agreement": js.percent_agreement,
            "fleiss_kappa": js.fleiss_kappa,
            "conger_kappa": js.conger_kappa,
            "gwet_ac2" if weights else "gwet_ac1": js.gwet_ac,
            "brennan_prediger": js.brennan_prediger,
        }.items():
            found[name + suffix] = function(ratings, labels=labels, weights=weights)
    pairs = [
        js.cohen_kappa(a, b, labels=labels).value for a, b in combinations(zip(*ratings, strict=True), 2)
    ]
    return found | {"mean_pairwise_kappa": None if None in pairs else np.mean(pairs)}


def icc(given):
    ratings = given["ratings"]
    reruns = js.retest(ratings)
    return {
        **{form: js.icc(ratings, form=form) for form in ("icc1", "icc2", "icc3", "icc1k", "icc2k", "icc3k")},
        **{f"ms_{name}": value for name, value in asdict(js.mean_squares(ratings)).items()},
        "within_item_sd": reruns.within_item_sd,
        "repeatability": reruns.repeatability,
        "mean_range": reruns.mean_spread,
        "share_identical": reruns.identical,
    }


def rank_correlation(given):
    return {
        "spearman": js.spearman(**given),
        "kendall_tau_b": js.kendall_tau(**given),
        "pearson": js.pearson(**given),
    }


def proportion_interval(given):
    return {method: bounds(js.proportion(**given, method=method)) for method in ("wilson", "clopper_pearson")}


def mcnemar(given):
    return {"p_two_sided": js.mcnemar(**given)}


def label_budget(given):
    return {
        method: [js.label_budget(**given | {"misses": misses}, method=method) for misses in given["misses"]]
        for method in ("wilson", "clopper_pearson")
    }


def label_power(given):
    return asdict(js.label_power(**given))


def ppi_mean(given):
    columns = given["human"], given["judge"], given["judge_unlabelled"]
    tuned, classic = js.ppi_mean(*columns), js.ppi_mean(*columns, judge_weight=1)
    return {
        "ppi_lambda": tuned.judge_weight,
        "ppi_plus_plus": tuned.mean,
        "ppi_plus_plus_ci": bounds(tuned.mean),
        "ppi_classic": classic.mean,
        "ppi_classic_ci": bounds(classic.mean),
    }


def corrected_rate(given):
    gold, (flagged, n) = given["gold"], given["unlabelled"].values()
    human, judge = (np.repeat(cells, list(gold.values())).tolist() for cells in ([1, 1, 0, 0], [1, 0, 1, 0]))
    others = [1] * flagged + [0] * (n - flagged)
    table, inverted = js.PairTable(human, judge), js.rogan_gladen(flagged, n, **gold)
    everything = human + [None] * n, judge + others
    assert js.corrected_rate(*everything, sampled="by_human_label").estimate.value == pytest.approx(
        inverted.rate.value
    )
    return ppi_mean({"human": human, "judge": judge, "judge_unlabelled": others}) | {
        "judge_rate": js.rate(others),
        "sensitivity": table.recall(1),
        "specificity": table.recall(0),
        "rogan_gladen": inverted.rate,
        "rogan_gladen_unclipped": inverted.unclipped,
        "rogan_gladen_se": inverted.standard_error,
        "post_stratified": js.corrected_rate(*everything, sampled="random").estimate,
    }


def stratified(given):
    items = [
        (
            given["labels"][row],
            given["labels"][column],
            part["name"],
            part["population"] / np.sum(part["table"]),
        )
        for part in given["strata"]
        for (row, column), count in np.ndenumerate(part["table"])
        for _ in range(count)
    ]
    human, judge, strata, weights = zip(*items, strict=True)
    design = {"strata": strata, "sample_weight": weights}
    table, fails = js.PairTable(human, judge, **design), [label == "fail" for label in human]
    return {
        "kappa": table.kappa(),
        "agreement": table.agreement(),
        "recall_fail": table.recall("fail"),
        "precision_fail": table.precision("fail"),
        "human_fail_rate": js.rate(fails, **design),
        "human_fail_rate_se": js.standard_error(fails, **design),
        "kish_effective_n": js.effective_n(weights),
    }


def clustered_rate(given):
    clusters, flags = zip(
        *((i, flag) for i, part in enumerate(given["clusters"]) for flag in part), strict=True
    )
    return {"rate": js.rate(flags, clusters=clusters), "se": js.standard_error(flags, clusters=clusters)}


def judge_vs_humans(given):
    result = js.judge_vs_humans(**given)
    return {
        "n_items": result.gap.n,
        "human_human": result.ceiling,
        "judge_human": result.kappa,
        "difference": result.gap,
    }


def shuffle_baseline(given):
    baseline = js.shuffle_baseline(given["label_counts_by_rater"])
    return asdict(baseline) | {"first_label_vote_distribution": baseline.votes}


def consensus_counts(given):
    exactly = -np.diff([given["n"], *given["flagged_by_at_least"], 0])
    ratings = np.repeat(np.tri(4, 3, -1, dtype=int), exactly, axis=0)
    votes = js.consensus(ratings, flag=[1]).votes
    return {
        "rates": votes.rates,
        "unanimous_over_any": votes.all_over_any,
        "flagged_by_exactly": votes.exactly,
        "mean_judge_rate": votes.mean_rate,
        "fleiss_kappa": js.fleiss_kappa(ratings),
    }


def alt_test(given):
    result = js.alt_test(**given)
    return asdict(result) | {"advantage_by_human": result.advantages}


def confidence_sequence(given):
    counts, size = (given["successes"], given["n"]), given["population"]
    finite = js.confidence_sequence(*counts, population=size, confidence=1 - given["alpha"])
    return {
        "interval": bounds(js.confidence_sequence(*counts, confidence=1 - given["alpha"])),
        "population_count_interval": size and [bound * size for bound in bounds(finite)],
    }


def position_bias(given):
    result = js.position_bias(*np.repeat([[1, -1, 1, -1], [1, -1, -1, 1]], list(given.values()), axis=1))
    return {
        "flip_rate": result.flip_rate,
        "first_slot_lean": result.first_slot_bias,
        "p_two_sided": result.p_value,
    }


def kappa_interval(given):
    kappa = js.PairTable.from_counts(given["table"], confidence=given["confidence"]).kappa(given["weights"])
    return {"kappa": kappa, "interval": bounds(kappa)}


def regression_to_mean(given):
    cuts = given["old_score_cuts"]
    result = js.regression_to_mean(
        mean=given["true_mean"], true_sd=given["true_sd"], noise_sd=given["noise_sd"], cuts=cuts
    )
    # A second baseline has the new score's noise, so each draw appears once as either: an exact null.
    rng = np.random.default_rng(0)
    truth = np.tile(rng.normal(given["true_mean"], given["true_sd"], 2000), 2)
    selecting, noise = rng.normal(0, given["noise_sd"], (2, 4000))
    bucket = np.digitize(truth + np.tile(selecting[:2000], 2), cuts)
    baseline, new = truth + noise, truth + np.roll(noise, 2000)
    return {
        "reliability": result.reliability,
        "expected_new_minus_old": result.expected_shifts,
        "expected_new_minus_independent_baseline": [
            js.paired_shift(baseline[bucket == i], new[bucket == i]) for i in range(len(cuts) + 1)
        ],
    }


def weighted_shift(given):
    old, new = [0] * len(given["bucket_shifts"]), given["bucket_shifts"]
    return {
        "unweighted": js.paired_shift(old, new),
        "weighted": js.paired_shift(old, new, sample_weight=given["population_shares"]),
    }


def dawid_skene(given):
    fit = js.dawid_skene(np.repeat(given["patterns"], given["counts"], axis=0), smoothing=given["smoothing"])
    return {
        "prevalence": fit.prevalence[1],
        "sensitivity": [table[1][1] for table in fit.confusion],
        "specificity": [table[0][0] for table in fit.confusion],
        "log_likelihood": fit.log_likelihood,
        "posterior_by_pattern": fit.posterior[np.cumsum(given["counts"]) - 1, 1].tolist(),
    }


def check(found, expected, tolerance, name):
    if isinstance(found, js.Estimate):
        assert found.reason if found.value is None else found.low <= found.value <= found.high, name
        found = found.value
    if isinstance(expected, list):
        for part, wanted in zip(found, expected, strict=True):
            check(part, wanted, tolerance, name)
    elif expected is None or isinstance(expected, bool):
        assert found is expected, name
    else:
        assert found == pytest.approx(expected, abs=tolerance, rel=0), name


@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
def test_matches_the_reference(case):
    found = globals()[case["kind"]](case["input"])
    for name, expected in case["expected"].items():
        check(found[name], expected, case.get("tolerance", 1e-9), name)
