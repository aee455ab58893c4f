"""Turns the label table into one panel per criterion, without a Python loop over rows."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from judgemeter.analysis.panel.crowd import ByRater, Crowd
from judgemeter.analysis.panel.panel import ABSENT, ORIGINAL, Panel
from judgemeter.analysis.panel.rows import Rows, groups, narrow, read_rows
from judgemeter.analysis.panel.sampling import Index, Resampling, read_sampling
from judgemeter.analysis.panel.scores import SCORED, Scores
from judgemeter.errors import InputError, did_you_mean
from judgemeter.spec.scale import LabelCodes, Mask, Scale, label_number
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.schema import HARD_ITEMS, PANEL
from judgemeter.tables.scores import scored_criteria

# Items times raters. Each cell takes two bytes.
MAX_CELLS = 1_000_000_000
# From this many raters on, each who has less than this share of the items is held as rows, in a `Crowd`.
_SMALLEST_CROWD, _CROWD_SHARE = 100, 0.1


def build_panels(
    dataset: Dataset, resampling: Resampling | None = None, criteria: Sequence[str] = ()
) -> dict[str, Panel]:
    """A panel for each criterion with labels or scores, or for each of `criteria`."""
    labels = dataset.labels
    numbers, texts = narrow(labels["criterion"])
    present = texts.to_pylist()
    scored = scored_criteria(labels)
    known = [
        name
        for name, scale in dataset.scales.items()
        if name in present and (scale.labels or scale.range or name in scored)
    ]
    names = choose("criterion", criteria, known)
    rows, resampling = read_rows(dataset), resampling or Resampling()
    if len(present) == 1:
        panels = {name: _build_panel(dataset, name, rows, resampling) for name in names}
    else:
        parts = zip(present, groups(numbers, len(present)), strict=True)
        panels = {n: _build_panel(dataset, n, rows.take(own), resampling) for n, own in parts if n in names}
    del rows, numbers
    # The statistics load Numba next, and the memory that coding the rows took would add to that.
    pa.default_memory_pool().release_unused()
    return {name: panels[name] for name in names}


def choose(noun: str, wanted: Sequence[str], known: Sequence[str]) -> list[str]:
    """The names in `known` that are `wanted`, or all of them if `wanted` is empty."""
    for name in wanted:
        if name not in known:
            hint = did_you_mean(name, known) or f" They have: {', '.join(known[:20]) or 'none'}."
            raise InputError(f'The labels have no {noun} "{name}".{hint}')
    return [name for name in known if name in wanted or not wanted]


def _build_panel(dataset: Dataset, criterion: str, rows: Rows, resampling: Resampling) -> Panel:
    scale = dataset.scales[criterion]
    item_ids, names = rows.item_ids, rows.rater_names.to_pylist()
    if len(item_ids) * len(names) > MAX_CELLS:
        raise InputError(
            f"{criterion}: {len(names):,} raters on {len(item_ids):,} items are more than one report can "
            "hold. Number the raters within each item (1, 2, 3), or report on part of the items."
        )
    codes, given, sure = rows.codes(scale), rows.scores, rows.confidences
    numbers: dict[str, tuple[int, ...]] = {}
    kinds, calls, scores, confidences = {}, {}, {}, {}
    in_crowd = _in_crowd(rows, scale)
    for name, own, member in zip(names, groups(rows.raters, len(names)), in_crowd.tolist(), strict=True):
        kind = "human" if rows.human[own[0]] else "llm"
        if member:
            kinds[name], numbers[name] = kind, (1,)
            continue
        numbers[name], lay_out = _layout(rows.trials[own], rows.swapped[own], rows.items[own], len(item_ids))
        own_codes = codes[own]
        if sure is not None and not np.isnan(sure[own]).all():
            confidences[name] = lay_out(sure[own], np.nan)
        # A judge that is asked for scores is a rater of scores even if every call failed.
        asked = scale.range is not None and kind == "llm" and not (own_codes >= 0).any()
        if asked or (given is not None and not np.isnan(given[own]).all()):
            values = np.full(len(own), np.nan) if given is None else given[own]
            has_score, laid = ~np.isnan(values), lay_out(values, np.nan)
            why = np.where(has_score, SCORED, np.minimum(own_codes, ABSENT)).astype(np.int16)
            scores[name] = Scores(kind, laid[0, ORIGINAL], laid, lay_out(why, ABSENT), numbers[name])
            if not scale.cuts(name) and not (has_score & (own_codes >= 0)).any():
                continue
        kinds[name], calls[name] = kind, lay_out(own_codes, ABSENT)

    crowd = _crowd(rows, codes, in_crowd)
    scores |= _numbers_among_words(scale, kinds, ByRater(calls, crowd, (1, 1)), numbers)
    # People come first, so that they are the rows of a confusion matrix; then the spec's order.
    # Judges of hard items and panels come last, wherever a file first shows them.
    roles = {name: (None, HARD_ITEMS, PANEL).index(judge.role) for name, judge in dataset.judges.items()}
    declared = {name: (roles[name], place) for place, name in enumerate(dataset.judges)}
    rest = (0, len(declared))
    ordered = sorted(kinds, key=lambda name: (kinds[name] != "human", declared.get(name, rest)))
    calls = {name: calls[name] for name in ordered if name in calls}
    return Panel(
        criterion=criterion,
        scale=scale,
        item_ids=item_ids,
        item_rows=rows.item_rows,
        kinds={name: kinds[name] for name in ordered},
        codes=ByRater({name: own[0, ORIGINAL] for name, own in calls.items()}, crowd),
        calls=ByRater(calls, crowd, (1, 1)),
        trial_numbers=numbers,
        info=dataset.judges,
        swaps=dataset.design.swaps.get(criterion, {}),
        sampling=read_sampling(dataset, rows.item_rows),
        resampling=resampling,
        scores={name: scores[name] for name in sorted(scores, key=lambda n: declared.get(n, rest))},
        confidences=confidences,
    )


def _in_crowd(rows: Rows, scale: Scale) -> Mask:
    """Among very many raters, those who gave only labels, on few of the items, in one trial and one order."""
    count = len(rows.rater_names)
    if count < _SMALLEST_CROWD or scale.range is not None:
        return np.zeros(count, bool)
    other = (rows.trials > 1) | rows.swapped
    for numbers in (rows.scores, rows.confidences):
        other |= False if numbers is None else ~np.isnan(numbers)
    members = np.bincount(rows.raters) < _CROWD_SHARE * len(rows.item_ids)
    members[rows.raters[other]] = False
    return members


def _crowd(rows: Rows, codes: LabelCodes, members: Mask) -> Crowd | None:
    if not members.any():
        return None
    own = np.flatnonzero(members[rows.raters])
    own = own[np.lexsort((rows.raters[own], rows.items[own]))]
    numbers = {name: number for number, name in enumerate(rows.rater_names.to_pylist()) if members[number]}
    return Crowd(numbers, rows.raters[own], rows.items[own], codes[own], len(rows.item_ids))


def _numbers_among_words(
    scale: Scale, kinds: dict[str, str], calls: ByRater, trials: dict[str, tuple[int, ...]]
) -> dict[str, Scores]:
    """The labels of each judge that gives only numbers where people give only words, as scores too."""
    values = np.array([*map(label_number, scale.labels), None], float)
    if scale.numeric or np.isnan(values).all() or "human" not in kinds.values():
        return {}
    given = {name: ~np.isnan(values[own[own >= 0]]) for name, own in calls.items()}
    if any(given[name].any() for name, kind in kinds.items() if kind == "human"):
        return {}
    found = {}
    for name, own in calls.items():
        if given[name].any() and given[name].all() and not scale.cuts(name):
            laid = values[own.clip(min=ABSENT)]
            found[name] = Scores(kinds[name], laid[0, ORIGINAL], laid, own.clip(max=SCORED), trials[name])
    return found


def _layout(
    trials: Index, swapped: Mask, items: Index, size: int
) -> tuple[tuple[int, ...], Callable[[NDArray[Any], float], NDArray[Any]]]:
    """One rater's trial numbers, from 1, and a function that lays its rows out as trials x orders x items."""
    numbers = np.union1d([1], trials[trials > 1])

    def lay_out(values: NDArray[Any], missing: float) -> NDArray[Any]:
        calls = np.full((len(numbers), 1 + swapped.any(), size), missing, values.dtype)
        calls[np.searchsorted(numbers, trials) if len(numbers) > 1 else 0, swapped.view(np.int8), items] = (
            values
        )
        return calls

    return tuple(numbers.tolist()), lay_out
