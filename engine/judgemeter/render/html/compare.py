"""A comparison's page."""

from collections.abc import Iterator

from judgemeter.render.blocks import Grid, Heading, Paragraph
from judgemeter.render.compare import compare_blocks
from judgemeter.render.html.charts import Guide, Mark, intervals
from judgemeter.render.html.layout import Page, Section, outline
from judgemeter.render.html.report import as_heat_maps
from judgemeter.render.html.report_plots import first_of
from judgemeter.render.html.svg import Key, Plot
from judgemeter.render.report_agreement import _matrix
from judgemeter.render.report_rows import MOST_ROWS
from judgemeter.results.compare import CompareResult, Comparison
from judgemeter.results.wording import points, signed

_COLOURS = {"drift": "red", "undecided": "orange", "stable": "blue"}
# Each plot takes a moment to draw. Comparisons past this many keep their figures alone.
MOST_DRAWN = 40


def compare_page(result: CompareResult) -> Page:
    chapters = outline(compare_blocks(result))
    for chapter, comparison in zip(chapters, result.comparisons[:MOST_DRAWN], strict=False):
        lead = chapter.sections[0]
        # The findings stay on top, and the figures move beside their plot.
        cut = next((i for i, block in enumerate(lead.blocks) if not isinstance(block, Paragraph)), 0)
        chapter.sections.insert(1, Section(Heading("Shift"), lead.blocks[cut:], list(_shifts(comparison))))
        del lead.blocks[cut:]
        if comparison.n:
            table = _matrix(comparison.labels, "old", "new", comparison.confusion)
            chapter.sections.append(Section(Heading("Confusion", "rows / columns"), [Grid([table])]))
            as_heat_maps(chapter.sections[-1])
    return Page("Judge comparison", chapters)


def _shifts(comparison: Comparison) -> Iterator[Plot]:
    strata, margin = comparison.strata, comparison.margin
    # Of too many strata, those that drift come first, and then the largest.
    kept = sorted(strata, key=lambda name: (strata[name].verdict != "drift", -strata[name].n))[:MOST_ROWS]
    changes = [("(all)", comparison), *((name, change) for name, change in strata.items() if name in kept)]
    if all(change.shift.value is None for _, change in changes):
        return
    in_mean = comparison.shift_in == "mean"
    verdicts = {change.verdict for _, change in changes}
    yield intervals(
        f"Shift by {comparison.by}" if strata and comparison.by else "Shift",
        [(name, [Mark(change.shift, _COLOURS[change.verdict])]) for name, change in changes],
        axis="new less old, in the mean" if in_mean else "new less old, in points of the flag rate",
        spell=signed if in_mean else points,
        ticks=lambda shift: f"{shift * (1 if in_mean else 100):+g}" if shift else "0",
        spans=(-1.5 * margin, 1.5 * margin),
        guide=Guide("the margin", 0, -margin, margin, "quiet"),
        legend=[Key(colour, verdict) for verdict, colour in _COLOURS.items() if verdict in verdicts],
        note=first_of(len(kept), len(strata), "strata"),
    )
