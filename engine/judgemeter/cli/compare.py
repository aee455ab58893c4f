"""`judgemeter compare`."""

from pathlib import Path
from typing import Annotated

import typer

from judgemeter.cli import source_options as source
from judgemeter.cli.analysing import trim_process
from judgemeter.cli.common import HtmlOption, JsonOption, announce_page, print_blocks, print_json
from judgemeter.cli.report import CriterionOption, ResamplesOption, SeedOption


def command(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="A run directory or a label file.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="Another, or the same to compare two raters.")],
    old_rater: Annotated[str | None, typer.Option(metavar="R", help="The rater in OLD.")] = None,
    new_rater: Annotated[str | None, typer.Option(metavar="R", help="The rater in NEW.")] = None,
    by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Also give figures for each value of this column.")
    ] = None,
    bins: Annotated[
        str | None,
        typer.Option(metavar="5,6,7", help="Bucket the old label, or --by, in bins that start here."),
    ] = None,
    margin: Annotated[
        float | None, typer.Option(metavar="M", help="The largest shift that does not matter.")
    ] = None,
    tolerance: Annotated[
        float | None,
        typer.Option(metavar="T", help="How near counts as within. Default: the criterion's, or 0."),
    ] = None,
    criterion: CriterionOption = None,
    spec: source.SpecOption = None,
    labels: source.LabelsOption = None,
    ordered: source.OrderedOption = None,
    flag: source.FlagOption = None,
    human: source.HumanOption = None,
    column: source.ColumnOption = None,
    cluster: source.ClusterOption = None,
    sample_weight: source.SampleWeightOption = None,
    items: source.ItemsOption = None,
    resamples: ResamplesOption = 10_000,
    seed: SeedOption = 0,
    html: HtmlOption = None,
    json: JsonOption = False,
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
        spec=spec,
        labels=labels,
        ordered=ordered,
        flag=flag,
        human=human,
        column=column,
        cluster=cluster,
        sample_weight=sample_weight,
        items=items,
        resamples=resamples,
        seed=seed,
        html=html,
    )
    if json:
        print_json(result)
    else:
        print_blocks(compare_blocks(result))
    announce_page(html)
