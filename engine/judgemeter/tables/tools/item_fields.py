"""A tool's own fields of an item, beside the columns of a label file."""

from collections.abc import Mapping
from typing import Any

from judgemeter.tables.cells import cell_text, find_name, name_key
from judgemeter.tables.formats.rows import Row
from judgemeter.tables.labels.described import PER_CALL
from judgemeter.tables.schema import LABEL_SCHEMA

_TAKEN = {*LABEL_SCHEMA.names, *PER_CALL}


def item_fields(fields: Mapping[str, Any]) -> Row:
    """A field named like a column of the label table becomes `item.NAME`. Private ones are left out."""
    return {
        f"item.{name}" if name_key(name) in _TAKEN else name: value
        for name, value in fields.items()
        if name != "item_id" and not name.startswith("_")
    }


def own_id(fields: Mapping[str, Any], id_field: str | None) -> str:
    """The id that the user gave the item, or an empty string."""
    name = find_name(fields, "item_id", id_field or "id", "id")
    return cell_text(fields[name]) if name else ""
