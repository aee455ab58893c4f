"""Finds the judge's own values in a reply. All are returned, so that a conflict can be seen."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from operator import attrgetter
from typing import Any

import orjson

from judgemeter.judging.replies.lenient_json import Pairs, lenient_object, strict_object
from judgemeter.judging.replies.quotations import Graded, closes, is_whole_reply
from judgemeter.judging.replies.statements import ANY_CRITERION, NEAR, Mention, Statements, text_before
from judgemeter.spec.scale import Scale

Found = dict[str, list[Any]]

_THINK_TAG = re.compile(r"[<\[](/?)(?:think|thinking|reasoning)[>\]]", re.IGNORECASE)
_SQUARE_TAG = re.compile(r"\](?<=[kgKG]\])")
_FENCE = re.compile(r"[\s`]*+(?:json)?\s*+")
_NUMBER_GOES_ON = re.compile(r"[.,]?\d")
# A failed attempt can scan the whole reply, so attempts are bounded.
_MOST_BROKEN_OBJECTS = 50
_START = attrgetter("start")
_BROKEN = "the reply's JSON is broken"
_ONLY_QUOTED = "the reply's verdict is also in the graded text, so it may be only a quotation"


class UnreadableError(Exception):
    """The reply as a whole cannot be trusted; the message says why."""


def without_thinking(text: str) -> str:
    """Drops think blocks. Some chat templates open the block themselves, so the first tag may be a close."""
    if ">" not in text and not _SQUARE_TAG.search(text):
        return text
    kept: list[str] = []
    start: int | None = 0
    for place, tag in enumerate(_THINK_TAG.finditer(text)):
        if tag[1] and (start is None or place == 0):
            start = tag.end()
        elif not tag[1] and start is not None:
            kept.append(text[start : tag.start()])
            start = None
    return "".join(kept if start is None else [*kept, text[start:]])


def after_thinking(text: str, graded: Graded | None) -> str:
    """The same, unless a think tag copied from the graded text makes a quotation look like the answer."""
    answer = without_thinking(text)
    if graded and len(answer) < len(text):
        *earlier, last = _THINK_TAG.finditer(text)
        own_block = len(earlier) == 1 and not earlier[0][1] and not text[: earlier[0].start()].strip()
        if not own_block and answer.strip() and graded.count(text[last.start() :].rstrip(" \n.")):
            raise UnreadableError(_ONLY_QUOTED)
    return answer


class Fields:
    """Reads named fields from a reply: from JSON objects, bare or among prose, and from statements."""

    def __init__(self, scored: Mapping[str, Scale], unscored: Sequence[str]) -> None:
        others = [word for word in ANY_CRITERION if len(scored) == 1 and word not in unscored]
        self._criteria = {name: Statements(name, scale, others) for name, scale in scored.items()}
        self._names = {name.casefold(): name for name in (*unscored, *scored)}
        self._known = frozenset(self._names.values())
        self._keys = [f'"{name}"' for name in scored]
        watched = "|".join(re.escape(name) for name in (*scored, "rationale"))
        self._stray_key = re.compile(rf"""["']({watched})["']\s*+:""", re.IGNORECASE)
        self._object_start = re.compile(rf"""\{{\s*+(?:(")|'|(?:{watched})\s*+:)""", re.IGNORECASE)

    def clean(self, text: str) -> Found | None:
        """The fields of a reply that is exactly the JSON object that was asked for; otherwise None."""
        try:
            whole = orjson.loads(text)
        except orjson.JSONDecodeError:
            return None
        if type(whole) is not dict or not self._known.issuperset(whole):
            return None
        # orjson keeps only the last of two equal keys, so a reply that repeats a name is scanned.
        for key in self._keys:
            if text.count(key) != 1:
                return None
        return {name: [value] for name, value in whole.items()}

    def find(self, text: str, graded: Graded | None) -> Found:
        if only := self.only_object(text):
            return _values([only])
        text = after_thinking(text, graded)
        if only := self.only_object(text):
            return _values([only])
        mentions, prose = self._mentions(text)
        quoted = self._quoted(text, mentions, graded)
        # A key outside every object means that the judge's own JSON is broken, unless the key is quoted.
        # The objects that did parse may lie inside the broken one, so they are not trusted.
        excused = {
            one.start
            for one in quoted
            if one.form == "key" and not text_before(text, one.start).rstrip("\"' \n").endswith(",")
        }
        if any(key.start(1) not in excused for key in self._stray_key.finditer(prose)):
            raise UnreadableError(_BROKEN)
        return own_values(text, self._clearest(mentions, quoted), quoted)

    def own_mentions(self, text: str, graded: Graded | None) -> list[Mention]:
        """Where a reply without thinking gives its own verdicts."""
        if only := self.only_object(text):
            return [only]
        mentions = self._mentions(text)[0]
        quoted = self._quoted(text, mentions, graded)
        return [one for one in self._clearest(mentions, quoted) if one.firm and one not in quoted]

    def _clearest(self, mentions: list[Mention], quoted: list[Mention]) -> list[Mention]:
        """A synonym yields to the criterion's name, and only a label can contradict a JSON object."""
        dropped = {one.start for one in quoted}
        own = [one for one in mentions if one.firm and one.start not in dropped]
        given = {(name, one.form) for one in own for name, _ in one.values}

        def counts(one: Mention) -> bool:
            name, value = one.values[0]
            if one.form == "synonym":
                return given.isdisjoint([(name, "object"), (name, "words")])
            is_label = one.form == "object" or self._criteria[name].scale.match(str(value))
            return bool(is_label) or (name, "object") not in given

        return list(filter(counts, mentions))

    def without_quotations(self, text: str, graded: Graded) -> str:
        """The reply with the verdicts that it quotes from the graded text blanked out."""
        try:
            return _blanked(text, self._quoted(text, self._mentions(text)[0], graded))
        except UnreadableError:
            return text

    def _quoted(self, text: str, mentions: list[Mention], graded: Graded | None) -> list[Mention]:
        if graded is None or is_whole_reply(text, mentions):
            return []
        return graded.quoted_fields(text, mentions, self._criteria)

    def only_object(self, text: str) -> Mention | None:
        """The reply's object, if it is nothing else. A think tag in such a reply is only text in a string."""
        fence = _FENCE.match(text)
        start = fence.end() if fence else 0
        if not text.startswith("{", start):
            return None
        found = strict_object(text, start) or lenient_object(text, start)
        return self._mention(start, *found) if found and not text[found[1] :].strip("` \t\r\n") else None

    def _mentions(self, text: str) -> tuple[list[Mention], str]:
        """The reply's objects and statements in order, and its text with the objects blanked out."""
        objects = list(self._objects(text))
        prose = _blanked(text, objects)
        mentions = [one for one in objects if one.values and not self._echoes_format(one)]
        for statements in self._criteria.values():
            mentions += statements.find(prose)
        return sorted(mentions, key=_START), prose

    def _objects(self, text: str) -> Iterator[Mention]:
        position = broken = 0
        while opening := self._object_start.search(text, position):
            start = opening.start()
            strict = strict_object(text, start) if opening[1] else None
            found = strict or lenient_object(text, start)
            broken += not (strict if opening[1] else found)
            if broken > _MOST_BROKEN_OBJECTS:
                raise UnreadableError(_BROKEN)
            position = found[1] if found else start + 1
            if found:
                yield self._mention(start, *found)

    def _mention(self, start: int, pairs: Pairs, end: int) -> Mention:
        values: list[tuple[str, object]] = [
            (name, dict(value) if isinstance(value, Pairs) else value)
            for key, value in pairs
            if (name := self._names.get(key.strip().casefold()))
        ]
        return Mention(start, end, values, "object")

    def _echoes_format(self, mention: Mention) -> bool:
        return any(
            name in self._criteria and self._criteria[name].is_placeholder(value)
            for name, value in mention.values
        )


def own_values(text: str, mentions: list[Mention], quoted: list[Mention]) -> Found:
    """The values of the mentions that are not quoted."""
    if not quoted:
        return _values(mentions)
    dropped = {one.start for one in quoted}
    own = [one for one in mentions if one.start not in dropped]
    if not any(one.firm for one in own):
        raise UnreadableError(_ONLY_QUOTED)
    # What closes the reply may be the judge's last word after all, so it can still contradict the rest.
    return _values([*own, *(one._replace(firm=False) for one in quoted[-1:] if closes(text, one))])


def _values(mentions: list[Mention]) -> Found:
    found: Found = {}
    for mention in mentions:
        for name, value in mention.values if mention.firm else ():
            found.setdefault(name, []).append(value)
    for mention in mentions:
        for name, value in () if mention.firm else mention.values:
            if name in found and name != "rationale":
                found[name].append(value)
    return found


def _blanked(text: str, mentions: list[Mention]) -> str:
    """The text with filler of the same length in place of each mention, so that places do not move."""
    parts, done = [], 0
    for mention in mentions:
        start = max(mention.start, done)
        parts += [text[done:start], "~" * (mention.end - start)]
        done = max(mention.end, done)
    return "".join([*parts, text[done:]])


def find_by_patterns(patterns: Mapping[str, re.Pattern[str]], text: str, graded: Graded | None) -> Found:
    """Each criterion's values, as group 1 of its pattern's matches."""
    text = after_thinking(text, graded)
    matches = {name: list(pattern_matches(name, pattern, text)) for name, pattern in patterns.items()}
    if graded and len(text) <= NEAR and is_whole_reply(text, sorted(chain(*matches.values()), key=_START)):
        graded = None
    found: Found = {}
    for name, mentions in matches.items():
        quoted = graded.quoted_matches(text, mentions, patterns[name]) if graded else []
        found |= own_values(text, mentions, quoted)
    return found


def pattern_matches(name: str, pattern: re.Pattern[str], text: str) -> Iterator[Mention]:
    """Skips a match inside a word, and rejects a reply with one inside a number."""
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
            yield Mention(*match.span(), [(name, value)], "pattern")


def _one_word(left: str, right: str) -> bool:
    """Whether two characters are in one word. False in scripts without spaces, such as Japanese."""
    return all(side.isalnum() and side < "\u0900" for side in (left, right))
