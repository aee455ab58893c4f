"""Shows the confusion matrices that the calibration and the pairs hold, and finds their cells' items."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from judgemeter.analysis.panel.panel import Panel
from judgemeter.analysis.sections.examples import top_examples
from judgemeter.analysis.sections.section import FEW, Inputs, View, detailed_judges, shown_name
from judgemeter.blocks.cells import confusion_cells, confusion_table
from judgemeter.blocks.charts import MOST_WITH_FIGURES, Chart, confusion_map
from judgemeter.blocks.items import CellLists, cell_lists
from judgemeter.blocks.text import Block, Grid, Heading, Table
from judgemeter.results.criterion import CellItems, CriterionReport
from judgemeter.spec.scale import LabelCodes

MOST_MATRICES = 6
WIDEST_MATRIX = 12
MOST_HEAT_MAPS = 12
# The cells of one criterion share this many items.
_MOST_CELL_ITEMS = 2000

# The raters of a matrix's rows and columns. None stands for the people's majority.
Raters = tuple[str | None, str]


def blocks(part: CriterionReport, view: View) -> Iterator[Block]:
    if tables := list(_tables(part, view.full).values()):
        note, people = "rows / columns", sum(rater.kind == "human" for rater in part.raters.values())
        if part.calibration and people > 1:
            note += f"; people is the majority of {people:,} people"
        yield Heading("Confusion", note, style="gallery")
        yield Grid(tables)
        if view.page and part._cells:
            drawn = _drawn(part, view.full).values()
            yield CellLists([one for matrix in drawn for one in cell_lists(matrix, part._cells)])


def plots(part: CriterionReport, view: View) -> Iterator[Chart]:
    return map(confusion_map, _drawn(part, view.full).values())


def cell_items(part: CriterionReport, inputs: Inputs) -> CellItems | None:
    """Some items of each cell of the matrices that a page draws."""
    drawn = _drawn(part, False) | _drawn(part, inputs.settings.full)
    if not drawn or not inputs.settings.examples:
        return None
    limit, panel = cell_limit(drawn.values(), inputs.settings.examples), inputs.agreement_panel
    found: CellItems = {}
    for (a, b), matrix in drawn.items():
        rows = panel.majority if a is None else panel.codes[a]
        said = panel.codes.only((*panel.humans, a or b, b))
        found |= cell_examples(panel, matrix, rows, panel.codes[b], said, limit)
    return found


def cell_limit(matrices: Iterable[Table], examples: int) -> int:
    """How many items each cell lists, if these matrices share the room."""
    filled = sum(count > 0 for matrix in matrices for *_, count in confusion_cells(matrix))
    return min(examples, max(3, _MOST_CELL_ITEMS // filled))


def cell_examples(
    panel: Panel,
    matrix: Table,
    rows: LabelCodes,
    columns: LabelCodes,
    said: Mapping[str, LabelCodes],
    limit: int,
) -> CellItems:
    """Up to `limit` items of each cell of `matrix`, which is the table of `rows` against `columns`."""
    codes = {label: code for code, label in enumerate(panel.scale.labels)}
    return {
        (matrix.title, label, other): top_examples(
            panel, ((rows == codes[label]) & (columns == codes[other])).astype(int), said, limit
        )
        for label, other, count in confusion_cells(matrix)
        if count
    }


def _drawn(part: CriterionReport, full: bool) -> dict[Raters, Table]:
    small = [entry for entry in _tables(part, full).items() if len(entry[1].rows) <= MOST_WITH_FIGURES]
    return dict(small[:MOST_HEAT_MAPS])


def _tables(part: CriterionReport, full: bool) -> dict[Raters, Table]:
    """A matrix for each judge against the people's majority, and for each pair if there are few pairs."""
    humans = [name for name, rater in part.raters.items() if rater.kind == "human"]
    calibration = part.calibration or {}
    truth = humans[0] if len(humans) == 1 else "people"
    found = [
        (truth, judge, calibration[judge].confusion)
        for judge in detailed_judges(part, list(calibration), full)
    ]
    against_people = len(found)
    others = [pair for pair in part.pairs or () if (pair.a, pair.b) not in {entry[:2] for entry in found}]
    if found and not full:
        others = [pair for pair in others if pair.b in humans]
    if full or len(others) <= (FEW if found else MOST_MATRICES):
        found += [(pair.a, pair.b, pair.confusion) for pair in others]
    shown = {name: shown_name(part, name) for name in part.raters}
    return {
        (None if place < against_people else a, b): confusion_table(
            part.labels, shown.get(a, a), shown[b], counts
        )
        for place, (a, b, counts) in enumerate(found)
        if any(map(any, counts)) and (full or _fits(counts))
    }


def _fits(counts: Sequence[Sequence[int]]) -> bool:
    """Whether the two raters used few enough labels for their matrix to be read."""
    rows = {label: row for label, row in enumerate(counts) if any(row)}
    if len(rows) > WIDEST_MATRIX:
        return False
    columns = {label for row in rows.values() for label, count in enumerate(row) if count}
    return len(columns.union(rows)) <= WIDEST_MATRIX
