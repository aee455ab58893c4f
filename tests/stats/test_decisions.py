"""Corrections, budgets and baselines, beyond the reference cases."""

from itertools import product

import numpy as np
import pytest
from pytest import approx

import judgemeter_stats as js
from tests.stats.raters import width


def audit(*cells):
    """Cells of (human, judge, count)."""
    human, judge, counts = np.array(cells, float).T
    return np.repeat(human, counts.astype(int)), np.repeat(judge, counts.astype(int))


ENRICHED = audit((1, 1, 80), (0, 1, 20), (None, 1, 400), (1, 0, 4), (0, 0, 196), (None, 0, 9300))


def test_a_stratified_rate_follows_the_strata_or_the_weights():
    human, judge = ENRICHED
    by_strata = js.corrected_rate(human, judge, sampled="stratified", strata=judge)
    by_weight = js.corrected_rate(human, judge, sampled="stratified", gold_weight=np.where(judge, 5, 47.5))
    assert (by_strata.method, by_strata.estimate.n) == ("stratified", 300)
    assert by_strata.estimate.value == by_weight.estimate.value == approx(0.05 * 0.8 + 0.95 * 0.02)
    assert js.corrected_mean(human, judge, sampled="stratified", strata=judge).estimate.value == approx(0.059)


@pytest.mark.parametrize(
    ("columns", "keywords", "reason"),
    [
        (ENRICHED, {"sampled": "by_hand"}, "by hand"),
        (ENRICHED, {"sampled": "stratified"}, "neither its strata nor its weights"),
        (ENRICHED, {"sampled": "stratified", "strata": np.arange(10_000) > 9000}, "1 of the 2 strata"),
        (audit((0, 0, 50), (None, 1, 50)), {"sampled": "random"}, "the judge flagged"),
        (
            audit((1, 1, 6), (1, 0, 4), (0, 1, 4), (0, 0, 6), (None, 1, 9)),
            {"sampled": "by_human_label"},
            "chance",
        ),
    ],
)
def test_invalid_corrections_are_refused_with_the_reason(columns, keywords, reason):
    estimate = js.corrected_rate(*columns, **keywords).estimate
    assert estimate.value is None
    assert reason in estimate.reason


def test_a_clipped_rate_says_so():
    columns = audit((1, 1, 18), (1, 0, 2), (0, 1, 8), (0, 0, 72), (None, 1, 60), (None, 0, 940))
    result = js.corrected_rate(*columns, sampled="by_human_label")
    assert (result.estimate.value, "-5.0%" in result.note) == (0, True)


def test_chance_among_flagged_items_equals_enumeration():
    raters = [[0, 0, 1, 2], [0, 1, 1, 2], [0, 2, 2, 2]]
    flagged = [row for row in product(*raters) if {1, 2} & set(row)]
    chance = js.consensus(np.transpose(raters), flag=[1, 2]).by_chance
    assert chance.unanimous_among_flagged == approx(np.mean([len(set(row)) == 1 for row in flagged]))
    assert chance.all_over_any == approx(np.mean([0 not in row for row in flagged]))


def test_the_kappa_budget_gives_about_the_width_asked_for():
    n = js.kappa_budget(0.1, kappa=0.75, prevalence=0.2)
    table = np.rint(n * np.array([[0.16, 0.04], [0.04, 0.76]]))
    assert width(js.PairTable.from_counts(table).kappa()) == approx(0.1, rel=0.05)


def test_items_to_decide_follow_the_square_root_law():
    estimate = js.Estimate(0.7, 0.5, 0.85, 50)
    assert js.items_to_decide(estimate, 0.6) == approx(200, abs=1)
    assert js.items_to_decide(estimate, 0.7) is None


def test_trials_needed_follow_spearman_brown():
    assert [js.trials_needed(reliability, 0.9) for reliability in (0.95, 0.75, 0.5, 0)] == [1, 3, 9, None]


def test_a_sequence_closes_when_the_population_is_used_up():
    assert js.confidence_sequence(30, 200, population=200) == js.Estimate(0.15, 0.15, 0.15, 200)


def test_ties_are_counted_and_are_never_flips():
    bias = js.position_bias([1, 1, 0, -1, None], [-1, 0, 0, -1, 1])
    assert (bias.flip_rate.value, bias.first_slot, bias.second_slot, bias.ties) == (0.25, 1, 0, 2)


def test_items_to_decide_on_a_flawless_recall_equal_wilsons_budget():
    assert js.items_to_decide(js.proportion(10, 10), 0.9) == 35


def test_agreement_on_a_single_label_keeps_a_width():
    agreement = js.percent_agreement([["pass", "pass"]] * 20)
    assert (agreement.value, agreement.low) == (1, approx(0.84, abs=0.03))
