"""A report's page."""

from collections.abc import Iterator
from dataclasses import replace

from judgemeter.render.blocks import Grid, Heading
from judgemeter.render.html import disputes
from judgemeter.render.html import report_plots as plots
from judgemeter.render.html.heat_map import MOST_WRITTEN
from judgemeter.render.html.layout import Page, Section, outline
from judgemeter.render.report.layout import report_blocks
from judgemeter.results.report import CriterionReport, Report

# The tables of disputes get what the plots leave of this, which keeps a page well under 5 MB.
PAGE_BYTES = 3_500_000
NOTEBOOK_BYTES = 600_000
MOST_HEAT_MAPS = 12


def report_page(report: Report, *, brief: bool = False, full: bool = False, size: int = PAGE_BYTES) -> Page:
    # The tables of disputes take the place of the terminal's lists of examples.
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
            _as_heat_maps(confusion)
        chapter.illustrate("Consensus", plots.consensus_band(part))
        chapter.illustrate("Stability", plots.spread_over_trials(part))
        chapter.illustrate("Position", plots.flips(part))
        chapter.illustrate(f"By {column}", plots.by_stratum(part, column))
    drawn = sum(len(plot.svg) for chapter in chapters for s in chapter.sections for plot in s.plots)
    budget = max(size - drawn, size // 10) // max(len(report.criteria), 1)
    for chapter, part in zip(chapters, () if brief else report.criteria.values(), strict=False):
        chapter.sections += _dispute_sections(part, budget)
    return Page("Judge report" if _has_judges(report) else "Agreement report", chapters)


def _dispute_sections(part: CriterionReport, budget: int) -> Iterator[Section]:
    lists = {"Disagreements": disputes.between_raters(part), "Least stable": disputes.between_trials(part)}
    found = {title: kinds for title, each in lists.items() if (kinds := list(each))}
    for title, kinds in found.items():
        table = disputes.dispute_table(kinds, budget // len(found))
        yield Section(Heading(title, "the widest first"), disputes=table)


def _has_judges(report: Report) -> bool:
    return any(rater.kind != "human" for part in report.criteria.values() for rater in part.raters.values())


def _without_examples(part: CriterionReport) -> CriterionReport:
    stability = {judge: replace(own, least_stable=()) for judge, own in (part.stability or {}).items()}
    return replace(part, disagreements=None, stability=stability or None)


def _as_heat_maps(section: Section) -> None:
    """Draws a section's confusion tables, as far as they are few and small."""
    tables = [table for block in section.blocks if isinstance(block, Grid) for table in block.tables]
    small = [table for table in tables if len(table.rows) <= MOST_WRITTEN]
    section.plots = list(map(plots.confusion, small[:MOST_HEAT_MAPS]))
    section.style = "gallery" if section.plots else "plain"
