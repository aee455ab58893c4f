"""Finds the role of each column of a label file, whether the file is long, wide or a mix of the two."""

from collections.abc import Iterable
from dataclasses import dataclass

from judgemeter.errors import InputError, Reading, SeveralReadings, did_you_mean
from judgemeter.tables.cells import find_name, listed
from judgemeter.tables.coded import Coded
from judgemeter.tables.formats.grid import Grid
from judgemeter.tables.formats.header import is_unnamed
from judgemeter.tables.labels.columns import ids, long, names
from judgemeter.tables.labels.columns.readings import LabelColumn, as_criteria, repeated
from judgemeter.tables.labels.columns.wide import wide_columns
from judgemeter.tables.labels.context import ReadContext
from judgemeter.tables.schema import OUTCOMES, SAMPLE_FIELDS, SAMPLE_KEY


@dataclass(frozen=True)
class Shape:
    # The file's column for each of item_id, rater, criterion, rater_kind, trial, order and outcome.
    roles: dict[str, str]
    labels: list[LabelColumn]
    # The columns that are neither labels nor roles, such as an item's topic.
    other: list[str]
    # Whether the label columns were told from the others by their cells alone.
    assumed: bool = False
    # The columns that make the id. If there are several they are no role, and stay item metadata.
    id_parts: tuple[str, ...] = ()
    # Whether the user said that the rows are in the same order as those of the other sources.
    rows_match: bool = False

    @property
    def long(self) -> bool:
        return "rater" in self.roles and len(self.labels) == 1


def find_shape(grid: Grid, context: ReadContext) -> Shape:
    parts = _present(grid, context.id_columns)
    roles = _role_columns(grid, context, parts)
    described = _present(grid, (*context.metadata, *SAMPLE_FIELDS, SAMPLE_KEY))
    taken = {*roles.values(), *parts, *described}
    free = {name: column for name, column in grid.columns.items() if not (name in taken or is_unnamed(name))}
    stated = [
        LabelColumn(name, *meaning)
        for column, meaning in context.columns.items()
        if (name := find_name(grid.columns, column))
    ]
    plain = _present(grid, context.label_columns)
    plain = plain or ([name] if "rater" in roles and (name := find_name(free, "label")) else [])
    if len(plain) == 1:
        known = find_name(context.scales, plain[0]) if "criterion" not in roles else None
        labels = [LabelColumn(plain[0], None, known)]
    elif plain:
        labels = [LabelColumn(name, None, name) for name in plain]
    elif stated:
        roles = {role: name for role, name in roles.items() if role not in ("rater", "outcome")}
        named = {find_name(free, p) for p in context.people if all(c.rater != p for c in stated)}
        named -= {column.name for column in stated}
        labels = stated + [LabelColumn(name, name) for name in free if name in named]
    elif "rater" in roles:
        key = parts or _present(grid, [roles.get("item_id")])
        item = ids.id_of([grid.columns[name] for name in key]) if key else None
        labels = long.criterion_columns(free, item, context, grid.name)
        labels = labels or _with_classes([], grid, roles, key, free, context)
    else:
        labels = wide_columns(free, context, grid.name)
    if not labels:
        raise InputError(
            f"{grid.name}: no column of labels was found among {listed(grid.columns)}. Name it with "
            "--label-column COL, or name each rater's column with --column COL=RATER:CRITERION."
        )
    rows_match = ids.ROW_NUMBER in context.id_columns
    if not (parts or rows_match):
        parts = _unstated_id(grid, roles, labels, context)
        roles = {role: name for role, name in roles.items() if role != "item_id"}
        roles |= {"item_id": parts[0]} if len(parts) == 1 else {}
        if parts and "rater" in roles and len(labels) > 1 and not (plain or stated):
            # Only with the id can a column that describes the item be told from a criterion.
            offered = {c.name: free[c.name] for c in labels if c.name not in parts}
            item = ids.id_of([grid.columns[name] for name in parts])
            labels = long.criterion_columns(offered, item, context, grid.name)
    if "rater" in roles and not (plain or stated):
        labels = _with_classes(labels, grid, roles, parts, free, context)
    if not (context.label_columns or stated):
        _check_twins(labels, grid)
    taken = {*roles.values(), *parts, *(column.name for column in labels)}
    other = [name for name in free if name not in taken]
    assumed = not (plain or stated) and _is_guess(labels, other, context, "rater" in roles)
    return Shape(roles, labels, other, assumed, tuple(parts), rows_match)


def _with_classes(
    labels: list[LabelColumn],
    grid: Grid,
    roles: dict[str, str],
    parts: list[str],
    free: dict[str, Coded],
    context: ReadContext,
) -> list[LabelColumn]:
    """Add the classes that raters gave, unless the spec or a header such as `label` says where labels are."""
    if not parts or "criterion" in roles or context.all_scales or any(c.criterion is None for c in labels):
        return labels
    taken = {*parts, *(column.name for column in labels)}
    rest = {name: column for name, column in free.items() if name not in taken}
    if not any(map(names.names_class, rest)):
        return labels
    item = ids.id_of([grid.columns[name] for name in parts])
    return [*labels, *long.rated_classes(rest, item, grid.columns[roles["rater"]])]


def _check_twins(labels: list[LabelColumn], grid: Grid) -> None:
    """Ask which column is meant where `Label` stands beside `label`, with other cells."""
    taken = {column.name for column in labels}
    for name in (name for name in grid.columns if name not in taken):
        if twin := find_name(taken, name):
            one, other = grid.columns[twin], grid.columns[name]
            if len(one.counts().keys() & other.counts().keys()) > 1 and ids.distinct(
                [one, other]
            ) > ids.distinct([one]):
                problem = (
                    f'{grid.name} has the columns "{twin}" and "{name}", and either may hold the labels.'
                )
                raise SeveralReadings(problem, [as_criteria([twin]), as_criteria([name])])


def _unstated_id(
    grid: Grid, roles: dict[str, str], labels: list[LabelColumn], context: ReadContext
) -> list[str]:
    """The columns of the id, or none where each row is an item."""
    if "item_id" in roles:
        item = roles["item_id"]
        more = None if context.scales or grid.tool else long.output_part(grid, item, roles, labels)
        return [item, more] if more else [item]
    if "rater" not in roles:
        return []
    if roles.keys() == {"rater"} and roles["rater"] == long.sole_annotator(grid, context):
        return _present(grid, [ids.likely_id(grid)])
    return list(long.item_columns(grid, roles, labels, context))


def _present(grid: Grid, wanted: Iterable[str | None]) -> list[str]:
    return list(dict.fromkeys(name for one in wanted if one and (name := find_name(grid.columns, one))))


def _role_columns(grid: Grid, context: ReadContext, parts: list[str]) -> dict[str, str]:
    rater, criterion = (_present(grid, [name]) for name in (context.rater_column, context.criterion_column))
    spoken = {*parts, *rater, *criterion, *_present(grid, context.label_columns)}
    columns = {name: column for name, column in grid.columns.items() if name not in spoken}
    found = {role: find_name(columns, role) for role in ("rater_kind", "trial", "order", "outcome")}
    found["criterion"] = criterion[0] if criterion else find_name(columns, "criterion", "criteria")
    unstated = not parts and ids.ROW_NUMBER not in context.id_columns
    plain = context.id_among(columns) if unstated else None
    key = parts or _present(grid, [plain or find_name(columns, *ids.OTHER_IDS)])
    item = ids.id_of([grid.columns[name] for name in key]) if key else None
    guessed = None if rater else long.rater_column(grid, item) or long.sole_annotator(grid, context)
    found["rater"] = rater[0] if rater else guessed if guessed in columns else None
    if unstated and not plain:
        plain = find_name(columns, *ids.OTHER_IDS) if found["rater"] else ids.likely_id(grid)
    found["item_id"] = parts[0] if len(parts) == 1 else plain if plain in columns else None
    if found["rater"] and not found["criterion"] and (name := long.criterion_column(grid, item)) in columns:
        found["criterion"] = name
    if found["rater"] and not (found["trial"] or parts or grid.tool):
        found["trial"] = _repeats(grid, columns, found)
    # A column with one of these names may describe the item instead, so its cells are checked.
    expected = {"outcome": OUTCOMES} | ({} if found["rater"] else {"order": ("original", "swapped")})
    for role, words in expected.items():
        name = found[role]
        if name and not find_name(columns[name].texts[:1000], *words):
            found[role] = None
    if not (found["rater"] and find_name(grid.columns, "label", *context.label_columns)):
        found["outcome"] = None
    return {role: name for role, name in found.items() if name}


def _repeats(grid: Grid, free: Iterable[str], roles: dict[str, str | None]) -> str | None:
    """The column of trials under another name. If the judged text differs between them, they are items."""
    name = long.trial_column(grid, free)
    if name is None:
        return None
    trial, rater = grid.columns[name], grid.columns[str(roles["rater"])]
    keys = [grid.columns[key] for key in (roles["item_id"], roles["criterion"]) if key]
    if roles["item_id"] and ids.distinct([*keys, rater]) == grid.size:
        return None
    for text in (grid.columns[other] for other in free if names.names_output(other)):
        judged = ids.distinct([text]) < ids.distinct([text, rater])
        if judged and ids.distinct([text, trial]) < 1.5 * ids.distinct([text]):
            return None
    return name


def without_repeats_if(grid: Grid, shape: Shape) -> list[Reading]:
    """The readings under which no rater labels an item twice."""
    keys = [*shape.id_parts, *(shape.roles.get(role) for role in ("rater", "criterion", "trial", "order"))]
    key = [grid.columns[name] for name in keys if name]
    readings = []
    for more in ids.separating(grid, key, shape.other) if shape.id_parts else ():
        readings.append(long.as_id((*shape.id_parts, *more)))
        for role in ("rater", "criterion"):
            if len(more) == 1 and role not in shape.roles:
                options = [f"--{role}-column", more[0]]
                options += repeated("--label-column", (c.name for c in shape.labels if role == "rater"))
                readings.append(Reading(f"{more[0]} names the {role}", options))
    return readings


def _is_guess(
    labels: list[LabelColumn], other: list[str], context: ReadContext, has_rater_column: bool
) -> bool:
    named = all(c.rater is None or c.criterion or find_name(context.people, c.name) for c in labels)
    if not other and (named or context.all_people):
        return False
    return not (has_rater_column and all(column.criterion in (None, *context.scales) for column in labels))


def check_columns_used(grids: list[Grid], context: ReadContext) -> None:
    """Each column that an option names must be in some file."""
    every = [name for grid in grids for name in grid.columns]
    stated = {
        "--column": context.columns,
        "--id": [name for name in context.id_columns if name != ids.ROW_NUMBER],
        "--rater-column": [context.rater_column],
        "--label-column": context.label_columns,
        "--criterion-column": [context.criterion_column],
    }
    for flag, columns in stated.items():
        for column in filter(None, columns):
            # The columns of a crowd-work batch have lost their prefixes.
            if find_name(every, column, column.removeprefix("Answer.").removeprefix("Input.")) is None:
                hint = did_you_mean(column, every) or f" There are: {listed(every)}."
                raise InputError(f'{flag}: no label file has a column "{column}".{hint}')
