"""`judgemeter demo`."""

import os
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from judgemeter.cli.common import JsonOption, print_json
from judgemeter.errors import InputError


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
    from judgemeter.render.report import print_report
    from judgemeter.sim import demo
    from judgemeter.sim.server import serve

    if out.exists() and any(out.iterdir()) and not demo.is_demo_folder(out):
        raise InputError(f"{out} holds other files. Give --out a new or empty directory.")
    shutil.rmtree(out / "run", ignore_errors=True)
    # A proxy could not reach the simulator.
    os.environ["no_proxy"] = "127.0.0.1"
    print(
        f"Everything here is simulated: three judges grade {demo.ITEMS:,} made-up answers,\n"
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
    print_report(figures)
    print(f"\nThe judges and the people above are simulated. Their spec, labels and run are in {out}. Next:")
    print(f"  open {out / 'report.html'} in a browser    the report with its plots")
    print(f"  judgemeter report {out / 'run'} --details    every section of the report")
    print("  judgemeter init    a spec for your own items")
