"""The published estimators that correct a judge's figure with human labels, in their textbook form."""

from dataclasses import dataclass
from math import sqrt

import numpy as np

from ._arrays import Array, Column, as_floats, same_length
from ._checks import check_count, check_share, check_successes
from ._estimate import Estimate, bounded, clipped, undefined
from ._quantiles import tail_of, z_score

DRAWS = 10_000
# The part of one unseen item that counts toward a bound's own side. 0.5 gives Jeffreys' interval, which
# misses on one side up to 8% of the time when a count is small, and 1 gives Clopper and Pearson's.
_LEAN = 0.9


@dataclass(frozen=True)
class Observed:
    """A share and its effective sample size."""

    share: float
    n: float

    def draw(self, generator: np.random.Generator) -> Array:
        """Two rows of Beta draws of the share: one for a lower bound, and one for an upper bound."""
        shapes = (self.share * self.n + 1 - _LEAN, (1 - self.share) * self.n + 1 - _LEAN, 2 * _LEAN - 1)
        hits, misses, unseen = (generator.standard_gamma(shape, DRAWS) for shape in shapes)
        return np.array([hits, hits + unseen]) / (hits + misses + unseen)

    @property
    def variance(self) -> float:
        return self.share * (1 - self.share) / self.n


@dataclass(frozen=True)
class RoganGladen:
    """`rate` is kept within 0 and 1, and `unclipped` is not. Both are None where the method is refused."""

    rate: Estimate
    unclipped: float | None = None
    standard_error: float | None = None


@dataclass(frozen=True)
class PredictionPowered:
    """The corrected mean, and the weight (lambda) that it gave the judge."""

    mean: Estimate
    judge_weight: float


def from_draws(value: float, draws: Array, n: int, confidence: float) -> Estimate:
    """`draws` has a row for the lower bound and a row for the upper."""
    tail = tail_of(confidence)
    low, high = float(np.quantile(draws[0], tail)), float(np.quantile(draws[1], 1 - tail))
    return clipped(bounded(value, low, high, n), 0, 1)


def rogan_gladen(
    flagged: int, n: int, *, tp: int, fn: int, fp: int, tn: int, confidence: float = 0.95, seed: int = 0
) -> RoganGladen:
    """The true rate from a judge's rate, sensitivity and specificity (Rogan and Gladen 1978).

    Args:
        flagged: How many of `n` items without a human label the judge flagged.
        tp: With `fn`, `fp` and `tn`, the judge's results on the gold set, at any prevalence.
    """
    check_share("confidence", confidence)
    flagged, n = check_successes(flagged, n)
    tp, fn, fp, tn = (check_count(name, x) for name, x in (("tp", tp), ("fn", fn), ("fp", fp), ("tn", tn)))
    parts = (Observed(x / max(size, 1), size) for x, size in ((flagged, n), (tp, tp + fn), (tn, tn + fp)))
    return invert_errors(*parts, n=tp + fn + fp + tn, confidence=confidence, seed=check_count("seed", seed))


def invert_errors(
    rate: Observed, sensitivity: Observed, specificity: Observed, *, n: int, confidence: float, seed: int
) -> RoganGladen:
    if not rate.n:
        return RoganGladen(undefined("no item outside the human sample has the judge's label", n))
    if not (sensitivity.n and specificity.n):
        return RoganGladen(undefined("the human sample needs both flagged and unflagged items", n))
    generator = np.random.default_rng(seed)
    q, se, sp = (part.draw(generator) for part in (rate, sensitivity, specificity))
    skill = sensitivity.share + specificity.share - 1
    if min(skill, np.quantile((se + sp - 1).mean(axis=0), tail_of(confidence))) <= 0:
        return RoganGladen(undefined("the human sample does not show that the judge beats chance", n))
    value = (rate.share + specificity.share - 1) / skill
    variance = rate.variance + value**2 * sensitivity.variance + (1 - value) ** 2 * specificity.variance
    # The rate falls as the sensitivity rises, so each bound takes the sensitivity's other row.
    draws = (q + sp - 1) / np.maximum(se[::-1] + sp - 1, 1e-9)
    estimate = from_draws(value, draws, n, confidence)
    if estimate.low == estimate.high:
        reason = (
            "the judge's rate does not fit its error rates on the human sample, so they do not carry over"
        )
        estimate = undefined(reason, n)
    return RoganGladen(estimate, value, sqrt(variance) / skill)


def ppi_mean(
    human: Column,
    judge: Column,
    unlabelled: Column,
    *,
    judge_weight: float | None = None,
    confidence: float = 0.95,
) -> PredictionPowered:
    """PPI++ (Angelopoulos, Duchi and Zrnic 2023), with the paper's normal interval.

    Args:
        human: The human scores of a random sample. `judge` has the judge's scores of the same items.
        unlabelled: The judge's scores of the other items.
        judge_weight: Lambda. Default: the best one. 1 gives classic prediction-powered inference.
    """
    check_share("confidence", confidence)
    y, f, u = as_floats(human, "human"), as_floats(judge, "judge"), as_floats(unlabelled, "unlabelled")
    same_length(human=y, judge=f)
    paired = ~np.isnan(y + f)
    y, f, u = y[paired], f[paired], u[~np.isnan(u)]
    if len(y) < 2 or not len(u):
        return PredictionPowered(
            undefined("PPI needs two items with a human score and one without", len(y)), 0.0
        )
    if judge_weight is None:
        pooled = np.concatenate([f, u])
        spread = (1 + len(y) / len(u)) * pooled.var(ddof=1) if np.ptp(pooled) else np.inf
        judge_weight = float(np.clip(((y - y.mean()) * (f - f.mean())).mean() / spread, 0, 1))
    value = y.mean() + judge_weight * (u.mean() - f.mean())
    variance = (y - judge_weight * f).var() / len(y) + judge_weight**2 * u.var() / len(u)
    margin = z_score(tail_of(confidence)) * sqrt(variance)
    return PredictionPowered(bounded(value, value - margin, value + margin, len(y)), float(judge_weight))
