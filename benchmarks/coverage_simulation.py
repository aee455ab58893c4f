"""How often the stats core's 95% intervals hold the truth, on simulated raters.

    python -m benchmarks.coverage_simulation [--samples 1000] [SECTION ...]

Each entry is "coverage % / false pass %"; a false pass is a lower bound above the truth (nominal 2.5).
A gate may bound a rate or a mean from either side, so corrected figures also give the share of upper bounds
below the truth. In the sections with a target, a star marks coverage under 94% or a passing side over 3%.
Samples in which the figure is undefined are left out. The truth of a design is the figure on a very large
sample from the same generator.
"""

import argparse
import zlib
from functools import partial

import numpy as np

import judgemeter_stats as js

DRAWS = {"resamples": 2048}
LARGE = 400_000


def binary(rng, n, prevalence, kappa, raters=2):
    """Each rater copies the item's class with chance sqrt(kappa), and else draws afresh."""
    truth, fresh = rng.random((n, 1)) > prevalence, rng.random((n, raters)) > prevalence
    return np.where(rng.random((n, raters)) < np.sqrt(kappa), truth, fresh).astype(int)


def graded(rng, n, size, noise, wild=0.0, raters=2):
    """Bell-shaped scores on `size` labels. The last rater answers at random on a share `wild`."""
    scores = 0.6 + 0.2 * (rng.normal(size=(n, 1)) + noise * rng.normal(size=(n, raters)))
    labels = np.clip(np.rint(scores * (size - 1)), 0, size - 1).astype(int)
    labels[:, -1] = np.where(rng.random(n) < wild, rng.integers(0, size, n), labels[:, -1])
    return labels


def lopsided(rng, n, shares=(0.01, 0.02, 0.05, 0.22, 0.7), slip=0.25, wild=0.0):
    """Labels with these shares. The second rater is one step off on a share `slip`, and random on `wild`."""
    size = len(shares)
    first = rng.choice(size, n, p=shares)
    second = np.clip(first + rng.choice([-1, 0, 1], n, p=[slip / 2, 1 - slip, slip / 2]), 0, size - 1)
    return np.column_stack([first, np.where(rng.random(n) < wild, rng.integers(0, size, n), second)])


def with_gaps(rng, labels):
    return np.where(rng.random(labels.shape) < 0.15, -1, labels)


def clustered(rng, groups, size, prevalence, kappa):
    """Seven items in ten repeat their cluster's pair of labels."""
    cluster = np.repeat(np.arange(groups), size)
    shared, own = (
        binary(rng, groups, prevalence, kappa)[cluster],
        binary(rng, len(cluster), prevalence, kappa),
    )
    return np.where(rng.random((len(cluster), 1)) < 0.7, shared, own), {"clusters": cluster}


def enriched(rng, n, by, declared):
    """40% of the sample has one rater's "fail", which 5% of the population has."""
    table, failing = np.array([[0.9405, 0.0095], [0.0095, 0.0405]]), int(0.4 * n)
    stratum = np.repeat([0, 1], [n - failing, failing])
    other = (rng.random(n) < (table[:, 1] / table.sum(axis=1))[stratum]).astype(int)
    design = {"sample_weight": np.array([0.95 / (n - failing), 0.05 / failing])[stratum]}
    pair = np.column_stack([stratum, other] if by == "human" else [other, stratum])
    return pair, design | ({"strata": stratum} if declared else {})


def topics(rng, n, size):
    """Strata of `size` items, alternately balanced and lopsided."""
    stratum = np.arange(n) // size
    return binary(rng, n, np.where(stratum % 2, 0.5, 0.9)[:, None], 0.75), {"strata": stratum}


def uneven(rng, n):
    return binary(rng, n, 0.8, 0.75), {"sample_weight": rng.lognormal(0, 0.8, n)}


def table(sample, **draws):
    pair, design = sample
    return js.PairTable(*pair.T, labels=js.Codes(2), **design, **draws)


def kappa_rows():
    for prevalence in (0.5, 0.9, 0.97):
        for kappa in (0.4, 0.75, 0.9):
            yield (
                f"prevalence {prevalence:.0%}, kappa {kappa}",
                lambda rng, n, p=prevalence, k=kappa, **draws: table(
                    (binary(rng, n, p, k), {}), **draws
                ).kappa(),
            )


def scale_kappa(make, size, weights, rng, n, **draws):
    return js.cohen_kappa(*make(rng, n).T, labels=js.Codes(size), weights=weights, **draws)


def scale_rows():
    for size in (5, 10, 17):
        make = partial(graded, size=size, noise=0.3)
        yield f"{size} labels, unweighted", partial(scale_kappa, make, size, None)


def weighted_rows():
    for size in (5, 10, 17):
        for name, noise, wild in (("close", 0.3, 0), ("4% wild", 0.3, 0.04), ("loose", 0.8, 0)):
            make = partial(graded, size=size, noise=noise, wild=wild)
            yield f"{size} labels, {name}", partial(scale_kappa, make, size, "quadratic")
    for name, size, weights, make in (
        ("close", 5, "quadratic", lopsided),
        ("close, linear", 5, "linear", lopsided),
        ("4% wild", 5, "quadratic", partial(lopsided, wild=0.04)),
        ("loose", 5, "quadratic", partial(lopsided, slip=0.6)),
        ("close", 3, "quadratic", partial(lopsided, shares=(0.03, 0.12, 0.85), slip=0.1)),
        ("close", 7, "quadratic", partial(lopsided, shares=(0.01, 0.01, 0.02, 0.03, 0.08, 0.25, 0.6))),
    ):
        yield f"{size} labels, lopsided, {name}", partial(scale_kappa, make, size, weights)


def panel_rows():
    def alpha(make, size, level, rng, n, **draws):
        return js.krippendorff_alpha(
            with_gaps(rng, make(rng, n)), labels=js.Codes(size), level=level, **draws
        )

    def gap(rng, n, **draws):
        labels = binary(rng, n, 0.8, 0.7, raters=3)
        return js.judge_vs_humans(labels[:, :2], labels[:, 2], labels=js.Codes(2), **draws).gap

    def difference(rng, n, **draws):
        return js.kappa_difference(
            *binary(rng, n, 0.8, np.array([0.8, 0.6, 0.8]), 3).T, labels=js.Codes(2), **draws
        )

    for prevalence, raters in ((0.5, 3), (0.97, 3), (0.8, 10)):
        make = partial(binary, prevalence=prevalence, kappa=0.75, raters=raters)
        yield f"alpha, {raters} raters, prevalence {prevalence:.0%}", partial(alpha, make, 2, "nominal")
    for size, level in ((5, "ordinal"), (17, "interval"), (41, "ordinal")):
        make = partial(graded, size=size, noise=0.5, raters=3)
        yield f"alpha, 3 raters, {size} labels, {level}", partial(alpha, make, size, level)
    yield (
        "Fleiss, 3 raters, prevalence 90%",
        lambda rng, n, **d: js.fleiss_kappa(binary(rng, n, 0.9, 0.75, 3), **d),
    )
    yield "ICC2, 3 raters, 17 labels", lambda rng, n, **d: js.icc(graded(rng, n, 17, 0.5, raters=3), **d)
    yield "Spearman, 5 labels", lambda rng, n, **_: js.spearman(*graded(rng, n, 5, 0.5).T)
    yield "Kendall, 5 labels", lambda rng, n, **_: js.kendall_tau(*graded(rng, n, 5, 0.5).T)
    yield "gap to the human ceiling", gap
    yield "difference of two judges", difference


def design_rows():
    def flag_rate(make, rng, n, **_):
        pair, design = make(rng, n)
        return js.rate(pair[:, 0], **design)

    designs = {
        "clusters of 5": lambda rng, n: clustered(rng, n // 5, 5, 0.5, 0.75),
        "clusters of 5, prevalence 90%": lambda rng, n: clustered(rng, n // 5, 5, 0.9, 0.75),
        "enriched by the human, strata": partial(enriched, by="human", declared=True),
        "enriched by the judge, strata": partial(enriched, by="judge", declared=True),
        "enriched by the judge, weights alone": partial(enriched, by="judge", declared=False),
        "log-normal weights": uneven,
        "strata of 2": partial(topics, size=2),
        "two strata": lambda rng, n: topics(rng, n, n // 2),
    }
    for name, make in designs.items():
        yield f"kappa, {name}", lambda rng, n, make=make, **d: table(make(rng, n), **d).kappa()
    for name in ("clusters of 5, prevalence 90%", "enriched by the judge, strata", "log-normal weights"):
        yield f"recall, {name}", lambda rng, n, make=designs[name], **_: table(make(rng, n)).recall(1)
        yield f"rate, {name}", partial(flag_rate, designs[name])


def corrected_rows():
    def rate(prevalence, sampled, rng, n, **_):
        """A judge with 85% recall and 95% specificity labels 20 n items; people label n."""
        size = min(20 * n, 2 * LARGE)
        human = rng.random(size) < prevalence
        judge = rng.random(size) < np.where(human, 0.85, 0.05)
        gold = np.arange(size) < n
        if sampled == "stratified":
            gold = np.where(judge, np.cumsum(judge), np.cumsum(~judge)) <= n // 2
        if sampled == "by_human_label":
            human[:n] = np.arange(n) < 0.4 * n
            judge[:n] = rng.random(n) < np.where(human[:n], 0.85, 0.05)
        return js.corrected_rate(np.where(gold, human, np.nan), judge, sampled=sampled, strata=judge).estimate

    def score(make, cut, sampled, rng, n, **_):
        human, judge = make(rng, min(20 * n, 2 * LARGE)).T
        high = judge > cut
        gold = np.arange(len(judge)) < n
        if sampled == "stratified":
            gold = np.where(high, np.cumsum(high), np.cumsum(~high)) <= n // 2
        return js.corrected_mean(
            np.where(gold, human, np.nan), judge + 1, sampled=sampled, strata=high
        ).estimate

    for sampled in ("random", "stratified", "by_human_label"):
        for prevalence in (0.03, 0.2, 0.5):
            yield f"rate {prevalence:.0%}, {sampled}", partial(rate, prevalence, sampled), prevalence
    for sampled in ("random", "stratified"):
        for name, make, cut in (
            ("bell-shaped", partial(graded, size=17, noise=0.5), 11),
            ("lopsided", lopsided, 3),
            ("lopsided, 10% wild", partial(lopsided, slip=0.1, wild=0.1), 3),
        ):
            yield f"mean, {name}, {sampled}", partial(score, make, cut, sampled)


def coverage(figure, truth, rng, n, samples, section):
    estimates = [figure(rng, n, seed=seed, **DRAWS) for seed in range(samples)]
    low, high = np.array([(e.low, e.high) for e in estimates if e.low is not None]).T
    above, below = 100 * np.mean(low > truth), 100 * np.mean(high < truth)
    covered, sides = 100 - above - below, [above, below] if section == "corrected" else [above]
    missed = section in ("weighted", "corrected") and (round(covered, 6) < 94 or round(max(sides), 6) > 3)
    return " / ".join(f"{share:.1f}" for share in (covered, *sides)) + "*" * bool(missed)


def print_table(section, rows, sizes, samples):
    print("| |", " | ".join(f"n = {n}" for n in sizes), "|\n|---|" + "---|" * len(sizes))
    for name, figure, *known in rows:
        rng = np.random.default_rng(zlib.crc32(name.encode()))
        truth = known[0] if known else figure(rng, LARGE, resamples=0).value
        print(
            f"| {name} |",
            " | ".join(coverage(figure, truth, rng, n, samples, section) for n in sizes),
            "|",
            flush=True,
        )


def print_early_stops(samples, population=5000, look=50, width=0.08):
    """An audit looks every 50 items. It errs if any look excludes the true rate."""
    print("| true rate | sequence: never wrong | right at the stop | median stop | Wilson: never wrong |")
    print("|---|---|---|---|---|")
    rng, sizes = np.random.default_rng(0), np.arange(look, population + 1, look)
    for truth in (0.02, 0.2, 0.5):
        runs = []
        for _ in range(samples):
            flagged = np.cumsum(rng.permutation(population) < truth * population)[sizes - 1]
            looks = list(zip(flagged.tolist(), sizes.tolist(), strict=True))
            anytime = [js.confidence_sequence(*seen, population=population) for seen in looks]
            stop = next(e for e in anytime if e.high - e.low <= width)
            held = [all(e.low <= truth <= e.high for e in part) for part in (anytime, [stop])]
            fixed = all(e.low <= truth <= e.high for e in (js.proportion(*seen) for seen in looks))
            runs.append((*held, fixed, stop.n))
        (always, at_stop, wilson, _), median = np.mean(runs, axis=0), np.median(runs, axis=0)[3]
        print(f"| {truth:.0%} | {always:.1%} | {at_stop:.1%} | {median:.0f} | {wilson:.0%} |")


def main():
    tables = {
        "kappa": kappa_rows,
        "scales": scale_rows,
        "weighted": weighted_rows,
        "panels": panel_rows,
        "designs": design_rows,
        "corrected": corrected_rows,
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(tables)}, stops; default: all")
    parser.add_argument("--samples", type=int, default=1000)
    parser.add_argument("--sizes", type=int, nargs="+", default=[40, 100, 300])
    args = parser.parse_args()
    for section in args.sections or [*tables, "stops"]:
        print(f"\n## {section}\n")
        if section == "stops":
            print_early_stops(args.samples)
        else:
            print_table(section, tables[section](), args.sizes, args.samples)


if __name__ == "__main__":
    main()
