"""Averages a judge's verdicts on each item over its trials, over the two orders, or over both."""

from typing import Literal

import numpy as np

from judgemeter.analysis.panel.panel import NO_VERDICT, Panel

Average = Literal["trials", "orders", "both"]


def averaged(panel: Panel, over: Average) -> Panel:
    """The panel with each judge's verdicts averaged. People's labels stay as they are."""
    trials = 1 if over == "orders" else None
    orders = 1 if over == "trials" else None
    codes = {}
    for judge in panel.judges:
        votes = panel.calls[judge][:trials, :orders].reshape(-1, panel.size).T
        scored = (votes >= 0).any(axis=1)
        labels = panel.scale.average(votes[scored], pairwise=bool(panel.swaps))
        # An item without any verdict keeps the code that says why.
        codes[judge] = votes.min(axis=1)
        codes[judge][scored] = np.where(labels >= 0, labels, NO_VERDICT["split"])
    return panel.with_codes(codes)
