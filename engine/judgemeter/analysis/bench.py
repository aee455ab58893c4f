"""Sets each benchmarked judge's agreement with people beside its cost."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from judgemeter.analysis.choose.advice import DEFAULT_MARGIN, advise
from judgemeter.analysis.choose.contest import Contest
from judgemeter.analysis.choose.fair_labels import fair_labels
from judgemeter.analysis.panel.missing import dropped_rows
from judgemeter.analysis.panel.panel import ABSENT
from judgemeter.analysis.report.build import chosen_panels
from judgemeter.analysis.sections import calibration
from judgemeter.analysis.settings import Settings
from judgemeter.results.bench import JudgeBench
from judgemeter.results.choose import Choice
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.labels.stack import stack
from judgemeter_stats import Estimate


def with_agreement(
    judges: dict[str, JudgeBench], verdicts: Dataset, people: Dataset
) -> dict[str, JudgeBench]:
    """Adds each judge's kappa with people, and whether it is on the frontier of cost and kappa."""
    verdicts = replace(verdicts, labels=verdicts.labels.filter(pc.equal(verdicts.labels["outcome"], "ok")))
    if not len(verdicts.labels) or not len(people.labels):
        return judges
    kappas: dict[str, dict[str, Estimate]] = {}
    for criterion, panel in chosen_panels(stack([verdicts, people]), Settings()).items():
        for judge, found in calibration.calibrate_judges(panel).items():
            kappas.setdefault(judge, {})[criterion] = found.kappa
    return _with_frontier({name: replace(judge, kappa=kappas.get(name)) for name, judge in judges.items()})


def advice(judges: dict[str, JudgeBench], verdicts: Dataset, people: Dataset) -> dict[str, Choice]:
    """What `choose` says of the sample. A judge that was stopped before its last call is left out."""
    if not len(verdicts.labels) or not len(people.labels):
        return {}
    costs = {name: j.cost_per_1000_items for name, j in judges.items() if j.cost_per_1000_items is not None}
    choices = {}
    for criterion, whole in chosen_panels(stack([verdicts, people]), Settings()).items():
        if not whole.humans or not whole.judges:
            continue
        panel = whole.take(np.logical_or.reduce([whole.codes[judge] != ABSENT for judge in whole.judges]))
        finished = [judge for judge in panel.judges if not dropped_rows(panel, judge).any()]
        if not finished:
            continue
        fair = fair_labels(panel, finished)
        if (contest := Contest.of(fair.panel, finished)).items.any():
            choices[criterion] = advise(contest, costs, DEFAULT_MARGIN, fair.refusal)
    return choices


def _with_frontier(judges: dict[str, JudgeBench]) -> dict[str, JudgeBench]:
    """With several criteria, the mean of their kappas counts."""
    points = {}
    for name, judge in judges.items():
        values = [kappa.value for kappa in (judge.kappa or {}).values() if kappa.value is not None]
        if values and judge.cost_per_1000_items is not None:
            points[name] = (judge.cost_per_1000_items, float(np.mean(values)))
    for name, (cost, kappa) in points.items():
        beaten = any(c <= cost and k >= kappa and (c, k) != (cost, kappa) for c, k in points.values())
        judges[name] = replace(judges[name], frontier=not beaten)
    return judges
