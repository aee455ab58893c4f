"""Lines a reply's tokens up with its text, and keeps those that a label's probability can depend on."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

import orjson

# A token as a provider gives it: its bytes, its log-probability, and the likeliest tokens in its place.
Given = tuple[bytes, float | None, Iterable[tuple[bytes, float]]]

_END_OF_TURN = re.compile(rb"<\|[^<>]+\|>|</s>|<eos>|<end_of_turn>")
_NOT_ASCII = bytes(range(128, 256))


class Token(NamedTuple):
    """`start` counts bytes of the reply. It is negative if the token begins with space that was trimmed."""

    start: int
    text: bytes
    logprob: float
    alternatives: list[tuple[bytes, float]]

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def pack(reply: str, tokens: Sequence[Given], labels: re.Pattern[bytes]) -> bytes:
    """The tokens that spell or follow a match of `labels`, as JSON. Each byte is one Latin-1 character.

    All tokens with their alternatives would take some hundred times the room of the reply.
    """
    text = reply.encode(errors="replace")
    placed = _placed(text, [token[0] for token in tokens])
    starts = [start for start, _ in placed]
    wanted: set[int] = set()
    for match in labels.finditer(text):
        first = max(bisect_right(starts, match.start()) - 1, 0)
        wanted.update(range(first, bisect_right(starts, match.end())))
    kept = []
    for start, index in map(placed.__getitem__, sorted(wanted)):
        own, logprob, alternatives = tokens[index]
        if logprob is not None:
            others = [(other.decode("latin-1"), chance) for other, chance in alternatives]
            kept.append((start, own.decode("latin-1"), logprob, others))
    return orjson.dumps(kept)


def unpack(packed: bytes) -> list[Token]:
    return [
        Token(start, own.encode("latin-1"), logprob, [(text.encode("latin-1"), p) for text, p in others])
        for start, own, logprob, others in orjson.loads(packed)
    ]


def _placed(text: bytes, tokens: list[bytes]) -> list[tuple[int, int]]:
    """The start in `text` and the index of each token that has a place there, in order.

    The tokens may also cover thinking before the text, and the end of the turn after it.
    """
    spoken = list(tokens)
    while spoken and _END_OF_TURN.fullmatch(spoken[-1]) and not text.rstrip().endswith(spoken[-1]):
        spoken.pop()
    found = b"".join(spoken).rfind(text.strip())
    if found < 0:
        return _placed_by_ascii(text, spoken)
    starts = accumulate(map(len, tokens), initial=len(text) - len(text.lstrip()) - found)
    return [(start, index) for index, start in zip(range(len(tokens)), starts, strict=False) if start > -64]


def _placed_by_ascii(text: bytes, tokens: list[bytes]) -> list[tuple[int, int]]:
    """Without bytes, the parts of a split character are lost. The ASCII around them still lines up."""
    plain = [token.translate(None, _NOT_ASCII) for token in tokens]
    places = [place for place, byte in enumerate(text) if byte < 128]
    found = b"".join(plain).rfind(text.rstrip().translate(None, _NOT_ASCII))
    placed: list[tuple[int, int]] = []
    end: int | None = None
    counts = accumulate(map(len, plain), initial=-found)
    for index, (token, count) in enumerate(zip(tokens if found >= 0 else (), counts, strict=False)):
        start = places[count] if token[:1].isascii() and 0 <= count < len(places) else end
        end = None
        if token and start is not None and text.startswith(token, start):
            placed.append((start, index))
            end = start + len(token)
    return placed
