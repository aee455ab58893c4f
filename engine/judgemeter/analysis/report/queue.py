"""Which items reach a level of consensus, and which are disputed?"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from judgemeter.analysis.panel.panel import Panel
from judgemeter.analysis.sections.consensus import flag_votes
from judgemeter.analysis.sections.disagreements import dispute_width
from judgemeter.errors import InputError
from judgemeter.results.wording import counted, listed


def chosen_items(panels: Sequence[Panel], at_least: int | None, disputed: bool) -> list[str]:
    """The ids that meet both conditions on some criterion. The widest disputes come first."""
    if at_least is not None:
        panels = [_flag_panel(panels, at_least)]
    widths: dict[str, float] = {}
    for panel in panels:
        width = _dispute(panel) if disputed else np.ones(panel.size)
        if at_least is not None:
            width *= panel.scored_by_all(panel.primaries) & (flag_votes(panel) >= at_least)
        items = np.flatnonzero(width)
        for item, own in zip(panel.item_ids.take(items).to_pylist(), width[items].tolist(), strict=True):
            widths[item] = widths.get(item, 0) + own
    return sorted(widths, key=lambda item: -widths[item])


def _flag_panel(panels: Sequence[Panel], at_least: int) -> Panel:
    flagged = [panel for panel in panels if panel.scale.flag]
    if not flagged:
        raise InputError("--at-least counts flags, and no label is one. Name the defect with --flag LABEL.")
    if len(flagged) > 1:
        names = listed([panel.criterion for panel in flagged])
        raise InputError(f"Several criteria have flags ({names}). Choose one with --criterion.")
    judges = len(flagged[0].primaries)
    if not 1 <= at_least <= judges:
        raise InputError(f"--at-least is {at_least}, with {counted(judges, 'judge')}. Give 1 to {judges}.")
    return flagged[0]


def _dispute(panel: Panel) -> NDArray[np.float64]:
    """Among the judges; with fewer than two, among all raters."""
    return dispute_width(panel, panel.matrix(panel.primaries if len(panel.primaries) > 1 else panel.kinds))
