"""Time and peak memory at ten times the audit: python -m benchmarks.engine_scale

The server answers at once, so that the client's CPU sets the pace. Each command runs at the given size and
at a tenth of it, and every `run` ends with its report. The resumed run has a hundredth more items to judge.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.engine_throughput import JUDGES, engine, show
from benchmarks.harness import JUDGEMETER, Measured, measured, simulator, verdict, write_items

FULL_SIZE = 728_510
MOST_MB, MOST_BYTES_A_CALL = 450, 60


def commands(count: int) -> dict[str, Measured]:
    with tempfile.TemporaryDirectory() as folder, simulator() as base_url:
        items = write_items(Path(folder, "items.jsonl"), count)
        run = items.with_suffix(".run")
        took = {"first run": engine(items, base_url), "run again": engine(items, base_url)}
        took["report"] = measured(*JUDGEMETER, "report", run)
        stored = sum(path.stat().st_size for path in run.rglob("*.*"))
        took["resumed run"] = engine(write_items(items, count + count // 100), base_url)
    print(f"{count:,} items, {stored / 1e6:.0f} MB stored")
    for name, one in took.items():
        show(name, one, count * JUDGES)
    return took


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=FULL_SIZE)
    count = parser.parse_args().items
    small, large = commands(count // 10), commands(count)
    growth = large["first run"].seconds / small["first run"].seconds
    print(f"ten times the items: {growth:.1f} times the time", verdict("linear", growth <= 12))
    if count != FULL_SIZE:
        print(f"The targets for memory are set at {FULL_SIZE:,} items. Fixed costs blur a smaller size.")
    for name, one in large.items():
        each = (one.peak_mb - small[name].peak_mb) * 1e6 / ((count - count // 10) * JUDGES)
        print(
            f"{name:<12}{one.peak_mb:>5.0f} MB {verdict(f'{MOST_MB}', one.peak_mb <= MOST_MB)},",
            f"{each:.0f} bytes more a call {verdict(f'{MOST_BYTES_A_CALL}', each <= MOST_BYTES_A_CALL)}",
        )


if __name__ == "__main__":
    main()
