"""A comparison's page."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from judgemeter.render.blocks import Heading, Paragraph
from judgemeter.render.compare import compare_blocks
from judgemeter.render.html.charts import Guide, Mark, intervals
from judgemeter.render.html.heat_map import MOST_WRITTEN
from judgemeter.render.html.layout import Page, Section, outline
from judgemeter.render.html.report_plots import confusion, first_of
from judgemeter.render.html.svg import Key, Plot
from judgemeter.render.report.agreement import confusion_table
from judgemeter.render.report.rows import MOST_ROWS
from judgemeter.results.compare import CompareResult, Comparison
from judgemeter.results.wording import points, signed

_COLOURS = {"drift": "red", "undecided": "orange", "stable": "blue"}
# Each plot takes a moment to draw. Comparisons past this many keep their figures alone.
MOST_DRAWN = 40


def compare_page(result: CompareResult) -> Page:
    chapters = outline(compare_blocks(result))
    criteria = [comparison.criterion for comparison in result.comparisons]
    for place, (chapter, comparison) in enumerate(zip(chapters, result.comparisons, strict=False)):
        if chapter.heading and criteria.count(comparison.criterion) > 1:
            who = " to ".join(dict.fromkeys([comparison.old, comparison.new]))
            chapter.heading = replace(chapter.heading, text=f"{comparison.criterion}: {who}")
        # The findings stay on top, and the figures move beside their plots.
        blocks = chapter.sections[0].blocks
        findings = list(takewhile(lambda block: isinstance(block, Paragraph), blocks))
        figures = Section(Heading("What changed"), blocks[len(findings) :])
        chapter.sections[:1] = [Section(None, findings), figures]
        if place < MOST_DRAWN and comparison.n:
            figures.plots += _shifts(comparison)
            table = confusion_table(comparison.labels, "old", "new", comparison.confusion)
            if len(table.rows) <= MOST_WRITTEN:
                figures.plots.append(replace(confusion(table), note="Counts of items; the rows are old."))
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
