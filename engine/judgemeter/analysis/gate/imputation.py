"""The input of a metric, and ways to replace its missing verdicts with their extremes.

Each function yields the input once for each extreme. Whichever way a gate's bound points, one of these is
the worst case for it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from judgemeter.analysis.panel.missing import dodges_as_missing, imputed
from judgemeter.analysis.panel.panel import ABSENT, ORIGINAL, Panel
from judgemeter.analysis.panel.slots import FIRST, SECOND, sides
from judgemeter.spec.scale import LabelCodes, Mask, Numbers


@dataclass(frozen=True, eq=False)
class MetricInput:
    """What one figure is measured on. `judge` and `baseline` name raters of the panel."""

    panel: Panel
    judge: str = ""
    label: str | None = None
    baseline: str = ""
    sampled: str | None = None
    # The judge's scores with the missing ones replaced, for a metric of scores.
    scores: Numbers | None = None

    @property
    def codes(self) -> LabelCodes:
        return self.panel.codes[self.judge]

    @property
    def old(self) -> LabelCodes:
        return self.panel.codes[self.baseline]

    @property
    def trials(self) -> LabelCodes:
        return self.panel.calls[self.judge][:, ORIGINAL].T

    def with_missing_as(self, codes: int | LabelCodes) -> Self:
        whole = np.where(self.codes < ABSENT, codes, self.codes).astype(np.int16)
        return replace(self, panel=self.panel.with_codes({self.judge: whole}))

    def with_calls(self, calls: LabelCodes) -> Self:
        return replace(self, panel=self.panel.with_calls({self.judge: calls}))


def with_dodges(data: MetricInput, judges: Sequence[str], against: str | None) -> Panel:
    """The panel with a missing verdict for each "not applicable" that a person contradicts.

    The baseline, the other trials or the other judges contradict it too, if the figure is against them.
    """
    panel = data.panel
    if panel.scale.unranked is None:
        return panel
    others = [panel.human_codes]
    if data.baseline:
        others.append(data.old[:, None])
    elif against in ("trials", "judges"):
        others.append(data.trials if against == "trials" else panel.matrix(judges))
    calls = {judge: dodges_as_missing(panel.scale, panel.calls[judge], np.hstack(others)) for judge in judges}
    panel = panel.with_codes({judge: own[0, ORIGINAL] for judge, own in calls.items()})
    return panel.with_calls(calls)


def by_people(data: MetricInput) -> Iterator[MetricInput]:
    return _against(data, data.panel.human_codes)


def by_baseline(data: MetricInput) -> Iterator[MetricInput]:
    return _against(data, data.old[:, None])


def _against(data: MetricInput, others: LabelCodes) -> Iterator[MetricInput]:
    for agree in (False, True):
        yield data.with_missing_as(imputed(data.panel.scale, data.codes, others, agree=agree))


def by_label(data: MetricInput) -> Iterator[MetricInput]:
    """First as a miss or a false alarm of the gate's label, then as the label that most people gave."""
    labels, majority = data.panel.scale.labels, data.panel.majority
    code = labels.index(data.label or "")
    yield data.with_missing_as(np.where(majority == code, (code + 1) % len(labels), code))
    yield data.with_missing_as(majority)


def by_flag(data: MetricInput) -> Iterator[MetricInput]:
    return _lowest_and_highest(data, data.panel.scale.flagged)


def by_grade(data: MetricInput) -> Iterator[MetricInput]:
    scale = data.panel.scale
    return _lowest_and_highest(data, scale.grades(np.arange(len(scale.labels), dtype=np.int16)))


def _lowest_and_highest(data: MetricInput, values: Numbers | Mask) -> Iterator[MetricInput]:
    return (data.with_missing_as(int(code)) for code in (np.nanargmin(values), np.nanargmax(values)))


def by_slot(data: MetricInput) -> Iterator[MetricInput]:
    """An item that lacks an order goes to the first slot twice, to the second twice, or to one response."""
    calls, side = data.panel.calls[data.judge], sides(data.panel)
    first, second = (0, 1) if side is None else ((side == slot).argmax() for slot in (FIRST, SECOND))
    lacking = (calls[0] != ABSENT).any(axis=0) & (calls[0] < 0).any(axis=0)
    for pair in ((first, second), (second, first), (first, first)):
        whole = calls.copy()
        whole[0][:, lacking] = np.array(pair)[:, None]
        yield data.with_calls(whole)


def by_trials(data: MetricInput) -> Iterator[MetricInput]:
    return (data.with_calls(votes.T[:, None]) for votes in _within_rows(data.panel, data.trials))


def by_judges(data: MetricInput) -> Iterator[MetricInput]:
    panel = data.panel
    for votes in _within_rows(panel, np.stack([panel.codes[judge] for judge in panel.peers], axis=1)):
        yield replace(data, panel=panel.with_codes(dict(zip(panel.peers, votes.T, strict=True))))


def _within_rows(panel: Panel, votes: LabelCodes) -> Iterator[LabelCodes]:
    """`votes` with each missing verdict disagreeing with the item's other votes, and then agreeing."""
    for agree in (False, True):
        whole = votes.copy()
        for column in range(votes.shape[1]):
            whole[:, column] = imputed(panel.scale, whole[:, column], whole, agree=agree)
        yield whole
