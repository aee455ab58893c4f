"""Finds the start that all of a judge's prompts share, and marks its end for the provider's cache."""

from bisect import bisect_left
from collections.abc import Mapping
from typing import Any, AnyStr, NamedTuple

from judgemeter.judging.parts import Message

# No provider caches fewer than 512 tokens, and text with 512 tokens is rarely shorter than this.
_FEWEST_BYTES = 1200
# A shared piece of a message must be this long to be worth a part of its own.
_FEWEST_CHARACTERS = 100
_OWN_MARKS = (b'"cache_control"', b'"prompt_cache_breakpoint"')
_SYSTEM_ROLES = ("system", "developer")


class SharedEnd(NamedTuple):
    """The last shared part. Messages are counted from the first that is not a system message."""

    message: int
    part: int
    # How many of its characters are shared, or None if all of it is.
    characters: int | None


class SharedStart:
    """Sees every prompt of a rubric. It keeps only the first, and the one that parts from it soonest."""

    def __init__(self) -> None:
        self._first: list[Message] = []
        self._other: list[Message] = []
        self._start: bytes | None = None
        self._fewest = _FEWEST_BYTES
        # False once there can be nothing to mark, so that further prompts need not be shown.
        self.is_open = True

    def see(self, messages: list[Message], as_json: bytes) -> None:
        if self._start is None:
            self._first, self._start = messages, as_json
            # An image is short as JSON, and long as tokens.
            self._fewest = 1 if b'"sha256":' in as_json else _FEWEST_BYTES
        elif not as_json.startswith(self._start):
            self._other, self._start = messages, _common_start(self._start, as_json)
            if b'"sha256":' not in self._start:
                self._fewest = _FEWEST_BYTES
        if len(self._start) < self._fewest or _has_own_mark(messages, as_json):
            self.is_open = False

    def end(self) -> SharedEnd | None:
        """None where too little is shared, or only the system message, which is marked in any case."""
        found = None
        first = -_system_messages(self._first)
        for at, (one, other) in enumerate(zip(self._first, self._other, strict=False), first):
            if not self.is_open or one["role"] != other["role"]:
                break
            # The Responses API takes no mark on an assistant's turn.
            if one["role"] in ("user", *_SYSTEM_ROLES) and (at >= 0 or first < -1 or one != other):
                found = _end_in(at, _parts(one), _parts(other)) or found
            if one != other:
                break
        return found


def with_mark(messages: list[Message], end: SharedEnd, mark: Mapping[str, Any]) -> list[Message]:
    """The same text, with the shared start ending in a part that carries `mark`."""
    at = end.message + _system_messages(messages)
    parts = _parts(messages[at]) if 0 <= at < len(messages) else []
    # Ready messages may be laid out differently from one item to the next.
    if end.part >= len(parts):
        return messages
    own = parts[end.part]
    marked = [{**own, **mark}]
    if end.characters is not None and isinstance(own.get("text"), str):
        shared, rest = own["text"][: end.characters], own["text"][end.characters :]
        # Anthropic refuses a part that is blank.
        if rest.strip():
            marked = [{**own, "text": shared, **mark}, own | {"text": rest}]
    content = [*parts[: end.part], *marked, *parts[end.part + 1 :]]
    return [*messages[:at], messages[at] | {"content": content}, *messages[at + 1 :]]


def _system_messages(messages: list[Message]) -> int:
    return next((at for at, one in enumerate(messages) if one["role"] not in _SYSTEM_ROLES), len(messages))


def _common_start(one: AnyStr, other: AnyStr) -> AnyStr:
    return one[: bisect_left(range(len(one)), True, key=lambda at: not other.startswith(one[: at + 1]))]


def _has_own_mark(messages: list[Message], as_json: bytes) -> bool:
    """The user's own marks decide alone, since a request may have only four."""
    has_parts = any(type(message.get("content")) is list for message in messages)
    return has_parts and any(mark in as_json for mark in _OWN_MARKS)


def _parts(message: Message) -> list[Any]:
    content = message.get("content") or []
    parts = content if isinstance(content, list) else [content]
    return [part if isinstance(part, dict) else {"type": "text", "text": part} for part in parts]


def _end_in(at: int, ones: list[Any], others: list[Any]) -> SharedEnd | None:
    found = None
    for place, (one, other) in enumerate(zip(ones, others, strict=False)):
        texts = [part.get("text") for part in (one, other)]
        if one == other and (not isinstance(texts[0], str) or len(texts[0]) >= _FEWEST_CHARACTERS):
            found = SharedEnd(at, place, None)
        elif one != other:
            shared = _common_start(*texts) if all(isinstance(text, str) for text in texts) else ""
            # Items may begin alike by chance. Ending at a line keeps the mark in place from run to run.
            lines = shared[: shared.rfind("\n") + 1]
            shared = lines if len(shared) - len(lines) < 200 else shared[: shared.rfind(" ") + 1] or shared
            return SharedEnd(at, place, len(shared)) if len(shared.strip()) >= _FEWEST_CHARACTERS else found
    return found
