"""Batches of crowd work, which have one row for each worker and task."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from judgemeter.errors import InputError
from judgemeter.tables.cells import find_name
from judgemeter.tables.coded import Coded, Mask
from judgemeter.tables.formats.grid import Grid
from judgemeter.tables.labels.columns.ids import distinct, id_of
from judgemeter.tables.labels.columns.slots import one_item_a_row
from judgemeter.tables.labels.context import ReadContext
from judgemeter.tables.labels.guess import label_like


@dataclass(frozen=True)
class _Platform:
    task: str
    worker: str
    status: str
    # The prefixes of the task's fields and of the worker's answers.
    inputs: str = ""
    answers: str = ""


_PLATFORMS = (
    # Mechanical Turk
    _Platform("HITId", "WorkerId", "AssignmentStatus", "Input.", "Answer."),
    # Toloka
    _Platform("ASSIGNMENT:task_id", "ASSIGNMENT:worker_id", "ASSIGNMENT:status", "INPUT:", "OUTPUT:"),
    # Appen, once CrowdFlower
    _Platform("_unit_id", "_worker_id", "_tainted"),
)


def crowd_batch(grid: Grid, context: ReadContext) -> tuple[Grid, ReadContext, int]:
    """A batch without its rejected work, a context that describes it, and the number of rows left out.

    Any other file is returned as it is.
    """
    for platform in _PLATFORMS:
        task, worker = (_column(grid, name) for name in (platform.task, platform.worker))
        shown = [grid.columns[name] for name in _without_prefix(grid.columns, platform.inputs).values()]
        if worker and (task or shown) and not find_name(grid.columns, "rater"):
            break
    else:
        return grid, context, 0
    kept = np.flatnonzero(~_rejected(grid, platform))
    if not len(kept):
        raise InputError(f"{grid.name} holds only rejected work, so it has no labels.")
    columns = {name: column.take(kept) for name, column in grid.columns.items()}
    rejected = grid.size - len(kept)
    if task is None:
        # Toloka's downloads often lack the task's id. The task's fields identify it.
        task = platform.task
        columns[task] = id_of(shown).take(kept)
    columns = _with_choices(columns, platform.answers)
    by_hand = (
        context.label_columns or context.id_columns or find_name(context.scales, *_plain(columns, platform))
    )
    if not by_hand and (long := one_item_a_row(columns, task, platform.inputs, platform.answers)):
        columns, kept = long[0], kept[long[1]]
        grid = replace(grid, layout="each numbered part of a task is an item")
    answers = _without_prefix(columns, platform.answers)
    # The answers lose their prefix first, so that a task's field of the same name keeps its own.
    plain = {name: short for short, name in answers.items() if short not in columns}
    taken = {*columns, *plain.values()}
    plain |= {name: s for s, name in _without_prefix(columns, platform.inputs).items() if s not in taken}
    renamed = {plain.get(name, name): column for name, column in columns.items()}

    def spelled(stated: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(
            plain.get(name, name) for wanted in stated if (name := find_name([*columns, *renamed], wanted))
        )

    own = context.id_among(renamed)
    own = own if own and distinct([renamed[own]]) == distinct([renamed[own], columns[task]]) else None
    offered = {plain.get(name, name): columns[name] for name in answers.values()}
    if not platform.answers:
        # Appen's own columns start with `_`, and NAME_gold holds the answer to a test question.
        offered = {
            n: c for n, c in renamed.items() if n.startswith("_") or n.endswith(("_gold", "_gold_reason"))
        }
        renamed = {n: c for n, c in renamed.items() if n not in offered or n in (task, worker)}
        offered = {}
    described = replace(
        context,
        id_columns=spelled(context.id_columns) or (own or task,),
        rater_column=find_name(renamed, context.rater_column or worker) or worker,
        label_columns=spelled(context.label_columns) or _answers(offered, context),
        all_people=True,
    )
    batch = replace(grid, columns=renamed, place=lambda row: grid.place(int(kept[row])))
    return batch, described, rejected


def _column(grid: Grid, wanted: str) -> str | None:
    """A platform's column, even if a person has respelled `WorkerId` as `Worker Id`."""
    spellings = {name.casefold().replace(" ", ""): name for name in grid.columns}
    return find_name(grid.columns, wanted) or spellings.get(wanted.casefold())


def _plain(columns: dict[str, Coded], platform: _Platform) -> list[str]:
    return list(_without_prefix(columns, platform.answers))


def _answers(offered: dict[str, Coded], context: ReadContext) -> tuple[str, ...]:
    """The answers that are labels. A lone answer is one, whatever it is called."""
    known = tuple(name for criterion in context.scales if (name := find_name(offered, criterion)))
    unnamed = {f"q{at}": column for at, column in enumerate(offered.values())}
    by_cells = [list(offered)[int(key[1:])] for key in label_like(unnamed, context)]
    return known or tuple(label_like(offered, context)) or tuple(by_cells)


def _rejected(grid: Grid, platform: _Platform) -> Mask:
    rejected = np.zeros(grid.size, np.bool_)
    if status := _column(grid, platform.status):
        rejected |= grid.columns[status].where(lambda text: text.casefold() in ("rejected", "true"))
    # A requester rejects work by writing a reason in this column.
    if marked := find_name(grid.columns, "Reject"):
        rejected |= grid.columns[marked].where(lambda text: text.casefold() not in ("", "na", "nan"))
    return rejected


def _without_prefix(columns: dict[str, Coded], prefix: str) -> dict[str, str]:
    return {
        name[len(prefix) :]: name for name in columns if prefix and name.lower().startswith(prefix.lower())
    }


def _with_choices(columns: dict[str, Coded], prefix: str) -> dict[str, Coded]:
    """Turn the true-or-false columns of one radio group, such as `Answer.tone.good`, into one column."""
    groups: dict[str, list[str]] = defaultdict(list)
    for short, name in _without_prefix(columns, prefix).items():
        if "." in short and {text.casefold() for text in columns[name].counts()} <= {"true", "false"}:
            groups[name.rpartition(".")[0]].append(name)
    for question, options in groups.items():
        ticks = np.array([columns[name].where(lambda text: text.casefold() == "true") for name in options])
        if len(options) > 1 and ticks.sum(axis=0).max() == 1:
            labels = ["", *(name.rpartition(".")[2] for name in options)]
            columns = {name: column for name, column in columns.items() if name not in options}
            columns[question] = Coded.of((ticks.argmax(axis=0) + 1) * ticks.any(axis=0), labels)
    return columns
