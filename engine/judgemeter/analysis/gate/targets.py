"""Checks the spec's gates, and expands each to the judges, criteria and labels that it covers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from judgemeter.analysis.gate.evidence import Evidence
from judgemeter.analysis.gate.metrics import METRICS, Metric
from judgemeter.analysis.gate.score_means import for_judge
from judgemeter.analysis.panel.panel import Panel
from judgemeter.analysis.panel.reference import reference
from judgemeter.analysis.sections.position import has_both_orders
from judgemeter.errors import SpecError, did_you_mean
from judgemeter.results.wording import listed
from judgemeter.spec.derive import score_name
from judgemeter.spec.metrics import unknown_metric
from judgemeter.spec.model import Gate, Spec
from judgemeter.spec.scale import Scale, label_text
from judgemeter.tables.schema import CHECKLIST_ITEM, HARD_ITEMS


@dataclass(frozen=True, eq=False)
class Target:
    """One figure that a gate sets a bound on."""

    gate: Gate
    metric: Metric
    criterion: str
    judge: str | None
    label: str | None


def _any_judge(test: Callable[[Panel, str], bool]) -> Callable[[Evidence, str], bool]:
    def offered(evidence: Evidence, criterion: str) -> bool:
        panel = evidence.panels.get(criterion)
        return panel is None or any(test(panel, judge) for judge in panel.judges)

    return offered


def _has_orders(evidence: Evidence, criterion: str) -> bool:
    swaps = evidence.dataset.design.swaps
    return criterion in swaps if swaps else _any_judge(has_both_orders)(evidence, criterion)


def _any_scores(evidence: Evidence, criterion: str) -> bool:
    panel, scale = evidence.panels.get(criterion), evidence.scales[criterion]
    return panel is None or scale.ordered or any(judge in panel.scores for judge in panel.all_judges)


def _is_graded(evidence: Evidence, criterion: str) -> bool:
    return evidence.scales[criterion].has_direction or _any_scores(evidence, criterion)


def _has_classes(evidence: Evidence, criterion: str) -> bool:
    panel = evidence.panels.get(criterion)
    if panel is None or not panel.all_humans:
        return True
    return any(reference(panel, judge).split for judge in panel.all_judges)


# For each of a metric's `needs`: a test of whether a criterion meets it, and the remedy. A gate that meets
# them on no criterion is an error. People's labels are not listed: without them a gate is only undecided.
_NEEDS: dict[str, tuple[Callable[[Evidence, str], bool], str]] = {
    "baseline": (lambda e, _: e.joint is not None, "a baseline: give --baseline SOURCE"),
    "flag": (lambda e, c: bool(e.scales[c].flag), "a `label`, or a criterion with `flag`"),
    "numbers": (lambda e, c: e.scales[c].has_mean, "an ordered scale of numbers"),
    "score": (lambda e, c: e.scales[c].has_direction, "an ordered scale, or `flag`"),
    "scores": (
        _any_scores,
        "a judge that gives scores: set `range` for the criterion, or --score RATER for a file",
    ),
    "graded": (_is_graded, "an ordered scale, scores, or `flag`"),
    "classes": (_has_classes, "two labels, or a criterion with `flag`"),
    "orders": (_has_orders, "verdicts in both orders: set rubric.pair"),
    "trials": (_any_judge(lambda panel, judge: len(panel.calls[judge]) > 1), "two or more trials"),
    "judges": (_any_judge(lambda panel, _: len(panel.peers) > 1), "two or more judges"),
}


def check_gates(spec: Spec) -> None:
    """Raise the errors in the gates that can be found without reading any label."""
    if not spec.gates:
        raise SpecError(
            f"{spec.place} has no gates, and nothing passes by default. Add one, such as "
            '[[gates]] with metric = "kappa" and min = 0.6.'
        )
    for number, gate in enumerate(spec.gates, 1):
        if fault := _fault(gate):
            raise SpecError(f"{spec.place}: gates[{number}]: {fault}")


def _fault(gate: Gate) -> str | None:
    metrics = [metric for metric in METRICS if metric.name == gate.metric]
    if not metrics:
        return unknown_metric(gate.metric)
    known = [metric.against for metric in metrics if metric.against]
    if gate.against is not None and gate.against not in known:
        remedy = f"Write {listed(known, joiner='or')}." if known else "Remove `against`."
        return f'{gate.metric} cannot be measured against "{gate.against}". {remedy}'
    if not _candidates(gate):
        return f"this {gate.metric} is not a figure of one judge. Remove `judge`."
    if gate.label is not None and all(metric.label == "none" for metric in metrics):
        return f"{gate.metric} is not a figure of one label. Remove `label`."
    if gate.systems and (gate.metric != "difference" or len({*map(label_text, gate.systems)}) != 2):
        return 'systems names two different systems, such as ["new", "old"], and only difference takes it.'
    if gate.bins and (gate.metric != "shift" or gate.bins != sorted(set(gate.bins))):
        return "bins are rising numbers, such as [5, 7], and only shift takes them."
    return None


def _candidates(gate: Gate) -> list[Metric]:
    """The metrics that the gate may mean, with the default first."""
    return [
        metric
        for metric in METRICS
        if metric.name == gate.metric
        and (metric.against == gate.against if gate.against else not metric.only_if_named)
        and (gate.judge is None or metric.about in ("judge", "systems"))
    ]


def baseline_uses(spec: Spec) -> tuple[bool, bool]:
    """Whether the gates take a baseline as the old labels of the same items, and as another system."""
    as_system = any(gate.metric == "difference" and not gate.systems for gate in spec.gates)
    as_labels = any("baseline" in metric.needs for gate in spec.gates for metric in _candidates(gate))
    return as_labels or not as_system, as_system


def targets(evidence: Evidence) -> Iterator[Target]:
    for number, gate in enumerate(evidence.spec.gates, 1):
        try:
            yield from _targets(evidence, gate)
        except SpecError as error:
            raise SpecError(f"{evidence.spec.place}: gates[{number}] matches nothing: {error}") from None


def _targets(evidence: Evidence, gate: Gate) -> list[Target]:
    """Without a criterion, a gate covers checklists' scores if it is a difference or fits nothing else."""
    spec = evidence.spec
    scales = evidence.scales
    scores = [name for name in map(score_name, scales) if name in scales and name not in spec.all_criteria]
    scores = scores if CHECKLIST_ITEM in evidence.dataset.items.column_names else []
    every = [name for name in spec.all_criteria or scales if name not in scores]
    if gate.criterion or gate.metric == "difference":
        return _targets_on(evidence, gate, [*every, *(spec.item_scores or scores)])
    try:
        return _targets_on(evidence, gate, every)
    except SpecError:
        if not scores or gate.metric not in ("mean", "corrected_mean", "spearman", "pearson"):
            raise
        return _targets_on(evidence, gate, scores)


def _targets_on(evidence: Evidence, gate: Gate, every: list[str]) -> list[Target]:
    found: list[Target] = []
    lacking: dict[str, None] = {}
    for criterion in _named("criterion", gate.criterion, every) or every:
        for label in _labels(gate, evidence.scales[criterion]):
            metric = _chosen_metric(evidence, gate, criterion)
            if gate.bins:
                metric = replace(metric, needs=(*metric.needs, "numbers"))
            panel = None if gate.bins else evidence.panels.get(criterion)
            if unmet := _unmet(evidence, metric, criterion, label):
                lacking[unmet] = None
                if not (panel and panel.scores):
                    continue
            for judge in _judges(evidence, gate, metric) if metric.about == "judge" or gate.judge else [None]:
                own = for_judge(metric, panel, judge)
                if not unmet or (own is not metric and not _unmet(evidence, own, criterion, label)):
                    found.append(Target(gate, own, criterion, judge, label))
    if found:
        return found
    if lacking:
        raise SpecError(f"{gate.metric} needs {listed([*lacking], joiner='or')}.")
    scales = [evidence.scales[name] for name in ([gate.criterion] if gate.criterion else every)]
    _named("label", label_text(gate.label), [*dict.fromkeys(x for scale in scales for x in scale.labels)])
    raise SpecError("the sources hold no labels.")


def _named(noun: str, wanted: str | None, known: Sequence[str]) -> list[str]:
    if wanted is not None and wanted not in known:
        hint = did_you_mean(wanted, known) or f" There are: {listed(known, 10) or 'none'}."
        raise SpecError(f'there is no {noun} "{wanted}".{hint}')
    return [] if wanted is None else [wanted]


def _judges(evidence: Evidence, gate: Gate, metric: Metric) -> Sequence[str | None]:
    every = evidence.judges
    known = [
        *dict.fromkeys(every + [judge for panel in evidence.panels.values() for judge in panel.all_judges])
    ]
    if not known:
        raise SpecError("the sources hold no judge's labels.")
    if metric.name.startswith("corrected") or {"people", "doubles"}.isdisjoint(metric.needs):
        # A later judge of a cascade is comparable with the others only on the labelled items.
        about = evidence.dataset.judges
        every = [judge for judge in every if judge not in about or about[judge].role != HARD_ITEMS]
    return _named("judge", gate.judge, known) or every or known


def _labels(gate: Gate, scale: Scale) -> Sequence[str | None]:
    if gate.label is not None:
        label = scale.match(label_text(gate.label))
        return [] if label is None else [label]
    if any(metric.label == "each" for metric in _candidates(gate)):
        return scale.flag or scale.labels
    return [None]


def _chosen_metric(evidence: Evidence, gate: Gate, criterion: str) -> Metric:
    """The first candidate that the data allow, or else the first that lacks only people's labels."""
    metrics, panel = _candidates(gate), evidence.panels.get(criterion)
    possible = [metric for metric in metrics if not _unmet(evidence, metric, criterion, None)]
    ready = [metric for metric in possible if "people" not in metric.needs or (panel and panel.humans)]
    return (ready or possible or metrics)[0]


def _unmet(evidence: Evidence, metric: Metric, criterion: str, label: str | None) -> str | None:
    for need in metric.needs:
        if need in _NEEDS and not (need == "flag" and label is not None):
            is_met, remedy = _NEEDS[need]
            if not is_met(evidence, criterion):
                return remedy
    return None
