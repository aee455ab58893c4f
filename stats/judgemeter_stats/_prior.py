"""The prior: pseudo-items that stand for disagreements which a small sample may have missed.

Two raters on up to five labels get two pseudo-items spread over the table. Other cases add these rules,
here and in `_resample`:

- On a longer scale, the pseudo-items take five labels spread over the part in use, so unused ends do not
  swamp real disagreement.
- A pseudo-item weighs as much as a typical item or cluster, and there are two in all, however many strata
  there are. Where one rater's label decides the weights, as in an enriched sample, there are four, each
  weighted as a real item of its cell would be.
- With a long scale, many raters, weights or clusters, the interval also spans the one without pseudo-items,
  since they pull the upper bound down. With clusters, that second interval is widened by the ratio of t to
  z.
- A weighted coefficient of two raters rests on the rare end of the scale. Without design weights or
  clusters, its upper bound also covers the draws that have, in place of the pseudo-items, a quarter of an
  item on each of up to five labels where the raters never agreed. Its lower bound allows for n / (n + 150)
  of one more disagreement.
- Spearman, Kendall, and ordinal alpha beyond 20 labels have exact values, and their resamples use a first-
  order approximation.
"""

from dataclasses import dataclass

import numpy as np

from ._arrays import Array
from ._design import Design

PSEUDO_ITEMS = 2.0
SHORT_SCALE = 5
# Up to this many labels, a sample may well have missed the rare end of a scale that is in use.
_LIKERT_SCALE = 7
_MOST_ANCHORS = 101


@dataclass(frozen=True)
class Prior:
    """Rows of made-up ratings that share `total` pseudo-items equally.

    They pull agreement toward chance, which keeps the lower bound safe but biases the upper. With
    `span_both`, the interval is widened to cover the interval without pseudo-items too.
    """

    rows: Array
    weight: Array | float
    span_both: bool
    total: float = PSEUDO_ITEMS


def anchor_pairs(size: int, rows: Array) -> tuple[Array, Array]:
    """Every ordered pair of the labels that pseudo-items take.

    A short scale uses all its labels. On a long one, pairs from its unused ends would outweigh all the
    real disagreement, so five labels spread over the part in use stand for it. Where only one
    label is in use, all stand, or 101 that are evenly spread.
    """
    anchors = np.arange(size) if size <= _MOST_ANCHORS else _spread(np.arange(size), _MOST_ANCHORS)
    if size > SHORT_SCALE:
        used = np.unique(rows[rows >= 0])
        if len(used) > SHORT_SCALE:
            anchors = _spread(used, SHORT_SCALE)
        elif len(used) > 1:
            anchors = used
    first, second = np.divmod(np.arange(len(anchors) ** 2), len(anchors))
    return anchors[first], anchors[second]


def _spread(labels: Array, count: int) -> Array:
    """The middle label of each of `count` equal parts."""
    return labels.take(((np.arange(count) + 0.5) * len(labels) / count).astype(np.intp))


def unseen_agreements(size: int, rows: Array) -> Array:
    """Of five labels spread over the scale, those on which two raters never agreed, as pairs.

    The unused ends of a longer scale than Likert's are left out, as they would outweigh the real items.
    """
    low, high = (0, size - 1) if size <= _LIKERT_SCALE else (rows.min(), rows.max())
    agreed = set(rows[rows[:, 0] == rows[:, 1], 0].tolist())
    labels = sorted({round(low + (high - low) * i / (SHORT_SCALE - 1)) for i in range(SHORT_SCALE)} - agreed)
    return np.array([labels, labels], np.intp).T


def raters_prior(size: int, rows: Array, raters: int, design: Design) -> Prior:
    """Pseudo-items on which the raters alternate between two labels."""
    first, second = anchor_pairs(size, rows)
    split = np.where(np.arange(raters) % 2, second[:, None], first[:, None])
    return Prior(split, design.typical_unit, span_both=True)


def unseen_weights(a: Array, b: Array, size: int, design: Design) -> Array | None:
    """What an unseen item of each cell would weigh, where one rater's label decides the weights.

    That is how an enriched sample looks: drawn by the judge's label, an unseen miss would be one of the
    heavy items that the judge passed. None where the weights follow neither rater.
    """
    if design.weight is None:
        return None
    by_rater = []
    for codes, shape in ((a, (size, 1)), (b, (1, size))):
        count = np.bincount(codes, minlength=size)
        mean = np.bincount(codes, design.weight, size) / np.maximum(count, 1)
        if np.allclose(mean[codes], design.weight, rtol=1e-6, atol=0):
            weights = np.where(count > 0, mean, design.typical_item)
            by_rater.append(np.broadcast_to(weights.reshape(shape), (size, size)))
    return np.max(by_rater, axis=0) if by_rater else None


def pair_prior(rows: Array, size: int, design: Design, unseen: Array | None) -> Prior:
    """For two raters: Rubin's (1981) Bayesian bootstrap plus two pseudo-items spread over the table."""
    first, second = anchor_pairs(size, rows)
    pairs = np.column_stack([first, second])
    if unseen is None:
        # In these cases the pseudo-items can outweigh the sampling error.
        span_both = size > SHORT_SCALE or design.weight is not None or design.clusters is not None
        return Prior(pairs, design.typical_unit, span_both)
    # Pseudo-items in strata with small weights count for little, so the heaviest needs two of its own.
    weight = unseen[first, second] * design.typical_unit / design.typical_item
    return Prior(pairs, weight, span_both=True, total=2 * PSEUDO_ITEMS)
