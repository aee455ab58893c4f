"""The text, tables and charts of `rank`."""

from collections.abc import Iterator

from judgemeter.analysis.rank.decision import measure, spelling
from judgemeter.blocks.cells import MOST_ROWS, cell, plain, source_blocks, warning_blocks
from judgemeter.blocks.charts import Chart, Intervals, LegendKey, Mark, percent_ticks, showing_note
from judgemeter.blocks.text import DECISION, Block, Heading, Paragraph, table
from judgemeter.results.rank import CriterionRanking, RankedSystem, RankResult
from judgemeter.results.wording import listed

# With more systems than this, the table of differences has only neighbours in the order.
_ALL_PAIRS = 5
_EVIDENCE = {"corrected": "corrected by people", "people": "by people", "judges": "by judges alone"}
_UNCHECKED = "Have people label a sample of each system (`judgemeter sample`, then `label`), and rank again."


def rank_blocks(result: RankResult, *, page: bool = False) -> Iterator[Block]:
    yield DECISION
    for name, part in result.criteria.items():
        measured = all(system.estimate.value is not None for system in part.systems.values())
        decided = measured and part.evidence != "judges" and next(iter(part.systems.values())).rank == (1, 1)
        tone, badge = ("use", "Winner") if decided else ("not_known", "Not known")
        if len(part.systems) == 1:
            tone, badge = "note", "One system"
        step = _UNCHECKED * (part.evidence == "judges")
        yield Paragraph(f"{name}: " * (len(result.criteria) > 1) + part.message, tone, badge, step)
    yield Paragraph(_terms(result), "quiet")
    for name, part in result.criteria.items():
        yield Heading(name, measure(name, part), major=True)
        if page:
            yield Heading("Systems")
            yield _chart(name, part)
        yield _systems(part)
        yield from _differences(part)
    yield from warning_blocks(result.warnings)
    yield from source_blocks(result.sources)
    yield Heading("Method", key="method")
    yield Paragraph(_method(result), "quiet")


def _terms(result: RankResult) -> str:
    parts = result.criteria.values()
    figures = {part.figure for part in parts}
    return " ".join(
        [
            *["The pass rate is the share of items that are not flagged."] * ("pass_rate" in figures),
            *["A system that is stronger by 1 wins about 73% of the time."] * ("strength" in figures),
            *["A judge can favour one system, so its figures are corrected with people's labels."]
            * any(part.evidence == "corrected" for part in parts),
            "Brackets are 95% intervals: the range in which the true figure is likely to lie.",
        ]
    )


def _ranks(system: RankedSystem) -> str:
    best, worst = system.rank
    return f"{best}" if best == worst else f"{best} to {worst}"


def _systems(part: CriterionRanking) -> Block:
    spell, both = spelling(part), part.evidence != "judges"
    rows = [
        [
            name,
            _ranks(own),
            cell(own.estimate, spell),
            cell(own.judges_alone, spell) if both and own.judges_alone.value is not None else "",
            f"{own.labelled:,}" if both else "",
        ]
        for name, own in part.systems.items()
    ]
    return table(["system", "rank", _EVIDENCE[part.evidence], "judges alone", "labelled"], rows, names=2)


def _differences(part: CriterionRanking) -> Iterator[Block]:
    places, spell = {name: place for place, name in enumerate(part.systems)}, spelling(part, gaps=True)
    every = len(places) <= _ALL_PAIRS
    rows = [
        [
            pair.a,
            pair.b,
            pair.verdict,
            cell(pair.estimate, spell),
            plain(pair.judges_alone.value, spell) * (part.evidence != "judges"),
            *(f"{more:,}" if more else "" for more in (pair.more_labels, pair.more_items)),
        ]
        for pair in part.differences
        if every or places[pair.b] == places[pair.a] + 1
    ]
    if rows:
        yield Heading("Differences", "" if every else "of neighbours; --json has every pair")
        gap = "difference" + ", points" * (part.figure == "pass_rate")
        header = ["system", "against", "it is", gap, "judges alone", "more labels", "more items"]
        yield table(header, rows, names=3)
        if any(more for row in rows for more in row[-2:]):
            yield Paragraph("More labels and more items are about what would decide a pair.", "quiet")


def _chart(criterion: str, part: CriterionRanking) -> Chart:
    keys = [LegendKey("orange" if part.evidence == "judges" else "blue", _EVIDENCE[part.evidence])]
    if part.evidence != "judges" and any(own.judges_alone.value is not None for own in part.systems.values()):
        keys.append(LegendKey("orange", _EVIDENCE["judges"]))
    rows = [
        (
            f"[{_ranks(own).replace(' to ', '-')}] {name}",
            [
                Mark(e, key.colour, key.text)
                for e, key in zip((own.estimate, own.judges_alone), keys, strict=False)
            ],
        )
        for name, own in list(part.systems.items())[:MOST_ROWS]
    ]
    return Intervals(
        "Systems, with the ranks that each may have",
        rows,
        axis=measure(criterion, part),
        spell=spelling(part),
        ticks=percent_ticks if part.figure == "pass_rate" else "{:g}".format,
        spans=(),
        legend=keys,
        wide=True,
        note=showing_note(len(rows), len(part.systems), "systems"),
    )


def _method(result: RankResult) -> str:
    parts = result.criteria.values()
    text = (
        "Each interval holds on its own. Ranks and verdicts hold at 95% all together, so with three or more "
        "systems a pair can be undecided though its own interval excludes 0."
    )
    if judges := [*{judge: 0 for part in parts if part.evidence == "corrected" for judge in part.judges}]:
        text += (
            f" Corrected figures use {listed(judges)} on every item, and people's labels to remove the bias "
            "for each system."
        )
    weighted = any(own.estimate.basis == "population" for part in parts for own in part.systems.values())
    return text + " A figure marked * is weighted to the population." * weighted
