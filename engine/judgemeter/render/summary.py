"""Chooses as much of a report as fits in about two screens of a terminal."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import get_args

from judgemeter.blocks.text import Block, Fields, Heading, Paragraph
from judgemeter.render.terminal import fits
from judgemeter.results.criterion import Level
from judgemeter.results.report import Report
from judgemeter.results.wording import listed

# The height is measured at one width, so that every terminal shows the same sections.
_LINES, _WIDTH = 85, 100
_MOST_HEADLINES = 6
# This caution is the same for every criterion, so it is given once and hides no other finding.
_UNCHECKED = "agreement_not_accuracy"
# These sections are offered the room first, in this order. The others follow in reading order.
# "criteria" is the table of verdicts, and "recall" is the second table of "calibration".
_FIRST = ("criteria", "findings", "cards", "calibration", "scores", "recall", "consensus", "raters")


def fitting(
    keys: Iterable[str], asked: Collection[str], blocks: Callable[[Collection[str]], Iterable[Block]]
) -> set[str]:
    """The keys of the sections to show: those `asked` for, and each other one that still has room."""
    every = dict.fromkeys([*_FIRST, *keys])
    heights: dict[str, int] = {}
    if fits(blocks(every), _WIDTH, _LINES, heights):
        return set(every)
    kept = set(asked)
    # A section that was asked for comes on top of the two screens, unless it is among the first anyway.
    extra = kept - set(_FIRST)
    for key in every:
        # Figures are not shown without the findings that say how to read them.
        if key == "cards" and "findings" not in kept:
            break
        if fits(blocks({*kept, key} - extra), _WIDTH, _LINES, heights):
            kept.add(key)
    return kept


def headline_blocks(report: Report) -> Iterator[Block]:
    """Where the findings have no room, the gravest one of each criterion, the gravest criteria first."""
    levels = get_args(Level)
    gravest = {
        name: min(part.findings, key=lambda one: (one.code == _UNCHECKED, levels.index(one.level)))
        for name, part in report.criteria.items()
        if part.findings
    }
    names = sorted(gravest, key=lambda name: levels.index(gravest[name].level))
    if names:
        note = f"of {_MOST_HEADLINES} of the {len(names)} criteria" * (len(names) > _MOST_HEADLINES)
        yield Heading("Main findings", note)
    for name in names[:_MOST_HEADLINES]:
        yield Paragraph(f"{name}: {gravest[name].message}", gravest[name].level)
    unchecked = [
        one for part in report.criteria.values() for one in part.findings or () if one.code == _UNCHECKED
    ]
    if len(unchecked) == len(report.criteria) > 0:
        yield Paragraph(unchecked[0].message, unchecked[0].level)


def pin_blocks(report: Report) -> Iterator[Block]:
    """Where the cards have no room, their line that says `pinned` or `stale` is still shown."""
    judges: dict[str, dict[str, None]] = {}
    for part in report.criteria.values():
        for judge, card in (part.cards or {}).items():
            line = card.lines["Judge"]
            judges.setdefault("not pinned" if line.endswith("not pinned") else line, {})[judge] = None
    if judges:
        yield Heading("Calibration records")
        yield Fields([(listed(list(names), 2), line) for line, names in judges.items()])
