"""`compare`: drift, a fallback judge or a new prompt."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Unpack, cast

import pyarrow.compute as pc

from judgemeter.analysis.compare.drift import Asked, compare_panels
from judgemeter.analysis.compare.side_by_side import pair_raters, side_by_side
from judgemeter.analysis.panel.coding import build_panels
from judgemeter.analysis.panel.sampling import Resampling
from judgemeter.analysis.report.cautions import panel_warnings
from judgemeter.analysis.report.settings import Settings
from judgemeter.api.page_file import PagePath, check_page_path, write_page
from judgemeter.api.source_options import takes_source_options
from judgemeter.errors import InputError
from judgemeter.results.compare import CompareResult
from judgemeter.results.notice import Notice
from judgemeter.results.wording import listed
from judgemeter.sources.joining import checked_weights
from judgemeter.sources.load import Source, load_each, spec_of
from judgemeter.sources.options import CompareOptions, SourceOptions
from judgemeter.spec.model import Spec
from judgemeter.tables.arguments import as_list, bin_cuts
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.formats.records import path_of
from judgemeter.tables.labels.read import read_humans
from judgemeter.tables.labels.stack import rater_kinds, stack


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
    **options: Unpack[CompareOptions],
) -> CompareResult:
    """How a new rater's labels differ from an old one's on the same items. No model is called.

    Args:
        old: A run directory, a label file or a table in memory.
        new: Another, or the same one to compare two of its raters.
        old_rater: With `new_rater`, whom to compare. Default: namesakes, or else a source's only judge.
        by: An item field; figures are also given for each of its values. Default: the design's stratum.
        bins: Where bins start, such as (5, 6, 7). They cut the old label, or the field `by`.
        margin: The largest shift that does not matter, in the scale's units or as a share.
        tolerance: How near counts as within. Default: the criterion's, else 0.
        criterion: Only these criteria.
        resamples: With `seed`, fixes the draws behind the intervals and tests.
        html: Also write the result as a page.

    Returns:
        A frozen result whose `to_dict()` is what `judgemeter compare --json` prints.
    """
    check_page_path(html)
    for name, size in (("margin", margin), ("tolerance", tolerance)):
        if size is not None and not 0 <= size < math.inf:
            raise InputError(f"--{name} cannot be {size}. Give a number, 0 or more.")
    cuts, settings = bin_cuts(bins), Settings(resampling=Resampling(resamples, seed))
    spec = options["spec"] = spec_of(options)
    same = old is new or (path_of(old) is not None and path_of(old) == path_of(new))
    # The new source comes first so that its weights hold: it is the one that was run on the sample.
    read = load_each([new] if same else [new, old], cast(SourceOptions, {**options, "stratum": by}))
    after, before = with_people_of(spec, read[:1], read[-1])
    pairs = _pairs(before, after, old_rater, new_rater, same=same)
    joint = _with_tolerance(side_by_side(before, after, pairs), tolerance)
    panels = build_panels(joint, settings.resampling, as_list(criterion))
    if cuts and by is None and not any(panel.scale.numeric for panel in panels.values()):
        raise InputError("--bins cuts the old label, and these labels are words. Use --by COLUMN.")
    asked = Asked(by if by or cuts else joint.design.stratum, cuts, margin)
    chosen = old_rater is not None or new_rater is not None
    warnings = [
        *_warnings(joint, before, after, pairs, same, chosen),
        *panel_warnings(panels, joint.design.sampled),
    ]
    result = compare_panels(panels, pairs, asked, warnings)
    if html is not None:
        write_page(html, result.to_html())
    return result


def with_people_of(spec: Spec | None, new: Sequence[Dataset], old: Dataset) -> tuple[Dataset, Dataset]:
    """`new` stacked, and `old`. A spec's [humans] take the place of the copies inside runs."""
    if spec is None or spec.humans is None or not spec.humans.paths:
        return stack(new), old
    own = stack([_without_copied_people(dataset) for dataset in new])
    people = replace(read_humans(spec), scales={})
    return checked_weights(stack([own, people], ["the source", "[humans]"])), _without_copied_people(old)


def _without_copied_people(dataset: Dataset) -> Dataset:
    if not any(judge.fingerprint for judge in dataset.judges.values()):
        return dataset
    return replace(dataset, labels=dataset.labels.filter(pc.not_equal(dataset.labels["rater_kind"], "human")))


def _pairs(
    old: Dataset, new: Dataset, old_rater: str | None, new_rater: str | None, *, same: bool
) -> list[tuple[str, str]]:
    options = ("--old-rater", "--new-rater")
    if not same or (old_rater is None) == (new_rater is None):
        return pair_raters(old, new, old_rater, new_rater, options)
    # Within one source, a rater named on one side is set against each of the other judges.
    pair_raters(old, new, old_rater, new_rater, options)
    named = old_rater or new_rater
    others = [name for name, kind in rater_kinds(new.labels).items() if kind == "llm" and name != named]
    if not others:
        raise InputError(f"The source has no judge but {named}. Give two sources, or name both raters.")
    return [(old_rater or other, new_rater or other) for other in others]


def _with_tolerance(dataset: Dataset, tolerance: float | None) -> Dataset:
    if tolerance is None:
        return dataset
    if not any(scale.ordered for scale in dataset.scales.values()):
        raise InputError("--tolerance needs an ordered scale. Give one with --labels and --ordered.")
    scales = {name: replace(s, tolerance=tolerance) if s.ordered else s for name, s in dataset.scales.items()}
    return replace(dataset, scales=scales)


def _warnings(
    joint: Dataset, old: Dataset, new: Dataset, pairs: Sequence[tuple[str, str]], same: bool, chosen: bool
) -> Iterator[Notice]:
    unpaired = [
        name
        for side, dataset in enumerate((old, new))
        for name, kind in rater_kinds(dataset.labels).items()
        if kind == "llm" and all(name != pair[side] for pair in pairs)
    ]
    unpaired = [
        name for name in dict.fromkeys(unpaired) if not (same and any(name in pair for pair in pairs))
    ]
    # Whether a compared rater is a person changes no figure.
    yield from (notice for notice in joint.warnings if unpaired or notice.code != "kind_assumed")
    if unpaired and not chosen:
        yield Notice(
            "not_compared", f"Not compared: {listed(unpaired)}. Choose with --old-rater and --new-rater."
        )
    if same and all(a == b for a, b in pairs):
        message = "Each rater is compared with itself. Name two with --old-rater and --new-rater."
        yield Notice("same_source", message)
