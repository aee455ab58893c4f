"""Finds the labelled items that a prompt contains because a judge got them wrong.

Such items enter none of that judge's figures. The items that remain are easier, so the figures flatter it.
"""

from collections.abc import Iterator
from dataclasses import replace
from math import sqrt

import numpy as np

from judgemeter.analysis.panel.missing import in_prompt
from judgemeter.analysis.panel.panel import Panel
from judgemeter.analysis.panel.reference import labelled
from judgemeter.spec.scale import Mask

# Leaving out a prompt's items flatters a judge if they hold this many standard deviations more of its errors
# than chance would give them, and its error rate falls by more than this.
_DEVIATIONS, _FALL = 3, 0.01


def flattered(panel: Panel, items: Mask, shown: Mask) -> Iterator[str]:
    """The judges whose errors on `items` are concentrated in those that are `shown` in a prompt."""
    for judge in panel.judges if shown.any() else ():
        known = items & (panel.majority >= 0) & (panel.codes[judge] >= 0)
        wrong, lost = (panel.codes[judge] != panel.majority)[known], shown[known]
        if lost.any() and not lost.all():
            rate = float(wrong.mean())
            excess, spread = wrong[lost].sum() - lost.sum() * rate, sqrt(lost.sum() * rate * (1 - rate))
            if excess > _DEVIATIONS * spread and rate - wrong[~lost].mean() > _FALL:
                yield judge


def taught_errors(panel: Panel, judge: str) -> set[str]:
    """The ids of such items: those from an export of errors, or all if they hold another judge's errors."""
    if not panel.about(judge).in_prompt:
        return set()
    shown = in_prompt(panel, judge) & labelled(panel)
    ids = set(panel.item_ids.filter(shown).to_pylist())
    if any(flattered(panel, np.ones(panel.size, bool), shown)):
        return ids
    return ids.intersection(panel.about(judge).errors_in_prompt)


def as_missing(panel: Panel, judge: str, ids: set[str]) -> Panel:
    """The panel in which the judge's prompt no longer excuses it from giving verdicts on these items."""
    about = panel.about(judge)
    rest = tuple(item for item in about.in_prompt if item not in ids)
    return replace(panel, info={**panel.info, judge: replace(about, in_prompt=rest)})
