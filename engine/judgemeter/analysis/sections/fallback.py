"""How many items did a fallback judge take, and does it grade as the primary does?"""

from dataclasses import replace

from judgemeter.analysis.panel.panel import ABSENT, Panel
from judgemeter.analysis.sections.pairs import compare_pair
from judgemeter.analysis.sections.shift import shift
from judgemeter.results.audit import Fallback


def fallbacks(panel: Panel) -> dict[str, Fallback]:
    stand_ins = {judge: panel.about(judge).fallback_for for judge in panel.judges}
    return {
        judge: _fallback(panel, judge, primary)
        for judge, primary in stand_ins.items()
        if primary is not None and primary in panel.codes
    }


def _fallback(panel: Panel, judge: str, primary: str) -> Fallback:
    own, first = panel.calls[judge], panel.calls[primary]
    trials, orders = min(len(own), len(first)), min(own.shape[1], first.shape[1])
    # It took an item if it answered any of the item's calls that the primary did not.
    stood_in = (own[:trials, :orders] >= 0) & (first[:trials, :orders] < 0)
    overlap = int(panel.scored_by_all((primary, judge)).sum())
    total = int((first != ABSENT).any(axis=(0, 1)).sum())
    found = Fallback(primary, int(stood_in.any(axis=(0, 1)).sum()), total, overlap)
    if not overlap:
        return found
    pair = compare_pair(panel, primary, judge)
    moved = shift(panel, panel.codes[primary], panel.codes[judge]) if panel.scale.has_direction else None
    return replace(found, kappa=pair.kappa, shift=moved, within=pair.within)
