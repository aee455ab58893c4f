"""Groups blocks into the chapters and sections of a page, and draws the charts among them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from importlib import metadata

from judgemeter.blocks.charts import Chart
from judgemeter.blocks.items import CellLists, ExampleTable, NoteTable
from judgemeter.blocks.text import Block, Heading, Paragraph
from judgemeter.render.html.charts import draw_chart
from judgemeter.render.html.disputes import DisputeTable, dispute_table
from judgemeter.render.html.svg import Plot

# The tables of example items get the bytes that the plots leave, which keeps a page well under 5 MB.
PAGE_BYTES = 3_500_000
NOTEBOOK_BYTES = 600_000
# The keys of sections that describe the whole result, though they follow its last chapter.
_CLOSING = ("policy", "warnings", "sources", "method")
_LEVELS = ("stop", "caution", "note")


@dataclass
class PageSection:
    # The blocks that open a chapter stand under a heading without text.
    heading: Heading
    blocks: list[Block] = field(default_factory=list)
    plots: list[Plot] = field(default_factory=list)
    examples: ExampleTable | NoteTable | CellLists | None = None
    # As much of `examples` as fits in the page.
    disputes: DisputeTable | None = None


@dataclass
class Chapter:
    heading: Heading | None
    sections: list[PageSection] = field(default_factory=list)

    @property
    def headline(self) -> Paragraph | None:
        """The gravest of the findings that the chapter opens with."""
        lead = self.sections[0].blocks if self.sections and not self.sections[0].heading.text else []
        findings = [block for block in lead if isinstance(block, Paragraph) and block.tone in _LEVELS]
        return min(findings, key=lambda finding: _LEVELS.index(finding.tone), default=None)


@dataclass(frozen=True)
class Page:
    title: str
    chapters: Sequence[Chapter]
    written: date = field(default_factory=date.today)
    version: str = field(default_factory=lambda: metadata.version("judgemeter"))

    @property
    def has_overview(self) -> bool:
        """Several chapters get a list of their headlines, unless a decision already sums them up."""
        decided = any(s.heading.key == "decision" for chapter in self.chapters for s in chapter.sections)
        return not decided and sum(bool(c.heading and c.headline) for c in self.chapters) > 1


def make_page(title: str, blocks: Iterable[Block], size: int = PAGE_BYTES) -> Page:
    chapters = _outline(blocks)
    drawn = sum(len(plot.svg) for chapter in chapters for s in chapter.sections for plot in s.plots)
    budget = max(size - drawn, size // 10) // max(sum(bool(chapter.heading) for chapter in chapters), 1)
    for chapter in chapters:
        tables = [(section, section.examples) for section in chapter.sections if section.examples]
        # Notes and cells get a smaller share, as they repeat many of the disputes.
        shares = [3 if isinstance(examples, ExampleTable) else 1 for _, examples in tables]
        for (section, examples), share in zip(tables, shares, strict=True):
            ranked = isinstance(examples, ExampleTable)
            section.disputes = dispute_table(examples.lists, budget * share // sum(shares), ranked=ranked)
    closing: list[PageSection] = []
    while chapters and chapters[-1].sections and chapters[-1].sections[-1].heading.key in _CLOSING:
        closing.insert(0, chapters[-1].sections.pop())
    return Page(title, [*chapters, Chapter(None, closing)] if closing else chapters)


def _outline(blocks: Iterable[Block]) -> list[Chapter]:
    chapters: list[Chapter] = []
    for block in blocks:
        if isinstance(block, Heading) and block.major:
            chapters.append(Chapter(block))
            continue
        if not chapters:
            chapters.append(Chapter(None))
        sections = chapters[-1].sections
        if isinstance(block, Heading) or not sections:
            sections.append(PageSection(block if isinstance(block, Heading) else Heading("")))
        if isinstance(block, Chart):
            sections[-1].plots.append(draw_chart(block))
        elif isinstance(block, ExampleTable | NoteTable | CellLists):
            sections[-1].examples = block
        elif not isinstance(block, Heading):
            sections[-1].blocks.append(block)
    return chapters
