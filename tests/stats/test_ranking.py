import numpy as np
import pytest
from scipy import optimize, stats

from judgemeter_stats import StatsError, rank_means, rank_votes
from judgemeter_stats._ridge import _PENALTIES, cross_fitted


def test_scores_alone_give_about_the_paired_t_interval():
    draw = np.random.default_rng(0)
    old = draw.normal(50, 10, 400)
    new = old + draw.normal(1, 5, 400)
    found = rank_means(np.r_[new, old], None, np.repeat([0, 1], 400), clusters=np.tile(np.arange(400), 2))
    low, high = stats.ttest_rel(new, old).confidence_interval()
    difference = found.difference(0, 1)
    assert difference.value == pytest.approx((new - old).mean())
    assert difference.low == pytest.approx(low, abs=0.12)
    assert difference.high == pytest.approx(high, abs=0.12)


def test_no_flag_in_thirty_labels_leaves_room_for_flags_that_were_missed():
    human = np.where(np.arange(600) % 300 < 30, 1.0, np.nan)
    found = rank_means(human, np.ones(600), np.repeat([0, 1], 300), ends=(0, 1))
    exact = stats.binomtest(30, 30).proportion_ci().low
    assert found.estimate(0).low == pytest.approx(exact, abs=0.02)
    assert found.difference(0, 1).low < -0.1
    assert not found.higher.any()


def test_each_labelled_item_is_predicted_by_a_fit_without_it():
    draw = np.random.default_rng(1)
    x, groups = draw.normal(size=(40, 3)), np.arange(40) % 2
    y = x @ [1, 0.5, 0] + groups + draw.normal(size=40)
    design = np.c_[x, np.eye(2)[groups]]

    def refitted(penalty):
        ridge = np.diag([penalty] * 3 + [0, 0])
        for item in range(40):
            rest, target = np.delete(design, item, 0), np.delete(y, item)
            yield x[item] @ np.linalg.solve(rest.T @ rest + ridge, rest.T @ target)[:3]

    found = cross_fitted(x, y, np.ones(40), groups, np.arange(40))
    assert any(np.allclose(found, [*refitted(penalty)]) for penalty in _PENALTIES)


def test_a_judge_that_misses_one_systems_flags_seldom_passes_a_gate():
    draw, systems, passes = np.random.default_rng(2), np.repeat([0, 1], 200), 0
    for _ in range(300):
        flagged = draw.random(400) < np.where(systems, 0.02, 0.08)
        caught = flagged & (draw.random(400) < np.where(systems, 0.9, 0.2))
        human = np.where(np.arange(400) % 200 < 30, 1.0 - flagged, np.nan)
        passes += rank_means(human, 1.0 - caught, systems, ends=(0, 1)).difference(0, 1).low >= -0.06
    assert passes <= 9


def test_strengths_are_the_maximum_likelihood_ones():
    draw = np.random.default_rng(3)
    first = draw.integers(4, size=600)
    second = (first + draw.integers(1, 4, 600)) % 4
    wins = np.where(draw.random(600) < 0.1, 0.5, draw.random(600) < stats.logistic.cdf((first - second) / 2))

    def loss(strengths):
        lead = strengths[first] - strengths[second]
        return (np.logaddexp(0, lead) - wins * lead).sum() + strengths.sum() ** 2

    found = rank_votes(wins, None, first, second)
    expected = optimize.minimize(loss, np.zeros(4), tol=1e-9).x
    assert [found.estimate(system).value for system in range(4)] == pytest.approx(expected, abs=1e-5)


def test_votes_in_two_groups_are_refused():
    with pytest.raises(StatsError, match="do not connect"):
        rank_votes([1, 0, 1, 0], None, [0, 0, 2, 2], [1, 1, 3, 3])


def test_the_advice_follows_the_square_root_rule():
    draw = np.random.default_rng(4)
    human = np.where(np.arange(20_000) % 10_000 < 400, draw.normal(size=20_000), np.nan)
    found = rank_means(human, None, np.repeat([0, 1], 10_000))
    difference = found.difference(0, 1)
    labels, items = found.more_needed(0, 1, (difference.value + difference.low) / 2)
    assert (labels, items) == (pytest.approx(2400, rel=0.1), 0)


@pytest.mark.parametrize("seed", range(4))
def test_a_system_that_never_lost_is_first_and_its_lower_bound_allows_for_luck(seed):
    draw = np.random.default_rng(seed)
    first = draw.integers(3, size=1000)
    second = (first + draw.integers(1, 3, 1000)) % 3
    wins = np.where(first * second == 0, first == 0, draw.random(1000) < 0.5)
    judge = np.where(draw.random(1000) < 0.7, wins, 1.0)
    found = rank_votes(np.where(np.arange(1000) < 200, wins, np.nan), judge, first, second)
    played = found.estimate(0).n
    exact = stats.logistic.ppf(stats.binomtest(played, played).proportion_ci().low)
    assert found.higher[0, 1:].all()
    assert exact - 1.5 < found.difference(0, 1).low < exact + 0.2


@pytest.mark.filterwarnings("error")
def test_a_system_without_labels_causes_no_overflow():
    for seed in range(20):
        judge = 1.0 * (np.random.default_rng(seed).random(400) < 0.8)
        human = np.where(np.arange(400) < 50, judge, np.nan)
        assert not rank_means(human, judge, np.repeat([0, 1], 200), ends=(0, 1)).higher.any()
