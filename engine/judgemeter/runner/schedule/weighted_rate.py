"""A confidence sequence for a share under design weights, by betting (Waudby-Smith and Ramdas 2024)."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# The stakes that are averaged over, each as a share of the largest that could never lose everything.
_STAKES = 0.9 * 0.5 ** np.arange(10)
_ONE_SIDE = 0.025
_HALVINGS = 16


def weighted_interval(hits: Floats, weights: Floats, population: int, heaviest: float) -> tuple[float, float]:
    """A 95% interval for the weighted share of all `population` items, which holds at every look.

    `hits` (0 or 1) and `weights` are those of the items so far, in the random order in which they were drawn.
    An item without a verdict weighs 0. No item of the population weighs more than `heaviest`.
    """
    if not weights.any():
        return 0.0, 1.0
    if len(hits) == population:
        share = float(np.average(hits, weights=weights))
        return share, share
    weights = weights / heaviest
    return _lowest(hits, weights, population), 1 - _lowest(1 - hits, weights, population)


def _lowest(hits: Floats, weights: Floats, population: int) -> float:
    low, high = 0.0, float(np.average(hits, weights=weights))
    left = population - np.arange(len(hits))
    for _ in range(_HALVINGS):
        share = (low + high) / 2
        # If `share` is right, the gains of all the items sum to 0, which fixes the mean of those left.
        gains = weights * (hits - share)
        expected = (gains - np.cumsum(gains)) / left
        odds = (gains + share) / np.maximum(expected + share, 1e-12)
        wealth = [np.log1p(stake * (odds - 1)).sum() for stake in _STAKES]
        too_low = np.logaddexp.reduce(wealth) > np.log(len(_STAKES) / _ONE_SIDE)
        low, high = (share, high) if too_low else (low, share)
    return low
