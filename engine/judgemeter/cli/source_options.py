"""The options of every command that reads a SOURCE. Each defaults to None and is a field of SourceOptions."""

from pathlib import Path
from typing import Annotated

import typer

SourcesArgument = Annotated[
    list[Path],
    typer.Argument(metavar="SOURCE...", help="Run directories or label files.", show_default=False),
]
SpecOption = Annotated[
    Path | None,
    typer.Option("--spec", metavar="SPEC", help="Take scales, design, items and people from this spec."),
]
LabelsOption = Annotated[str | None, typer.Option("--labels", metavar="A,B,C", help="The scale, in order.")]
OrderedOption = Annotated[
    bool | None,
    typer.Option(
        "--ordered/--unordered",
        help="Whether the scale has an order. Default: numbers do, words do not.",
        show_default=False,
    ),
]
FlagOption = Annotated[
    list[str] | None,
    typer.Option("--flag", metavar="LABEL", help="A label that counts as a defect. Repeatable."),
]
HumanOption = Annotated[
    list[str] | None,
    typer.Option("--human", metavar="NAME", help="A rater who is a person. Repeatable."),
]
ColumnOption = Annotated[
    list[str] | None,
    typer.Option(
        "--column", metavar="COL=RATER:CRITERION", help="A rater's column in a wide file. Repeatable."
    ),
]
StratumOption = Annotated[
    str | None,
    typer.Option("--stratum", metavar="COLUMN", help="Also give figures for each value of this column."),
]
ClusterOption = Annotated[
    str | None,
    typer.Option("--cluster", metavar="COLUMN", help="Intervals resample whole values of this column."),
]
SampleWeightOption = Annotated[
    str | None,
    typer.Option(
        "--sample-weight", metavar="COLUMN", help="Design weights. Default: sample_weight, if there."
    ),
]
SampledOption = Annotated[
    str | None,
    typer.Option(
        "--sampled",
        metavar="HOW",
        help="How people's items were drawn: random, stratified, by_human_label or by_hand.",
    ),
]
ItemsOption = Annotated[
    Path | None,
    typer.Option("--items", metavar="FILE", help="An items file to join, for its metadata and text."),
]
