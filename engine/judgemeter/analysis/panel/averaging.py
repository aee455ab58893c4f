"""Averages a judge's verdicts on each item over its trials, over the two orders, or over both."""

from dataclasses import replace
from typing import Literal

import numpy as np

from judgemeter.analysis.panel.panel import NO_VERDICT, Panel
from judgemeter.analysis.panel.scores import mean_of_present

Average = Literal["trials", "orders", "both"]


def averaged(panel: Panel, over: Average) -> Panel:
    """The panel with each judge's verdicts averaged. People's labels stay as they are.

    Scores are averaged first and cut by their threshold afterwards.
    """
    trials = 1 if over == "orders" else None
    orders = 1 if over == "trials" else None
    scores = dict(panel.scores)
    for judge, own in scores.items():
        if own.kind != "human":
            # Rounding keeps the mean of equal scores from falling just below a threshold that they meet.
            means = mean_of_present(own.calls[:trials, :orders].reshape(-1, panel.size)).round(12)
            scores[judge] = replace(own, values=means)
    codes = {}
    for judge in panel.judges:
        votes = panel.calls[judge][:trials, :orders].reshape(-1, panel.size).T
        scored = (votes >= 0).any(axis=1)
        labels = panel.scale.average(votes[scored], pairwise=bool(panel.swaps))
        # An item without any verdict keeps the code that says why.
        codes[judge] = votes.min(axis=1)
        codes[judge][scored] = np.where(labels >= 0, labels, NO_VERDICT["split"])
        if judge in scores and panel.scale.cuts(judge):
            cut = panel.scale.cut(scores[judge].values, judge)
            codes[judge] = np.where(cut >= 0, cut, codes[judge])
    return replace(panel.with_codes(codes), scores=scores)
