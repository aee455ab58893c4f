"""The parts of a page, in no particular format. Their text is raw: whoever draws them escapes it."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Heading:
    text: str
    note: str = ""
    major: bool = False


@dataclass(frozen=True)
class Paragraph:
    """`tone` is a finding's level ("stop", "caution", "note"), "quiet" for a footnote, or empty."""

    text: str
    tone: str = ""


@dataclass(frozen=True)
class Fields:
    """Captions with their text, under an optional title."""

    lines: Sequence[tuple[str, str]]
    title: str = ""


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


Block = Heading | Paragraph | Fields | Table | Grid


def table(header: Sequence[str], rows: Sequence[Sequence[str]], names: int = 1) -> Table:
    """A table without the columns that are empty in every row."""
    kept = [place for place in range(len(header)) if any(row[place] for row in rows)]
    return Table(
        [header[place] for place in kept],
        [[row[place] for place in kept] for row in rows],
        sum(place < names for place in kept),
    )
