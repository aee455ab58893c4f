"""Time and peak memory of `judgemeter report`, each in a process of its own.

    python -m benchmarks.report_speed [start] [audit] [panel] [shapes] [limits] [--size X] [--data FOLDER]

start: 300 items, with an empty and a warm Numba cache, against importing scipy.stats and sklearn.metrics.
audit: 72,851 items x 3 judges x 2 criteria with people's labels and strata, then ten times the items.
panel: the 33 judges of LLMJudge, the 123 raters of DICES and the scores of HANNA, if FOLDER holds them.
shapes: 500 strata, and a scale of 0 to 100, against a plain report of as many labels, in each form of output.
limits: each limit of a report, such as 256 steps or 10,000 raters, against a quarter of the labels.

--size multiplies the labels of audit, shapes and limits. The exit code is 1 if a target is missed.
Peak memory needs Linux or macOS.
"""

import argparse
import os
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.harness import JUDGEMETER, Measured, measured, verdict
from benchmarks.simulated_labels import Shape

REPORT = [*JUDGEMETER, "report"]


@dataclass(frozen=True)
class Bench:
    folder: Path
    data: Path
    size: float

    def scaled(self, count: int, part: float = 1) -> int:
        return max(2, round(count * self.size * part))

    def report(self, shape: Shape) -> list[object]:
        return [*REPORT, *shape.arguments(self.folder)]


def measure(command: list[object], repeats: int = 3, **environment: str) -> Measured:
    """The quickest of some runs."""
    runs = [measured(*command, env=os.environ | environment) for _ in range(repeats)]
    return min(runs, key=lambda run: run.seconds)


def held(name: str, value: float, target: float, unit: str) -> bool:
    print(f"  {name:<44}{value:8.2f} {unit:<3}", verdict(f"{target:g}", value <= target))
    return value <= target


def start(bench: Bench) -> list[bool]:
    small, folder = Shape(items=300, labelled=300, labels=4, criteria=2), bench.folder
    command = bench.report(small)
    baseline = measure([sys.executable, "-c", "import scipy.stats, sklearn.metrics"], 5).seconds
    cold = min(measure(command, 1, NUMBA_CACHE_DIR=str(folder / f"cache-{i}")).seconds for i in range(3))
    warm = measure(command, 5, NUMBA_CACHE_DIR=str(folder / "cache-0")).seconds
    layered = measure(
        bench.report(replace(small, strata=8)), 3, NUMBA_CACHE_DIR=str(folder / "cache-0")
    ).seconds
    print(f"300 items: cold {cold:.2f} s, warm {warm:.2f} s, warm with eight strata {layered:.2f} s")
    print(f"The imports take {baseline:.2f} s")
    return [
        held("cold, over the imports", cold / baseline, 5, "x"),
        held("warm", warm / baseline, 1.5, "x"),
        held("warm with eight strata", layered / baseline, 1.5, "x"),
    ]


def audit(bench: Bench) -> list[bool]:
    items = bench.scaled(72_851)
    shape = Shape(items=items, labelled=min(items, 300), labels=4, criteria=2, strata=8)
    one, ten = (measure(bench.report(replace(shape, items=items * times)), 2) for times in (1, 10))
    print(f"{items:,} items; ten times as many take {ten.seconds:.1f} s and {ten.peak_mb:,.0f} MB")
    return [
        held("time", one.seconds, 10, "s"),
        held("peak memory", one.peak_mb, 1000, "MB"),
        held("time at ten times the items", ten.seconds / one.seconds, 10, "x"),
        held("memory at ten times the items", ten.peak_mb / one.peak_mb, 10, "x"),
    ]


def panel(bench: Bench) -> list[bool]:
    if not (data := bench.data).is_dir():
        print(f"Public panels: skipped, since {data} is not there")
        return []
    print("Public panels")
    judges = [*REPORT, data / "llmjudge-panel/labels.csv.gz", "--labels", "0,1,2,3", "--flag", "2,3"]
    crowd = [*REPORT, data / "dices-newsroom/labels.csv.gz", "--stratum", "dataset"]
    scores = [*REPORT, data / "hanna/labels.csv.gz"]
    return [
        held("33 judges on 4,423 items", measure(judges, 2).seconds, 10, "s"),
        held("123 raters, 120,193 labels", measure(crowd, 2).seconds, 10, "s"),
        held("20 judges' scores on six criteria", measure(scores, 2).seconds, 10, "s"),
    ]


def shapes(bench: Bench) -> list[bool]:
    items, met = bench.scaled(20_000), []
    forms = {"terminal": [], "--json": ["--json"], "--html": ["--html", bench.folder / "report.html"]}
    raters = {
        "three judges, and two people on a tenth": Shape(items=items, labelled=items // 10),
        "three judges and no people": Shape(items=items, labelled=0),
    }
    for who, plain in raters.items():
        print(f"{items:,} items by {who}, over a plain report")
        # A scale of numbers has figures that words do not have, so 0 to 100 is held against 0 to 4.
        numbers = replace(plain, ordered=True)
        pairs = {
            "500 strata": (replace(plain, strata=500), plain),
            "0 to 100": (replace(numbers, labels=101), numbers),
        }
        for name, pair in pairs.items():
            for form, flags in forms.items():
                own, base = (measure([*bench.report(shape), *flags], 2).seconds for shape in pair)
                met.append(held(f"{name}, {form}: {own:.1f} s over {base:.1f} s", own / base, 2, "x"))
    return met


def limits(bench: Bench) -> list[bool]:
    def at(part: float) -> dict[str, Shape]:
        def n(count: int) -> int:
            return bench.scaled(count, part)

        large = Shape(items=n(100_000), labelled=n(10_000))
        crowd = Shape(items=n(40_000), labelled=n(40_000), people=n(9_996))
        return {
            "256 steps": replace(large, labels=256, ordered=True),
            "256 categories": replace(large, labels=256),
            "10,000 people": crowd,
            "10,000 raters, none named as a person": replace(crowd, kinds=False),
            "1,000 judges": Shape(items=200, labelled=200, judges=n(1_000)),
            "1,000 criteria": Shape(items=50, labelled=50, judges=1, criteria=n(1_000)),
            "10,000 trials": Shape(items=20, labelled=20, trials=n(10_000)),
            "50,000 strata": replace(large, strata=n(50_000)),
            "50,000 clusters": replace(large, clusters=n(50_000)),
            "100,000 distinct weights": replace(large, weighted=True),
        }

    met = []
    print(f"--json at {bench.size:g} times each limit, over a quarter of those labels")
    for (name, shape), quarter in zip(at(1).items(), at(1 / 4).values(), strict=True):
        whole, part = (measure([*bench.report(one), "--json"], 1) for one in (shape, quarter))
        print(
            f" {name}: {shape.rows:,} labels take {whole.cpu_seconds:.1f} CPU s and {whole.peak_mb:,.0f} MB"
        )
        met.append(held("CPU time", whole.cpu_seconds / part.cpu_seconds, 4, "x"))
        met.append(held("peak memory", whole.peak_mb / part.peak_mb, 4, "x"))
    return met


def main() -> None:
    parts = {"start": start, "audit": audit, "panel": panel, "shapes": shapes, "limits": limits}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--data", type=Path, default=os.environ.get("JUDGEMETER_TEST_DATA", "data"))
    parser.add_argument("--size", type=float, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        # Both sides start from bytecode, as they do once pip has installed them.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = str(Path(folder, "bytecode"))
        bench = Bench(Path(folder), arguments.data, arguments.size)
        measure(bench.report(Shape(items=50, labelled=50)), 1)  # writes the bytecode and Numba's cache
        met = [ok for name in arguments.parts or parts for ok in parts[name](bench)]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
