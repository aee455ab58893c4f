"""The stats core against SciPy and the best NumPy, in one run. Every time covers the whole public call.

    python -m benchmarks.stats_speed [--items 72851]

Exits with 1 if a target is missed.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from itertools import combinations, count

import numpy as np
from scipy.stats import bootstrap
from sklearn.metrics import cohen_kappa_score

import judgemeter_stats as js

ITEMS, LABELS, CLUSTERS, RESAMPLES = 72_851, 5, 18_000, 10_000
SEEDS = count()  # a new one for each call, so that the library can reuse nothing from the last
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


def in_turn(*calls):
    """Each call's best time, taken in turns so that a slow spell of the machine meets all alike."""
    return np.min([[best(call, 8) for call in calls] for _ in range(6)], axis=0)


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


def tuned_numpy_on_the_table(a, b):
    """float32, NumPy's quickest generator, and one call for each cell, which avoids broadcasting."""
    counts = np.bincount(a * LABELS + b, minlength=LABELS**2) + 2 / LABELS**2
    rng, cells = np.random.Generator(np.random.SFC64(0)), np.empty((LABELS**2, RESAMPLES), np.float32)
    for shape, cell in zip(counts, cells, strict=True):
        rng.standard_gamma(shape, dtype=np.float32, out=cell)
    tables, distances = cells.reshape(LABELS, LABELS, -1), DISTANCES.astype(np.float32)
    rows, columns = tables.sum(axis=1), tables.sum(axis=0)
    expected = np.einsum("ir,ir->r", rows, distances @ columns) / rows.sum(axis=0)
    return np.quantile(1 - distances.ravel() @ cells / expected, [0.025, 0.975])


def numpy_on_clusters(a, b, clusters):
    """float32 weights and a matrix product, in blocks that stay in the cache."""
    units = clusters.max() + 1
    cells = np.bincount((clusters * LABELS + a) * LABELS + b, minlength=units * LABELS**2)
    cells, rng = cells.reshape(units, -1).astype(np.float32), np.random.default_rng(0)
    blocks = [rng.standard_exponential((100, units), np.float32) @ cells for _ in range(RESAMPLES // 100)]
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


def small_tables(a, b):
    """What a report by strata asks for. The tables share a seed, as they do there."""
    seed = next(SEEDS)
    for start in range(500):
        js.cohen_kappa(
            a[start::500][:20], b[start::500][:20], labels=range(LABELS), weights="quadratic", seed=seed
        )


def start_up():
    with tempfile.TemporaryDirectory() as cache:

        def python(code):
            env = os.environ | {"NUMBA_CACHE_DIR": cache}
            return lambda: subprocess.run([sys.executable, "-c", code], env=env, check=True)

        first_call = python("import judgemeter_stats as js; js.cohen_kappa([0, 1, 1], [0, 1, 0])")
        cold, warm = best(first_call, 1), best(first_call, 3)
        return cold, warm, best(python("import scipy.stats, sklearn.metrics"), 3)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=ITEMS, help="the targets are set for the default")
    items = parser.parse_args().items
    rng, groups = np.random.default_rng(1), items * CLUSTERS // ITEMS
    (a, b), (long_a, long_b) = (np.ascontiguousarray(ratings(n, 2).T) for n in (items, 10 * items))
    clusters, long_clusters = (rng.integers(0, groups * times, items * times) for times in (1, 10))
    weights, panel = rng.lognormal(size=items), ratings(4423, 33, 4)
    crowd, audit, percents = ratings(350, 123, 3), ratings(10 * items, 3), ratings(items, 2, 101).T

    def kappa(*pair, size=LABELS, **design):
        return lambda: js.cohen_kappa(
            *pair, labels=range(size), weights="quadratic", seed=next(SEEDS), **design
        )

    def alpha(table, level):
        return lambda: js.krippendorff_alpha(table, level=level, seed=next(SEEDS))

    calls = {
        f"kappa, {items:,} items": (kappa(a, b), 100),
        f"kappa, {10 * items:,} items": (kappa(long_a, long_b), 7),
        f"kappa, {items:,} items in {groups:,} clusters": (kappa(a, b, clusters=clusters), 7),
        "the same at ten times both": (kappa(long_a, long_b, clusters=long_clusters), 3),
        f"kappa, {items:,} items with distinct weights": (kappa(a, b, sample_weight=weights), 7),
        f"kappa, {items:,} items on a scale of 0 to 100": (kappa(*percents, size=101), 3),
        "kappa, 500 tables of 20 items": (lambda: small_tables(a, b), 2),
        "528 pairs of 4,423 items, three figures each": (lambda: all_pairs(panel), 2),
        "ordinal alpha, 4,423 items by 33 raters": (alpha(panel, "ordinal"), 5),
        "nominal alpha, 350 items by 123 raters": (alpha(crowd, "nominal"), 5),
        f"ordinal alpha, {10 * items:,} items by 3 raters": (alpha(audit, "ordinal"), 5),
    }
    estimate = kappa(a, b)()
    for baseline in (numpy_on_the_table, tuned_numpy_on_the_table):  # the interval must be the same
        slack = (estimate.high - estimate.low) / 10
        np.testing.assert_allclose(baseline(a, b), [estimate.low, estimate.high], rtol=0, atol=slack)
    if pinned := sorted(name for name in os.environ if name.startswith("OPENBLAS_")):
        print(f"Set, and liable to slow the NumPy baselines: {', '.join(pinned)}.\n")
    print("| 10,000 resamples | 1 thread, ms | 2 threads, ms |\n|---|---|---|")
    ours = []
    for name, (call, repeats) in calls.items():
        one, two = (on_threads(threads, call, repeats) for threads in (1, 2))
        ours.append(two)
        print(f"| {name} | {one * 1e3:,.1f} | {two * 1e3:,.1f} |", flush=True)

    plain, own = in_turn(lambda: numpy_on_the_table(a, b), kappa(a, b))
    tuned = in_turn(lambda: tuned_numpy_on_the_table(a, b), kappa(a, b))
    tuned_long = in_turn(lambda: tuned_numpy_on_the_table(long_a, long_b), kappa(long_a, long_b))
    baselines = [
        ("`scipy.stats.bootstrap` with scikit-learn", scipy_with_sklearn(a, b), ours[0], 10_000),
        ("plain NumPy, drawing on the count table", plain, own, 7),
        ("the best NumPy: the same in float32, a cell at a time", *tuned, 7),
        ("the best NumPy at ten times the items", *tuned_long, 1),
        (f"NumPy, {groups:,} clusters", best(lambda: numpy_on_clusters(a, b, clusters), 2), ours[2], 3),
    ]
    print("\n| baseline | its time, ms | times slower | target | met |\n|---|---|---|---|---|")
    for name, theirs, own, target in baselines:
        met = "yes" if theirs / own >= target else "no"
        print(f"| {name} | {theirs * 1e3:,.1f} | {theirs / own:,.1f} | {target:,} | {met} |")
    cold, warm, imports = start_up()
    print(f"\nA new process's first kappa: {cold:.1f} s with an empty cache, {warm:.1f} s with a warm one.")
    print(f"Importing scipy.stats and sklearn.metrics: {imports:.1f} s.")
    return any(theirs / own < target for _, theirs, own, target in baselines)


if __name__ == "__main__":
    sys.exit(main())
