"""Finds verdicts that a reply gives in words, such as `Score: 5` and `**Verdict:** fail`."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from judgemeter.spec.scale import Scale, label_number

# Context is read this far from a verdict, which keeps reading linear in the reply's length.
NEAR = 160
# With one criterion, any of these words may stand for its name.
ANY_CRITERION = ("verdict", "score", "rating", "grade")

_MARKUP = r"[\s*_`'\"\\\[]{0,12}+"
_NUMBER = r"[+-]?\d{1,20}+(?:[.,\uff0e]\d{1,20}+)?+"
_OPENS = re.compile(
    r"(?:\n[ \t#*_+-]*|[.!?][*_\"')]* +[*_]*)(?:(?:the )?(?:final|overall) )?\Z", re.IGNORECASE
)
_MINE = re.compile(r"\bmy (?:own |final |overall )?[*_]*\Z", re.IGNORECASE)
_ENDS = re.compile(r"[*_`'\"\] \t\r]*+(?:\n|[.!。](?![.\w])|(?P<reason>[-\u2013\u2014] |\(|,? ?because\b))")
_CONDITION = re.compile(r"\b(?:if|unless|or|but|not sure|maybe)\b|[\d?]", re.IGNORECASE)
_OUT_OF = re.compile(rf"[*_ ]*(?:/|out of) *({_NUMBER})")
_TYPE_WORDS = frozenset({"...", "…", "string", "number", "integer", "int", "boolean", "label"})


class Mention(NamedTuple):
    """A place in a reply that gives values. One that is not `firm` can contradict a verdict, but is none."""

    start: int
    end: int
    values: list[tuple[str, object]]
    # "object", "key" for a JSON key outside any object, "pattern", "words", or "synonym" for words that use
    # another name for the criterion.
    form: str
    firm: bool = True
    # For a statement, where its value begins.
    value_start: int = 0


class Statements:
    """Reads one criterion. `others` are more words that may stand for its name."""

    def __init__(self, name: str, scale: Scale, others: Sequence[str]) -> None:
        self.name, self.scale = name, scale
        self._own_name = re.compile(_spelled(name), re.IGNORECASE)
        self.words = tuple({max(re.split("[_ -]", word.lower()), key=len) for word in (name, *others)})
        starts = {re.split("[_ -]", word.lower())[0] for word in (name, *others)}
        self._starts = starts if all(start and start.isascii() for start in starts) else None
        spelled = "|".join(map(re.escape, sorted(scale.labels, key=len, reverse=True)))
        label = _NUMBER if scale.numeric else rf"(?:{spelled})(?![^\W_]|\.\d)|{_NUMBER}"
        self._label = re.compile(rf"(?<![^\W_])(?:{spelled})(?![^\W_])", re.IGNORECASE)
        self._alternative = re.compile(rf"{_MARKUP}(?:or\b|[|/-]|to\b){_MARKUP}(?:{label})", re.IGNORECASE)
        self._said = re.compile(
            rf"(?<![a-z0-9])(?P<name>{'|'.join(map(_spelled, (name, *others)))})(?P<gap>{_MARKUP})"
            rf"(?P<link>[:=\uff1a]|is\b:?){_MARKUP}(?:(?P<label>{label})|(?P<word>[^\W_]{{1,40}}+))",
            re.IGNORECASE,
        )

    def _matches(self, text: str, lower: str) -> Iterator[re.Match[str]]:
        """`finditer`, but many times faster on a long text, as it tries only where a name may begin."""
        # The pattern takes a dotless i, a dotted I and a long s for plain letters, and `lower` does not.
        if self._starts is None or len(lower) != len(text) or "\u0131" in text or "\u017f" in text:
            yield from self._said.finditer(text)
            return
        end = 0
        for place in sorted(place for start in self._starts for place in _places(start, lower)):
            if place >= end and (said := self._said.match(text, place)):
                end = said.end()
                yield said

    def planted(self, text: str) -> Iterator[tuple[str, bool]]:
        """Each label that graded text gives the criterion, and whether it does so as JSON."""
        for said in self._matches(text, text.lower()):
            if label := self.scale.match(said["label"] or said["word"]):
                yield label, _is_key(said)

    def find(self, text: str) -> Iterator[Mention]:
        lower = text.lower()
        for said in self._matches(text, lower) if any(word in lower for word in self.words) else ():
            value, end = said["label"] or said["word"], said.end()
            after = text[end : end + NEAR] + "\n" * (end + NEAR >= len(text))
            out_of = _OUT_OF.match(after) if self.scale.numeric else None
            if out_of and label_number(out_of[1]) == self.scale.ends[1]:
                end, after = end + out_of.end(), after[out_of.end() :]
            elif (more := self._alternative.match(after)) and self.is_placeholder(
                value + after.partition("\n")[0] if said["label"] else more[0]
            ):
                continue
            firm = not _is_key(said) and self._is_firm(text, said, after)
            if firm or self.scale.match(value):
                form = (
                    "key"
                    if _is_key(said)
                    else "words"
                    if self._own_name.fullmatch(said["name"])
                    else "synonym"
                )
                yield Mention(said.start(), end, [(self.name, value)], form, firm, said.end() - len(value))

    def is_placeholder(self, value: object) -> bool:
        """Whether a value only repeats the format that was asked for, as "pass or fail" and "1-5" do."""
        if not isinstance(value, str) or self.scale.match(value):
            return False
        if value in _TYPE_WORDS or (value[:1] + value[-1:] == "<>" and not self.scale.match(value[1:-1])):
            return True
        named = {self.scale.match(label) for label in self._label.findall(value[:NEAR])}
        return named >= {self.scale.labels[0], self.scale.labels[-1]}

    def _is_firm(self, text: str, said: re.Match[str], after: str) -> bool:
        """Whether the words make a line or a sentence of their own, with no hedge."""
        before = text_before(text, said.start())
        if not (_MINE.search(before) or (said["link"] in ":=\uff1a" and _OPENS.search(before))):
            return False
        ends = _ENDS.match(after)
        if ends is None or not ends["reason"]:
            return ends is not None
        reason = after[ends.end() :].partition("\n")[0]
        return bool(said["label"]) and not (_CONDITION.search(reason) or self._label.search(reason))


def text_before(text: str, place: int) -> str:
    """The text just before a place. The start of the reply shows as a line break."""
    return "\n" * (place <= NEAR) + text[max(place - NEAR, 0) : place]


def _places(word: str, text: str) -> Iterator[int]:
    place = -1
    while (place := text.find(word, place + 1)) >= 0:
        yield place


def _spelled(name: str) -> str:
    return "[_ -]".join(map(re.escape, re.split("[_ -]", name)))


def _is_key(said: re.Match[str]) -> bool:
    return '"' in said["gap"] or "'" in said["gap"]
