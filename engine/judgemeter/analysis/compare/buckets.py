"""Forms the strata of a comparison, and detects where regression to the mean alone would shift them.

Items bucketed by a noisy score move toward the middle when scored again (Barnett et al. 2005). A second
trial of the old rater moves just as far, so against that the expected shift is 0 in every bucket.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from judgemeter.analysis.panel.bins import bin_name
from judgemeter.analysis.panel.panel import ORIGINAL, Panel
from judgemeter.analysis.panel.sampling import NO_STRATUM, Index
from judgemeter.errors import InputError
from judgemeter.results.wording import listed
from judgemeter.spec.scale import LabelCodes, label_number
from judgemeter.tables.cells import decimal_point

REGRESSES = "regression to the mean alone would shift this bucket, and the old rater has no second trial"
MOST_STRATA = 500
# With fewer items than this per label, a field can follow the old labels by accident.
_ITEMS_PER_LABEL = 3


@dataclass(frozen=True, eq=False)
class Buckets:
    by: str | None
    members: Mapping[str, Index]
    # The old rater's codes that the strata are measured against, and which trial those are.
    baseline: LabelCodes
    trial: int = 1
    regresses: bool = False
    repeats_itself: bool = False


def buckets_of(panel: Panel, old: str, new: str, by: str | None, cuts: Sequence[float]) -> Buckets:
    """`by` names the field of the panel's strata. `cuts` bin that field, or the old label if it is None."""
    first = panel.codes[old]
    both = panel.scored_by_all((old, new))
    own_label = bool(cuts) and by is None
    if own_label:
        if not panel.scale.numeric:
            return Buckets(None, {}, first)
        ranks, labels = panel.scale.ranks(first), panel.scale.ranked.labels
        members = {label: np.flatnonzero(ranks == code) for code, label in enumerate(labels)}
    else:
        members = panel.sampling.members()
    members = {name: items[both[items]] for name, items in members.items() if both[items].any()}
    members = _binned(members, cuts) if cuts else members
    if len(members) > MOST_STRATA:
        raise InputError(
            f"{by} has {len(members):,} values, such as {listed([*members], 4)}: too many to compare. "
            "Choose another field with --by, or cut numbers into --bins."
        )
    name = "old label" if own_label else by
    if not (own_label or _decided_by_label(members, first)):
        return Buckets(name, members, first)
    calls = panel.calls[old]
    if len(calls) < 2 or not (repeated := both & (calls[1, ORIGINAL] >= 0)).any():
        return Buckets(name, members, first, regresses=True)
    second = calls[1, ORIGINAL]
    return Buckets(name, members, second, trial=2, repeats_itself=bool((first == second)[repeated].all()))


def _binned(members: Mapping[str, Index], cuts: Sequence[float]) -> dict[str, Index]:
    """Merge the values that fall between the same two cuts, with the lowest bin first."""
    bins: dict[str, list[Index]] = {}
    for value in sorted(members, key=_rising):
        bins.setdefault(bin_name("" if value == NO_STRATUM else value, cuts), []).append(members[value])
    return {name: np.sort(np.concatenate(parts)) for name, parts in bins.items()}


def _rising(value: str) -> float:
    number = label_number(decimal_point(value).strip())
    return np.inf if number is None else number


def _decided_by_label(members: Mapping[str, Index], labels: LabelCodes) -> bool:
    """Whether the old label decides the stratum, as in a sample that was drawn by bins of it."""
    used = [np.unique(labels[items]) for items in members.values()]
    count, items = sum(map(len, used)), sum(map(len, members.values()))
    disjoint = len(used) > 1 and count == len(np.unique(np.concatenate(used)))
    return disjoint and items >= _ITEMS_PER_LABEL * count
