"""The kinds of plot. They know nothing of judges."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from judgemeter.render.html.svg import COLOURS, Canvas, Key, Plot, canvas, fitted, text_width
from judgemeter.results.wording import UNDEFINED, Spell, interval, number
from judgemeter_stats import Estimate

if TYPE_CHECKING:
    from matplotlib.axis import Axis

# Narrow enough that the text can still be read on a phone.
WIDTH = 420
_WIDEST_NAME = 175
_AXIS_ROOM = 44
_MARK_GAP = 11


@dataclass(frozen=True)
class Mark:
    estimate: Estimate
    colour: str = "blue"
    # Whose mark it is, in a row of several.
    of: str = ""


@dataclass(frozen=True)
class Guide:
    """What marks are held against: a dashed line at `value`, and a band from `low` to `high`."""

    text: str
    value: float | None = None
    low: float | None = None
    high: float | None = None
    colour: str = "green"

    @property
    def key(self) -> Key:
        return Key(self.colour, self.text, "dash" if self.low is None else "band")


def intervals(
    title: str,
    rows: Sequence[tuple[str, Sequence[Mark]]],
    *,
    axis: str,
    spell: Spell = number,
    ticks: Spell = "{:g}".format,
    spans: Sequence[float] = (0, 1),
    guide: Guide | None = None,
    legend: Sequence[Key] = (),
    note: str = "",
) -> Plot:
    """A row for each name, with a dot and an interval for each mark. The axis takes in `spans`."""
    most = max(len(marks) for _, marks in rows)
    step = _row_height(len(rows)) if most == 1 else 22 + _MARK_GAP * most
    names, left = _names([name for name, _ in rows])
    # A long plot has its scale at both ends.
    tall = step * len(rows) > 500
    top = 4 + 20 * tall
    with canvas(
        WIDTH, step * len(rows) + _AXIS_ROOM + top, left=left, right=18, top=top, bottom=_AXIS_ROOM
    ) as sheet:
        axes, seen = sheet.axes, list(spans)
        _rows(sheet, names)
        for place, (name, marks) in enumerate(rows):
            for order, mark in enumerate(marks):
                y = place + (order - (len(marks) - 1) / 2) * _MARK_GAP / step
                whose = f"{name}, {mark.of}" if mark.of else name
                seen += _mark(sheet, y, mark, f"{whose}: {interval(mark.estimate, spell)}")
            if most > 1 and place:
                axes.axhline(place - 0.5, color=COLOURS["line"], linewidth=1, zorder=1)
            if all(mark.estimate.value is None for mark in marks):
                sheet.write(0.02, place, UNDEFINED, "quiet", transform=axes.get_yaxis_transform())
        if guide is not None:
            seen += _guide(sheet, guide)
        axes.set_xlim(_padded(seen or [0, 1]))
        axes.tick_params(labeltop=tall)
        _scale(axes.xaxis, axis, ticks)
        return sheet.plot(title, [*legend, *([guide.key] if guide else [])], note)


def _mark(sheet: Canvas, y: float, mark: Mark, tip: str) -> list[float]:
    value, low, high = mark.estimate.value, mark.estimate.low, mark.estimate.high
    if value is None:
        return []
    colour, ends = COLOURS[mark.colour], [] if low is None or high is None else [low, high]
    if ends:
        sheet.axes.plot(ends, [y, y], color=colour, linewidth=2.5, alpha=0.6)
    sheet.axes.plot([value], [y], "o", color=colour, markersize=8, gid=sheet.tips([tip]))
    return [value, *ends]


def _guide(sheet: Canvas, guide: Guide) -> list[float]:
    colour = COLOURS[guide.colour]
    if guide.low is not None and guide.high is not None:
        sheet.axes.axvspan(guide.low, guide.high, color=colour, alpha=0.16, linewidth=0)
    if guide.value is not None:
        sheet.axes.axvline(guide.value, color=colour, linewidth=1.5, dashes=(3, 2), zorder=1.5)
    return [x for x in (guide.value, guide.low, guide.high) if x is not None]


def shares(title: str, rows: Mapping[str, Sequence[float]], legend: Sequence[Key], *, axis: str) -> Plot:
    """A bar for each name, split into one share for each key of the legend."""
    names, left = _names(list(rows))
    height = _row_height(len(rows)) * len(rows) + _AXIS_ROOM + 4
    with canvas(WIDTH, height, left=left, right=20, top=4, bottom=_AXIS_ROOM) as sheet:
        for place, (name, parts) in enumerate(rows.items()):
            start = 0.0
            for key, share in zip(legend, parts, strict=True):
                if share > 0:
                    tip = sheet.tips([f"{name}, {key.text}: {share:.1%}"])
                    sheet.axes.barh(place, share, 0.6, start, color=COLOURS[key.colour], gid=tip)
                start += share
        _rows(sheet, names)
        sheet.axes.set_xlim(0, 1)
        _scale(sheet.axes.xaxis, axis, percent_ticks)
        return sheet.plot(title, legend)


@dataclass(frozen=True)
class Point:
    x: float
    y: Estimate
    tip: str
    colour: str = "blue"
    label: str = ""


def points(
    title: str,
    dots: Sequence[Point],
    *,
    x_axis: str,
    y_axis: str,
    x_ticks: Spell = "{:g}".format,
    y_ticks: Spell = "{:g}".format,
    lines: Sequence[Sequence[Point]] = (),
    band: tuple[float, float] | None = None,
    whole: bool = False,
    legend: Sequence[Key] = (),
    note: str = "",
) -> Plot:
    """Dots with upright intervals, some joined by lines. `whole` says that x is a count."""
    xs = [dot.x for dot in dots]
    ys = [y for dot in dots for y in (dot.y.value, dot.y.low, dot.y.high) if y is not None]
    with canvas(WIDTH, 270, left=64, right=22, top=12, bottom=_AXIS_ROOM) as sheet:
        axes = sheet.axes
        if band is not None:
            axes.axhspan(*band, color=COLOURS["blue"], alpha=0.12, linewidth=0)
        for line in lines:
            colour = COLOURS[line[0].colour if len({dot.colour for dot in line}) == 1 else "quiet"]
            axes.plot([d.x for d in line], [d.y.value or 0 for d in line], color=colour, linewidth=1.2)
        for dot in dots:
            _point(sheet, dot, size=8 if len(dots) <= 16 else 5)
        wide = min(xs) > 0 and max(xs) / min(xs) > 20 and not whole
        if wide:
            axes.set_xscale("log")
            axes.minorticks_off()
        axes.set_xlim((min(xs) / 1.6, max(xs) * 1.6) if wide else _padded(xs if whole else [0, *xs], 0.08))
        axes.set_ylim(_padded([0, *ys]))
        _scale(axes.xaxis, x_axis + ", on a log scale" * wide, x_ticks, whole=whole)
        _scale(axes.yaxis, y_axis, y_ticks)
        return sheet.plot(title, legend, note)


def _point(sheet: Canvas, dot: Point, size: float) -> None:
    colour, y = COLOURS[dot.colour], dot.y.value or 0
    if dot.y.low is not None and dot.y.high is not None:
        sheet.axes.plot([dot.x, dot.x], [dot.y.low, dot.y.high], color=colour, linewidth=2.5, alpha=0.6)
    sheet.axes.plot(
        [dot.x], [y], "o", color=colour, markersize=18 if dot.label else size, gid=sheet.tips([dot.tip])
    )
    if dot.label:
        sheet.write(dot.x, y, dot.label, "paper", ha="center", va="center_baseline")


def percent_ticks(share: float) -> str:
    return f"{100 * share:g}%"


def _names(names: Sequence[str]) -> tuple[list[str], float]:
    """The names as they fit, and the margin that they take."""
    short = [fitted(name, _WIDEST_NAME) for name in names]
    return short, max(map(text_width, short)) + 14


def _row_height(rows: int) -> float:
    return 38 if rows <= 4 else 30 if rows <= 12 else 20


def _rows(sheet: Canvas, names: Sequence[str]) -> None:
    sheet.axes.set_ylim(len(names) - 0.5, -0.5)
    sheet.axes.yaxis.set_visible(False)
    for place, name in enumerate(names):
        sheet.write(-0.03, place, name, ha="right", transform=sheet.axes.get_yaxis_transform())


def _padded(values: Sequence[float], share: float = 0.04) -> tuple[float, float]:
    pad = (max(values) - min(values)) * share or 0.5
    return min(values) - pad, max(values) + pad


def _scale(axis: "Axis", label: str, spell: Spell, *, whole: bool = False) -> None:
    from matplotlib.ticker import LogLocator, MaxNLocator

    if axis.get_scale() == "linear":
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=whole))
    else:
        low, high = axis.get_view_interval()
        axis.set_major_locator(LogLocator(subs=(1, 3) if high / low < 1000 else (1,)))
    # Rounding drops the float noise of a tick, and adding 0.0 the sign of a zero.
    axis.set_major_formatter(lambda value, _: spell(round(value, 10) + 0.0))
    axis.set_label_text(label)
    axis.grid(True)
