"""Checks a criterion's thresholds against its scale."""

from itertools import pairwise

from judgemeter.spec.scale import Scale


def threshold_labels(cuts: int) -> tuple[str, ...]:
    """The labels that `cuts` thresholds make where people give scores too, so that nobody named any."""
    return ("low", "high") if cuts == 1 else tuple(str(step + 1) for step in range(cuts + 1))


def threshold_problem(scale: Scale, cuts: tuple[float, ...]) -> str | None:
    """Why `cuts` cannot turn scores into the labels of `scale`, or None if they can."""
    labels = ", ".join(scale.rising)
    needed = len(scale.rising) - 1
    if needed < 1:
        return f"a threshold needs two labels, and there is only {labels}. Declare both labels."
    if needed > 1 and not scale.ordered:
        return f"a threshold needs two labels or an ordered scale, and {labels} have no order."
    if len(cuts) != needed:
        return (
            f"the {needed + 1} labels ({labels}) need {needed} threshold{'s' * (needed > 1)}, "
            f"not {len(cuts)}. Give one between each label and the next."
        )
    if any(low >= high for low, high in pairwise(cuts)):
        return "thresholds must rise from the first to the last."
    for cut in cuts:
        if scale.range and not scale.in_range(cut):
            return f"the threshold {cut:g} is outside the range, {scale.range[0]:g} to {scale.range[1]:g}."
    return None
