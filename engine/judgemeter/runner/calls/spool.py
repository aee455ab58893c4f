"""Keeps each item's prompts on disk until they are sent, without the text that they repeat."""

import pickle
from array import array
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path
from tempfile import SpooledTemporaryFile

import numpy as np

from judgemeter.judging.parts import Prompt
from judgemeter.judging.prompt import Item

# For each way to show an item: its prompt, and the fields that go with the call.
Contents = list[tuple[Prompt, Item | None]]
# A field's name, the index of the prompt's part that shows it, and where in that part it starts and ends.
_Span = tuple[str, int, int, int]

_IN_MEMORY = 4 << 20
_WRITTEN_AT_ONCE = 1 << 18
# A shorter field is quicker to copy than to find.
_LONG_FIELD = 400
_HEAD = 40


class Spool:
    def __init__(self, folder: Path | None) -> None:
        # For each view, the system messages of the first item. Items that have the same leave them out.
        self.openings: list[Prompt] = []
        self._file = SpooledTemporaryFile(_IN_MEMORY, dir=str(folder) if folder else None)  # noqa: SIM115
        self._waiting: list[bytes] = []
        self._ends = array("q", [0])
        self._written = 0

    def close(self) -> None:
        self._file.close()

    def add(self, contents: Contents) -> None:
        self.openings = self.openings or [_opening(prompt) for prompt, _ in contents]
        packed = pickle.dumps([*map(_packed, contents, self.openings)]) if contents else b""
        self._waiting.append(packed)
        self._ends.append(end := self._ends[-1] + len(packed))
        if end - self._written >= _WRITTEN_AT_ONCE:
            self.flush()

    def flush(self) -> None:
        self._file.write(b"".join(self._waiting))
        self._file.flush()
        self._waiting, self._written = [], self._ends[-1]

    def largest(self) -> int:
        """The bytes of the largest item."""
        return int(np.diff(self._ends).max(initial=1))

    def read(self, items: Iterable[int]) -> list[bytes]:
        """Each item's contents, for `unpacked`."""
        file, ends, found = self._file, self._ends, []
        for item in items:
            file.seek(ends[item])
            found.append(file.read(ends[item + 1] - ends[item]))
        return found


def _opening(prompt: Prompt) -> Prompt:
    return list(takewhile(lambda part: part[0] == "system" and type(part[1]) is str, prompt))


def _packed(
    content: tuple[Prompt, Item | None], opening: Prompt
) -> tuple[bool, Prompt, Item | None, list[_Span]]:
    prompt, fields = content
    opens = prompt[: len(opening)] == opening
    rest, spans = prompt[len(opening) :] if opens else prompt, []
    for name, value in fields.items() if fields else ():
        if type(value) is str and len(value) >= _LONG_FIELD:
            for place, (_, text) in enumerate(rest):
                if type(text) is str and (at := text.find(value[:_HEAD])) >= 0 and text.startswith(value, at):
                    spans.append((name, place, at, at + len(value)))
                    break
    if fields and spans:
        fields = fields.copy()
        for span in spans:
            fields[span[0]] = None
    return opens, rest, fields, spans


def unpacked(packed: bytes, openings: list[Prompt]) -> Contents:
    contents: Contents = []
    for (opens, rest, fields, spans), opening in zip(pickle.loads(packed), openings, strict=True):
        for name, place, start, end in spans:
            fields[name] = rest[place][1][start:end]
        contents.append((opening + rest if opens else rest, fields))
    return contents
