"""Coverage, width and time of `rank`, with most of people's labels hidden.

    python benchmarks/rank_systems.py [--data FOLDER] [--repeats N] [simulated hanna arena peers scale]

FOLDER holds hanna/labels.csv.gz and arena/votes.csv.gz. `peers` uses ppi-python and cje-eval where they are
installed. On public data the prompts or votes are drawn with replacement, and the truth is the whole file's.
"""

import argparse
import csv
import gzip
import logging
import tempfile
import time
import warnings
from collections import defaultdict
from contextlib import suppress
from itertools import combinations
from pathlib import Path

import numpy as np

from judgemeter_stats import rank_means, rank_votes

PARTS = ("simulated", "hanna", "arena", "peers", "scale")
# The flag rates of the new and the old system, the share of each one's flags that the judge misses, and its
# share of false flags.
FLAG_CASES = {
    "rare flags": ((0.08, 0.02), (0.8, 0.1), 0.01),
    "very rare flags": ((0.03, 0.01), (1.0, 0.0), 0.0),
    "one in five": ((0.2, 0.1), (0.5, 0.1), 0.03),
    "common flags": ((0.4, 0.3), (0.3, 0.05), 0.03),
    "useless judge": ((0.3, 0.2), (0.5, 0.5), 0.5),
}


def width(estimate):
    return estimate.high - estimate.low


class Tally:
    """How often the differences and the ranks held the truth, and their width against people's alone."""

    def __init__(self):
        self.seen = defaultdict(list)

    def add(self, truth, ranking, alone, judges=None):
        for a, b in combinations(range(len(truth)), 2):
            found, gap = ranking.difference(a, b), truth[a] - truth[b]
            if found.value is not None:
                self.seen["covered"].append(found.low <= gap <= found.high)
                self.seen["passed"].append(found.low > gap)
                self.seen["width"].append(width(found))
                self.seen["alone"].append(width(alone.difference(a, b)))
            if judges is not None:
                own = judges.difference(a, b)
                self.seen["judges"].append(own.low <= gap <= own.high)
        ranks = 1 + (truth[None, :] > truth[:, None]).sum(axis=1)
        best, worst = 1 + ranking.higher.sum(axis=0), len(truth) - ranking.higher.sum(axis=1)
        self.seen["ranks"].append(((best <= ranks) & (ranks <= worst)).all())

    def show(self, name):
        mean = {key: np.mean(values) for key, values in self.seen.items()}
        judges = f"  judges alone cover {mean['judges']:.0%}" if "judges" in mean else ""
        print(
            f"{name:<44} covered {mean['covered']:.1%}  all ranks {mean['ranks']:.1%}  false passes "
            f"{mean['passed']:.1%}  width {mean['width'] / mean['alone']:.3f} of people's{judges}",
            flush=True,
        )


def simulated(repeats, draw):
    """The judge favours the new system. A false pass is a lower bound above the true difference."""
    systems, prompts = np.repeat([0, 1], 400), np.tile(np.arange(400), 2)
    for name, (rates, misses, false_flags) in FLAG_CASES.items():
        for labels, paired in ((30, False), (30, True), (100, True)):
            tally, design = Tally(), {"ends": (0, 1), "clusters": prompts if paired else None}
            for _ in range(5 * repeats):
                luck = draw.random(800)
                luck = np.where(draw.random(800) < 0.7 * paired, luck[prompts], luck)
                flagged, noise = luck < np.take(rates, systems), draw.random(800)
                judge = np.where(flagged, noise > np.take(misses, systems), noise < false_flags)
                human = np.where(prompts < labels, 1.0 - flagged, np.nan)
                found, alone = (rank_means(human, own, systems, **design) for own in (1.0 * judge, None))
                tally.add(1 - np.array(rates), found, alone)
            tally.show(f"{name}, {labels} labels a system{', paired' * paired}")


def read_rows(path):
    with gzip.open(path, "rt", encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def read_hanna(data):
    """For each criterion, people's mean as prompts x systems, and the judges with one more axis."""
    cells = defaultdict(lambda: defaultdict(lambda: np.full((96, 11), np.nan)))
    systems = {}
    for row in read_rows(data / "hanna/labels.csv.gz"):
        at = int(row["prompt"]), systems.setdefault(row["system"], len(systems))
        cells[row["criterion"], row["rater_kind"] == "human"][row["rater"]][at] = float(row["label"] or "nan")
    stacked = {key: np.stack([*raters.values()], axis=2) for key, raters in cells.items()}
    return {name: (own.mean(axis=2), stacked[name, False]) for (name, human), own in stacked.items() if human}


def hidden(values, labels, draw):
    return np.where(draw.permutation(len(values)) < labels, values, np.nan)


def hanna(criteria, repeats, draw):
    systems, prompts = np.tile(np.arange(11), 96), np.repeat(np.arange(96), 11)
    for name in ("300 labels", "27 whole prompts", "300 labels, useless judges"):
        tally, design = Tally(), {"ends": (1, 5), "clusters": prompts}
        for people, judges in criteria.values():
            for _ in range(repeats // 4):
                rows = draw.integers(96, size=96)
                truth, scores = people[rows].ravel(), judges[rows].reshape(1056, -1)
                scores = draw.permutation(scores) if "useless" in name else scores
                human = np.where(prompts < 27, truth, np.nan) if "whole" in name else hidden(truth, 300, draw)
                found, alone = (rank_means(human, own, systems, **design) for own in (scores, None))
                judged = rank_means(np.nanmean(scores, axis=1), None, systems, clusters=prompts)
                tally.add(people.mean(axis=0), found, alone, judged)
        tally.show(f"HANNA, {name}")


def arena(data, repeats, draw):
    rows = read_rows(data / "arena/votes.csv.gz")
    raters = ["human", "gpt-4-0125-preview", "claude-3-opus-20240229", "gpt-3.5-turbo"]
    wins = np.array([[{"model_a": 1, "model_b": 0}.get(row[rater], 0.5) for rater in raters] for row in rows])
    sides = np.unique([[row["model_a"], row["model_b"]] for row in rows], return_inverse=True)[1].reshape(
        -1, 2
    )
    whole = rank_votes(wins[:, 0], None, *sides.T)
    truth = np.array([whole.estimate(system).value for system in range(20)])
    for labels, judges, name in (
        (400, slice(1, 4), ""),
        (1500, slice(1, 4), ""),
        (1500, 3, ", useless judge"),
    ):
        tally = Tally()
        for _ in range(repeats // 2):
            drawn = draw.integers(len(rows), size=10_000)
            human, votes = hidden(wins[drawn, 0], labels, draw), wins[drawn, judges].reshape(10_000, -1)
            found, alone = (rank_votes(human, own, *sides[drawn].T) for own in (votes, None))
            tally.add(truth, found, alone, rank_votes(votes.mean(axis=1), None, *sides[drawn].T))
        tally.show(f"Arena, {labels} labels of 10,000{name}")


def mean_methods():
    """Each takes people's labels, all the judges and the best one, and gives an interval for the mean."""
    from scipy import stats

    def people_alone(human, judges, best):
        return stats.ttest_1samp(human[~np.isnan(human)], 0).confidence_interval()

    def judgemeter(human, judges, best):
        found = rank_means(human, judges, np.zeros(len(human), int), ends=(1, 5)).estimate(0)
        return found.low, found.high

    methods = {"people alone (t)": people_alone, "judgemeter": judgemeter}
    with suppress(ImportError):
        from ppi_py import ppi_mean_ci

        def ppi(human, judges, best):
            known = ~np.isnan(human)
            return np.ravel(ppi_mean_ci(human[known], best[known], best[~known], alpha=0.05))

        methods["ppi-python, best judge"] = ppi
    with suppress(ImportError):
        from cje import calibrated_mean_ci

        def cje(human, judges, best):
            return 1 + 4 * np.array(
                calibrated_mean_ci((best - best.min()) / np.ptp(best), (human - 1) / 4).ci
            )

        methods["cje-eval, best judge"] = cje
    return methods


def peers(criteria, repeats, draw):
    """The mean of all stories from 300 labels. The peers get the judge that is best on all the labels."""
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    methods, seen = mean_methods(), defaultdict(list)
    for people, judges in criteria.values():
        truth, scores = people.ravel(), judges.reshape(1056, -1)
        filled = np.where(np.isnan(scores), np.nanmean(scores, axis=0), scores)
        best = filled[:, np.corrcoef(truth, filled.T)[0, 1:].argmax()]
        for _ in range(repeats // 2):
            rows = draw.integers(1056, size=1056)
            human = hidden(truth[rows], 300, draw)
            for name, method in methods.items():
                started = time.process_time()
                low, high = method(human, scores[rows], best[rows])
                seen[name].append((low <= truth.mean() <= high, high - low, time.process_time() - started))
    alone = np.array(seen["people alone (t)"])[:, 1]
    for name, own in seen.items():
        covered, widths, seconds = np.array(own).T
        print(
            f"HANNA mean, {name:<24} covered {covered.mean():.1%}  width {widths.mean():.4f}  worth "
            f"{np.mean((alone / widths) ** 2):.2f} times the labels  {1000 * np.median(seconds):.1f} ms"
        )


def scale(draw):
    from harness import JUDGEMETER, measured

    size = 72_851
    systems = np.arange(size) % 20
    passes = draw.random(size) < 0.6 + systems / 100
    raters = {f"judge{n}": (passes ^ (draw.random(size) < 0.15), size) for n in range(5)}
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "labels.csv"
        lines = (
            f"{item},s{item % 20},{item // 20},{rater},{'pass' if labels[item] else 'fail'}\n"
            for rater, (labels, count) in (raters | {"person": (passes, 4000)}).items()
            for item in range(count)
        )
        file.write_text("item_id,system,prompt,rater,label\n" + "".join(lines))
        options = "--by system --cluster prompt --sampled random --human person --flag fail --json"
        run = measured(*JUDGEMETER, "rank", file, *options.split())
    print(
        f"72,851 items, 20 systems, 5 judges: {run.seconds:.1f} s, {run.cpu_seconds:.1f} s of CPU, "
        f"{run.peak_mb:.0f} MB"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--repeats", type=int, default=200)
    args = parser.parse_args()
    criteria = read_hanna(args.data) if args.data and {"hanna", "peers"} & {*args.parts} else None
    parts = {
        "simulated": lambda draw: simulated(args.repeats, draw),
        "hanna": lambda draw: hanna(criteria, args.repeats, draw),
        "arena": lambda draw: arena(args.data, args.repeats, draw),
        "peers": lambda draw: peers(criteria, args.repeats, draw),
        "scale": scale,
    }
    for part in args.parts:
        if args.data or part in ("simulated", "scale"):
            parts[part](np.random.default_rng(0))
        else:
            print(f"{part}: skipped, since it needs --data.")


if __name__ == "__main__":
    main()
