"""A judge's rate or mean, corrected by people's labels on some of the items.

Every function takes one entry for each judged item, with None or NaN in `human` where nobody labelled it.
Which is valid depends on how the labelled items were drawn; a sample picked by hand supports none.
"""

from dataclasses import dataclass
from math import sqrt

import numpy as np

from ._arrays import Array, Column, as_flags, distinct_rows
from ._design import Design, Options, group_codes
from ._estimate import Estimate, bounded, clipped, unbounded, undefined
from ._means import centred, share
from ._quantiles import z_score
from ._scale import Labels, scores

_DRAWS = 20_000
_NO_LABELS = "no judged item has a person's label"


@dataclass(frozen=True)
class PredictionPowered:
    """The corrected mean, and the weight from 0 to 1 that the judge earned (a mean over strata)."""

    estimate: Estimate
    judge_weight: float | None


@dataclass(frozen=True)
class RoganGladen:
    """The corrected rate and its parts. `unclipped` differs from the estimate if it fell outside 0 to 1."""

    estimate: Estimate
    judge_rate: Estimate
    sensitivity: Estimate
    specificity: Estimate
    unclipped: float | None = None
    standard_error: float | None = None


def post_stratified_rate(
    human: Column,
    judge: Column,
    *,
    strata: Column = None,
    clusters: Column = None,
    confidence: float = 0.95,
    seed: int = 0,
) -> Estimate:
    """The true rate, where labelled items were drawn at random: overall, by the judge's flag or by `strata`.

    People's rate among flagged and among unflagged items is weighted by how many there are of each.
    """
    truth, flags = _flags(human, judge)
    options = Options(clusters=clusters, confidence=confidence, seed=seed)
    keep, design = options.select(~np.isnan(flags))
    truth, side, layer = truth[keep], flags[keep].astype(np.intp), _layers(strata, len(flags), keep)
    if strata is None:
        return _weighted_rate(truth, side, design, options, "flagged, or none that it passed,")
    # A stratum with no label on one side of the judge's flag stays whole.
    cell, example = distinct_rows([layer, side])
    whole = np.isin(layer, layer[example[np.bincount(cell, ~np.isnan(truth)) == 0]])
    return _weighted_rate(truth, distinct_rows([layer, side * ~whole])[0], design, options)


def stratified_rate(
    human: Column, strata: Column, *, clusters: Column = None, confidence: float = 0.95, seed: int = 0
) -> Estimate:
    """The true rate, where labelled items were drawn at random within `strata`. It uses no judge."""
    truth, options = as_flags(human, "human"), Options(clusters=clusters, confidence=confidence, seed=seed)
    keep, design = options.select(np.ones(len(truth), bool))
    return _weighted_rate(truth, _layers(strata, len(truth), keep), design, options)


def rogan_gladen(
    human: Column, judge: Column, *, clusters: Column = None, confidence: float = 0.95, seed: int = 0
) -> RoganGladen:
    """The true rate of the unlabelled items (Rogan and Gladen 1978), where labels were drawn by true class.

    The judge's sensitivity and specificity must carry over. Never use it on items drawn by the judge's flag.
    """
    truth, flags = _flags(human, judge)
    options = Options(clusters=clusters, confidence=confidence, seed=seed)
    keep, design = options.select(~np.isnan(flags))
    truth, flagged = truth[keep], flags[keep] == 1
    parts = ((flagged, np.isnan(truth)), (flagged, truth == 1), (~flagged, truth == 0))
    seen, hits, passes = (share(hit, design, confidence, among) for hit, among in parts)
    n = hits.n + passes.n
    if seen.value is None or hits.value is None or passes.value is None:
        reason = "it takes labelled items of both classes, and judged items without a label"
        return RoganGladen(undefined(reason, n, "population"), seen, hits, passes)
    generator = np.random.default_rng(options.seed)
    q, se, sp = (_share_draws(hit, among, design, generator) for hit, among in parts)
    youden = hits.value + passes.value - 1
    if youden <= 0 or np.quantile(se + sp - 1, options.tail) <= 0:
        reason = "the labels do not show that the judge flags true cases more often than others"
        return RoganGladen(undefined(reason, n, "population"), seen, hits, passes)
    value = (seen.value + passes.value - 1) / youden
    low, high = np.quantile((q + sp - 1) / np.maximum(se + sp - 1, 1e-9), [options.tail, 1 - options.tail])
    terms = ((1, seen.value, seen.n), (value, hits.value, hits.n), (1 - value, passes.value, passes.n))
    error = sqrt(sum(factor**2 * p * (1 - p) / size for factor, p, size in terms)) / youden
    estimate = clipped(bounded(value, low, high, n, "population"), 0, 1)
    return RoganGladen(estimate, seen, hits, passes, value, error)


def ppi_mean(
    human: Column,
    judge: Column,
    *,
    labels: Labels = None,
    strata: Column = None,
    clusters: Column = None,
    tuned: bool = True,
    confidence: float = 0.95,
) -> PredictionPowered:
    """People's mean score by PPI++ (Angelopoulos et al. 2023), where labelled items were drawn at random.

    With `strata`, at random within each (Fisch et al. 2024). Without `tuned`, the judge has full weight.
    The interval is the published normal one: for rare flags use `post_stratified_rate`, which covers better.
    """
    truth, predicted = scores(labels, human=(human, 1), judge=(judge, 1))
    options = Options(clusters=clusters, confidence=confidence)
    keep, design = options.select(~np.isnan(predicted))
    layer, truth, predicted = _layers(strata, len(truth), keep), truth[keep], predicted[keep]
    labelled = ~np.isnan(truth)
    n, sizes = int(labelled.sum()), np.bincount(layer)
    if not n or (np.bincount(layer, labelled) < np.minimum(sizes, 2)).any():
        reason = "fewer than two items have a person's label" + ("" if strata is None else " in some stratum")
        return PredictionPowered(undefined(reason, n, "population"), None)
    value, weight, influence = 0.0, 0.0, np.zeros(design.n)
    for members in np.split(np.argsort(layer, kind="stable"), np.cumsum(sizes)[:-1]):
        part, own, terms = _ppi(truth[members], predicted[members], tuned)
        portion = len(members) / design.n
        value, weight, influence[members] = value + portion * part, weight + portion * own, portion * terms
    margin = z_score(options.tail) * float(np.linalg.norm(design.unit_totals(influence)))
    if margin < 1e-12 * max(1, abs(value)):
        reason = "the labelled scores do not vary, so their error cannot be told"
        return PredictionPowered(unbounded(value, reason, n, "population"), weight)
    return PredictionPowered(bounded(value, value - margin, value + margin, n, "population"), weight)


def _ppi(truth: Array, predicted: Array, tuned: bool) -> tuple[float, float, Array]:
    """One stratum's mean, the judge's weight, and each item's term in the error."""
    labelled = ~np.isnan(truth)
    y, f, others = truth[labelled], predicted[labelled], predicted[~labelled]
    if not len(others):
        return float(y.mean()), 0.0, (y - y.mean()) / len(y)
    weight = 1.0
    if tuned:
        spread = (1 + len(y) / len(others)) * predicted.var(ddof=1)
        weight = float(np.clip(np.mean((y - y.mean()) * f) / spread, 0, 1)) if np.ptp(predicted) else 0.0
    terms = np.empty(len(truth))
    correction, terms[labelled] = centred(y - weight * f, np.ones(len(y)))
    judged, terms[~labelled] = centred(weight * others, np.ones(len(others)))
    return judged + correction, weight, terms


def _flags(human: Column, judge: Column) -> list[Array]:
    return scores(None, human=(as_flags(human, "human"), 1), judge=(as_flags(judge, "judge"), 1))


def _layers(strata: Column, n: int, keep: Array | slice) -> Array:
    """Strata numbered from 0 with no gaps. Items without one form a stratum together."""
    codes = group_codes(strata, "strata", n, keep)
    return np.zeros(n, np.intp)[keep] if codes is None else distinct_rows([codes])[0]


def _weighted_rate(truth: Array, cell: Array, design: Design, options: Options, side: str = "") -> Estimate:
    labelled, hit = ~np.isnan(truth), truth == 1
    n, cell = int(labelled.sum()), distinct_rows([cell])[0]
    sizes, counted = np.bincount(cell), np.bincount(cell, labelled)
    if not n or not counted.all():
        gap = f"no item that the judge {side} has" if side else "some stratum has no item with"
        return undefined(f"{gap} a person's label" if n else _NO_LABELS, n, "population")
    hits, portions = np.bincount(cell, hit), sizes / design.n
    value = float(portions @ (hits / counted))
    # Clusters make every count worth less, by the design effect of the whole estimate.
    rates = (hits / counted)[cell]
    terms = (rates - value) / design.n + labelled * (hit - rates) * (portions / counted)[cell]
    worth, prior = 1 / _design_effect(terms, design), 1 / max(2, len(sizes))
    generator, total, mass = np.random.default_rng(options.seed), np.zeros(_DRAWS), np.zeros(_DRAWS)
    for size, x, m in zip(sizes * worth, hits * worth, counted * worth, strict=True):
        drawn = generator.standard_gamma(size + 0.5, _DRAWS)
        total += drawn * generator.beta(x + prior, m - x + prior, _DRAWS)
        mass += drawn
    low, high = np.quantile(total / mass, [options.tail, 1 - options.tail])
    return clipped(bounded(value, low, high, n, "population"), 0, 1)


def _design_effect(terms: Array, design: Design) -> float:
    alone = float(np.square(terms).sum())
    return max(1.0, float(np.square(design.unit_totals(terms)).sum()) / alone) if alone else 1.0


def _share_draws(hit: Array, among: Array, design: Design, generator: np.random.Generator) -> Array:
    x, n = int((hit & among).sum()), int(among.sum())
    worth = 1 / _design_effect(among * (hit - x / n), design)
    return generator.beta(x * worth + 0.5, (n - x) * worth + 0.5, _DRAWS)
