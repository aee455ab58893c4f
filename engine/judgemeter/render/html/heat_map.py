"""A matrix of shaded cells."""

from collections.abc import Sequence
from dataclasses import dataclass

from judgemeter.render.html.svg import COLOURS, FONT_SIZE, Plot, canvas, fitted, text_width

# Past this many rows the cells are too small for figures, which then show only under the pointer.
MOST_WRITTEN = 12
_WIDEST_NAME = 150
_GAP = 0.04


@dataclass(frozen=True)
class Cell:
    """`depth` runs from 0, barely tinted, to 1."""

    text: str
    depth: float
    tip: str
    colour: str = "blue"


def heat_map(
    title: str, names: Sequence[str], cells: Sequence[Sequence[Cell | None]], note: str = ""
) -> Plot:
    """Rows and columns have the same names. A cell of None stays empty."""
    from matplotlib.collections import PolyCollection

    size, short = len(names), [fitted(name, _WIDEST_NAME) for name in names]
    filled = [(x, y, cell) for y, row in enumerate(cells) for x, cell in enumerate(row) if cell is not None]
    longest = max(map(text_width, short))
    written = size <= MOST_WRITTEN
    across = max(44 if size > 3 else 56, *(text_width(c.text) + 12 for *_, c in filled)) if written else 17
    if written and longest + 4 < 250 / size:
        across = max(across, longest + 4)
    down = min(across, 40 if size <= 5 else 32)
    slanted = longest + 4 > across
    left, top = longest + 12, (longest * 0.71 + 20 if slanted else FONT_SIZE + 12)
    right = max(2, longest * 0.71 - across / 2 + 8) if slanted else 2
    width, height = left + across * size + right, top + down * size + 2
    with canvas(width, height, left=left, right=right, top=top, bottom=2) as sheet:
        axes = sheet.axes
        axes.set_axis_off()
        axes.set(xlim=(0, size), ylim=(size, 0))
        near, far = _GAP, 1 - _GAP
        corners = ((near, near), (far, near), (far, far), (near, far))
        squares = PolyCollection(
            [[(x + dx, y + dy) for dx, dy in corners] for x, y, _ in filled],
            facecolors=[(COLOURS[cell.colour], _opacity(cell.depth, written)) for *_, cell in filled],
            linewidths=0,
            gid=sheet.tips([cell.tip for *_, cell in filled]),
        )
        axes.add_collection(squares, autolim=False)
        for x, y, cell in filled if written else ():
            sheet.write(x + 0.5, y + 0.5, cell.text, "paper" if cell.depth > 0.7 else "ink", ha="center")
        slant = {"rotation": 45, "rotation_mode": "anchor", "ha": "left"} if slanted else {"ha": "center"}
        for place, name in enumerate(short):
            sheet.write(-8 / across, place + 0.5, name, "quiet", ha="right")
            sheet.write(place + 0.5, -10 / down, name, "quiet", **slant)
        return sheet.plot(title, note=note)


def _opacity(depth: float, written: bool) -> float:
    """Under figures it skips the middle shades, on which neither dark nor light text reads well."""
    depth = min(max(depth, 0), 1)
    if not written:
        return 0.05 + 0.95 * depth
    return 0.5 + 0.5 * depth if depth > 0.7 else 0.05 + 0.68 * depth
