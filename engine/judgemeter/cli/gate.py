"""`judgemeter gate`."""

from pathlib import Path
from typing import Annotated

import typer

from judgemeter.cli import source_options as source
from judgemeter.cli.analysing import trim_process
from judgemeter.cli.common import JsonOption, SpecArgument, print_blocks, print_json
from judgemeter.cli.report import FloorOption

EXIT_CODES = {"pass": 0, "fail": 1, "undecided": 3}


def command(
    spec: SpecArgument,
    sources: source.SourcesArgument,
    baseline: Annotated[
        Path | None, typer.Option(metavar="SOURCE", help="What shift, within and kappa_change compare with.")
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
    human: source.HumanOption = None,
    column: source.ColumnOption = None,
    sampled: source.SampledOption = None,
    items: source.ItemsOption = None,
    floor: FloorOption = None,
    json: JsonOption = False,
) -> None:
    """Hold the figures against the spec's gates. Exit 0 is pass, 1 fail and 3 undecided."""
    from judgemeter.api.gate import gate
    from judgemeter.render.gate import gate_blocks

    trim_process()
    result = gate(
        spec,
        sources,
        baseline=baseline,
        baseline_rater=baseline_rater,
        human=human,
        column=column,
        sampled=sampled,
        items=items,
        floor=floor,
        record=record,
        junit=junit,
        markdown=markdown,
    )
    if json:
        print_json(result)
    else:
        print_blocks(gate_blocks(result))
    raise typer.Exit(EXIT_CODES[result.verdict])
