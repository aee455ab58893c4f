"""`rank`: says which system is better, as people would have judged it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack, cast

from judgemeter.analysis.rank.build import RankSettings, build_ranking
from judgemeter.api.page_file import PagePath, check_page_path, write_page
from judgemeter.api.source_options import takes_source_options
from judgemeter.errors import InputError
from judgemeter.results.rank import RankResult
from judgemeter.sources.load import Source, as_sources, load_sources, spec_of, summaries
from judgemeter.sources.options import SourceOptions, as_list
from judgemeter.sources.overwriting import check_outputs
from judgemeter.sources.runs import lower_is_better_in
from judgemeter.sources.systems import as_systems, load_by_column, load_systems, shared_author, system_names
from judgemeter.spec.scale import label_text


@takes_source_options
def rank(
    *sources: Source | Sequence[Source],
    by: str | None = None,
    versus: Mapping[str, Any] | Sequence[str] | None = None,
    criterion: Sequence[str] | str | None = None,
    rater: Sequence[str] | str | None = None,
    lower_is_better: bool = False,
    html: PagePath | None = None,
    **options: Unpack[SourceOptions],
) -> RankResult:
    """Rank the systems that wrote the judged text, with the judges' bias corrected by people's labels.

    Args:
        sources: Run directories, label files or tables in memory.
        by: The item field that names each item's system. Default: the spec's `items.author`. Without one,
            each source is a system, and items with equal ids are paired.
        versus: For pairwise votes, the two columns of systems, each with the label or labels by which it
            wins, as in `{"model_a": "A", "model_b": "B"}`. Other labels are ties.
        criterion: Only these criteria.
        rater: Only these raters. All people are kept unless you name some of them.
        lower_is_better: Whether a lower mean is the better one.
        html: Also write the result as a page.

    Returns:
        A frozen result whose `to_dict()` is what `judgemeter rank --json` prints.

    Raises:
        JudgemeterError: People's labels are not a random or weighted sample, or the votes do not connect
            the systems.
    """
    inputs, sides = as_sources(*sources), _sides(versus)
    if by and sides:
        raise InputError("Give --by for labels of single answers, or --versus for votes, but not both.")
    check_page_path(html)
    check_outputs([html], [*inputs, options.get("items")], spec=options.get("spec"))
    reading = cast(SourceOptions, {**options, "spec": spec_of(options)})
    apart = load_systems(inputs, reading) if len(inputs) > 1 and not (by or sides) else []
    by = by or shared_author(apart)
    if apart and not by:
        datasets = as_systems(system_names(inputs), apart, reading)
    else:
        whole = load_by_column(inputs, reading, by) if by else load_sources(inputs, reading, [*sides])
        by, datasets = by or whole.design.author, {system_names(inputs[:1])[0]: whole}
    every = {name for dataset in datasets.values() for name in dataset.scales}
    lower = every if lower_is_better else lower_is_better_in(spec_of(reading), inputs)
    settings = RankSettings(by, sides, as_list(criterion), as_list(rater), lower, asked_lower=lower_is_better)
    result = replace(build_ranking(datasets, settings), sources=summaries(*datasets.values()))
    if html is not None:
        write_page(html, result.to_html())
    return result


def _sides(versus: Mapping[str, Any] | Sequence[str] | None) -> dict[str, list[str]]:
    if isinstance(versus, Mapping):
        pairs = [(column, label_text(label)) for column, own in versus.items() for label in as_list(own)]
    else:
        pairs = [entry.partition("=")[::2] for entry in as_list(versus)]
    sides = {column: [label for own, label in pairs if own == column] for column, _ in pairs}
    if versus and (len(sides) != 2 or not all(column and label for column, label in pairs)):
        raise InputError(
            "--versus needs two columns of systems, each with the label by which it wins, as in "
            "--versus model_a=A --versus model_b=B."
        )
    return sides
