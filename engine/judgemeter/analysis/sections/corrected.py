"""A judge's flag rate or mean score, corrected by people's labels on a sample of the items."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from judgemeter.analysis.panel.panel import Panel
from judgemeter.analysis.sections.raters import clipped
from judgemeter.analysis.sections.score_means import mean_is_of_scores, on_scale_of, people_have_mean
from judgemeter.analysis.sections.section import Inputs, View, best_first
from judgemeter.blocks.cells import MOST_ROWS, cell, plain
from judgemeter.blocks.text import Block, Heading, Paragraph, table
from judgemeter.results.criterion import Corrected, CriterionReport, Finding
from judgemeter.results.wording import Spell, counted, figure, interval, listed, number, percent
from judgemeter.spec.scale import Mask, Numbers
from judgemeter.tables.schema import HARD_ITEMS
from judgemeter_stats import Estimate, corrected_mean, corrected_rate


def compute(inputs: Inputs) -> dict[str, Corrected] | None:
    """Corrects each judge by the method that is valid for `sampled`, and only if `sampled` is stated."""
    panel, sampled = inputs.panel, inputs.dataset.design.sampled
    scale = panel.scale
    if sampled is None:
        return None
    labels = panel.human_count.any() and (scale.flag or scale.has_mean)
    judges = [
        judge
        for judge in panel.all_primaries
        if not panel.about(judge).partial
        and ((labels and judge in panel.codes) or (judge in panel.scores and people_have_mean(panel)))
    ]
    return {judge: correct(panel, judge, sampled) for judge in judges} or None


def correct(panel: Panel, judge: str, sampled: str) -> Corrected:
    """An item's true value is whether most of the people flagged it, or their mean score."""
    if panel.about(judge).role == HARD_ITEMS:
        refused = Estimate(None, None, None, 0, reason="the labelled items are no sample of the hard items")
        return Corrected(method=None, rate=refused, mean=refused)
    codes, people = panel.outcomes(judge), panel.human_codes
    scale, rate, mean = panel.scale, None, None
    notes = []
    if scale.flag and judge in panel.codes and panel.humans:
        items = codes >= 0
        lead = 2 * scale.flags(people).sum(axis=1) - panel.human_count
        truth = np.where(lead == 0, np.nan, lead > 0)[items]
        design = _design(panel, items, truth, sampled)
        rate = corrected_rate(truth, scale.flags(codes)[items], seed=panel.resampling.seed, **design)
        notes += [rate.note] if rate.note else []
        if sampled == "stratified" and rate.method is None and not _knows_strata(design):
            notes.append("Give the field that defines the strata with --stratum, or add `sample_weight`.")
        if ties := int((items & (lead == 0) & (panel.human_count > 0)).sum()):
            notes.append(f"The {counted(ties, 'item')} on which people tied count as unlabelled.")
    of_scores = mean_is_of_scores(panel, judge) and people_have_mean(panel)
    if of_scores and panel.human_mean is not None:
        items = ~np.isnan(panel.scores[judge].values)
        truth, scores = panel.human_mean[items], panel.scores[judge].values[items]
        mean = corrected_mean(truth, on_scale_of(truth, scores), **_design(panel, items, truth, sampled))
        notes.append("The corrected mean is on the people's scale.")
    elif scale.has_mean and judge in panel.codes:
        items, given = scale.applicable(codes), scale.applicable(people)
        raters = given.sum(axis=1)
        totals = np.where(given, scale.scores(people), 0).sum(axis=1)
        truth = (totals / np.where(raters, raters, np.nan))[items]
        mean = corrected_mean(truth, scale.scores(codes)[items], **_design(panel, items, truth, sampled))
    leading = rate or mean
    ends = scale.ends if scale.has_mean and not scale.people_score else (-np.inf, np.inf)
    if scale.range and scale.people_score and panel.human_mean is not None:
        # People's scores may lie outside the judges' range, and then it says nothing of their mean.
        outside = (panel.human_mean < scale.range[0]) | (panel.human_mean > scale.range[1])
        ends = ends if outside.any() else (scale.range[0], scale.range[1])
    return Corrected(
        method=leading.method if leading else None,
        rate=rate.estimate if rate else None,
        mean=clipped(mean.estimate, *ends) if mean else None,
        mean_method=mean.method if mean else None,
        note=" ".join(notes) or None,
    )


def _knows_strata(design: dict[str, Any]) -> bool:
    return design["strata"] is not None or "gold_weight" in design


def _design(panel: Panel, items: Mask, truth: Numbers, sampled: str) -> dict[str, Any]:
    """Weights on all `items` scale them to a population. Weights on labelled ones scale those to `items`."""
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


def findings(part: CriterionReport, inputs: Inputs) -> Iterator[Finding]:
    """Gives the corrected rate with the narrowest interval, or the reason why there is none."""
    rates = {judge: c.rate for judge, c in (part.corrected or {}).items() if c.rate is not None}
    known = {judge: rate for judge, rate in rates.items() if rate.low is not None}
    if known:
        judge = min(known, key=lambda name: (known[name].high or 0) - (known[name].low or 0))
        rater = part.raters[judge]
        own, items = rater.flag_rate, part._unit.plural
        items = items if rater.scored == rater.total else f"the {items} that it scored"
        yield Finding(
            "corrected_rate",
            "note",
            f"{judge} flags {figure(own.value if own else None, percent)} of {items}. Corrected by people's "
            f"labels, the rate is {interval(known[judge], percent)}.",
        )
    elif rates:
        judge = next(iter(rates))
        note = (part.corrected or {})[judge].note or ""
        sentence = f"The flag rate cannot be corrected: {rates[judge].reason}. {note}"
        yield Finding("not_corrected", "caution", sentence.rstrip())
    elif part.flag and any(
        part.raters[j].scored > 2 * c.kappa.n > 0 for j, c in (part.calibration or {}).items()
    ):
        yield Finding(
            "not_corrected",
            "note",
            "People's labels can correct the flag rate, once you say how they were drawn: give --sampled, or "
            "`sampled` under [humans].",
        )


def blocks(part: CriterionReport, view: View) -> Iterator[Block]:
    found = part.corrected
    if not found:
        return
    yield Heading("Corrected by people's labels")
    rows: list[list[str]] = []
    notes: dict[str, list[str]] = {}
    judges = best_first(part, list(found))[: None if view.full else MOST_ROWS]
    for judge in judges:
        c, rater = found[judge], part.raters[judge]
        figures = [(c.rate, c.method, rater.flag_rate), (c.mean, c.mean_method, rater.mean)]
        said = [c.note] if c.note else []
        for estimate, method, own in figures:
            spell: Spell = percent if estimate is c.rate else number
            if estimate is not None and estimate.value is None:
                said.append(f"Refused: {estimate.reason}.")
            elif estimate is not None and own is not None:
                rows.append(
                    [judge, (method or "").replace("_", " "), plain(own.value, spell), cell(estimate, spell)]
                )
        for note in dict.fromkeys(said):
            notes.setdefault(note, []).append(judge)
    if rows:
        yield table(["judge", "method", "as judged", "corrected"], rows, names=2)
    for note, names in notes.items():
        yield Paragraph(note if names == judges else f"{listed(names)}: {note}", "quiet")
