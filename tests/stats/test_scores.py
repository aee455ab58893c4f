"""AUC, correlations under a design, thresholds and the quantile map."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from sklearn import metrics

import judgemeter_stats as js
from judgemeter_stats._quantile_map import quantile_map
from judgemeter_stats._thresholds import Thresholds, round_between


def scored(seed, n=200, shift=1.5, digits=8):
    rng = np.random.default_rng(seed)
    truth = rng.random(n) < 0.3
    return truth, (rng.normal(size=n) + shift * truth).round(digits), rng.integers(1, 5, n)


def ends(estimate):
    return estimate.value, estimate.low, estimate.high


@pytest.mark.parametrize("digits", [0, 1, 8])
def test_values_equal_scikit_learns_and_scipys_with_ties_and_weights(digits):
    truth, scores, weight = scored(digits, digits=digits)
    assert js.auc(truth, scores).value == approx(metrics.roc_auc_score(truth, scores))
    weighted = js.auc(truth, scores, sample_weight=weight)
    assert weighted.value == approx(metrics.roc_auc_score(truth, scores, sample_weight=weight))
    assert weighted.basis == "population"
    other = scored(9, digits=digits)[1] + scores
    repeated = np.repeat(scores, weight), np.repeat(other, weight)
    assert js.spearman(scores, other, sample_weight=weight).value == approx(stats.spearmanr(*repeated)[0])
    assert js.pearson(scores, other, sample_weight=weight).value == approx(stats.pearsonr(*repeated)[0])


def test_llm_rubrics_published_correlations(shared_data):
    rows = pd.read_csv(shared_data / "llm-rubric" / "probabilities.csv.gz").query("criterion == 'Q0'")
    chances = rows[["p1", "p2", "p3", "p4"]].to_numpy()
    assert js.pearson(rows["human"], chances.argmax(axis=1) + 1).value == approx(0.140091, abs=1e-6)
    assert js.pearson(rows["human"], chances @ [1, 2, 3, 4]).value == approx(0.177301, abs=1e-6)


def test_the_interval_is_near_scipys_bootstrap_on_a_large_sample():
    truth, scores, _ = scored(0, 1000)

    def area(t, s, axis):
        true, ranks = t.sum(axis), stats.rankdata(s, axis=axis)
        return ((ranks * t).sum(axis) - true * (true + 1) / 2) / true / (t.shape[axis] - true)

    expected = stats.bootstrap((truth, scores), area, paired=True, n_resamples=2000, random_state=0)
    assert ends(js.auc(truth, scores))[1:] == approx(tuple(expected.confidence_interval), abs=0.004)


def test_perfect_separation_keeps_a_width_and_one_class_is_undefined():
    perfect = js.auc([0] * 10 + [1] * 10 + [None, 1], [*range(21), None])
    assert (perfect.value, perfect.high, perfect.n) == (1, 1, 20)
    assert 0.7 < perfect.low < 0.9
    assert js.auc([1, 1], [0.2, 0.4]).value is None
    assert js.auc([], []).value is None
    with pytest.raises(js.StatsError, match="true or false"):
        js.auc([1, 2], [0.2, 0.4])


@pytest.mark.parametrize("figure", [js.auc, js.spearman, js.pearson])
def test_copies_of_an_item_in_one_cluster_add_no_certainty(figure):
    truth, scores, _ = scored(1)
    once = figure(truth, scores)
    copied = figure(np.repeat(truth, 5), np.repeat(scores, 5), clusters=np.repeat(np.arange(200), 5))
    assert ends(copied) == approx(ends(once), abs=0.02)


@pytest.mark.parametrize("keys", [(), ("sample_weight", "strata"), ("sample_weight", "clusters")])
def test_results_depend_on_neither_row_order_nor_threads(keys, monkeypatch):
    truth, scores, weight = scored(2, 900, digits=2)
    design = {"sample_weight": weight, "strata": weight % 2, "clusters": np.arange(900) // 3}

    def figures(order, threads):
        monkeypatch.setenv("NUMBA_NUM_THREADS", threads)
        pair, options = (truth[order], scores[order]), {key: design[key][order] for key in keys}
        cut = Thresholds(*pair, below=False, **options).best()
        cuts, mapped = quantile_map(pair[1], pair[0][:, None], 2, **options)
        found = [figure(*pair, **options) for figure in (js.auc, js.spearman, js.pearson)]
        found += [cut.kappa, cut.recall, js.cohen_kappa(pair[0].astype(int), mapped, **options)]
        return [cut.value, *cuts, *(number for one in found for number in ends(one))]

    assert figures(np.random.default_rng(0).permutation(900), "2") == approx(figures(np.arange(900), "1"))


def test_memory_is_linear_in_the_distinct_scores():
    truth, scores, weight = scored(3, 20_000)
    options = {"sample_weight": weight, "clusters": np.arange(20_000) // 2, "resamples": 100}
    js.auc([0, 1], [0, 1])
    tracemalloc.start()
    js.auc(truth, scores, **options), js.spearman(scores**2, scores, **options)
    js.pearson(scores**2, scores, **options), Thresholds(truth, scores, below=False, **options).best()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2000 * len(scores)


@pytest.mark.parametrize("below", [False, True])
def test_the_best_threshold_has_the_highest_kappa_by_scikit_learn(below):
    truth, scores, weight = scored(4, 80, -1.5 if below else 1.5, digits=1)

    def kappa(at):
        return metrics.cohen_kappa_score(truth, (scores >= at) != below, sample_weight=weight)

    cut = Thresholds(truth, scores, below=below, sample_weight=weight).best()
    assert kappa(cut.value) == approx(max(map(kappa, np.unique(scores))))
    assert cut.kappa.low < kappa(cut.value) < cut.kappa.high


def test_a_threshold_on_noise_is_not_flattered():
    cuts = [Thresholds(*scored(seed, 60, 0)[:2], below=True, resamples=512).best() for seed in range(60)]
    assert abs(np.mean([cut.kappa.value for cut in cuts])) < 0.05
    assert sum(cut.kappa.low > 0 for cut in cuts) <= 3


def test_a_threshold_for_a_recall_reaches_it_on_new_items():
    found = [
        Thresholds(*scored(seed, 100)[:2], below=False, resamples=0).for_recall(0.9) for seed in range(60)
    ]
    assert np.mean([stats.norm.sf(cut.value - 1.5) for cut in found]) == approx(0.91, abs=0.02)
    assert Thresholds([0, 0, 1, 1], [1, 2, 3, 4], below=False).for_recall(0.9) is None


@pytest.mark.parametrize(("low", "high", "short"), [(0.6412, 0.7733, 0.7), (3, 4, 3.5), (40, 60, 50)])
def test_a_threshold_has_few_digits(low, high, short):
    assert round_between(low, high) == short


def test_the_quantile_map_recovers_the_peoples_scale():
    people = np.repeat([0, 1, 2, 4], [10, 40, 30, 20])
    cuts, mapped = quantile_map(np.arange(100.0) ** 2, people[:, None], 5)
    assert np.searchsorted(cuts, np.arange(100.0) ** 2, side="right").tolist() == people.tolist()
    assert cuts == sorted(set(cuts))
    assert np.mean(mapped == people) > 0.9
