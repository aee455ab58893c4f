"""The base class of results, with their conversion to JSON and HTML and a short repr."""

import dataclasses
from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module
from typing import Any

import orjson

from judgemeter.errors import JudgemeterError
from judgemeter.results.frames import table_rows

_OMIT = "omit_when_none"
_PLAIN = frozenset({str, int, float, bool, type(None)})


def section() -> Any:
    """A field that the data may not support. It is None in Python and left out of the JSON."""
    return dataclasses.field(default=None, metadata={_OMIT: True})


def to_plain(value: Any) -> Any:
    """Dataclasses, mappings and tuples as dicts and lists. Fields that begin with `_` are left out."""
    if (kind := type(value)) in _PLAIN:
        return value
    if dataclasses.is_dataclass(kind):
        return {
            name: to_plain(inner)
            for name, optional in _shown_fields(kind)
            if (inner := getattr(value, name)) is not None or not optional
        }
    if isinstance(value, Mapping):
        return {str(key): to_plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(value) if _PLAIN.issuperset(map(type, value)) else [to_plain(inner) for inner in value]
    return value


@cache
def _shown_fields(kind: Any) -> list[tuple[str, bool]]:
    return [(f.name, _OMIT in f.metadata) for f in dataclasses.fields(kind) if not f.name.startswith("_")]


@dataclasses.dataclass(frozen=True)
class Display:
    """The functions that turn a result into HTML. A higher layer supplies them through `set_display`."""

    document: Callable[["Result"], str]
    fragment: Callable[["Result"], str | None]


_display: Display


def set_display(display: Display) -> None:
    global _display
    _display = display


def _brief(value: object) -> str:
    """The repr of a plain value. A container shows only its type, its keys or its length."""
    if dataclasses.is_dataclass(value):
        return f"<{type(value).__name__}>"
    if isinstance(value, Mapping):
        return f"<{', '.join([*map(repr, list(value)[:4]), *['...'] * (len(value) > 4)]) or 0}>"
    return f"<{len(value):,}>" if isinstance(value, list | tuple) else repr(value)


class Result:
    """The base of the frozen dataclasses that commands return."""

    def __init_subclass__(cls) -> None:
        # `dataclass` writes a repr, of every nested figure, for a class that has none of its own.
        if "__repr__" not in vars(cls):
            type.__setattr__(cls, "__repr__", Result.__repr__)

    def __repr__(self) -> str:
        shown = {k: v for k, v in vars(self).items() if v is not None and k != "format" and k[0] != "_"}
        return f"{type(self).__name__}({', '.join(f'{k}={_brief(v)}' for k, v in shown.items())})"

    def to_html(self) -> str:
        """A whole page that works offline."""
        return _display.document(self)

    def _repr_html_(self) -> str | None:
        return _display.fragment(self)

    def to_dict(self) -> dict[str, Any]:
        """The document that `--json` prints."""
        plain: dict[str, Any] = to_plain(self)
        return plain

    def to_pandas(self) -> Any:
        """A pandas data frame, with a row for each figure of a report, or for each gate, judge or stratum."""
        try:
            pandas = import_module("pandas")
        except ImportError:
            raise JudgemeterError("to_pandas() needs pandas. Install it: pip install pandas") from None
        rows, first = table_rows(self)
        return pandas.DataFrame(rows, columns=[*dict.fromkeys([*first, *(k for row in rows for k in row)])])


def json_document(result: Result) -> bytes:
    """A result as `--json` prints it, and as a record file holds it."""
    return orjson.dumps(result.to_dict(), option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)
