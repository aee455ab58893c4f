"""`judgemeter label`."""

from pathlib import Path
from typing import Annotated

import typer

from judgemeter.cli.common import JsonOption, SpecArgument, print_blocks, print_json


def command(
    spec: SpecArgument,
    rater: Annotated[list[str], typer.Option(metavar="NAME", help="A person who will label. Repeatable.")],
    items: Annotated[
        Path | None,
        typer.Argument(
            metavar="[ITEMS]",
            help="A sample or other items file, or a run for the items left to people. Default: the spec's.",
        ),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write to.")] = Path("labelling"),
    sheet: Annotated[bool, typer.Option("--sheet", help="Write CSV sheets in place of pages.")] = False,
    show: Annotated[
        list[str] | None,
        typer.Option(metavar="FIELD", help="A field to show. Repeatable. Default: the prompt's, and media."),
    ] = None,
    seed: Annotated[int, typer.Option(help="The same seed gives each person the same order of items.")] = 0,
    as_json: JsonOption = False,
) -> None:
    """Write a blind labelling page for each person."""
    from judgemeter.api.label import label
    from judgemeter.render.prepared import labelling_blocks

    result = label(spec, items, rater=rater, out=out, sheet=sheet, show=show, seed=seed)
    if as_json:
        print_json(result)
    else:
        print_blocks(labelling_blocks(result, sheet=sheet))
