"""The labels that a spec's gates are measured on."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from judgemeter.analysis.compare.side_by_side import pair_raters, raters_of, side_by_side
from judgemeter.analysis.panel.coding import build_panels
from judgemeter.analysis.panel.panel import Panel
from judgemeter.errors import InputError
from judgemeter.spec.model import Spec
from judgemeter.spec.scale import Scale
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.versions import OwnBaseline


@dataclass(frozen=True, eq=False)
class Evidence:
    spec: Spec
    dataset: Dataset
    panels: Mapping[str, Panel]
    # With a baseline: the panels that hold both sources, and each judge's counterpart in the baseline.
    joint: Mapping[str, Panel] | None = None
    counterparts: Mapping[str, str] = field(default_factory=dict)
    # With a baseline that is another system: the sources and then the baseline, by name.
    systems: Mapping[str, Dataset] = field(default_factory=dict)

    @property
    def scales(self) -> Mapping[str, Scale]:
        declared = {name: criterion.scale for name, criterion in self.spec.all_criteria.items()}
        scores = dict.fromkeys(self.spec.item_scores, Scale((), range=(0, 1), people_score=True))
        return {**declared, **scores, **self.dataset.scales}

    @property
    def judges(self) -> list[str]:
        """Every judge but the fallbacks. The spec's count too, so a run that lacks one cannot pass."""
        found = [
            j for panel in self.panels.values() for j in panel.all_judges if not panel.about(j).fallback_for
        ]
        if any(judge.fingerprint for judge in self.dataset.judges.values()):
            found += [*self.spec.judges, *self.spec.panels]
        return [judge for judge in dict.fromkeys(found) if judge not in self.spec.fallbacks]


def gather_evidence(
    spec: Spec, dataset: Dataset, baseline: Dataset | None = None, baseline_rater: str | None = None
) -> Evidence:
    """The panels use the default resampling, so that nobody can get a pass by trying seeds."""
    if baseline is None:
        return Evidence(spec, dataset, build_panels(dataset))
    dataset = dataset.with_facts(*baseline.facts)
    pairs = pair_raters(baseline, dataset, baseline_rater, None, options=("--baseline-rater",))
    if baseline_rater and dataset.facts_of(OwnBaseline):
        # Within one source, the named rater is the baseline of every other judge.
        pairs = [(baseline_rater, judge) for judge in raters_of(dataset, "llm")] or pairs
    counterparts = {new: old for old, new in pairs}
    if len(counterparts) < len(pairs):
        names = ", ".join(old for old, _ in pairs[:10])
        raise InputError(f"The baseline has several raters ({names}). Choose one with --baseline-rater.")
    joint = build_panels(side_by_side(baseline, dataset, pairs))
    return Evidence(spec, dataset, build_panels(dataset), joint, counterparts)
