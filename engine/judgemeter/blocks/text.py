"""Headings, paragraphs and tables. Their text is raw, and each renderer escapes it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Heading:
    """A major heading opens a chapter of a page, and any other heading opens a section."""

    text: str
    note: str = ""
    major: bool = False
    # Code finds a section by this name, so that `text` can be reworded freely.
    key: str = ""
    # On a page, "cards" sets titled fields side by side, and "gallery" folds the tables away under the plots.
    style: Literal["plain", "cards", "gallery"] = "plain"


@dataclass(frozen=True)
class Paragraph:
    """`tone` is a finding's level, a decision's `Verdict`, "quiet" for a footnote, or empty."""

    text: str
    tone: str = ""
    # For a decision: the word or two that a page sets beside it, and what to do next.
    badge: str = ""
    next_step: str = ""

    @property
    def whole(self) -> str:
        return f"{self.text} Next: {self.next_step}" if self.next_step else self.text


@dataclass(frozen=True)
class Fields:
    """Captions with their text, under an optional title."""

    lines: Sequence[tuple[str, str]]
    title: str = ""
    # Whether these lines apply to all the cards before them.
    shared: bool = False


@dataclass(frozen=True)
class Table:
    """The first `names` columns hold names; the others hold figures."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    names: int = 1
    title: str = ""


@dataclass(frozen=True)
class Grid:
    """Small tables, side by side where there is room."""

    tables: Sequence[Table]


@dataclass(frozen=True)
class Code:
    """Lines to paste, which are never wrapped."""

    text: str


class PageOnly:
    """The base of blocks, such as charts, that a page draws and that the terminal and Markdown skip."""


DECISION = Heading("Decision", key="decision")

TextBlock = Heading | Paragraph | Fields | Table | Grid | Code
Block = TextBlock | PageOnly


def table(header: Sequence[str], rows: Sequence[Sequence[str]], names: int = 1) -> Table:
    """A table without the columns that are empty in every row."""
    kept = [place for place in range(len(header)) if any(row[place] for row in rows)]
    return Table(
        [header[place] for place in kept],
        [[row[place] for place in kept] for row in rows],
        sum(place < names for place in kept),
    )
