"""Corrects a later run's flag rate by the error rates in the judge's calibration record."""

import numpy as np

from judgemeter.analysis.panel.panel import Panel
from judgemeter.results.record import FlagAccuracy
from judgemeter_stats import Estimate

_STEPS = 10_001


def flag_accuracy(panel: Panel, judge: str, sampled: str | None) -> FlagAccuracy | None:
    """None unless the labelled items were drawn in a way that keeps these two shares unbiased."""
    scale, codes = panel.scale, panel.codes[judge]
    lead = 2 * scale.flags(panel.human_codes).sum(axis=1) - panel.human_count
    known = (codes >= 0) & (lead != 0)
    weighted = panel.sampling.weights_of(known) is not None and sampled != "by_hand"
    if not scale.flag or not (weighted or sampled in ("random", "by_human_label")):
        return None
    if panel.sampling.lacking_weights(known) or not ((lead[known] > 0).any() and (lead[known] < 0).any()):
        return None
    flagged = scale.flags(codes)
    return FlagAccuracy(
        scale.flag, panel.rate(flagged, known & (lead > 0)), panel.rate(~flagged, known & (lead < 0))
    )


def corrected_by_record(flagged: Estimate, accuracy: FlagAccuracy) -> Estimate | None:
    """The Rogan-Gladen rate. None if the judge is not shown to beat chance, or no rate fits the record.

    The interval holds each rate p for which `flagged - p * sensitivity - (1 - p) * (1 - specificity)` may be
    zero, with the three intervals combined by MOVER (Zou and Donner 2008).
    """
    parts = [(e.value, e.low, e.high) for e in (flagged, accuracy.sensitivity, accuracy.specificity)]
    (seen, found, spared), lows, highs = np.array(parts, float).T
    if not lows[1] + lows[2] > 1 or np.isnan(lows[0]):
        return None
    p = np.linspace(0, 1, _STEPS)
    gap = seen - p * found - (1 - p) * (1 - spared)
    down = (seen - lows[0]) ** 2 + (p * (highs[1] - found)) ** 2 + ((1 - p) * (spared - lows[2])) ** 2
    up = (highs[0] - seen) ** 2 + (p * (found - lows[1])) ** 2 + ((1 - p) * (highs[2] - spared)) ** 2
    fitting = p[(gap <= np.sqrt(down)) & (-gap <= np.sqrt(up))]
    if not len(fitting):
        return None
    value = float(np.clip((seen + spared - 1) / (found + spared - 1), 0, 1))
    low, high = min(float(fitting[0]), value), max(float(fitting[-1]), value)
    return Estimate(value, low, high, flagged.n, flagged.basis)
