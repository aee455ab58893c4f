"""Decides each gate: it passes only if the figure's whole interval clears the bound."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from judgemeter.analysis.compare.buckets import REGRESSES, buckets_of
from judgemeter.analysis.compare.side_by_side import NEW, OLD, versions_of
from judgemeter.analysis.gate.bounds import decide
from judgemeter.analysis.gate.difference import difference_checks
from judgemeter.analysis.gate.doubts import (
    floor_doubts,
    judge_doubts,
    label_doubts,
    record_doubts,
    review_doubts,
    weight_doubts,
)
from judgemeter.analysis.gate.evidence import Evidence
from judgemeter.analysis.gate.held_out import held_out_part
from judgemeter.analysis.gate.imputation import MetricInput
from judgemeter.analysis.gate.metrics import undefined
from judgemeter.analysis.gate.missing import with_missing, with_taught_errors
from judgemeter.analysis.gate.panels import (
    bounds_share_left,
    panel_doubts,
    with_role_note,
    without_items_left,
)
from judgemeter.analysis.gate.strata import by_stratum
from judgemeter.analysis.gate.targets import Target, targets
from judgemeter.analysis.panel.panel import ABSENT
from judgemeter.analysis.panel.reference import labelled
from judgemeter.analysis.panel.taught import taught_errors
from judgemeter.analysis.record.pinning import model_warnings
from judgemeter.analysis.report.cautions import panel_warnings, policy_warnings
from judgemeter.analysis.sections import calibration
from judgemeter.analysis.sections.policy import quote_checks
from judgemeter.analysis.sections.standing import more_items_needed
from judgemeter.results.gate import Check, GateResult, Verdict
from judgemeter.results.notice import Notice
from judgemeter.results.wording import counted, listed
from judgemeter.spec.derive import score_name
from judgemeter.tables.dataset import Dataset, JudgeInfo
from judgemeter.tables.facts import Stale
from judgemeter.tables.schema import CHECKLIST_ITEM
from judgemeter.tables.versions import OwnBaseline
from judgemeter_stats import Estimate, proportion

_CORRECTED = ("corrected_rate", "corrected_mean")


def decide_gates(evidence: Evidence, floor: float) -> GateResult:
    dataset = evidence.dataset
    chosen = list(targets(evidence))
    stale = dataset.facts_of(Stale)
    general = [*(fact.reason for fact in stale if fact.judge is None), *review_doubts(dataset)]
    floors = floor_doubts({**evidence.panels, **(evidence.joint or {})}, floor)
    if CHECKLIST_ITEM in dataset.items.column_names:
        # An item's score is no better than people's labels on its entries.
        floors |= {score_name(name): doubt for name, doubt in floors.items()}
    judges = _judge_doubts(evidence)
    calibrated = {
        target.judge for target in chosen if _calibrates(evidence, target) and not _is_own(evidence, target)
    }
    for name, own in judges.items():
        if name not in calibrated:
            own += record_doubts(evidence.spec, dataset, name)
    checks = []
    for target in chosen:
        doubts = list(general)
        if target.metric.about != "people":
            whose = [target.judge] if target.judge else evidence.judges
            doubts += [doubt for name in whose for doubt in judges.get(name, ())]
            doubts += [floors[target.criterion]] if target.criterion in floors else []
        if _may_use_people(target):
            doubts += label_doubts(dataset, evidence.panels.get(target.criterion))
        doubts = list(dict.fromkeys(doubts))
        if target.metric.about == "systems":
            found = difference_checks(evidence, target, floor)
            checks += [
                _doubted(_with_own_note(evidence, target, check), [*dict.fromkeys([*doubts, *own])])
                for check, own in found
            ]
            continue
        strata = by_stratum(_metric_input(evidence, target), target.gate, evidence.spec.place)
        taught = _taught(evidence, target)
        for stratum, part in strata.items():
            for bucket, data in _by_bin(part, target.gate.bins).items():
                check = _check(target, _taken(evidence, target, data), taught)
                check = replace(check, bin=bucket, stratum=stratum)
                if not isinstance(data, str):
                    check = with_role_note(
                        check, data.panel, evidence.spec, against_people=_calibrates(evidence, target)
                    )
                check = _of_one_system(dataset, _with_own_note(evidence, target, check), target)
                checks.append(_doubted(check, [*doubts, *_unweighted(dataset, check, target, data)]))
    verdicts = {check.verdict for check in checks}
    verdict: Verdict = "fail" if "fail" in verdicts else "undecided" if "undecided" in verdicts else "pass"
    warnings = tuple(dict.fromkeys(_warnings(evidence, chosen)))
    return GateResult(verdict=verdict, gates=tuple(checks), warnings=warnings, name=evidence.spec.name)


def _judge_doubts(evidence: Evidence) -> dict[str, list[str]]:
    spec, judges, stale = evidence.spec, evidence.dataset.judges, evidence.dataset.facts_of(Stale)
    doubts = {
        name: [*judge_doubts(spec, name, judge), *(fact.reason for fact in stale if fact.judge == name)]
        for name, judge in judges.items()
        if not judge.is_panel
    }
    return doubts | {
        n: [*panel_doubts(spec, n, judge, doubts)] for n, judge in judges.items() if judge.is_panel
    }


def _taken(evidence: Evidence, target: Target, data: MetricInput | str) -> MetricInput | str:
    """Against people, items that a cascade leaves to them are not errors if a gate limits their share."""
    if (
        isinstance(data, str)
        or not _calibrates(evidence, target)
        or not bounds_share_left(evidence.spec, data.panel, data.judge)
    ):
        return data
    return replace(data, panel=without_items_left(data.panel, data.judge))


def _taught(evidence: Evidence, target: Target) -> set[str]:
    panel = evidence.panels.get(target.criterion)
    return taught_errors(panel, target.judge) if panel and target.judge and _uses_people(target) else set()


def _uses_people(target: Target) -> bool:
    return target.metric.about == "judge" and bool({"people", "doubles"} & set(target.metric.needs))


def _may_use_people(target: Target) -> bool:
    """Without people's labels, `within` would fall back on the trials and could pass on those."""
    falls_back = target.metric.name == "within" and target.gate.against is None
    return _uses_people(target) or target.metric.about == "people" or falls_back


def _is_own(evidence: Evidence, target: Target) -> bool:
    """Whether the gate compares a rater's verdicts with those very verdicts."""
    if not evidence.dataset.facts_of(OwnBaseline):
        return False
    if target.metric.about == "systems":
        return not target.gate.systems
    return "baseline" in target.metric.needs and evidence.counterparts.get(target.judge or "") == target.judge


def _with_own_note(evidence: Evidence, target: Target, check: Check) -> Check:
    """The verdict stands, because CI on a main branch may rightly gate the run that is its own baseline."""
    if not _is_own(evidence, target):
        return check
    note = "The source is its own baseline, so this shows nothing about change."
    return replace(check, reason=f"{check.reason} {note}")


def _calibrates(evidence: Evidence, target: Target) -> bool:
    """Whether the gate holds a judge against people. A corrected rate can pass however poor the judge is."""
    # A gate on scores passes wherever the threshold is, so it cannot vouch for one.
    if "scores" in target.metric.needs and evidence.scales[target.criterion].cuts(target.judge or ""):
        return False
    return _uses_people(target) and target.metric.name not in _CORRECTED


def _unweighted(dataset: Dataset, check: Check, target: Target, data: MetricInput | str) -> Iterator[str]:
    if _uses_people(target) and not isinstance(data, str) and check.estimate.basis == "sample":
        # A corrected rate takes its weights from the sizes of the strata, where some items are unlabelled.
        sized = target.metric.name in _CORRECTED and not labelled(data.panel).all()
        yield from weight_doubts(dataset, data.panel, uses_strata=sized and check.estimate.low is not None)


def _of_one_system(dataset: Dataset, check: Check, target: Target) -> Check:
    """Against a baseline with other content, a figure can neither pass the judge nor fail it."""
    versions = versions_of(dataset)
    if "baseline" not in target.metric.needs or versions is None or not versions.two_systems:
        return check
    reason = f"{versions.summary}, so these are two systems. Judge the baseline's items again."
    return replace(check, verdict="undecided", reason=reason, more_needed=None, missing_as_wrong=None)


def _doubted(check: Check, doubts: Sequence[str]) -> Check:
    """A doubt makes any check but a failure undecided. More labels would not help, so none are asked for."""
    if not doubts:
        return check
    if check.verdict == "fail":
        return replace(check, reason=" ".join([check.reason, *doubts]))
    reason = " ".join(doubts)
    return replace(check, verdict="undecided", reason=reason, more_needed=None, missing_as_wrong=None)


def _check(target: Target, data: MetricInput | str, taught: set[str]) -> Check:
    gate = target.gate
    estimate = undefined(data) if isinstance(data, str) else target.metric.measure(data)
    verdict, reason = decide(estimate, gate)
    check = Check(
        metric=gate.metric,
        judge=target.judge,
        criterion=target.criterion,
        label=target.label,
        min=gate.min,
        max=gate.max,
        estimate=estimate,
        verdict=verdict,
        reason=reason,
        against=target.metric.against,
        held_out=gate.held_out or None,
    )
    if isinstance(data, str) or verdict == "fail" or estimate.low is None:
        return check
    if verdict == "undecided":
        return _with_advice(check, target)
    return with_taught_errors(with_missing(check, target, data), target, data, taught)


def _metric_input(evidence: Evidence, target: Target) -> MetricInput | str:
    """What to measure for the target, or the reason why it cannot be measured."""
    panel, judge, needs = evidence.panels.get(target.criterion), target.judge, target.metric.needs
    if panel is None or (judge is not None and judge not in panel.all_judges):
        return f"the sources hold no labels for {target.criterion}" + (f" from {judge}" if judge else "")
    if judge in panel.uncut and "scores" not in needs:
        return f"{judge} gives scores and no labels; set a `threshold`, or gate on auc, spearman or pearson"
    data = MetricInput(panel, judge or "", target.label, sampled=evidence.dataset.design.sampled)
    if "baseline" in needs:
        panel, old = (evidence.joint or {}).get(target.criterion), evidence.counterparts.get(data.judge)
        if (
            panel is None
            or old is None
            or old + OLD not in (panel.all_judges if "scores" in needs else panel.codes)
        ):
            return f"the baseline holds no labels for {target.criterion} from {judge}"
        data = replace(data, panel=panel, judge=data.judge + NEW, baseline=old + OLD)
    if target.gate.held_out:
        part = held_out_part(
            panel, evidence.spec.place, keep_unlabelled=target.metric.name == "corrected_rate"
        )
        if isinstance(part, str):
            return part
        panel, data = part, replace(data, panel=part)
    if "people" in needs and not (labelled(panel) if "scores" in needs else panel.human_count).any():
        return "no item has a person's label"
    if "doubles" in needs and not calibration.has_ceiling(panel):
        return "no item has two people's labels"
    if "flag" in needs and target.label is not None:
        data = replace(data, panel=replace(panel, scale=replace(panel.scale, flag=(target.label,))))
    return data


def _by_bin(data: MetricInput | str, cuts: Sequence[float]) -> dict[str | None, MetricInput | str]:
    if isinstance(data, str) or not cuts:
        return {None: data}
    # An item that the judge was asked about stays in its bucket without a verdict, to be counted as wrong.
    asked = data.panel.take(data.codes != ABSENT)
    buckets = buckets_of(asked, data.baseline, data.judge, None, cuts, data.sampled)
    if buckets.regresses or not buckets.members:
        return {None: REGRESSES if buckets.members else "no item has both verdicts"}
    panel = asked.with_codes({data.baseline: buckets.baseline})
    return {name: replace(data, panel=panel.take(items)) for name, items in buckets.members.items()}


def _from_file(judge: JudgeInfo) -> bool:
    return judge.fingerprint is None


def _with_advice(check: Check, target: Target) -> Check:
    estimate = check.estimate
    bars = [bar for bar in (check.min, check.max) if bar is not None and _straddles(estimate, bar)]
    needs = [_more_needed(estimate, bar, target.metric.is_share) for bar in bars]
    if None in needs:
        advice = "The figure is so near the bound that no likely number of items would decide it."
        return replace(check, reason=f"{check.reason} {advice}")
    more = max(max(filter(None, needs), default=0), 1)
    unit = target.metric.unit.format(label=check.label)
    unit = unit.replace("items", "item", 1) if more == 1 else unit
    advice = f"About {more:,} more {unit} would decide it, if the figure holds."
    return replace(check, reason=f"{check.reason} {advice}", more_needed=more)


def _straddles(estimate: Estimate, bar: float) -> bool:
    return estimate.low is not None and estimate.high is not None and estimate.low <= bar <= estimate.high


def _more_needed(estimate: Estimate, bar: float, share: bool) -> int | None:
    """How many more items would decide the gate, or None if no likely number would."""
    rough, n, value = more_items_needed(estimate, bar), estimate.n, estimate.value or 0
    if not (share and rough) or replace(proportion(round(value * n), n), basis=estimate.basis) != estimate:
        return rough
    # Near 0 or 1, Wilson's interval narrows faster than the square-root rule says, so search for the count.
    sizes = range(n + 1, n + 2 * rough + 1, max(1, rough // 200))
    return next((m - n for m in sizes if not _straddles(proportion(round(value * m), m), bar)), rough)


def _warnings(evidence: Evidence, chosen: Sequence[Target]) -> Iterator[Notice]:
    dataset = evidence.dataset
    yield from dataset.warnings
    yield from (notice for system in evidence.systems.values() for notice in system.warnings)
    # A difference keeps the items without a verdict, and refuses labels that lack their weights.
    if any(target.metric.about != "systems" for target in chosen):
        yield from panel_warnings(evidence.panels, dataset.design.sampled)
    yield from policy_warnings(None, quote_checks(dataset))
    yield from model_warnings(dataset)
    if evidence.joint is not None and not any("baseline" in target.metric.needs for target in chosen):
        yield Notice("baseline_unused", 'No gate uses the baseline. Add one with metric = "shift".')
    if any(_is_own(evidence, target) for target in chosen):
        yield Notice(
            "own_baseline",
            "The baseline holds the very verdicts that are gated, so no gate against it can detect a change. "
            "Run the spec into a new directory with --out, and give the earlier run as --baseline.",
        )
    yield from _unpaired(evidence)
    panels = evidence.panels.values()
    unknown = [*{judge: None for p in panels for judge in p.primaries if _from_file(p.about(judge))}]
    if evidence.spec.judges and unknown:
        yield Notice(
            "fingerprint_unknown",
            f"A label file has no fingerprint, so nothing shows that {listed(unknown)} used this spec's "
            "prompt and model. Give the run directory to have that checked.",
        )


def _unpaired(evidence: Evidence) -> Iterator[Notice]:
    """Warn of items that only one side scored. A baseline may cover other items, so no gate is affected."""
    for criterion, panel in (evidence.joint or {}).items():
        for judge, was in evidence.counterparts.items():
            old, new = panel.codes.get(was + OLD), panel.codes.get(judge + NEW)
            if old is None or new is None:
                continue
            counts = {
                f"that {judge} was not given": int(((old >= 0) & (new == ABSENT)).sum()),
                "without a verdict in the baseline": int(((old < 0) & (new >= 0)).sum()),
            }
            if left := [f"{counted(count, 'item')} {why}" for why, count in counts.items() if count]:
                message = f"{criterion}: figures against the baseline leave out {listed(left)}."
                yield Notice("baseline_unpaired", message)
