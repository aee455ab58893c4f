"""The random generator, and the kernel under threads, fork and an unusable cache."""

import os
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import stats

import judgemeter_stats as js
from judgemeter_stats._draws import _stream, gamma_totals
from judgemeter_stats._units import Units, free_units
from tests.stats.raters import noisy


def python(code, **env):
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | env, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.mark.parametrize("shape", [0.08, 0.5, 1, 1.08, 2, 7.5, 8, 9, 299, 301, 1e4, 1e7])
def test_draws_follow_the_gamma_distribution(shape):
    draws = gamma_totals(free_units(np.array([shape]), np.ones((1, 1))), 200_000, seed=0)[0]
    levels = np.array([0.001, 0.025, 0.15, 0.3, 0.5, 0.7, 0.9, 0.975, 0.999])
    edges = stats.gamma(shape).ppf(levels)
    levels, edges = levels[edges > 1e-10], edges[edges > 1e-10]  # smaller weights are floored
    observed = np.bincount(np.searchsorted(edges, draws))
    assert stats.chisquare(observed, len(draws) * np.diff([0, *levels, 1])).pvalue > 0.001


def test_draws_are_independent_across_units_resamples_streams_and_seeds():
    units = free_units(np.resize([1, 1, 0.5, 3, 400], 40), np.eye(40))
    draws = np.vstack([gamma_totals(units, 20_001, *key) for key in ((0, 0), (0, 1), (1, 0))])
    correlations = np.corrcoef(np.vstack([draws[:, 1:], draws[:, :-1]]))[np.triu_indices(240, 1)]
    assert np.abs(correlations).max() * np.sqrt(20_000) < 5
    assert correlations.std() * np.sqrt(20_000) == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize("shape", [1.08, 40.5, 1e4])
def test_the_far_tails_are_drawn_as_often_as_they_should_be(shape):
    draws = gamma_totals(free_units(np.full(20, shape), np.eye(20)), 100_000, seed=1).ravel()
    levels = [1e-5, 1e-4, 1e-3, 0.002, 0.5, 0.998, 1 - 1e-3, 1 - 1e-4, 1 - 1e-5]
    observed = np.bincount(np.searchsorted(stats.gamma(shape).ppf(levels), draws))
    assert stats.chisquare(observed, len(draws) * np.diff([0, *levels, 1])).pvalue > 0.001


@pytest.mark.parametrize("resamples", [700, 60_000])  # the larger fills the room for kept draws
def test_draws_do_not_depend_on_what_was_drawn_before_or_alongside(resamples):
    tables = np.random.default_rng(0).integers(0, 10, (24, 12)) + 0.08

    def draw(shapes):
        return gamma_totals(free_units(shapes, np.arange(24.0).reshape(12, 2)), resamples, seed=3)

    alone = []
    for shapes in tables:
        _stream.cache_clear()
        alone.append(draw(shapes))
    with ThreadPoolExecutor(3) as pool:
        assert np.array_equal(list(pool.map(draw, [*tables, *tables])), alone * 2)
    assert _stream(3, 0, -(-resamples // 512)).known


@pytest.mark.parametrize(("items", "size"), [(40_000, 5), (40_001, 5), (300_001, 15), (70_000, 255)])
def test_a_long_table_is_counted_exactly(items, size):
    a, b = np.random.default_rng(0).integers(0, size, (2, items))
    expected = stats.contingency.crosstab(a, b).count
    assert js.PairTable(a, b, labels=js.Codes(size)).counts == expected.tolist()


def test_one_label_of_the_longest_scale_gets_the_prior_of_a_shorter_one():
    # The chance of a miss is Beta(2, 30), as nearly all of the two pseudo-items disagree.
    estimate = js.PairTable([7] * 30, [7] * 30, labels=js.Codes(1024), resamples=2048).pabak()
    assert estimate.low == pytest.approx(1 - stats.beta(2, 30).ppf(0.975), abs=0.015)


def test_a_vanishing_weight_counts_like_any_negligible_one():
    a, b = noisy(0, 60).T
    small, vanishing = (js.cohen_kappa(a, b, sample_weight=[least] + [1] * 59) for least in (1e-20, 1e-300))
    assert (vanishing.low, vanishing.high) == pytest.approx((small.low, small.high))


def test_a_sum_over_many_units_keeps_its_mean_and_variance():
    totals = gamma_totals(free_units(np.ones(50_000), np.ones((50_000, 1))), 4096, seed=0)[0]
    assert stats.kstest(totals, stats.gamma(50_000).cdf).pvalue > 0.001


def test_a_fixed_group_is_a_dirichlet_of_constant_total():
    units = Units(np.array([3.0, 7.0]), np.eye(2), np.array([2]), np.array([True]))
    totals = gamma_totals(units, 50_000, seed=0)
    assert totals.sum(axis=0) == pytest.approx(10, rel=1e-5)
    assert stats.kstest(totals[0] / 10, stats.beta(3, 7).cdf).pvalue > 0.001


def test_results_depend_on_the_seed_and_not_on_threads(monkeypatch):
    a, b = noisy(0, 8000).T

    def kappa(seed=0):
        return js.cohen_kappa(a, b, clusters=np.arange(8000) // 8, seed=seed)

    monkeypatch.setenv("NUMBA_NUM_THREADS", "1")
    expected = kappa()
    monkeypatch.setenv("NUMBA_NUM_THREADS", "5")
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(kappa, [0] * 4)) == [expected] * 4
    assert kappa(seed=1).low != expected.low


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_heavy_imports_wait_and_a_forked_child_gets_the_same_result():
    code = """
import os, sys
from judgemeter_stats import Estimate
assert "numpy" not in sys.modules
import numpy as np
from judgemeter_stats import *
a, b = np.random.default_rng(0).integers(0, 4, (2, 8000))
rate(a > 1), cohen_kappa(a, b, resamples=0)
assert not {"numba", "scipy"} & set(sys.modules)
kappa = lambda: cohen_kappa(a, b, clusters=np.arange(8000) // 8)
first = kappa()
assert "scipy.stats" not in sys.modules
if not os.fork():
    os._exit(kappa() != first)
print(os.wait()[1])
"""
    assert python(code, NUMBA_NUM_THREADS="2") == "0"


def test_a_processor_without_fma_and_no_place_for_a_cache_make_the_same_draws():
    # File modes do not stop root, so the refusal is raised where Numba probes each folder.
    code = """
import tempfile
def refuse(*args, **keywords):
    raise PermissionError
tempfile.TemporaryFile = refuse
import zlib, numpy as np
from judgemeter_stats import _draws, _kernel, _units
units = _units.free_units(np.array([0.08, 1, 3, 7.5, 160.1, 4000]), np.eye(6) / 3)
print(_kernel.resample.stats.cache_path, zlib.crc32(_draws.gamma_totals(units, 10_000, 0).tobytes()))
"""
    units = free_units(np.array([0.08, 1, 3, 7.5, 160.1, 4000]), np.eye(6) / 3)
    here = zlib.crc32(gamma_totals(units, 10_000, 0).tobytes())
    assert python(code, NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="") == f"None {here}"
