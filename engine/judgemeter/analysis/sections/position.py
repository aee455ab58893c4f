"""Position bias: how a pairwise verdict depends on which response comes first (Zheng et al. 2023)."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from judgemeter.analysis.panel.panel import ABSENT, ORIGINAL, SWAPPED, Panel
from judgemeter.analysis.panel.slots import FIRST, NEITHER, sides
from judgemeter.analysis.sections.raters import clipped
from judgemeter.analysis.sections.section import (
    Inputs,
    View,
    best_first,
    detailed_judges,
    is_notable,
    shown_name,
    worst_of,
)
from judgemeter.blocks.cells import MOST_ROWS, cell, left_out, plain, undefined_note
from judgemeter.blocks.charts import Chart, Mark, rate_intervals, showing_note
from judgemeter.blocks.text import Block, Heading, table
from judgemeter.results.criterion import Averaged, CriterionReport, Finding, Position
from judgemeter.results.wording import figure, interval, percent, points
from judgemeter.spec.scale import LabelCodes, Mask
from judgemeter_stats import Estimate, position_bias

_NO_SIDES = "the labels do not say which response they favour; give the criterion a `swap` in a spec"


def has_both_orders(panel: Panel, judge: str) -> bool:
    if judge not in panel.repeaters:
        return False
    calls = panel.calls[judge]
    return calls.shape[1] > 1 and bool((calls[0] != ABSENT).all(axis=0).any())


def compute(inputs: Inputs) -> dict[str, Position] | None:
    panel = inputs.panel
    return {judge: position(panel, judge) for judge in panel.judges if has_both_orders(panel, judge)} or None


def flip_rate(panel: Panel, judge: str) -> Estimate:
    """The share of items whose winner changes with the order."""
    if not has_both_orders(panel, judge):
        return Estimate(None, None, None, 0, reason="no item was judged in both orders")
    a, b = panel.calls[judge][0]
    return panel.rate(_flips(sides(panel), a, b), (a >= 0) & (b >= 0))


def position(panel: Panel, judge: str) -> Position:
    calls, side = panel.calls[judge], sides(panel)
    a, b = calls[0, ORIGINAL], calls[0, SWAPPED]
    scored = (a >= 0) & (b >= 0)
    rerun = None
    if len(calls) > 1 and (repeated := (a >= 0) & (calls[1, ORIGINAL] >= 0)).any():
        rerun = panel.rate(_flips(side, a, calls[1, ORIGINAL]), repeated)
    found = Position(
        flip_rate=flip_rate(panel, judge),
        first_slot_bias=Estimate(None, None, None, int(scored.sum()), reason=_NO_SIDES),
        missing=int((((a != ABSENT) | (b != ABSENT)) & ~scored).sum()),
        rerun_flip_rate=rerun,
    )
    if side is None:
        return found
    one, other = side[a.clip(min=0)], side[b.clip(min=0)]
    bias = position_bias(
        one[scored], other[scored], seed=panel.resampling.seed, **panel.sampling.keywords(scored)
    )
    return replace(
        found,
        first_slot_bias=bias.first_slot_bias,
        first_labels=tuple(
            label for label, own in zip(panel.scale.labels, side, strict=True) if own == FIRST
        ),
        first_slot_both=bias.first_slot,
        second_slot_both=bias.second_slot,
        tie_in_one_order=int((scored & ((one == NEITHER) != (other == NEITHER))).sum()),
        p_value=bias.p_value,
        averaged=_averaged(panel, a, b, (one + other) / 2, scored),
    )


def _flips(side: NDArray[np.int8] | None, a: LabelCodes, b: LabelCodes) -> Mask:
    """The items whose winner changes or, if the labels name no winner, whose label changes."""
    return np.asarray(a != b if side is None else side[a.clip(min=0)] * side[b.clip(min=0)] < 0)


def _averaged(
    panel: Panel, a: LabelCodes, b: LabelCodes, lean: NDArray[np.float64], scored: Mask
) -> Averaged:
    labelled = scored & (panel.majority >= 0)
    right = np.stack([a, b])[:, labelled] == panel.majority[labelled]
    return Averaged(
        first=int((lean[scored] > 0).sum()),
        second=int((lean[scored] < 0).sum()),
        draws=int((lean[scored] == 0).sum()),
        first_win_rate=clipped(panel.mean((1 + lean) / 2, scored, step=0.5), 0, 1),
        agreement=panel.sampling.average(right.mean(axis=0), labelled),
        agreement_in_both=panel.sampling.average(right.all(axis=0), labelled),
    )


def findings(part: CriterionReport, inputs: Inputs) -> Iterator[Finding]:
    biased = {j: p for j, p in (part.position or {}).items() if is_notable(p.first_slot_bias)}
    if biased:
        judge = max(biased, key=lambda name: abs(biased[name].first_slot_bias.value or 0))
        flips, bias = biased[judge].flip_rate, biased[judge].first_slot_bias
        yield Finding(
            "position_bias",
            "caution",
            f"{judge} favours the response shown {'first' if (bias.value or 0) > 0 else 'second'}: "
            f"{figure(flips.value, percent)} of its verdicts flip with the order, a bias of "
            f"{interval(bias, points)} points beyond noise.{worst_of(len(biased))} Use --average orders.",
        )


def blocks(part: CriterionReport, view: View) -> Iterator[Block]:
    found = part.position
    if not found:
        return
    shown = {
        judge: found[judge] for judge in best_first(part, list(found))[: None if view.full else MOST_ROWS]
    }
    yield Heading("Position", "each item judged in both orders")
    rows = [
        [
            shown_name(part, judge),
            f"{p.flip_rate.n:,}",
            cell(p.flip_rate, percent),
            cell(p.first_slot_bias, points),
            plain(p.rerun_flip_rate.value, percent) if p.rerun_flip_rate else "",
        ]
        for judge, p in shown.items()
    ]
    yield table(["judge", "n", "flip rate", "first slot, points", "flips on a rerun"], rows)
    yield from left_out(len(found) - len(shown), "judges")
    yield from undefined_note(p.first_slot_bias for p in shown.values())
    rows = [
        [
            shown_name(part, judge),
            *(f"{count:,}" for count in (a.first, a.second, a.draws)),
            cell(a.first_win_rate, percent),
            plain(a.agreement, percent),
        ]
        for judge in detailed_judges(part, list(found), view.full)
        if (a := found[judge].averaged) is not None
    ]
    if rows:
        yield table(["over both orders", "first", "second", "draw", "first wins", "with people"], rows)


def plots(part: CriterionReport, view: View) -> Iterator[Chart]:
    if position := part.position:
        judges = best_first(part, list(position))[:MOST_ROWS]
        yield rate_intervals(
            "Verdicts that flip with the order",
            [(shown_name(part, judge), [Mark(position[judge].flip_rate, "orange")]) for judge in judges],
            axis="flip rate",
            note=showing_note(len(judges), len(position), "judges"),
        )
