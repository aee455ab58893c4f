"""Turns the label table into one panel per criterion, without a Python loop over rows."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from judgemeter.analysis.panel.panel import ABSENT, NO_VERDICT, NOT_ASKED, ORIGINAL, Panel
from judgemeter.analysis.panel.sampling import Index, Resampling, categories, places, read_sampling
from judgemeter.analysis.panel.scores import SCORED, Scores
from judgemeter.errors import InputError, did_you_mean
from judgemeter.spec.scale import LabelCodes, Scale, label_number
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.schema import CONFIDENCE, HARD_ITEMS, LABEL_SCHEMA, PANEL, SCORE, UNSENT
from judgemeter.tables.scores import as_confidence, floats_of, has_floats, scored_criteria

# Items times raters. Each cell takes two bytes.
MAX_CELLS = 1_000_000_000


def build_panels(
    dataset: Dataset, resampling: Resampling | None = None, criteria: Sequence[str] = ()
) -> dict[str, Panel]:
    """A panel for each criterion with labels or scores, or for each of `criteria`."""
    optional = {"detail", SCORE, CONFIDENCE} & set(dataset.labels.column_names)
    labels = dataset.labels.select([*LABEL_SCHEMA.names, *optional])
    if CONFIDENCE in optional:
        sure = as_confidence(labels[CONFIDENCE])
        labels = labels.drop_columns(CONFIDENCE).append_column(CONFIDENCE, sure)
    present = set(pc.unique(labels["criterion"]).to_pylist())
    scored = scored_criteria(labels)
    known = [
        name
        for name, scale in dataset.scales.items()
        if name in present and (scale.labels or scale.range or name in scored)
    ]
    names = choose("criterion", criteria, known)
    panels = {}
    for name in names:
        rows = labels if len(present) == 1 else labels.filter(pc.equal(labels["criterion"], name))
        panels[name] = _build_panel(dataset, name, rows, resampling or Resampling())
    return panels


def choose(noun: str, wanted: Sequence[str], known: Sequence[str]) -> list[str]:
    """The names in `known` that are `wanted`, or all of them if `wanted` is empty."""
    for name in wanted:
        if name not in known:
            hint = did_you_mean(name, known) or f" They have: {', '.join(known[:20]) or 'none'}."
            raise InputError(f'The labels have no {noun} "{name}".{hint}')
    return [name for name in known if name in wanted or not wanted]


def _build_panel(dataset: Dataset, criterion: str, rows: pa.Table, resampling: Resampling) -> Panel:
    scale = dataset.scales[criterion]
    items, item_ids = categories(rows["item_id"])
    raters, names = categories(rows["rater"])
    if len(item_ids) * len(names) > MAX_CELLS:
        raise InputError(
            f"{criterion}: {len(names):,} raters on {len(item_ids):,} items are more than one report can "
            "hold. Number the raters within each item (1, 2, 3), or report on part of the items."
        )
    codes = _code_labels(rows, scale)
    trials = np.asarray(rows["trial"])
    orders = np.asarray(pc.equal(rows["order"], "swapped")).astype(np.int8)
    human = np.asarray(pc.equal(rows["rater_kind"], "human"))

    given, sure = (floats_of(rows[name]) if has_floats(rows, name) else None for name in (SCORE, CONFIDENCE))

    kinds, calls, numbers, scores, confidences = {}, {}, {}, {}, {}
    by_rater = np.split(np.argsort(raters, kind="stable"), np.cumsum(np.bincount(raters))[:-1])
    for name, own in zip(names.to_pylist(), by_rater, strict=True):
        kind = "human" if human[own[0]] else "llm"
        numbers[name], lay_out = _layout(trials[own], orders[own], items[own], len(item_ids))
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

    scores |= _numbers_among_words(scale, kinds, calls, numbers)
    # People come first, so that they are the rows of a confusion matrix; then the spec's order.
    # Judges of hard items and panels come last, wherever a file first shows them.
    roles = {name: (None, HARD_ITEMS, PANEL).index(judge.role) for name, judge in dataset.judges.items()}
    declared = {name: (roles[name], place) for place, name in enumerate(dataset.judges)}
    rest = (0, len(declared))
    ordered = sorted(kinds, key=lambda name: (kinds[name] != "human", declared.get(name, rest)))
    item_rows = places(item_ids, dataset.items["item_id"])
    return Panel(
        criterion=criterion,
        scale=scale,
        item_ids=item_ids,
        item_rows=item_rows,
        kinds={name: kinds[name] for name in ordered},
        codes={name: calls[name][0, ORIGINAL] for name in ordered},
        calls={name: calls[name] for name in ordered},
        trial_numbers=numbers,
        info=dataset.judges,
        swaps=dataset.design.swaps.get(criterion, {}),
        sampling=read_sampling(dataset, item_rows),
        resampling=resampling,
        scores={name: scores[name] for name in sorted(scores, key=lambda n: declared.get(n, rest))},
        confidences=confidences,
    )


def _numbers_among_words(
    scale: Scale, kinds: dict[str, str], calls: dict[str, LabelCodes], trials: dict[str, tuple[int, ...]]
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


def _code_labels(rows: pa.Table, scale: Scale) -> LabelCodes:
    label = places(rows["label"], pa.array(scale.labels, pa.string()))
    outcome = places(rows["outcome"], pa.array(list(NO_VERDICT)))
    # An "ok" row has the outcome -1, which picks the last entry if its label is not on the scale.
    reasons = np.array([*NO_VERDICT.values(), NO_VERDICT["unparseable"]], np.int16)
    codes = np.where((outcome < 0) & (label >= 0), label.astype(np.int16), reasons[outcome])
    if "detail" in rows.column_names and (failed := codes == NO_VERDICT["failed"]).any():
        codes[failed & (places(rows["detail"], pa.array([UNSENT])) == 0)] = NOT_ASKED
    return codes


def _layout(
    trials: Index, orders: NDArray[Any], items: Index, size: int
) -> tuple[tuple[int, ...], Callable[[NDArray[Any], float], NDArray[Any]]]:
    """One rater's trial numbers, from 1, and a function that lays its rows out as trials x orders x items."""
    numbers = np.union1d([1], trials[trials > 1])

    def lay_out(values: NDArray[Any], missing: float) -> NDArray[Any]:
        calls = np.full((len(numbers), orders.max() + 1, size), missing, values.dtype)
        calls[np.searchsorted(numbers, trials), orders, items] = values
        return calls

    return tuple(numbers.tolist()), lay_out
