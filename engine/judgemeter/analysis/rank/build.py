"""Ranks the systems on each criterion."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Literal

import numpy as np

from judgemeter.analysis.panel.coding import build_panels, choose
from judgemeter.analysis.panel.labelled import NoFigure
from judgemeter.analysis.panel.panel import Panel
from judgemeter.analysis.rank.decision import FEW_LABELS, decision
from judgemeter.analysis.rank.entries import (
    Entries,
    NoDirection,
    by_column,
    by_source,
    by_votes,
    check_same_judges,
)
from judgemeter.analysis.report.cautions import panel_warnings
from judgemeter.errors import InputError
from judgemeter.results.notice import Notice
from judgemeter.results.rank import CriterionRanking, Difference, RankedSystem, RankResult
from judgemeter.results.wording import counted, listed
from judgemeter.tables.dataset import Dataset
from judgemeter_stats import Estimate, Ranking

# The report's other warnings are about figures that drop items or weights, which ranking never does.
_REPORT_WARNINGS = {"not_asked", "labelled_not_judged", "few_clusters"}
_NO_JUDGE = Estimate(None, None, None, 0, reason="no judge answered on this scale for every system")


@dataclass(frozen=True)
class RankSettings:
    """With neither `by` nor `versus`, each dataset is a system."""

    by: str | None = None
    # The two columns of systems, each with the labels by which it wins.
    versus: Mapping[str, Sequence[str]] = field(default_factory=dict)
    criteria: Sequence[str] = ()
    raters: Sequence[str] = ()
    # The criteria on which a lower mean is better.
    lower_is_better: Collection[str] = ()
    # Whether --lower-is-better was given.
    asked_lower: bool = False


def build_ranking(datasets: Mapping[str, Dataset], settings: RankSettings) -> RankResult:
    panels = {name: build_panels(dataset) for name, dataset in datasets.items()}
    known = [*dict.fromkeys(criterion for own in panels.values() for criterion in own)]
    every = [p for own in panels.values() for p in own.values()]
    people = [*dict.fromkeys(rater for panel in every for rater in panel.all_humans)]
    judges = [*dict.fromkeys(rater for panel in every for rater in panel.all_judges)]
    raters = choose("rater", settings.raters, people + judges)
    raters += people if {*raters}.isdisjoint(people) else []
    chosen = choose("criterion", settings.criteria, known)
    others = tuple(f"{name}: " for name in known if name not in chosen)
    warnings = [
        n for dataset in datasets.values() for n in dataset.warnings if not n.message.startswith(others)
    ]
    criteria, skipped = {}, []
    for criterion in chosen:
        own = {name: found[criterion].only(raters) for name, found in panels.items() if criterion in found}
        try:
            entries = _entries(datasets, own, criterion, settings)
        except NoDirection as error:
            skipped.append(error)
            continue
        high_is_better = _high_is_better(next(iter(own.values())), entries, settings)
        criteria[criterion], notices = _rank(criterion, entries, high_is_better)
        warnings += notices
    if not criteria or (skipped and settings.criteria):
        raise skipped[0] if skipped else InputError("The sources hold no labels to rank by.")
    if settings.asked_lower and all(part.figure != "mean" for part in criteria.values()):
        message = "--lower-is-better was not used, since the flag or --versus already says what is better."
        warnings.append(Notice("direction_unused", message))
    warnings += [Notice("not_ranked", str(error)) for error in skipped]
    for found in panels.values():
        ranked = {criterion: found[criterion].only(raters) for criterion in criteria}
        warnings += [notice for notice in panel_warnings(ranked, None) if notice.code in _REPORT_WARNINGS]
    return RankResult(warnings=tuple(dict.fromkeys(warnings)), criteria=criteria)


def _entries(
    datasets: Mapping[str, Dataset], panels: Mapping[str, Panel], criterion: str, settings: RankSettings
) -> Entries:
    if lacking := [name for name in datasets if name not in panels]:
        raise NoDirection(
            f"There are no labels for {criterion} in {listed(lacking)}. Give it one name in all."
        )
    name = next(iter(panels))
    if settings.versus:
        return by_votes(datasets[name], panels[name], settings.versus)
    if settings.by:
        return by_column(datasets[name], panels[name], settings.by)
    entries = by_source(datasets, panels)
    if not entries.has_people:
        check_same_judges(datasets, entries)
    return entries


def _high_is_better(panel: Panel, entries: Entries, settings: RankSettings) -> bool:
    """Only a mean can run the other way. It does so unasked where high scores stand for a flagged label."""
    flagged = bool(panel.scale.flag) and panel.scale.high_label in panel.scale.flag
    return entries.figure != "mean" or not (flagged or panel.criterion in settings.lower_is_better)


def _rank(criterion: str, entries: Entries, high_is_better: bool) -> tuple[CriterionRanking, list[Notice]]:
    alone = entries.by_judges()
    ranking = entries.by_people() if entries.has_people else alone
    if ranking is None:
        raise NoFigure(
            f"{criterion}: people labelled no item, and no judge has verdicts on every system. Run one judge "
            "on all of them, or add people's labels."
        )
    evidence: Literal["corrected", "people", "judges"] = "judges"
    if entries.has_people:
        evidence = "corrected" if entries.predictors and np.isnan(entries.people).any() else "people"
    names, sign = entries.names, 1 if high_is_better else -1
    better = ranking.higher if high_is_better else ranking.higher.T
    estimates = [ranking.estimate(system) for system in range(len(names))]
    order = sorted(
        range(len(names)),
        key=lambda s: (estimates[s].value is None, -sign * round(estimates[s].value or 0, 10), names[s]),
    )
    systems = {
        names[s]: RankedSystem(
            estimate=estimates[s],
            judges_alone=alone.estimate(s) if alone else _NO_JUDGE,
            labelled=estimates[s].n if entries.has_people else 0,
            rank=(1 + int(better[:, s].sum()), len(names) - int(better[s].sum())),
        )
        for s in order
    }
    differences = []
    for (place, a), (later, b) in combinations(enumerate(order), 2):
        more = ranking.more_needed(a, b) if later == place + 1 and not better[a, b] else None
        labels, items = more or (None, None)
        differences.append(
            Difference(
                a=names[a],
                b=names[b],
                estimate=ranking.difference(a, b),
                verdict="better" if better[a, b] else "worse" if better[b, a] else "undecided",
                judges_alone=alone.difference(a, b) if alone else _NO_JUDGE,
                more_labels=labels if entries.has_people else None,
                more_items=(items if entries.has_people else labels) or None,
            )
        )
    part = CriterionRanking(
        figure=entries.figure,
        high_is_better=high_is_better,
        evidence=evidence,
        judges=tuple(dict.fromkeys(judge for judge, _ in entries.predictors if judge)),
        systems=systems,
        differences=tuple(differences),
    )
    return replace(part, message=decision(criterion, part)), [*_warnings(criterion, entries, ranking, part)]


def _warnings(criterion: str, entries: Entries, ranking: Ranking, part: CriterionRanking) -> Iterator[Notice]:
    for system, note in ranking.notes.items():
        name = entries.names[system]
        if part.systems[name].estimate.value is None:
            yield Notice("system_unlabelled", f"{criterion}: {name} has no figure, because {note}.")
        else:
            yield Notice(
                "strength_unbounded",
                f"{criterion}: the votes bound the strength of {name} on one side only, because {note}. It "
                "is kept finite by one tied vote for each system.",
            )
    if few := [name for name, own in part.systems.items() if 1 < own.labelled < FEW_LABELS]:
        message = (
            f"People labelled fewer than {FEW_LABELS} items of {listed(few)}, so the intervals are rough."
        )
        yield Notice("few_labels", message)
    if entries.unnamed:
        message = f"Left out {counted(entries.unnamed, 'item')} without a system. Check that the ids match."
        yield Notice("system_missing", message)
    lost = {judge: int(np.isnan(own).sum()) for judge, own in entries.verdicts.items()}
    if counts := [f"{judge} {count:,}" for judge, count in lost.items() if count]:
        kept = " They stay in the corrected figures." * (part.evidence == "corrected")
        yield Notice(
            "missing_verdicts",
            f"{criterion}: the judges' figures leave out items without a verdict ({listed(counts)}).{kept}",
        )
