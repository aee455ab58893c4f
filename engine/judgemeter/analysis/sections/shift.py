"""One rater's labels against another's on the same items: how far they moved, and toward whom."""

import numpy as np
from numpy.typing import NDArray

from judgemeter.analysis.panel.panel import Codes, Panel
from judgemeter.analysis.panel.sampling import Mask
from judgemeter.analysis.sections.raters import applicable, clipped
from judgemeter_stats import Estimate, kappa_difference, sign_flip_test

Scores = NDArray[np.float64]

_NO_DIRECTION = "the labels have no order and no flag; give --flag LABEL, or --labels with --ordered"
_FLAG_MARGIN = 0.05


def has_direction(panel: Panel) -> bool:
    return panel.scale.ordered or bool(panel.scale.flag)


def shift(panel: Panel, old: Codes, new: Codes) -> Estimate:
    """New less old: in the mean on an ordered scale, and otherwise in the flag rate."""
    scale = panel.scale
    before, after, both = _scores(panel, old, new)
    if not has_direction(panel):
        return Estimate(None, None, None, int(both.sum()), reason=_NO_DIRECTION)
    span = float(np.ptp(panel.values)) if scale.ordered else 1.0
    return clipped(panel.mean(after - before, both, step=None if scale.ordered else 1), -span, span)


def shift_p_value(panel: Panel, old: Codes, new: Codes, flips: int) -> float | None:
    """Of no shift, by at least `flips` paired sign flips."""
    before, after, both = _scores(panel, old, new)
    if not both.any() or not has_direction(panel):
        return None
    design, draws = panel.sampling.keywords(both), panel.resampling
    return sign_flip_test(
        before[both],
        after[both],
        sample_weight=design["sample_weight"],
        clusters=design["clusters"],
        resamples=max(draws.resamples, flips),
        seed=draws.seed,
    )


def _scores(panel: Panel, old: Codes, new: Codes) -> tuple[Scores, Scores, Mask]:
    if panel.scale.ordered:
        return panel.scores(old), panel.scores(new), applicable(panel, old) & applicable(panel, new)
    return panel.flags(old).astype(float), panel.flags(new).astype(float), (old >= 0) & (new >= 0)


def default_margin(panel: Panel) -> float:
    """Half a step of the scale, held between a fortieth and a twentieth of its range."""
    if not panel.scale.ordered or len(panel.values) < 2:
        return _FLAG_MARGIN
    step, span = np.diff(np.sort(panel.values)).min(), np.ptp(panel.values)
    return float(f"{np.clip(step / 2, span / 40, span / 20):.6g}")


def within(panel: Panel, old: Codes, new: Codes) -> Estimate:
    """The share of items no further apart than the tolerance; without one, with the same label."""
    table, tolerance = panel.table(old, new), panel.scale.tolerance
    return table.within(tolerance) if tolerance else table.agreement()


def kappa_change(panel: Panel, old: Codes, new: Codes) -> Estimate:
    """The new rater's kappa against one person less the old one's, with a paired interval."""
    items = (old >= 0) & (new >= 0) & (panel.human_count > 0)
    people, options = panel.human_codes[items], panel.options(items)
    return kappa_difference(people, old[items], new[items], weights=panel.scale.weights, **options)
