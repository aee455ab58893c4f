"""A benchmark as blocks."""

from collections.abc import Iterator

from judgemeter.render.amounts import dollars, duration
from judgemeter.render.blocks import Block, Heading, Paragraph, table
from judgemeter.render.report.layout import warning_blocks
from judgemeter.render.report.rows import cell, plain
from judgemeter.results.bench import Bench, Throughput
from judgemeter.results.wording import counted, listed, percent


def bench_blocks(bench: Bench) -> Iterator[Block]:
    sample = f"{bench.items:,} of {counted(bench.dataset_items, 'item')}"
    yield Heading("Benchmark", f"each judge alone on {sample}; cost {dollars(bench.cost)}", major=True)
    for stop in bench.stops:
        yield Paragraph(f"{stop.provider} stopped: {stop.message}", "stop")
    if best := [name for name, judge in bench.judges.items() if judge.frontier]:
        yield Paragraph(
            f"No other judge is both cheaper and closer to the people than {listed(best, 8, 'or')}.", "note"
        )
    yield from _value(bench)
    yield Heading("Throughput", "latency in seconds; errors are calls without a verdict")
    header = [
        "judge",
        "concurrency",
        "calls",
        "calls/s",
        "tokens/s",
        "p50",
        "p95",
        "p99",
        "errors",
        "retried",
    ]
    yield table(header, [[name, *_speed(one)] for name, judge in bench.judges.items() for one in judge.sweep])
    if all(len(judge.sweep) == 1 for judge in bench.judges.values()):
        yield Paragraph("To sweep, give several levels, as in --concurrency 8,32,128.", "quiet")
    yield from warning_blocks(bench.warnings)


def _value(bench: Bench) -> Iterator[Block]:
    criteria = list(dict.fromkeys(name for judge in bench.judges.values() for name in judge.kappa or ()))
    rows = []
    for name, judge in bench.judges.items():
        kappas = [(judge.kappa or {}).get(criterion) for criterion in criteria]
        costs = [
            dollars(judge.cost_per_1000_items),
            dollars(judge.dataset_cost),
            duration(judge.dataset_seconds),
        ]
        count = f"{min(kappa.n for kappa in judge.kappa.values()):,}" if judge.kappa else ""
        rows.append([name, *costs, *map(cell, kappas), count, "yes" if judge.frontier else ""])
    yield Heading("Cost and time", "for the whole dataset, at the fastest pass's steady rate")
    kappa_names = [f"kappa: {name}" if len(criteria) > 1 else "kappa with people" for name in criteria]
    yield table(["judge", "1,000 items", "dataset", "time", *kappa_names, "n", "unbeaten"], rows)


def _speed(one: Throughput) -> list[str]:
    return [
        str(one.concurrency),
        f"{one.calls:,}",
        f"{one.calls_per_second:,.1f}",
        plain(one.tokens_per_second, "{:,.0f}".format),
        *(plain(seconds, "{:.3f}".format) for seconds in (one.latency_p50, one.latency_p95, one.latency_p99)),
        percent(one.error_share),
        percent(one.retry_share),
    ]
