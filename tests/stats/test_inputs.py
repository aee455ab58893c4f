"""Containers, bad input and degenerate samples."""

import json
from dataclasses import asdict, is_dataclass
from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import judgemeter_stats as js
from tests.stats.raters import noisy

pytestmark = pytest.mark.filterwarnings("error")

A = ["low", "mid", "high", None, "mid", "high", "low", "low"]
B = ["low", "high", "high", "mid", None, "high", "mid", "low"]
ORDER = ["low", "mid", "high"]


def codes(words, missing=None):
    return [ORDER.index(word) if word else missing for word in words]


@pytest.mark.parametrize(
    "container",
    [
        tuple,
        iter,
        np.array,
        pd.Series,
        pd.Categorical,
        pl.Series,
        pa.array,
        lambda words: pd.Series(words, dtype="string"),
        lambda words: pa.chunked_array([words[:3], words[3:]]).dictionary_encode(),
        lambda words: [word or float("nan") for word in words],
        lambda words: np.array([word or "" for word in words]),
    ],
)
def test_words_in_any_container_give_the_same_estimate(container):
    expected = js.cohen_kappa(codes(A, -1), codes(B, -1), labels=js.Codes(3), weights="linear")
    assert js.cohen_kappa(container(A), container(B), labels=ORDER, weights="linear") == expected
    assert expected.n == 6


@pytest.mark.parametrize(
    "container",
    [
        pa.array,
        pl.Series,
        lambda numbers: np.array(numbers, np.float32),
        lambda numbers: pd.Series(numbers, dtype="Int8"),
        lambda numbers: np.ma.masked_invalid(np.array(numbers, float)),
    ],
)
def test_numbers_in_any_container_give_the_same_estimate(container):
    expected = js.cohen_kappa(A, B, labels=ORDER, weights="linear")
    assert js.cohen_kappa(container(codes(A)), codes(B), weights="linear") == expected


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_frames_are_items_by_raters(frame):
    assert js.fleiss_kappa(frame({"a": A, "b": B})) == js.fleiss_kappa(list(zip(A, B, strict=True)))


def test_ordered_categoricals_declare_their_scale():
    a, b = (pd.Series(pd.Categorical(words, ORDER, ordered=True)) for words in (A, B))
    assert js.cohen_kappa(a, b, weights="linear") == js.cohen_kappa(A, B, labels=ORDER, weights="linear")


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"weights": "quadratic"}, "never ordered by sorting"),
        ({"weights": "cubic", "labels": ORDER}, "none, linear, quadratic"),
        ({"labels": ["low", "high"]}, r"a\[1\] holds 'mid'"),
        ({"labels": [*ORDER, "low"]}, "repeats"),
        ({"labels": js.Codes(3)}, "not a number"),
        ({"sample_weight": [1, 2]}, "2 entries for 8 items"),
        ({"sample_weight": [1, -1] * 4}, r"sample_weight\[1\]"),
        ({"sample_weight": [None] * 8}, r"sample_weight\[0\]"),
        ({"sample_weight": [np.inf] * 8}, "infinite"),
        ({"clusters": "abcdefgh"}, "is a str"),
        ({"confidence": 95}, "below 1"),
        ({"resamples": -1}, "whole number"),
        ({"interval": "wald"}, "dirichlet, percentile, bca"),
    ],
)
def test_bad_keywords_are_named(keywords, message):
    with pytest.raises(js.StatsError, match=message):
        js.cohen_kappa(A, B, **keywords)


def test_bad_shapes_are_refused():
    with pytest.raises(ValueError, match="a has 8, b has 7"):
        js.cohen_kappa(A, B[1:])
    with pytest.raises(ValueError, match="rows of one length"):
        js.fleiss_kappa([[1, 2], [1]])
    with pytest.raises(ValueError, match="-1 to 1"):
        js.cohen_kappa([0, 2], [0, 1], labels=js.Codes(2))
    with pytest.raises(ValueError, match="ordered by sorting"):
        js.krippendorff_alpha(list(zip(A, B, strict=True)), level="ordinal")


@pytest.mark.parametrize("n", [10, 50_000])
def test_a_continuous_score_is_refused(n):
    with pytest.raises(js.StatsError, match="continuous"):
        js.cohen_kappa(*np.random.default_rng(0).random((2, n)))


def test_percent_scores_and_half_points_are_labels():
    assert js.cohen_kappa(*noisy(0, 300, size=101).T, weights="quadratic").low > 0.5
    assert js.cohen_kappa(*noisy(0, 30, size=19).T / 2, weights="quadratic").low > 0.2


def every_figure(ratings, design):
    a, b, c = ratings.T
    table = js.PairTable(a, b, labels=[0, 1], **design)
    yield from (table.kappa(), table.mcc(), table.gwet_ac(), table.kappa_max(), table.within(0))
    yield from (table.recall(1), table.precision(1), table.specific_agreement(0))
    for panel in (js.fleiss_kappa, js.conger_kappa, js.gwet_ac, js.brennan_prediger, js.icc, js.retest):
        yield panel(ratings, **design)
    for level in ("nominal", "ordinal", "ratio"):
        yield js.krippendorff_alpha(ratings, level=level, **design)
    for pair in (js.cohen_kappa, js.pearson, js.spearman, js.kendall_tau, js.paired_shift, js.position_bias):
        yield pair(a, b, **design)
    yield from (js.cohen_kappa(a, b, interval="bca", resamples=50, **design), js.rate(a, **design))
    yield from (js.judge_vs_humans(ratings[:, :2], c, **design), js.kappa_difference(a, b, c, **design))
    yield from (
        js.slope_within(a, b, c, **design),
        js.consensus(ratings, flag=[1]),
        js.alt_test(ratings[:, :2], c),
    )
    for correct, sampled in product(
        (js.corrected_rate, js.corrected_mean), ("random", "stratified", "by_human_label")
    ):
        yield correct(a, b, sampled=sampled, **design)


def check_plain(result):
    if isinstance(result, js.Estimate):
        json.dumps(asdict(result), allow_nan=False)
        assert {type(x) for x in (result.value, result.low, result.high)} <= {float, type(None)}
        assert result.reason if result.low is None else result.low <= result.value <= result.high
    elif is_dataclass(result):
        for part in vars(result).values():
            check_plain(part)
    elif not isinstance(result, np.ndarray):
        json.dumps(result, allow_nan=False)


@pytest.mark.parametrize("seed", range(36))
def test_tiny_and_degenerate_samples_give_a_figure_or_a_reason(seed):
    rng = np.random.default_rng(seed)
    n = (0, 1, 2, 3, 6, 40)[seed % 6]
    ratings = (rng.random((n, 3)) < rng.choice([0, 0.1, 0.5, 1], 3)).astype(float)
    ratings[rng.random((n, 3)) < rng.choice([0, 0, 0.3, 1], 3)] = np.nan
    parts = {
        "sample_weight": rng.integers(0, 4, n),
        "strata": rng.integers(0, 2, n),
        "clusters": rng.integers(0, 3, n),
    }
    for result in every_figure(ratings, {name: part for name, part in parts.items() if rng.random() < 0.4}):
        check_plain(result)
