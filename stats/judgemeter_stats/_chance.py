"""Chance-corrected agreement, as one minus observed over expected disagreement.

In this form every sum has terms of one sign, so float32 draws lose no digits on lopsided labels.
Shares and margins are arrays of labels by resamples.
"""

import numpy as np

from ._arrays import Array, ratio

ONE_LABEL = "only one label was used, so agreement cannot be told from chance"
NO_PAIRS = "no item has two labels"
TINY = 1e-14
_LONG_SCALE = 32


def mismatch(first: Array, distances: Array, second: Array) -> Array:
    """The summed distance between labels drawn independently from two margins."""
    size = len(distances)
    if size <= _LONG_SCALE:
        # einsum and not matmul: BLAS would start threads of its own for a product this small.
        away = np.einsum("ij,jr->ir", distances.astype(second.dtype), second)
    elif distances.sum() == size * (size - 1):  # unweighted: O(k) in place of O(k**2)
        if second.dtype == np.float32 and second[:, 0].max() < second[:, 0].sum() / 2:
            # No label dominates these draws, so the difference loses no digits.
            apart: Array = first.sum(axis=0) * second.sum(axis=0) - np.einsum("ir,ir->r", first, second)
            return apart
        away = second.sum(axis=0, dtype=float) - second
    elif second.dtype == np.float32 and (values := _on_a_line(distances)) is not None:
        return _squared_gaps(first, values, second)
    else:
        away = distances.astype(second.dtype) @ second
    total: Array = np.einsum("ir,ir->r", first, away)
    return total


def _on_a_line(distances: Array) -> Array | None:
    """The values whose squared gaps are `distances`, if there are any."""
    values = np.sqrt(distances[distances[0].argmax()])
    return values if np.abs(np.square(values[:, None] - values) - distances).max() < 1e-12 else None


def _squared_gaps(first: Array, values: Array, second: Array) -> Array:
    """`mismatch` of draws under quadratic weights, from three moments of each margin, in O(k).

    The values are centred on the first draw's mean, so the one term that is subtracted stays small.
    """
    values = values - np.average(values, weights=second[:, 0])
    powers = (values ** np.arange(3)[:, None]).astype(np.float32)
    b = np.einsum("mi,ir->mr", powers, second)
    a = b if first is second else np.einsum("mi,ir->mr", powers, first)
    total: Array = a[2] * b[0] + a[0] * b[2] - 2 * a[1] * b[1]
    return total


def corrected(observed: Array, expected: Array | float) -> Array:
    return 1 - ratio(observed, expected, TINY)


def kappa(first: Array, second: Array, disagreement: Array, distances: Array) -> Array:
    """Cohen's kappa from a table's two margins and its summed distance."""
    total = first.sum(axis=0)
    return 1 - ratio(disagreement * total, mismatch(first, distances, second), TINY * total * total)


def pooled_mismatch(shares: Array, distances: Array) -> Array:
    """Scott's and Fleiss' expected disagreement: all raters draw from the pooled shares."""
    return mismatch(shares, distances, shares)


def uniform_mismatch(shares: Array, distances: Array) -> float:
    """Brennan and Prediger's (1981) expected disagreement: all declared labels equally likely."""
    return float(distances.mean())


def gwet_mismatch(shares: Array, distances: Array) -> Array:
    """Gwet's (2008) expected disagreement."""
    size = len(distances)
    spread = (shares * (1 - shares)).sum(axis=0)
    return 1 - ratio(float((1 - distances).sum()) * spread, np.full_like(spread, size * (size - 1)))


def pair_distance(counts: Array, distances: Array) -> Array:
    """For each row of label counts, the distance summed over its ordered pairs."""
    if len(distances) <= _LONG_SCALE or (pairs := label_pairs(counts)) is None:
        return mismatch(counts.T, distances, counts.T)
    row, first, second, number = pairs
    return 2.0 * np.bincount(row, number * distances[first, second], len(counts))


def label_pairs(counts: Array) -> tuple[Array, Array, Array, Array] | None:
    """Each two different labels in a row of counts: the row, the labels and the product of their counts.

    None if a row has so many labels that a product of matrices is quicker.
    """
    row, label = np.nonzero(counts != 0)
    most = int(np.bincount(row).max(initial=0))
    if most**2 > 2 * counts.shape[1]:
        return None
    starts = [np.flatnonzero(row[:-step] == row[step:]) for step in range(1, max(most, 2))]
    one, other = np.concatenate(starts), np.concatenate([own + step for step, own in enumerate(starts, 1)])
    amounts = counts[row, label]
    return row[one], label[one], label[other], amounts[one] * amounts[other]


def mean_pair_distance(counts: Array, distances: Array) -> Array:
    """The same as a mean; 0 for a row without a pair."""
    raters = counts.sum(axis=1)
    mean: Array = pair_distance(counts, distances) / np.maximum(raters * (raters - 1), 1)
    return mean
