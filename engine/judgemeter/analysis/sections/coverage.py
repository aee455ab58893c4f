"""A judge's agreement on the items that it is surest of, against the share of items that are kept."""

import math
from collections.abc import Iterator
from decimal import ROUND_FLOOR, Decimal

import numpy as np

from judgemeter.analysis.panel.panel import ORIGINAL, Panel
from judgemeter.analysis.sections.section import Inputs, View, detailed_judges, shown_name
from judgemeter.blocks.cells import cell
from judgemeter.blocks.charts import SERIES, Chart, LegendKey, Point, Scatter, percent_ticks
from judgemeter.blocks.text import Block, Heading, Paragraph, table
from judgemeter.results.criterion import Coverage, CoverageStep, CriterionReport
from judgemeter.results.wording import interval, percent
from judgemeter.spec.scale import LabelCodes, Mask

_STEPS = 10


def compute(inputs: Inputs) -> dict[str, Coverage] | None:
    """Covers each judge with a confidence from 0 to 1, against people or else the other judges."""
    panel = inputs.panel
    found = {
        judge: coverage
        for judge in panel.primaries
        if judge in panel.confidences
        and (panel.humans or judge in panel.peers)
        and (coverage := _coverage(panel, judge))
    }
    return found or None


def _reference(panel: Panel, judge: str) -> LabelCodes | None:
    if panel.humans:
        return panel.majority
    others = [other for other in panel.peers if other != judge]
    return panel.scale.plurality(panel.matrix(others)) if others else None


def _coverage(panel: Panel, judge: str) -> Coverage | None:
    verdicts, reference = panel.codes[judge], _reference(panel, judge)
    if reference is None:
        return None
    judged, sure = verdicts >= 0, panel.confidences[judge][0, ORIGINAL]
    # The confidence is in the first call's label, which averaging may have replaced.
    known = judged & ~np.isnan(sure) & (verdicts == panel.calls[judge][0, ORIGINAL])
    if not (known & (reference >= 0)).any():
        return None

    def step(least: float | None, kept: Mask) -> CoverageStep:
        share = panel.sampling.average(kept[judged], judged) or 0.0
        return CoverageStep(
            least, share, int(kept.sum()), panel.rate(verdicts == reference, kept & (reference >= 0))
        )

    # Items of equal confidence are kept or dropped together, as a threshold would have it.
    falling = np.sort(sure[known])[::-1]
    cuts = np.unique(falling)
    if len(cuts) > _STEPS:
        cuts = np.unique(falling[-(-np.arange(1, _STEPS + 1) * len(falling) // _STEPS) - 1])
    kept = {cut: known & (sure >= cut) for cut in cuts[::-1].tolist()}
    steps = [step(cut, items) for cut, items in kept.items() if (items & (reference >= 0)).any()]
    if (judged & ~known).any():
        steps.append(step(None, judged))
    return Coverage("people" if panel.humans else "judges", tuple(steps))


def _shown(part: CriterionReport, view: View) -> dict[str, Coverage]:
    found = part.coverage or {}
    return {judge: found[judge] for judge in detailed_judges(part, list(found), view.full)}


def _others(shown: dict[str, Coverage]) -> str:
    return "people" if next(iter(shown.values())).against == "people" else "the other judges"


def _least(step: CoverageStep) -> str:
    """Rounded down, so that it keeps the row's items. Near 1 it gets the digits that tell it from 1."""
    if (least := step.min_confidence) is None:
        return "any or none"
    digits = max(3, 2 + int(-math.log10(1 - least))) if least < 1 else 3
    return str(Decimal(repr(least)).quantize(Decimal(10) ** -digits, ROUND_FLOOR))


def blocks(part: CriterionReport, view: View) -> Iterator[Block]:
    if not (shown := _shown(part, view)):
        return
    rows = [
        [
            "" if place else shown_name(part, judge),
            _least(step),
            percent(step.share),
            cell(step.agreement, percent),
            f"{step.agreement.n:,}",
        ]
        for judge, coverage in shown.items()
        for place, step in enumerate(coverage.steps)
    ]
    yield Heading("Keeping only the surest verdicts", f"agreement with the majority of {_others(shown)}")
    yield table(["judge", "confidence from", "kept", "agreement", "n"], rows, names=2)
    yield Paragraph(
        "Each row includes the rows above it. A cut that you pick here may do worse on new items.", "quiet"
    )


def plots(part: CriterionReport, view: View) -> Iterator[Chart]:
    if not (shown := _shown(part, view)):
        return
    colours = dict(zip(shown, SERIES, strict=False))
    lines = [
        [
            Point(step.share, step.agreement, _tip(shown_name(part, judge), step), colour)
            for step in shown[judge].steps
            if step.agreement.value is not None
        ]
        for judge, colour in colours.items()
    ]
    yield Scatter(
        "Agreement against the share of items kept",
        [point for line in lines for point in line],
        "share of items kept, surest first",
        f"agreement with {_others(shown)}",
        percent_ticks,
        percent_ticks,
        lines,
        legend=[LegendKey(colour, shown_name(part, judge)) for judge, colour in colours.items()],
    )


def _tip(judge: str, step: CoverageStep) -> str:
    kept = f"{percent(step.share)} kept, confidence from {_least(step)}"
    return f"{judge}: {interval(step.agreement, percent)} with {kept}"
