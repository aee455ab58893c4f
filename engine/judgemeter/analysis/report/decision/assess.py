"""Assesses one judge on one criterion, from the figures of its report."""

from dataclasses import replace

import numpy as np

from judgemeter.analysis.panel.panel import ABSENT, Panel
from judgemeter.analysis.panel.reference import labelled, on_another_scale
from judgemeter.analysis.record.pinning import pin_status
from judgemeter.analysis.report.decision.gaps import StandIns, doubt, errors_in_prompt, too_many_missing
from judgemeter.analysis.report.decision.grounds import GROUNDS, Assessment
from judgemeter.analysis.sections.scores.figures import is_reversed, needs_thresholds
from judgemeter.analysis.sections.scores.findings import exact, headline
from judgemeter.analysis.sections.section import Inputs, excludes_zero, is_notable
from judgemeter.analysis.sections.standing import (
    MARGIN,
    Evidence,
    below_floor,
    deciding_figure,
    more_items_needed,
    standing,
)
from judgemeter.results.criterion import Calibration, CriterionReport
from judgemeter.results.record import Record
from judgemeter.results.scores import ScoreCalibration
from judgemeter.results.wording import against, listed, number
from judgemeter_stats import Codes, Estimate
from judgemeter_stats._ceiling import kappa_and_gap

# A judge is far worse than a person if its kappa is this far below theirs, or below the floor.
_FAR = 0.25
# A kappa under this is guessing, for any practical purpose.
_GUESSING = 0.1
# A reason that rests on fewer labelled items than this says so.
_FEW_ITEMS = 30
# Improving the judge is a better next step than labelling over this many more items.
_MOST_LABELS = 3000
_INACCURATE = ("far_below_people", "below_people", "too_few_labels")
_ORDER = "The order of responses sways it, so judge both orders and use --average orders."


def assess(part: CriterionReport, inputs: Inputs, judge: str, record: Record | None) -> Assessment:
    found = _accuracy(part, inputs, judge, record)
    stand_ins = {
        name: GROUNDS[_accuracy(part, inputs, name, None).code].verdict
        for name, own in (part.fallback or {}).items()
        if own.primary == judge and own.took
    }
    if found.code not in ("chance", "score_reversed") and (gaps := too_many_missing(part, judge, stand_ins)):
        return gaps
    verdict = GROUNDS[found.code].verdict
    if (
        found.code in _INACCURATE
        and inputs.settings.average not in ("orders", "both")
        and _swayed_by_order(part, judge)
    ):
        step = f"{found.next_step or GROUNDS[found.code].next_step} {_ORDER}"
        found = replace(found, next_step=step)
    if verdict == "not_known":
        return _as_fallback(part, judge) or found
    if verdict == "use":
        return (
            doubt(part, inputs, judge, stand_ins)
            or (None if record else errors_in_prompt(part, inputs, judge))
            or _with_reservations(found, part, inputs, judge, stand_ins)
        )
    return found


def _accuracy(part: CriterionReport, inputs: Inputs, judge: str, record: Record | None) -> Assessment:
    panel, floor = inputs.panel, inputs.settings.floor
    calibration, scores = (part.calibration or {}).get(judge), (part.scores or {}).get(judge)
    if record:
        kappa = record.judges[judge].kappa[panel.criterion].value or 0
        reason = f"it is unchanged since it passed its calibration of {record.passed} (kappa {number(kappa)})"
        return Assessment("pinned", reason, figure=kappa)
    if scores and needs_thresholds(panel, judge) and (calibration is None or is_reversed(scores)):
        return _of_scores(part, inputs, judge, scores)
    if calibration and calibration.kappa.n:
        found = _of_labels(part, judge, calibration, floor)
        if GROUNDS[found.code].verdict == "use" or not scores:
            return found
        if on_another_scale(panel, judge):
            return replace(found, next_step=f"If its scale is not the people's, add --score {judge}.")
        better = _of_scores(part, inputs, judge, scores) if panel.scale.cuts(judge) else found
        return replace(found, next_step=better.next_step) if better.code == "use_scores" else found
    if (status := pin_status(inputs.dataset, judge)).startswith("stale: "):
        return Assessment("stale", status.removeprefix("stale: "))
    if labelled(panel).any():
        return Assessment("not_calibrated", "it has no verdict to compare with a person's label")
    return Assessment(
        "no_labels", "no person labelled these items, so this report shows agreement, not accuracy"
    )


def _of_labels(part: CriterionReport, judge: str, calibration: Calibration, floor: float) -> Assessment:
    kappa, place = calibration.kappa, standing(part, judge, floor)
    if place == "unknown" or kappa.value is None:
        return Assessment("not_calibrated", f"it cannot be compared with people: {kappa.reason}")
    estimate, bar = deciding_figure(calibration, floor)
    aim, figures = floor, f"kappa {against(kappa.value, floor)}, where {floor:g} is needed"
    if estimate is not kappa:
        aim = kappa.value - (estimate.value or 0)
        figures = f"kappa {number(kappa.value)}; people reach {number(aim)} on the same items"
    if place == "below" and (estimate is not kappa or not below_floor(part, floor)):
        found = _too_weak(part, kappa, aim, figures)
        step = f"People disagree with each other too. {GROUNDS['people_disagree'].next_step}"
        return replace(found, next_step=step) if below_floor(part, floor) else found
    if below_floor(part, floor):
        return _people_disagree(part, floor)
    if place == "undecided":
        return _undecided(part, estimate, bar, figures, kappa)
    how = "well with people" if estimate is kappa else "with people about as well as a person does"
    return Assessment("agrees", f"it agrees {how} ({figures})", figure=kappa.value)


def _of_scores(part: CriterionReport, inputs: Inputs, judge: str, scores: ScoreCalibration) -> Assessment:
    """Scores are held to the kappa of their best threshold, or else their Spearman to the floor."""
    floor = inputs.settings.floor
    name, order, chance = headline(scores)
    if order.value is None or order.low is None or order.high is None:
        return Assessment("not_calibrated", f"its scores cannot be compared with people: {order.reason}")
    figures = f"{name} {number(order.value)}, where {chance:g} is guessing"
    if is_reversed(scores):
        return Assessment("score_reversed", f"its scores run the wrong way round ({figures})")
    if below_floor(part, floor):
        return _people_disagree(part, floor)
    estimate, aim, bar, step = scores.spearman, floor, floor, ""
    if cut := scores.mapped or scores.threshold:
        estimate = cut.kappa
        if part.ceiling and part.ceiling.value is not None:
            aim, bar = part.ceiling.value, part.ceiling.value - MARGIN
        if scores.mapped:
            step = f"Set threshold = [{', '.join(map(exact, scores.mapped.thresholds))}]."
        elif scores.threshold:
            step = f"Set its threshold to {exact(scores.threshold.value)}."
    if estimate.value is None or estimate.low is None or estimate.high is None:
        return Assessment("not_calibrated", f"its scores cannot be compared with people: {estimate.reason}")
    value = against(estimate.value, bar)
    figures = f"kappa {value} at its best threshold" if cut else f"rank correlation {value}"
    figures += f", where {number(bar)} is needed"
    if estimate.high < bar:
        return _too_weak(part, estimate, aim, figures)
    if short := _short_of_ceiling(part, inputs, judge, scores):
        return short
    if estimate.low < bar:
        return _undecided(part, estimate, bar, figures, estimate)
    return Assessment("use_scores", f"its scores follow people well ({figures})", step, estimate.value)


def _short_of_ceiling(
    part: CriterionReport, inputs: Inputs, judge: str, scores: ScoreCalibration
) -> Assessment | None:
    """A threshold's own kappa is with the majority, which is easier to match than one person."""
    if part.ceiling is None or (found := _at_threshold(inputs.agreement_panel, judge, scores)) is None:
        return None
    kappa, gap = found
    if kappa.value is None or gap.value is None:
        return None
    aim = kappa.value - gap.value
    figures = f"kappa {number(kappa.value)} with one person at its best threshold; people reach {number(aim)}"
    place = Evidence(kappa, gap, aim).standing(inputs.settings.floor)
    if place == "below":
        return _too_weak(part, kappa, aim, figures)
    return _undecided(part, gap, -MARGIN, figures, kappa) if place == "undecided" else None


def _at_threshold(panel: Panel, judge: str, scores: ScoreCalibration) -> tuple[Estimate, Estimate] | None:
    """Kappa with one person, and its gap to the ceiling, of the labels that the best threshold would give."""
    values = panel.numbers(judge)
    if scores.mapped or scores.threshold is None or scores.high is None or values is None:
        return None
    ranked = panel.ranked
    items = ~np.isnan(values) & (ranked.human_count > 1)
    if not items.any():
        return None
    codes, high = ranked.human_codes[items], np.isin(ranked.scale.labels, scores.high)
    people = np.where(codes >= 0, high[codes.clip(min=0)], ABSENT).astype(np.int16)
    verdicts = (values[items] >= scores.threshold.value).astype(np.int16)
    options = panel.sampling.keywords(items) | vars(panel.resampling)
    return kappa_and_gap(people, verdicts, labels=Codes(2), weights="none", **options)


def _too_weak(part: CriterionReport, kappa: Estimate, aim: float, figures: str) -> Assessment:
    value = kappa.value or 0
    it = f"on only {part._unit.counted(kappa.n, 'labelled')}, it" if kappa.n < _FEW_ITEMS else "it"
    if kappa.high is not None and kappa.high < -_GUESSING:
        step = "Check whether its labels are the wrong way round. If they are not, replace it."
        return Assessment("chance", f"{it} does worse than guessing ({figures})", step, value)
    if value < _GUESSING:
        return Assessment("chance", f"{it} does little or no better than guessing ({figures})", figure=value)
    if value < aim - _FAR:
        return Assessment(
            "far_below_people", f"{it} agrees far too little with people ({figures})", "", value
        )
    return Assessment("below_people", f"{it} does not agree with people well enough ({figures})", "", value)


def _undecided(
    part: CriterionReport, estimate: Estimate, bar: float, figures: str, quoted: Estimate
) -> Assessment:
    """`estimate` is held to `bar`, and `quoted` is the judge's own figure in `figures`."""
    step = "It is so near the line that more labels may not settle it; improve its prompt."
    if more := more_items_needed(estimate, bar):
        step = f"Have people label about {part._unit.counted(more, 'more')}."
        if more > max(_MOST_LABELS, estimate.n):
            step = f"Improve its prompt, since settling it would take about {more:,} more labels."
    if quoted.low is not None and quoted.high is not None:
        figures += f"; its true figure could be from {number(quoted.low)} to {number(quoted.high)}"
    reason = f"{part._unit.counted(estimate.n, 'labelled')} cannot settle it ({figures})"
    return Assessment("too_few_labels", reason, step, (estimate.value or 0) - bar)


def _people_disagree(part: CriterionReport, floor: float) -> Assessment:
    ceiling = (part.ceiling and part.ceiling.value) or 0
    figures = f"their kappa is {against(ceiling, floor)}, where {floor:g} is needed"
    reason = f"people agree too little with each other to test a judge ({figures})"
    return Assessment("people_disagree", reason, figure=ceiling)


def _swayed_by_order(part: CriterionReport, judge: str) -> bool:
    position = (part.position or {}).get(judge)
    return position is not None and is_notable(position.first_slot_bias)


def _as_fallback(part: CriterionReport, judge: str) -> Assessment | None:
    own = (part.fallback or {}).get(judge)
    if own is None or own.shift is None or not excludes_zero(own.shift):
        return None
    return Assessment("fallback_differs", f"it stands in for {own.primary} but grades differently")


def _with_reservations(
    found: Assessment, part: CriterionReport, inputs: Inputs, judge: str, stand_ins: StandIns
) -> Assessment:
    reason, steps = found.reason, [found.next_step]
    if left := part.raters[judge].outcomes.get("human_review"):
        steps.append(f"Have people label the {part._unit.counted(left)} left to them.")
    if unproven := [name for name, verdict in stand_ins.items() if verdict != "use"]:
        steps.append(f"Check {listed(unproven)} too, which stood in for it on some items.")
    if _swayed_by_order(part, judge):
        steps.append(_ORDER)
    if found.code != "pinned" and pin_status(inputs.dataset, judge).startswith("stale"):
        steps.append("Its calibration record is stale, so pass the gate again with --record.")
    if inputs.dataset.design.sampled == "by_hand":
        steps.append("The labelled items were picked by hand, so confirm this on a random sample.")
    if short := (part.falls_short or {}).get(judge):
        found, reason = replace(found, code="use_in_part"), f"{reason}, but not in {listed(short)}"
        steps.append(f"Have people label the items in {listed(short)}.")
    return replace(found, reason=reason, next_step=" ".join(filter(None, steps)))
