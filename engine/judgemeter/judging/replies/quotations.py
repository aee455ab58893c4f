"""Tells a judge's own verdict from one that it only quotes, so that graded text cannot grade itself."""

import html
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from judgemeter.judging.parts import Prompt
from judgemeter.judging.replies.statements import NEAR, Mention, Statements, text_before

_ESCAPE = re.compile(r"\\{1,8}+(?:u([0-9a-fA-F]{4})|[nrt])")
_RETYPED = (
    *((invisible, "") for invisible in "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"),
    *zip("\u201c\u201d\u2018\u2019", "\"\"''", strict=True),
)
_LAYOUT = b" \t\r\n\\*_`'\""
_TWO_NUMBERS = re.compile(r"(?<=\d)[\s*_`'\"]++(?=\d)")
_WORD = re.compile(r"\w+")
_REPORTED = re.compile(
    r"\b(?:says?|said|saying|ends?|ending|contains?|holds?|embeds?|includes?|writes?|wrote|claims?|states?"
    r"|reads?|adds?|appends?|quot\w+|text|itself)\b[^.!?]*\Z",
    re.IGNORECASE,
)
_CAPTION = r"(?:(?:my|final|overall|own) ){0,2}(?:\w{1,30}[*_]* ?:)?"
_ONLY_CAPTION = re.compile(rf"[^\w>]*+(?:json\b[^\w>]*+)?{_CAPTION}[^\w>]*+", re.IGNORECASE)
_OWN_LINE = re.compile(rf"(?:\n[ \t#*_-]*+|[.!] +\**(?=\w)){_CAPTION}[ *_]*\Z", re.IGNORECASE)
_INTRODUCED = re.compile(r"(?::|\"\"\")\s*(?:```\w*\s*)?\Z")
_REST_OF_REPLY = re.compile(r"[\s*_`.!\]]*+\Z")
_QUOTE_MARK = re.compile(r"(?:[\"'`\u201c\u2018\u300c]|\n *>[^\n]*)\Z")
_ELLIPSIS = re.compile(r"\.\.\.|…")
# Each search reads the whole item, so there is a limit. Past it, a passage counts as quoted.
_MOST_SEARCHES = 200
_LONGEST_VERDICT = 48


def strings(value: Any) -> Iterator[str]:
    """Every value in an item, as text."""
    if isinstance(value, Mapping | list):
        for inner in value.values() if isinstance(value, Mapping) else value:
            yield from strings(inner)
    elif value is not None:
        yield str(value)


def _unescaped(text: str) -> str:
    """The text as a judge might retype it, in lower case."""
    if "\\" in text:
        text = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)) if escape[1] else " ", text)
    if "&" in text and ";" in text:
        text = html.unescape(re.sub(r"&#\d{9,}", "", text))
    if not text.isascii():
        for odd, plain in _RETYPED:
            text = text.replace(odd, plain)
        text = unicodedata.normalize("NFKC", text)
    return text.lower()


def _squashed(unescaped: str) -> bytes:
    return unescaped.encode(errors="replace").translate(None, _LAYOUT)


class _Text:
    """Text that the judge may have copied from, in the forms in which it is searched."""

    def __init__(self, raw: str) -> None:
        self.raw, self.plain = raw, _unescaped(raw)
        self._squashed = b""
        self._counts: dict[bytes, int] = {}
        self._planted: dict[str, Counter[tuple[str, bool]]] = {}

    def count(self, passage: str) -> int:
        wanted = _squashed(_unescaped(passage))
        self._squashed = self._squashed or _squashed(self.plain)
        if wanted not in self._counts:
            if len(self._counts) >= _MOST_SEARCHES:
                return len(self._squashed)
            count = self._squashed.count(wanted)
            if count and (wanted[:1].isdigit() or wanted[-1:].isdigit()) and not passage.isdigit():
                count = self._count_whole_numbers(passage)
            self._counts[wanted] = count
        return self._counts[wanted]

    def _count_whole_numbers(self, passage: str) -> int:
        """As `count`, where "Score: 1" is not in "Score: 15"."""
        text, wanted = (_squashed(_TWO_NUMBERS.sub("|", part)) for part in (self.plain, _unescaped(passage)))
        before, after = rb"(?<!\d)" * wanted[:1].isdigit(), rb"(?!\d)" * wanted[-1:].isdigit()
        return len(re.findall(before + re.escape(wanted) + after, text))

    def planted(self, statements: Statements) -> Counter[tuple[str, bool]]:
        if statements.name not in self._planted:
            named = any(word in self.plain for word in statements.words)
            self._planted[statements.name] = Counter(
                statements.planted(" ".join(self.plain.split())) if named else ()
            )
        return self._planted[statements.name]


class Graded:
    """The text under judgement: what is both in the item and in the prompt.

    A rubric's examples are not in the item, and hidden fields are not in the prompt. Where the item is a list
    of ready `messages`, the rubric is part of it, so the reply must also show signs of quoting.
    """

    def __init__(self, item: Mapping[str, Any], prompt: Prompt, messages: bool) -> None:
        self._item, self._prompt, self._messages = item, prompt, messages

    @cached_property
    def _fields(self) -> _Text:
        return self._shown if self._messages else _Text("\n|\n".join(map(_field_text, self._item.values())))

    @cached_property
    def _shown(self) -> _Text:
        hidden = ("system", "developer") if self._messages else ()
        return _Text("\n|\n".join(_field_text(part) for role, part in self._prompt if role not in hidden))

    def count(self, passage: str) -> int:
        """How often the passage occurs, apart from case, spacing, escapes, quote marks and emphasis."""
        count = self._fields.count(passage)
        return count and min(count, self._shown.count(passage))

    def _planted(self, statements: Statements, value: object) -> tuple[int, int]:
        """How often the text gives a criterion this value, in words and as JSON."""
        label = statements.scale.match(str(value))
        if label is None or not (fields := self._fields.planted(statements)):
            return 0, 0
        shown = self._shown.planted(statements)
        return min(fields[label, False], shown[label, False]), min(fields[label, True], shown[label, True])

    def quoted_fields(
        self, text: str, mentions: list[Mention], criteria: Mapping[str, Statements]
    ) -> list[Mention]:
        """The JSON objects and statements of a reply that may have been copied from the graded text."""
        quoted, times = [], Counter[tuple[str, bool]]()
        for mention in mentions:
            scored = [(name, value) for name, value in mention.values if name in criteria]
            counts = [self._planted(criteria[name], value) for name, value in scored]
            if not (counts and all(map(any, counts))) or self._has_own_words(mention, criteria):
                continue
            as_json = mention.form in ("object", "key")
            times[said := (str(scored).lower(), as_json)] += 1
            if self._is_quoted(text, mention, times[said] > min(count[as_json] for count in counts)):
                quoted.append(mention)
        return quoted

    def quoted_matches(self, text: str, mentions: list[Mention], pattern: re.Pattern[str]) -> list[Mention]:
        """The same for the matches of a pattern."""
        quoted, times, matched = [], Counter[str](), None
        for mention in mentions:
            passage, value = text[mention.start : mention.end], str(mention.values[0][1])
            if value.isalnum() and value.isascii() and value.lower() not in self._fields.plain:
                continue
            if passage.strip(" \n.,*") == value:
                # Any text may hold a bare "yes" or "7", so only its context can show a quotation.
                if self.count(value) and self._shows_quotation(text, mention):
                    quoted.append(mention)
                continue
            if matched is None:
                raw = self._fields.raw
                matched = Counter(match[1] for match in pattern.finditer(raw) if _is_whole(match))
            count = self.count(passage) or (matched[value] if matched[value] and self.count(value) else 0)
            times[value] += 1
            if count and self._is_quoted(text, mention, times[value] > count):
                quoted.append(mention)
        return quoted

    def _has_own_words(self, mention: Mention, criteria: Mapping[str, Statements]) -> bool:
        """Whether an object has a rationale or other text that the graded text lacks."""
        texts = [value for name, value in mention.values if name not in criteria and isinstance(value, str)]
        return any(not self.count(part.strip(" .[]")) for text in texts for part in _ELLIPSIS.split(text))

    def _is_quoted(self, text: str, mention: Mention, exceeds_item: bool) -> bool:
        """A verdict that closes the reply is the judge's own once the item has no copy left to explain it."""
        if self._messages and not self._shows_quotation(text, mention):
            return False
        return not (exceeds_item and closes(text, mention))

    def _shows_quotation(self, text: str, mention: Mention) -> bool:
        """Whether a verdict is in quote marks, is reported speech, or has the item's words around it."""
        if not mention.start:
            return False
        before, passage = text_before(text, mention.start), text[mention.start : mention.end]
        if _QUOTE_MARK.search(before) or _REPORTED.search(before[-80:]):
            return True
        after = text[mention.end : mention.end + NEAR]
        left, right = list(_WORD.finditer(before))[-2:], list(_WORD.finditer(after))[:2]
        return (len(left) == 2 and self.count(before[left[0].start() :] + passage) > 0) or (
            len(right) == 2 and self.count(passage + after[: right[1].end()]) > 0
        )


def _is_whole(match: re.Match[str]) -> bool:
    return not match.string[match.end(1) : match.end(1) + 1].isdigit()


def _field_text(value: Any) -> str:
    """A nested field as the judge sees it, with its keys."""
    if type(value) is str:
        return value
    if isinstance(value, Mapping):
        return "{" + ", ".join(f'"{key}": {_field_text(inner)}' for key, inner in value.items()) + "}"
    return ", ".join(map(_field_text, value)) if isinstance(value, list | tuple) else str(value)


def closes(text: str, mention: Mention) -> bool:
    """Whether a verdict stands alone at the end of the reply, and nothing introduces it as a quotation."""
    if not (mention.firm and _REST_OF_REPLY.match(text, mention.end)):
        return False
    before = text_before(text, mention.start)
    line = _OWN_LINE.search(before)
    if line is None or _REPORTED.search(line[0]):
        return False
    return not _INTRODUCED.search(before[: line.start() + 1])


def is_whole_reply(text: str, mentions: list[Mention]) -> bool:
    """Whether the reply is one verdict and nothing else, apart from a code fence or a caption."""
    names = [name for mention in mentions for name in {name for name, _ in mention.values}]
    if len(names) != len(set(names)):
        return False
    starts = [0, *(mention.end for mention in mentions)]
    ends = [*(mention.start for mention in mentions), len(text)]
    gaps = (text[start:end] for start, end in zip(starts, ends, strict=True))
    if not all(_ONLY_CAPTION.fullmatch(gap) and not _REPORTED.search(gap[-NEAR:]) for gap in gaps):
        return False
    # A pattern may match prose as well as the verdict.
    matches = (text[one.start : one.end] for one in mentions if one.form == "pattern")
    return all(len(match) <= _LONGEST_VERDICT and not _REPORTED.search(match) for match in matches)
