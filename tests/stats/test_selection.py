import numpy as np
import pytest

from judgemeter_stats import StatsError, best_judge, cascade_thresholds, cohen_kappa


def judged(accuracies, size=150, seed=0):
    random = np.random.default_rng(seed)
    people = random.integers(2, size=size)
    return people, people[:, None] ^ (random.random((size, len(accuracies))) > accuracies)


def test_the_luckiest_of_equal_judges_is_corrected():
    """Every judge's true kappa is 0.6."""
    found = [best_judge(*judged([0.8] * 30, seed=seed), resamples=0) for seed in range(12)]
    assert np.mean([one.kappas[one.best].value for one in found]) > 0.7
    assert np.mean([one.kappa.value for one in found]) == pytest.approx(0.6, abs=0.03)


def test_a_clear_winner_keeps_its_kappa_and_gets_a_wider_interval():
    people, judges = judged([0.5, 0.97, 0.6], 400)
    found, alone = best_judge(people, judges), cohen_kappa(people, judges[:, 1])
    assert (found.best, found.beats_chance[:2]) == (1, (False, True))
    assert found.kappa.value == pytest.approx(alone.value)
    assert found.kappa.low < alone.low
    assert [gap.low > 0 for gap in found.shortfalls] == [True, False, True]


def test_copies_of_an_item_in_one_cluster_add_no_evidence():
    people, judges = judged([0.8] * 8, 60)
    copies = np.repeat(np.arange(60), 10)
    once, clustered = best_judge(people, judges), best_judge(people[copies], judges[copies], clusters=copies)
    assert clustered.kappa.value == pytest.approx(once.kappa.value, abs=0.02)
    assert clustered.kappa.low == pytest.approx(once.kappa.low, abs=0.05)


def test_one_label_gives_no_winner():
    assert best_judge(["a"] * 5, [["a", "a"]] * 5).best is None


@pytest.mark.parametrize(("size", "errors", "passes"), [(21, 0, 0), (22, 0, 1), (100, 5, 1), (100, 6, 0)])
def test_the_test_is_the_exact_binomial(size, errors, passes):
    """0.9 ** 22 = 0.098. Of 100 at a rate of 0.1, P(at most 5) = 0.058 and P(at most 6) = 0.117."""
    found = cascade_thresholds(np.ones((size, 1)), (np.arange(size) < errors)[:, None] * 1.0, max_error=0.1)
    assert found.thresholds == (1.0,) * passes
    assert (found.more_needed is None) == bool(passes)


def test_the_walk_stops_at_its_first_failure():
    """All 400 items together would pass, with 24 errors, but the surer half does not."""
    sure, wrong = np.repeat([0.9, 0.6], 200), np.arange(400) < 24
    assert cascade_thresholds(sure[:, None], wrong[:, None] * 1.0, max_error=0.1).thresholds == ()


def test_weights_and_clusters_enter_the_test():
    sure, wrong = np.ones((200, 1)), (np.arange(200) < 8)[:, None] * 1.0
    assert cascade_thresholds(sure, wrong, max_error=0.1).thresholds
    for design in ({"sample_weight": 1 + 4 * wrong[:, 0]}, {"clusters": np.arange(200) // 8}):
        assert not cascade_thresholds(sure, wrong, max_error=0.1, **design).thresholds


def test_a_threshold_is_the_shortest_decimal_that_takes_the_same_items():
    sure = np.repeat([2 / 3, 1 / 3], 100)[:, None]
    found = cascade_thresholds(sure, (sure < 0.5) * 1.0, max_error=0.1)
    assert (found.thresholds, found.shares) == ((0.66,), (0.5,))


def test_a_cascade_needs_labels():
    with pytest.raises(StatsError, match="no labelled item"):
        cascade_thresholds([[1.0]], [[None]], max_error=0.1)
