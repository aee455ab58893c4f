"""Turns the label table into one panel per criterion, without a Python loop over rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from judgemeter.analysis.panel.panel import ABSENT, NO_VERDICT, NOT_ASKED, ORIGINAL, Panel
from judgemeter.analysis.panel.sampling import Index, Resampling, categories, places, read_sampling
from judgemeter.errors import InputError, did_you_mean
from judgemeter.spec.scale import LabelCodes, Scale
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.schema import LABEL_SCHEMA, UNSENT

# Items times raters. Each cell takes two bytes.
MAX_CELLS = 1_000_000_000


def build_panels(
    dataset: Dataset, resampling: Resampling | None = None, criteria: Sequence[str] = ()
) -> dict[str, Panel]:
    """A panel for each criterion with rows and labels, or for each of `criteria`."""
    labels = dataset.labels.select([*LABEL_SCHEMA.names, *{"detail"} & set(dataset.labels.column_names)])
    present = set(pc.unique(labels["criterion"]).to_pylist())
    known = [name for name, scale in dataset.scales.items() if name in present and scale.labels]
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

    kinds, calls, numbers = {}, {}, {}
    by_rater = np.split(np.argsort(raters, kind="stable"), np.cumsum(np.bincount(raters))[:-1])
    for name, own in zip(names.to_pylist(), by_rater, strict=True):
        kinds[name] = "human" if human[own[0]] else "llm"
        numbers[name], calls[name] = _lay_out(codes[own], trials[own], orders[own], items[own], len(item_ids))

    # People come first, so that they are the rows of a confusion matrix; then the spec's order.
    declared = {name: place for place, name in enumerate(dataset.judges)}
    ordered = sorted(kinds, key=lambda name: (kinds[name] != "human", declared.get(name, len(declared))))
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
    )


def _code_labels(rows: pa.Table, scale: Scale) -> LabelCodes:
    label = places(rows["label"], pa.array(scale.labels, pa.string()))
    outcome = places(rows["outcome"], pa.array(list(NO_VERDICT)))
    # An "ok" row has the outcome -1, which picks the last entry if its label is not on the scale.
    reasons = np.array([*NO_VERDICT.values(), NO_VERDICT["unparseable"]], np.int16)
    codes = np.where((outcome < 0) & (label >= 0), label.astype(np.int16), reasons[outcome])
    if "detail" in rows.column_names and (failed := codes == NO_VERDICT["failed"]).any():
        codes[failed & (places(rows["detail"], pa.array([UNSENT])) == 0)] = NOT_ASKED
    return codes


def _lay_out(
    codes: LabelCodes, trials: Index, orders: NDArray[Any], items: Index, size: int
) -> tuple[tuple[int, ...], LabelCodes]:
    """One rater's trial numbers, always starting with 1, and its codes as trials x orders x items."""
    numbers = np.union1d([1], trials[trials > 1])
    calls = np.full((len(numbers), orders.max() + 1, size), ABSENT, np.int16)
    calls[np.searchsorted(numbers, trials), orders, items] = codes
    return tuple(numbers.tolist()), calls
