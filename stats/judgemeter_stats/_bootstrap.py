"""Efron's bootstrap, for comparison with published percentile and BCa intervals."""

from collections.abc import Callable

import numpy as np

from ._arrays import Array
from ._quantiles import normal_below, z_score
from ._units import Units

_DRAWS_AT_ONCE = 2_000_000


def multinomial_totals(units: Units, resamples: int, seed: int) -> Array:
    """Totals by resamples, drawing each group's members with replacement."""
    generator = np.random.default_rng(seed)
    totals = np.zeros((units.features.shape[1], resamples))
    cuts = units.group_ends[:-1]
    for counts, features in zip(np.split(units.shapes, cuts), np.split(units.features, cuts), strict=True):
        members, step = int(counts.sum()), max(1, _DRAWS_AT_ONCE // len(counts))
        for start in range(0, resamples, step):
            drawn = generator.multinomial(members, counts / members, min(step, resamples - start))
            totals[:, start : start + step] += np.einsum("ru,uf->fr", drawn.astype(float), features)
    return totals


def bca_levels(
    statistic: Callable[[Array], Array], units: Units, totals: Array, ordered: Array, tail: float
) -> tuple[float, float]:
    """The quantile levels of Efron's (1987) BCa interval; the percentile ones where it is undefined."""
    value = statistic(totals[:, None])[0]
    below = (np.searchsorted(ordered, value - 1e-12) + np.searchsorted(ordered, value + 1e-12)) / 2
    left_out = statistic(totals[:, None] - units.features.T)
    defined = np.isfinite(left_out)
    if not 0 < below < len(ordered) or not defined.any():
        return tail, 1 - tail
    counts = units.shapes[defined]
    influence = np.average(left_out[defined], weights=counts) - left_out[defined]
    spread = float((counts * influence**2).sum())
    acceleration = float((counts * influence**3).sum()) / (6 * spread**1.5) if spread > 1e-30 else 0.0
    bias = -z_score(float(below) / len(ordered))

    def level(z: float) -> float:
        return normal_below(bias + (bias + z) / max(1e-9, 1 - acceleration * (bias + z)))

    return level(-z_score(tail)), level(z_score(tail))
