"""CPU and memory of a whole run beside a bare aiohttp loop: python -m benchmarks.engine_throughput

The server answers in 200 ms and 512 calls are in flight. The run is the whole default command, from start-up
to its closing report, with a rate limit, a token limit, prices and a budget all switched on.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import (
    JUDGEMETER,
    Measured,
    ledger,
    measured,
    simulator,
    verdict,
    write_items,
    write_spec,
)
from benchmarks.peers import PEERS

JUDGES, IN_FLIGHT = 3, 512
PEER_ITEMS = 2000


def engine(items: Path, base_url: str, *options: object) -> Measured:
    spec = write_spec(items, base_url, JUDGES, concurrency=IN_FLIGHT, rpm=1e6, tpm=1e9)
    return measured(
        *JUDGEMETER, "run", spec, "--out", items.with_suffix(".run"), "--max-cost", 1000, *options
    )


def peer(name: str, python: str, items: Path, base_url: str) -> Measured:
    before = ledger(base_url)["answered"]
    took = measured(
        python, "-m", "benchmarks.peers", name, base_url, items, JUDGES, IN_FLIGHT, f"{items}.{name}"
    )
    with items.open("rb") as file:
        assert ledger(base_url)["answered"] - before >= JUDGES * sum(1 for _ in file), f"{name} lost calls"
    return took


def show(name: str, took: Measured, calls: int) -> None:
    print(
        f"{name:<22}{calls:>10,} calls {took.seconds:>7.1f} s "
        f"{1000 * took.cpu_seconds / calls:>7.3f} CPU ms a call{took.peak_mb:>6.0f} MB",
        flush=True,
    )


def audit(folder: Path, base_url: str, count: int) -> None:
    items, calls = write_items(folder / "whole.jsonl", count), count * JUDGES
    tenth = engine(write_items(folder / "tenth.jsonl", count // 10), base_url)
    show("judgemeter, a tenth", tenth, count // 10 * JUDGES)
    bare = peer("bare", sys.executable, items, base_url)
    show("bare loop", bare, calls)
    whole = engine(items, base_url)
    show("judgemeter", whole, calls)
    before = ledger(base_url)["requests"]
    resumed = engine(items, base_url)
    assert ledger(base_url)["requests"] == before, "a finished run sent calls"
    report = measured(*JUDGEMETER, "report", items.with_suffix(".run"))
    cpu, growth = whole.cpu_seconds / bare.cpu_seconds, whole.peak_mb / tenth.peak_mb
    resume = resumed.seconds / whole.seconds
    print(f"CPU a call: {cpu:.2f} times the bare loop's", verdict("1.5", cpu <= 1.5))
    print(f"memory: {whole.peak_mb:.0f} MB", verdict("400", whole.peak_mb < 400))
    print(f"memory: {growth:.2f} times that of a tenth", verdict("1.5", growth <= 1.5))
    print(f"resuming: {resumed.seconds:.1f} s, {resume:.3f} of the run", verdict("0.1", resume < 0.1))
    print(f"report: {report.seconds:.1f} s, {report.peak_mb:.0f} MB")


def peers(folder: Path, base_url: str, python: str) -> None:
    """Each runs at two sizes, and the difference leaves out its start-up."""
    sizes = [write_items(folder / f"peer{count}.jsonl", count) for count in (PEER_ITEMS // 10, PEER_ITEMS)]
    calls = JUDGES * (PEER_ITEMS - PEER_ITEMS // 10)
    for name in ("bare", "judgemeter", *PEERS):
        if (
            name in PEERS
            and subprocess.run([python, "-c", f"import {PEERS[name]}"], capture_output=True).returncode
        ):
            print(f"{name:<12} is not installed")
            continue
        small, large = (
            engine(items, base_url, "--no-report")
            if name == "judgemeter"
            else peer(name, python, items, base_url)
            for items in sizes
        )
        cpu = 1000 * (large.cpu_seconds - small.cpu_seconds) / calls
        print(f"{name:<12}{cpu:>7.2f} CPU ms for each further call{large.peak_mb:>6.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=72_851, help="0 skips the audit")
    parser.add_argument(
        "--peers", nargs="?", const=sys.executable, metavar="PYTHON", help="also run other tools"
    )
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, simulator("--latency", 0.2) as base_url:
        if args.items:
            audit(Path(folder), base_url, args.items)
        if args.peers:
            peers(Path(folder), base_url, args.peers)


if __name__ == "__main__":
    main()
