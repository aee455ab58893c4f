"""Reasons to distrust the evidence. Any of them keeps a gate from passing, however good its figure is."""

from collections.abc import Iterator, Mapping

import numpy as np

from judgemeter.analysis.panel.panel import Panel
from judgemeter.analysis.panel.reference import labelled
from judgemeter.analysis.record.pinning import changed_parts, changes_since
from judgemeter.analysis.record.record import ceilings, parse_record
from judgemeter.analysis.sections.policy import policy_report
from judgemeter.results.wording import against, counted, listed
from judgemeter.spec.identity.fingerprint import digest, fingerprints
from judgemeter.spec.identity.wording import wording_of
from judgemeter.spec.model import Spec
from judgemeter.spec.resolved import ResolvedJudge
from judgemeter.tables.dataset import Dataset, JudgeInfo
from judgemeter.tables.facts import ItemsMissing
from judgemeter.tables.versions import MOST_CHANGED, LabelledOtherText


def judge_doubts(spec: Spec, name: str, judge: JudgeInfo) -> Iterator[str]:
    """Doubts that the run was made by the spec's judge. A label file has no fingerprint to check."""
    if judge.fingerprint and spec.judges:
        if name not in spec.judges:
            yield f"The spec has no judge {name}, so the run is of another spec."
        elif judge.fingerprint != digest(parts := fingerprints(spec, name)):
            yield stale_run(name, judge, parts)
        elif (
            (resolved := ResolvedJudge(spec, name)).rubric.wording
            and judge.wording
            and wording_of(resolved) not in (None, judge.wording)
        ):
            yield f"The run is stale: {name} was asked with wording {judge.wording}. Run the spec again."
    if len(judge.models_served) > 1:
        yield (
            f"{name} was served by several models ({listed(judge.models_served)}). "
            "Name one snapshot and run again in a new directory."
        )


def stale_run(name: str, stored: JudgeInfo, parts: dict[str, str]) -> str:
    """Names the parts of a judge or a panel whose fingerprints in the spec differ from the run's."""
    changed = listed(changed_parts(stored.fingerprints, parts)) or "fingerprint"
    return f"The run is stale: the {changed} of {name} changed since. Run the spec again."


def record_doubts(spec: Spec, dataset: Dataset, name: str) -> Iterator[str]:
    """Doubts that the calibration record which the spec names is of this judge as it is now."""
    judge = dataset.judges.get(name)
    if not spec.calibration or dataset.record is None or judge is None or not judge.fingerprint:
        return
    record = parse_record(dataset.record)
    if record is None:
        fault = "cannot be read"
    elif not record.judges.keys() & dataset.judges.keys():
        fault = f"is stale: it is of {listed([*record.judges])}"
    elif name in record.judges and (changes := changes_since(record.judges[name], dataset, name)):
        fault = f"is stale: the {listed(changes, 6)} of {name} changed since {record.passed}"
    else:
        return
    yield (
        f"The calibration record {spec.calibration} {fault}. Calibrate again: pass a gate that holds {name} "
        "against people, such as kappa, with --record."
    )


def review_doubts(dataset: Dataset) -> Iterator[str]:
    policy = policy_report(dataset)
    if policy is not None and policy.human_review:
        why = ", ".join(f"{count:,} {reason}" for reason, count in policy.human_review.items())
        yield (
            f"{counted(sum(policy.human_review.values()), 'item')} went to human review ({why}). "
            "Correct the items' policy id, version and owner, and run again."
        )


def label_doubts(dataset: Dataset, panel: Panel | None) -> Iterator[str]:
    """Where many labels were of another text, those that remain are no longer the sample that was drawn."""
    changed = {item for fact in dataset.facts_of(LabelledOtherText) for item in fact.changed}
    if changed:
        kept = set(panel.item_ids.filter(labelled(panel)).to_pylist()) if panel else set()
        if len(changed - kept) > MOST_CHANGED * len(changed | kept):
            yield LabelledOtherText(tuple(sorted(changed - kept))).summary


def floor_doubts(panels: Mapping[str, Panel], floor: float) -> dict[str, str]:
    """A doubt for each criterion on which the people agree too little for a judge to be measured on it."""
    kappas = {name: ceiling.value for name, ceiling in ceilings(panels).items()}
    return {
        name: f"People agree at kappa {against(kappa, floor)}, below the floor of {floor:g}. "
        "Rewrite the rubric and label again."
        for name, kappa in kappas.items()
        if kappa is not None and kappa < floor
    }


def weight_doubts(dataset: Dataset, panel: Panel, *, uses_strata: bool) -> Iterator[str]:
    """Doubts that a figure has its design weights. Without them, an enriched sample flatters a judge."""
    if dataset.design.sampled == "stratified" and dataset.facts_of(ItemsMissing):
        yield (
            "The sample is stratified, and the items file that may hold its weights is not there. "
            "Restore it, or give it with --items."
        )
    elif dataset.design.sampled == "stratified" and not uses_strata and not _any_weight(panel):
        yield (
            "The sample is stratified and has no design weights, so the figure describes the sample only. "
            "Give each labelled item a sample_weight, as `judgemeter sample` does."
        )
    if bare := panel.sampling.lacking_weights(labelled(panel)):
        yield (
            "The figure is unweighted, because the design weight is missing for "
            f"{counted(bare, 'labelled item')}. Give every labelled item a weight, or leave those out."
        )


def _any_weight(panel: Panel) -> bool:
    weights = panel.sampling.weights
    return weights is not None and not np.isnan(weights[labelled(panel)]).all()
