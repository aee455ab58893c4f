"""Writes a conversation as text in which no content can pass for a turn of its own."""

import re
from collections.abc import Iterator, Sequence
from itertools import count

from judgemeter.judging.rich.turns import Turn

_KNOWN_ROLES = ("system", "developer", "user", "assistant", "tool")
_LIKE_A_HEADING = re.compile(rf"^([^\w\[]*)(?=\[\W*(?:{'|'.join(_KNOWN_ROLES)}|speaker)\b)", re.IGNORECASE)
_NOT_IN_A_NAME = re.compile(r"[^\w./ -]")
_LONGEST_NAME = 80


def transcript_text(turns: Sequence[Turn]) -> str:
    """Only headings start at the margin. Content is indented, and a backslash marks a lookalike in it."""
    return "\n\n".join(
        "\n".join([f"[{heading}]", *("  " + _LIKE_A_HEADING.sub(r"\1\\", s) for s in text.splitlines())])
        for heading, text in _sections(turns)
    )


def images_of(turns: Sequence[Turn]) -> list[str]:
    """The conversation's images, in the order in which its text numbers them."""
    groups = (own for turn in turns for own in (*(result.images for result in turn.results), turn.images))
    return [image for own in groups for image in own]


def _sections(turns: Sequence[Turn]) -> Iterator[tuple[str, str]]:
    images, calls = count(1), count(1)
    # Ids are long and random, so a number pairs each result with its call.
    numbers: dict[str, int] = {}

    def with_images(text: str, own: list[str]) -> str:
        return "\n".join(filter(None, [text, *(f"(image {next(images)})" for _ in own)]))

    for turn in turns:
        who = turn.role if turn.role in _KNOWN_ROLES else f"speaker {_name(turn.role)}"
        who += f" ({_name(turn.name)})" if turn.name else ""
        for result in turn.results:
            heading = "tool error" if result.is_error else "tool result"
            heading += f" {numbers[result.id]}" if result.id in numbers else ""
            heading += f": {_name(result.name)}" if result.name else ""
            yield heading, with_images(result.text, result.images)
        if turn.thinking:
            yield f"{who}, thinking", turn.thinking
        if turn.text or turn.images or not (turn.results or turn.thinking or turn.tool_calls):
            yield who, with_images(turn.text, turn.images)
        for call in turn.tool_calls:
            number = next(calls)
            if call.id:
                numbers[call.id] = number
            yield f"{who}, tool call {number}: {_name(call.name)}", call.arguments


def _name(name: str) -> str:
    return _NOT_IN_A_NAME.sub("_", name[:_LONGEST_NAME])
