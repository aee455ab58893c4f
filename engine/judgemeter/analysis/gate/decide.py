"""Does each figure clear its bound, with all of its interval?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from judgemeter.analysis.compare.buckets import REGRESSES, buckets_of
from judgemeter.analysis.compare.side_by_side import NEW, OLD
from judgemeter.analysis.gate.evidence import floor_doubts, judge_doubts, review_doubts, weight_doubts
from judgemeter.analysis.gate.metrics import Case, undefined
from judgemeter.analysis.gate.targets import Material, Target, targets
from judgemeter.analysis.panel.missing import with_codes, with_dropped_rows
from judgemeter.analysis.panel.panel import ABSENT
from judgemeter.analysis.record.pinning import model_warnings
from judgemeter.analysis.report.cautions import panel_warnings, policy_warnings
from judgemeter.analysis.sections import calibration
from judgemeter.analysis.sections.policy import quote_checks
from judgemeter.analysis.sections.standing import more_items_needed
from judgemeter.results.gate import Check, GateResult, Verdict
from judgemeter.results.notice import Notice
from judgemeter.results.wording import against, counted, listed
from judgemeter.spec.model import Gate
from judgemeter.tables.dataset import Dataset, JudgeInfo
from judgemeter_stats import Estimate, proportion


def hold_gates(material: Material, floor: float, policy_doubts: Sequence[str]) -> GateResult:
    """`policy_doubts` says where the policy evidence differs from the register as it stands now."""
    dataset = material.dataset
    chosen = list(targets(material))
    general = [*policy_doubts, *review_doubts(dataset)]
    floors = floor_doubts({**material.panels, **(material.joint or {})}, floor)
    judges = {name: list(judge_doubts(material.spec, name, judge)) for name, judge in dataset.judges.items()}
    checks = []
    for target in chosen:
        doubts = list(general)
        if target.metric.about != "people":
            whose = [target.judge] if target.judge else material.judges
            doubts += [doubt for name in whose for doubt in judges.get(name, ())]
            doubts += [floors[target.criterion]] if target.criterion in floors else []
        for name, case in _by_bin(_case(material, target), target.gate.bins).items():
            check = replace(_check(target, case), bin=name)
            checks.append(_doubted(check, [*doubts, *_unweighted(dataset, check, target, case)]))
    verdicts = {check.verdict for check in checks}
    verdict: Verdict = "fail" if "fail" in verdicts else "undecided" if "undecided" in verdicts else "pass"
    return GateResult(
        verdict=verdict,
        gates=tuple(checks),
        warnings=tuple(_warnings(material, chosen)),
        name=material.spec.name,
    )


def _unweighted(dataset: Dataset, check: Check, target: Target, case: Case | str) -> Iterator[str]:
    labelled = target.metric.about == "judge" and {"people", "doubles"} & set(target.metric.needs)
    if labelled and not isinstance(case, str) and check.estimate.basis == "sample":
        yield from weight_doubts(dataset, case.panel)


def _doubted(check: Check, doubts: Sequence[str]) -> Check:
    """Fail outranks undecided. More labels would not lift a doubt, so none are asked for."""
    if not doubts:
        return check
    if check.verdict == "fail":
        return replace(check, reason=" ".join([check.reason, *doubts]))
    return replace(
        check, verdict="undecided", reason=" ".join(doubts), more_needed=None, missing_as_wrong=None
    )


def _check(target: Target, case: Case | str) -> Check:
    gate = target.gate
    estimate = undefined(case) if isinstance(case, str) else target.metric.measure(case)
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
        against=target.against,
    )
    if isinstance(case, str) or verdict == "fail" or estimate.low is None:
        return check
    return _with_missing(check, target, case) if verdict == "pass" else _with_budget(check, target)


def decide(estimate: Estimate, gate: Gate) -> tuple[Verdict, str]:
    low, high = estimate.low, estimate.high
    if low is None or high is None:
        lack = "The figure is undefined" if estimate.value is None else "The figure has no interval"
        return "undecided", f"{lack}: {(estimate.reason or 'no items').rstrip('.')}."
    if gate.min is not None and high < gate.min:
        return "fail", f"The whole interval is below {gate.min:g}: it ends at {against(high, gate.min)}."
    if gate.max is not None and low > gate.max:
        return "fail", f"The whole interval is above {gate.max:g}: it starts at {against(low, gate.max)}."
    if gate.min is not None and low < gate.min:
        return "undecided", f"The interval reaches down to {against(low, gate.min)}, below {gate.min:g}."
    if gate.max is not None and high > gate.max:
        return "undecided", f"The interval reaches up to {against(high, gate.max)}, above {gate.max:g}."
    return "pass", "The whole interval clears the bound."


def _case(material: Material, target: Target) -> Case | str:
    """What to measure, or why there is nothing."""
    panel, judge, needs = material.panels.get(target.criterion), target.judge, target.metric.needs
    if panel is None or (judge is not None and judge not in panel.judges):
        return f"the sources hold no labels for {target.criterion}" + (f" from {judge}" if judge else "")
    case = Case(panel, judge or "", target.label, sampled=material.dataset.design.sampled)
    if "baseline" in needs:
        panel, old = (material.joint or {}).get(target.criterion), material.counterparts.get(case.judge)
        if panel is None or old is None or old + OLD not in panel.codes:
            return f"the baseline holds no labels for {target.criterion} from {judge}"
        case = replace(case, panel=panel, judge=case.judge + NEW, baseline=old + OLD)
    if "people" in needs and not panel.human_count.any():
        return "no item has a person's label"
    if "doubles" in needs and not calibration.has_ceiling(panel):
        return "no item has two people's labels"
    if "flag" in needs and target.label is not None:
        case = replace(case, panel=replace(panel, scale=replace(panel.scale, flag=(target.label,))))
    return case


def _by_bin(case: Case | str, cuts: Sequence[float]) -> dict[str | None, Case | str]:
    if isinstance(case, str) or not cuts:
        return {None: case}
    # An item that the judge was asked about stays in its bucket without a verdict, to be counted as wrong.
    asked = case.panel.take(case.codes != ABSENT)
    buckets = buckets_of(asked, case.baseline, case.baseline, None, cuts)
    if buckets.regresses or not buckets.members:
        return {None: REGRESSES if buckets.members else "no item has both verdicts"}
    panel = with_codes(asked, case.baseline, buckets.baseline)
    return {name: replace(case, panel=panel.take(items)) for name, items in buckets.members.items()}


def _with_missing(check: Check, target: Target, case: Case) -> Check:
    """A pass stands only if it survives every filling of the verdicts that are missing."""
    if target.metric.about == "people":
        return check
    judges = [case.judge] if case.judge else case.panel.primaries
    panel = with_dropped_rows(case.panel, [j for j in judges if _from_file(case.panel.about(j))])
    if not any((panel.calls[judge] < ABSENT).any() for judge in judges):
        return check
    for filling in target.metric.fillings(replace(case, panel=panel)):
        estimate = target.metric.measure(filling)
        verdict, why = decide(estimate, target.gate)
        if verdict != "pass":
            reason = f"It clears the bound, but not with missing verdicts counted as wrong. {why}"
            return replace(check, verdict="undecided", reason=reason, missing_as_wrong=estimate)
    return replace(
        check, reason="The whole interval clears the bound, with missing verdicts counted as wrong."
    )


def _from_file(judge: JudgeInfo) -> bool:
    return judge.fingerprint is None


def _with_budget(check: Check, target: Target) -> Check:
    estimate = check.estimate
    bars = [bar for bar in (check.min, check.max) if bar is not None and _straddles(estimate, bar)]
    needs = [_more_needed(estimate, bar, target.metric.share) for bar in bars]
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
    """Near 0 or 1, Wilson's interval narrows faster than with the root of n, so its count is searched for."""
    rough, n, value = more_items_needed(estimate, bar), estimate.n, estimate.value or 0
    if not (share and rough) or replace(proportion(round(value * n), n), basis=estimate.basis) != estimate:
        return rough
    sizes = range(n + 1, n + 2 * rough + 1, max(1, rough // 200))
    return next((m - n for m in sizes if not _straddles(proportion(round(value * m), m), bar)), rough)


def _warnings(material: Material, chosen: Sequence[Target]) -> Iterator[Notice]:
    dataset = material.dataset
    yield from dataset.warnings
    yield from panel_warnings(material.panels, dataset.design.sampled)
    yield from policy_warnings(None, quote_checks(dataset))
    yield from model_warnings(dataset)
    if material.joint is not None and not any("baseline" in target.metric.needs for target in chosen):
        yield Notice("baseline_unused", 'No gate uses the baseline. Add one with metric = "shift".')
    yield from _unpaired(material)
    panels = material.panels.values()
    unknown = [*{judge: None for p in panels for judge in p.primaries if _from_file(p.about(judge))}]
    if material.spec.judges and unknown:
        yield Notice(
            "fingerprint_unknown",
            f"A label file has no fingerprint, so nothing shows that {listed(unknown)} used this spec's "
            "prompt and model. Give the run directory to have that checked.",
        )


def _unpaired(material: Material) -> Iterator[Notice]:
    """A baseline may cover more items or fewer, so this holds up no gate."""
    for criterion, panel in (material.joint or {}).items():
        for judge, was in material.counterparts.items():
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
