"""Ten times the audit: python -m benchmarks.engine_scale

The server answers at once, so that the client's CPU sets the pace.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.engine_throughput import JUDGES, engine, show
from benchmarks.harness import simulator, verdict, write_items


def over_http(count: int) -> None:
    took = {}
    for size in (count // 10, count):
        with tempfile.TemporaryDirectory() as folder, simulator() as base_url:
            items = write_items(Path(folder, "items.jsonl"), size)
            took[size] = engine(items, base_url)
            stored = sum(path.stat().st_size for path in items.with_suffix(".run").rglob("*.*"))
        show(f"{stored / 1e6:.0f} MB stored", took[size], size * JUDGES)
    small, large = took.values()
    growth = large.seconds / small.seconds
    print(f"ten times the items: {growth:.1f} times the time", verdict("linear", growth <= 12))
    print(f"memory: {large.peak_mb:.0f} MB", verdict("1000", large.peak_mb < 1000))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=728_510)
    count = parser.parse_args().items
    over_http(count)


if __name__ == "__main__":
    main()
