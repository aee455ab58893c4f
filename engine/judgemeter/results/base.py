"""What every result shares: one mapping to JSON."""

import dataclasses
from collections.abc import Mapping
from typing import Any

_OMIT = "omit_when_none"


def section() -> Any:
    """A field that the data may not support. It is None in Python and left out of the JSON."""
    return dataclasses.field(default=None, metadata={_OMIT: True})


def to_plain(value: Any) -> Any:
    """Dataclasses, mappings and tuples as dicts and lists. Fields that begin with `_` are left out."""
    if dataclasses.is_dataclass(value):
        return {
            field.name: to_plain(inner)
            for field in dataclasses.fields(value)
            if not field.name.startswith("_")
            and ((inner := getattr(value, field.name)) is not None or not field.metadata.get(_OMIT))
        }
    if isinstance(value, Mapping):
        return {str(key): to_plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [to_plain(inner) for inner in value]
    return value


class Result:
    """The base of the frozen dataclasses that commands return."""

    def to_dict(self) -> dict[str, Any]:
        """The document that `--json` prints."""
        plain: dict[str, Any] = to_plain(self)
        return plain
