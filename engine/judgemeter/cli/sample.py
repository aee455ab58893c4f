"""`judgemeter sample`."""

from pathlib import Path
from typing import Annotated

import typer

from judgemeter.cli.common import JsonOption, print_blocks, print_json


def command(
    items: Annotated[Path, typer.Argument(metavar="ITEMS", help="An items file, or a spec that names one.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The sample: .jsonl, .csv or .parquet.")],
    size: Annotated[int, typer.Option("--size", "-n", metavar="N", help="How many items to draw.")],
    seed: Annotated[int, typer.Option(help="The same seed draws the same items.")] = 0,
    by: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Stratify by a field. Repeatable.")
    ] = None,
    by_label: Annotated[
        Path | None, typer.Option(metavar="SOURCE", help="Stratify by the labels of a run or a label file.")
    ] = None,
    rater: Annotated[str | None, typer.Option(metavar="NAME", help="The rater of --by-label to use.")] = None,
    criterion: Annotated[
        str | None, typer.Option(metavar="NAME", help="The criterion of --by-label to use.")
    ] = None,
    bins: Annotated[
        str | None, typer.Option(metavar="5,7", help="Group scores into strata at these cut points.")
    ] = None,
    share: Annotated[
        list[str] | None,
        typer.Option(metavar="STRATUM=SHARE", help="Such as fail=0.4. Repeatable. Default: equal shares."),
    ] = None,
    proportional: Annotated[
        bool, typer.Option("--proportional", help="Give each stratum its share of the population.")
    ] = False,
    exclude: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Leave out an earlier sample's items. Repeatable."),
    ] = None,
    id_field: Annotated[str | None, typer.Option("--id", metavar="COLUMN", help="The field of ids.")] = None,
    held_out: Annotated[
        float | None, typer.Option(metavar="SHARE", help="Set this share aside for the gate, such as 0.3.")
    ] = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Draw whole values of a field, such as the prompt.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Draw a frozen, stratified sample for people to label."""
    from judgemeter.api.sample import sample
    from judgemeter.render.prepared import sample_blocks

    result = sample(
        items,
        out=out,
        size=size,
        seed=seed,
        by=by,
        by_label=by_label,
        rater=rater,
        criterion=criterion,
        bins=bins,
        share=share,
        proportional=proportional,
        exclude=exclude,
        id=id_field,
        cluster=cluster,
        held_out=held_out,
    )
    if as_json:
        print_json(result)
    else:
        print_blocks(sample_blocks(result))
