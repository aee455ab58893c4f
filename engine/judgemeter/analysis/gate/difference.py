"""The `difference` gate: one system's figure less another's, as `rank` gives it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from judgemeter.analysis.gate.bounds import decide
from judgemeter.analysis.gate.doubts import floor_doubts, review_doubts
from judgemeter.analysis.gate.evidence import Evidence
from judgemeter.analysis.gate.metrics import undefined
from judgemeter.analysis.gate.strata import chosen_strata
from judgemeter.analysis.gate.targets import Target
from judgemeter.analysis.panel.coding import build_panels
from judgemeter.analysis.panel.labelled import NoFigure
from judgemeter.analysis.panel.panel import Panel
from judgemeter.analysis.panel.sampling import categories, item_field
from judgemeter.analysis.rank.decision import what_would_decide
from judgemeter.analysis.rank.entries import Entries, by_column, by_source, check_same_judges
from judgemeter.errors import SpecError, did_you_mean
from judgemeter.results.gate import Check
from judgemeter.results.wording import counted, listed
from judgemeter.spec.scale import label_text
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.versions import LabelledOtherText
from judgemeter_stats import Estimate, Ranking


def difference_checks(evidence: Evidence, target: Target, floor: float) -> Iterator[tuple[Check, list[str]]]:
    """A check for each stratum that the gate covers, with the doubts that are particular to it."""
    gate, criterion = target.gate, target.criterion
    names = _system_names(evidence, target)
    datasets = {"": evidence.dataset} if gate.systems else evidence.systems
    found = {name: build_panels(own) if name else evidence.panels for name, own in datasets.items()}
    blank = Check(
        metric=gate.metric,
        judge=target.judge,
        criterion=criterion,
        label=None,
        min=gate.min,
        max=gate.max,
        estimate=undefined(""),
        verdict="undecided",
        reason="",
        against=target.metric.against,
        systems=names,
    )
    if any(criterion not in own for own in found.values()):
        yield _refused(blank, f"A source holds no labels for {criterion}."), []
        return
    panels = {name: own[criterion] for name, own in found.items()}
    doubts = [doubt for own in datasets.values() for doubt in review_doubts(own)]
    doubts += floor_doubts(panels, floor).values()
    first = next(iter(panels.values()))
    for stratum in [None] if gate.stratum is None else chosen_strata(first, gate, evidence.spec.place):
        check = replace(blank, stratum=stratum)
        try:
            parts = {name: _part(panel, target, stratum) for name, panel in panels.items()}
            yield _check(check, target, _entries(datasets, parts, target)), doubts
        except NoFigure as error:
            yield _refused(check, str(error)), doubts


def _system_names(evidence: Evidence, target: Target) -> tuple[str, str]:
    dataset, place = evidence.dataset, evidence.spec.place
    if not (dataset.design.author if target.gate.systems else evidence.systems):
        raise SpecError(
            f'{place}: difference needs two systems. Set items.author and systems = ["new", "old"], '
            "or leave systems out and give --baseline SOURCE."
        )
    first, second = map(label_text, target.gate.systems or evidence.systems)
    if target.gate.systems and (author := dataset.design.author):
        known = categories(item_field(dataset, author, np.arange(len(dataset.items))))[1].to_pylist()
        for name in (name for name in (first, second) if name not in known):
            hint = did_you_mean(name, known) or f" There are: {listed(known, 10)}."
            raise SpecError(f'{place}: a gate matches nothing: no item has the {author} "{name}".{hint}')
    return first, second


def _part(panel: Panel, target: Target, stratum: str | None) -> Panel:
    """The raters and the items that the gate is measured on."""
    judges = [target.judge] if target.judge else panel.all_judges
    panel = panel.only([*(panel.all_humans if target.metric.against == "people" else ()), *judges])
    if stratum is None:
        return panel
    if stratum not in (members := panel.sampling.members()):
        raise NoFigure("The stratum has no items of one of the systems.")
    return panel.take(members[stratum])


def _entries(datasets: Mapping[str, Dataset], panels: Mapping[str, Panel], target: Target) -> Entries:
    if target.metric.against == "judges" and any(p.scale.flag and not p.judges for p in panels.values()):
        raise NoFigure("No judge gives labels, so none has a pass rate. Set a `threshold` for the scores.")
    if target.metric.against == "judges":
        # People's labels are not used, so it does not matter which text they were of.
        datasets = {
            name: replace(own, facts=tuple(f for f in own.facts if not isinstance(f, LabelledOtherText)))
            for name, own in datasets.items()
        }
    if target.gate.systems:
        return by_column(datasets[""], panels[""], datasets[""].design.author or "")
    entries = by_source(datasets, panels)
    if target.metric.against == "judges":
        check_same_judges(datasets, entries)
    return entries


def _refused(check: Check, reason: str) -> Check:
    return replace(check, estimate=undefined(reason), reason=reason)


def _check(check: Check, target: Target, entries: Entries) -> Check:
    if lacking := [name for name in check.systems or () if name not in entries.names]:
        raise NoFigure(f"There are no items of {listed(lacking)}.")
    if entries.unnamed:
        raise NoFigure(
            f"No system is named for {counted(entries.unnamed, 'item')}. Check that the ids match."
        )
    a, b = map(entries.names.index, check.systems or ())
    by_people = target.metric.against == "people"
    ranking = entries.by_people() if by_people else entries.by_judges()
    if ranking is None:
        raise NoFigure("No judge has verdicts on both systems.")
    if few := [entries.names[system] for system in (a, b) if system in ranking.notes]:
        raise NoFigure(
            f"People labelled too few items of {listed(few)}, and a judge's bias differs by system. Label a "
            'random sample of each, or set against = "judges" to trust the judges alone.'
            if by_people
            else f"The judges gave too few verdicts on {listed(few)}."
        )
    estimate = ranking.difference(a, b)
    verdict, reason = decide(estimate, target.gate)
    check = replace(check, estimate=estimate, verdict=verdict, reason=reason)
    if verdict == "undecided":
        return _with_advice(check, ranking, a, b, by_people)
    return check if by_people or verdict == "fail" else _with_missing(check, target, entries, a, b)


def _with_advice(check: Check, ranking: Ranking, a: int, b: int, by_people: bool) -> Check:
    low, high = check.estimate.low or 0, check.estimate.high or 0
    needs = [
        ranking.more_needed(a, b, bar)
        for bar in (check.min, check.max)
        if bar is not None and low <= bar <= high
    ]
    if None in needs or not needs:
        advice = "The figure is so near the bound that no likely number of labels would decide it."
        return replace(check, reason=f"{check.reason} {advice}")
    labels, items = max(filter(None, needs))
    advice = what_would_decide(labels, items) if by_people else what_would_decide(None, labels)
    return replace(check, reason=f"{check.reason} {advice}", more_needed=labels)


def _with_missing(check: Check, target: Target, entries: Entries, a: int, b: int) -> Check:
    """Keep a pass only if it holds with each missing verdict at the end of the scale that hurts most."""
    verdicts = np.array([entries.verdicts[judge] for judge in entries.shared_judges])
    if not np.isnan(verdicts[:, np.isin(entries.systems, (a, b))]).any():
        return check
    ends = entries.ends or (np.nanmin(verdicts), np.nanmax(verdicts))
    for first, second in (ends, ends[::-1]):
        extreme = entries.by_judges(np.where(np.arange(len(entries.names)) == a, first, second))
        estimate: Estimate = extreme.difference(a, b) if extreme else check.estimate
        verdict, why = decide(estimate, target.gate)
        if verdict != "pass":
            reason = f"It clears the bound, but not with missing verdicts counted as wrong. {why}"
            return replace(check, verdict="undecided", reason=reason, missing_as_wrong=estimate)
    return replace(
        check, reason="The whole interval clears the bound, with missing verdicts counted as wrong."
    )
