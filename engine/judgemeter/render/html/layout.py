"""A page's outline: the blocks that a terminal shows, grouped under their headings, with plots beside."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from judgemeter.render.blocks import Block, Heading, Paragraph
from judgemeter.render.html.disputes import DisputeTable
from judgemeter.render.html.svg import Plot


@dataclass
class Section:
    """`cards` sets titled fields side by side; `gallery` shows the plots, with the blocks folded away."""

    heading: Heading | None
    blocks: list[Block] = field(default_factory=list)
    plots: list[Plot] = field(default_factory=list)
    style: Literal["plain", "cards", "gallery"] = "plain"
    disputes: DisputeTable | None = None


@dataclass
class Chapter:
    heading: Heading | None
    sections: list[Section] = field(default_factory=list)

    @property
    def headline(self) -> Paragraph | None:
        """The paragraph that the chapter opens with."""
        lead = self.sections[0].blocks if self.sections and self.sections[0].heading is None else []
        return lead[0] if lead and isinstance(lead[0], Paragraph) else None

    def find(self, title: str) -> Section | None:
        return next((s for s in self.sections if s.heading and s.heading.text == title), None)

    def put_before(self, title: str, other: str) -> None:
        if (section := self.find(title)) and (later := self.find(other)):
            self.sections.remove(section)
            self.sections.insert(self.sections.index(later), section)

    def illustrate(self, title: str, plots: Iterable[Plot]) -> None:
        """Puts plots in the section of that title, which is added where the blocks had none."""
        if drawn := list(plots):
            section = self.find(title)
            if section is None:
                self.sections.append(section := Section(Heading(title)))
            section.plots += drawn


@dataclass(frozen=True)
class Page:
    title: str
    chapters: Sequence[Chapter]


def outline(blocks: Iterable[Block]) -> list[Chapter]:
    """A major heading opens a chapter, and any other a section."""
    chapters: list[Chapter] = []
    for block in blocks:
        if isinstance(block, Heading) and block.major:
            chapters.append(Chapter(block))
            continue
        if not chapters:
            chapters.append(Chapter(None))
        sections = chapters[-1].sections
        if isinstance(block, Heading):
            sections.append(Section(block))
        elif sections:
            sections[-1].blocks.append(block)
        else:
            sections.append(Section(None, [block]))
    return _closing_apart(chapters)


# These speak of the whole result, though they follow its last chapter.
_CLOSING = ("Policy", "Quotes", "Warnings", "Method")


def _closing_apart(chapters: list[Chapter]) -> list[Chapter]:
    closing: list[Section] = []
    sections = chapters[-1].sections if chapters else []
    while sections and (heading := sections[-1].heading) and heading.text in _CLOSING:
        closing.insert(0, sections.pop())
    return [*chapters, Chapter(None, closing)] if closing else chapters
