"""Forms the strata of a comparison, and detects where regression to the mean alone would shift them.

Items bucketed by a noisy score move toward the middle when scored again (Barnett et al. 2005). A second
trial of the old rater moves just as far, so against that the expected shift is 0 in every bucket. Without
one, the new rater's second trial forms the buckets, which is sound if the items stand for their population.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from judgemeter.analysis.panel.bins import bin_name
from judgemeter.analysis.panel.panel import ABSENT, ORIGINAL, Panel
from judgemeter.analysis.panel.sampling import NO_STRATUM, Index
from judgemeter.errors import InputError
from judgemeter.results.wording import listed
from judgemeter.spec.scale import LabelCodes, Mask, label_number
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


def buckets_of(
    panel: Panel, old: str, new: str, by: str | None, cuts: Sequence[float], sampled: str | None = None
) -> Buckets:
    """`by` names the field of the panel's strata. `cuts` bin that field, or the old label if it is None."""
    first = panel.codes[old]
    # An item that the new rater failed on stays in its bucket, so that a gate can count it as wrong.
    both = (first >= 0) & (panel.codes[new] != ABSENT)
    own_label = bool(cuts) and by is None
    if own_label and not panel.scale.numeric:
        return Buckets(None, {}, first)
    members = (
        _among(_by_label(panel, first), both, cuts) if own_label else members_by_field(panel, both, cuts)
    )
    members = limited(members, by)
    name = "old label" if own_label else by
    if not (own_label or _decided_by_label(members, first)):
        return Buckets(name, members, first)
    calls = panel.calls[old]
    if len(calls) > 1 and (repeated := both & (calls[1, ORIGINAL] >= 0)).any():
        second, trial = calls[1, ORIGINAL], panel.trial_numbers[old][1]
        return Buckets(name, members, second, trial, repeats_itself=bool((first == second)[repeated].all()))
    representative = sampled == "random" or panel.sampling.weights_of(both) is not None
    rerun = _rerun(panel, new, first) if representative else None
    if rerun is None:
        return Buckets(name, members, first, regresses=True)
    if own_label:
        own = {label: items[both[items]] for label, items in _by_label(panel, rerun).items()}
        members = _binned({label: items for label, items in own.items() if len(items)}, cuts)
    else:
        members = _moved(panel, members, first, rerun)
    return Buckets(f"new label, trial {panel.trial_numbers[new][1]}", members, first)


def members_by_field(panel: Panel, items: Mask, cuts: Sequence[float]) -> dict[str, Index]:
    return _among(panel.sampling.members(), items, cuts)


def _among(members: Mapping[str, Index], kept: Mask, cuts: Sequence[float]) -> dict[str, Index]:
    found = {name: items[kept[items]] for name, items in members.items() if kept[items].any()}
    return _binned(found, cuts) if cuts else found


def limited(members: dict[str, Index], by: str | None) -> dict[str, Index]:
    if len(members) > MOST_STRATA:
        raise InputError(
            f"{by} has {len(members):,} values, such as {listed([*members], 4)}: too many to compare. "
            "Choose another field with --by, or cut numbers into --bins."
        )
    return members


def _by_label(panel: Panel, codes: LabelCodes) -> dict[str, Index]:
    ranks = panel.scale.ranks(codes)
    return {label: np.flatnonzero(ranks == code) for code, label in enumerate(panel.scale.ranked.labels)}


def _rerun(panel: Panel, new: str, first: LabelCodes) -> LabelCodes | None:
    """The new rater's second trial, with the old label in its gaps. A copy of the first is of no use."""
    calls = panel.calls[new][:, ORIGINAL]
    if len(calls) < 2 or (calls[0] == calls[1])[(calls[0] >= 0) & (calls[1] >= 0)].all():
        return None
    return np.where(calls[1] >= 0, calls[1], first)


def _moved(
    panel: Panel, members: Mapping[str, Index], first: LabelCodes, rerun: LabelCodes
) -> dict[str, Index]:
    """Move each item to the stratum of its label in `rerun`, or of the nearest label that has a stratum."""
    homes = {int(code): name for name, items in members.items() for code in np.unique(first[items])}
    nearest = panel.scale.distances[:, [*homes]].argmin(axis=1)
    items = np.sort(np.concatenate([*members.values()]))
    names = np.array([*homes.values()])[nearest[rerun[items]]]
    return {name: items[names == name] for name in members if (names == name).any()}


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
