"""JSON objects whose keys are raters or items, such as `{"expert": {"q1": "pass"}}` or its transpose."""

import re
from collections.abc import Collection
from typing import Any

from judgemeter.errors import Reading, SeveralReadings
from judgemeter.tables.cells import find_name, listed
from judgemeter.tables.formats.rows import FileRow
from judgemeter.tables.labels.context import ReadContext
from judgemeter.tables.layouts.words import names_criterion, names_label, names_rater

# The names by which `--id` chooses a level of keys.
OUTER, INNER = "outer_key", "inner_key"

_FIELDS = {"id", "question", "answer", "input", "output", "text", "prompt", "response", "topic", "item"}
_ABOUT = {"meta", "metadata", "info", "config", "version", "description", "date", "created", "name", "schema"}


def keyed_rows(document: Any, name: str, context: ReadContext) -> list[FileRow] | None:
    """One row for each item, or for each item and rater. None if the document is not keyed."""
    if not isinstance(document, dict) or not document or find_name(document, "item_id", "id", "messages"):
        return None
    body = {key: value for key, value in document.items() if key.casefold() not in _ABOUT}
    objects = {key: value for key, value in body.items() if isinstance(value, dict)}
    if len(objects) == 1 and not any(isinstance(value, list) for value in body.values()):
        ((key, inner),) = objects.items()
        deeper = any(isinstance(value, dict | list) for value in inner.values())
        is_wrapper = (deeper or key == "data" or names_label(key)) and not names_rater(key, context)
        if is_wrapper and (rows := keyed_rows(inner, name, context)):
            return rows
    values = list(body.values())
    if objects and all(isinstance(value, dict) or value is None for value in values):
        return _from_objects(_with_items_second(objects, context), name, context)
    if len(values) < 2:
        return None
    if all(isinstance(value, list) for value in values):
        return _from_lists(body, name, context)
    if not any(isinstance(value, dict | list) for value in values) and not _are_names(body, context):
        return [{"item_id": key, "label": value} for key, value in body.items()]
    return None


def _with_items_second(objects: dict[str, Any], context: ReadContext) -> dict[str, Any]:
    """Join the first two levels of keys where the items are the third, below a rater and a criterion."""
    second = {key for own in objects.values() for key in own}
    swap = any(names_rater(key, context) for key in second) or all(
        names_criterion(k, context) for k in objects
    )
    joined = {
        f"{inner}:{key}" if swap else f"{key}:{inner}": value
        for key, own in objects.items()
        for inner, value in own.items()
    }
    deep = joined and all(isinstance(value, dict) for value in joined.values())
    return joined if deep and min(map(len, joined.values())) > max(9, 2 * len(joined)) else objects


def _from_objects(objects: dict[str, Any], name: str, context: ReadContext) -> list[FileRow]:
    inner = list(dict.fromkeys(key for own in objects.values() for key in own))
    # pandas writes a frame column by column, with its row numbers as the inner keys.
    counted = inner == [str(number) for number in range(len(inner))]
    counted = counted and (len(objects) <= len(inner) or not all(re.search(r"\d", key) for key in objects))
    if not counted and _outer_are_items(objects, inner, name, context):
        ids = OUTER if OUTER in context.id_columns else "item_id"
        return [{ids: key} | own for key, own in objects.items()]
    ids = INNER if INNER in context.id_columns else "item_id"
    cells = [(item, key, value) for key, own in objects.items() for item, value in own.items()]
    if all(isinstance(value, dict) for *_, value in cells):
        return [value | {ids: item, "rater": key} for item, key, value in cells]
    has_id = any(key.casefold().endswith("id") for key in objects) or bool(context.id_columns)
    plain = ids != INNER and all(map(str.isdigit, inner)) and (counted or has_id)
    rows: dict[str, FileRow] = {item: {} if plain else {ids: item} for item in inner}
    for item, key, value in cells:
        rows[item][key] = value
    return list(rows.values())


def _outer_are_items(outer: Collection[str], inner: Collection[str], name: str, context: ReadContext) -> bool:
    if OUTER in context.id_columns or INNER in context.id_columns:
        return OUTER in context.id_columns
    named = [_are_names(keys, context) for keys in (outer, inner)]
    if named[0] != named[1] and len(outer if named[0] else inner) < 3 * len(inner if named[0] else outer):
        return named[1]
    numbered = [all(re.search(r"\d", key) for key in keys) for keys in (outer, inner)]
    if numbered[0] != numbered[1] and len(outer) != len(inner) and numbered[0] == (len(outer) > len(inner)):
        return numbered[0]
    if len(outer) > len(inner) or len(inner) >= 3 * len(outer):
        return len(outer) > len(inner)
    raise SeveralReadings(
        f"{name}: it is not clear which keys are the items.",
        [
            Reading(f"the items are {listed(items, 3)}, and the raters {listed(raters, 3)}", ("--id", level))
            for items, raters, level in ((outer, inner, OUTER), (inner, outer, INNER))
        ],
    )


def _are_names(keys: Collection[str], context: ReadContext) -> bool:
    """Whether the keys name raters, criteria or fields, as opposed to items."""
    return any(
        names_rater(key, context)
        or names_label(key)
        or names_criterion(key, context)
        or key.casefold() in _FIELDS
        or key in (*context.columns, *context.label_columns)
        for key in keys
        if len(key) < 40
    )


def _from_lists(lists: dict[str, Any], name: str, context: ReadContext) -> list[FileRow] | None:
    entries = [(key, entry) for key, own in lists.items() for entry in own]
    if entries and all(isinstance(entry, dict) for _, entry in entries):
        fields = {field for _, entry in entries for field in entry}
        has_rater = any(names_rater(field, context) or field in ("user", "user_id") for field in fields)
        if context.id_among(fields) and not has_rater:
            # Lists that share no item are parts of one table, such as train and test.
            ids = {str(entry.get(context.id_among(fields))) for _, entry in entries}
            part = "rater" if len(ids) < len(entries) else "part"
            return [entry | {part: key} for key, entry in entries]
        if context.id_among(fields):
            return [entry for _, entry in entries] if _are_few(lists) else _listed(lists)
        return None if _are_few(lists) and _are_names(lists, context) else _listed(lists)
    places = [str(place) for place in range(max(map(len, lists.values())))]
    even = len({len(own) for own in lists.values()}) == 1
    columns = not places or (even and (len(lists) <= len(places) or _are_names(lists, context)))
    return None if columns or not _outer_are_items(lists, places, name, context) else _listed(lists)


def _are_few(lists: dict[str, Any]) -> bool:
    return len(lists) <= max(map(len, lists.values()))


def _listed(lists: dict[str, Any]) -> list[FileRow]:
    return [{"item_id": key, "label": own} for key, own in lists.items()]
