"""A column of labels, and the options that choose one reading of a file's columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from judgemeter.errors import Reading
from judgemeter.tables.cells import listed
from judgemeter.tables.labels.columns.names import names_person
from judgemeter.tables.labels.context import ReadContext


@dataclass(frozen=True)
class LabelColumn:
    name: str
    # None where the header does not name it.
    rater: str | None = None
    criterion: str | None = None
    # Whether the rater is taken as a person because of its name.
    person: bool = False


def repeated(flag: str, values: Iterable[str]) -> list[str]:
    return [word for value in values for word in (flag, value)]


def as_raters(columns: Sequence[str], context: ReadContext) -> Reading:
    meanings = [f"{name}={name}{':' * (':' in name)}" for name in columns]
    meaning = f"{listed(columns)} are raters" if len(columns) > 1 else f"{columns[0]} is the only rater"
    return Reading(meaning, [*repeated("--column", meanings), *_people(columns, context)])


def as_criteria(columns: Sequence[str]) -> Reading:
    meaning = f"{listed(columns)} are criteria" if len(columns) > 1 else f"{columns[0]} holds the labels"
    return Reading(meaning, repeated("--label-column", columns))


def as_grid(columns: Sequence[LabelColumn], context: ReadContext) -> Reading:
    raters = list(dict.fromkeys(column.rater or "unnamed" for column in columns))
    criteria = dict.fromkeys(str(column.criterion) for column in columns)
    meanings = [f"{c.name}={c.rater or 'unnamed'}:{str(c.criterion).replace(':', '_')}" for c in columns]
    return Reading(
        f"the raters are {listed(raters)}, and the criteria are {listed(criteria)}",
        [*repeated("--column", meanings), *_people(raters, context)],
    )


def _people(raters: Iterable[str], context: ReadContext) -> list[str]:
    return [] if context.people or context.all_people else repeated("--human", filter(names_person, raters))
