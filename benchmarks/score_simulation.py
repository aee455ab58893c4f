"""How far the intervals on scores and the best threshold's kappa can be trusted, on simulated judges.

    python -m benchmarks.score_simulation [--samples 2000] [auc] [threshold] [change] [mean]

A false pass is a lower bound above the truth. A threshold's true kappa is the one that the picked value has
in the population. Samples in which a figure is undefined are left out. Exits with 1 if a target is missed.
"""

import argparse
import sys
import zlib

import numpy as np
from scipy.special import ndtr, ndtri
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

import judgemeter_stats as js
from judgemeter.analysis.compare.people import change, co_movement
from judgemeter.analysis.sections.score_means import on_scale_of
from judgemeter_stats._thresholds import Thresholds

SIZES = (40, 100, 300)
DRAWS = {"resamples": 1024}
# The population's AUC before any rounding, the share of true items, and what is special in the sample.
AUC_CASES = [
    *((area, share, "") for area in (0.5, 0.75, 0.9, 0.98) for share in (0.5, 0.15)),
    (0.85, 0.3, "five distinct scores"),
    (0.85, 0.15, "true items twice as spread"),
    (0.85, 0.3, "clusters of 4"),
    (0.85, 0.3, "log-normal weights"),
]
THRESHOLD_CASES = [(area, share) for area in (0.5, 0.75, 0.9, 0.98) for share in (0.5, 0.2)]
CHANGE_CASES = [(0.9, 0.5, "AUC"), (0.9, 0.5, "Spearman")]
MEAN_CASES = [(0.5, 0.5, "0 to 100"), (0.9, 0.5, "0 to 100"), (0.9, 0.95, "0 to 100"), (0.9, 0.5, "skewed")]


def sample(rng, n, area, share, kind=""):
    truth, noise, design = rng.random(n) < share, rng.normal(size=n), {}
    spread = 2 if "spread" in kind else 1
    if "clusters" in kind:
        cluster = design["clusters"] = np.arange(n) // 4
        truth = np.where(rng.random(n) < 0.5, truth[cluster * 4], truth)
        noise = (noise + rng.normal(size=n)[cluster]) / np.sqrt(2)
    if "weights" in kind:
        design["sample_weight"] = rng.lognormal(sigma=0.7, size=n)
    scores = np.where(truth, spread * noise + ndtri(area) * np.hypot(1, spread), noise)
    return truth, np.clip(np.rint(scores), -1, 3) if "distinct" in kind else scores, design


def generator(*case):
    return np.random.default_rng(zlib.crc32(repr(case).encode()))


def auc_cell(samples, n, area, share, kind):
    rng = generator(n, area, share, kind)
    true = roc_auc_score(*sample(rng, 400_000, area, share, kind)[:2]) if "distinct" in kind else area
    drawn = (sample(rng, n, area, share, kind) for _ in range(samples))
    found = [js.auc(truth, scores, **design, **DRAWS) for truth, scores, design in drawn]
    low, high = np.array([(e.low, e.high) for e in found if e.low is not None]).T
    covered, passed = np.mean((low <= true) & (true <= high)), np.mean(low > true)
    return f"{100 * covered:.1f} / {100 * passed:.1f}", covered >= 0.94 and passed <= 0.03


def true_kappa(threshold, area, share):
    found, false = share * ndtr(ndtri(area) * np.sqrt(2) - threshold), (1 - share) * ndtr(-threshold)
    called = found + false
    return 1 - (share - found + false) / (called * (1 - share) + (1 - called) * share)


def threshold_cell(samples, n, area, share):
    rng, errors, passes = generator(n, area, share), [], []
    for _ in range(samples // 4):
        truth, scores, _ = sample(rng, n, area, share)
        if cut := Thresholds(truth, scores, below=False, **DRAWS).best():
            true = true_kappa(cut.value, area, share)
            errors.append(cut.kappa.value - true)
            passes.append(cut.kappa.low > true)
    return f"{np.mean(errors):+.3f} / {100 * np.mean(passes):.1f}", abs(np.mean(errors)) <= 0.03


def coverage(found, true):
    low, high = np.array([(e.low, e.high) for e in found if e.low is not None]).T
    covered = np.mean((low <= true) & (true <= high))
    # These cells have fewer samples, so the target allows two standard errors.
    met = covered >= 0.95 - 2 * np.sqrt(0.95 * 0.05 / len(low))
    return f"{100 * covered:.1f} / {100 * np.mean(low > true):.1f}", met


def change_cell(samples, n, area, share, kind):
    """Two judges whose errors are correlated. The new one has 0.7 of the old one's signal."""
    rng, gap = generator(n, area, share, kind), ndtri(area) * np.sqrt(2)

    def draw(size):
        quality, common = rng.normal(size=(2, size))
        good = quality > ndtri(1 - share)
        signal, people = (good, good * 1) if kind == "AUC" else (quality, np.rint(3 + quality).clip(1, 5))
        return people, [part * gap * signal + 0.8 * common + 0.6 * rng.normal(size=size) for part in (1, 0.7)]

    def paired(people, scores):
        old, new = ((js.auc if kind == "AUC" else js.spearman)(people, own, **DRAWS) for own in scores)
        return change(old, new, co_movement(people, *scores, kind == "AUC", None, None))

    people, (old, new) = draw(200_000)
    figure = roc_auc_score if kind == "AUC" else lambda a, b: spearmanr(a, b)[0]
    true = figure(people, new) - figure(people, old)
    return coverage([paired(*draw(n)) for _ in range(samples // 4)], true)


def mean_cell(samples, n, area, share, kind):
    """People grade n of 1,000 items from 1 to 5, and a judge scores them all on a scale of its own."""
    rng, gap = generator(n, area, share, kind), ndtri(area) * np.sqrt(2)

    def draw(size):
        quality = rng.normal(size=size)
        raw = gap * quality + rng.normal(size=size)
        people = np.rint(3 + ndtri(share) + quality).clip(1, 5)
        return people, np.exp(raw) if "skewed" in kind else 100 * ndtr(raw)

    def corrected():
        people, scores = draw(1000)
        people[n:] = np.nan
        return js.corrected_mean(people, on_scale_of(people, scores), sampled="random").estimate

    return coverage([corrected() for _ in range(samples // 2)], draw(1_000_000)[0].mean())


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--samples", type=int, default=2000, help="for AUC; the other tables draw fewer")
    parser.add_argument("tables", nargs="*", default=["auc", "threshold", "change", "mean"])
    args, met = parser.parse_args(), True
    tables = {
        "auc": ("AUC: coverage % / false pass %", auc_cell, AUC_CASES),
        "threshold": ("threshold's kappa: mean error / false pass %", threshold_cell, THRESHOLD_CASES),
        "change": ("change against people: coverage % / false pass %", change_cell, CHANGE_CASES),
        "mean": ("corrected mean: coverage % / false pass %", mean_cell, MEAN_CASES),
    }
    for title, cell, cases in (tables[name] for name in args.tables):
        print(f"\n| {title} | {' | '.join(f'n = {n}' for n in SIZES)} |\n|---|---|---|---|")
        for area, share, *kind in cases:
            cells = [cell(args.samples, n, area, share, *kind) for n in SIZES]
            name = ", ".join(filter(None, [f"AUC {area}, {share:.0%} true", *kind]))
            print(f"| {name} | {' | '.join(text + ' MISSED' * (not ok) for text, ok in cells)} |", flush=True)
            met &= all(ok for _, ok in cells)
    return not met


if __name__ == "__main__":
    sys.exit(main())
