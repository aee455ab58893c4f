"""Seeded random data, with expected values from other libraries and from published figures."""

import json

import krippendorff
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import stats
from sklearn import metrics
from statsmodels.stats import inter_rater, multitest

import judgemeter_stats as js
from tests.stats.raters import figures, noisy, width

SEEDS = pytest.mark.parametrize("seed", range(6))


@SEEDS
def test_two_rater_figures_equal_scikit_learns(seed):
    size = (2, 3, 5, 10, 17, 40)[seed]
    a, b = noisy(seed, size=size).astype(int).T
    weight = np.random.default_rng(seed).lognormal(size=len(a)) if seed % 2 else None
    table, labels = js.PairTable(a, b, labels=range(size), sample_weight=weight), list(range(size))
    for weights in (None, "linear", "quadratic"):
        expected = metrics.cohen_kappa_score(a, b, labels=labels, weights=weights, sample_weight=weight)
        assert table.kappa(weights).value == approx(expected)
    assert table.mcc().value == approx(metrics.matthews_corrcoef(a, b, sample_weight=weight))
    expected = metrics.precision_recall_fscore_support(a, b, labels=[size // 2], sample_weight=weight)
    found = [figure(size // 2).value for figure in (table.precision, table.recall, table.specific_agreement)]
    assert found == approx(np.ravel(expected[:3]))


@SEEDS
@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval", "ratio"])
def test_alpha_equals_the_krippendorff_packages(seed, level):
    ratings = noisy(seed, 60, raters=(2, 3, 9, 4, 70, 3)[seed], size=(2, 5, 3, 17, 4, 41)[seed], missing=0.3)
    expected = krippendorff.alpha(ratings.T, level_of_measurement=level)
    found = js.krippendorff_alpha(ratings, level=level)
    assert found.value == approx(expected)
    assert found.low < found.value < found.high


@SEEDS
def test_fleiss_equals_statsmodels(seed):
    ratings = noisy(seed, raters=2 + 3 * seed).astype(int)
    expected = inter_rater.fleiss_kappa(inter_rater.aggregate_raters(ratings)[0])
    assert js.fleiss_kappa(ratings).value == approx(expected)


@SEEDS
def test_correlations_equal_scipys(seed):
    a, b = noisy(seed, size=(2, 3, 5, 17, 100, 10**6)[seed]).T
    assert js.pearson(a, b).value == approx(stats.pearsonr(a, b).statistic)
    assert js.spearman(a, b).value == approx(stats.spearmanr(a, b).statistic)
    assert js.kendall_tau(a, b).value == approx(stats.kendalltau(a, b).statistic)


@pytest.mark.parametrize("method", ["percentile", "bca"])
def test_named_intervals_equal_scipys_bootstrap(method):
    a, b = noisy(0, 80, size=2).T

    def kappa(x, y, axis=-1):
        p, q = x.mean(axis), y.mean(axis)
        return 1 - (x != y).mean(axis) / (p + q - 2 * p * q)

    expected = stats.bootstrap((a, b), kappa, paired=True, method=method, n_resamples=30_000, random_state=0)
    found = js.cohen_kappa(a, b, interval=method, resamples=30_000)
    assert (found.low, found.high) == approx(tuple(expected.confidence_interval), abs=0.007)


def test_holm_equals_statsmodels_and_skips_none():
    p_values = np.random.default_rng(0).random(9) ** 3
    *adjusted, last = js.holm([*p_values, None])
    assert adjusted == approx(multitest.multipletests(p_values, method="holm")[1])
    assert last is None


def test_slope_equals_least_squares_with_an_intercept_a_level():
    rng = np.random.default_rng(0)
    level = rng.integers(0, 4, 300)
    length = level + rng.normal(size=300)
    score = level + 0.3 * length + rng.normal(size=300)
    fit = sm.OLS(score, np.column_stack([length, np.eye(4)[level]])).fit(cov_type="HC3", use_t=True)
    assert figures(js.slope_within(score, length, level)) == approx(
        (fit.params[0], *fit.conf_int()[0]), abs=2e-3
    )


def test_mean_has_students_interval():
    for n in (8, 31, 500):
        values = np.random.default_rng(n).normal(size=n)
        expected = stats.ttest_1samp(values, 0).confidence_interval()
        assert figures(js.mean(values, step=0)) == approx((values.mean(), *expected), abs=1e-5)


def test_sign_flips_equal_an_exhaustive_permutation_test():
    change = np.array([1, 0.5, -0.5, 2, 1, 0, 1.5, -1, 0.5, 1, 0.5])
    expected = stats.permutation_test((change,), np.mean, permutation_type="samples").pvalue
    assert js.sign_flip_test(np.zeros(11), change) == approx(expected, abs=0.01)


def test_corrected_mean_of_a_random_sample_is_ppi_plus_plus():
    human, judge = noisy(0, 2000, size=9).T
    published = js.ppi_mean(human[:200], judge[:200], judge[200:]).mean
    found = js.corrected_mean(
        np.where(np.arange(2000) < 200, human, np.nan), judge, sampled="random"
    ).estimate
    assert found.value == approx(published.value)
    assert width(found) == approx(width(published), rel=0.1)


def test_published_alphas_are_reproduced(shared_data):
    folder = shared_data / "dices-newsroom"
    labels = pd.read_csv(folder / "labels.csv.gz", dtype=str)
    for name, expected in json.loads((folder / "expected.json").read_text())["published"].items():
        rows = labels[labels.dataset + "/" + labels.criterion == name]
        scale = list("12345") if expected["level"] == "ordinal" else None
        ratings = rows.pivot(index="item_id", columns="rater", values="label")
        alpha = js.krippendorff_alpha(ratings, labels=scale, level=expected["level"])
        assert (alpha.value, alpha.n) == (
            approx(expected["alpha"]["published"], abs=1e-10),
            expected["items"],
        )


def test_the_panel_of_33_judges_gives_its_expected_figures(shared_data):
    folder = shared_data / "llmjudge-panel"
    expected = json.loads((folder / "expected.json").read_text())
    panel = pd.read_csv(folder / "labels.csv.gz").pivot(index="item_id", columns="rater", values="label")
    on_scale = panel[(panel <= 3).all(axis=1)]
    assert js.fleiss_kappa(on_scale).value == approx(expected["all_33_judges"]["fleiss_kappa"])
    alpha = js.krippendorff_alpha(on_scale, level="ordinal")
    assert alpha.value == approx(expected["all_33_judges"]["alpha_ordinal"])
    votes = js.consensus(panel[expected["consensus"]["judges"]] >= 2, flag=[True]).votes
    assert list(votes.at_least) == [
        expected["consensus"][key] for key in ("at_least_1", "at_least_2", "all_3")
    ]
