"""Ten times the audit, and the gain from a second worker: python -m benchmarks.engine_scale

The server answers at once, so that the client's CPU sets the pace.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.engine_throughput import JUDGES, engine, show
from benchmarks.harness import simulator, verdict, write_items


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=728_510)
    count = parser.parse_args().items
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
    print(f"two workers: {small.seconds / two.seconds:.2f} times as fast as one")


if __name__ == "__main__":
    main()
