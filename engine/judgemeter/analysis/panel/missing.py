"""Finds the verdicts that are missing, and replaces them with their worst or best case."""

from collections.abc import Collection

import numpy as np
import pyarrow as pa

from judgemeter.analysis.panel.panel import ABSENT, NO_VERDICT, Panel
from judgemeter.analysis.panel.reference import labelled
from judgemeter.analysis.panel.sampling import places
from judgemeter.spec.scale import LabelCodes, Mask, Scale

_TIE_BREAK = 1e-6


def in_prompt(panel: Panel, judge: str) -> Mask:
    """The items that the judge's prompt contains. It has no verdict on them, and none is missing."""
    items = panel.about(judge).in_prompt
    return places(panel.item_ids, pa.array(items)) >= 0 if items else np.zeros(panel.size, bool)


def dropped_rows(panel: Panel, judge: str) -> Mask:
    """The labelled items that should have a row from the judge, and have none."""
    if panel.about(judge).partial:
        return np.zeros(panel.size, bool)
    return np.asarray(labelled(panel) & (panel.outcomes(judge) == ABSENT) & ~in_prompt(panel, judge))


def with_dropped_rows(panel: Panel, judges: Collection[str]) -> Panel:
    """Count a labelled item that has no row from one of `judges` as a missing verdict of that judge.

    A file may have left out the calls that failed, and a run's items may leave out the hard ones.
    """
    for judge in judges:
        if (dropped := dropped_rows(panel, judge)).any():
            calls = panel.calls[judge].copy()
            calls[0][:, dropped] = NO_VERDICT["failed"]
            panel = panel.with_codes({judge: calls[0, 0]}).with_calls({judge: calls})
    return panel


def dodges_as_missing(scale: Scale, codes: LabelCodes, others: LabelCodes) -> LabelCodes:
    """Count "not applicable" as a missing verdict where one of `others` (items x raters) gave a real label.

    Figures that use order leave those items out, so a judge could otherwise dodge the hard ones.
    """
    if scale.unranked is None:
        return codes
    dodged = (codes == scale.unranked) & scale.applicable(others).any(axis=1)
    return np.where(dodged, NO_VERDICT["refused"], codes).astype(np.int16)


def imputed(scale: Scale, codes: LabelCodes, others: LabelCodes, *, agree: bool = False) -> LabelCodes:
    """Replace each missing verdict with the label that disagrees most with `others` (items x raters).

    With `agree`, take the label that disagrees least.
    """
    if scale.unranked is not None:
        ranks = imputed(scale.ranked, scale.ranks(codes), scale.ranks(others), agree=agree)
        return np.where(codes < ABSENT, ranks + (ranks >= scale.unranked), codes).astype(np.int16)
    penalties = scale.penalties
    if scale.ordered and scale.weights == "none":
        # Of the labels that are equally wrong for kappa, the furthest is also the worst for `within`.
        penalties = penalties + _TIE_BREAK * scale.distances / scale.distances.max(initial=1)
    # ABSENT indexes the added last row, because a rater without a label disagrees with nobody.
    penalties = np.vstack([penalties, np.zeros(len(scale.labels))])
    missing, codes = codes < ABSENT, codes.copy()
    totals = np.zeros((int(missing.sum()), len(scale.labels)))
    for column in others[missing].T:
        totals += penalties[column.clip(min=ABSENT)]
    codes[missing] = totals.argmin(axis=1) if agree else totals.argmax(axis=1)
    return codes
