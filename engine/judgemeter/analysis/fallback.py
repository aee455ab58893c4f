"""How many items did a fallback judge take, and does it grade as the primary does?"""

from dataclasses import replace

from judgemeter.analysis.pairs import compare_pair
from judgemeter.analysis.panel import ABSENT, Panel
from judgemeter.analysis.raters import applicable, clipped
from judgemeter.results.audit import Fallback
from judgemeter_stats import Estimate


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
    return replace(found, kappa=pair.kappa, shift=_shift(panel, primary, judge), within=pair.within)


def _shift(panel: Panel, old: str, new: str) -> Estimate | None:
    """In the mean on an ordered scale, and otherwise in the flag rate."""
    a, b = panel.codes[old], panel.codes[new]
    if panel.scale.ordered:
        return panel.mean(panel.scores(b) - panel.scores(a), applicable(panel, a) & applicable(panel, b))
    if not panel.scale.flag:
        return None
    return clipped(panel.mean(1.0 * panel.flags(b) - panel.flags(a), (a >= 0) & (b >= 0), step=1), -1, 1)
