"""What did each rater say, and on how many items did it say nothing?"""

from dataclasses import replace

import numpy as np

from judgemeter.analysis.panel.panel import ABSENT, NO_VERDICT, NOT_ASKED, Panel
from judgemeter.results.agreement import Rater
from judgemeter.spec.scale import LabelCodes
from judgemeter_stats import Estimate


def describe_raters(panel: Panel) -> dict[str, Rater]:
    return {rater: describe_rater(panel, rater) for rater in panel.kinds}


def describe_rater(panel: Panel, rater: str) -> Rater:
    codes, scale, about = panel.codes[rater], panel.scale, panel.about(rater)
    counts = np.bincount(codes[codes >= 0], minlength=len(scale.labels))
    return Rater(
        kind=panel.kinds[rater],
        scored=int(counts.sum()),
        total=int((codes != ABSENT).sum()),
        outcomes=count_outcomes(codes),
        counts=dict(zip(scale.labels, counts.tolist(), strict=True)),
        not_asked=int((codes == NOT_ASKED).sum()) or None,
        flag_rate=flag_rate(panel, rater) if scale.flag else None,
        mean=mean_score(panel, rater) if scale.has_mean else None,
        model=about.model,
        models_served=about.models_served if rater in panel.info else None,
        rubric_version=about.rubric_version,
        fingerprint=about.fingerprint,
        fallback_for=about.fallback_for,
    )


def count_outcomes(codes: LabelCodes) -> dict[str, int]:
    """How many calls had each outcome that occurs."""
    counts = {"ok": int((codes >= 0).sum())}
    without = codes[codes < ABSENT]
    counts |= {outcome: int((without == code).sum()) for outcome, code in NO_VERDICT.items()}
    counts["failed"] += int((without == NOT_ASKED).sum())
    return {outcome: count for outcome, count in counts.items() if count}


def flag_rate(panel: Panel, rater: str) -> Estimate:
    codes = panel.codes[rater]
    return panel.rate(panel.scale.flags(codes), codes >= 0)


def scored_share(panel: Panel, rater: str) -> Estimate:
    """The share of the items put to `rater` that have a verdict."""
    codes = panel.codes[rater]
    return panel.rate(codes >= 0, codes != ABSENT)


def mean_score(panel: Panel, rater: str) -> Estimate:
    """The mean value of the labels, other than one that means "not applicable"."""
    codes = panel.codes[rater]
    estimate = panel.mean(panel.scale.scores(codes), panel.scale.applicable(codes))
    return clipped(estimate, *panel.scale.ends)


def clipped(estimate: Estimate, least: float, most: float) -> Estimate:
    """`estimate` with an interval that ends where the figure must."""
    if estimate.low is None or estimate.high is None:
        return estimate
    return replace(estimate, low=max(estimate.low, least), high=min(estimate.high, most))
