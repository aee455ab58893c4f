"""Sets each benchmarked judge's agreement with people beside its cost."""

from dataclasses import replace

import numpy as np

from judgemeter.analysis.report.build import chosen_panels
from judgemeter.analysis.sections import calibration
from judgemeter.analysis.settings import Settings
from judgemeter.results.bench import JudgeBench
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.labels.stack import stack
from judgemeter_stats import Estimate


def with_agreement(
    judges: dict[str, JudgeBench], verdicts: Dataset, people: Dataset
) -> dict[str, JudgeBench]:
    """Adds each judge's kappa with people, and whether it is on the frontier of cost and kappa."""
    if not len(verdicts.labels) or not len(people.labels):
        return judges
    kappas: dict[str, dict[str, Estimate]] = {}
    for criterion, panel in chosen_panels(stack([verdicts, people]), Settings()).items():
        for judge, found in calibration.calibrate_judges(panel).items():
            kappas.setdefault(judge, {})[criterion] = found.kappa
    return _with_frontier({name: replace(judge, kappa=kappas.get(name)) for name, judge in judges.items()})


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
