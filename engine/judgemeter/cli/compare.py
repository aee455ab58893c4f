"""`judgemeter compare`."""

from pathlib import Path
from typing import Annotated, Unpack

import typer

from judgemeter.cli.common import HtmlOption, JsonOption, announce_page, print_blocks, print_json
from judgemeter.cli.process import trim_process
from judgemeter.cli.report import CriterionOption, ResamplesOption, SeedOption
from judgemeter.cli.source_options import takes_source_options
from judgemeter.sources.options import CompareOptions


@takes_source_options
def command(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="A run directory or a label file.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="A second source, or OLD again for two raters.")],
    old_rater: Annotated[str | None, typer.Option(metavar="R", help="The rater in OLD.")] = None,
    new_rater: Annotated[str | None, typer.Option(metavar="R", help="The rater in NEW.")] = None,
    by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Also give figures for each value of this column.")
    ] = None,
    bins: Annotated[
        str | None,
        typer.Option(metavar="5,6,7", help="Group the old label, or --by, into bins with these starts."),
    ] = None,
    margin: Annotated[
        float | None, typer.Option(metavar="M", help="The largest shift that does not matter.")
    ] = None,
    tolerance: Annotated[
        float | None,
        typer.Option(metavar="T", help="The largest gap that agrees. Default: the criterion's, or 0."),
    ] = None,
    criterion: CriterionOption = None,
    resamples: ResamplesOption = 10_000,
    seed: SeedOption = 0,
    html: HtmlOption = None,
    examples: Annotated[
        int,
        typer.Option(metavar="N", help="Items that the page lists for each cell. 0 leaves their text out."),
    ] = 200,
    json: JsonOption = False,
    **options: Unpack[CompareOptions],
) -> None:
    """Say whether a judge has drifted, and whether a new judge or prompt is better."""
    from judgemeter.api.compare import compare
    from judgemeter.render.compare import compare_blocks

    trim_process()
    result = compare(
        old,
        new,
        old_rater=old_rater,
        new_rater=new_rater,
        by=by,
        bins=bins,
        margin=margin,
        tolerance=tolerance,
        criterion=criterion,
        resamples=resamples,
        seed=seed,
        html=html,
        examples=examples,
        **options,
    )
    if json:
        print_json(result)
    else:
        print_blocks(compare_blocks(result))
    announce_page(html)
