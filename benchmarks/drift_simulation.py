"""How often `compare` calls drift where none is planted, and how often it finds a squeeze.

python -m benchmarks.drift_simulation [--runs 1000]
"""

import argparse

import numpy as np
import pyarrow as pa

from judgemeter import compare
from judgemeter_stats import proportion

BANDS = np.arange(0, 9.5, 0.5)
CUTS = (5, 6, 7)
MIDDLE, SPREAD, NOISE = 5.75, 1.0, 0.37
ITEMS, POPULATION, CLUSTER = 200, 5000, 5
# Each is the squeeze toward the middle, how the items are drawn, and how many trials the old grader has.
SETTINGS = {
    "no drift, random sample": (0, "random", 2),
    "no drift, equal buckets with weights": (0, "buckets", 2),
    "no drift, equal buckets, no second trial": (0, "buckets", 1),
    "no drift, clusters of 5": (0, "clusters", 2),
    "20% squeeze, random sample": (0.2, "random", 2),
    "20% squeeze, equal buckets with weights": (0.2, "buckets", 2),
}


def graded(truth: np.ndarray, design: str, draw: np.random.Generator) -> np.ndarray:
    noise = draw.normal(0, NOISE, len(truth))
    if design == "clusters":
        noise = (noise + np.repeat(draw.normal(0, NOISE, len(truth) // CLUSTER), CLUSTER)) / np.sqrt(2)
    return np.clip(np.round(2 * (truth + noise)) / 2, BANDS[0], BANDS[-1])


def labels(trials: list[np.ndarray], fields: dict[str, np.ndarray]) -> pa.Table:
    columns = {"item_id": np.arange(ITEMS).astype(str), "rater": np.full(ITEMS, "grader"), **fields}
    return pa.concat_tables(
        pa.table({**columns, "trial": np.full(ITEMS, trial), "label": scores})
        for trial, scores in enumerate(trials, 1)
    )


def simulate(squeeze: float, design: str, trials: int, draw: np.random.Generator) -> tuple[bool, float]:
    """Whether drift was called, and the overall shift."""
    truth = draw.normal(MIDDLE, SPREAD, POPULATION if design == "buckets" else ITEMS)
    first, fields = graded(truth, design, draw), {}
    if design == "buckets":
        bucket, each = np.digitize(first, CUTS), ITEMS // (len(CUTS) + 1)
        members = [np.flatnonzero(bucket == number) for number in range(len(CUTS) + 1)]
        chosen = np.concatenate([draw.choice(own, each, replace=False) for own in members])
        fields = {
            "sample_weight": np.bincount(bucket)[bucket[chosen]] / each,
            "sample_stratum": bucket[chosen],
        }
        truth, first = truth[chosen], first[chosen]
    if design == "clusters":
        fields = {"session": np.arange(ITEMS) // CLUSTER}
    old = labels([first, graded(truth, design, draw)][:trials], fields)
    new = labels([graded(truth - squeeze * (truth - MIDDLE), design, draw)], fields)
    cluster = "session" if design == "clusters" else None
    (found,) = compare(
        old, new, labels=BANDS.tolist(), bins=CUTS, cluster=cluster, resamples=1000
    ).comparisons
    return found.verdict == "drift", found.shift.value


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    runs = parser.parse_args().runs
    print("| Setting | `drift` called | Mean overall shift |\n|---|--:|--:|")
    for seed, (name, setting) in enumerate(SETTINGS.items()):
        draw = np.random.default_rng(seed)
        called, shifts = zip(*(simulate(*setting, draw) for _ in range(runs)), strict=True)
        rate = proportion(sum(called), runs)
        print(
            f"| {name} | {rate.value:.1%} [{rate.low:.1%}, {rate.high:.1%}] | {np.mean(shifts):+.3f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
