"""Intervals under weights, strata and clusters, and paired differences."""

import numpy as np
import pytest
from pytest import approx

import judgemeter_stats as js
from tests.stats.raters import figures, noisy, width

RATINGS = noisy(0, 600, raters=3, size=2)
A, B, C = RATINGS.T
FIGURES = pytest.mark.parametrize(
    "figure",
    [
        lambda ratings, **design: js.cohen_kappa(*ratings.T[:2], **design),
        lambda ratings, **design: js.PairTable(*ratings.T[:2], **design).recall(1),
        lambda ratings, **design: js.judge_vs_humans(ratings[:, :2], ratings[:, 2], **design).gap,
        lambda ratings, **design: js.rate(ratings[:, 0], **design),
        lambda ratings, **design: js.paired_shift(*ratings.T[:2], **design),
        js.krippendorff_alpha,
        js.icc,
    ],
)


@FIGURES
def test_only_the_ratios_of_weights_matter(figure):
    weights = np.random.default_rng(0).lognormal(size=600)
    found = figure(RATINGS, sample_weight=weights)
    assert figures(figure(RATINGS, sample_weight=weights * 1e9)) == approx(figures(found), abs=1e-5)
    assert (found.basis, found.n) == ("population", figure(RATINGS).n)
    assert width(found) > 1.3 * width(figure(RATINGS))
    assert figures(figure(RATINGS, sample_weight=[7] * 600)) == figures(figure(RATINGS))


@FIGURES
def test_copies_within_a_cluster_add_no_evidence(figure):
    copied = figure(np.repeat(RATINGS, 5, axis=0), clusters=np.repeat(np.arange(600), 5))
    assert figures(copied) == approx(figures(figure(RATINGS)), abs=0.008)


@FIGURES
def test_tiny_strata_leave_the_interval_in_place(figure):
    assert figures(figure(RATINGS, strata=np.arange(600) // 2)) == approx(figures(figure(RATINGS)), abs=0.008)


@FIGURES
def test_the_order_of_items_does_not_matter(figure):
    rng = np.random.default_rng(0)
    clusters, order = rng.integers(0, 150, 600), rng.permutation(600)
    shuffled = figure(RATINGS[order], clusters=[f"c{i}" for i in clusters[order]])
    assert figures(shuffled) == approx(figures(figure(RATINGS, clusters=clusters)), abs=1e-6)


@FIGURES
def test_one_cluster_gives_a_value_and_no_interval(figure):
    found = figure(RATINGS, clusters=["only"] * 600)
    assert (found.value, found.low, found.high) == (approx(figure(RATINGS).value), None, None)
    assert "clusters" in found.reason


def test_strata_hold_their_sizes_fixed():
    b = np.where(A == 1, 1, 0)
    free, fixed = (js.PairTable(A, b, strata=strata).prevalence_index() for strata in (None, A))
    assert width(fixed) < width(free) / 10


@pytest.mark.parametrize("size", [1, 3, 10])
def test_draws_equal_a_plain_bayesian_bootstrap(size):
    rng = np.random.default_rng(0)
    a, b = noisy(1, 3000, size=2).T
    weights, clusters = rng.lognormal(size=3000), np.arange(3000) // size
    draws = rng.standard_exponential((2000, 3000 // size))[:, clusters] * weights
    p, q, differ = (draws @ column / draws.sum(axis=1) for column in (a, b, a != b))
    expected = np.quantile(1 - differ / (p + q - 2 * p * q), [0.025, 0.975])
    found = js.cohen_kappa(a, b, sample_weight=weights, clusters=clusters)
    assert (found.low, found.high) == approx(expected, abs=0.008)


def test_no_miss_in_a_heavy_stratum_does_not_prove_high_recall():
    human, judge = np.repeat([[1, 0, 0], [1, 1, 0]], [80, 20, 200], axis=1)
    recall = js.PairTable(human, judge, sample_weight=np.where(judge, 5, 47.5)).recall(1)
    # 0 of 200 allows a share of 1.8%, or 173 misses beside the 400 found.
    assert (recall.value, recall.low) == (1, approx(400 / 573, abs=0.06))


def test_sampling_by_the_human_label_keeps_recalls_precision():
    human, judge = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], [108, 12, 9, 171], axis=1)
    recall = js.PairTable(human, judge, sample_weight=np.where(human, 2.5, 53.9), strata=human).recall(1)
    assert figures(recall) == approx(figures(js.proportion(108, 120)), abs=0.01)


@pytest.mark.parametrize("size", [2, 5, 17])
def test_perfect_small_samples_keep_a_width(size):
    same = np.repeat(noisy(0, 20, raters=1, size=size), 3, axis=1)
    for found in (
        js.cohen_kappa(*same.T[:2], labels=range(size), weights="quadratic"),
        js.krippendorff_alpha(same, level="ordinal"),
        js.judge_vs_humans(same[:, :2], same[:, 2]).ceiling,
        js.icc(same),
        js.spearman(*same.T[:2]),
    ):
        assert (found.value, found.low < 0.9) == (approx(1), True)
    assert js.paired_shift(*same.T[:2]).high > 0.1


def test_unused_ends_of_a_long_scale_do_not_drag_the_interval():
    a, b = noisy(0, 60, size=7).T + 5
    found = [js.cohen_kappa(a, b, labels=labels, weights="quadratic") for labels in (range(19), range(5, 12))]
    assert figures(found[0]) == approx(figures(found[1]), abs=1e-5)


def test_a_paired_difference_is_tighter_than_either_kappa():
    new = np.where(np.arange(600) < 60, A, B)
    difference = js.kappa_difference(A, B, new)
    assert difference.value == approx(js.cohen_kappa(A, new).value - js.cohen_kappa(A, B).value)
    assert 0 < width(difference) < width(js.cohen_kappa(A, B)) / 2


def test_a_judge_against_one_person_is_cohens_kappa():
    assert figures(js.judge_kappa(A, B)) == approx(figures(js.cohen_kappa(A, B)), abs=0.004)
