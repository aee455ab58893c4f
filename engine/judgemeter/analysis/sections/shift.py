"""Paired differences between two raters on the same items, for fallbacks, `compare` and gates."""

import numpy as np

from judgemeter.analysis.panel.panel import Panel
from judgemeter.analysis.sections.raters import clipped
from judgemeter.analysis.sections.score_means import paired_p_value
from judgemeter.spec.scale import LabelCodes, Mask, Numbers
from judgemeter_stats import Estimate, kappa_difference

_NO_DIRECTION = "the labels have no order and no flag; give --flag LABEL, or --labels with --ordered"
_FLAG_MARGIN = 0.05


def shift(panel: Panel, old: LabelCodes, new: LabelCodes) -> Estimate:
    """New minus old: in the mean on an ordered scale, and otherwise in the flag rate."""
    scale = panel.scale
    before, after, both = _grades(panel, old, new)
    if not scale.has_direction:
        return Estimate(None, None, None, int(both.sum()), reason=_NO_DIRECTION)
    span = scale.span if scale.ordered else 1.0
    return clipped(panel.mean(after - before, both, step=None if scale.ordered else 1), -span, span)


def shift_p_value(panel: Panel, old: LabelCodes, new: LabelCodes, flips: int) -> float | None:
    """The p-value for no shift, from a paired sign-flip test with at least `flips` resamples."""
    before, after, _ = _grades(panel, old, new)
    return paired_p_value(panel, before, after, flips) if panel.scale.has_direction else None


def _grades(panel: Panel, old: LabelCodes, new: LabelCodes) -> tuple[Numbers, Numbers, Mask]:
    before, after = panel.scale.grades(old), panel.scale.grades(new)
    return before, after, ~np.isnan(after - before)


def default_margin(panel: Panel) -> float:
    """Half a step of the scale, held between a fortieth and a twentieth of its range."""
    if not panel.scale.ordered or len(panel.scale.ranked.labels) < 2:
        return _FLAG_MARGIN
    step, span = panel.scale.step, panel.scale.span
    return float(f"{np.clip(step / 2, span / 40, span / 20):.6g}")


def within(panel: Panel, old: LabelCodes, new: LabelCodes) -> Estimate:
    """The share of items whose two labels are within the tolerance, or equal if there is none."""
    table, tolerance = panel.ranked_table(old, new), panel.scale.tolerance
    return table.within(tolerance) if tolerance else table.agreement()


def kappa_change(panel: Panel, old: LabelCodes, new: LabelCodes) -> Estimate:
    """The new rater's kappa against one person minus the old one's, with a paired interval."""
    panel, old, new = panel.ranked, panel.scale.ranks(old), panel.scale.ranks(new)
    items = (old >= 0) & (new >= 0) & (panel.human_count > 0)
    people, options = panel.human_codes[items], panel.options(items)
    return kappa_difference(people, old[items], new[items], weights=panel.scale.weights, **options)
