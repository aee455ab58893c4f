"""One verdict an item from several: over the trials, over the two orders, or over both."""

from dataclasses import replace
from typing import Literal

import numpy as np

from judgemeter.analysis.panel.panel import ABSENT, NO_VERDICT, Codes, Panel, plurality
from judgemeter.analysis.panel.slots import is_tie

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


def _combine(panel: Panel, votes: Codes) -> Codes:
    """Items x votes to one code an item. An item without any verdict keeps the reason why."""
    scored = (votes >= 0).any(axis=1)
    combined: Codes = votes.min(axis=1)
    combined[scored] = (_nearest_to_mean if panel.scale.ordered else _most_voted)(panel, votes[scored])
    return combined


def _nearest_to_mean(panel: Panel, votes: Codes) -> Codes:
    """A mean halfway between two labels goes toward the first vote, so that rounding adds no leniency."""
    scores = panel.scores(votes)
    first = scores[np.arange(len(votes)), (votes >= 0).argmax(axis=1)]
    means = np.nanmean(scores, axis=1)
    means += 1e-6 * (first - means)
    order = np.argsort(panel.values)
    rising = panel.values[order]
    return np.asarray(order[np.searchsorted((rising[1:] + rising[:-1]) / 2, means)], np.int16)


def _most_voted(panel: Panel, votes: Codes) -> Codes:
    """Votes that cancel out give the scale's label for a tie, or else no verdict."""
    labels = panel.scale.labels
    ties = [code for code, label in enumerate(labels) if is_tie(label)]
    winner = plurality(votes, len(labels))
    drawn = winner == ABSENT
    if len(ties) == 1:
        # A tie and a win make a win.
        winner[drawn] = plurality(np.where(votes == ties[0], ABSENT, votes)[drawn], len(labels))
    winner[winner == ABSENT] = ties[0] if len(ties) == 1 else NO_VERDICT["split"]
    return winner
