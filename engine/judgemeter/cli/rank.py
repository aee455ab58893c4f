"""`judgemeter rank`."""

from typing import Annotated, Unpack

import typer

from judgemeter.cli.common import HtmlOption, JsonOption, announce_page, print_blocks, print_json
from judgemeter.cli.process import trim_process
from judgemeter.cli.report import CriterionOption
from judgemeter.cli.source_options import SourcesArgument, takes_source_options
from judgemeter.sources.options import SourceOptions


@takes_source_options
def command(
    sources: SourcesArgument,
    by: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN", help="The column of systems. Default: items.author, else each source."
        ),
    ] = None,
    versus: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN=LABEL", help="For votes: a column of systems and its winning label."),
    ] = None,
    lower_is_better: Annotated[
        bool, typer.Option("--lower-is-better", help="A lower mean is better.")
    ] = False,
    criterion: CriterionOption = None,
    rater: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this rater. Repeatable.")
    ] = None,
    html: HtmlOption = None,
    json: JsonOption = False,
    **options: Unpack[SourceOptions],
) -> None:
    """Say which system is better, as people would have judged it."""
    from judgemeter.api.rank import rank
    from judgemeter.render.rank import rank_blocks

    trim_process()
    result = rank(
        sources,
        by=by,
        versus=versus,
        lower_is_better=lower_is_better,
        criterion=criterion,
        rater=rater,
        html=html,
        **options,
    )
    if json:
        print_json(result)
    else:
        print_blocks(rank_blocks(result))
    announce_page(html)
