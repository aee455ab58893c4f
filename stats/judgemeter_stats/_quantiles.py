"""Distributions. SciPy is imported on first use, since the commonest intervals need none of it."""

from statistics import NormalDist

import numpy as np

from ._arrays import Array

_NORMAL = NormalDist()


def tail_of(confidence: float) -> float:
    return (1 - confidence) / 2


def z_score(tail: float) -> float:
    """The normal deviate that leaves `tail` above it."""
    return -_NORMAL.inv_cdf(tail)


def normal_below(z: float) -> float:
    return _NORMAL.cdf(z)


def t_score(tail: float, df: float) -> float:
    """Student's deviate that leaves `tail` above it."""
    if df >= 30:  # Abramowitz and Stegun 26.7.5; within 1e-6 here at the usual levels
        z = z_score(tail)
        terms = (
            (z**3 + z) / 4,
            (5 * z**5 + 16 * z**3 + 3 * z) / 96,
            (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
            (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
        )
        return z + sum(term / df**power for power, term in enumerate(terms, 1))
    from scipy.special import stdtrit

    return -float(stdtrit(df, tail))


def t_scores(tail: float, df: Array) -> Array:
    """`t_score` of each of `df`. Its series spares importing SciPy where it is exact enough for any tail."""
    if len(df) == 1 and df[0] >= 100:
        return np.array([t_score(tail, float(df[0]))])
    from scipy.special import stdtrit

    return -np.asarray(stdtrit(df, tail))


def beta_quantile(share: float, a: float, b: float) -> float:
    if a <= 0 or b <= 0:
        return 0.0 if a <= 0 else 1.0
    from scipy.special import betaincinv

    return float(betaincinv(a, b, share))
