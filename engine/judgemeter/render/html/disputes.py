"""Builds a page's table of disagreements: a row for each item, largest first, within a limit of bytes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from itertools import zip_longest

from judgemeter.blocks.items import ExampleList, raters_by_label
from judgemeter.render.console import printable
from judgemeter.results.criterion import Example
from judgemeter.results.wording import counted

MOST_ITEMS = 1000
# About what the markup adds to a row, and to each text in it.
_ROW_BYTES, _TEXT_BYTES = 400, 60


@dataclass
class DisputedItem:
    item_id: str
    fields: Mapping[str, str]
    stratum: str | None = None
    # Places in the table's `kinds`, and for each of them a place in its `errors`, or -1.
    kinds: list[int] = field(default_factory=list)
    errors: list[int] = field(default_factory=list)
    labels: dict[str, str] = field(default_factory=dict)
    rationales: dict[str, str] = field(default_factory=dict)

    @property
    def by_label(self) -> dict[str, list[str]]:
        return raters_by_label(self.labels)

    @property
    def long(self) -> bool:
        """Whether its texts are folded until the reader asks for them."""
        texts = [*self.fields.values(), *self.rationales.values()]
        return any(len(text) > 240 or text.count("\n") > 2 for text in texts)


@dataclass(frozen=True)
class DisputeTable:
    # A line for each kind, with its counts.
    kinds: Sequence[str]
    rows: Sequence[DisputedItem]
    note: str
    errors: Sequence[str]
    # How many items each kind has, whether listed or not.
    counts: Sequence[int]

    @property
    def strata(self) -> list[str]:
        return sorted({row.stratum for row in self.rows if row.stratum is not None})

    @property
    def has_text(self) -> bool:
        return any(row.fields or row.rationales for row in self.rows)


def dispute_table(kinds: Sequence[ExampleList], budget: int, *, ranked: bool = True) -> DisputeTable:
    """Takes from each list in turn, so that each keeps its largest disagreements under a small `budget`."""
    rows: dict[str, DisputedItem] = {}
    listed = [0] * len(kinds)
    errors: dict[str, int] = {}
    for place, example in _in_turns(kinds):
        row = rows.get(example.item_id)
        budget -= _added_bytes(example, row)
        if budget < 0 or (row is None and len(rows) == MOST_ITEMS):
            break
        if row is None:
            row = rows[example.item_id] = DisputedItem(
                example.item_id, example.fields or {}, example._stratum
            )
        row.kinds.append(place)
        row.errors.append(errors.setdefault(example._error, len(errors)) if example._error else -1)
        row.labels |= example.labels
        row.rationales |= example.rationales or {}
        listed[place] += 1
    capped = any(count < kind.count for kind, count in zip(kinds, listed, strict=True))
    note = f"The table is capped: it holds the {counted(len(rows), 'item')} that differ the most."
    note = note if ranked else f"The table is capped at {counted(len(rows), 'item')}."
    lines, counts = list(map(_line, kinds, listed)), [kind.count for kind in kinds]
    return DisputeTable(lines, list(rows.values()), note * (capped and bool(rows)), list(errors), counts)


def _line(kind: ExampleList, listed: int) -> str:
    return kind.title if listed == kind.count else f"{kind.title} ({listed:,} listed)"


def _in_turns(kinds: Sequence[ExampleList]) -> Iterator[tuple[int, Example]]:
    for turn in zip_longest(*(kind.examples for kind in kinds)):
        yield from ((place, example) for place, example in enumerate(turn) if example is not None)


def _added_bytes(example: Example, row: DisputedItem | None) -> int:
    """What the example adds to the page, beyond what its item's row already holds."""
    held = row.labels if row else {}
    texts = [
        pair
        for own in (example.labels, example.rationales or {})
        for pair in own.items()
        if pair[0] not in held
    ]
    if row is None:
        texts += [("", example.item_id), *(example.fields or {}).items()]
    size = sum(len(escape(printable(name + text)).encode()) + _TEXT_BYTES for name, text in texts)
    return size + (_ROW_BYTES if row is None else 8)
