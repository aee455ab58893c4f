"""Live progress on standard error: a table on a terminal, plain lines elsewhere."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from rich.console import Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from judgemeter.errors import excerpt
from judgemeter.render.console import console, printable
from judgemeter.results.run import JudgeProgress, Progress
from judgemeter.results.wording import dollars, duration

_FIRST_LINE_SECONDS, _MOST_SECONDS_BETWEEN_LINES = 1.0, 60.0


@contextmanager
def progress_display() -> Iterator[Callable[[Progress], None]]:
    screen = console(stderr=True)
    if not screen.is_terminal or screen.is_dumb_terminal:
        yield _Lines().show
        return
    with Live(console=screen, auto_refresh=False, transient=True, redirect_stdout=False) as live:

        def show(progress: Progress) -> None:
            # A terminal that has gone away must not end a run that is being paid for.
            with suppress(OSError):
                live.update(_table(progress, screen.width), refresh=True)

        yield show


def _figures(judge: JudgeProgress) -> dict[str, str]:
    spent = dollars(judge.cost)
    return {
        "done": f"{judge.done:,}/{judge.total:,}",
        "calls/s": f"{judge.calls_per_second:,.{0 if judge.calls_per_second >= 10 else 1}f}",
        "retries": f"{judge.retries:,}",
        "failed": f"{judge.failed:,}",
        "left": "-"
        if judge.done >= judge.total or judge.seconds_left is None
        else duration(judge.seconds_left),
        "spent": spent if judge.projected_cost is None else f"{spent} of ~{dollars(judge.projected_cost)}",
    }


def _table(progress: Progress, width: int) -> Group:
    table = Table(box=None, header_style="dim", pad_edge=False)
    bar = width >= 100
    for place, (name, judge) in enumerate(progress.items()):
        figures = _figures(judge)
        if not place:
            table.add_column("judge", no_wrap=True, max_width=width // 5)
            for header in [""] * bar + list(figures):
                table.add_column(header, justify="right", no_wrap=True)
        bars = [ProgressBar(judge.total, judge.done, width=16)] * bar
        table.add_row(Text(printable(name)), *bars, *figures.values())
    faults = [
        Text(
            printable(f"{name} is retrying: {excerpt(judge.last_fault, 200)}"),
            "yellow",
            no_wrap=True,
            overflow="ellipsis",
        )
        for name, judge in progress.items()
        if judge.last_fault
    ]
    return Group(table, *faults)


class _Lines:
    """Lines come further apart as a run goes on, so that an overnight log stays short."""

    def __init__(self) -> None:
        self._gap = _FIRST_LINE_SECONDS
        self._due = time.monotonic() + self._gap
        self._finished: set[str] = set()

    def show(self, progress: Progress) -> None:
        due = time.monotonic() >= self._due
        if due:
            self._gap = min(self._gap * 1.5, _MOST_SECONDS_BETWEEN_LINES)
            self._due = time.monotonic() + self._gap
        for name, judge in progress.items():
            finished = judge.done >= judge.total
            if name in self._finished if finished else not due:
                continue
            if finished:
                self._finished.add(name)
            line = ", ".join(f"{caption} {text}" for caption, text in _figures(judge).items())
            fault = (
                f"; retrying: {excerpt(judge.last_fault, 200)}" if judge.last_fault and not finished else ""
            )
            with suppress(OSError):
                print(printable(f"{name}: {line}{fault}"), file=sys.stderr, flush=True)
