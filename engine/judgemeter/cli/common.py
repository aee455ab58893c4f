"""Arguments and output that commands share."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from judgemeter.blocks.text import Block
from judgemeter.results.base import Result, json_document

SpecArgument = Annotated[Path, typer.Argument(metavar="SPEC", help="The TOML spec.", show_default=False)]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")]
HtmlOption = Annotated[
    Path | None, typer.Option("--html", metavar="FILE", help="Also write a page that works offline.")
]
MaxCostOption = Annotated[
    float | None, typer.Option(metavar="USD", help="Spend no more than this, earlier spending included.")
]
BatchOption = Annotated[
    bool, typer.Option("--batch", help="Use the provider's Batch API, at about half the price.")
]


def print_blocks(blocks: Iterable[Block], *, stderr: bool = False) -> None:
    from judgemeter.render.console import console
    from judgemeter.render.terminal import draw

    draw(blocks, console(stderr=stderr))


def announce_page(html: Path | None) -> None:
    if html is not None:
        from judgemeter.render.console import printable

        print(printable(f"Wrote {html}"), file=sys.stderr)


def print_json(result: Result) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(json_document(result))
    sys.stdout.buffer.flush()
