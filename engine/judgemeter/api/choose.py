"""`choose`: says which judge to pay for."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

from judgemeter.analysis.choose.advice import DEFAULT_MARGIN
from judgemeter.analysis.choose.build import ChooseSettings, build_choice
from judgemeter.analysis.panel.sampling import Resampling
from judgemeter.analysis.settings import Settings
from judgemeter.api.page_file import PagePath, check_page_path, write_page
from judgemeter.api.source_options import takes_source_options
from judgemeter.results.choose import ChooseResult
from judgemeter.sources.costs import costs_per_1000_items
from judgemeter.sources.load import Source, as_sources, load_sources, summaries
from judgemeter.sources.options import SourceOptions, as_list
from judgemeter.sources.overwriting import check_outputs


@takes_source_options
def choose(
    *sources: Source | Sequence[Source],
    margin: float = DEFAULT_MARGIN,
    cascade: Sequence[str] | str | None = None,
    max_error: float = 0.1,
    criterion: Sequence[str] | str | None = None,
    rater: Sequence[str] | str | None = None,
    resamples: int = 10_000,
    seed: int = 0,
    html: PagePath | None = None,
    **options: Unpack[SourceOptions],
) -> ChooseResult:
    """Find the judge that agrees best with people, and the cheapest that is good enough. No model is called.

    Args:
        sources: Run directories, label files or tables in memory. Costs come from runs and their exports.
        margin: The largest loss of kappa that does not matter.
        cascade: Judges, cheapest first. Also find the confidence at which each may decide an item.
        max_error: The largest share of the cascade's labels that may differ from people's.
        criterion: Only these criteria.
        rater: Only these raters. All people are kept unless you name some of them.
        resamples: With `seed`, fixes the draws behind the intervals.
        html: Also write the result as a page.

    Returns:
        A frozen result whose `to_dict()` is what `judgemeter choose --json` prints.

    Raises:
        JudgemeterError: People labelled nothing; or, for a cascade, a judge is unknown or has no
            confidences, or the labelled items are not a random or weighted sample.
    """
    inputs = as_sources(*sources)
    check_page_path(html)
    check_outputs([html], [*inputs, options.get("items")], spec=options.get("spec"))
    steps = [name.strip() for name in cascade.split(",")] if isinstance(cascade, str) else cascade or ()
    labels = Settings(
        tuple(as_list(rater)), tuple(as_list(criterion)), resampling=Resampling(resamples, seed)
    )
    settings = ChooseSettings(labels, margin, tuple(steps), max_error)
    dataset = load_sources(inputs, options)
    result = build_choice(dataset, costs_per_1000_items(inputs, dataset), settings)
    result = replace(result, sources=summaries(dataset), _unit=dataset.unit_of(next(iter(result.criteria))))
    if html is not None:
        write_page(html, result.to_html())
    return result
