"""What the verdicts that are missing might have been, at their worst and at their best."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from judgemeter.analysis.panel.panel import ABSENT, NO_VERDICT, Panel
from judgemeter.spec.scale import LabelCodes

_TIE_BREAK = 1e-6


def with_codes(panel: Panel, judge: str, codes: LabelCodes) -> Panel:
    return replace(panel, codes={**panel.codes, judge: codes})


def with_dropped_rows(panel: Panel, judges: Collection[str]) -> Panel:
    """A labelled item without a row from one of `judges` becomes a missing verdict.

    A run knows which items it was asked about. A file may simply have left out the calls that failed.
    """
    labelled = panel.human_count > 0
    for judge in judges:
        if (dropped := labelled & (panel.codes[judge] == ABSENT)).any():
            calls = panel.calls[judge].copy()
            calls[0][:, dropped] = NO_VERDICT["failed"]
            panel = replace(with_codes(panel, judge, calls[0, 0]), calls={**panel.calls, judge: calls})
    return panel


def filled(codes: LabelCodes, fill: int | LabelCodes) -> LabelCodes:
    """`codes` with `fill` wherever a call has no verdict."""
    return np.where(codes < ABSENT, fill, codes).astype(np.int16)


def opposed(panel: Panel, codes: LabelCodes, others: LabelCodes) -> LabelCodes:
    """Each missing verdict as the label furthest from those of `others`, which is items x raters."""
    return _by_distance(panel, codes, others, 1)


def agreeing(panel: Panel, codes: LabelCodes, others: LabelCodes) -> LabelCodes:
    """Each missing verdict as the label nearest to those of `others`."""
    return _by_distance(panel, codes, others, -1)


def _by_distance(panel: Panel, codes: LabelCodes, others: LabelCodes, sign: int) -> LabelCodes:
    gaps, distances = panel.scale.distances, panel.scale.penalties
    if panel.scale.ordered and panel.scale.weights == "none":
        # Of the labels that are equally wrong for kappa, the furthest is also the worst for `within`.
        distances = distances + _TIE_BREAK * gaps / gaps.max(initial=1)
    # The last row is what ABSENT picks: no label, so no distance.
    distances = np.vstack([distances, np.zeros(len(gaps))])
    missing, codes = codes < ABSENT, codes.copy()
    totals = np.zeros((int(missing.sum()), len(gaps)))
    for column in others[missing].T:
        totals += distances[column.clip(min=ABSENT)]
    codes[missing] = (sign * totals).argmax(axis=1)
    return codes


def extremes(panel: Panel, votes: LabelCodes) -> list[LabelCodes]:
    """Items x raters twice over: with the missing verdicts at odds with their row, and in line with it."""
    both = []
    for choose in (opposed, agreeing):
        whole = votes.copy()
        for column in range(votes.shape[1]):
            whole[:, column] = choose(panel, whole[:, column], whole)
        both.append(whole)
    return both
