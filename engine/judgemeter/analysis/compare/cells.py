"""Finds the items in each cell of a comparison's table of old against new labels, for its page."""

from collections.abc import Mapping
from dataclasses import replace

from judgemeter.analysis.compare.side_by_side import NEW, OLD
from judgemeter.analysis.panel.panel import Panel
from judgemeter.analysis.sections.confusion import cell_examples, cell_limit
from judgemeter.analysis.sections.examples import text_filler
from judgemeter.blocks.cells import confusion_table
from judgemeter.blocks.charts import MOST_WITH_FIGURES
from judgemeter.blocks.text import Table
from judgemeter.results.compare import CompareResult, Comparison
from judgemeter.results.criterion import Example
from judgemeter.tables.dataset import Texts

# Charts are slow to draw, so comparisons after this many get only their tables.
MOST_DRAWN = 40


def drawn_matrix(comparison: Comparison) -> Table | None:
    if not comparison.labels or not comparison.n:
        return None
    matrix = confusion_table(comparison.labels, "old", "new", comparison.confusion)
    return matrix if len(matrix.rows) <= MOST_WITH_FIGURES else None


def with_cell_items(result: CompareResult, panels: Mapping[str, Panel], examples: int) -> CompareResult:
    """Adds the ids and labels of up to `examples` items of each cell."""
    comparisons = list(result.comparisons)
    drawn = {at: matrix for at, one in enumerate(comparisons[:MOST_DRAWN]) if (matrix := drawn_matrix(one))}
    if not drawn or not examples:
        return result
    limit = cell_limit(drawn.values(), examples)
    for at, matrix in drawn.items():
        one = comparisons[at]
        panel, old, new = panels[one.criterion], one.old + OLD, one.new + NEW
        said = {rater: panel.codes[rater] for rater in (old, new, *panel.humans)}
        comparisons[at] = replace(one, _cells=cell_examples(panel, matrix, said[old], said[new], said, limit))
    return replace(result, comparisons=tuple(comparisons))


def with_cell_texts(result: CompareResult, old: Texts | None, new: Texts | None) -> CompareResult:
    """Adds each listed item's text, and each rater's reason from that rater's own source."""
    cells = [examples for one in result.comparisons for examples in (one._cells or {}).values()]
    ids = list(dict.fromkeys(example.item_id for examples in cells for example in examples))
    after = text_filler(new, ids)
    before = after if old is new else text_filler(old, ids)

    def filled(one: Comparison, example: Example) -> Example:
        was = before(one.criterion, Example(example.item_id, {one.old: ""}))
        now = after(one.criterion, Example(example.item_id, {one.new: ""}))
        reasons = {name + OLD: text for name, text in (was.rationales or {}).items()}
        reasons |= {name + NEW: text for name, text in (now.rationales or {}).items()}
        return replace(example, fields=now.fields or was.fields, rationales=reasons or None)

    def with_texts(one: Comparison) -> Comparison:
        own = {cell: tuple(filled(one, e) for e in examples) for cell, examples in (one._cells or {}).items()}
        return replace(one, _cells=own or None)

    return replace(result, comparisons=tuple(map(with_texts, result.comparisons)))
