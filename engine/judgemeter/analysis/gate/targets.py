"""Which judges, criteria and labels does each gate of the spec stand for?"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from judgemeter.analysis.gate.metrics import METRICS, Metric
from judgemeter.analysis.panel.panel import Panel
from judgemeter.analysis.sections.position import has_both_orders
from judgemeter.errors import SpecError, did_you_mean
from judgemeter.results.wording import listed
from judgemeter.spec.model import Gate, Spec
from judgemeter.spec.scale import Scale, label_text
from judgemeter.tables.dataset import Dataset


@dataclass(frozen=True, eq=False)
class Material:
    """What the gates are held against."""

    spec: Spec
    dataset: Dataset
    panels: Mapping[str, Panel]
    # With a baseline: the panels that hold both sources, and each judge's counterpart in the old one.
    joint: Mapping[str, Panel] | None = None
    counterparts: Mapping[str, str] = field(default_factory=dict)

    @property
    def scales(self) -> Mapping[str, Scale]:
        return {**self.spec.scales, **self.dataset.scales}

    @property
    def judges(self) -> list[str]:
        """Every judge but the fallbacks. A run that lacks one of the spec's must not pass without it."""
        found = [judge for panel in self.panels.values() for judge in panel.primaries]
        if any(judge.fingerprint for judge in self.dataset.judges.values()):
            found += self.spec.judges
        return [judge for judge in dict.fromkeys(found) if judge not in self.spec.fallbacks]


@dataclass(frozen=True, eq=False)
class Target:
    gate: Gate
    metric: Metric
    against: str | None
    criterion: str
    judge: str | None
    label: str | None


def _any_judge(test: Callable[[Panel, str], bool]) -> Callable[[Material, str], bool]:
    def offered(material: Material, criterion: str) -> bool:
        panel = material.panels.get(criterion)
        return panel is None or any(test(panel, judge) for judge in panel.judges)

    return offered


def _has_orders(material: Material, criterion: str) -> bool:
    swaps = material.dataset.design.swaps
    if swaps:
        return criterion in swaps
    return _any_judge(has_both_orders)(material, criterion)


# Without one of these a metric has no meaning for a criterion. Labels from people are evidence, and where
# they are lacking the gate is undecided.
_SETTINGS: dict[str, tuple[Callable[[Material, str], bool], str]] = {
    "baseline": (lambda m, _: m.joint is not None, "a baseline: give --baseline SOURCE"),
    "flag": (lambda m, c: bool(m.scales[c].flag), "a `label`, or a criterion with `flag`"),
    "numbers": (lambda m, c: m.scales[c].has_mean, "an ordered scale of numbers"),
    "score": (lambda m, c: m.scales[c].has_direction, "an ordered scale, or `flag`"),
    "orders": (_has_orders, "verdicts in both orders: set rubric.pair"),
    "trials": (_any_judge(lambda panel, judge: len(panel.calls[judge]) > 1), "two or more trials"),
    "judges": (_any_judge(lambda panel, _: len(panel.primaries) > 1), "two or more judges"),
}


def check_gates(spec: Spec) -> None:
    """The faults that show before any label is read."""
    if not spec.gates:
        raise SpecError(
            f"{spec.place} has no gates, and nothing passes by default. Add one, such as "
            '[[gates]] with metric = "kappa" and min = 0.6.'
        )
    for number, gate in enumerate(spec.gates, 1):
        if fault := _fault(gate):
            raise SpecError(f"{spec.place}: gates[{number}]: {fault}")


def _fault(gate: Gate) -> str | None:
    if gate.metric not in METRICS:
        hint = did_you_mean(gate.metric, METRICS)
        return f'"{gate.metric}" is not a metric.{hint} Known: {", ".join(METRICS)}.'
    kinds = METRICS[gate.metric]
    if gate.against is not None and gate.against not in kinds:
        known = [name for name in kinds if name]
        remedy = f"Write {listed(known, joiner='or')}." if known else "Remove `against`."
        return f'{gate.metric} cannot be measured against "{gate.against}". {remedy}'
    if not _kinds(gate):
        return f"this {gate.metric} is not a figure of one judge. Remove `judge`."
    if gate.label is not None and all(metric.label == "none" for metric in kinds.values()):
        return f"{gate.metric} is not a figure of one label. Remove `label`."
    if gate.bins and (gate.metric != "shift" or gate.bins != sorted(set(gate.bins))):
        return "bins are rising numbers, such as [5, 7], and only shift takes them."
    return None


def _kinds(gate: Gate) -> dict[str | None, Metric]:
    """What the gate's metric may mean, the default first."""
    return {
        against: metric
        for against, metric in METRICS[gate.metric].items()
        if (against == gate.against if gate.against else not metric.only_if_named)
        and (gate.judge is None or metric.about == "judge")
    }


def targets(material: Material) -> Iterator[Target]:
    for number, gate in enumerate(material.spec.gates, 1):
        try:
            yield from _targets(material, gate)
        except SpecError as error:
            raise SpecError(f"{material.spec.place}: gates[{number}] matches nothing: {error}") from None


def _targets(material: Material, gate: Gate) -> list[Target]:
    every = [*(material.spec.criteria or material.scales)]
    found: list[Target] = []
    lacking: dict[str, None] = {}
    for criterion in _named("criterion", gate.criterion, every) or every:
        for label in _labels(gate, material.scales[criterion]):
            against, metric = _kind(material, gate, criterion)
            if gate.bins:
                metric = replace(metric, needs=(*metric.needs, "numbers"))
            if unmet := _unmet(material, metric, criterion, label):
                lacking[unmet] = None
                continue
            target = Target(gate, metric, against, criterion, None, label)
            judges = _judges(material, gate) if metric.about == "judge" else [None]
            found += [replace(target, judge=judge) for judge in judges]
    if found:
        return found
    if lacking:
        raise SpecError(f"{gate.metric} needs {listed([*lacking], joiner='or')}.")
    scales = [material.scales[name] for name in ([gate.criterion] if gate.criterion else every)]
    _named("label", label_text(gate.label), [*dict.fromkeys(x for scale in scales for x in scale.labels)])
    raise SpecError("the sources hold no labels.")


def _named(noun: str, wanted: str | None, known: Sequence[str]) -> list[str]:
    if wanted is not None and wanted not in known:
        hint = did_you_mean(wanted, known) or f" There are: {listed(known, 10) or 'none'}."
        raise SpecError(f'there is no {noun} "{wanted}".{hint}')
    return [] if wanted is None else [wanted]


def _judges(material: Material, gate: Gate) -> Sequence[str | None]:
    every = material.judges
    known = [
        *dict.fromkeys([*every, *(judge for panel in material.panels.values() for judge in panel.judges)])
    ]
    if not known:
        raise SpecError("the sources hold no judge's labels.")
    return _named("judge", gate.judge, known) or every or known


def _labels(gate: Gate, scale: Scale) -> Sequence[str | None]:
    if gate.label is not None:
        label = scale.match(label_text(gate.label))
        return [] if label is None else [label]
    if any(metric.label == "each" for metric in METRICS[gate.metric].values()):
        return scale.flag or scale.labels
    return [None]


def _kind(material: Material, gate: Gate, criterion: str) -> tuple[str | None, Metric]:
    """The first meaning that the data offer; failing that, the one that waits for people's labels."""
    kinds, panel = _kinds(gate), material.panels.get(criterion)
    possible = [kind for kind in kinds.items() if not _unmet(material, kind[1], criterion, None)]
    offered = [kind for kind in possible if "people" not in kind[1].needs or (panel and panel.humans)]
    return (offered or possible or [*kinds.items()])[0]


def _unmet(material: Material, metric: Metric, criterion: str, label: str | None) -> str | None:
    for need in metric.needs:
        if need in _SETTINGS and not (need == "flag" and label is not None):
            offered, remedy = _SETTINGS[need]
            if not offered(material, criterion):
                return remedy
    return None
