"""`judgemeter gate`."""

from pathlib import Path
from typing import Annotated, Unpack

import typer

from judgemeter.cli.common import JsonOption, SpecArgument, print_blocks, print_json
from judgemeter.cli.process import trim_process
from judgemeter.cli.report import FloorOption
from judgemeter.cli.source_options import SourcesArgument, takes_source_options
from judgemeter.sources.options import GateOptions

EXIT_CODES = {"pass": 0, "fail": 1, "undecided": 3}


@takes_source_options
def command(
    spec: SpecArgument,
    sources: SourcesArgument,
    baseline: Annotated[
        Path | None,
        typer.Option(
            metavar="SOURCE", help="The source that shift, within, kappa_change and difference use."
        ),
    ] = None,
    baseline_rater: Annotated[
        str | None, typer.Option(metavar="NAME", help="The baseline's rater, if it has several.")
    ] = None,
    record: Annotated[
        Path | None, typer.Option(metavar="FILE", help="On a pass, write the calibration record here.")
    ] = None,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write JUnit XML.")] = None,
    markdown: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write Markdown, for a pull request.")
    ] = None,
    floor: FloorOption = None,
    json: JsonOption = False,
    **options: Unpack[GateOptions],
) -> None:
    """Check the figures against the spec's gates. Exits with 0 for pass, 1 for fail and 3 for undecided."""
    from judgemeter.api.gate import gate
    from judgemeter.render.gate import gate_blocks

    trim_process()
    result = gate(
        spec,
        sources,
        baseline=baseline,
        baseline_rater=baseline_rater,
        floor=floor,
        record=record,
        junit=junit,
        markdown=markdown,
        **options,
    )
    if json:
        print_json(result)
    else:
        print_blocks(gate_blocks(result))
    raise typer.Exit(EXIT_CODES[result.verdict])
