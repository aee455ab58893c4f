"""Describes each command's JSON document, from the dataclasses of its result and their comments."""

import dataclasses
import inspect
import re
from collections.abc import Iterator, Mapping
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import judgemeter

_VERBS = (
    "report",
    "rank",
    "choose",
    "compare",
    "gate",
    "run",
    "plan",
    "bench",
    "export",
    "sample",
    "label",
    "init",
)
_PLAIN = {str: "text", int: "integer", float: "number", bool: "boolean", NoneType: "null", Any: "any value"}


def json_fields() -> Iterator[str]:
    results = {verb: get_type_hints(inspect.unwrap(getattr(judgemeter, verb)))["return"] for verb in _VERBS}
    yield "## JSON"
    yield (
        "A field marked with `?` is left out where the data do not support it. The documents are those of "
        + ", ".join(f"[`{verb}`](#{result.__name__.lower()}-fields)" for verb, result in results.items())
        + "."
    )
    seen: set[type] = set()
    for result in results.values():
        yield from (re.sub(r"\bNone\b", "null", table) for table in _tables(result, seen))


def _tables(hint: Any, seen: set[type]) -> Iterator[str]:
    """A table for each dataclass under the type hint that has none yet."""
    if dataclasses.is_dataclass(hint) and hint not in seen:
        seen.add(hint)
        hints, comments = get_type_hints(hint), _comments(hint)
        public = [field for field in dataclasses.fields(hint) if not field.name.startswith("_")]
        rows = [
            f"| `{one.name}`{'?' * bool(one.metadata)} | {_kind(hints[one.name], bool(one.metadata))} | "
            f"{comments.get(one.name, '')} |"
            for one in public
        ]
        about = inspect.cleandoc(hint.__doc__ or "").partition("\n\nAttributes:")[0]
        # A dataclass without a docstring gets its signature as one.
        about = "" if about.startswith(f"{hint.__name__}(") else f"{about}\n\n"
        yield f"### {hint.__name__} fields\n\n{about}| field | type | notes |\n|---|---|---|\n" + "\n".join(
            rows
        )
        for field in public:
            yield from _tables(hints[field.name], seen)
    for inner in get_args(hint):
        yield from _tables(inner, seen)


def _comments(result: type) -> dict[str, str]:
    """What stands above each field as a comment, or beside its name under "Attributes:"."""
    source = "".join(inspect.getsource(one) for one in result.__mro__ if dataclasses.is_dataclass(one))
    above = re.findall(r"((?:^    #.*\n)+)    (\w+):", source, re.MULTILINE)
    found = {name: " ".join(text.replace("#", " ").split()) for text, name in above}
    return found | dict(
        re.findall(r"^\s+(\w+): (.+)", (result.__doc__ or "").partition("Attributes:")[2], re.M)
    )


def _kind(hint: Any, omitted: bool = False) -> str:
    origin, inner = get_origin(hint), [one for one in get_args(hint) if one is not ...]
    if dataclasses.is_dataclass(hint):
        return f"[{hint.__name__}](#{hint.__name__.lower()}-fields)"
    if origin is Literal:
        return ", ".join(f"`{value}`" for value in inner)
    if origin in (Union, UnionType):
        return " or ".join(_kind(one) for one in inner if not (omitted and one is NoneType))
    if origin in (dict, Mapping):
        return f"map of {_kind(inner[1])}"
    return f"list of {_kind(inner[0])}" if origin else _PLAIN[hint]
