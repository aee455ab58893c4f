"""Any result as the rows of one flat table. The rows follow from the result's fields."""

from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

Row = dict[str, Any]

_ABOUT_THE_RESULT = ("format", "sources", "warnings", "stops")
_FIGURE_COLUMNS = ("criterion", "stratum", "section", "name", "figure", "label", "value", "low", "high", "n")
# The fields that say which entry of a list this is.
_NAMING = ("a", "b", "judge", "confidence")


def table_rows(result: object) -> tuple[list[Row], tuple[str, ...]]:
    """The rows, and the columns that come first even if there is no row.

    A result with `criteria` has a row for each figure. Any other has a row for each entry of its first
    collection, such as its gates or judges, or else is a single row.
    """
    own = {name: value for name, value in _fields(result).items() if name not in _ABOUT_THE_RESULT}
    if isinstance(criteria := own.get("criteria"), Mapping):
        rows = [row for name, part in criteria.items() for row in _criterion(name, None, part)]
        return rows, _FIGURE_COLUMNS
    for value in own.values():
        if isinstance(value, Mapping) and value and all(map(is_dataclass, value.values())):
            return [{"name": name} | _flat(entry) for name, entry in value.items()], ()
        if isinstance(value, list | tuple) and value and all(map(is_dataclass, value)):
            return [_flat(entry) for entry in value], ()
    return [_flat(own)], ()


def _fields(value: Any) -> Row:
    return {one.name: getattr(value, one.name) for one in fields(value) if not one.name.startswith("_")}


def _is_estimate(value: object) -> bool:
    return is_dataclass(value) and hasattr(value, "low") and hasattr(value, "high")


def _flat(value: Any, prefix: str = "") -> Row:
    """Nested fields become columns such as `kappa.low`."""
    row: Row = {}
    for name, inner in (value if isinstance(value, Mapping) else _fields(value)).items():
        if isinstance(inner, Mapping) or is_dataclass(inner):
            row |= _flat(inner, f"{prefix}{name}.")
        elif inner is not None:
            row[f"{prefix}{name}"] = inner
    return row


def _criterion(criterion: str, stratum: str | None, part: object) -> Iterator[Row]:
    sections = _fields(part)
    strata = sections.pop("strata", None) or {}
    for section, value in sections.items():
        yield from _figures(value, {"criterion": criterion, "stratum": stratum, "section": section})
    for name, inner in strata.items():
        yield from _criterion(criterion, name, inner)


def _figures(value: Any, place: Row) -> Iterator[Row]:
    """Fields make up `figure`. A key is the `name` if it comes before any field, and the `label` after."""

    def under(column: str, step: object) -> Row:
        return place | {column: f"{place[column]}.{step}" if column in place else str(step)}

    keyed = "label" if "figure" in place else "name"
    if _is_estimate(value):
        yield {"figure": place["section"]} | place | _fields(value)
    elif is_dataclass(value):
        own = _fields(value)
        if names := [own[key] for key in _NAMING if isinstance(own.get(key), str)]:
            place = under("label" if "name" in place else "name", " / ".join(names))
        for name, inner in own.items():
            yield from _figures(inner, under("figure", name))
    elif isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _figures(inner, under(keyed, key))
    elif isinstance(value, list | tuple):
        for number, inner in enumerate(value, 1):
            named = is_dataclass(inner) and not _is_estimate(inner)
            yield from _figures(inner, place if named else under("label", number))
    elif isinstance(value, int | float):
        yield {"figure": place["section"]} | place | {"value": float(value)}
