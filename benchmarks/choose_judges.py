"""Whether `choose` keeps its promises, in simulation and on LLMBar, and how long it takes.

python -m benchmarks.choose_judges [--draws 300] [--llmbar labels.csv.gz]
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow.csv
from numpy.typing import NDArray

from benchmarks.harness import JUDGEMETER, measured, verdict
from judgemeter_stats import Codes, best_judge, cascade_thresholds

Array = NDArray[np.float64]
# Items by judges: each judge's confidence, and whether it is wrong.
Population = tuple[Array, Array]
# Draws the rows of the labelled items, and gives their design.
Sampler = Callable[[np.random.Generator], tuple[NDArray[np.int64], dict[str, Array]]]

SMALL_PRICE = 0.05  # as a share of the large judge's; assumed


def winners_curse(draws: int, judges: int = 30, labels: int = 150, accuracy: float = 0.8) -> None:
    """With two equally common labels, a judge's true kappa is twice its accuracy less 1."""
    random, truth, found = np.random.default_rng(0), 2 * accuracy - 1, []
    for seed in range(draws):
        people = random.integers(2, size=labels)
        verdicts = people[:, None] ^ (random.random((labels, judges)) > accuracy)
        best = best_judge(people, verdicts, labels=Codes(2), resamples=1000, seed=seed)
        found.append((best.kappas[best.best].value, best.kappa.value, best.kappa.low > truth))
    naive, corrected, passed = np.mean(found, axis=0) - (truth, truth, 0)
    print(f"The best of {judges} equal judges on {labels} labels, in {draws} draws")
    print(f"  uncorrected, its kappa is off by {naive:+.3f}")
    print(f"  corrected, by {corrected:+.3f} {verdict('at most 0.02', abs(corrected) <= 0.02)}")
    print(f"  its lower bound is above the truth in {passed:.1%} {verdict('at most 3%', passed <= 0.03)}")


def sure_and_right(random: np.random.Generator, size: int = 40_000) -> Population:
    """The small judge is sure and 98% right on three items in four. Both judges find the rest harder."""
    easy = random.random(size) < 0.75
    small = np.where(easy, random.uniform(0.9, 1, size), random.uniform(0.5, 0.9, size))
    large = np.where(easy, random.uniform(0.9, 1, size), random.uniform(0.75, 1, size))
    errors = np.column_stack([np.where(easy, 0.02, 0.4), 1 - large])
    return np.column_stack([small, large]), (random.random((size, 2)) < errors) * 1.0


def calibrated(random: np.random.Generator, size: int = 40_000) -> Population:
    """The error rises smoothly along the path, so the walk ends close to the limit."""
    sure = 1 - 0.5 * random.beta([0.6, 0.5], [1.2, 1.8], (size, 2))
    return sure, (random.random((size, 2)) > sure) * 1.0


def useless_confidence(random: np.random.Generator, size: int = 40_000) -> Population:
    """The worst case: the error is just above the limit at every threshold."""
    return random.uniform(0.5, 1, (size, 2)), (random.random((size, 2)) < 0.107) * 1.0


def at_random(size: int, labels: int) -> Sampler:
    return lambda random: (random.integers(size, size=labels), {})


def enriched(sure: Array, labels: int) -> Sampler:
    """Half of the labels go to the fifth of the items that the small judge is least sure of."""
    strata = np.split(np.argsort(sure[:, 0]), [len(sure) // 5])
    design = {
        "strata": np.repeat([0.0, 1.0], labels // 2),
        "sample_weight": np.repeat([1.0, 4.0], labels // 2),
    }
    return lambda random: (np.concatenate([random.choice(own, labels // 2) for own in strata]), design)


def in_clusters(size: int, labels: int, each: int = 4) -> Sampler:
    """Each cluster is one item several times over, which is as alike as items can be."""
    design = {"clusters": np.arange(labels) // each * 1.0}
    return lambda random: (np.repeat(random.integers(size, size=labels // each), each), design)


def cascade(
    name: str, population: Population, sampler: Sampler, draws: int, max_error: float = 0.1
) -> tuple[float, float]:
    """Prints one line. Returns the mean shares that get a label and that reach the dearest judge."""
    (sure, wrong), random, outcomes = population, np.random.default_rng(1), []
    for _ in range(draws):
        rows, design = sampler(random)
        found = cascade_thresholds(
            sure[rows], wrong[rows], max_error=max_error, item_weight=design.get("sample_weight"), **design
        )
        if found.thresholds:
            first = sure[:, 0] >= found.thresholds[0]
            second = ~first & (sure[:, 1] >= found.thresholds[1])
            errors, given = wrong[first, 0].sum() + wrong[second, 1].sum(), (first | second).sum()
            outcomes.append((errors > max_error * given, given / len(sure), 1 - first.mean()))
    broken, labelled, reach = np.reshape(outcomes, (-1, 3)).sum(axis=0)
    kept = len(outcomes)
    print(f"  {name}: broken in {broken / draws:.1%} {verdict('at most 10%', broken <= 0.1 * draws)}")
    print(
        f"    thresholds in {kept / draws:.0%} of draws; those label {labelled / kept:.0%} of items, "
        f"send {reach / kept:.0%} to the dearest, and cost {SMALL_PRICE + reach / kept:.2f} of it alone"
        if kept
        else "    no draw gave thresholds"
    )
    # A draw without thresholds labels nothing, and counts as sending every item on.
    return labelled / draws, 1 - (kept - reach) / draws


def simulated_cascades(draws: int) -> None:
    random = np.random.default_rng(0)
    easy, smooth, flat = sure_and_right(random), calibrated(random), useless_confidence(random)
    size = len(easy[0])
    print(f"A cascade with at most 10% errors, in {draws} draws; the small judge costs {SMALL_PRICE:.0%}")
    labelled, reach = cascade("sure and right, 300 labels", easy, at_random(size, 300), draws)
    print(f"    in all draws, {labelled:.0%} get a label {verdict('at least 80%', labelled >= 0.8)}")
    print(f"    and {reach:.0%} reach the dearest {verdict('at most a third', reach <= 1 / 3)}")
    cascade("calibrated, 500 labels", smooth, at_random(size, 500), draws)
    cascade("calibrated, 500 weighted labels", smooth, enriched(smooth[0], 500), draws)
    cascade("calibrated, 800 labels in clusters of 4", smooth, in_clusters(size, 800), draws)
    cascade("useless confidence, 500 labels", flat, at_random(size, 500), draws)


def llmbar_models(path: Path, models: tuple[str, str]) -> Population:
    """A model's verdict is the majority of its set-ups in both orders, and its confidence is their share."""
    table = pyarrow.csv.read_csv(path)
    item = np.unique(table["item_id"].to_numpy(), return_inverse=True)[1]
    rater, labels = table["rater"].to_numpy(), table["label"].to_numpy()
    first, second = labels == "output_1", labels == "output_2"
    gold = np.bincount(item, first & (rater == "gold")) > 0
    sure, wrong = [], []
    for model in models:
        own = np.char.startswith(rater.astype(str), f"{model}/")
        ones, twos = np.bincount(item, first & own), np.bincount(item, second & own)
        sure.append(np.maximum(ones, twos) / np.bincount(item, own))
        wrong.append((ones >= twos) != gold)
    return np.column_stack(sure), np.column_stack(wrong) * 1.0


def llmbar(path: Path, draws: int) -> None:
    print(f"LLMBar, with 300 labels drawn with replacement from its items, in {draws} draws")
    for small, max_error in (("PaLM2", 0.1), ("PaLM2", 0.15), ("PaLM2", 0.2)):
        population = llmbar_models(path, (small, "GPT-4"))
        name = f"{small}, then GPT-4, with at most {max_error:.0%} errors"
        cascade(name, population, at_random(len(population[0]), 300), draws, max_error)
    took = measured(*JUDGEMETER, "choose", path, "--json")
    print(
        f"choose on its 46 set-ups: {took.seconds:.1f} s, of which {took.cpu_seconds:.1f} s CPU "
        + verdict("under 5 s", took.seconds < 5)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=300)
    parser.add_argument(
        "--llmbar", type=Path, help="LLMBar's verdicts as a label table, with the rater gold."
    )
    args = parser.parse_args()
    winners_curse(args.draws)
    simulated_cascades(args.draws)
    if args.llmbar:
        llmbar(args.llmbar, args.draws)


if __name__ == "__main__":
    main()
