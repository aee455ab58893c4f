"""`judgemeter run`."""

import sys
import threading
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from judgemeter.cli.common import (
    BatchOption,
    JsonOption,
    MaxCostOption,
    SpecArgument,
    print_blocks,
    print_json,
)
from judgemeter.cli.failures import tell
from judgemeter.cli.process import release_memory
from judgemeter.cli.signals import interrupt_on_signals
from judgemeter.results.run import Progress, RunResult


def command(
    spec: SpecArgument,
    out: Annotated[
        Path | None,
        typer.Option(metavar="RUN", help="The run directory. Default: runs/ and the spec's file name."),
    ] = None,
    limit: Annotated[int | None, typer.Option(metavar="N", help="Judge only the first N items.")] = None,
    max_cost: MaxCostOption = None,
    until_width: Annotated[
        float | None, typer.Option(metavar="W", help="Stop once every flag rate's interval is this narrow.")
    ] = None,
    shard: Annotated[
        str | None,
        typer.Option(metavar="I/N", help="Judge part I of N, with 1/N of the limits and the budget."),
    ] = None,
    workers: Annotated[int | None, typer.Option(metavar="N", help="Send calls from N processes.")] = None,
    ray: Annotated[
        str | None, typer.Option(metavar="[ADDRESS]", help="Send calls from a Ray cluster.")
    ] = None,
    batch: BatchOption = False,
    wait: Annotated[
        bool, typer.Option(help="Wait for batches, or leave them for the same command later.")
    ] = True,
    resubmit: Annotated[
        bool, typer.Option("--resubmit", help="Make again the calls of a batch that is in doubt.")
    ] = False,
    same_judge: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Record that this judge is the same at its new address or file."),
    ] = None,
    keep_going: Annotated[
        bool, typer.Option("--keep-going", help="Do not stop a judge whose replies give no verdict.")
    ] = False,
    report: Annotated[bool, typer.Option(help="End with the agreement figures.")] = True,
    json: JsonOption = False,
) -> None:
    """Judge every item. The same command again resumes."""
    from judgemeter.api.run import run
    from judgemeter.render.progress import progress_display
    from judgemeter.spec.load import load_spec
    from judgemeter.spec.metrics import metric_warnings

    interrupted = interrupt_on_signals()
    out = out or Path("runs", spec.stem)
    try:
        loaded = load_spec(spec)
        # The summary repeats these, but by then the calls are paid for.
        for warning in metric_warnings(loaded):
            tell(warning.message)
        # What users' functions print must stay out of --json.
        with redirect_stdout(sys.stderr), progress_display() as show:
            result = run(
                loaded,
                out,
                limit=limit,
                max_cost=max_cost,
                shard=shard,
                until_width=until_width,
                workers=workers,
                ray=None if ray is None else ray or True,
                batch=batch,
                wait=wait,
                resubmit=resubmit,
                keep_going=keep_going,
                same_judge=same_judge or (),
                progress=_explaining_the_wait(show, interrupted),
            )
    except KeyboardInterrupt:
        tell("Interrupted. Every reply so far is saved; run the same command to resume.")
        raise typer.Exit(130) from None
    print_run(result, json=json)
    if not result.complete or any(stop.reason == "no_verdicts" for stop in result.stops):
        raise typer.Exit(4)
    if (
        report
        and not json
        and shard is None
        and any(judge.outcomes["ok"] for judge in result.judges.values())
    ):
        _print_figures(out)


def _explaining_the_wait(
    show: Callable[[Progress], None], interrupted: threading.Event
) -> Callable[[Progress], None]:
    updates = 0

    def watch(progress: Progress) -> None:
        nonlocal updates
        updates += interrupted.is_set()
        # A run that ends at once shows its progress only one more time.
        if updates == 2:
            tell("Waiting for the calls in flight, which are paid for. Press Ctrl-C to stop without them.")
        show(progress)

    return watch


def print_run(result: RunResult, *, json: bool = False) -> None:
    from judgemeter.render.run import problem_blocks, run_blocks

    if json:
        print_json(result)
    else:
        print_blocks(run_blocks(result))
    print_blocks(problem_blocks(result), stderr=True)


def _print_figures(out: Path) -> None:
    from judgemeter.api.closing_figures import closing_figures
    from judgemeter.blocks.text import Paragraph
    from judgemeter.errors import JudgemeterError

    print()
    try:
        print_blocks(closing_figures(out, release_memory))
    except JudgemeterError as error:
        print_blocks(
            [Paragraph(f"The run is complete, but its report failed: {error}", "caution")], stderr=True
        )
    else:
        print(f"\nThe whole report: judgemeter report {out}")
