"""10,000 resamples of AUC against SciPy and NumPy in one run, and memory as the distinct scores grow.

    python -m benchmarks.score_speed

Times are CPU times, so the core gains nothing from its threads. Exits with 1 if a target is missed.
"""

import sys
import time
import timeit
import tracemalloc

import numpy as np
from scipy.stats import bootstrap
from sklearn.metrics import roc_auc_score

import judgemeter_stats as js
from benchmarks.harness import verdict
from benchmarks.stats_speed import ITEMS, RESAMPLES


def best(call, repeats):
    return min(timeit.repeat(call, timer=time.process_time, repeat=repeats, number=1))


def scored(items):
    rng = np.random.default_rng(0)
    truth = rng.random(items) < 0.3
    return truth, rng.normal(size=items) + 1.5 * truth


def scipy_with_sklearn(truth, scores, resamples):
    bootstrap(
        (truth, scores),
        roc_auc_score,
        paired=True,
        vectorized=False,
        n_resamples=resamples,
        method="percentile",
    )


def good_numpy(truth, scores, resamples):
    """One sort, then float32 weights and a running sum, in blocks that stay in the cache."""
    false = np.sort(scores[~truth])
    below, rng, areas = np.searchsorted(false, np.sort(scores[truth])), np.random.default_rng(0), []
    for _ in range(resamples // 10):
        weights = rng.standard_exponential((10, len(false) + 1), np.float32)
        weights[:, 0] = 0
        running, own = np.cumsum(weights, axis=1), rng.standard_exponential((10, len(below)), np.float32)
        areas.append(np.einsum("ri,ri->r", running[:, below], own) / running[:, -1] / own.sum(axis=1))
    return np.quantile(areas, [0.025, 0.975])


def peak_mb(items):
    truth, scores = scored(items)
    design = {"clusters": np.arange(items) // 4, "sample_weight": 1 + scores**2, "resamples": 512}
    tracemalloc.start()
    js.auc(truth, scores, **design), js.spearman(scores + truth, scores, **design)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main():
    truth, scores = scored(ITEMS)
    ours, met = best(lambda: js.auc(truth, scores), 4), True
    print(f"auc, {RESAMPLES:,} resamples of {len(set(scores)):,} distinct scores: {ours:.2f} s")
    # The baselines' times are scaled up from fewer resamples.
    for baseline, resamples, target in ((scipy_with_sklearn, 50, 50), (good_numpy, 1000, 3)):
        theirs = best(lambda f=baseline, r=resamples: f(truth, scores, r), 2) * RESAMPLES / resamples
        met &= (holds := theirs / ours >= target)
        print(f"{baseline.__name__}: {theirs:.1f} s, {theirs / ours:.0f} times", verdict(str(target), holds))
    small, large = peak_mb(ITEMS // 4), peak_mb(ITEMS)
    met &= (holds := large / small < 5)
    print(f"Four times the scores: {small:.0f} MB to {large:.0f} MB {verdict('under 5 times', holds)}")
    return not met


if __name__ == "__main__":
    sys.exit(main())
