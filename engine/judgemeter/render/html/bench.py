"""A benchmark's page."""

from collections.abc import Iterator
from itertools import cycle

from judgemeter.render.amounts import dollars
from judgemeter.render.bench import bench_blocks
from judgemeter.render.html.charts import Point, points
from judgemeter.render.html.layout import Page, outline
from judgemeter.render.html.svg import SERIES, Key, Plot
from judgemeter.results.bench import Bench
from judgemeter.results.wording import interval, listed
from judgemeter_stats import Estimate


def bench_page(bench: Bench) -> Page:
    chapters = outline(bench_blocks(bench))
    colours = dict(zip(bench.judges, cycle(SERIES)))
    chapters[0].illustrate("Cost and time", _kappa_against_cost(bench, colours))
    chapters[0].illustrate("Throughput", _sweep(bench, colours))
    return Page("Judge benchmark", chapters)


def _kappa_against_cost(bench: Bench, colours: dict[str, str]) -> Iterator[Plot]:
    """Dots carry numbers, which the legend spells out: names beside them would collide."""
    criteria = dict.fromkeys(name for judge in bench.judges.values() for name in judge.kappa or ())
    for criterion in criteria:
        dots: dict[str, Point] = {}
        for name, judge in bench.judges.items():
            kappa, cost = (judge.kappa or {}).get(criterion), judge.cost_per_1000_items
            if kappa is not None and kappa.value is not None and cost is not None:
                tip = f"{name}: {interval(kappa)} at {dollars(cost)}"
                dots[name] = Point(cost, kappa, tip, colours[name], str(len(dots) + 1))
        if not dots:
            continue
        unbeaten = sorted(
            (dot for name, dot in dots.items() if bench.judges[name].frontier), key=lambda d: d.x
        )
        missing = [name for name in bench.judges if name not in dots]
        notes = [
            "The line joins the unbeaten judges." * (len(unbeaten) > 1),
            f"Left out for want of a cost or a kappa: {listed(missing)}." * bool(missing),
        ]
        yield points(
            "Kappa against cost" + f": {criterion}" * (len(criteria) > 1),
            list(dots.values()),
            x_axis="cost of 1,000 items",
            y_axis="kappa with people",
            x_ticks=lambda cost: f"${cost:.2f}" if 0 < round(cost, 2) == cost < 1 else f"${cost:g}",
            lines=[unbeaten] if len(unbeaten) > 1 else [],
            legend=[Key(dot.colour, f"{dot.label}. {name}") for name, dot in dots.items()],
            note=" ".join(filter(None, notes)),
        )


def _sweep(bench: Bench, colours: dict[str, str]) -> Iterator[Plot]:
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
        if len(judge.sweep) > 1
    }
    if lines:
        yield points(
            "Throughput against concurrency",
            [dot for line in lines.values() for dot in line],
            x_axis="concurrency",
            y_axis="calls a second",
            lines=list(lines.values()),
            whole=True,
            legend=[Key(colours[name], name) for name in lines],
        )
