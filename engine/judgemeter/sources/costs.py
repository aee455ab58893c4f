"""What each judge's calls cost, from runs and from the `cost` column of their exports.

A Dataset holds no costs, because only `choose` needs them and they would slow every report.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import fsum
from pathlib import Path

import numpy as np

from judgemeter.errors import InputError, excerpt
from judgemeter.spec.scale import label_number
from judgemeter.store.label_rows import StoredRun
from judgemeter.tables.cells import MISSING_WORDS, cell_text, decimal_point, find_name
from judgemeter.tables.dataset import Dataset
from judgemeter.tables.facts import SourceReading
from judgemeter.tables.formats.records import TableLike, path_of, read_rows

# A judge, which of an item's calls this is (its trial and order), the sum of their costs, and their number.
_Spending = tuple[str, tuple[str, str], float, int]


def costs_per_1000_items(sources: Sequence[TableLike], dataset: Dataset) -> dict[str, float]:
    """Each judge's dollars for 1,000 items, with all its trials and orders. Failed calls are left out.

    Args:
        dataset: What was read from `sources`.
    """
    readings = {reading.position: reading for reading in dataset.facts_of(SourceReading) if not reading.tool}
    totals: dict[tuple[str, tuple[str, str]], list[float]] = defaultdict(lambda: [0.0, 0])
    for position, source in enumerate(sources):
        path = path_of(source)
        if path is not None and path.is_dir():
            spending = _of_run(path)
        elif position in readings and (path is None or path.is_file()):
            spending = _of_table(source, readings[position])
        else:
            continue
        for judge, call, cost, count in spending:
            totals[judge, call][0] += cost
            totals[judge, call][1] += count
    costs: dict[str, float] = defaultdict(float)
    for (judge, _), (cost, calls) in totals.items():
        costs[judge] += 1000 * cost / calls
    # Rounding keeps equal prices equal, in whichever order their calls were added up.
    return {judge: float(f"{cost:.10g}") for judge, cost in costs.items()}


def _of_run(folder: Path) -> Iterator[_Spending]:
    run = StoredRun(folder)
    slots = run.manifest.slots
    for slot, positions in zip(slots, run.positions.reshape(-1, len(slots)).T, strict=True):
        costs = np.asarray(run.replies.look_up("cost", positions).fill_null(np.nan))
        if len(known := costs[run.replies.answered(positions) & ~np.isnan(costs)]):
            order = "swapped" if slot.swapped else "original"
            yield slot.judge, (str(slot.trial), order), fsum(known), len(known)


def _of_table(source: TableLike, reading: SourceReading) -> Iterator[_Spending]:
    """A call may have a row for each criterion, and their costs are added up."""
    if reading.rater_column is None:
        return
    ids = reading.id_parts or (reading.id_column or "",)
    calls: dict[tuple[str, tuple[str, str]], dict[tuple[str, ...], float]] = defaultdict(dict)
    for batch in read_rows(source):
        header = dict.fromkeys(name for row in batch.rows for name in row)
        if (priced := find_name(header, "cost")) is None:
            continue
        others = [reading.rater_column, *(find_name(header, n) or n for n in ("trial", "order", "outcome"))]
        for row, number in zip(batch.rows, batch.numbers, strict=True):
            text = cell_text(row.get(priced)).strip()
            if not text or text.casefold() in MISSING_WORDS:
                continue
            cost = label_number(decimal_point(text.removeprefix("$")))
            if cost is None or cost < 0:
                raise InputError(
                    f'{batch.counted_in} {number}: {priced} cannot be "{excerpt(text, 40)}". '
                    "Write the call's cost in dollars, leave the cell empty, or rename the column."
                )
            judge, trial, order, outcome, *item = (cell_text(row.get(n)).strip() for n in (*others, *ids))
            if outcome != "failed":
                own = calls[judge, (trial or "1", order or "original")]
                own[tuple(item)] = own.get(tuple(item), 0.0) + cost
    for (judge, call), own in calls.items():
        yield judge, call, fsum(own.values()), len(own)
