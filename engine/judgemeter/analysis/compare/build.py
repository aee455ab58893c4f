"""Builds a comparison from an old dataset and a new one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from judgemeter.analysis.compare.cells import with_cell_items
from judgemeter.analysis.compare.drift import CompareSettings, compare_panels
from judgemeter.analysis.compare.side_by_side import pair_raters, raters_of, side_by_side, with_old_people
from judgemeter.analysis.panel.coding import build_panels
from judgemeter.analysis.report.cautions import role_warnings
from judgemeter.errors import InputError
from judgemeter.results.compare import CompareResult
from judgemeter.results.notice import Notice
from judgemeter.results.wording import listed
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.facts import KindsAssumed
from judgemeter.tables.schema import HARD_ITEMS
from judgemeter.tables.scores import scored_criteria


def build_comparison(old: Dataset, new: Dataset, settings: CompareSettings) -> CompareResult:
    pairs = _pairs(old, new, settings)
    joint = _with_tolerance(side_by_side(old, new, pairs), settings.tolerance)
    panels = build_panels(joint, settings.resampling, settings.criteria)
    if not (settings.by or settings.cuts):
        settings = replace(settings, by=joint.design.stratum)
    elif settings.by is None and not any(p.scale.numeric or p.uncut for p in panels.values()):
        raise InputError("--bins cuts the old label, and these labels are words. Use --by COLUMN.")
    warnings = [*_warnings(joint, old, new, pairs, settings)]
    warnings += dict.fromkeys(
        n for own in panels.values() for n in role_warnings(own) if n.code == HARD_ITEMS
    )
    earlier = with_old_people(joint, old, pairs)
    old_panels = build_panels(earlier, settings.resampling, settings.criteria) if earlier else {}
    result = compare_panels(joint, panels, old_panels, pairs, settings, warnings)
    return with_cell_items(result, panels, settings.examples)


def _pairs(old: Dataset, new: Dataset, settings: CompareSettings) -> list[tuple[str, str]]:
    old_rater, new_rater = settings.old_rater, settings.new_rater
    pairs = pair_raters(old, new, old_rater, new_rater, ("--old-rater", "--new-rater"))
    if not settings.same_source or (old_rater is None) == (new_rater is None):
        return pairs
    # Within one source, a rater named on only one side is compared with each of the other judges.
    named = old_rater or new_rater
    others = [name for name in raters_of(new, "llm") if name != named]
    if not others:
        raise InputError(f"The source has no judge but {named}. Give two sources, or name both raters.")
    return [(old_rater or other, new_rater or other) for other in others]


def _with_tolerance(dataset: Dataset, tolerance: float | None) -> Dataset:
    if tolerance is None:
        return dataset
    scored = {name for name in scored_criteria(dataset.labels) if not dataset.scales[name].has_threshold}
    if not scored and not any(scale.ordered for scale in dataset.scales.values()):
        raise InputError("--tolerance needs an ordered scale. Give one with --labels and --ordered.")
    scales = {
        name: replace(s, tolerance=tolerance) if s.ordered or name in scored else s
        for name, s in dataset.scales.items()
    }
    return replace(dataset, scales=scales)


def _warnings(
    joint: Dataset, old: Dataset, new: Dataset, pairs: Sequence[tuple[str, str]], settings: CompareSettings
) -> Iterator[Notice]:
    olds, news = {a for a, _ in pairs}, {b for _, b in pairs}
    if settings.same_source:
        olds = news = olds | news
    unpaired = [name for name in raters_of(old, "llm") if name not in olds]
    unpaired += [name for name in raters_of(new, "llm") if name not in {*news, *unpaired}]
    if not unpaired:
        # Whether a compared rater is a person changes no figure.
        joint = replace(joint, facts=tuple(f for f in joint.facts if not isinstance(f, KindsAssumed)))
    yield from joint.warnings
    if unpaired and settings.old_rater is None and settings.new_rater is None:
        message = f"Not compared: {listed(unpaired)}. Choose with --old-rater and --new-rater."
        yield Notice("not_compared", message)
    if settings.same_source and all(a == b for a, b in pairs):
        message = "Each rater is compared with itself. Name two with --old-rater and --new-rater."
        yield Notice("same_source", message)
