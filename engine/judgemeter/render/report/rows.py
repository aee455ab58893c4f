"""What the report's tables share: how an estimate fills a cell, and which rows a long table keeps."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from judgemeter.errors import excerpt
from judgemeter.render.blocks import Block, Fields, Paragraph
from judgemeter.results.agreement import Disagreements, Disputes, Example
from judgemeter.results.report import CriterionReport
from judgemeter.results.wording import Spell, interval, number
from judgemeter_stats import Estimate

# Up to this many judges each get their own card, matrix and examples.
FEW = 3
MOST_ROWS = 50


def cell(estimate: Estimate | None, spell: Spell = number) -> str:
    if estimate is None:
        return ""
    weighted = estimate.basis == "population" and estimate.value is not None
    return interval(estimate, spell) + "*" * weighted


def plain(value: float | None, spell: Spell = number) -> str:
    return "" if value is None else spell(value)


def reasons(estimates: Iterable[Estimate | None]) -> Iterator[Block]:
    """A footnote that says why some of a table's figures are missing."""
    why = dict.fromkeys(e.reason.rstrip(".") for e in estimates if e is not None and e.reason)
    if why:
        yield Paragraph(f"Undefined or without an interval where {'; or where '.join(why)}.", "quiet")


def best_first(part: CriterionReport, judges: Sequence[str]) -> list[str]:
    """More than a few judges are ranked by their kappa against people; a few keep their order."""
    kappas = {judge: c.kappa.value for judge, c in (part.calibration or {}).items()}
    if len(judges) <= FEW:
        return list(judges)
    return sorted(judges, key=lambda judge: 2 if (kappa := kappas.get(judge)) is None else -kappa)


def featured(part: CriterionReport, judges: Sequence[str], full: bool) -> list[str]:
    """The judges that are shown in detail: all of a few, or the best of many."""
    ranked = best_first(part, judges)
    primaries = [judge for judge in ranked if not part.raters[judge].fallback_for]
    return ranked if full or len(primaries) <= FEW else primaries[:1]


def left_out(count: int, plural: str) -> Iterator[Block]:
    if count > 0:
        yield Paragraph(f"And {count:,} more {plural}: see --full.", "quiet")


def dispute_kinds(found: Disagreements, judges: Sequence[str]) -> list[tuple[str, Disputes]]:
    """The kinds of dispute that occur, each with its title. `judges` are those to set against people."""
    kinds = [
        ("People differ", found.people),
        *((f"{judge} differs from people", (found.judges or {})[judge]) for judge in judges),
        ("Judges differ", found.among_judges),
    ]
    return [(title, disputes) for title, disputes in kinds if disputes is not None and disputes.count]


def raters_by_label(labels: Mapping[str, str]) -> dict[str, list[str]]:
    raters: dict[str, list[str]] = {}
    for rater, label in labels.items():
        raters.setdefault(label, []).append(rater)
    return raters


def example_fields(example: Example, full: bool) -> Fields:
    """An item on a few lines: who said what, then its longest fields, then the reasons given."""
    by_label = raters_by_label(example.labels)
    said = "; ".join(f"{label} ({', '.join(raters)})" for label, raters in by_label.items())
    fields = example.fields or {}
    longest = sorted(fields, key=lambda name: -len(fields[name]))[: None if full else 4]
    texts = [(name, text) for name, text in fields.items() if name in longest]
    texts += [(f"{rater} says", text) for rater, text in (example.rationales or {}).items()]
    if sum(len(caption) + len(text) for caption, text in texts) <= 30:
        return Fields([(example.item_id, "; ".join([said, *(f"{name}: {text}" for name, text in texts)]))])
    lines = [(caption, text if full else excerpt(text, 160)) for caption, text in texts]
    return Fields([("labels", said), *lines], example.item_id)


def examples(shown: Sequence[Example], full: bool) -> Iterator[Block]:
    """Examples without text share one list."""
    blocks = [example_fields(example, full) for example in shown]
    if any(block.title for block in blocks):
        yield from blocks
    elif blocks:
        yield Fields([line for block in blocks for line in block.lines])
