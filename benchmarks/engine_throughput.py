"""The CPU of a whole run beside a bare aiohttp loop: python -m benchmarks.engine_throughput

The server answers in 200 ms and 512 calls are in flight. The run is the whole default command, from start-up
to its closing report, with a rate limit, a token limit, prices and a budget all switched on. A loop on raw
sockets shows the floor.
"""

import argparse
import shutil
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
# How often an answer repeats its sentence, for prompts of about this many kB.
REPEATS = {1: 7, 8: 80}
MOST_CPU, MOST_CPU_AGAIN = 0.8, 0.05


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


def audit(folder: Path, base_url: str, count: int, kilobytes: int, *, phases: bool) -> None:
    print(f"\nPrompts of {kilobytes} kB")
    items, calls = write_items(folder / "whole.jsonl", count, (REPEATS[kilobytes],)), count * JUDGES
    raw = peer("raw", sys.executable, items, base_url)
    show("raw sockets", raw, calls)
    bare = peer("bare", sys.executable, items, base_url)
    show("bare loop", bare, calls)
    whole = engine(items, base_url)
    show("judgemeter", whole, calls)
    before = ledger(base_url)["requests"]
    again = engine(items, base_url)
    assert ledger(base_url)["requests"] == before, "a finished run sent calls"
    cpu, floor = whole.cpu_seconds / bare.cpu_seconds, raw.cpu_seconds / bare.cpu_seconds
    print(
        f"CPU a call: {cpu:.2f} times the bare loop's, and raw sockets {floor:.2f}",
        verdict(f"{MOST_CPU}", cpu <= MOST_CPU),
    )
    share = again.cpu_seconds / whole.cpu_seconds
    print(
        f"`run` again: {again.cpu_seconds:.1f} CPU s, {share:.1%} of the run's",
        verdict(f"{MOST_CPU_AGAIN:.0%}", share <= MOST_CPU_AGAIN) if kilobytes == 8 else "",
    )
    if phases:
        show_phases(items, base_url, whole)


def show_phases(items: Path, base_url: str, whole: Measured) -> None:
    """Each phase is the difference between two commands, of which only one does that work."""
    one = write_items(items.with_name("one.jsonl"), 1)
    start_up = engine(one, base_url, "--no-report").cpu_seconds
    items.with_suffix(".run").joinpath("cache", "figures.json").unlink()
    report = engine(items, base_url).cpu_seconds - engine(items, base_url, "--no-report").cpu_seconds
    shutil.rmtree(items.with_suffix(".run"))
    intake = engine(items, base_url, "--no-report", "--limit", 1).cpu_seconds - start_up
    phases = {
        "start-up": start_up,
        "reading items and building prompts": intake,
        "sending and storing": whole.cpu_seconds - start_up - intake - report,
        "closing report": report,
    }
    for name, seconds in phases.items():
        print(f"  {name:<36}{seconds:>6.1f} CPU s{seconds / whole.cpu_seconds:>6.0%}")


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
    parser.add_argument("--kb", type=int, nargs="+", choices=REPEATS, default=REPEATS, help="prompt sizes")
    parser.add_argument("--phases", action="store_true", help="also show where the run's CPU goes")
    parser.add_argument(
        "--peers", nargs="?", const=sys.executable, metavar="PYTHON", help="also run other tools"
    )
    args = parser.parse_args()
    with simulator("--latency", 0.2) as base_url:
        for kilobytes in args.kb if args.items else ():
            with tempfile.TemporaryDirectory() as folder:
                audit(Path(folder), base_url, args.items, kilobytes, phases=args.phases)
        if args.peers:
            with tempfile.TemporaryDirectory() as folder:
                peers(Path(folder), base_url, args.peers)


if __name__ == "__main__":
    main()
