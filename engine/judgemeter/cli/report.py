"""`judgemeter report`."""

from typing import Annotated, Any, Unpack, cast

import typer

from judgemeter.cli.common import HtmlOption, JsonOption, announce_page, print_json
from judgemeter.cli.process import trim_process
from judgemeter.cli.source_options import SourcesArgument, takes_source_options
from judgemeter.sources.options import SourceOptions

RaterOption = Annotated[
    list[str] | None,
    typer.Option(
        "--rater",
        metavar="NAME",
        help="Only this rater. Keeps all people if none is named. Repeatable.",
    ),
]
CriterionOption = Annotated[
    list[str] | None, typer.Option("--criterion", metavar="NAME", help="Only this criterion. Repeatable.")
]
CommonOption = Annotated[
    bool, typer.Option("--common", help="Measure agreement on the items that every rater scored.")
]
AverageOption = Annotated[
    str | None,
    typer.Option("--average", metavar="WHAT", help="Average each judge over its trials, orders or both."),
]
FloorOption = Annotated[
    float | None,
    typer.Option(
        "--floor", metavar="KAPPA", help="The kappa that people must reach. Default: the spec's, or 0.6."
    ),
]
IntervalOption = Annotated[
    str, typer.Option("--interval", metavar="METHOD", help="dirichlet, percentile or bca.")
]
ResamplesOption = Annotated[
    int, typer.Option("--resamples", metavar="N", help="Resamples for each interval.")
]
SeedOption = Annotated[int, typer.Option("--seed", metavar="N", help="The seed for resampling.")]


@takes_source_options
def command(
    sources: SourcesArgument,
    rater: RaterOption = None,
    criterion: CriterionOption = None,
    common: CommonOption = False,
    average: AverageOption = None,
    floor: FloorOption = None,
    reliability: Annotated[
        float, typer.Option(metavar="R", help="Say how many trials are needed for this reliability.")
    ] = 0.9,
    examples: Annotated[
        int | None,
        typer.Option(metavar="N", help="Disputed items to list. Default: 3, or 10 with --json or --full."),
    ] = None,
    dawid_skene: Annotated[
        bool, typer.Option("--dawid-skene", help="Also infer true labels from three or more judges' votes.")
    ] = False,
    alt_test: Annotated[
        bool, typer.Option("--alt-test", help="Also run the alternative annotator test.")
    ] = False,
    epsilon: Annotated[
        float,
        typer.Option(metavar="E", help="Allowance in --alt-test: 0.2 for experts, 0.1 for crowds."),
    ] = 0.15,
    interval: IntervalOption = "dirichlet",
    resamples: ResamplesOption = 10_000,
    seed: SeedOption = 0,
    brief: Annotated[
        bool, typer.Option("--brief", help="Show only findings, cards, raters and kappas.")
    ] = False,
    details: Annotated[
        bool, typer.Option("--details", help="Show every section, and not only what fits in two screens.")
    ] = False,
    full: Annotated[
        bool, typer.Option("--full", help="Show every section, pair, stratum, matrix and card.")
    ] = False,
    html: HtmlOption = None,
    json: JsonOption = False,
    **options: Unpack[SourceOptions],
) -> None:
    """Say how far the judges can be believed, from runs or files of labels."""
    from judgemeter.analysis.panel.sampling import Resampling
    from judgemeter.analysis.settings import Settings
    from judgemeter.api.report import report_with

    trim_process()
    settings = Settings(
        raters=tuple(rater or ()),
        criteria=tuple(criterion or ()),
        common=common,
        average=cast(Any, average),
        reliability=reliability,
        examples=(10 if json or full else 3) if examples is None else examples,
        dawid_skene=dawid_skene,
        alt_test=epsilon if alt_test else None,
        full=full,
        brief=brief,
        only_drawn=not json,
        resampling=Resampling(resamples, seed, interval),
    )
    result = report_with(settings, sources, floor, html, options)
    if json:
        print_json(result)
    else:
        from judgemeter.render.report import print_report

        wishes = {
            "strata": options.get("stratum"),
            "corrected": options.get("sampled"),
            "disagreements": examples,
            "notes": examples,
        }
        asked = [key for key, wish in wishes.items() if wish]
        print_report(result, brief=brief, full=full, details=details, asked=asked)
    announce_page(html)
