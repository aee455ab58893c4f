"""A judge's card: the facts to quote beside its score."""

from collections.abc import Iterator
from functools import partial

from judgemeter.analysis.panel.panel import Panel
from judgemeter.analysis.panel.reference import labelled as with_people
from judgemeter.analysis.panel.reference import shares_no_scale
from judgemeter.analysis.record.pinning import pin_status
from judgemeter.analysis.sections.section import FEW, View, detailed_judges
from judgemeter.analysis.sections.standing import below_floor, standing
from judgemeter.blocks.text import Block, Fields, Heading
from judgemeter.results.criterion import Card, CriterionReport, Rater
from judgemeter.results.record import Record
from judgemeter.results.wording import (
    Spell,
    against,
    counted,
    interval,
    listed,
    number,
    percent,
    points,
    with_n,
)
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.schema import HARD_ITEMS
from judgemeter_stats import Estimate

_SAMPLED = {
    "random": "drawn at random",
    "stratified": "drawn at random within strata",
    "by_human_label": "drawn by their human label",
    "by_hand": "picked by hand",
    None: "sampling not stated",
}
_READINGS = {
    "level": "The judge agrees with people on items like these, so read its score as one person's score.",
    "below": "The judge is less accurate than a person, so part of the score is the judge's own error.",
    "undecided": "There are too few human labels to check the judge, so treat the score as provisional.",
    "unknown": "This score has not been checked against human labels, so it is only the judge's opinion.",
}
_PINNED = "The judge passed its calibration of {day}, which holds as far as these items are like those."
_UNCUT = "The mean is on the judge's own scale. Its AUC or correlation says how well it orders the items."
_HARD = "The judge saw mostly hard items, so its score says little of the rest. Quote the cascade's."
_APART = "does not apply: its numbers are not on the people's scale"
_PEOPLE_DISAGREE = "People do not agree on this rubric, so no score under it should be relied on yet."


def make_card(
    dataset: Dataset, panel: Panel, part: CriterionReport, judge: str, floor: float, record: Record | None
) -> Card:
    rater, calibration = part.raters[judge], (part.calibration or {}).get(judge)
    lines = {"Score": _score(part, rater)}
    if corrected := (part.corrected or {}).get(judge):
        estimate = corrected.rate or corrected.mean
        if estimate is not None and estimate.value is not None:
            text = interval(estimate, percent) if corrected.rate else interval(estimate)
            method = (corrected.method or "").replace("_", " ")
            lines["Corrected"] = f"{text} by people's labels ({method})"
    lines["Judge-human kappa"] = "not measured: no human labels"
    if calibration:
        lines["Judge-human kappa"] = _kappa(calibration.kappa, part.weights, number)
    apart = shares_no_scale(dataset, panel, judge)
    scores = (part.scores or {}).get(judge) if apart or judge in panel.scores else None
    if apart or (judge in panel.uncut and with_people(panel).any()):
        lines["Judge-human kappa"] = _APART if apart else "not measured: its scores have no threshold"
    if scores:
        name, figure = ("Spearman", scores.spearman) if scores.auc.value is None else ("AUC", scores.auc)
        lines[f"Judge-human {name}"] = with_n(figure)
    if cuts := panel.scale.cuts(judge) if judge in panel.scores else ():
        lines["Threshold"] = (
            f"{', '.join(f'{cut:g}' for cut in cuts)}; the highest scores are {panel.scale.high_label}"
        )
    lines["Human-human kappa"] = "not measured: no item has two people's labels"
    if not panel.humans and panel.all_humans:
        lines["Human-human kappa"] = "not measured: people give scores"
    if part.ceiling:
        lines["Human-human kappa"] = _kappa(part.ceiling, part.weights, partial(against, bar=floor))
    lines["Judge"] = _identity(dataset, judge, rater)
    lines["Position bias"] = _position(part, judge)
    lines["Sample"] = _sample(dataset, panel)
    if rater.role == HARD_ITEMS and not below_floor(part, floor):
        return Card(lines, _HARD)
    if record:
        return _pinned_card(lines, record, panel, part, judge)
    if scores and (apart or judge in panel.uncut) and not below_floor(part, floor):
        return Card(lines, _UNCUT)
    return Card(
        lines, _PEOPLE_DISAGREE if below_floor(part, floor) else _READINGS[standing(part, judge, floor)]
    )


def _pinned_card(
    lines: dict[str, str], record: Record, panel: Panel, part: CriterionReport, judge: str
) -> Card:
    """Where people labelled none of these items, the figures against people come from the record."""
    pinned, name, source = record.judges[judge], panel.criterion, f"the calibration of {record.passed}"
    lines["Judge-human kappa"] = f"{with_n(pinned.kappa[name])}; from {source}"
    if name in record.ceiling and not part.ceiling:
        lines["Human-human kappa"] = f"{with_n(record.ceiling[name])}; from {source}"
    if not panel.human_count.any():
        lines["Sample"] = f"{counted(panel.size, 'item')}; people's labels are those of {source}"
    return Card(lines, _PINNED.format(day=record.passed))


def _kappa(kappa: Estimate, weights: str, spell: Spell) -> str:
    named = f"; kappa weights: {weights}"
    return with_n(kappa, spell) + ("" if kappa.value is None else named)


def _score(part: CriterionReport, rater: Rater) -> str:
    scored = f"{rater.scored:,} of {rater.total:,} scored"
    scored += f", {rater.not_asked:,} not asked yet" if rater.not_asked else ""
    scored += "; hard items only, and any that people labelled" if rater.role == HARD_ITEMS else ""
    if not rater.scored:
        return f"none; {scored}"
    figures = []
    if rater.flag_rate is not None:
        figures.append(f"{interval(rater.flag_rate, percent)} flagged {listed(part.flag, 6, 'or')}")
    if rater.mean is not None:
        figures.append(f"mean {interval(rater.mean)}")
    if not figures:
        commonest = sorted(rater.counts.items(), key=lambda entry: -entry[1])[:3]
        figures = [f"{percent(count / rater.scored)} {label}" for label, count in commonest if count]
    weighted = any(e is not None and e.basis == "population" for e in (rater.flag_rate, rater.mean))
    return f"{', '.join(figures)}{', weighted to the population' if weighted else ''}; {scored}"


def _identity(dataset: Dataset, judge: str, rater: Rater) -> str:
    if judge not in dataset.judges:
        return "model and prompt version not recorded; not pinned"
    about = dataset.judges[judge]
    if about.is_panel:
        kind = "a cascade" if about.panel and about.panel.min_confidence else "a panel"
        members = listed(about.panel.judges) if about.panel else "judges"
        return f"{kind} of {members}; {pin_status(dataset, judge)}"
    model = rater.model or "a function"
    if rater.models_served and rater.models_served != (rater.model,):
        model += f" (served as {listed(rater.models_served)})"
    prompt = f"prompt {rater.rubric_version}" if rater.rubric_version else "prompt without a version"
    return f"{model}, {prompt}; {pin_status(dataset, judge)}"


def _position(part: CriterionReport, judge: str) -> str:
    position = (part.position or {}).get(judge)
    if position is None:
        return "not measured: one order only"
    text = f"flip rate {with_n(position.flip_rate, percent)}"
    if position.first_slot_bias.value is not None:
        text += f"; first slot {interval(position.first_slot_bias, points)} points"
    return text


def _sample(dataset: Dataset, panel: Panel) -> str:
    size = dataset.unit_of(panel.criterion).counted(panel.size)
    labelled = with_people(panel)
    if not labelled.any():
        return f"{size}, none labelled by people"
    weighted = panel.sampling.weights_of(labelled) is not None
    sampled = dataset.design.sampled or ("stratified" if weighted else None)
    text = f"{labelled.sum():,} of {size} labelled by people, {_SAMPLED[sampled]}"
    if weighted:
        text += ", with design weights"
    return f"{text}, clustered by {dataset.design.cluster}" if dataset.design.cluster else text


def blocks(part: CriterionReport, view: View) -> Iterator[Block]:
    """Lines that are the same on every card are shown once, after the cards."""
    cards = part.cards or {}
    shown = {judge: cards[judge] for judge in detailed_judges(part, list(cards), view.full)}
    if not shown or (len(shown) < len(cards) and not part.calibration):
        return
    note = f"the best of {len(cards)} judges; --rater NAME gives another's" if len(shown) < len(cards) else ""
    yield Heading("Card", note, style="cards")
    lines = {judge: {**card.lines, "How to read it": card.reading} for judge, card in shown.items()}
    shared = {}
    if 1 < len(shown) <= FEW:
        first, *others = lines.values()
        alike = (caption for caption in first if all(own.get(caption) == first[caption] for own in others))
        shared = {caption: first[caption] for caption in alike if caption != "Score"}
    room = max(len(caption) for own in lines.values() for caption in own)
    for judge, own in lines.items():
        yield Fields([(c.ljust(room), text) for c, text in own.items() if c not in shared], judge)
    if shared:
        yield Fields([(c.ljust(room), text) for c, text in shared.items()], "For each of them", shared=True)
