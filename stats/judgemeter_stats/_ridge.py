"""Predicts people's labels from all judges, by a ridge regression that never sees the item it predicts."""

import numpy as np

from ._arrays import Array

# In units of one labelled item. Leaving the judges out altogether is always a candidate too.
_PENALTIES = (1000.0, 300.0, 100.0, 30.0, 10.0, 3.0, 1.0)


def predictors(judges: Array) -> Array:
    """Standardised columns. A missing verdict becomes the judge's mean, with a column that marks it."""
    known, marks = [], []
    for column in judges.T:
        if (missing := np.isnan(column)).any():
            column = np.where(missing, np.nansum(column) / max((~missing).sum(), 1), column)
            marks.append(missing)
        known.append(column)
    kept = []
    for column in (*known, *marks):
        centred = column - column.mean()
        if (spread := np.sqrt(np.square(centred).mean())) > 1e-9 * (1 + np.abs(centred).max()):
            kept.append(centred / spread)
    return np.array(kept).reshape(len(kept), len(judges)).T


def group_sums(groups: Array, values: Array, count: int) -> Array:
    """The sum of the rows of `values` in each group."""
    sums = np.zeros((count, values.shape[1]))
    for place, column in enumerate(values.T):
        sums[:, place] = np.bincount(groups, column, count)
    return sums


def less_group_means(groups: Array, values: Array, weights: Array) -> Array:
    totals = np.bincount(groups, weights)
    means = group_sums(groups, values * weights[:, None], len(totals)) / totals.clip(min=1e-300)[:, None]
    centred: Array = values - (means if len(totals) == 1 else means[groups])
    return centred


def cross_fitted(columns: Array, truth: Array, weights: Array, groups: Array, units: Array) -> Array:
    """Each item's predicted distance from its group's mean, with slopes that all groups share.

    A labelled item is predicted by the slopes fitted without its unit, so that its error is an honest one.
    Leaving out one unit at a time needs no random folds, so the order of the items does not matter.

    Args:
        columns: Items x predictors, centred within the groups.
        truth: People's values. Only those with a weight above 0 are read.
        weights: Each item's weight in the human sample.
        groups: Each group has an offset of its own.
        units: Each item's cluster.
    """
    rows = np.flatnonzero(weights)
    prediction = np.zeros(len(truth))
    if not columns.shape[1] or len(rows) < 3:
        return prediction
    groups, units = groups[rows], np.unique(units[rows], return_inverse=True)[1]
    weight = weights[rows] * weights[rows].sum() / np.square(weights[rows]).sum()
    centred = less_group_means(groups, np.column_stack([truth[rows], columns[rows]]), weight)
    y, x = centred[:, 0], centred[:, 1:]
    strengths, axes = np.linalg.eigh(x.T @ (x * weight[:, None]))
    x, own = x @ axes, columns[rows] @ axes
    totals = np.bincount(groups, weight)[groups]
    # Leaving an item out also moves its group's mean, which this weight allows for.
    removed = weight * totals / np.maximum(totals - weight, 1e-9 * totals)
    least, best = float(weight @ np.square(y)), None
    for penalty in _PENALTIES:
        curvature = strengths.clip(min=0) + penalty
        slopes = (weight * y) @ x / curvature
        pulls = group_sums(units, x * (removed * (y - x @ slopes))[:, None], units.max() + 1)
        steps = pulls / curvature
        # The unit's leverage along its own step. It is exact for a unit of one item.
        along = np.bincount(units, removed * np.square((x * steps[units]).sum(axis=1)))
        leverage = along / np.maximum((pulls * steps).sum(axis=1), 1e-300)
        held_out = slopes - (steps / (1 - leverage.clip(max=0.99))[:, None])[units]
        error = float(weight @ np.square(y - (x * held_out).sum(axis=1)))
        if error < least * (1 - 1e-9):
            least, best = error, (slopes, held_out)
    if best is not None:
        prediction = np.einsum("ip,p->i", columns, axes @ best[0])
        prediction[rows] = (own * best[1]).sum(axis=1)
    return prediction
