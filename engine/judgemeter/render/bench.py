"""The text, tables and charts of `bench`."""

from collections.abc import Iterator
from itertools import cycle

from judgemeter.blocks.cells import cell, plain, source_blocks, warning_blocks
from judgemeter.blocks.charts import SERIES, Chart, LegendKey, NamedScatter, Point, Scatter, dollar_ticks
from judgemeter.blocks.text import DECISION, Block, Heading, Paragraph, table
from judgemeter.render.choose import decision_blocks
from judgemeter.render.decision import BADGES, KAPPA_MEANS, unit_note
from judgemeter.results.bench import Bench, Throughput
from judgemeter.results.wording import dollars, duration, interval, listed, percent
from judgemeter_stats import Estimate

_ERRORS = "Calls without a verdict count as wrong in the decision, and are left out of the kappas below."


def bench_blocks(bench: Bench, *, page: bool = False) -> Iterator[Block]:
    yield DECISION
    for stop in bench.stops:
        yield Paragraph(f"{stop.provider} stopped: {stop.message}", "stop")
    yield from decision_blocks(bench.advice) if bench.advice else _without_advice(bench)
    if any(judge.kappa for judge in bench.judges.values()):
        lost = any(judge.error_share for judge in bench.judges.values())
        yield Paragraph(KAPPA_MEANS + f" {_ERRORS}" * lost, "quiet")
    yield from unit_note([bench._unit])
    sample = f"{bench.items:,} of {bench._unit.counted(bench.dataset_items)}"
    yield Heading("Benchmark", f"each judge alone on {sample}; cost {dollars(bench.cost)}", major=True)
    colours = dict(zip(bench.judges, cycle(SERIES)))
    yield from _costs(bench)
    yield from _kappa_against_cost(bench, colours)
    yield from _throughput(bench, colours)
    yield from warning_blocks(bench.warnings)
    if page and bench._source:
        yield from source_blocks([f"Called the judges of {bench._source}."])


def _without_advice(bench: Bench) -> Iterator[Block]:
    """Cost and speed are known even if accuracy is not. A judge whose calls fail is quick for nothing."""
    working = {name: judge for name, judge in bench.judges.items() if judge.error_share < 0.5}
    costs = {name: cost for name, j in working.items() if (cost := j.cost_per_1000_items) is not None}
    times = {name: time for name, j in working.items() if (time := j.dataset_seconds) is not None}
    text = "No verdict could be compared with a person's label, so accuracy is not known."
    if len(costs) > 1:
        name = min(costs, key=costs.__getitem__)
        known = " of those with a price" * (len(costs) < len(working))
        text += f" {name} is the cheapest{known}, at {dollars(costs[name])} for 1,000 items."
    if len(times) > 1:
        name = min(times, key=times.__getitem__)
        text += f" {name} is the fastest, at {duration(times[name])} for the whole dataset."
    step = "Have people label a sample (`judgemeter sample`, then `label`), and name it under [humans]."
    if failing := [name for name in bench.judges if name not in working]:
        text += f" Most calls of {listed(failing)} gave no verdict."
    if bench.stops or not working:
        step = "Find out why calls fail, and benchmark again."
    yield Paragraph(text, "not_known", BADGES["not_known"], step)


def _throughput(bench: Bench, colours: dict[str, str]) -> Iterator[Block]:
    yield Heading("Throughput", "errors are calls without a verdict")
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
    yield Paragraph(
        "Concurrency is the number of calls in flight at once. p50, p95 and p99 are the seconds within which "
        "50%, 95% and 99% of the answers came.",
        "quiet",
    )
    # Colours repeat after a few judges, so each chart has only as many judges as there are colours.
    names = list(colours)
    for start in range(0, len(names), len(SERIES)):
        yield from _sweep(bench, {name: colours[name] for name in names[start : start + len(SERIES)]})
    if all(len(judge.sweep) == 1 for judge in bench.judges.values()):
        yield Paragraph("To compare levels of concurrency, give several: --concurrency 8,32,128.", "quiet")


def _worth_its_cost(bench: Bench, name: str) -> bool:
    """A coin flip is on the frontier if it is the cheapest, so the advice must not rule the judge out."""
    entries = [choice.judges.get(name) for choice in (bench.advice or {}).values()]
    return bool(bench.judges[name].frontier and entries and all(e and not e.ruled_out for e in entries))


def _costs(bench: Bench) -> Iterator[Block]:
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
        rows.append([name, *costs, *map(cell, kappas), count, "yes" if _worth_its_cost(bench, name) else ""])
    yield Heading("Cost and time", "for the whole dataset, at the fastest rate measured")
    kappa_names = [f"kappa: {name}" if len(criteria) > 1 else "kappa with people" for name in criteria]
    yield table(["judge", "1,000 items", "dataset", "time", *kappa_names, "n", "best at its cost"], rows)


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


def _kappa_against_cost(bench: Bench, colours: dict[str, str]) -> Iterator[Chart]:
    criteria = dict.fromkeys(name for judge in bench.judges.values() for name in judge.kappa or ())
    for criterion in criteria:
        dots: dict[str, Point] = {}
        for name, judge in bench.judges.items():
            kappa, cost = (judge.kappa or {}).get(criterion), judge.cost_per_1000_items
            if kappa is not None and kappa.value is not None and cost is not None:
                tip = f"{name}: {interval(kappa)} at {dollars(cost)}"
                dots[name] = Point(cost, kappa, tip, colours[name], name)
        if not dots:
            continue
        unbeaten = sorted(
            (dot for name, dot in dots.items() if _worth_its_cost(bench, name)), key=lambda d: d.x
        )
        missing = [name for name in bench.judges if name not in dots]
        notes = [
            "The line joins the judges that no other beats on both cost and kappa." * (len(unbeaten) > 1),
            f"Left out because they have no cost or no kappa: {listed(missing)}." * bool(missing),
        ]
        yield NamedScatter(
            "Kappa against cost" + f": {criterion}" * (len(criteria) > 1),
            list(dots.values()),
            x_axis="cost of 1,000 items",
            y_axis="kappa with people",
            x_ticks=dollar_ticks,
            line=unbeaten,
            note=" ".join(filter(None, notes)),
        )


def _sweep(bench: Bench, colours: dict[str, str]) -> Iterator[Chart]:
    lines = {
        name: [
            Point(
                one.concurrency,
                Estimate(one.calls_per_second, None, None, one.calls),
                f"{name}: {one.calls_per_second:,.1f} calls/s at concurrency {one.concurrency}",
                colours[name],
            )
            for one in sorted(judge.sweep, key=lambda one: one.concurrency)
        ]
        for name, judge in bench.judges.items()
        if name in colours and len(judge.sweep) > 1
    }
    if lines:
        yield Scatter(
            "Throughput against concurrency",
            [dot for line in lines.values() for dot in line],
            x_axis="concurrency",
            y_axis="calls a second",
            lines=list(lines.values()),
            whole=True,
            legend=[LegendKey(colours[name], name) for name in lines],
        )
