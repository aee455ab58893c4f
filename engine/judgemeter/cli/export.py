"""`judgemeter export`."""

from pathlib import Path
from typing import Annotated, Unpack

import typer

from judgemeter.blocks.text import Paragraph
from judgemeter.cli.common import JsonOption, print_blocks, print_json
from judgemeter.cli.source_options import takes_source_options
from judgemeter.sources.options import ScaleOptions


@takes_source_options
def command(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run directory.")],
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A .parquet, .csv or .jsonl file.")],
    at_least: Annotated[
        int | None, typer.Option(metavar="K", help="Write only the items that K or more judges flag.")
    ] = None,
    disputed: Annotated[
        bool, typer.Option("--disputed", help="Write only the items on which the judges differ.")
    ] = False,
    errors: Annotated[
        bool, typer.Option("--errors", help="Write the verdicts that differ from people's, for `examples`.")
    ] = False,
    criterion: Annotated[
        str | None, typer.Option(metavar="NAME", help="Choose items by this criterion.")
    ] = None,
    rater: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Choose items by this judge. Repeatable.")
    ] = None,
    json: JsonOption = False,
    **options: Unpack[ScaleOptions],
) -> None:
    """Write a run's label table, its flagged or disputed items, or its errors to a file."""
    from judgemeter.api.export import export

    result = export(
        run,
        file,
        at_least=at_least,
        disputed=disputed,
        errors=errors,
        criterion=criterion,
        rater=rater,
        **options,
    )
    if json:
        print_json(result)
    else:
        print(f"Wrote {result.rows:,} rows of {result.holds} to {result.file}.")
    print_blocks((Paragraph(warning.message, "caution") for warning in result.warnings), stderr=True)
