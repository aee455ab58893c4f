import numpy as np


def noisy(seed, items=200, raters=2, size=4, missing=0.0):
    """Simulated raters who see one score through noise. NaN is missing."""
    rng = np.random.default_rng(seed)
    scores = rng.uniform(0, size - 1, (items, 1)) + rng.normal(0, size / 6, (items, raters))
    return np.where(rng.random(scores.shape) < missing, np.nan, np.clip(np.rint(scores), 0, size - 1))


def figures(estimate):
    return estimate.value, estimate.low, estimate.high


def width(estimate):
    return estimate.high - estimate.low
