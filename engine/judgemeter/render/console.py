"""A console that shows users' text literally, without reading markup or control codes in it."""

import re
import sys

from rich.console import Console

# Control codes, and the marks that reorder text, would let an item redraw the screen.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """`text` with its control codes spelled out."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Rich would exit with 1, which means that a gate failed."""
        raise BrokenPipeError


def console(*, stderr: bool = False) -> Console:
    """A console that reads no markup or emoji codes in strings. Style with `rich.text.Text`."""
    stream = sys.stderr if stderr else sys.stdout
    made = _Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not stream.isatty():
        made.width = max(made.width, 110)
    return made
