"""Dawid and Skene's model, which estimates each rater's error rates without true labels."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ._arrays import Array, Column, Matrix, label_counts, labels_per_item
from ._checks import check_count, check_size
from ._design import Options
from ._estimate import StatsError
from ._resample import Patterns
from ._scale import Labels, encode


@dataclass(frozen=True)
class DawidSkene:
    """The fitted model. Labels are in the order of `labels`.

    Attributes:
        prevalence: Each label's share of the true labels.
        confusion: `confusion[rater][true][given]`, a probability.
        posterior: Items by labels: the chance of each being the true one. An unlabelled item gets the
            prevalence.
    """

    labels: tuple[Any, ...]
    n: int
    prevalence: tuple[float, ...]
    confusion: list[list[list[float]]]
    log_likelihood: float
    converged: bool
    posterior: Array = field(repr=False, compare=False)


def dawid_skene(
    ratings: Matrix,
    *,
    labels: Labels = None,
    sample_weight: Column = None,
    smoothing: float = 0.01,
    max_iterations: int = 1000,
) -> DawidSkene:
    """Dawid and Skene's (1979) model of items by raters, fitted by EM from the vote shares.

    It assumes that raters err independently. Language models share errors, so it overstates their accuracy
    and does not replace human labels.

    Args:
        smoothing: A pseudo-count in each cell of each confusion table.

    Raises:
        StatsError: With fewer than three raters, whose errors cannot be told apart.
    """
    check_size("smoothing", smoothing)
    scale, (codes,) = encode(labels, ratings=(ratings, 2))
    keep, design = Options(sample_weight=sample_weight).select(labels_per_item(codes) > 0)
    if (raters := int((codes[keep] >= 0).any(axis=0).sum())) < 3:
        raise StatsError(f"Dawid-Skene needs labels from three raters or more, and found {raters}.")
    patterns = Patterns.of(*codes[keep].T)
    mass, counts = patterns.mass(design), label_counts(patterns.rows, scale.size)
    truth = (counts / counts.sum(axis=1, keepdims=True)).T
    given = np.ascontiguousarray(patterns.rows.T % (scale.size + 1))  # missing becomes the last column
    likelihood, converged = -np.inf, False
    for _ in range(check_count("max_iterations", max_iterations, 1)):
        prevalence, confusion = _maximise(truth * mass, given, smoothing)
        truth, evidence = _expect(prevalence, confusion, given)
        previous, likelihood = likelihood, float((mass * evidence).sum())
        if converged := abs(likelihood - previous) <= 1e-11 * design.n:
            break
    posterior = np.tile(prevalence, (len(codes), 1))
    posterior[keep] = truth.T[patterns.index]
    shares = tuple(prevalence.tolist())
    return DawidSkene(scale.labels, design.n, shares, confusion.tolist(), likelihood, converged, posterior)


def _maximise(mass: Array, given: Array, smoothing: float) -> tuple[Array, Array]:
    size = len(mass)
    counts = np.array([[np.bincount(rater, row, size + 1)[:size] for row in mass] for rater in given])
    counts += max(smoothing, 1e-200)
    return mass.sum(axis=1) / mass.sum(), counts / counts.sum(axis=2, keepdims=True)


def _expect(prevalence: Array, confusion: Array, given: Array) -> tuple[Array, Array]:
    """Labels by patterns: the chance of each being true. Also each pattern's log-probability."""
    logs = np.pad(np.log(confusion), ((0, 0), (0, 0), (0, 1)))
    joint = np.log(np.maximum(prevalence, 1e-300))[:, None] + np.zeros(given.shape[1])
    for table, rater in zip(logs, given, strict=True):
        joint += table.take(rater, axis=1)
    peak = joint.max(axis=0)
    chances = np.exp(joint - peak)
    total = chances.sum(axis=0)
    return chances / total, peak + np.log(total)
