"""Draws a heat map with matplotlib."""

from collections.abc import Sequence

from judgemeter.blocks.charts import MOST_WITH_FIGURES, Cell, HeatMap
from judgemeter.render.html.svg import COLOURS, FONT_SIZE, Canvas, Plot, canvas, fitted, text_width

_WIDEST_NAME = 170
_GAP = 0.04
# The width and height of a name at 45 degrees, as a share of its length.
_SLANT = 0.71
# From this depth on, a cell's text has the colour of the paper.
_DEEP = 0.7


Placed = tuple[float, float, Cell]


def heat_map(chart: HeatMap) -> Plot:
    size, short = len(chart.names), fitted(chart.names, _WIDEST_NAME)
    placed: list[Placed] = [
        (x, y, cell) for y, row in enumerate(chart.cells) for x, cell in enumerate(row) if cell
    ]
    longest, written = max(map(text_width, short)), size <= MOST_WITH_FIGURES
    across, down = _cell_size(size, longest, placed) if written else (20, 20)
    slanted = longest + 4 > across
    left, top = longest + 12, longest * _SLANT + 20 if slanted else FONT_SIZE + 12
    overhangs = (text_width(name) * _SLANT + 8 - across * (size - x - 0.5) for x, name in enumerate(short))
    right, bottom = max(2, *overhangs) if slanted else 2, 2 if written else 56
    width, height = left + across * size + right, top + down * size + bottom
    with canvas(width, height, left=left, right=right, top=top, bottom=bottom) as sheet:
        sheet.axes.set_axis_off()
        sheet.axes.set(xlim=(0, size), ylim=(size, 0))
        _shade(sheet, placed if written else [*placed, *_scale(sheet, size + 0.7)], written)
        for x, y, cell in placed if written else ():
            sheet.write(x + 0.5, y + 0.5, cell.text, "paper" if cell.depth > _DEEP else "ink", ha="center")
        slant = {"rotation": 45, "rotation_mode": "anchor", "ha": "left"} if slanted else {"ha": "center"}
        for place, name in enumerate(short):
            sheet.write(-8 / across, place + 0.5, name, "quiet", ha="right")
            sheet.write(place + 0.5, -10 / down, name, "quiet", **slant)
        return sheet.plot(chart.title, chart.legend, chart.note)


def _cell_size(size: int, longest_name: float, placed: Sequence[Placed]) -> tuple[float, float]:
    across, down = (72, 52) if size <= 2 else (56, 44) if size == 3 else (44, 40 if size <= 5 else 32)
    # Columns are widened if a little more room lets their names be written horizontally.
    upright = longest_name + 4 if (longest_name + 4) * size < 280 else 0
    return max(across, upright, *(text_width(cell.text) + 12 for *_, cell in placed)), down


def _scale(sheet: Canvas, y: float) -> list[Placed]:
    for tenth in (0, 5, 10):
        sheet.write(tenth + 0.5, y + 1.5, f"{tenth / 10:g}", "quiet", ha="center")
    return [(tenth, y, Cell("", tenth / 10, f"{tenth / 10:g}")) for tenth in range(11)]


def _shade(sheet: Canvas, placed: Sequence[Placed], written: bool) -> None:
    from matplotlib.collections import PolyCollection

    near, far = _GAP, 1 - _GAP
    corners = ((near, near), (far, near), (far, far), (near, far))
    squares = PolyCollection(
        [[(x + dx, y + dy) for dx, dy in corners] for x, y, _ in placed],
        facecolors=[(COLOURS[cell.colour], _opacity(cell.depth, written)) for *_, cell in placed],
        linewidths=0,
        gid=sheet.tips([cell.tip for *_, cell in placed]),
    )
    sheet.axes.add_collection(squares, autolim=False)


def _opacity(depth: float, written: bool) -> float:
    """Cells with figures skip the middle shades, on which neither dark nor light text reads well."""
    depth = min(max(depth, 0), 1)
    if not written:
        return 0.05 + 0.95 * depth
    return 0.5 + 0.5 * depth if depth > _DEEP else 0.05 + 0.68 * depth
