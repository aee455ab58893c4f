"""What the first process costs beside its workers: python -m benchmarks.engine_workers

The first process alone builds prompts and writes the run directory, so its CPU a call bounds the gain from
more workers. The server answers in 200 ms and takes a core of its own, so on a small machine the gain itself
is measured with a function judge, which needs no server. Much of the cost of sending is fixed for each
second, as replies are collected 20 times a second, so the ratio is worse on a machine that is busy.
"""

import argparse
import resource
import sys
import tempfile
import time
from pathlib import Path

import orjson

from benchmarks.harness import JUDGEMETER, ledger, measured, simulator, verdict, write_items, write_spec

JUDGES, IN_FLIGHT, WORKERS = 3, 512, 2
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


def first_process(spec: Path) -> None:
    """Makes the run in this process, and prints its CPU seconds at each stage and those of its workers."""
    import judgemeter

    marks: list[tuple[float, int]] = []
    result = judgemeter.run(
        spec,
        spec.with_suffix(".run"),
        workers=WORKERS,
        max_cost=1000,
        progress=lambda judges: marks.append((time.process_time(), sum(j.done for j in judges.values()))),
    )
    assert result.complete, result.stops
    after_run = time.process_time()
    judgemeter.report(result.out)
    workers = resource.getrusage(resource.RUSAGE_CHILDREN)
    sent = next(cpu for cpu, done in marks if done == result.sent)
    stages = [marks[0][0], sent - marks[0][0], after_run - sent, time.process_time() - after_run]
    print(orjson.dumps([*stages, workers.ru_utime + workers.ru_stime, result.seconds]).decode())


def stages_of(count: int) -> list[float]:
    with tempfile.TemporaryDirectory() as folder, simulator("--latency", 0.2) as base_url:
        items = write_items(Path(folder, "items.jsonl"), count)
        spec = write_spec(items, base_url, JUDGES, concurrency=IN_FLIGHT * WORKERS, rpm=1e7, tpm=1e10)
        stdout = measured(sys.executable, "-m", "benchmarks.engine_workers", "--first", spec).stdout
        assert ledger(base_url)["answered"] == count * JUDGES, "a call was lost or made twice"
    return orjson.loads(stdout)


def over_http(count: int) -> None:
    (*small, _), (*whole, seconds) = stages_of(count // 10), stages_of(count)
    print(f"{count * JUDGES / seconds:,.0f} calls a second with {WORKERS} workers")
    # The difference between two sizes leaves out start-up, which would flatter the ratio.
    calls = (count - count // 10) * JUDGES
    *first, worker = (1e6 * (more - less) / calls for more, less in zip(whole, small, strict=True))
    print(f"CPU for each further call, from {count // 10 * JUDGES:,} to {count * JUDGES:,} calls:")
    names = ("building prompts", "sending", "summary and compaction", "report")
    for name, cpu in zip(names, first, strict=True):
        print(f"  first process, {name:<24}{cpu:>7.1f} µs")
    print(f"  {'the worker that makes it':<39}{worker:>7.1f} µs")
    for name, cpu in (("while sending", first[1]), ("over the whole run and report", sum(first))):
        print(f"first process {name}: {cpu / worker:.2f} of a worker's", verdict("0.2", cpu < worker / 5))


def by_function(count: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_items(folder / "items.jsonl", count)
        (folder / "grader.py").write_text(GRADER, encoding="utf-8")
        spec = folder / "spec.toml"
        spec.write_text(GRADER_SPEC, encoding="utf-8")
        one, two = (
            measured(*JUDGEMETER, "run", spec, "--out", folder / f"run{n}", "--workers", n).seconds
            for n in (1, WORKERS)
        )
    print(f"two workers on a function: {one / two:.2f} times as fast as one ({two:.1f} s and {one:.1f} s)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=72_851)
    parser.add_argument("--no-function", action="store_true", help="leave out the function judge")
    parser.add_argument("--first", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.first:
        first_process(args.first)
        return
    over_http(args.items)
    if not args.no_function:
        by_function(args.items)


if __name__ == "__main__":
    main()
