"""One part of a sample, such as the held-out items, weighted to stand for the whole population."""

from dataclasses import replace

import numpy as np

from judgemeter.analysis.panel.panel import ABSENT, Panel
from judgemeter.spec.scale import Mask


def sample_part(panel: Panel, items: Mask, *, keep_unlabelled: bool = False) -> Panel | None:
    """The panel of `items`, or None if a stratum of the sample has none of them.

    With `keep_unlabelled`, a run of more items than the sample keeps them all, and only the people's labels
    outside the part are removed.
    """
    sampling = panel.sampling
    if (weights := sampling.weights) is None:
        return panel.take(items)
    drawn = ~np.isnan(weights)
    strata = np.zeros(panel.size, np.intp) if sampling.drawn_within is None else sampling.drawn_within
    whole, part = (np.bincount(strata, np.where(own, weights, 0)) for own in (drawn, drawn & items))
    if (part[whole > 0] == 0).any():
        return None
    # In each stratum, the part's items take over the weight of the others.
    factors = whole / np.where(part > 0, part, 1)
    panel = replace(
        panel, sampling=replace(sampling, weights=np.where(items, weights * factors[strata], np.nan))
    )
    if keep_unlabelled and not drawn.all() and panel.scores.keys().isdisjoint(panel.all_humans):
        return _labelled_only_on(panel, items)
    return panel.take(items)


def _labelled_only_on(panel: Panel, items: Mask) -> Panel:
    calls = {name: np.where(items, panel.calls[name], ABSENT).astype(np.int16) for name in panel.humans}
    return panel.with_codes({name: own[0, 0] for name, own in calls.items()}).with_calls(calls)
