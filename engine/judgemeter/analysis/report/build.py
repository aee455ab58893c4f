"""Builds a report by computing each section of the table for each criterion and stratum."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from math import comb
from typing import Any

import pyarrow as pa

from judgemeter.analysis.panel.averaging import averaged
from judgemeter.analysis.panel.coding import build_panels, choose
from judgemeter.analysis.panel.panel import Panel
from judgemeter.analysis.panel.reference import shares_no_scale
from judgemeter.analysis.record.pinning import model_warnings
from judgemeter.analysis.report.card import make_card
from judgemeter.analysis.report.cautions import panel_warnings, policy_warnings
from judgemeter.analysis.report.decision.assess import assess
from judgemeter.analysis.report.decision.caveats import in_line_with, with_gaps
from judgemeter.analysis.report.decision.grounds import Assessment, decide
from judgemeter.analysis.report.pinned import pinned_finding, standing_records, with_record_rates
from judgemeter.analysis.report.table import SECTIONS
from judgemeter.analysis.sections.confusion import cell_items
from judgemeter.analysis.sections.examples import change_examples, with_texts
from judgemeter.analysis.sections.pairs import all_pairs_fit
from judgemeter.analysis.sections.policy import policy_report, quote_checks
from judgemeter.analysis.sections.section import Inputs
from judgemeter.analysis.sections.strata import drawn_sections
from judgemeter.analysis.sections.weak_strata import short_strata
from judgemeter.analysis.settings import MOST_COMPUTED_STRATA, Settings
from judgemeter.results.criterion import CriterionReport
from judgemeter.results.notice import Notice
from judgemeter.results.report import Method, Report
from judgemeter.results.wording import counted
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.facts import SourceReading
from judgemeter.tables.scores import scored_criteria

_CRITERIA_BETWEEN_TRIMS = 20


def build_report(dataset: Dataset, settings: Settings) -> Report:
    panels = chosen_panels(dataset, settings)
    criteria: dict[str, CriterionReport] = {}
    assessed: dict[str, dict[str, Assessment]] = {}
    for number, (name, panel) in enumerate(panels.items(), 1):
        if not number % _CRITERIA_BETWEEN_TRIMS:
            # Freed draws leave gaps in the heap that later ones do not fit, about 1 MB for each criterion.
            pa.default_memory_pool().release_unused()
        criteria[name], assessments = _criterion(dataset, panel, settings)
        for judge, assessment in assessments.items():
            assessed.setdefault(judge, {})[name] = assessment
    if dataset.texts is not None and not settings.brief:
        criteria = with_texts(criteria, _example_keys(), dataset.texts)
    policy, quotes = policy_report(dataset), quote_checks(dataset)
    warnings = (
        *dataset.warnings,
        *panel_warnings(panels, dataset.design.sampled),
        *policy_warnings(policy, quotes),
        *model_warnings(dataset),
        *_omissions(panels, settings),
        *(_without_labels(name) for name in _unscaled(dataset)),
    )
    design, draws = dataset.design, settings.resampling
    method = Method(
        interval=draws.interval,
        resamples=draws.resamples,
        seed=draws.seed,
        floor=settings.floor,
        common=settings.common,
        average=settings.average,
        stratum=design.stratum,
        cluster=design.cluster,
        sample_weight=design.sample_weight,
        sampled=design.sampled,
    )
    return Report(
        sources=tuple(dict.fromkeys(f.summary() for f in dataset.facts_of(SourceReading))),
        decisions={judge: decide(own) for judge, own in assessed.items()},
        warnings=warnings,
        criteria=criteria,
        method=method,
        policy=policy,
        quotes=quotes or None,
    )


def chosen_panels(dataset: Dataset, settings: Settings) -> dict[str, Panel]:
    """The panels of the chosen criteria and raters, with verdicts averaged if `--average` was given."""
    panels = build_panels(dataset, settings.resampling, settings.criteria)
    if settings.raters:
        everyone = {rater: kind for panel in panels.values() for rater, kind in panel.kinds.items()}
        everyone |= {rater: own.kind for panel in panels.values() for rater, own in panel.scores.items()}
        kept = choose("rater", settings.raters, list(everyone))
        if all(everyone[rater] != "human" for rater in kept):
            kept += [rater for rater, kind in everyone.items() if kind == "human"]
        panels = {name: panel.only(kept).seen() for name, panel in panels.items()}
    over = settings.average
    return {name: averaged(panel, over) if over else panel for name, panel in panels.items() if panel.size}


def with_fewer_examples(report: Report, limit: int) -> Report:
    """Cuts each list of examples to `limit`, in a report that was built with more for its page."""
    criteria = {
        name: change_examples(part, _example_keys(), lambda examples: examples[:limit])
        for name, part in report.criteria.items()
    }
    return replace(report, criteria=criteria)


def _example_keys() -> list[str]:
    return ["_cells", *(key for key, section in SECTIONS.items() if section.examples)]


def _criterion(
    dataset: Dataset, panel: Panel, settings: Settings
) -> tuple[CriterionReport, dict[str, Assessment]]:
    inputs = Inputs(dataset, panel, settings)
    core = [key for key, section in SECTIONS.items() if section.core]
    part = _figures(inputs, core if settings.brief else SECTIONS)
    part = replace(part, _unit=dataset.unit_of(panel.criterion))
    if inputs.strata:
        wanted = drawn_sections(inputs) if settings.only_drawn else dict.fromkeys(inputs.strata, core)
        part = replace(
            part, strata={name: _figures(one, wanted[name]) for name, one in inputs.strata.items()}
        )
        part = replace(part, falls_short=short_strata(_comparable(part, inputs), inputs) or None)
    records = standing_records(dataset, panel.criterion, part)
    part = with_record_rates(part, panel.criterion, records)
    ranked = sorted(SECTIONS.values(), key=lambda section: section.rank)
    said = _comparable(part, inputs)
    assessments = {judge: assess(said, inputs, judge, records.get(judge)) for judge in panel.all_judges}
    part, said = (replace(one, _incomplete=frozenset(with_gaps(assessments))) for one in (part, said))
    if not settings.brief:
        part = replace(part, _cells=cell_items(part, inputs))
    findings = tuple(one for section in ranked if section.findings for one in section.findings(said, inputs))
    findings = tuple(pinned_finding(finding, panel.primaries, records) for finding in findings)
    cards = {
        judge: make_card(dataset, panel, said, judge, settings.floor, records.get(judge))
        for judge in panel.all_primaries
    }
    return in_line_with(replace(part, findings=findings, cards=cards or None), assessments), assessments


def _comparable(part: CriterionReport, inputs: Inputs) -> CriterionReport:
    """The figures to draw conclusions from: none that holds labels of two scales against each other."""
    apart = {judge for judge in part.scores or () if shares_no_scale(inputs.dataset, inputs.panel, judge)}
    if not apart:
        return part

    def without(figures: Mapping[str, Any] | None) -> dict[str, Any] | None:
        return {judge: own for judge, own in (figures or {}).items() if judge not in apart} or None

    return replace(
        part,
        raters={name: replace(r, flag_rate=None) if name in apart else r for name, r in part.raters.items()},
        calibration=without(part.calibration),
        corrected=without(part.corrected),
        consensus=None,
    )


def _figures(inputs: Inputs, keys: Collection[str]) -> CriterionReport:
    panel, scale = inputs.panel, inputs.panel.scale
    figures: dict[str, Any] = {"raters": {}}
    figures |= {key: compute(inputs) for key in keys if (compute := SECTIONS[key].compute)}
    return CriterionReport(
        labels=scale.labels,
        weights=scale.weights,
        ordered=scale.ordered,
        flag=scale.flag,
        items=panel.size,
        tolerance=scale.tolerance,
        **figures,
    )


def _unscaled(dataset: Dataset) -> list[str]:
    bare = [name for name, scale in dataset.scales.items() if not scale.labels and not scale.range]
    scored = scored_criteria(dataset.labels) if bare else set()
    return [name for name in bare if name not in scored]


def _without_labels(criterion: str) -> Notice:
    return Notice("no_labels", f"{criterion}: every label is empty, so it has no scale and is left out.")


def held_out_notices(panels: Mapping[str, Panel]) -> Iterator[Notice]:
    marks = [panel.sampling.held_out for panel in panels.values()]
    if count := max((int(held.sum()) for held in marks if held is not None), default=0):
        yield Notice(
            "held_out", f"Lists of disputes and errors leave out the {counted(count, 'held-out item')}."
        )


def _omissions(panels: Mapping[str, Panel], settings: Settings) -> Iterator[Notice]:
    yield from held_out_notices(panels)
    for name, panel in panels.items():
        if not all_pairs_fit(panel, settings, in_strata=not settings.brief):
            where = " of the strata" if all_pairs_fit(panel, settings, in_strata=False) else ""
            yield Notice(
                "pairs_left_out",
                f"{name}: {len(panel.kinds):,} raters make {comb(len(panel.kinds), 2):,} pairs, and most are "
                f"left out{where}. Use --full for all, or --rater to choose some.",
            )
        count = 0 if settings.full or settings.brief else len(panel.sampling.members())
        if count > MOST_COMPUTED_STRATA:
            yield Notice(
                "strata_left_out",
                f"{name}: only the largest {MOST_COMPUTED_STRATA} of {count:,} strata are given. "
                "Use --full for all.",
            )
