"""True labels inferred from votes alone (Dawid and Skene 1979)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ._arrays import Array, Matrix, label_counts, labels_per_item
from ._checks import check_size
from ._resample import Patterns
from ._scale import Labels, encode

_MOST_ROUNDS = 2_000


@dataclass(frozen=True)
class DawidSkene:
    """The fitted model. Where none can be fitted, `reason` says why and the figures are None.

    Attributes:
        n: Items with at least one label.
        shares: Each label's inferred true share.
        confusion: Raters by true label by given label; each row adds up to 1.
        posterior: Items by labels: the chance that each is the true one.
        converged: False if the likelihood was still rising after the last round.
    """

    labels: tuple[Any, ...]
    n: int
    shares: Array | None = None
    confusion: Array | None = None
    posterior: Array | None = None
    log_likelihood: float | None = None
    converged: bool = False
    reason: str | None = None


def dawid_skene(ratings: Matrix, *, labels: Labels = None, smoothing: float = 0.01) -> DawidSkene:
    """Fit the model to items by raters. `smoothing` is added to each cell of each rater's table.

    It assumes that raters err independently. Language models share their errors, so it flatters them.
    """
    check_size("smoothing", smoothing)
    scale, (codes,) = encode(labels, ratings=(ratings, 2))
    n, size = int(np.count_nonzero(labels_per_item(codes))), scale.size
    if not (labels_per_item(codes) >= 3).any():
        return DawidSkene(scale.labels, n, reason="it takes items with labels from three or more raters")
    patterns = Patterns.of(*codes.T)
    votes = label_counts(patterns.rows, size)
    if np.count_nonzero(votes.any(axis=0)) < 2:
        return DawidSkene(scale.labels, n, reason="only one label was used")
    from scipy.sparse import csr_array

    row, rater = np.nonzero(patterns.rows >= 0)
    given = csr_array(
        (np.ones(len(row)), (row, rater * size + patterns.rows[row, rater])),
        (len(votes), codes.shape[1] * size),
    )
    counts = patterns.counts * votes.any(axis=1)
    posterior, likelihood, converged = votes / np.maximum(votes.sum(axis=1, keepdims=True), 1), -np.inf, False
    for _ in range(_MOST_ROUNDS):
        mass = posterior * counts[:, None]
        shares = mass.sum(axis=0) / n
        tables = (given.T @ mass).reshape(-1, size, size) + max(smoothing, 1e-100)  # rater, given, true
        tables /= tables.sum(axis=1, keepdims=True)
        logs = given @ np.log(tables).reshape(-1, size) + np.log(np.maximum(shares, 1e-300))
        peak = logs.max(axis=1, keepdims=True)
        posterior = np.exp(logs - peak)
        totals = posterior.sum(axis=1, keepdims=True)
        posterior /= totals
        previous, likelihood = likelihood, float((counts * (peak + np.log(totals))[:, 0]).sum())
        if converged := abs(likelihood - previous) < 1e-10 * n:
            break
    confusion = tables.transpose(0, 2, 1)
    return DawidSkene(scale.labels, n, shares, confusion, posterior[patterns.index], likelihood, converged)
