"""What the judge saw of each item, found by changing a value and looking whether the prompt changes."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import cache, partial
from operator import itemgetter
from typing import Any

import orjson
from anyio.from_thread import start_blocking_portal

from judgemeter.errors import InputError, SpecError
from judgemeter.judging.rich.turns import image_in
from judgemeter.judging.template import rubric_templates
from judgemeter.judging.template_fields import FieldPath
from judgemeter.judging.user_code import USER_FAULTS, UserFunction
from judgemeter.labelling.tasks import blind_fields, media_fields, named_like_a_label
from judgemeter.results.notice import Notice
from judgemeter.spec.model import Spec
from judgemeter.tables.formats.rows import FileRow
from judgemeter.tables.items.read import field_of
from judgemeter.tables.schema import SAMPLE_FIELDS

Rows = dict[str, FileRow]
Builder = Callable[[FileRow], object]

_MARK = "zq7marker"
# A shorter text may be in a prompt by chance.
_PLAIN_LENGTH = 20
# The keys of a ready message that reach a model.
_MESSAGE_KEYS = ("role", "content", "name", "tool_calls", "tool_call_id", "function_call")
# Inside a list these keys give a conversation its shape, so they stay.
_SHAPE_KEYS = ("role", "type")


def judges_view(
    spec: Spec, rows: Rows, names: list[str], people: list[str]
) -> tuple[list[str], Rows, list[Notice]]:
    """The fields to show, the rows without the values that no judge saw, and any warning."""
    rubrics = list(spec.rubrics.values())
    media = media_fields(spec, rows, names, people)
    whole = {*SAMPLE_FIELDS, *(name.partition(".")[0] for name in media)}
    builders: list[Builder] = [
        template.render for rubric in rubrics for template in rubric_templates(spec, rubric) if template
    ]
    for column in {rubric.messages_column for rubric in rubrics if rubric.messages_column}:
        rows = {item: row | {column: _as_sent(field_of(row, column))} for item, row in rows.items()}
        builders.append(itemgetter(column))
    if functions := {rubric.prompt_function for rubric in rubrics if rubric.prompt_function}:
        try:
            seen, rows = _seen_by_functions(spec, functions, builders, rows, whole)
        except (InputError, SpecError) as error:
            message = f"{error} The fields were chosen by their names instead: check them, or use --show."
            return blind_fields(spec, rows, names, people), rows, [Notice("fields_guessed", message)]
        dotted = {".".join(path[:depth]) for path in seen for depth in range(1, len(path) + 1)}
        shown = [name for name in names if name in dotted and name not in SAMPLE_FIELDS]
        return list(dict.fromkeys([*shown, *media])), rows, []
    shown = blind_fields(spec, rows, names, people)
    if not any(rubric.prompt or rubric.prompt_file or rubric.messages_column for rubric in rubrics):
        return shown, rows, []
    roots = {*shown, *(name.partition(".")[0] for name in shown)} - whole
    kept, earlier = {}, set[FieldPath]()
    for item, given in rows.items():
        row = _without_unseen_entries(builders, given, roots)
        paths = {path for path in _leaves(row) if path[0] in roots}
        found = _seen(builders, given, paths, earlier)
        earlier |= found or set()
        kept[item] = _pruned(row, found, row.keys() - roots) if found is not None else row
    # A prompt that reads no field leaves nothing to go by.
    has_any = any(row.keys() & roots for row in kept.values()) or media
    return shown, kept if has_any else rows, []


def _seen_by_functions(
    spec: Spec, names: set[str], others: list[Builder], rows: Rows, whole: set[str]
) -> tuple[set[FieldPath], Rows]:
    seen: set[FieldPath] = set()
    kept, found = {}, {}
    with start_blocking_portal() as portal:
        functions = [UserFunction(spec, "rubric.prompt_function", name) for name in sorted(names)]
        builders: list[Builder] = [partial(portal.call, function) for function in functions]
        builders += others
        for item, row in rows.items():
            found[item] = _seen(builders, row, {*_leaves(row)}, seen)
            seen |= found[item] or set()
            kept[item] = _without_unseen_entries(builders, row, {path[0] for path in seen} - whole)
    if not seen:
        raise InputError("rubric.prompt_function fails on these items, or shows none of their fields.")
    return seen, {item: _pruned(row, found[item] or seen, whole) for item, row in kept.items()}


def _prompt(builders: list[Builder], row: FileRow, changed: Collection[FieldPath] = ()) -> str | None:
    with suppress(*USER_FAULTS):
        return repr([build(_marked(row, changed)) for build in builders])
    return None


def _without_unseen_entries(builders: list[Builder], row: FileRow, names: Collection[str]) -> FileRow:
    """Cuts each of these lists to the entries that reach a prompt, as with `chat[:-1]` or `answers[0]`."""
    kept = dict(row)
    for name in names:
        if not isinstance(entries := row.get(name), list) or len(entries) < 2:
            continue
        tagged = [_tagged(entry, f"{_MARK}{at}x") for at, entry in enumerate(entries)]
        shown = (_prompt(builders, row | {name: tagged}) or "").lower()
        unseen = {
            at for at, entry in enumerate(entries) if tagged[at] != entry and f"{_MARK}{at}x" not in shown
        }
        if not 0 < len(unseen) < len(entries):
            continue
        # A tag can upset a condition in the template, so check that only unseen entries were picked.
        mixed = [tagged[at] if at in unseen else entry for at, entry in enumerate(entries)]
        if (usual := _prompt(builders, row)) and usual == _prompt(builders, row | {name: mixed}):
            kept[name] = [entry for at, entry in enumerate(entries) if at not in unseen]
    return kept


def _tagged(value: Any, tag: str) -> Any:
    """A copy with `tag` before each text, apart from images and the keys that shape a conversation."""
    if isinstance(value, dict) and not image_in(value):
        return {key: inner if key in _SHAPE_KEYS else _tagged(inner, tag) for key, inner in value.items()}
    if isinstance(value, list):
        return [_tagged(inner, tag) for inner in value]
    return tag + value if isinstance(value, str) and value else value


def _seen(
    builders: list[Builder], row: FileRow, paths: set[FieldPath], earlier: set[FieldPath]
) -> set[FieldPath] | None:
    """Those of `paths` that reach a prompt, or None if no prompt can be built from the row.

    A condition may hide on this item what other items showed. `earlier` only saves some of the probing.
    """
    prompt = partial(_prompt, builders, row)
    if (usual := prompt(())) is None:
        return None
    known = {path for path in paths & earlier if _needs_no_probe(row, path, usual)}
    paths = paths - known
    # Most items hide the same fields, which one prompt can confirm.
    if paths - earlier and prompt(paths - earlier) == usual:
        paths &= earlier
    # A prompt that holds the time, say, differs whatever is changed.
    is_steady = cache(lambda: prompt(()) == usual)
    changed = {path: prompt([path]) for path in paths}
    return known | {
        path
        for path, text in changed.items()
        if _MARK in (text or "").lower()
        or (text != usual and (text is None or is_steady()) and not _may_be_a_label(path))
    }


def _needs_no_probe(value: Any, path: FieldPath, prompt: str) -> bool:
    """Whether the path is a key of a list's entries, or leads to a text that is plainly in the prompt."""
    for key in path:
        if not isinstance(value, dict):
            return True
        value = value.get(key)
    return isinstance(value, str) and len(value) >= _PLAIN_LENGTH and repr(value)[1:-1] in prompt


def _may_be_a_label(path: FieldPath) -> bool:
    """An inner `id` is none: it ties a tool's result to its call."""
    return named_like_a_label(path[-1]) and path[1:][-1:] != ("id",)


def _leaves(value: Any, path: FieldPath = ()) -> Iterator[FieldPath]:
    """The paths of the plain values. All entries of a list share one path."""
    if isinstance(value, dict) and value:
        for key, inner in value.items():
            yield from _leaves(inner, (*path, str(key)))
    elif isinstance(value, list) and value:
        for inner in value:
            yield from _leaves(inner, path)
    else:
        yield path


def _marked(value: Any, paths: Collection[FieldPath], path: FieldPath = ()) -> Any:
    """A copy with a marker in place of each value at `paths`."""
    if isinstance(value, dict) and value:
        return {key: _marked(inner, paths, (*path, str(key))) for key, inner in value.items()}
    if isinstance(value, list) and value:
        return [_marked(inner, paths, path) for inner in value]
    return _MARK if path in paths else value


def _pruned(row: FileRow, seen: set[FieldPath], whole: Collection[str]) -> FileRow:
    leading = {path[:depth] for path in seen for depth in range(1, len(path) + 1)}

    def prune(value: Any, path: FieldPath, in_list: bool) -> Any:
        if isinstance(value, list):
            return [prune(inner, path, True) for inner in value]
        # People see a conversation's images, as they see any media, even where the judge reads only text.
        if not isinstance(value, dict) or (in_list and "role" not in value and image_in(value)):
            return value
        return {
            key: prune(inner, (*path, str(key)), in_list)
            for key, inner in value.items()
            if (*path, str(key)) in leading or (in_list and key in _SHAPE_KEYS)
        }

    return {**prune(row, (), False), **{name: row[name] for name in whole if name in row}}


def _as_sent(messages: Any) -> Any:
    if isinstance(messages, str):
        with suppress(orjson.JSONDecodeError):
            messages = orjson.loads(messages)
    if not isinstance(messages, list) or not all(isinstance(message, dict) for message in messages):
        return messages
    return [{key: message[key] for key in _MESSAGE_KEYS if key in message} for message in messages]
