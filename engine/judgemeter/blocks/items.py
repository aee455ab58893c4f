"""Example items with their labels and text: a few lines each, or a page's filterable table."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from judgemeter.blocks.cells import confusion_cells
from judgemeter.blocks.text import Block, Fields, PageOnly, Table
from judgemeter.errors import excerpt
from judgemeter.results.criterion import CellItems, Example


@dataclass(frozen=True)
class ExampleList:
    """One kind of disagreement: how many items have it, and those of them that the result holds."""

    title: str
    count: int
    examples: Sequence[Example]


@dataclass(frozen=True)
class ExampleTable(PageOnly):
    """A table of all the items in these lists, which the reader can filter."""

    lists: Sequence[ExampleList]


@dataclass(frozen=True)
class NoteTable(PageOnly):
    """A plain table of the items in these lists."""

    lists: Sequence[ExampleList]


@dataclass(frozen=True)
class CellLists(PageOnly):
    """A list for each cell of a section's heat maps, row by row. A click on a cell shows its list."""

    lists: Sequence[ExampleList]


def cell_lists(matrix: Table, items: CellItems) -> Iterator[ExampleList]:
    """A list for each cell of a confusion table, row by row."""
    for label, other, count in confusion_cells(matrix):
        examples = items.get((matrix.title, label, other), ())
        yield ExampleList(f"{matrix.title}: {label} / {other}", count, examples)


def raters_by_label(labels: Mapping[str, str]) -> dict[str, list[str]]:
    raters: dict[str, list[str]] = {}
    for rater, label in labels.items():
        raters.setdefault(label, []).append(rater)
    return raters


def example_fields(example: Example, full: bool) -> Fields:
    """An item on a few lines: each rater's label, the item's longest fields, and the raters' reasons."""
    by_label = raters_by_label(example.labels)
    said = "; ".join(f"{label} ({', '.join(raters)})" for label, raters in by_label.items())
    fields = example.fields or {}
    longest = sorted(fields, key=lambda name: -len(fields[name]))[: None if full else 4]
    texts = [(name, text) for name, text in fields.items() if name in longest]
    texts += [(f"{rater} says", text) for rater, text in (example.rationales or {}).items()]
    if sum(len(caption) + len(text) for caption, text in texts) <= 30:
        return Fields([(example.item_id, "; ".join([said, *(f"{name}: {text}" for name, text in texts)]))])
    lines = [(caption, text if full else excerpt(text, 160)) for caption, text in texts]
    return Fields([("labels", said), *lines], example.item_id)


def example_blocks(shown: Sequence[Example], full: bool) -> Iterator[Block]:
    """Examples without text share one list."""
    blocks = [example_fields(example, full) for example in shown]
    if any(block.title for block in blocks):
        yield from blocks
    elif blocks:
        yield Fields([line for block in blocks for line in block.lines])
