"""Chooses the items that enough judges flag, or on which they disagree, for people to label."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from judgemeter.analysis.panel.panel import Panel
from judgemeter.analysis.sections.consensus import flag_votes
from judgemeter.analysis.sections.disagreements import dispute_width
from judgemeter.errors import InputError
from judgemeter.results.wording import counted, listed
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.labels.stack import merge_items
from judgemeter.tables.schema import SAMPLE_COLUMNS


def chosen_items(panels: Sequence[Panel], at_least: int | None, disputed: bool) -> list[str]:
    """The ids that meet both conditions on some criterion, with the largest disagreements first."""
    if at_least is not None:
        panels = [_flag_panel(panels, at_least)]
    panels = [panel for panel in panels if panel.judges] or panels
    widths: dict[str, float] = {}
    for panel in panels:
        width = _dispute(panel) if disputed else np.ones(panel.size)
        if at_least is not None:
            width *= panel.scored_by_all(panel.peers) & (flag_votes(panel) >= at_least)
        items = np.flatnonzero(panel.sampling.listable(width > 0) if disputed else width)
        for item, own in zip(panel.item_ids.take(items).to_pylist(), width[items].tolist(), strict=True):
            widths[item] = widths.get(item, 0) + own
    return sorted(widths, key=lambda item: -widths[item])


def item_table(dataset: Dataset, ids: list[str]) -> pa.Table:
    """The fields of the items `ids`, in that order and without any verdict."""
    wanted = pa.table({"item_id": pa.array(ids, pa.string())})
    known = dataset.items.select([name for name in dataset.items.column_names if not name.startswith("len(")])
    table = merge_items([wanted, dataset.texts.items(ids) if dataset.texts and ids else known])
    # A sample's weights do not hold for a part of it that was chosen by its verdicts.
    stale = {*SAMPLE_COLUMNS, dataset.design.sample_weight}
    return table.select([name for name in table.column_names if name not in stale]).slice(0, len(ids))


def _flag_panel(panels: Sequence[Panel], at_least: int) -> Panel:
    flagged = [panel for panel in panels if panel.scale.flag]
    if not flagged:
        raise InputError("--at-least counts flagged items. Name the label to count with --flag LABEL.")
    if len(flagged) > 1:
        names = listed([panel.criterion for panel in flagged])
        raise InputError(f"Several criteria have flags ({names}). Choose one with --criterion.")
    judges = len(flagged[0].peers)
    if not 1 <= at_least <= judges:
        raise InputError(f"--at-least is {at_least}, with {counted(judges, 'judge')}. Give 1 to {judges}.")
    return flagged[0]


def _dispute(panel: Panel) -> NDArray[np.float64]:
    """How far the judges disagree on each item. With fewer than two judges, all raters count."""
    if len(panel.peers) > 1:
        return dispute_width(panel, panel.matrix(panel.peers))
    width = dispute_width(panel, panel.matrix(panel.kinds))
    # People can differ on an item that was never judged, and that is no dispute about a verdict.
    return width * (panel.matrix(panel.judges) >= 0).any(axis=1) if panel.judges else width
