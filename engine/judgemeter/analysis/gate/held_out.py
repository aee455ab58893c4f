"""Holds a gate to the held-out part of a sample."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from judgemeter.analysis.gate.evidence import Evidence
from judgemeter.analysis.panel.panel import ABSENT, Panel
from judgemeter.errors import SpecError
from judgemeter.spec.scale import Mask


def held_out_part(panel: Panel, place: str, *, keep_unlabelled: bool = False) -> Panel | str:
    """The held-out items with weights for the whole population, or the reason why they have none.

    With `keep_unlabelled`, a run of more items than the sample keeps them all, and only the people's labels
    outside the held-out part are removed. A corrected rate needs that.
    """
    sampling = panel.sampling
    held, weights = sampling.held_out, sampling.weights
    if held is None or not held.any():
        raise SpecError(
            f"{place}: a gate has held_out = true, but no item of {panel.criterion} is held out. Draw the "
            "sample with `judgemeter sample --held-out 0.3`, or give that sample with --items."
        )
    if weights is None:
        return panel.take(held)
    drawn = ~np.isnan(weights)
    strata = np.zeros(panel.size, np.intp) if sampling.drawn_within is None else sampling.drawn_within
    whole, part = (np.bincount(strata, np.where(items, weights, 0)) for items in (drawn, drawn & held))
    if (part[whole > 0] == 0).any():
        return "a stratum of the sample has no held-out item. Draw every round with --held-out"
    # Each stratum's held-out items take over the weight of its other items.
    factors = whole / np.where(part > 0, part, 1)
    panel = replace(
        panel, sampling=replace(sampling, weights=np.where(held, weights * factors[strata], np.nan))
    )
    if keep_unlabelled and not drawn.all() and panel.scores.keys().isdisjoint(panel.all_humans):
        return _labelled_only_on(panel, held)
    return panel.take(held)


def _labelled_only_on(panel: Panel, items: Mask) -> Panel:
    calls = {name: np.where(items, panel.calls[name], ABSENT).astype(np.int16) for name in panel.humans}
    return replace(
        panel.with_codes({name: own[0, 0] for name, own in calls.items()}), calls={**panel.calls, **calls}
    )


def recorded_panels(evidence: Evidence) -> Mapping[str, Panel]:
    """The panels that a calibration record describes: the held-out part, where a gate is held to it."""
    named = {gate.criterion for gate in evidence.spec.gates if gate.held_out}
    panels = dict(evidence.panels)
    for name, panel in evidence.panels.items():
        if {None, name} & named and panel.sampling.held_out is not None and panel.sampling.held_out.any():
            part = held_out_part(panel, evidence.spec.place)
            panels[name] = panel if isinstance(part, str) else part
    return panels
