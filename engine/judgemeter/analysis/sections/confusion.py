"""Shows the confusion matrices that the calibration and the pairs hold."""

from collections.abc import Iterator

from judgemeter.analysis.sections.section import FEW, View, detailed_judges
from judgemeter.blocks.cells import confusion_table
from judgemeter.blocks.charts import MOST_WITH_FIGURES, Chart, confusion_map
from judgemeter.blocks.text import Block, Grid, Heading, Table
from judgemeter.results.criterion import CriterionReport

MOST_MATRICES = 6
WIDEST_MATRIX = 12
MOST_HEAT_MAPS = 12


def blocks(part: CriterionReport, view: View) -> Iterator[Block]:
    if tables := _tables(part, view.full):
        note, people = "rows / columns", sum(rater.kind == "human" for rater in part.raters.values())
        if part.calibration and people > 1:
            note += f"; people is the majority of {people:,} people"
        yield Heading("Confusion", note, style="gallery")
        yield Grid(tables)


def plots(part: CriterionReport, view: View) -> Iterator[Chart]:
    small = [matrix for matrix in _tables(part, view.full) if len(matrix.rows) <= MOST_WITH_FIGURES]
    return map(confusion_map, small[:MOST_HEAT_MAPS])


def _tables(part: CriterionReport, full: bool) -> list[Table]:
    """A matrix for each judge against the people's majority, and for each pair if there are few pairs."""
    humans = [name for name, rater in part.raters.items() if rater.kind == "human"]
    calibration = part.calibration or {}
    truth = humans[0] if len(humans) == 1 else "people"
    found = [
        (truth, judge, calibration[judge].confusion)
        for judge in detailed_judges(part, list(calibration), full)
    ]
    others = [pair for pair in part.pairs or () if (pair.a, pair.b) not in {entry[:2] for entry in found}]
    if found and not full:
        others = [pair for pair in others if pair.b in humans]
    if full or len(others) <= (FEW if found else MOST_MATRICES):
        found += [(pair.a, pair.b, pair.confusion) for pair in others]
    tables = [confusion_table(part.labels, *entry) for entry in found if any(map(any, entry[2]))]
    return [matrix for matrix in tables if full or len(matrix.rows) <= WIDEST_MATRIX]
