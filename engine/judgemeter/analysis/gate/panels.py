"""How gates treat a panel, and a judge that saw only a cascade's hard items."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from judgemeter.analysis.gate.doubts import stale_run
from judgemeter.analysis.panel.panel import ABSENT, NO_VERDICT, Panel
from judgemeter.results.gate import Check
from judgemeter.results.wording import counted
from judgemeter.spec.identity.fingerprint import digest
from judgemeter.spec.identity.panel_fingerprint import panel_fingerprints
from judgemeter.spec.model import Spec
from judgemeter.tables.dataset import JudgeInfo
from judgemeter.tables.schema import HARD_ITEMS

_LEFT = NO_VERDICT["human_review"]


def panel_doubts(spec: Spec, name: str, info: JudgeInfo, of_judges: Mapping[str, list[str]]) -> Iterator[str]:
    """A panel must be the spec's, and any doubt about one of its judges is a doubt about it."""
    if info.fingerprint and spec.judges:
        if name not in spec.panels:
            yield f"The spec has no panel {name}, so the run is of another spec."
        elif info.fingerprint != digest(parts := panel_fingerprints(spec, name)):
            yield stale_run(name, info, parts)
    for judge in info.panel.judges if info.panel else ():
        yield from of_judges.get(judge, ())


def bounds_share_left(spec: Spec, panel: Panel, judge: str) -> bool:
    """Whether a gate limits how many items the cascade may leave to people."""
    return panel.about(judge).is_panel and any(
        gate.metric == "scored_share"
        and gate.min is not None
        and gate.stratum in (None, "*")
        and gate.judge in (None, judge)
        and gate.criterion in (None, panel.criterion)
        for gate in spec.gates
    )


def without_items_left(panel: Panel, judge: str) -> Panel:
    """Leaves out the items that a cascade left to people, so that they are not counted as wrong."""
    kept = panel.outcomes(judge) != _LEFT
    return panel if kept.all() else panel.take(kept)


def with_role_note(check: Check, panel: Panel, spec: Spec, *, against_people: bool) -> Check:
    """Says in the reason which items the figure covers, where that is not all of them."""
    if check.judge is None or check.judge not in panel.all_judges:
        return check
    judge, about, note = check.judge, panel.about(check.judge), None
    left = int(np.sum(panel.outcomes(judge) == _LEFT)) if about.is_panel else 0
    if about.role == HARD_ITEMS:
        check = replace(check, hard_items_only=True)
        note = f"{judge} saw only the hard items, and any that people had labelled."
    elif left:
        asked = int(np.sum(panel.outcomes(judge) != ABSENT))
        note = f"{judge} left {left:,} of {counted(asked, 'item')} to people."
        if against_people and check.missing_as_wrong and not bounds_share_left(spec, panel, judge):
            note += " They count as wrong unless a scored_share gate limits how many there may be."
    return replace(check, reason=f"{check.reason} {note}") if note else check
