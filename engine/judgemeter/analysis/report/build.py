"""Every question that the data can answer, put together."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations, product
from math import comb

from judgemeter.analysis.panel.averaging import averaged
from judgemeter.analysis.panel.coding import build_panels, choose
from judgemeter.analysis.panel.panel import Panel
from judgemeter.analysis.record.pinning import model_warnings
from judgemeter.analysis.report.audit_findings import audit_findings, behaviour_findings, correction_findings
from judgemeter.analysis.report.card import make_card
from judgemeter.analysis.report.cautions import panel_warnings, policy_warnings
from judgemeter.analysis.report.findings import calibration_findings, paradox_findings
from judgemeter.analysis.report.settings import Settings
from judgemeter.analysis.sections import calibration
from judgemeter.analysis.sections.biases import biases
from judgemeter.analysis.sections.confidence import by_confidence
from judgemeter.analysis.sections.consensus import consensus
from judgemeter.analysis.sections.corrected import corrections
from judgemeter.analysis.sections.disagreements import disagreements
from judgemeter.analysis.sections.examples import with_texts
from judgemeter.analysis.sections.fallback import fallbacks
from judgemeter.analysis.sections.models import alt_tests, latent_classes
from judgemeter.analysis.sections.pairs import FEW_PAIRS, alphas, compare_pairs
from judgemeter.analysis.sections.policy import policy_report, quote_checks
from judgemeter.analysis.sections.position import positions
from judgemeter.analysis.sections.raters import describe_raters
from judgemeter.analysis.sections.stability import stabilities
from judgemeter.analysis.sections.standing import short_strata
from judgemeter.results.notice import Notice
from judgemeter.results.report import CriterionReport, Method, Report
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.facts import KindsAssumed

# Pairs grow with the square of the raters, and each has its own resampling. `full` lifts both limits.
MOST_PAIRS = 2500
MOST_STRATA = 200


def build_report(dataset: Dataset, settings: Settings) -> Report:
    panels = chosen_panels(dataset, settings)
    criteria = {name: _criterion(dataset, panel, settings) for name, panel in panels.items()}
    if dataset.texts is not None and not settings.brief:
        criteria = with_texts(criteria, dataset.texts)
    policy, quotes = policy_report(dataset), quote_checks(dataset)
    warnings = (
        *dataset.warnings,
        *panel_warnings(panels, dataset.design.sampled),
        *policy_warnings(policy, quotes),
        *model_warnings(dataset),
        *_omissions(panels, settings),
        *(_without_labels(name) for name, scale in dataset.scales.items() if not scale.labels),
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
    return Report(warnings=warnings, criteria=criteria, method=method, policy=policy, quotes=quotes or None)


def chosen_panels(dataset: Dataset, settings: Settings) -> dict[str, Panel]:
    """The panels of the chosen criteria, with the chosen raters, averaged if that was asked for."""
    panels = build_panels(dataset, settings.resampling, settings.criteria)
    if settings.raters:
        everyone = {rater: kind for panel in panels.values() for rater, kind in panel.kinds.items()}
        kept = choose("rater", settings.raters, list(everyone))
        if all(everyone[rater] != "human" for rater in kept):
            kept += [rater for rater, kind in everyone.items() if kind == "human"]
        panels = {name: panel.only(kept).seen() for name, panel in panels.items()}
    over = settings.average
    return {name: averaged(panel, over) if over else panel for name, panel in panels.items() if panel.size}


def _criterion(dataset: Dataset, panel: Panel, settings: Settings) -> CriterionReport:
    part = _sections(dataset, panel, settings, _pairs_kept(panel, settings) > 0)
    if not settings.brief:
        part = replace(
            part,
            confidence=by_confidence(dataset, panel) or None,
            biases=biases(dataset, panel) or None,
            disagreements=disagreements(panel, settings.examples),
            dawid_skene=latent_classes(panel) if settings.dawid_skene else None,
            alt_test=None if settings.alt_test is None else alt_tests(panel, settings.alt_test) or None,
        )
        lean, with_pairs = replace(settings, examples=0), _pairs_kept(panel, settings) > 1
        parts = panel.strata(None if settings.full else MOST_STRATA)
        strata = {name: _sections(dataset, one, lean, with_pairs) for name, one in parts.items()}
        short = {judge: short_strata(strata, judge, settings.floor) for judge in part.calibration or ()}
        part = replace(part, strata=strata or None, falls_short=short if strata and short else None)
    findings = (
        *calibration_findings(part, settings.floor),
        *audit_findings(part, bool(dataset.facts_of(KindsAssumed))),
        *correction_findings(part),
        *paradox_findings(part, settings.floor),
        *behaviour_findings(part),
    )
    cards = {judge: make_card(dataset, panel, part, judge, settings.floor) for judge in panel.primaries}
    return replace(part, findings=findings, cards=cards or None)


def _sections(dataset: Dataset, panel: Panel, settings: Settings, all_pairs: bool) -> CriterionReport:
    """The sections that a criterion and each of its strata have alike."""
    scale = panel.scale
    shared = panel.common() if settings.common else panel
    ceiling = calibration.has_ceiling(shared)
    return CriterionReport(
        labels=scale.labels,
        weights=scale.weights,
        ordered=scale.ordered,
        flag=scale.flag,
        items=panel.size,
        tolerance=scale.tolerance,
        raters=describe_raters(panel),
        pairs=compare_pairs(shared, None if all_pairs else _few_pairs(panel)) or None,
        alpha=alphas(shared) or None,
        ceiling=calibration.ceiling(shared) if ceiling else None,
        human_agreement=calibration.human_agreement(shared) if ceiling else None,
        calibration=calibration.calibrate_judges(shared) or None,
        corrected=corrections(panel, dataset.design.sampled) or None,
        consensus=consensus(panel),
        stability=stabilities(panel, settings.reliability, 0 if settings.brief else settings.examples)
        or None,
        position=positions(panel) or None,
        fallback=fallbacks(panel) or None,
    )


def _pairs_kept(panel: Panel, settings: Settings) -> int:
    """2 where every pair is compared, 1 where that holds outside the strata, and 0 where it does not."""
    pairs = comb(len(panel.kinds), 2)
    strata = min(len(panel.sampling.stratum_names), MOST_STRATA)
    return 2 if settings.full or pairs * max(strata, 1) <= MOST_PAIRS else int(pairs <= MOST_PAIRS)


def _few_pairs(panel: Panel) -> list[tuple[str, str]]:
    """Of too many pairs: those among people, across the kinds and among judges, each if they are few."""
    humans, judges = panel.humans, panel.judges
    groups = [
        (comb(len(humans), 2), combinations(humans, 2)),
        (len(humans) * len(judges), product(humans, judges)),
        (comb(len(judges), 2), combinations(judges, 2)),
    ]
    return [pair for count, pairs in groups if count <= FEW_PAIRS for pair in pairs]


def _without_labels(criterion: str) -> Notice:
    return Notice("no_labels", f"{criterion}: every label is empty, so it has no scale and is left out.")


def _omissions(panels: Mapping[str, Panel], settings: Settings) -> Iterator[Notice]:
    for name, panel in panels.items():
        if (kept := _pairs_kept(panel, settings)) < 2 - settings.brief:
            yield Notice(
                "pairs_left_out",
                f"{name}: {len(panel.kinds):,} raters make {comb(len(panel.kinds), 2):,} pairs, and most are "
                f"left out{' of the strata' * kept}. Use --full for all, or --rater to choose some.",
            )
        if not (settings.full or settings.brief) and (count := len(panel.sampling.members())) > MOST_STRATA:
            yield Notice(
                "strata_left_out",
                f"{name}: only the largest {MOST_STRATA} of {count:,} strata are given. Use --full for all.",
            )
