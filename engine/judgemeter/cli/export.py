"""`judgemeter export`."""

from pathlib import Path
from typing import Annotated

import typer

from judgemeter.cli import source_options as source
from judgemeter.cli.common import JsonOption, print_blocks, print_json
from judgemeter.render.blocks import Paragraph


def command(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run directory.")],
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A .parquet, .csv or .jsonl file.")],
    at_least: Annotated[
        int | None, typer.Option(metavar="K", help="Write the items that K or more judges flag, not labels.")
    ] = None,
    disputed: Annotated[
        bool, typer.Option("--disputed", help="Write the items on which the judges differ, not labels.")
    ] = False,
    criterion: Annotated[
        str | None, typer.Option(metavar="NAME", help="Choose items by this criterion.")
    ] = None,
    rater: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Choose items by this judge. Repeatable.")
    ] = None,
    spec: source.SpecOption = None,
    labels: source.LabelsOption = None,
    flag: source.FlagOption = None,
    items: source.ItemsOption = None,
    json: JsonOption = False,
) -> None:
    """Write a run's label table, or its flagged or disputed items, to a file."""
    from judgemeter.api.export import export

    reading = {"spec": spec, "labels": labels, "flag": flag, "items": items}
    result = export(
        run, file, at_least=at_least, disputed=disputed, criterion=criterion, rater=rater, **reading
    )
    if json:
        print_json(result)
    else:
        print(f"Wrote {result.rows:,} rows of {result.holds} to {result.file}.")
    print_blocks((Paragraph(warning.message, "caution") for warning in result.warnings), stderr=True)
