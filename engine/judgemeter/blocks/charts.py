"""Charts as plain data. Describing a chart loads no plotting library; `render.html` draws it."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Literal

from judgemeter.blocks.text import PageOnly, Table
from judgemeter.results.wording import Spell, counted, number, percent
from judgemeter_stats import Estimate

SERIES = ("blue", "orange", "purple", "teal", "pink", "olive")
# A heat map with more rows has no room for figures in its cells, and gets a scale of shades instead.
MOST_WITH_FIGURES = 12


@dataclass(frozen=True)
class LegendKey:
    """The name of a colour, and what it stands for in a chart."""

    colour: str
    text: str
    shape: Literal["dot", "band", "dash"] = "dot"


@dataclass(frozen=True)
class Mark:
    estimate: Estimate
    colour: str = "blue"
    # The name of this mark, for a row that has several.
    of: str = ""


@dataclass(frozen=True)
class Guide:
    """A reference for the marks: a dashed line at `value`, and a band from `low` to `high`."""

    text: str
    value: float | None = None
    low: float | None = None
    high: float | None = None
    colour: str = "green"

    @property
    def key(self) -> LegendKey:
        return LegendKey(self.colour, self.text, "dash" if self.low is None else "band")


@dataclass(frozen=True)
class Point:
    x: float
    y: Estimate
    tip: str
    colour: str = "blue"
    label: str = ""


@dataclass(frozen=True)
class Cell:
    """`depth` runs from 0, barely tinted, to 1."""

    text: str
    depth: float
    tip: str
    colour: str = "blue"


@dataclass(frozen=True)
class Chart(PageOnly):
    title: str
    _: KW_ONLY
    legend: Sequence[LegendKey] = ()
    note: str = ""


@dataclass(frozen=True)
class Intervals(Chart):
    """A row for each name, with a dot and an interval for each mark. The axis always includes `spans`."""

    rows: Sequence[tuple[str, Sequence[Mark]]]
    axis: str
    spell: Spell = number
    ticks: Spell = "{:g}".format
    spans: Sequence[float] = (0, 1)
    guide: Guide | None = None
    # Whether the chart grows to show more of long names.
    wide: bool = False


@dataclass(frozen=True)
class Shares(Chart):
    """A bar for each name, split into one share for each entry of the legend."""

    rows: Mapping[str, Sequence[float]]
    axis: str


@dataclass(frozen=True)
class Scatter(Chart):
    """Dots with vertical intervals, some joined by lines. `whole` says that x is a count."""

    dots: Sequence[Point]
    x_axis: str
    y_axis: str
    x_ticks: Spell = "{:g}".format
    y_ticks: Spell = "{:g}".format
    lines: Sequence[Sequence[Point]] = ()
    band: tuple[float, float] | None = None
    whole: bool = False


@dataclass(frozen=True)
class NamedScatter(Chart):
    """Dots with vertical intervals. Their labels stand in a column beside them, so that none overlap."""

    dots: Sequence[Point]
    x_axis: str
    y_axis: str
    x_ticks: Spell = "{:g}".format
    # Those of the dots that a line joins.
    line: Sequence[Point] = ()


@dataclass(frozen=True)
class Histograms(Chart):
    """A histogram for each name, all on the same `edges`, with a dashed line at each of `marks`."""

    edges: Sequence[float]
    rows: Mapping[str, Sequence[int]]
    axis: str
    marks: Sequence[float] = ()


@dataclass(frozen=True)
class Curve(Chart):
    """A line through pairs of shares, and some dots with vertical intervals."""

    line: Sequence[tuple[float, float]]
    dots: Sequence[Point]
    x_axis: str
    y_axis: str


@dataclass(frozen=True)
class HeatMap(Chart):
    """Rows and columns have the same names. A cell of None stays empty."""

    names: Sequence[str]
    cells: Sequence[Sequence[Cell | None]]


def dollar_ticks(cost: float) -> str:
    return f"${cost:.2f}" if 0 < round(cost, 2) == cost < 1 else f"${cost:g}"


def percent_ticks(share: float) -> str:
    return f"{100 * share:g}%"


rate_intervals = partial(Intervals, spell=percent, ticks=percent_ticks, spans=(0, 0.01))


def showing_note(shown: int, total: int, what: str) -> str:
    return f"Showing {shown:,} of {total:,} {what}." if shown < total else ""


def confusion_map(matrix: Table) -> HeatMap:
    """A confusion table as a heat map, with each cell shaded by its share of the row."""
    labels = matrix.header[1:]
    cells = []
    for label, *texts in matrix.rows:
        counts = [int(text.replace(",", "")) for text in texts]
        total = sum(counts) or 1
        cells.append(
            [
                Cell(
                    text,
                    count / total,
                    f"{label} / {other}: {counted(count, 'item')}, {percent(count / total)} of the row",
                    "blue" if other == label else "orange" if count else "quiet",
                )
                for other, text, count in zip(labels, texts, counts, strict=True)
            ]
        )
    return HeatMap(matrix.title, labels, cells)
