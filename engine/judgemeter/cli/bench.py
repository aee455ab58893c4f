"""`judgemeter bench`."""

import re
import sys
from typing import Annotated

import typer

from judgemeter.cli.common import (
    HtmlOption,
    JsonOption,
    MaxCostOption,
    SpecArgument,
    announce_page,
    print_blocks,
    print_json,
)
from judgemeter.errors import InputError


def command(
    spec: SpecArgument,
    sample: Annotated[int, typer.Option(metavar="N", help="How many items each judge gets.")] = 100,
    concurrency: Annotated[
        str | None,
        typer.Option(metavar="A,B,C", help="Judge the sample once at each. Default: the provider's."),
    ] = None,
    max_cost: MaxCostOption = None,
    html: HtmlOption = None,
    json: JsonOption = False,
) -> None:
    """Measure each judge's throughput, latency and cost on a sample. The calls are paid for."""
    from judgemeter.api.bench import bench
    from judgemeter.api.page_file import check_page_path, write_page
    from judgemeter.render.bench import bench_blocks
    from judgemeter.render.console import printable
    from judgemeter.sources.overwriting import check_outputs

    if concurrency is not None and not re.fullmatch(r" *\d{1,9} *(, *\d{1,9} *)*", concurrency):
        raise InputError(f'--concurrency "{concurrency}" is not a list of numbers. Write it like 8,32,128.')
    check_page_path(html)
    check_outputs([html], [], spec=spec)
    result = bench(
        spec,
        sample=sample,
        concurrency=[int(level) for level in concurrency.split(",")] if concurrency else (),
        max_cost=max_cost,
        progress=lambda line: print(printable(line), file=sys.stderr),
    )
    if json:
        print_json(result)
    else:
        print_blocks(bench_blocks(result))
    # Last, so that figures which were paid for are printed even if the page cannot be written.
    if html is not None:
        write_page(html, result.to_html())
    announce_page(html)
    if result.stops:
        raise typer.Exit(4)
