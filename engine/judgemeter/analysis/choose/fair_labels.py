"""Decides which of people's labels a choice may rest on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from judgemeter.analysis.panel.missing import in_prompt
from judgemeter.analysis.panel.panel import Panel
from judgemeter.analysis.panel.parts import sample_part
from judgemeter.analysis.panel.taught import flattered
from judgemeter.results.notice import Notice
from judgemeter.results.wording import counted, listed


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
    if easy_for := list(flattered(panel, ~held, shown)):
        cause = f"a prompt contains errors of {listed(easy_for)}, so the other items are too easy"
        part = sample_part(panel, held, keep_unlabelled=True) if (held & labelled).any() else None
        if part is None or any(flattered(panel, held, shown)):
            remedy = (
                "Have people label fresh items from `judgemeter sample --held-out 0.9 --exclude LABELS`, or "
                "use only judges without those examples."
            )
            return FairLabels(panel, refusal=f"These labels cannot give a fair choice: {cause}. {remedy}")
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
