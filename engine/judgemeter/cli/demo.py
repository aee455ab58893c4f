"""`judgemeter demo`."""

import os
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from judgemeter.cli.common import JsonOption, print_json
from judgemeter.errors import InputError

if TYPE_CHECKING:
    from judgemeter.results.report import Report


def command(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the demo keeps its files.")] = Path(
        "judgemeter-demo"
    ),
    json: JsonOption = False,
) -> None:
    """Run a whole calibration offline, with simulated judges and simulated people."""
    from judgemeter.api.report import report
    from judgemeter.api.run import run
    from judgemeter.cli.run import print_run
    from judgemeter.render.progress import progress_display
    from judgemeter.sim import demo
    from judgemeter.sim.server import serve

    if out.exists() and any(out.iterdir()) and not demo.is_demo_folder(out):
        raise InputError(f"{out} holds other files. Give --out a new or empty directory.")
    shutil.rmtree(out / "run", ignore_errors=True)
    # A proxy could not reach the simulator.
    os.environ["no_proxy"] = "127.0.0.1"
    print(
        f"Everything here is simulated: three judges grade {demo.ITEMS:,} made-up answers of two systems,\n"
        f"and two simulated people have labelled {demo.LABELLED}. The engine is real; nothing is paid.\n",
        file=sys.stderr if json else sys.stdout,
        flush=True,
    )
    with serve(demo.CONFIG) as server, progress_display() as show:
        result = run(demo.write_demo(out, server.base_url), out / "run", progress=show)
    figures = report(out / "run", html=out / "report.html")
    if json:
        print_json(figures)
        return
    print_run(result)
    print()
    _print_answers(figures, out / "run")
    print(f"\nThe judges and the people above are simulated. Their spec, labels and run are in {out}.")
    print("Each command above gives its answer in full. Next:")
    print(f"  open {out / 'report.html'} in a browser    the report with its plots")
    print("  judgemeter init    a spec for your own items")


def _print_answers(figures: "Report", run: Path) -> None:
    """Prints the three questions, each with its command and the finding that the command leads with."""
    from judgemeter.api.choose import choose
    from judgemeter.api.rank import rank
    from judgemeter.blocks.text import Block, Code, Heading, Paragraph
    from judgemeter.render.choose import decision_blocks
    from judgemeter.render.console import console as make_console
    from judgemeter.render.decision import sentences
    from judgemeter.render.terminal import draw

    findings = figures.criteria["verdict"].findings or ()
    blocks: list[Block] = [
        Heading("Can I believe this judge?"),
        Code(f"judgemeter report {run}"),
        *sentences(figures.decisions),
        *(Paragraph(finding.message, finding.level) for finding in findings if finding.level == "note"),
        Heading("Which system is better?"),
        Code(f"judgemeter rank {run} --by system"),
        Paragraph(rank(run, by="system").criteria["verdict"].message, "note"),
        Heading("Which judge should I pay for?"),
        Code(f"judgemeter choose {run}"),
        *decision_blocks(choose(run).criteria),
    ]
    draw(blocks, make_console())
