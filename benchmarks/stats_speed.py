"""The stats core against SciPy and the best NumPy, in one run. Every time covers the whole public call.

    python -m benchmarks.stats_speed

Exits with 1 if a target is missed.
"""

import os
import subprocess
import sys
import tempfile
import time
from itertools import combinations

import numpy as np
from scipy.stats import bootstrap
from sklearn.metrics import cohen_kappa_score

import judgemeter_stats as js

ITEMS, LABELS, CLUSTERS, RESAMPLES = 72_851, 5, 18_000, 10_000
DISTANCES = np.subtract.outer(np.arange(LABELS), np.arange(LABELS)) ** 2.0


def ratings(items, raters, size=LABELS):
    rng = np.random.default_rng(0)
    scores = rng.uniform(0, size - 1, (items, 1)) + rng.normal(0, size / 7, (items, raters))
    return np.clip(np.rint(scores), 0, size - 1).astype(np.int64)


def best(call, repeats=7):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def on_threads(threads, call, repeats):
    os.environ["NUMBA_NUM_THREADS"] = str(threads)
    return best(call, repeats)


def interval_of(cells):
    tables = cells.reshape(-1, LABELS, LABELS)
    rows, columns = np.einsum("rij->ri", tables), np.einsum("rij->rj", tables)
    expected = np.einsum("ri,ri->r", rows @ DISTANCES, columns) / rows.sum(axis=1)
    return np.quantile(1 - cells @ DISTANCES.ravel() / expected, [0.025, 0.975])


def numpy_on_the_table(a, b):
    counts = np.bincount(a * LABELS + b, minlength=LABELS**2) + 2 / LABELS**2
    return interval_of(np.random.default_rng(0).standard_gamma(counts, (RESAMPLES, LABELS**2)))


def numpy_on_clusters(a, b, clusters):
    """float32 weights and a matrix product, in blocks that stay in the cache."""
    cells = np.bincount((clusters * LABELS + a) * LABELS + b, minlength=CLUSTERS * LABELS**2)
    cells, rng = cells.reshape(CLUSTERS, -1).astype(np.float32), np.random.default_rng(0)
    blocks = [rng.standard_exponential((100, CLUSTERS), np.float32) @ cells for _ in range(RESAMPLES // 100)]
    return interval_of(np.concatenate(blocks).astype(float))


def scipy_with_sklearn(a, b, resamples=100):
    def kappa(x, y):
        return cohen_kappa_score(x, y, weights="quadratic")

    def run():
        bootstrap((a, b), kappa, paired=True, vectorized=False, n_resamples=resamples, method="percentile")

    return best(run, 2) * RESAMPLES / resamples


def all_pairs(panel):
    for a, b in combinations(panel.T, 2):
        table = js.PairTable(a, b, labels=js.Codes(4))
        table.kappa("quadratic"), table.kappa(), table.within(1)


def start_up():
    with tempfile.TemporaryDirectory() as cache:

        def python(code):
            env = os.environ | {"NUMBA_CACHE_DIR": cache}
            return lambda: subprocess.run([sys.executable, "-c", code], env=env, check=True)

        first_call = python("import judgemeter_stats as js; js.cohen_kappa([0, 1, 1], [0, 1, 0])")
        cold, warm = best(first_call, 1), best(first_call, 3)
        return cold, warm, best(python("import scipy.stats, sklearn.metrics"), 3)


def main():
    rng = np.random.default_rng(1)
    (a, b), (long_a, long_b) = (np.ascontiguousarray(ratings(n, 2).T) for n in (ITEMS, 10 * ITEMS))
    clusters, long_clusters = (rng.integers(0, CLUSTERS * times, ITEMS * times) for times in (1, 10))
    weights, panel = rng.lognormal(size=ITEMS), ratings(4423, 33, 4)
    crowd, audit = ratings(350, 123, 3), ratings(10 * ITEMS, 3)

    def kappa(*pair, **design):
        return lambda: js.cohen_kappa(*pair, labels=range(LABELS), weights="quadratic", **design)

    calls = {
        "kappa, 72,851 items": (kappa(a, b), 30),
        "kappa, 728,510 items": (kappa(long_a, long_b), 7),
        "kappa, 72,851 items in 18,000 clusters": (kappa(a, b, clusters=clusters), 7),
        "kappa, 728,510 items in 180,000 clusters": (kappa(long_a, long_b, clusters=long_clusters), 3),
        "kappa, 72,851 items with distinct weights": (kappa(a, b, sample_weight=weights), 7),
        "528 pairs of 4,423 items, three figures each": (lambda: all_pairs(panel), 2),
        "ordinal alpha, 4,423 items by 33 raters": (lambda: js.krippendorff_alpha(panel, level="ordinal"), 5),
        "nominal alpha, 350 items by 123 raters": (lambda: js.krippendorff_alpha(crowd), 5),
        "ordinal alpha, 728,510 items by 3 raters": (
            lambda: js.krippendorff_alpha(audit, level="ordinal"),
            5,
        ),
    }
    kappa(a, b)()
    if pinned := sorted(name for name in os.environ if name.startswith("OPENBLAS_")):
        print(f"Set, and liable to slow the NumPy baselines: {', '.join(pinned)}.\n")
    print("| 10,000 resamples | 1 thread, ms | 2 threads, ms |\n|---|---|---|")
    ours = []
    for name, (call, repeats) in calls.items():
        one, two = (on_threads(threads, call, repeats) for threads in (1, 2))
        ours.append(two)
        print(f"| {name} | {one * 1e3:,.1f} | {two * 1e3:,.1f} |", flush=True)

    print("\n| baseline | its time, ms | times slower | target |\n|---|---|---|---|")
    long_numpy = best(lambda: numpy_on_the_table(long_a, long_b))
    baselines = [
        ("`scipy.stats.bootstrap` with scikit-learn", scipy_with_sklearn(a, b), ours[0], 10_000),
        ("NumPy, drawing on the count table", best(lambda: numpy_on_the_table(a, b), 30), ours[0], 1.5),
        ("the same at ten times the items", long_numpy, ours[1], 1),
        ("NumPy, 18,000 clusters", best(lambda: numpy_on_clusters(a, b, clusters), 2), ours[2], 3),
    ]
    for name, theirs, own, target in baselines:
        print(f"| {name} | {theirs * 1e3:,.1f} | {theirs / own:,.1f} | {target:,} |")
    cold, warm, imports = start_up()
    print(f"\nA new process's first kappa: {cold:.1f} s with an empty cache, {warm:.1f} s with a warm one.")
    print(f"Importing scipy.stats and sklearn.metrics: {imports:.1f} s.")
    return any(theirs / own < target for _, theirs, own, target in baselines)


if __name__ == "__main__":
    sys.exit(main())
