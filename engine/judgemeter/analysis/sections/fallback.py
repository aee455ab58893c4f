"""How many items each fallback judge scored, and how its labels compare with the primary judge's."""

from collections.abc import Iterator
from dataclasses import replace

from judgemeter.analysis.panel.panel import ABSENT, Panel
from judgemeter.analysis.sections.pairs import compare_pair
from judgemeter.analysis.sections.section import Inputs, View, excludes_zero
from judgemeter.analysis.sections.shift import shift
from judgemeter.blocks.cells import cell, plain
from judgemeter.blocks.text import Block, Heading, table
from judgemeter.results.criterion import CriterionReport, Fallback, Finding
from judgemeter.results.wording import interval, percent, points, signed
from judgemeter.spec.scale import Scale
from judgemeter_stats import Estimate


def compute(inputs: Inputs) -> dict[str, Fallback] | None:
    panel = inputs.panel
    stand_ins = {judge: panel.about(judge).fallback_for for judge in panel.judges}
    return {
        judge: _fallback(panel, judge, primary)
        for judge, primary in stand_ins.items()
        if primary is not None and primary in panel.codes
    } or None


def _fallback(panel: Panel, judge: str, primary: str) -> Fallback:
    """Counts the verdicts that the other sections use, so `took` and `overlap` add up to what it scored."""
    own, first = panel.codes[judge], panel.codes[primary]
    overlap = int(panel.scored_by_all((primary, judge)).sum())
    found = Fallback(primary, int(((own >= 0) & (first < 0)).sum()), int((first != ABSENT).sum()), overlap)
    if not overlap:
        return found
    pair = compare_pair(panel, primary, judge)
    moved = shift(panel, panel.codes[primary], panel.codes[judge]) if panel.scale.has_direction else None
    return replace(found, kappa=pair.kappa, shift=moved, within=pair.within)


def findings(part: CriterionReport, inputs: Inputs) -> Iterator[Finding]:
    for judge, fallback in (part.fallback or {}).items():
        moved = fallback.shift if fallback.shift and excludes_zero(fallback.shift) else None
        if not (fallback.took or moved):
            continue
        took = f"{judge} stood in for {fallback.primary} on {fallback.took:,} of {fallback.total:,} items."
        alike = "No item has both verdicts: set `overlap` to learn whether they grade alike."
        if fallback.kappa is not None:
            alike = f"On the {fallback.overlap:,} items both scored, kappa is {interval(fallback.kappa)}."
        lean = f" {_lean(inputs.panel.scale.ranked, moved)}" if moved else ""
        yield Finding(
            "fallback_used" if fallback.took else "fallback_differs", "caution", f"{took} {alike}{lean}"
        )


def _lean(scale: Scale, moved: Estimate) -> str:
    up = (moved.value or 0) > 0
    if not scale.ordered:
        how = "stricter" if up else "more lenient"
        return f"The fallback is {how}: its flags differ by {interval(moved, points)} points."
    # High scores are taken to be the kind end, unless the top label is flagged.
    top = scale.labels[scale.values.index(scale.ends[1])]
    how = "more lenient" if up != (top in scale.flag) else "stricter"
    return f"The fallback is {how}: its scores differ by {interval(moved, signed)}."


def blocks(part: CriterionReport, view: View) -> Iterator[Block]:
    if not part.fallback:
        return
    rows = [
        [
            judge,
            f.primary,
            f"{f.took:,} of {f.total:,}",
            f"{f.overlap:,}",
            cell(f.kappa),
            cell(f.shift, signed if part.ordered else points),
            plain(f.within.value, percent) if f.within else "",
        ]
        for judge, f in part.fallback.items()
    ]
    shift = "shift" if part.ordered else "flag shift, points"
    yield Heading("Fallback", "the shift is the fallback minus the primary")
    yield table(["judge", "for", "took", "both", "kappa", shift, "within"], rows, names=2)
