"""A matplotlib figure as inline SVG that has no ids, no styles and no colours of its own.

Each colour becomes a class, which the page's style sheet fills in for light, dark and print.
"""

import io
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import takewhile
from typing import TYPE_CHECKING, Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from rich.cells import cell_len

from judgemeter.blocks.charts import SERIES, LegendKey
from judgemeter.render.console import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FONT_SIZE = 12
_WIDE_LETTERS = frozenset("MWmw@…ЖШЩЮжшщю")
# How much of what two names share is kept beside the part in which they differ.
_CONTEXT = 4

# Matplotlib draws in placeholder colours, which are then replaced by a class for each role.
_ROLES = ("ink", "quiet", "line", "paper", "green", "red", *SERIES)
COLOURS = {role: f"#0101{place:02x}" for place, role in enumerate(_ROLES)}
_ROLE_OF = {colour: role for role, colour in COLOURS.items()}

_SETTINGS = {
    "svg.fonttype": "none",
    "font.size": FONT_SIZE,
    "text.parse_math": False,
    "text.color": COLOURS["ink"],
    "axes.labelcolor": COLOURS["quiet"],
    "axes.axisbelow": True,
    "grid.color": COLOURS["line"],
    "grid.linewidth": 1,
    "lines.markeredgewidth": 0,
    "lines.solid_capstyle": "round",
    **{f"axes.spines.{side}": False for side in ("left", "right", "top", "bottom")},
    **{f"{axis}tick.labelcolor": COLOURS["quiet"] for axis in "xy"},
    "xtick.bottom": False,
    "ytick.left": False,
}
# Matplotlib's settings belong to the whole process, so one plot is drawn at a time.
_DRAWING = threading.Lock()
_KEPT_STYLES = re.compile(r"(fill|stroke)(-opacity|-width|-dasharray|-linecap)?|opacity|text-anchor")
_LONG_DECIMAL = re.compile(r"(\.\d\d)\d+")
_STAND_IN = re.compile(r"text(\d+)")


@dataclass(frozen=True)
class Plot:
    """`svg` is markup; the rest is raw text."""

    title: str
    svg: str
    width: int
    legend: Sequence[LegendKey] = ()
    note: str = ""


def text_width(text: str) -> float:
    """An estimate that leaves room for wide fonts, since the reader's browser chooses the font."""
    extra = 0.2 * sum(map(str.isupper, text)) + 0.5 * sum(map(_WIDE_LETTERS.__contains__, text))
    return (cell_len(text) + extra) * FONT_SIZE * 0.6


def fitted(names: Sequence[str], width: float) -> list[str]:
    """The names cut to `width`. Those that would then look alike show the part in which they differ."""
    short = {name: _cut(name, width) for name in names}
    alike: dict[str, list[str]] = {}
    for name, shown in short.items():
        alike.setdefault(shown, []).append(name)
    for group in (group for group in alike.values() if len(group) > 1):
        start, end = _spare_letters(group), _spare_letters([name[::-1] for name in group])
        for name in group:
            short[name] = _cut("…" * bool(start) + name[start : len(name) - end] + "…" * bool(end), width)
    return [short[name] for name in names]


def _spare_letters(names: Sequence[str]) -> int:
    """How many letters can be dropped from the start, because all the names share them."""
    shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))
    return max(len(list(shared)) - _CONTEXT, 0)


def _cut(text: str, width: float) -> str:
    """`text` on one line. If it is too wide its middle is cut, as names tend to differ at their ends."""
    line = short = " ".join(printable(text).split())
    keep = min(len(line), int(width))
    while text_width(short) > width and keep > 2:
        keep -= 1
        short = f"{line[: (keep + 1) // 2]}…{line[-(keep // 2) :]}"
    return short


class Canvas:
    """One pair of axes, measured in CSS pixels. Users' text goes through `write`, never to matplotlib."""

    def __init__(self, axes: "Axes") -> None:
        self.axes = axes
        self._texts: list[str] = []
        self._tips: list[Sequence[str]] = []

    def write(self, x: float, y: float, text: str, colour: str = "ink", **placing: Any) -> None:
        """Matplotlib lays out only a placeholder, so no text is read as mathtext or lacks a glyph."""
        placing.setdefault("va", "center")
        self.axes.text(x, y, f"text{len(self._texts)}", color=COLOURS[colour], **placing)
        self._texts.append(text)

    def tips(self, texts: Sequence[str]) -> str:
        """The `gid` for an artist whose shapes, in order, show these texts under the pointer."""
        self._tips.append(texts)
        return f"tips{len(self._tips) - 1}"

    def plot(self, title: str, legend: Sequence[LegendKey] = (), note: str = "") -> Plot:
        from matplotlib.backends.backend_svg import FigureCanvasSVG
        from matplotlib.figure import Figure

        figure, drawn = self.axes.figure, io.BytesIO()
        assert isinstance(figure, Figure)
        for artist in self.axes.get_children():
            artist.set_clip_on(False)
        FigureCanvasSVG(figure).print_svg(drawn)  # type: ignore[no-untyped-call]
        source = ElementTree.fromstring(drawn.getvalue())
        width, height = (f"{size:.0f}" for size in figure.bbox.size)
        svg = Element("svg", viewBox=f"0 0 {width} {height}", width=width, height=height, role="img")
        ElementTree.SubElement(svg, "title").text = printable(title)
        markers = {f"#{node.get('id')}": node.get("d", "") for node in source.iterfind(".//{*}defs/{*}path")}
        svg.extend(self._shapes(source, markers))
        return Plot(title, ElementTree.tostring(svg, encoding="unicode"), int(width), legend, note)

    def _shapes(self, group: Element, markers: dict[str, str]) -> Iterator[Element]:
        for node in group:
            match node.tag.rpartition("}")[2]:
                case "g":
                    shapes = list(self._shapes(node, markers))
                    if (name := node.get("id", "")).startswith("tips"):
                        for shape, tip in zip(shapes, self._tips[int(name[4:])], strict=True):
                            ElementTree.SubElement(shape, "title").text = printable(tip)
                    yield from shapes
                case "path":
                    yield _shape("path", node, d=node.get("d", ""))
                case "use":
                    marker = markers[node.attrib["{http://www.w3.org/1999/xlink}href"]]
                    place = f"translate({node.get('x', 0)} {node.get('y', 0)})"
                    yield _shape("path", node, d=marker, transform=place)
                case "text":
                    text = _shape("text", node, **{k: v for k, v in node.items() if k != "style"})
                    own = _STAND_IN.fullmatch(node.text or "")
                    text.text = printable(self._texts[int(own[1])]) if own else node.text
                    yield text


def _shape(tag: str, source: Element, **geometry: str) -> Element:
    shape = Element(tag, {k: _LONG_DECIMAL.sub(r"\1", " ".join(v.split())) for k, v in geometry.items()})
    if shape.get("transform", "").startswith(("rotate(-0 ", "rotate(0 ")):
        del shape.attrib["transform"]
    classes = []
    for rule in source.get("style", "").split(";"):
        name, _, value = (part.strip() for part in rule.partition(":"))
        if value in _ROLE_OF:
            classes.append(f"{name}-{_ROLE_OF[value]}")
        elif _KEPT_STYLES.fullmatch(name):
            shape.set(name, _LONG_DECIMAL.sub(r"\1", value))
    shape.set("class", " ".join(classes))
    return shape


@contextmanager
def canvas(
    width: float, height: float, *, left: float, right: float, top: float, bottom: float
) -> Iterator[Canvas]:
    """Axes inside fixed margins. The caller's own matplotlib settings are neither used nor changed."""
    from matplotlib import style
    from matplotlib.figure import Figure

    with _DRAWING, style.context(["default", _SETTINGS]):
        figure = Figure((width / 72, height / 72), dpi=72, frameon=False)
        box = (left / width, bottom / height, 1 - (left + right) / width, 1 - (top + bottom) / height)
        axes = figure.add_axes(box)
        axes.patch.set_visible(False)
        yield Canvas(axes)
