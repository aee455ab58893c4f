"""Time and peak memory of `judgemeter report`, each in a process of its own.

    python -m benchmarks.report_speed [start] [audit] [panel] [--data FOLDER]

start: 300 items, with an empty and a warm Numba cache, against importing scipy.stats and sklearn.metrics.
audit: 72,851 items x 3 judges x 2 criteria with people's labels and strata, then ten times the items.
panel: the 33 judges of LLMJudge, the 123 raters of DICES and the scores of HANNA, if FOLDER holds them.

The exit code is 1 if a target is missed. Peak memory needs Linux or macOS.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import JUDGEMETER, Measured, measured, verdict

AUDIT_ITEMS = 72_851
SCALES = {
    "direction": ["conflict", "ambiguous", "clean", "not_applicable"],
    "truncation": ["truncated", "abstraction", "clean"],
}
STRATA = ["--stratum", "topic"]
REPORT = [*JUDGEMETER, "report"]


def measure(command: list[object], repeats: int = 3, **environment: str) -> Measured:
    """The quickest of some runs."""
    runs = [measured(*command, env=os.environ | environment) for _ in range(repeats)]
    return min(runs, key=lambda run: run.seconds)


def write_labels(path: Path, items: int) -> None:
    """Three simulated judges on every item, and two simulated people on 300 of them."""
    import numpy as np
    import pyarrow as pa
    import pyarrow.parquet as pq

    rng = np.random.default_rng(0)
    ids = pa.array([f"episode-{i:07d}" for i in range(items)])
    topics = pa.array([f"topic-{i}" for i in range(8)]).take(rng.integers(0, 8, items))
    raters = {"judge-a": 0.1, "judge-b": 0.2, "judge-c": 0.3, "person-a": 0.08, "person-b": 0.08}
    tables = []
    for criterion, labels in SCALES.items():
        truth = rng.integers(0, len(labels), items)
        for rater, error in raters.items():
            human = rater.startswith("person")
            said = np.where(rng.random(items) < error, rng.integers(0, len(labels), items), truth)
            same = {"rater": rater, "rater_kind": "human" if human else "llm", "criterion": criterion}
            columns = {"item_id": ids, "label": pa.array(labels).take(said), "topic": topics}
            table = pa.table(columns | {name: pa.repeat(value, items) for name, value in same.items()})
            tables.append(table[:300] if human else table)
    pq.write_table(pa.concat_tables(tables), path)


def report_on(folder: Path, items: int) -> list[object]:
    path = folder / f"{items}.parquet"
    # In a process of its own, since a child's peak memory starts from its parent's.
    subprocess.run([sys.executable, "-m", __spec__.name, "--write", str(path), str(items)], check=True)
    return [*REPORT, path, "--flag", "conflict,truncated", "--sampled", "random"]


def held(name: str, value: float, target: float, unit: str) -> bool:
    print(f"  {name:<44}{value:8.2f} {unit:<3}", verdict(f"{target:g}", value <= target))
    return value <= target


def start(folder: Path, _: Path) -> list[bool]:
    command = report_on(folder, 300)
    baseline = measure([sys.executable, "-c", "import scipy.stats, sklearn.metrics"], 5).seconds
    cold = min(measure(command, 1, NUMBA_CACHE_DIR=str(folder / f"cache-{i}")).seconds for i in range(3))
    warm = measure(command, 5, NUMBA_CACHE_DIR=str(folder / "cache-0")).seconds
    layered = measure([*command, *STRATA], 3, NUMBA_CACHE_DIR=str(folder / "cache-0")).seconds
    print(f"300 items: cold {cold:.2f} s, warm {warm:.2f} s, warm with eight strata {layered:.2f} s")
    print(f"The imports take {baseline:.2f} s")
    return [
        held("cold, over the imports", cold / baseline, 5, "x"),
        held("warm", warm / baseline, 1.5, "x"),
        held("warm with eight strata", layered / baseline, 1.5, "x"),
    ]


def audit(folder: Path, _: Path) -> list[bool]:
    one, ten = (measure([*report_on(folder, AUDIT_ITEMS * times), *STRATA], 2) for times in (1, 10))
    print(f"{AUDIT_ITEMS:,} items; ten times as many take {ten.seconds:.1f} s and {ten.peak_mb:,.0f} MB")
    return [
        held("time", one.seconds, 10, "s"),
        held("peak memory", one.peak_mb, 1000, "MB"),
        held("time at ten times the items", ten.seconds / one.seconds, 10, "x"),
        held("memory at ten times the items", ten.peak_mb / one.peak_mb, 10, "x"),
    ]


def panel(_: Path, data: Path) -> list[bool]:
    if not data.is_dir():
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


def main() -> None:
    parts = {"start": start, "audit": audit, "panel": panel}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--data", type=Path, default=os.environ.get("JUDGEMETER_TEST_DATA", "data"))
    parser.add_argument("--write", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.write:
        write_labels(Path(arguments.write[0]), int(arguments.write[1]))
        return
    with tempfile.TemporaryDirectory() as folder:
        # Both sides start from bytecode, as they do once pip has installed them.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = str(Path(folder, "bytecode"))
        met = [ok for name in arguments.parts or parts for ok in parts[name](Path(folder), arguments.data)]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
