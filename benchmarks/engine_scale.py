"""Ten times the audit, and the gain from a second worker: python -m benchmarks.engine_scale

The server answers at once, so that the client's CPU sets the pace. It also takes a core of its own, so the
gain from workers is measured again with a function judge, which needs no server.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.engine_throughput import JUDGES, engine, show
from benchmarks.harness import JUDGEMETER, measured, simulator, verdict, write_items

GRADER = """
async def grade(item):
    sum(range(50_000))  # About a millisecond of CPU.
    return {"verdict": "fail" if "[truth fail]" in item["answer"] else "pass"}
"""
GRADER_SPEC = """
items.path = "items.jsonl"
criteria.verdict.labels = ["pass", "fail"]
judges.local = { function = "grader:grade", version = "1" }
"""


def over_http(count: int) -> None:
    took = {}
    for size, workers in ((count // 10, 1), (count // 10, 2), (count, 1)):
        with tempfile.TemporaryDirectory() as folder, simulator() as base_url:
            items = write_items(Path(folder, "items.jsonl"), size)
            took[size, workers] = engine(items, base_url, "--workers", workers)
            stored = sum(path.stat().st_size for path in items.with_suffix(".run").rglob("*.*"))
        show(f"{workers} worker(s), {stored / 1e6:.0f} MB", took[size, workers], size * JUDGES)
    small, two, large = took.values()
    growth = large.seconds / small.seconds
    print(f"ten times the items: {growth:.1f} times the time", verdict("linear", growth <= 12))
    print(f"memory: {large.peak_mb:.0f} MB", verdict("1000", large.peak_mb < 1000))
    print(f"two workers over HTTP: {small.seconds / two.seconds:.2f} times as fast as one")


def by_function(count: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_items(folder / "items.jsonl", count)
        (folder / "grader.py").write_text(GRADER, encoding="utf-8")
        spec = folder / "spec.toml"
        spec.write_text(GRADER_SPEC, encoding="utf-8")
        one, two = (
            measured(*JUDGEMETER, "run", spec, "--out", folder / f"run{n}", "--workers", n) for n in (1, 2)
        )
    show("function, 1 worker", one, count)
    show("function, 2 workers", two, count)
    print(f"two workers on a function: {one.seconds / two.seconds:.2f} times as fast as one")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=728_510)
    count = parser.parse_args().items
    over_http(count)
    by_function(count // 10)


if __name__ == "__main__":
    main()
