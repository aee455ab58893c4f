"""`compare`: measures how a judge changed over time, or how two judges or prompts differ."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack, cast

from judgemeter.analysis.compare.build import build_comparison
from judgemeter.analysis.compare.cells import with_cell_texts
from judgemeter.analysis.compare.drift import CompareSettings
from judgemeter.analysis.panel.bins import bin_cuts
from judgemeter.analysis.panel.sampling import Resampling
from judgemeter.analysis.settings import Settings
from judgemeter.api.page_file import PAGE_EXAMPLES, PagePath, check_page_path, write_page
from judgemeter.api.source_options import takes_source_options
from judgemeter.results.compare import CompareResult
from judgemeter.sources.baseline import load_with_baseline
from judgemeter.sources.load import Source, spec_of, summaries
from judgemeter.sources.options import CompareOptions, SourceOptions, as_list
from judgemeter.sources.overwriting import check_outputs
from judgemeter.tables.formats.records import path_of


@takes_source_options
def compare(
    old: Source,
    new: Source,
    *,
    old_rater: str | None = None,
    new_rater: str | None = None,
    by: str | None = None,
    bins: Sequence[float] | str | None = None,
    margin: float | None = None,
    tolerance: float | None = None,
    criterion: Sequence[str] | str | None = None,
    resamples: int = 10_000,
    seed: int = 0,
    html: PagePath | None = None,
    examples: int = PAGE_EXAMPLES,
    **options: Unpack[CompareOptions],
) -> CompareResult:
    """Measure how a new rater's labels differ from an old one's on the same items. No model is called.

    Args:
        old: A run directory, a label file or a table in memory.
        new: Another source, or the same one to compare two of its raters.
        old_rater: With `new_rater`, the raters to compare. Default: those with the same name in both
            sources, or else a source's only judge.
        by: An item field; figures are also given for each of its values. Default: the design's stratum.
        bins: Where bins start, such as (5, 6, 7). They cut the old label, or the field `by`.
        margin: The largest shift that does not matter, in the scale's units or as a share.
        tolerance: The largest gap that counts as `within`. Default: the criterion's, else 0.
        criterion: Only these criteria.
        resamples: With `seed`, fixes the draws behind the intervals and tests.
        html: Also write the result as a page.
        examples: How many items the page lists for each pair of an old and a new label. 0 lists none.

    Returns:
        A frozen result whose `to_dict()` is what `judgemeter compare --json` prints.
    """
    check_page_path(html)
    check_outputs([html], [old, new, options.get("items")], spec=options.get("spec"))
    settings = CompareSettings(
        old_rater=old_rater,
        new_rater=new_rater,
        same_source=old is new or (path_of(old) is not None and path_of(old) == path_of(new)),
        criteria=as_list(criterion),
        by=by,
        cuts=bin_cuts(bins),
        margin=margin,
        tolerance=tolerance,
        resampling=Settings(resampling=Resampling(resamples, seed)).resampling,
        examples=examples,
    )
    reading = cast(SourceOptions, {**options, "spec": spec_of(options), "stratum": by})
    after, before = load_with_baseline([new], None if settings.same_source else old, reading)
    result = replace(build_comparison(before, after, settings), sources=summaries(before, after))
    if html is not None:
        old_texts = after.texts if settings.same_source else before.texts
        write_page(html, with_cell_texts(result, old_texts, after.texts).to_html())
    return result
