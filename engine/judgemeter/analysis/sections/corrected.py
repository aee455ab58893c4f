"""What would the rate, or the mean score, be if people had labelled every item?"""

from typing import Any

import numpy as np

from judgemeter.analysis.panel.panel import Panel
from judgemeter.analysis.sections.raters import clipped
from judgemeter.results.audit import Corrected
from judgemeter.results.wording import counted
from judgemeter.spec.scale import Mask, Numbers
from judgemeter_stats import corrected_mean, corrected_rate


def corrections(panel: Panel, sampled: str | None) -> dict[str, Corrected]:
    """For each judge, by the method that is valid for `sampled`. Nothing without it."""
    scale = panel.scale
    if sampled is None or not panel.human_count.any() or not (scale.flag or scale.has_mean):
        return {}
    return {judge: correct(panel, judge, sampled) for judge in panel.primaries}


def correct(panel: Panel, judge: str, sampled: str) -> Corrected:
    """The truth of an item is whether most of its people flag it, or their mean score."""
    codes, people = panel.codes[judge], panel.human_codes
    scale, rate, mean = panel.scale, None, None
    notes = []
    if scale.flag:
        items = codes >= 0
        lead = 2 * scale.flags(people).sum(axis=1) - panel.human_count
        truth = np.where(lead == 0, np.nan, lead > 0)[items]
        design = _design(panel, items, truth, sampled)
        rate = corrected_rate(truth, scale.flags(codes)[items], seed=panel.resampling.seed, **design)
        notes += [rate.note] if rate.note else []
        if sampled == "stratified" and rate.method is None and not _knows_strata(design):
            notes.append("Name the field that they were drawn within with --stratum, or add `sample_weight`.")
        if ties := int((items & (lead == 0) & (panel.human_count > 0)).sum()):
            notes.append(f"The {counted(ties, 'item')} on which people tied count as unlabelled.")
    if scale.has_mean:
        items, given = scale.applicable(codes), scale.applicable(people)
        raters = given.sum(axis=1)
        totals = np.where(given, scale.scores(people), 0).sum(axis=1)
        truth = (totals / np.where(raters, raters, np.nan))[items]
        mean = corrected_mean(truth, scale.scores(codes)[items], **_design(panel, items, truth, sampled))
    leading = rate or mean
    return Corrected(
        method=leading.method if leading else None,
        rate=rate.estimate if rate else None,
        mean=clipped(mean.estimate, *scale.ends) if mean else None,
        mean_method=mean.method if mean else None,
        note=" ".join(notes) or None,
    )


def _knows_strata(design: dict[str, Any]) -> bool:
    return design["strata"] is not None or "gold_weight" in design


def _design(panel: Panel, items: Mask, truth: Numbers, sampled: str) -> dict[str, Any]:
    """Weights on all `items` tie them to a population; weights on the labelled alone tie those to `items`."""
    sampling = panel.sampling
    design = sampling.keywords(items)
    if design["strata"] is None and sampling.strata is not None:
        design["strata"] = sampling.strata[items]
    labelled = np.flatnonzero(items)[~np.isnan(truth)]
    gold = sampling.weights_of(labelled)
    if design["sample_weight"] is None and gold is not None and sampling.weights is not None:
        design["gold_weight"] = sampling.weights[items]
        # Unequal weights are a record of how the sample was drawn, whatever `sampled` says.
        if sampled == "random" and np.ptp(gold) > 0:
            sampled = "stratified"
    return design | {"sampled": sampled}
