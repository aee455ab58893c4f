"""Workbooks with several tables. Each sheet may be a rater, a criterion or a part of the items."""

import re
from dataclasses import replace

import numpy as np

from judgemeter.errors import Reading, SeveralReadings
from judgemeter.tables.cells import find_name, listed, name_key
from judgemeter.tables.coded import Coded
from judgemeter.tables.formats.files import File
from judgemeter.tables.formats.grid import Grid, grid_of_rows
from judgemeter.tables.formats.totals import is_summary, says_total
from judgemeter.tables.formats.workbook import main_sheets, read_sheets, sheet_title
from judgemeter.tables.labels.context import ReadContext
from judgemeter.tables.labels.guess import label_like
from judgemeter.tables.layouts.words import names_criterion, names_id, names_label, names_rater

# The name by which `--rater-column` and `--criterion-column` choose the sheets' titles.
TITLES = "worksheet"

_NO_RATER = re.compile(
    r"\b(old|new|copy|backup|draft|final|v\d+|round|summary|all|combined|merged|consensus|adjudicat\w+|"
    r"template|example|train|test)(?![a-z])|\(\d+\)$"
)


def workbook_grid(file: File, context: ReadContext) -> Grid:
    sheets = read_sheets(file)
    if context.worksheet is not None:
        title = sheet_title(file, sheets, context.worksheet)
        return replace(grid_of_rows(sheets[title].rows(str(file)), str(file)), layout=f"the sheet {title}")
    titles = main_sheets(sheets)
    if len(titles) < 2:
        return grid_of_rows(sheets[titles[0]].rows(str(file)) if titles else [], str(file))
    grids = {title: grid_of_rows(sheets[title].rows(f"{file}, sheet {title}"), str(file)) for title in titles}
    labels = {title: _label_columns(grid, context) for title, grid in grids.items()}
    labelled = {title: grid for title, grid in grids.items() if labels[title]}
    alone = [Reading(f"only the sheet {title}", ("--worksheet", title)) for title in labelled or grids]
    problem = f"{file} has several sheets with a table ({listed(grids)})."
    if len(labelled) == 1:
        ((title, grid),) = labelled.items()
        return replace(grid, layout=f"the sheet {title}, the only one with labels")
    if labelled and all(len(labels[title]) == 1 for title in labelled):
        names = {labels[title][0] for title in labelled}
        if len(names) > 1 and not any(names_criterion(name, context) for name in names):
            labelled = {title: _renamed(grid, labels[title][0]) for title, grid in labelled.items()}
            labels = {title: ["label"] for title in labelled}
    ids = _id_column(labelled, context)
    if len({frozenset(map(name_key, labels[title])) for title in labelled}) != 1:
        raise SeveralReadings(problem, alone)
    if ids is None and not _rows_match(labelled, labels):
        raise SeveralReadings(f"{problem} No id or text shows that their rows match.", alone)
    header = _role_of_titles(labelled, labels[next(iter(labelled))], ids, context)
    if header is None:
        together = [
            Reading("each sheet is a rater", ("--rater-column", TITLES)),
            Reading("each sheet is a criterion", ("--criterion-column", TITLES)),
        ]
        raise SeveralReadings(problem, together + alone)
    return _stacked(labelled, header, ids, [title for title in sheets if title not in labelled])


def _label_columns(grid: Grid, context: ReadContext) -> list[str]:
    """The columns that could hold labels. If some are named as labels or criteria, the rest are not."""
    roles = ("item_id", "id", "item", "rater", "criterion", *context.id_columns)
    free = {name: column for name, column in grid.columns.items() if not find_name(roles, name)}
    found = list(label_like(free, context))
    said = [n for n in found if names_label(n) or names_criterion(n, context) or names_rater(n, context)]
    return said or found


def _renamed(grid: Grid, label: str) -> Grid:
    return replace(grid, columns={"label" if name == label else name: c for name, c in grid.columns.items()})


def _id_column(grids: dict[str, Grid], context: ReadContext) -> str | None:
    names = list(next(iter(grids.values())).columns) if grids else []
    shared = [name for name in names if all(find_name(grid.columns, name) for grid in grids.values())]
    named = find_name(shared, *context.id_columns) or context.id_among(shared)
    return named or next((name for name in shared if names_id(name)), None)


def _rows_match(grids: dict[str, Grid], labels: dict[str, list[str]]) -> bool:
    """Whether some column tells the rows apart, and is the same in every sheet."""
    (title, first), *others = grids.items()
    return any(
        len(column.counts()) > 0.9 * first.size
        and all(name in grid.columns and _cells(grid.columns[name]) == _cells(column) for _, grid in others)
        for name, column in first.columns.items()
        if name not in labels[title]
    )


def _cells(column: Coded) -> list[str]:
    return [column.texts[code] for code in column.codes.tolist()]


def _role_of_titles(
    grids: dict[str, Grid], labels: list[str], ids: str | None, context: ReadContext
) -> str | None:
    """The header for the sheets' titles, or None if they could mean several things."""
    if TITLES in (context.rater_column, context.criterion_column):
        return TITLES
    if any(_NO_RATER.search(title.casefold().replace("_", " ")) for title in grids):
        return None
    first = next(iter(grids.values()))
    has_raters = find_name(first.columns, "rater", "annotator", context.rater_column or "rater") or (
        len(labels) > 1 and any(names_rater(name, context) for name in labels)
    )
    if all(names_criterion(title, context) for title in grids):
        return "criterion" if has_raters else None
    items = [set(g.columns[find_name(g.columns, ids) or ids].counts()) for g in grids.values()] if ids else []
    apart = bool(items) and sum(map(len, items)) == len(set().union(*items))
    if has_raters:
        one_each = all(find_name(g.columns, "rater", "annotator") for g in grids.values())
        return TITLES if apart or one_each else None
    if all(names_rater(title, context) for title in grids):
        return "rater"
    plain = len(labels) == 1 or all(names_criterion(name, context) for name in labels)
    return "rater" if plain and not apart and not any(names_criterion(t, context) for t in grids) else None


def _stacked(grids: dict[str, Grid], header: str, ids: str | None, left_out: list[str]) -> Grid:
    first = next(iter(grids.values()))
    kept = {title: _without_totals(grid, ids) for title, grid in grids.items()}
    names = {name_key(name): name for grid in reversed(grids.values()) for name in grid.columns}
    columns = {}
    for name in sorted(names.values(), key=[*first.columns, *names.values()].index):
        columns[name] = Coded.joined(
            [
                grid.columns[own].take(np.arange(kept[title]))
                if (own := find_name(grid.columns, name))
                else Coded.constant("", kept[title])
                for title, grid in grids.items()
            ]
        )
    columns[header] = Coded.joined([Coded.constant(title.strip(), size) for title, size in kept.items()])
    places = [(grid, row) for title, grid in grids.items() for row in range(kept[title])]
    if ids is None:
        columns["item_id"] = Coded.of(np.arange(len(places)), [str(row + 1) for _, row in places])
    how = f"each sheet is a {header}" if header != TITLES else f"the sheets {listed(grids)} together"
    left_out += [f"the totals of {title}" for title, grid in grids.items() if kept[title] < grid.size]
    how += f", without {listed(left_out)}" if left_out else ""
    return Grid(
        first.name,
        columns,
        lambda row: places[row][0].place(places[row][1]),
        layout=how,
        numbered=ids is None,
    )


def _without_totals(grid: Grid, ids: str | None) -> int:
    """The number of rows above the sheet's totals."""
    name = find_name(grid.columns, ids or next(iter(grid.columns))) or ""
    size = grid.size
    while size and says_total(grid.columns[name].at(size - 1)):
        size -= 1
    others = [_cells(column) for other, column in grid.columns.items() if other != name]
    sums = all(is_summary([(c[row], c[:size]) for c in others]) for row in range(size, grid.size))
    return size if sums else grid.size
