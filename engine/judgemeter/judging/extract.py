"""Finds values in a reply, in JSON or by a pattern. All are returned, so that a conflict can be seen."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

import orjson

Found = dict[str, list[Any]]

_THINK_TAG = re.compile(r"[<\[](/?)(?:think|thinking|reasoning)[>\]]", re.IGNORECASE)
_OBJECT_START = re.compile(r'\{\s*"')
_NUMBER_GOES_ON = re.compile(r"[.,]?\d")
# A failed attempt can scan the whole reply, so attempts are bounded.
_MOST_BROKEN_OBJECTS = 50


class UnreadableError(Exception):
    """The reply as a whole cannot be trusted; the message says why."""


class _Pairs(list[tuple[str, Any]]):
    """A JSON object that keeps a key given twice."""


_DECODER = json.JSONDecoder(object_pairs_hook=_Pairs, strict=False)


def without_thinking(text: str) -> str:
    """Drops think blocks. Some chat templates open the block themselves, so the first tag may be a close."""
    kept: list[str] = []
    start: int | None = 0
    for place, tag in enumerate(_THINK_TAG.finditer(text)):
        if tag[1] and (start is None or place == 0):
            start = tag.end()
        elif not tag[1] and start is not None:
            kept.append(text[start : tag.start()])
            start = None
    return "".join(kept if start is None else [*kept, text[start:]])


class JsonFields:
    """Reads named fields from the JSON objects in a reply: bare, in code fences or among prose."""

    def __init__(self, scored: Mapping[str, Sequence[str]], unscored: Sequence[str]) -> None:
        """`scored` gives each criterion's labels."""
        self._in_prose = {name: _said_in_prose(name, labels) for name, labels in scored.items()}
        self._names = {name.casefold(): name for name in (*unscored, *scored)}
        self._known = frozenset(self._names.values())
        self._scored = list(scored)
        watched = "|".join(re.escape(name) for name in (*scored, "rationale"))
        self._stray_key = re.compile(rf"""["']({watched})["']\s*:""", re.IGNORECASE)

    def find(self, text: str) -> Found:
        try:
            whole = orjson.loads(text)
        except orjson.JSONDecodeError:
            return self._scan(text if _is_one_object(text) else without_thinking(text))
        # orjson keeps only the last of two equal keys, so a reply that repeats a name is scanned.
        if (
            type(whole) is dict
            and self._known.issuperset(whole)
            and all(text.count(f'"{name}"') == 1 for name in self._scored)
        ):
            return {name: [value] for name, value in whole.items()}
        return self._scan(text)

    def _scan(self, text: str) -> Found:
        found: Found = {}
        prose: list[str] = []
        position = done = broken = 0
        while start := _OBJECT_START.search(text, position):
            try:
                pairs, position = _DECODER.raw_decode(text, start.start())
            except (ValueError, RecursionError):
                position, broken = start.end(), broken + 1
                if broken > _MOST_BROKEN_OBJECTS:
                    raise UnreadableError("the reply's JSON is broken") from None
                continue
            prose.append(text[done : start.start()])
            done = position
            for key, value in pairs:
                if name := self._names.get(key.strip().casefold()):
                    found.setdefault(name, []).append(_plain(value))
        # A key outside every object means that the judge's own JSON is broken. The objects that did parse
        # may be quoted from the item, so they are not trusted.
        outside = "\n".join([*prose, text[done:]])
        if self._stray_key.search(outside):
            raise UnreadableError("the reply's JSON is broken")
        # An object may also be a quotation if the prose names another label, so that label is kept too.
        for name in self._in_prose.keys() & found.keys():
            found[name] += self._in_prose[name].findall(outside)
        return found


def _said_in_prose(name: str, labels: Sequence[str]) -> re.Pattern[str]:
    """Matches "my verdict: fail" and "the verdict is **fail**"."""
    choices = "|".join(map(re.escape, sorted(labels, key=len, reverse=True)))
    between = r"[\s*`'\"]{0,6}"
    return re.compile(
        rf"\b{re.escape(name)}{between}(?:[:=]|is\b){between}({choices})(?!\w|\.\d)", re.IGNORECASE
    )


def _is_one_object(text: str) -> bool:
    """Whether the reply is one JSON object. A think tag in such a reply is only text inside a string."""
    try:
        return isinstance(_DECODER.decode(text.strip().strip("`").removeprefix("json")), _Pairs)
    except (ValueError, RecursionError):
        return False


def _plain(value: Any) -> Any:
    return dict(value) if isinstance(value, _Pairs) else value


def find_by_pattern(pattern: re.Pattern[str], text: str) -> list[str]:
    """Group 1 of each match. Skips a match inside a word, and rejects a reply with one inside a number."""
    values = []
    for match in pattern.finditer(text):
        value = match[1]
        if not value:
            continue
        start, end = match.span(1)
        before = text[max(start - 2, 0) : start] if start == match.start() else ""
        after = text[end : end + 2] if end == match.end() else ""
        if (value[-1].isdigit() and _NUMBER_GOES_ON.match(after)) or (
            value[0].isdigit() and _NUMBER_GOES_ON.match(before[::-1])
        ):
            raise UnreadableError(f'the pattern matched only part of a number, "{before}{value}{after}"')
        if not (_one_word(before[-1:], value[0]) or _one_word(value[-1], after[:1])):
            values.append(value)
    return values


def _one_word(left: str, right: str) -> bool:
    """Whether two characters are in one word. False in scripts without spaces, such as Japanese."""
    return all(side.isalnum() and side < "\u0900" for side in (left, right))
