"""Draws each kind of chart with matplotlib."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from judgemeter.blocks.charts import (
    Chart,
    Curve,
    Guide,
    HeatMap,
    Histograms,
    Intervals,
    Mark,
    NamedScatter,
    Point,
    Scatter,
    Shares,
    percent_ticks,
)
from judgemeter.render.html.heat_map import heat_map
from judgemeter.render.html.svg import COLOURS, Canvas, Plot, canvas, fitted, text_width
from judgemeter.results.wording import UNDEFINED, Spell, counted, interval

if TYPE_CHECKING:
    from matplotlib.axis import Axis

# Narrow enough that the text can still be read on a phone.
WIDTH = 420
# Beside intervals, longer names would push the dots off a phone's screen.
_WIDEST_NAME, _WIDER_NAME, _WIDEST_WHOLE_NAME = 175, 250, 340
_NAME_HEIGHT, _LEADER_ROOM = 17, 60
_AXIS_ROOM = 44
_MARK_GAP = 11


def draw_chart(chart: Chart) -> Plot:
    match chart:
        case Intervals():
            return _intervals(chart)
        case Shares():
            return _shares(chart)
        case Scatter():
            return _scatter(chart)
        case NamedScatter():
            return _named_scatter(chart)
        case Histograms():
            return _histograms(chart)
        case Curve():
            return _curve(chart)
        case HeatMap():
            return heat_map(chart)
    raise TypeError(f"No function draws a {type(chart).__name__}.")


def _intervals(chart: Intervals) -> Plot:
    rows, guide = chart.rows, chart.guide
    most = max(len(marks) for _, marks in rows)
    step = _row_height(len(rows)) if most == 1 else 22 + _MARK_GAP * most
    names, left = _names([name for name, _ in rows], _WIDER_NAME if chart.wide else _WIDEST_NAME)
    width = max(WIDTH, left + 240) if chart.wide else WIDTH
    # A long plot has its scale at both ends.
    tall = step * len(rows) > 500
    top = 4 + 20 * tall
    with canvas(
        width, step * len(rows) + _AXIS_ROOM + top, left=left, right=18, top=top, bottom=_AXIS_ROOM
    ) as sheet:
        axes, seen = sheet.axes, list(chart.spans)
        _rows(sheet, names)
        for place, (name, marks) in enumerate(rows):
            for order, mark in enumerate(marks):
                y = place + (order - (len(marks) - 1) / 2) * _MARK_GAP / step
                whose = f"{name}, {mark.of}" if mark.of else name
                seen += _mark(sheet, y, mark, f"{whose}: {interval(mark.estimate, chart.spell)}")
            if most > 1 and place:
                axes.axhline(place - 0.5, color=COLOURS["line"], linewidth=1, zorder=1)
            if all(mark.estimate.value is None for mark in marks):
                sheet.write(0.02, place, UNDEFINED, "quiet", transform=axes.get_yaxis_transform())
        if guide is not None:
            seen += _guide(sheet, guide)
        axes.set_xlim(_padded(seen or [0, 1]))
        axes.tick_params(labeltop=tall)
        _scale(axes.xaxis, chart.axis, chart.ticks)
        return sheet.plot(chart.title, [*chart.legend, *([guide.key] if guide else [])], chart.note)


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


def _shares(chart: Shares) -> Plot:
    names, left = _names(list(chart.rows))
    height = _row_height(len(chart.rows)) * len(chart.rows) + _AXIS_ROOM + 4
    with canvas(WIDTH, height, left=left, right=20, top=4, bottom=_AXIS_ROOM) as sheet:
        for place, (name, parts) in enumerate(chart.rows.items()):
            start = 0.0
            for key, share in zip(chart.legend, parts, strict=True):
                if share > 0:
                    tip = sheet.tips([f"{name}, {key.text}: {share:.1%}"])
                    sheet.axes.barh(place, share, 0.6, start, color=COLOURS[key.colour], gid=tip)
                start += share
        _rows(sheet, names)
        sheet.axes.set_xlim(0, 1)
        _scale(sheet.axes.xaxis, chart.axis, percent_ticks)
        return sheet.plot(chart.title, chart.legend, chart.note)


def _scatter(chart: Scatter) -> Plot:
    dots, whole = chart.dots, chart.whole
    xs = [dot.x for dot in dots]
    ys = [y for dot in dots for y in (dot.y.value, dot.y.low, dot.y.high) if y is not None]
    with canvas(WIDTH, 270, left=64, right=22, top=12, bottom=_AXIS_ROOM) as sheet:
        axes = sheet.axes
        if chart.band is not None:
            axes.axhspan(*chart.band, color=COLOURS["blue"], alpha=0.12, linewidth=0)
        for line in chart.lines:
            colour = COLOURS[line[0].colour if len({dot.colour for dot in line}) == 1 else "quiet"]
            axes.plot([d.x for d in line], [d.y.value or 0 for d in line], color=colour, linewidth=1.2)
        for dot in dots:
            _point(sheet, dot, size=8 if len(dots) <= 16 else 5)
        _x_scale(sheet, xs, chart.x_axis, chart.x_ticks, whole=whole)
        axes.set_ylim(_padded([0, *ys]))
        _scale(axes.yaxis, chart.y_axis, chart.y_ticks)
        return sheet.plot(chart.title, chart.legend, chart.note)


def _named_scatter(chart: NamedScatter) -> Plot:
    """The names are in the order of the dots' heights, and a line leads from each dot to its name."""
    dots = sorted(chart.dots, key=lambda dot: -(dot.y.value or 0))
    names, room = _names([dot.label for dot in dots], _WIDEST_WHOLE_NAME)
    width, height = (300 if len(dots) <= 12 else 460), max(240, _NAME_HEIGHT * len(dots))
    bottom, top = _padded([y for d in dots for y in (d.y.value, d.y.low, d.y.high) if y is not None])
    heights = [((dot.y.value or 0) - bottom) / (top - bottom) for dot in dots]
    right = room + _LEADER_ROOM
    with canvas(
        64 + width + right, height + 12 + _AXIS_ROOM, left=64, right=right, top=12, bottom=_AXIS_ROOM
    ) as sheet:
        axes = sheet.axes
        _x_scale(sheet, [dot.x for dot in dots], chart.x_axis, chart.x_ticks)
        axes.set_ylim(bottom, top)
        _scale(axes.yaxis, chart.y_axis, "{:g}".format)
        across = axes.transData + axes.transAxes.inverted()
        end = 1 + _LEADER_ROOM / width
        for dot, name, y, row in zip(
            dots, names, heights, _apart(heights, _NAME_HEIGHT / height), strict=True
        ):
            x, colour = across.transform((dot.x, dot.y.value or 0))[0], COLOURS[dot.colour]
            leader = ([x, 1, end - 4 / width], [y, y, row])
            axes.plot(*leader, color=colour, linewidth=0.6, alpha=0.6, transform=axes.transAxes)
            if dot.y.low is not None and dot.y.high is not None:
                axes.plot([dot.x] * 2, [dot.y.low, dot.y.high], color=colour, linewidth=2.5, alpha=0.25)
            sheet.write(end, row, name, dot.colour, transform=axes.transAxes)
        if len(line := chart.line) > 1:
            axes.plot(
                [d.x for d in line], [d.y.value or 0 for d in line], color=COLOURS["quiet"], linewidth=1.2
            )
        for dot in chart.dots:
            tip = sheet.tips([dot.tip])
            axes.plot([dot.x], [dot.y.value or 0], "o", color=COLOURS[dot.colour], markersize=8, gid=tip)
        return sheet.plot(chart.title, chart.legend, chart.note)


def _apart(falling: Sequence[float], gap: float) -> list[float]:
    """Heights from 0 to 1, moved as needed to be `gap` apart."""
    rows, ceiling = [], 1 - gap / 2
    for place, wanted in enumerate(falling):
        rows.append(max(min(wanted, ceiling), gap * (len(falling) - place - 0.5)))
        ceiling = rows[-1] - gap
    return rows


def _x_scale(sheet: Canvas, xs: Sequence[float], label: str, spell: Spell, *, whole: bool = False) -> None:
    axes, wide = sheet.axes, min(xs) > 0 and max(xs) / min(xs) > 20 and not whole
    if wide:
        axes.set_xscale("log")
        axes.minorticks_off()
    axes.set_xlim((min(xs) / 1.6, max(xs) * 1.6) if wide else _padded(xs if whole else [0, *xs], 0.08))
    _scale(axes.xaxis, label + ", on a log scale" * wide, spell, whole=whole)


def _histograms(chart: Histograms) -> Plot:
    totals = [f"n = {sum(counts):,}" for counts in chart.rows.values()]
    names, left = _names(list(chart.rows))
    left, step = max(left, _names(totals)[1]), max(44, 220 / len(names))
    with canvas(
        WIDTH, step * len(names) + _AXIS_ROOM + 6, left=left, right=18, top=6, bottom=_AXIS_ROOM
    ) as sheet:
        axes = sheet.axes
        _rows(sheet, names)
        for place, (name, counts) in enumerate(chart.rows.items()):
            base, beside = place + 0.5, axes.get_yaxis_transform()
            sheet.write(-0.03, place + 14 / step, totals[place], "quiet", ha="right", transform=beside)
            axes.axhline(base, color=COLOURS["line"], linewidth=1, zorder=1)
            for (start, end), count in zip(pairwise(chart.edges), counts, strict=True):
                if count:
                    tip = sheet.tips([f"{name}, {start:.3g} to {end:.3g}: {counted(count, 'item')}"])
                    height = -max(0.85 * count / max(counts), 1.5 / step)
                    axes.bar(
                        (start + end) / 2, height, 0.9 * (end - start), base, color=COLOURS["blue"], gid=tip
                    )
        for mark in chart.marks:
            _guide(sheet, Guide("", mark, colour="orange"))
        axes.set_xlim(_padded([*chart.edges, *chart.marks], 0.02))
        _scale(axes.xaxis, chart.axis, "{:g}".format)
        return sheet.plot(chart.title, chart.legend, chart.note)


def _curve(chart: Curve) -> Plot:
    with canvas(WIDTH, 270, left=64, right=22, top=12, bottom=_AXIS_ROOM) as sheet:
        axes = sheet.axes
        axes.plot(*zip(*chart.line, strict=True), color=COLOURS["blue"], linewidth=1.8)
        for dot in chart.dots:
            _point(sheet, dot, size=8)
        axes.set(xlim=_padded([0, 1]), ylim=_padded([0, 1]))
        _scale(axes.xaxis, chart.x_axis, percent_ticks)
        _scale(axes.yaxis, chart.y_axis, percent_ticks)
        return sheet.plot(chart.title, chart.legend, chart.note)


def _point(sheet: Canvas, dot: Point, size: float) -> None:
    colour, y = COLOURS[dot.colour], dot.y.value or 0
    if dot.y.low is not None and dot.y.high is not None:
        sheet.axes.plot([dot.x, dot.x], [dot.y.low, dot.y.high], color=colour, linewidth=2.5, alpha=0.6)
    sheet.axes.plot([dot.x], [y], "o", color=colour, markersize=size, gid=sheet.tips([dot.tip]))


def _names(names: Sequence[str], widest: float = _WIDEST_NAME) -> tuple[list[str], float]:
    """The names shortened to fit, and the width of the margin that they need."""
    short = fitted(names, widest)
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

    def written(value: float, _: object = None) -> str:
        # Rounding drops the float noise of a tick, and adding 0.0 the sign of a zero.
        return spell(round(value, 10) + 0.0)

    (low, high), box, across = axis.get_view_interval(), axis.axes.bbox, axis is axis.axes.xaxis
    if axis.get_scale() == "linear":
        # Long labels get fewer ticks, so that they do not run into each other.
        for most in range(6, 1, -1):
            axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10], integer=whole))
            ticks = axis.get_majorticklocs()
            room = box.width * (ticks[1] - ticks[0]) / (high - low)
            if not across or max(text_width(written(tick)) for tick in ticks) + 4 <= room:
                break
    else:
        axis.set_major_locator(LogLocator(subs=(1, 3) if high / low < 100 else (1,), numticks=5))
    axis.set_major_formatter(written)
    axis.set_label_text(label)
    if across:
        # A label that is longer than its axis moves left, into the margin of the names.
        axis.label.set_x(min(0.5, (box.width + 16 - text_width(label) / 2) / box.width))
    axis.grid(True)
