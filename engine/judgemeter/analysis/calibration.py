"""How far do the people agree, and how near does a judge come to them?

With `strict`, a labelled item that was put to the judge and has no verdict counts as wrong.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from judgemeter.analysis.panel import ABSENT, Codes, Panel
from judgemeter.analysis.sampling import Mask
from judgemeter.results.agreement import Calibration
from judgemeter_stats import (
    Estimate,
    JudgeVsHumans,
    human_ceiling,
    judge_kappa,
    judge_vs_humans,
    percent_agreement,
)

# Items with two people's labels carry a judge's kappa alone if there are this many, or half of all.
ENOUGH_DOUBLES = 30


def has_ceiling(panel: Panel) -> bool:
    return bool((panel.human_count > 1).any())


def ceiling(panel: Panel) -> Estimate:
    """Kappa of one person against another, on the items that two or more labelled."""
    items = panel.human_count > 1
    return human_ceiling(_people(panel, items), weights=panel.scale.weights, **panel.options(items))


def human_agreement(panel: Panel) -> float | None:
    """How often one person gives the same label as another."""
    items = panel.human_count > 1
    options: dict[str, Any] = {**panel.options(items), "resamples": 0}
    return percent_agreement(_people(panel, items), **options).value


def kappa(panel: Panel, judge: str, *, strict: bool = False) -> Estimate:
    """Kappa of the judge against one person. It is on the ceiling's items wherever there are enough."""
    verdicts = _verdicts(panel, judge, strict)
    return _kappa(panel, verdicts, _kappa_items(panel, verdicts))


def ceiling_gap(panel: Panel, judge: str, *, strict: bool = False) -> Estimate:
    """The judge's kappa less the ceiling, on the items with its verdict and two people's labels."""
    return _versus(panel, _verdicts(panel, judge, strict)).gap


def recall(panel: Panel, judge: str, label: str, *, strict: bool = False) -> Estimate:
    """Of the items that most people gave `label`, the share that the judge gave it."""
    code = panel.scale.labels.index(label)
    return panel.table(panel.majority, _verdicts_on(panel, judge, code, strict)).recall(code)


def precision(panel: Panel, judge: str, label: str, *, strict: bool = False) -> Estimate:
    """Of the items that the judge gave `label`, the share that most people gave it."""
    code = panel.scale.labels.index(label)
    return panel.table(panel.majority, _verdicts_on(panel, judge, code, strict)).precision(code)


def calibrate(panel: Panel, judge: str) -> Calibration:
    """Every figure of one judge against the people."""
    verdicts = panel.codes[judge]
    labelled = (verdicts >= 0) & (panel.human_count > 0)
    items = _kappa_items(panel, verdicts)
    table = panel.table(panel.majority, verdicts)
    missing = int(_unanswered(panel, judge).sum())
    codes = {label: code for code, label in enumerate(panel.scale.labels)}
    versus = _versus(panel, verdicts) if has_ceiling(panel) else None
    return Calibration(
        # On the same items, the gap's draws have already given the kappa.
        kappa=versus.kappa
        if versus and versus.kappa.n == items.sum() > 0
        else _kappa(panel, verdicts, items),
        recall={label: table.recall(code) for label, code in codes.items()},
        precision={label: table.precision(code) for label, code in codes.items()},
        agreement=table.agreement().value,
        confusion=tuple(map(tuple, table.counts)),
        ties=int((labelled & (panel.majority < 0)).sum()),
        missing=missing,
        ceiling_gap=versus.gap if versus else None,
        kappa_all_labelled=None if (items == labelled).all() else _kappa(panel, verdicts, labelled),
        kappa_missing_as_wrong=kappa(panel, judge, strict=True) if missing else None,
    )


def calibrate_judges(panel: Panel) -> dict[str, Calibration]:
    """Each judge's calibration. A fallback has one only where it was given labelled items."""
    labelled = panel.take(panel.human_count > 0)
    if not labelled.size:
        return {}
    judges = [j for j in panel.judges if j in panel.primaries or (labelled.codes[j] != ABSENT).any()]
    return {judge: calibrate(labelled, judge) for judge in judges}


def _people(panel: Panel, items: Mask) -> Codes:
    """The people's labels of `items`, in at least two columns."""
    people = panel.human_codes[items]
    return np.pad(people, ((0, 0), (0, max(0, 2 - people.shape[1]))), constant_values=ABSENT)


def _kappa_items(panel: Panel, verdicts: Codes) -> Mask:
    labelled = (verdicts >= 0) & (panel.human_count > 0)
    doubles = labelled & (panel.human_count > 1)
    return doubles if doubles.sum() >= min(ENOUGH_DOUBLES, labelled.sum() / 2) else labelled


def _kappa(panel: Panel, verdicts: Codes, items: Mask) -> Estimate:
    people, options = _people(panel, items), panel.options(items)
    estimate = judge_kappa(people, verdicts[items], weights=panel.scale.weights, **options)
    return estimate if estimate.n else replace(estimate, reason="no labelled item has this judge's verdict")


def _versus(panel: Panel, verdicts: Codes) -> JudgeVsHumans:
    items = (verdicts >= 0) & (panel.human_count > 1)
    people, options = _people(panel, items), panel.options(items)
    return judge_vs_humans(people, verdicts[items], weights=panel.scale.weights, **options)


def _unanswered(panel: Panel, judge: str) -> Mask:
    return (panel.codes[judge] < ABSENT) & (panel.human_count > 0)


def _verdicts(panel: Panel, judge: str, strict: bool) -> Codes:
    """The judge's codes; if `strict`, with the label furthest from the people's for each missing verdict."""
    verdicts = panel.codes[judge]
    if not strict:
        return verdicts
    gaps = np.abs(panel.values[:, None] - panel.values)
    distances = {"none": gaps > 0, "linear": gaps, "quadratic": gaps**2}[panel.scale.weights]
    # The last row is what ABSENT picks: no person, so no distance.
    distances = np.vstack([distances, np.zeros(len(gaps))])
    unanswered = _unanswered(panel, judge)
    verdicts = verdicts.copy()
    verdicts[unanswered] = distances[panel.human_codes[unanswered]].sum(axis=1).argmax(axis=1)
    return verdicts


def _verdicts_on(panel: Panel, judge: str, code: int, strict: bool) -> Codes:
    """The judge's codes; if `strict`, each missing verdict is a miss or a false alarm of the label `code`."""
    verdicts = panel.codes[judge]
    if not strict:
        return verdicts
    wrong = np.where(panel.majority == code, (code + 1) % len(panel.values), code)
    return np.where(_unanswered(panel, judge), wrong, verdicts).astype(np.int16)
