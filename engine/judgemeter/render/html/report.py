"""A report's page."""

from dataclasses import replace

from judgemeter.render.blocks import Grid, Heading
from judgemeter.render.html import report_plots as plots
from judgemeter.render.html.disputes import dispute_table
from judgemeter.render.html.heat_map import MOST_WRITTEN
from judgemeter.render.html.layout import Page, Section, outline
from judgemeter.render.report import report_blocks
from judgemeter.results.report import CriterionReport, Report

# What the tables of disagreements may take in all, which keeps a page well under 5 MB.
PAGE_BYTES = 3_000_000
NOTEBOOK_BYTES = 200_000
MOST_HEAT_MAPS = 12


def report_page(
    report: Report, *, brief: bool = False, full: bool = False, dispute_bytes: int = PAGE_BYTES
) -> Page:
    # The table of disagreements takes the place of the terminal's lists of examples.
    bare = replace(report, criteria={name: _without_examples(p) for name, p in report.criteria.items()})
    chapters = outline(report_blocks(bare, brief=brief, full=full))
    column = report.method.stratum or "stratum"
    for chapter, part in zip(chapters, report.criteria.values(), strict=False):
        if cards := chapter.find("Card"):
            cards.style = "cards"
        chapter.put_before("Against people", "Raters")
        chapter.illustrate("Raters", plots.scores(part))
        chapter.illustrate("Against people", plots.against_ceiling(part))
        chapter.illustrate("Agreement", plots.between_raters(part, report.method.floor))
        if brief:
            continue
        if confusion := chapter.find("Confusion"):
            as_heat_maps(confusion)
        chapter.illustrate("Consensus", plots.consensus_band(part))
        chapter.illustrate("Stability", plots.spread_over_trials(part))
        chapter.illustrate("Position", plots.flips(part))
        chapter.illustrate(f"By {column}", plots.by_stratum(part, column))
        if table := dispute_table(part, dispute_bytes // len(report.criteria)):
            chapter.sections.append(Section(Heading("Disagreements", "the widest first"), disputes=table))
    return Page("Judge report" if _has_judges(report) else "Agreement report", chapters)


def _has_judges(report: Report) -> bool:
    return any(rater.kind != "human" for part in report.criteria.values() for rater in part.raters.values())


def _without_examples(part: CriterionReport) -> CriterionReport:
    stability = {judge: replace(own, least_stable=()) for judge, own in (part.stability or {}).items()}
    return replace(part, disagreements=None, stability=stability or None)


def as_heat_maps(section: Section) -> None:
    """Draws a section's confusion tables, as far as they are few and small."""
    tables = [table for block in section.blocks if isinstance(block, Grid) for table in block.tables]
    small = [table for table in tables if len(table.rows) <= MOST_WRITTEN]
    section.plots = list(map(plots.confusion, small[:MOST_HEAT_MAPS]))
    section.style = "gallery" if section.plots else "plain"
