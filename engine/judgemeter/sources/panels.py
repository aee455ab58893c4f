"""Gives a dataset the panels of its runs and of the spec."""

from dataclasses import replace

import pyarrow.compute as pc

from judgemeter.errors import InputError, did_you_mean
from judgemeter.spec.identity.panel_fingerprint import panel_fingerprints
from judgemeter.spec.model import Spec
from judgemeter.spec.panels import later_judges
from judgemeter.tables.cells import listed
from judgemeter.tables.dataset import Dataset, JudgeInfo
from judgemeter.tables.labels.stack import rater_kinds
from judgemeter.tables.roles import panel_info, with_panel_rows
from judgemeter.tables.schema import CONFIDENCE, PANEL
from judgemeter.tables.scores import as_confidence


def with_panels(dataset: Dataset, spec: Spec | None) -> Dataset:
    """A run keeps its own record of a panel. Any other panel of the spec is worked out from its judges."""
    if not (spec and spec.panels) and not any(judge.panel for judge in dataset.judges.values()):
        return dataset
    kinds, judges = rater_kinds(dataset.labels), dict(dataset.judges)
    for name in [*(spec.panels if spec else ()), *(name for name, judge in judges.items() if judge.panel)]:
        if kinds.get(name) == "human":
            raise InputError(f'"{name}" is the name of a person and of a panel. Rename the panel.')
    for name, panel in spec.panels.items() if spec else ():
        if spec is None or judges.get(name, JudgeInfo()).fingerprint:
            continue
        later = later_judges([panel]) if spec.judges else []
        missing = [one for one in panel.judges if kinds.get(one) != "llm" and one not in later]
        if not missing and _has_confidences(dataset, spec, name, needed=name not in kinds):
            from_runs = spec.judges and all(judges.get(one, JudgeInfo()).fingerprint for one in panel.judges)
            judges[name] = panel_info(panel, panel_fingerprints(spec, name) if from_runs else {}, judges)
        elif name in kinds:
            judges[name] = JudgeInfo(role=PANEL)
        elif not spec.judges and len(missing) < len(panel.judges):
            known = [rater for rater, kind in kinds.items() if kind == "llm"]
            hint = did_you_mean(missing[0], known) or f" Choose from {listed(known)}."
            raise InputError(f'{spec.place}: panels.{name}: the labels have no judge "{missing[0]}".{hint}')
    return with_panel_rows(replace(dataset, judges=judges))


def _has_confidences(dataset: Dataset, spec: Spec, name: str, *, needed: bool) -> bool:
    labels, panel = dataset.labels, spec.panels[name]
    for judge, threshold in zip(panel.judges, panel.min_confidence or (), strict=False):
        own = labels.filter(pc.and_(pc.equal(labels["rater"], judge), pc.equal(labels["outcome"], "ok")))
        sure = as_confidence(own[CONFIDENCE]) if CONFIDENCE in own.column_names else None
        if threshold and len(own) and (sure is None or sure.type != "double" or sure.null_count == len(own)):
            if not needed:
                return False
            raise InputError(
                f"{spec.place}: the cascade {name} needs to know how sure {judge} is, and its labels do not "
                "say. Add a column `confidence` with numbers from 0 to 1, or run the spec."
            )
    return True
