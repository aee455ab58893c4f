"""One verdict an item from several: over the trials, over the two orders, or over both."""

from dataclasses import replace
from typing import Literal

import numpy as np

from judgemeter.analysis.panel.panel import NO_VERDICT, Panel
from judgemeter.spec.scale import LabelCodes

Average = Literal["trials", "orders", "both"]


def averaged(panel: Panel, over: Average) -> Panel:
    """The panel with each judge's verdicts averaged. People's labels stay as they are."""
    trials = 1 if over == "orders" else None
    orders = 1 if over == "trials" else None
    codes = dict(panel.codes)
    for judge in panel.judges:
        votes = panel.calls[judge][:trials, :orders].reshape(-1, panel.size).T
        codes[judge] = _combine(panel, votes)
    return replace(panel, codes=codes)


def _combine(panel: Panel, votes: LabelCodes) -> LabelCodes:
    """Items x votes to one code an item. An item without any verdict keeps the reason why."""
    scored = (votes >= 0).any(axis=1)
    combined: LabelCodes = votes.min(axis=1)
    labels = panel.scale.average(votes[scored])
    combined[scored] = np.where(labels >= 0, labels, NO_VERDICT["split"])
    return combined
