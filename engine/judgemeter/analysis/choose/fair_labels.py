"""Decides which of people's labels a choice may rest on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import sqrt

import numpy as np

from judgemeter.analysis.panel.missing import in_prompt
from judgemeter.analysis.panel.panel import Panel
from judgemeter.analysis.panel.parts import sample_part
from judgemeter.results.notice import Notice
from judgemeter.results.wording import counted, listed
from judgemeter.spec.scale import Mask

# Leaving out a prompt's items flatters a judge if they hold this many standard deviations more of its errors
# than chance would give them, and its error rate falls by more than this.
_DEVIATIONS, _FALL = 3, 0.01


@dataclass(frozen=True, eq=False)
class FairLabels:
    panel: Panel
    notices: tuple[Notice, ...] = ()
    # Why nothing can be recommended on these labels, with the remedy.
    refusal: str | None = None


def fair_labels(panel: Panel, judges: Sequence[str]) -> FairLabels:
    """The held-out items are kept for the gate, unless they alone can compare `judges` fairly.

    That is so where a prompt shows some judge's errors: on the items that remain, that judge looks perfect.
    """
    name, labelled = panel.criterion, panel.human_count > 0
    held = np.zeros(panel.size, bool) if panel.sampling.held_out is None else panel.sampling.held_out
    count = counted(int((held & labelled).sum()), "held-out item")
    shown = np.logical_or.reduce([in_prompt(panel, judge) for judge in judges])
    spoils = "so a gate on those items may flatter the chosen judge"
    if flattered := list(_flattered(panel, ~held, shown)):
        cause = f"a prompt contains errors of {listed(flattered)}, so the other items are too easy"
        part = sample_part(panel, held, keep_unlabelled=True) if (held & labelled).any() else None
        if part is None or any(_flattered(panel, held, shown)):
            remedy = (
                "Have people label fresh items from `judgemeter sample --held-out 0.9 --exclude LABELS`, or "
                "use only judges without those examples."
            )
            notice = Notice("errors_left_out", f"{name}: the kappa of {listed(flattered)} is too high here.")
            return FairLabels(panel, (notice,), f"These labels cannot give a fair choice: {cause}. {remedy}")
        said = f"{name}: {cause}. The choice rests on the {count} alone, {spoils}."
        return FairLabels(part, (Notice("held_out_used", said),))
    if not (held & labelled).any():
        return FairLabels(panel)
    rest = sample_part(panel, ~held, keep_unlabelled=True) if (labelled & ~held & ~shown).any() else None
    if rest is None:
        said = f"{name}: too few other items have labels. The choice rests on the {count} too, {spoils}."
        return FairLabels(panel, (Notice("held_out_used", said),))
    said = f"{name}: the choice leaves out the {count}, so that a gate on them can still test it."
    return FairLabels(rest, (Notice("held_out", said),))


def _flattered(panel: Panel, items: Mask, shown: Mask) -> Iterator[str]:
    """The judges whose errors on `items` are concentrated in those that are `shown` in a prompt."""
    for judge in panel.judges if shown.any() else ():
        known = items & (panel.majority >= 0) & (panel.codes[judge] >= 0)
        wrong, lost = (panel.codes[judge] != panel.majority)[known], shown[known]
        if lost.any() and not lost.all():
            rate = float(wrong.mean())
            excess, spread = wrong[lost].sum() - lost.sum() * rate, sqrt(lost.sum() * rate * (1 - rate))
            if excess > _DEVIATIONS * spread and rate - wrong[~lost].mean() > _FALL:
                yield judge
