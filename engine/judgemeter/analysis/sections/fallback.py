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


def compute(inputs: Inputs) -> dict[str, Fallback] | None:
    panel = inputs.panel
    stand_ins = {judge: panel.about(judge).fallback_for for judge in panel.judges}
    return {
        judge: _fallback(panel, judge, primary)
        for judge, primary in stand_ins.items()
        if primary is not None and primary in panel.codes
    } or None


def _fallback(panel: Panel, judge: str, primary: str) -> Fallback:
    own, first = panel.calls[judge], panel.calls[primary]
    trials, orders = min(len(own), len(first)), min(own.shape[1], first.shape[1])
    # The fallback took an item if it answered any call for it that the primary did not.
    stood_in = (own[:trials, :orders] >= 0) & (first[:trials, :orders] < 0)
    overlap = int(panel.scored_by_all((primary, judge)).sum())
    total = int((first != ABSENT).any(axis=(0, 1)).sum())
    found = Fallback(primary, int(stood_in.any(axis=(0, 1)).sum()), total, overlap)
    if not overlap:
        return found
    pair = compare_pair(panel, primary, judge)
    moved = shift(panel, panel.codes[primary], panel.codes[judge]) if panel.scale.has_direction else None
    return replace(found, kappa=pair.kappa, shift=moved, within=pair.within)


def findings(part: CriterionReport, inputs: Inputs) -> Iterator[Finding]:
    for judge, fallback in (part.fallback or {}).items():
        if fallback.took:
            alike = "No item has both verdicts: set `overlap` to learn whether they grade alike."
            if fallback.kappa is not None:
                alike = f"On the {fallback.overlap:,} items both scored, kappa is {interval(fallback.kappa)}"
                shift = fallback.shift
                if shift is not None and excludes_zero(shift):
                    size = interval(shift, signed) if part.ordered else f"{interval(shift, points)} points"
                    alike += f" and the fallback's {'scores' if part.ordered else 'flags'} differ by {size}"
                alike += "."
            took = (
                f"{judge} stood in for {fallback.primary} on {fallback.took:,} of {fallback.total:,} items."
            )
            yield Finding("fallback_used", "caution", f"{took} {alike}")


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
