"""Compares two raters whose scores no threshold cuts."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from judgemeter.analysis.compare.buckets import Buckets, limited, members_by_field
from judgemeter.analysis.panel.bins import bin_name
from judgemeter.analysis.panel.panel import ABSENT, ORIGINAL, Panel
from judgemeter.analysis.panel.sampling import Index
from judgemeter.analysis.sections.score_means import paired_p_value, score_shift, score_span
from judgemeter.errors import InputError
from judgemeter.spec.scale import Numbers
from judgemeter_stats import Estimate, icc

NO_KAPPA = "kappa needs labels; give a threshold"
# The default margin, as a share of the range.
_MARGIN = 0.025
_ITEMS_PER_STRATUM = 5


def by_scores(panel: Panel, old: str, new: str) -> bool:
    """Whether the pair is compared by its scores, because one of the two has no labels."""
    if old not in panel.uncut and new not in panel.uncut:
        return False
    if old in panel.scores and new in panel.scores:
        return True
    scorer, other = (old, new) if old in panel.uncut else (new, old)
    if other not in panel.codes:
        return False
    raise InputError(
        f"{panel.criterion}: {scorer} gives scores and {other} gives labels. Cut the scores with "
        "--threshold, or read both as scores with --score RATER."
    )


def score_margin(panel: Panel, old: Numbers, new: Numbers) -> float:
    return float(f"{_MARGIN * score_span(panel, old, new):.2g}")


def score_buckets(
    panel: Panel, old: str, new: str, by: str | None, cuts: list[float]
) -> tuple[Buckets, Numbers]:
    """The strata, and the old scores that they are measured against.

    Strata that follow the old score move by regression to the mean, so they need its second trial.
    """
    before = panel.scores[old]
    both = ~np.isnan(before.values) & (panel.scores[new].codes[0, ORIGINAL] != ABSENT)
    if own_score := bool(cuts) and by is None:
        places = np.searchsorted(cuts, before.values, side="right")
        names = [bin_name(repr(value), cuts) for value in (cuts[0] - abs(cuts[0]) - 1, *cuts)]
        members = {name: np.flatnonzero(both & (places == at)) for at, name in enumerate(names)}
        members = {name: items for name, items in members.items() if len(items)}
    else:
        members = limited(members_by_field(panel, both, cuts), by)
    buckets = Buckets("old score" if own_score else by, members, before.codes[0, ORIGINAL])
    if not (own_score or _follow_the_score([*members.values()], before.values)):
        return buckets, before.values
    if len(before.calls) > 1 and (again := both & ~np.isnan(second := before.calls[1, ORIGINAL])).any():
        same = bool((second == before.values)[again].all())
        return replace(buckets, trial=before.trial_numbers[1], repeats_itself=same), second
    return replace(buckets, regresses=True), before.values


def _follow_the_score(strata: list[Index], scores: Numbers) -> bool:
    spans = sorted((scores[items].min(), scores[items].max()) for items in strata)
    enough = len(strata) > 1 and sum(map(len, strata)) >= _ITEMS_PER_STRATUM * len(strata)
    return enough and all(lower[1] < upper[0] for lower, upper in pairwise(spans))


def score_figures(panel: Panel, old: Numbers, new: Numbers, flips: int) -> dict[str, Any]:
    both, gaps = ~np.isnan(new - old), np.abs(new - old)
    return {
        "n": int(both.sum()),
        "changed": int((gaps > 0).sum()),
        "kappa": Estimate(None, None, None, int(both.sum()), reason=NO_KAPPA),
        "within": panel.rate(panel.scale.within_tolerance(gaps), both),
        "shift": score_shift(panel, old, new),
        "p_value": paired_p_value(panel, old, new, flips),
        "verdict": "undecided",
        "reason": "",
    }


def score_agreement(panel: Panel, old: Numbers, new: Numbers) -> Estimate:
    """The intraclass correlation of the two, which stands to scores as quadratic kappa does to labels."""
    both = ~np.isnan(new - old)
    return icc(np.column_stack([old, new])[both], **panel.sampling.keywords(both), **vars(panel.resampling))
