"""`judgemeter init`."""

from pathlib import Path
from typing import Annotated

import typer

from judgemeter.cli.common import JsonOption, print_blocks, print_json


def command(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to write spec.toml.")] = Path(),
    items: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your items. Default: the one items file in DIR.")
    ] = None,
    provider: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="A preset such as openai, or a base URL. Default: the simulator."),
    ] = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="The judge's model.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Write a commented starter spec for your items."""
    from judgemeter.api.init import init
    from judgemeter.render.prepared import starter_blocks

    result = init(folder, items=items, provider=provider, model=model)
    if as_json:
        print_json(result)
    else:
        print_blocks(starter_blocks(result, simulated=provider is None))
