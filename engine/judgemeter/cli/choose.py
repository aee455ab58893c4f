"""`judgemeter choose`."""

from typing import Annotated, Unpack

import typer

from judgemeter.cli.common import HtmlOption, JsonOption, announce_page, print_blocks, print_json
from judgemeter.cli.process import trim_process
from judgemeter.cli.report import CriterionOption, RaterOption, ResamplesOption, SeedOption
from judgemeter.cli.source_options import SourcesArgument, takes_source_options
from judgemeter.sources.options import SourceOptions


@takes_source_options
def command(
    sources: SourcesArgument,
    margin: Annotated[
        float, typer.Option(metavar="M", help="The largest loss of kappa that does not matter.")
    ] = 0.05,
    cascade: Annotated[
        str | None,
        typer.Option(metavar="A,B", help="Find confidence thresholds for these judges, cheapest first."),
    ] = None,
    max_error: Annotated[
        float, typer.Option(metavar="E", help="The share of a cascade's labels that may be wrong.")
    ] = 0.1,
    criterion: CriterionOption = None,
    rater: RaterOption = None,
    resamples: ResamplesOption = 10_000,
    seed: SeedOption = 0,
    html: HtmlOption = None,
    json: JsonOption = False,
    **options: Unpack[SourceOptions],
) -> None:
    """Say which judge to pay for: the cheapest that is good enough, or a cascade of several."""
    from judgemeter.api.choose import choose
    from judgemeter.render.choose import choose_blocks

    trim_process()
    result = choose(
        *sources,
        margin=margin,
        cascade=cascade,
        max_error=max_error,
        criterion=criterion,
        rater=rater,
        resamples=resamples,
        seed=seed,
        html=html,
        **options,
    )
    if json:
        print_json(result)
    else:
        print_blocks(choose_blocks(result))
    announce_page(html)
