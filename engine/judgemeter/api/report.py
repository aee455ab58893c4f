"""`report`: every figure that some labels support."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

from judgemeter.analysis.panel.sampling import Resampling
from judgemeter.analysis.report.build import build_report
from judgemeter.analysis.report.settings import DEFAULT_FLOOR, Settings
from judgemeter.api import page_file
from judgemeter.results.report import Report
from judgemeter.sources.load import Source, SourceOptions, as_sources, load_sources
from judgemeter.spec.load import SpecLike, load_spec
from judgemeter.spec.model import Spec
from judgemeter.tables.arguments import as_list
from judgemeter.tables.formats.records import TableLike, path_of


def report(
    *sources: Source | Sequence[Source],
    spec: SpecLike | None = None,
    labels: Sequence[Any] | str | None = None,
    ordered: bool | None = None,
    flag: Sequence[Any] | str | None = None,
    human: Sequence[str] | str | None = None,
    column: Sequence[str] | Mapping[str, str] | str | None = None,
    stratum: str | None = None,
    cluster: str | None = None,
    sample_weight: str | None = None,
    sampled: str | None = None,
    items: TableLike | None = None,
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
) -> Report:
    """Agreement, calibration, consensus and biases, as far as the labels support them. No model is called.

    Args:
        sources: Run directories, label files or tables in memory. Several are stacked.
        spec: A spec that supplies scales, design, items and people's labels.
        labels: The scale, in order. `ordered` says whether the order counts; `flag` names the defects.
        human: The raters who are people, where the source does not say.
        column: For a wide file, "COL=RATER:CRITERION" for each rater's column.
        stratum: An item field; figures are also given for each of its values.
        cluster: An item field; intervals resample whole values of it.
        sample_weight: The item field that holds design weights.
        sampled: How the labelled items were drawn: random, stratified, by_human_label or by_hand.
        items: An items file to join, for its metadata and text.
        rater: Only these raters. People stay unless some are named.
        criterion: Only these criteria.
        common: Measure agreement on the items that every rater scored.
        average: Use each judge's verdict averaged over its trials, its two orders or both.
        floor: The least kappa among people. Default: the spec's `humans.floor`, else 0.6.
        reliability: The reliability for which `stability` gives the number of trials.
        examples: How many disputed items to list for each kind of dispute.
        dawid_skene: Also infer true labels from the judges' votes.
        alt_test: Also run the alternative annotator test, granting the judge `epsilon`.
        full: Compare every pair of raters and give every stratum, however many there are.
        brief: Leave out strata, biases and examples, and read no item text.
        interval: "dirichlet", "percentile" or "bca". `resamples` and `seed` fix its draws.
        html: Also write the report as a page. It lists more disputed items, unless `examples` is 0.

    Returns:
        A frozen result whose `to_dict()` is what `judgemeter report --json` prints.
    """
    page_file.check_page_path(html)
    own_spec = None if spec is None else load_spec(spec)
    given = [source for group in sources for source in as_sources(group)]
    settings = Settings(
        raters=tuple(as_list(rater)),
        criteria=tuple(as_list(criterion)),
        common=common,
        average=average,
        floor=human_floor(own_spec, given) if floor is None else floor,
        reliability=reliability,
        examples=examples,
        dawid_skene=dawid_skene,
        alt_test=epsilon if alt_test else None,
        full=full,
        brief=brief,
        resampling=Resampling(resamples, seed, interval),
    )
    options = SourceOptions(
        spec=own_spec,
        labels=labels,
        ordered=ordered,
        flag=flag,
        human=human,
        column=column,
        stratum=stratum,
        cluster=cluster,
        sample_weight=sample_weight,
        sampled=sampled,
        items=items,
    )
    dataset = load_sources(given, options)
    if html is None:
        return build_report(dataset, settings)
    ample = build_report(
        dataset, replace(settings, examples=examples and max(examples, page_file.PAGE_EXAMPLES))
    )
    page_file.write_report_page(html, ample, brief=brief, full=full)
    return page_file.with_fewer_examples(ample, examples)


def human_floor(spec: Spec | None, sources: Sequence[Source]) -> float:
    """The floor that the spec sets; without its [humans], the highest that a run was made under."""
    if spec is not None and spec.humans:
        return spec.humans.floor
    folders = [path for path in map(path_of, sources) if path is not None and path.is_dir()]
    if not folders:
        return DEFAULT_FLOOR
    from judgemeter.store.manifest import read_manifest
    from judgemeter.store.reader import is_run

    stored = [read_manifest(folder).spec.get("humans") or {} for folder in folders if is_run(folder)]
    return max((float(humans["floor"]) for humans in stored if "floor" in humans), default=DEFAULT_FLOOR)
