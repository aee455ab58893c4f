"""Each judge's kappa, recall and precision against people, and the ceiling: the people's own kappa."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from judgemeter.analysis.panel.missing import dodges_as_missing, imputed
from judgemeter.analysis.panel.panel import ABSENT, NOT_ASKED, Panel
from judgemeter.analysis.sections.pairs import applicability_blocks
from judgemeter.analysis.sections.section import Inputs, View, best_first, detailed_judges, shown_name
from judgemeter.blocks.cells import MOST_ROWS, cell, left_out, plain, undefined_note
from judgemeter.blocks.charts import Chart, Guide, Intervals, LegendKey, Mark, showing_note
from judgemeter.blocks.text import Block, Heading, Paragraph, table
from judgemeter.results.criterion import Calibration, CriterionReport
from judgemeter.results.wording import counted, number, percent, signed, with_n
from judgemeter.spec.scale import LabelCodes, Mask
from judgemeter_stats import Estimate, human_ceiling, judge_kappa, percent_agreement
from judgemeter_stats._ceiling import kappa_and_gap

# A judge's kappa uses only the items that two people labelled if there are this many, or half of all.
ENOUGH_DOUBLE_LABELLED = 30
MOST_LABELS = 8
LABEL_HEADER = ("recall", "n", "precision", "n")


def has_ceiling(panel: Panel) -> bool:
    return bool((panel.human_count > 1).any())


def ceiling(panel: Panel) -> Estimate:
    """Kappa of one person against another, on the items that two or more labelled."""
    panel = panel.ranked
    items = panel.human_count > 1
    return human_ceiling(_people(panel, items), weights=panel.scale.weights, **panel.options(items))


def human_agreement(panel: Panel) -> float | None:
    """How often one person gives the same label as another."""
    items = panel.human_count > 1
    options: dict[str, Any] = {**panel.options(items), "resamples": 0}
    return percent_agreement(_people(panel, items), **options).value


def kappa(panel: Panel, judge: str) -> Estimate:
    """Kappa of the judge against one person, on the same items as the ceiling if there are enough."""
    panel = panel.ranked
    verdicts = panel.codes[judge]
    return _kappa(panel, verdicts, _kappa_items(panel, verdicts))


def ceiling_gap(panel: Panel, judge: str) -> Estimate:
    """The judge's kappa minus the ceiling, on the items with its verdict and two people's labels."""
    return _against_ceiling(panel.ranked, panel.ranked.codes[judge])[1]


def kappa_with_gap(panel: Panel, judge: str) -> tuple[Estimate, Estimate | None]:
    """`kappa` and, if there is a ceiling, `ceiling_gap`. They share their draws if they share their items."""
    ranked = panel.ranked
    verdicts = ranked.codes[judge]
    items = _kappa_items(ranked, verdicts)
    own, gap = _against_ceiling(ranked, verdicts) if has_ceiling(panel) else (None, None)
    return own if own and own.n == items.sum() > 0 else _kappa(ranked, verdicts, items), gap


def recall(panel: Panel, judge: str, label: str) -> Estimate:
    """Of the items that most people gave `label`, the share that the judge gave it."""
    code = panel.scale.labels.index(label)
    return panel.table(panel.majority, panel.codes[judge]).recall(code)


def precision(panel: Panel, judge: str, label: str) -> Estimate:
    """Of the items that the judge gave `label`, the share that most people gave it."""
    code = panel.scale.labels.index(label)
    return panel.table(panel.majority, panel.codes[judge]).precision(code)


def calibrate(panel: Panel, judge: str) -> Calibration:
    """Every figure of one judge against the people."""
    given, ranked = panel.codes[judge], panel.ranked
    verdicts = ranked.codes[judge]
    labelled = (verdicts >= 0) & (ranked.human_count > 0)
    items = _kappa_items(ranked, verdicts)
    table = panel.table(panel.majority, given)
    gaps = panel.scale.ranks(dodges_as_missing(panel.scale, given, panel.human_codes))
    unanswered = (gaps < ABSENT) & (gaps != NOT_ASKED) & (panel.human_count > 0)
    as_wrong = None
    if missing := int(unanswered.sum()):
        wrong = np.where(unanswered, imputed(ranked.scale, gaps, ranked.human_codes), verdicts)
        as_wrong = _kappa(ranked, wrong, _kappa_items(ranked, wrong))
    codes = {label: code for code, label in enumerate(panel.scale.labels)}
    own, gap = kappa_with_gap(panel, judge)
    return Calibration(
        kappa=own,
        recall={label: table.recall(code) for label, code in codes.items()},
        precision={label: table.precision(code) for label, code in codes.items()},
        agreement=table.agreement().value,
        confusion=tuple(map(tuple, table.counts)),
        ties=int(((given >= 0) & (panel.human_count > 0) & (panel.majority < 0)).sum()),
        missing=missing,
        ceiling_gap=gap,
        kappa_all_labelled=None if (items == labelled).all() else _kappa(ranked, verdicts, labelled),
        kappa_missing_as_wrong=as_wrong,
        applicability=panel.applicability(panel.majority, given),
    )


def calibrate_judges(panel: Panel) -> dict[str, Calibration]:
    """Calibrates each judge. A fallback judge is included only if it was given labelled items."""
    if not panel.human_count.any():
        return {}
    labelled, primaries = panel.with_people, set(panel.primaries)
    judges = [j for j in panel.judges if j in primaries or (labelled.codes[j] != ABSENT).any()]
    return {judge: calibrate(labelled, judge) for judge in judges}


def compute(inputs: Inputs) -> dict[str, Calibration] | None:
    return calibrate_judges(inputs.agreement_panel) or None


def compute_ceiling(inputs: Inputs) -> Estimate | None:
    return ceiling(inputs.agreement_panel) if has_ceiling(inputs.agreement_panel) else None


def compute_human_agreement(inputs: Inputs) -> float | None:
    return human_agreement(inputs.agreement_panel) if has_ceiling(inputs.agreement_panel) else None


def _people(panel: Panel, items: Mask) -> LabelCodes:
    """The people's labels of `items`, in at least two columns."""
    people = panel.human_codes[items]
    lacking = 2 - people.shape[1]
    return np.pad(people, ((0, 0), (0, lacking)), constant_values=ABSENT) if lacking > 0 else people


def _kappa_items(panel: Panel, verdicts: LabelCodes) -> Mask:
    labelled = (verdicts >= 0) & (panel.human_count > 0)
    doubles = labelled & (panel.human_count > 1)
    return doubles if doubles.sum() >= min(ENOUGH_DOUBLE_LABELLED, labelled.sum() / 2) else labelled


def _kappa(panel: Panel, verdicts: LabelCodes, items: Mask) -> Estimate:
    people, options = _people(panel, items), panel.options(items)
    estimate = judge_kappa(people, verdicts[items], weights=panel.scale.weights, **options)
    return estimate if estimate.n else replace(estimate, reason="no labelled item has this judge's verdict")


def _against_ceiling(panel: Panel, verdicts: LabelCodes) -> tuple[Estimate, Estimate]:
    items = (verdicts >= 0) & (panel.human_count > 1)
    people, options = _people(panel, items), panel.options(items)
    return kappa_and_gap(people, verdicts[items], weights=panel.scale.weights, **options)


def blocks(part: CriterionReport, view: View) -> Iterator[Block]:
    calibration = part.calibration
    if not calibration:
        return
    ranked = best_first(part, list(calibration))
    shown = {judge: calibration[judge] for judge in ranked[: None if view.full else MOST_ROWS]}
    yield Heading("Against people", "kappa compares with one person; agree compares with the majority")
    if part.ceiling is not None:
        yield Paragraph(f"The ceiling (kappa between people): {with_n(part.ceiling)}")
    rows = [
        [
            shown_name(part, judge),
            f"{c.kappa.n:,}",
            plain(c.agreement, percent),
            cell(c.kappa),
            cell(c.ceiling_gap, signed),
        ]
        for judge, c in shown.items()
    ]
    yield table(["judge", "n", "agree", "kappa", "gap to ceiling"], rows)
    yield from left_out(len(ranked) - len(shown), "judges")
    yield from undefined_note(c.kappa for c in shown.values())
    yield from applicability_blocks(
        [(judge, "people", c.applicability, c.kappa) for judge, c in shown.items()]
    )
    detailed = {judge: calibration[judge] for judge in detailed_judges(part, ranked, view.full)}
    for judge, c in detailed.items():
        yield from _own_ceiling(judge, c, part.ceiling)
        if c.kappa_missing_as_wrong is not None:
            wrong = f"With its {counted(c.missing, 'missing verdict')} counted as wrong, {judge} has kappa"
            yield Paragraph(f"{wrong} {cell(c.kappa_missing_as_wrong)}.", "quiet")
        if c.kappa_all_labelled is not None:
            singles = f"Including the items that only one person labelled, {judge} has kappa"
            yield Paragraph(f"{singles} {with_n(c.kappa_all_labelled)}.", "quiet")
    if not view.brief:
        yield from _by_label(part, detailed, view.full)


def _own_ceiling(judge: str, calibration: Calibration, whole: Estimate | None) -> Iterator[Block]:
    gap, own = calibration.ceiling_gap, calibration.kappa
    if whole is None or whole.value is None or gap is None or gap.value is None or own.value is None:
        return
    if gap.n == own.n != whole.n and (level := number(own.value - gap.value)) != number(whole.value):
        yield Paragraph(
            f"{judge} has a verdict on {gap.n:,} of the ceiling's {whole.n:,} items. On those, people reach "
            f"{level} and not {number(whole.value)}, and its gap is measured from there.",
            "quiet",
        )


def _by_label(part: CriterionReport, judges: Mapping[str, Calibration], full: bool) -> Iterator[Block]:
    labels = part.labels if full or len(part.labels) <= MOST_LABELS else part.flag
    rows: list[list[str]] = []
    for judge, c in judges.items():
        used = [label for label in labels if c.recall[label].n or c.precision[label].n or label in part.flag]
        for label in used:
            rows.append([shown_name(part, judge) if label == used[0] else "", label, *label_cells(c, label)])
    if rows:
        yield table(["judge", "label", *LABEL_HEADER], rows, names=2)
        if ties := max(c.ties for c in judges.values()):
            yield Paragraph(f"These leave out the {counted(ties, 'item')} on which the people tied.", "quiet")


def label_cells(calibration: Calibration, label: str) -> list[str]:
    estimates = calibration.recall[label], calibration.precision[label]
    return [text for estimate in estimates for text in (cell(estimate, percent), f"{estimate.n:,}")]


def plots(part: CriterionReport, view: View) -> Iterator[Chart]:
    calibration, ceiling = part.calibration, part.ceiling
    if not calibration:
        return
    judges = best_first(part, list(calibration))[:MOST_ROWS]
    guide = None
    if ceiling is not None and ceiling.value is not None:
        guide = Guide("the ceiling: kappa between people", ceiling.value, ceiling.low, ceiling.high)
    yield Intervals(
        "Kappa with people" + ", against the ceiling" * (guide is not None),
        [(shown_name(part, judge), [Mark(calibration[judge].kappa)]) for judge in judges],
        axis="kappa",
        guide=guide,
        legend=[LegendKey("blue", "a judge with one person")],
        note=showing_note(len(judges), len(calibration), "judges"),
    )
