"""`report`: every figure that some labels support."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, Unpack

from judgemeter.analysis.panel.sampling import Resampling
from judgemeter.analysis.report.build import build_report, with_fewer_examples
from judgemeter.analysis.settings import DEFAULT_FLOOR, Settings
from judgemeter.api import page_file
from judgemeter.api.source_options import takes_source_options
from judgemeter.results.report import Report
from judgemeter.sources.load import Source, as_sources, load_sources, spec_of
from judgemeter.sources.options import SourceOptions, as_list
from judgemeter.sources.overwriting import check_outputs
from judgemeter.sources.runs import human_floor


@takes_source_options
def report(
    *sources: Source | Sequence[Source],
    rater: Sequence[str] | str | None = None,
    criterion: Sequence[str] | str | None = None,
    common: bool = False,
    average: Literal["trials", "orders", "both"] | None = None,
    floor: float | None = None,
    reliability: float = 0.9,
    examples: int = 10,
    dawid_skene: bool = False,
    alt_test: bool = False,
    epsilon: float = 0.15,
    full: bool = False,
    brief: bool = False,
    interval: str = "dirichlet",
    resamples: int = 10_000,
    seed: int = 0,
    html: page_file.PagePath | None = None,
    **options: Unpack[SourceOptions],
) -> Report:
    """Compute agreement, calibration, consensus and biases from labels. No model is called.

    Args:
        sources: Run directories, label files or tables in memory. Several are stacked.
        rater: Only these raters. All people are kept unless you name some of them.
        criterion: Only these criteria.
        common: Measure agreement on the items that every rater scored.
        average: Use each judge's verdict averaged over its trials, its two orders or both.
        floor: The kappa that people must reach. Default: the spec's `humans.floor`, else 0.6.
        reliability: The reliability for which `stability` gives the number of trials.
        examples: How many disputed items to list for each kind of dispute.
        dawid_skene: Also infer true labels from the judges' votes.
        alt_test: Also run the alternative annotator test, granting the judge `epsilon`.
        full: Compare every pair of raters and give every stratum, however many there are.
        brief: Leave out strata, biases and examples, and read no item text.
        interval: "dirichlet", "percentile" or "bca". `resamples` and `seed` set its resampling.
        html: Also write the report as a page. It lists more disputed items, unless `examples` is 0.

    Returns:
        A frozen result whose `to_dict()` is what `judgemeter report --json` prints.
    """
    settings = Settings(
        raters=tuple(as_list(rater)),
        criteria=tuple(as_list(criterion)),
        common=common,
        average=average,
        reliability=reliability,
        examples=examples,
        dawid_skene=dawid_skene,
        alt_test=epsilon if alt_test else None,
        full=full,
        brief=brief,
        resampling=Resampling(resamples, seed, interval),
    )
    return report_with(settings, as_sources(*sources), floor, html, options)


def report_with(
    settings: Settings,
    inputs: Sequence[Source],
    floor: float | None,
    html: page_file.PagePath | None,
    options: SourceOptions,
) -> Report:
    """`report` for the command line, which can ask for only the figures that it draws."""
    page_file.check_page_path(html)
    spec = options["spec"] = spec_of(options)
    check_outputs([html], [*inputs, options.get("items")], spec=spec)
    settings = replace(settings, floor=human_floor(spec, inputs, DEFAULT_FLOOR) if floor is None else floor)
    dataset, examples = load_sources(inputs, options), settings.examples
    if settings.brief:
        dataset = dataset.without_texts()
    if html is None:
        return build_report(dataset, settings)
    for_page = build_report(
        dataset, replace(settings, examples=examples and max(examples, page_file.PAGE_EXAMPLES))
    )
    page_file.write_report_page(html, for_page, brief=settings.brief, full=settings.full)
    return with_fewer_examples(for_page, examples)
