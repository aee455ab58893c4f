"""Turns the fields that a tool stores for an item into columns of a label file."""

from collections.abc import Mapping
from typing import Any

from judgemeter.tables.cells import cell_text, name_key
from judgemeter.tables.formats.rows import FileRow
from judgemeter.tables.labels.context import ReadContext
from judgemeter.tables.schema import LABEL_SCHEMA, PER_CALL, SCORE

_TAKEN = {*LABEL_SCHEMA.names, *PER_CALL, SCORE}


class Position(int):
    """An item's number from 1, which stands in for an id where the tool keeps none."""


def item_fields(fields: Mapping[str, Any]) -> FileRow:
    """A field named like a column of the label table becomes `item.NAME`. Private ones are left out."""
    return {
        f"item.{name}" if name_key(name) in _TAKEN else name: value
        for name, value in fields.items()
        if name != "item_id" and not name.startswith("_")
    }


def own_id(fields: Mapping[str, Any], context: ReadContext) -> str:
    """The id that the user gave the item, or an empty string."""
    name = context.id_among(fields)
    return cell_text(fields[name]) if name else ""
