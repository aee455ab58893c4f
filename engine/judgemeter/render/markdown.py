"""Draws blocks as GitHub's Markdown. Users' text makes no link, image, tag, mention or table cell."""

import re
from collections.abc import Iterable, Sequence

from judgemeter.blocks.text import Block, Code, Fields, Grid, Heading, PageOnly, Paragraph, Table, TextBlock
from judgemeter.render.console import printable

# An underscore inside a word means nothing, and metrics' names are full of them.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$#]|(?<![^\W_])_|_(?![^\W_])")
# GitHub links mentions, references and bare addresses after it has read the escapes.
_LINKED = re.compile(r"(?<=[@#])(?=\w)|(?<=:)(?=//)|(?<=\bwww)(?=\.)", re.IGNORECASE)
_WORD_JOINER = "&#8288;"


def markdown_of(blocks: Iterable[Block]) -> str:
    return "\n\n".join(_block(block) for block in blocks if not isinstance(block, PageOnly)) + "\n"


def _block(block: TextBlock) -> str:
    match block:
        case Heading(text, note, major):
            return f"{'##' if major else '###'} {_text(text)}" + (f" ({_text(note)})" if note else "")
        case Paragraph(_, tone):
            return ("" if tone in ("", "quiet") else "- ") + _text(block.whole)
        case Fields(lines, title):
            return _titled(title, [f"- {_text(caption)}: {_text(text)}" for caption, text in lines])
        case Table(header, rows, names, title):
            rule = "|" + "|".join("---" if place < names else "--:" for place in range(len(header))) + "|"
            return _titled(title, [_row(header), rule, *map(_row, rows)])
        case Code(text):
            return "\n".join(f"    {printable(line)}" for line in text.split("\n"))
        case Grid(tables):
            return "\n\n".join(map(_block, tables))


def _titled(title: str, lines: Sequence[str]) -> str:
    return "\n".join([f"**{_text(title)}**", "", *lines] if title else lines)


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(map(_text, cells))} |"


def _text(text: str) -> str:
    escaped = _MARKUP.sub(r"\\\g<0>", " ".join(printable(text).split()))
    return _LINKED.sub(_WORD_JOINER, escaped)
