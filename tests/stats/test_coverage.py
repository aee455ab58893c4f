"""Intervals hold a truth that is known from how the labels were made."""

import numpy as np
import pytest

import judgemeter_stats as js

SHARES = np.array([0.01, 0.02, 0.05, 0.22, 0.7])


def lopsided_table():
    """The chance of each pair of labels, where the second rater is a step off on a quarter of the items."""
    table = np.zeros((5, 5))
    for label, share in enumerate(SHARES):
        for step, chance in ((-1, 0.125), (0, 0.75), (1, 0.125)):
            table[label, np.clip(label + step, 0, 4)] += share * chance
    return table


def test_quadratic_kappa_covers_on_a_lopsided_scale():
    table, rng = lopsided_table(), np.random.default_rng(0)
    distances = np.subtract.outer(range(5), range(5)) ** 2
    truth = 1 - (table * distances).sum() / (table.sum(axis=1) @ distances @ table.sum(axis=0))
    samples = rng.multinomial(100, table.ravel(), 300).reshape(-1, 5, 5)
    kappas = [js.PairTable.from_counts(counts, resamples=1024).kappa("quadratic") for counts in samples]
    assert np.mean([kappa.low <= truth <= kappa.high for kappa in kappas]) >= 0.94
    assert np.mean([kappa.low > truth for kappa in kappas]) <= 0.03


def test_a_rare_corrected_rate_is_seldom_overstated():
    rng, overstated = np.random.default_rng(0), 0
    for _ in range(300):
        human = rng.random(800) < 0.03
        judge = rng.random(800) < np.where(human, 0.85, 0.05)
        gold = np.where(judge, np.cumsum(judge), np.cumsum(~judge)) <= 20
        rate = js.corrected_rate(np.where(gold, human, np.nan), judge, sampled="stratified", strata=judge)
        overstated += rate.estimate.low > 0.03
    assert overstated <= 12  # 3% of the samples, and one standard error


def test_a_corrected_mean_reaches_further_toward_the_rare_end():
    scores = np.repeat([1.0, 3, 4, 5], [2, 3, 10, 35])
    human, judge = np.concatenate([scores, np.full(450, np.nan)]), np.full(500, 5)
    mean = js.corrected_mean(human, judge, sampled="random").estimate
    assert mean.value == pytest.approx(4.52)
    assert mean.value - mean.low > 1.2 * (mean.high - mean.value)


@pytest.mark.parametrize("gap", [np.nan, "<NA>"])
@pytest.mark.parametrize("labels", [None, ["fail", "pass"]])
def test_nan_in_a_text_array_is_missing(gap, labels):
    table = js.PairTable(np.array(["pass", "fail", gap]), ["pass", "fail", "pass"], labels=labels)
    assert (table.labels, table.n, table.dropped) == (("fail", "pass"), 2, 1)


def test_a_word_that_was_meant_as_a_label_stays_one():
    languages = np.array(["nan", "yue"])
    assert js.PairTable(languages, languages, labels=["nan", "yue"]).n == 2
    severities = np.array(["None", "Minor"])
    assert js.PairTable(severities, severities).n == 2
    assert js.PairTable(severities, severities, labels=["Minor", "Major"]).n == 1
