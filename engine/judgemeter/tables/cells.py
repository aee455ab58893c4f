"""Reads single values and column names as users' files spell them."""

import math
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

import orjson

from judgemeter.errors import excerpt

_GAPS = re.compile(r"[\s_-]+")
_DECIMAL_COMMA = re.compile(r"\s*[+-]?\d+,\d+\s*", re.ASCII)

# What R, pandas, SQL and spreadsheets write for a missing value, and what people type.
MISSING_WORDS = frozenset(
    {"na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "null", "none", "nil", "\\n", "-", "--", "."}
    | {"\N{EN DASH}", "\N{EM DASH}"}
)


def cell_text(value: Any) -> str:
    """A value as a CSV cell would hold it. A missing one is empty, and a whole number has no `.0`."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return "" if math.isnan(value) else str(value).removesuffix(".0")
    if isinstance(value, dict | list | tuple):
        return orjson.dumps(value, default=str, option=orjson.OPT_NON_STR_KEYS).decode()
    return str(value)


def decimal_point(text: str) -> str:
    """Turn `3,5` into `3.5`, and leave other text as it is."""
    return text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """Normalize a header's case and spacing, so that `Item ID` equals `item_id`."""
    return _GAPS.sub("_", name.strip().strip("\ufeff\u200b")).casefold()


def find_name(names: Iterable[str], *wanted: str) -> str | None:
    """The first of `wanted` that `names` holds, as `names` spells it."""
    present = list(names)
    for name in wanted:
        if name in present:
            return name
        key = name_key(name)
        for other in present:
            if name_key(other) == key:
                return other
    return None


def listed(names: Iterable[str], most: int = 12) -> str:
    """Join names with commas for a message, showing at most `most` of them."""
    every = list(names)
    shown = ", ".join(excerpt(name, 40) for name in every[:most])
    return shown if len(every) <= most else f"{shown} and {len(every) - most:,} more"


def flatten(row: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Flatten nested fields into names like `a.b`."""
    flat: dict[str, Any] = {}
    for name, value in row.items():
        if isinstance(value, dict):
            flat.update(flatten(value, f"{prefix}{name}."))
        else:
            flat[f"{prefix}{name}"] = value
    return flat
