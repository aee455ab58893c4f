"""The text, tables and charts of `compare`."""

from collections.abc import Iterator

from judgemeter.analysis.compare.cells import MOST_DRAWN, drawn_matrix
from judgemeter.analysis.compare.decision import METRICS, decision_lines
from judgemeter.analysis.compare.scores import NO_KAPPA
from judgemeter.blocks.cells import MOST_ROWS, cell, source_blocks, warning_blocks
from judgemeter.blocks.charts import Chart, Guide, Intervals, LegendKey, Mark, confusion_map, showing_note
from judgemeter.blocks.items import CellLists, cell_lists
from judgemeter.blocks.text import DECISION, Block, Grid, Heading, Paragraph, table
from judgemeter.render.decision import KAPPA_MEANS
from judgemeter.results.compare import AgainstPeople, Change, CompareResult, Comparison
from judgemeter.results.wording import Spell, counted, interval, listed, percent, points, signed

_TONES = {"drift": "stop", "undecided": "caution", "stable": "note", "worse": "stop", "better": "note"}
_COLOURS = {"drift": "red", "undecided": "orange", "stable": "blue"}


def compare_blocks(result: CompareResult, *, page: bool = False) -> Iterator[Block]:
    yield DECISION
    yield from decision_lines(result)
    yield Paragraph(_terms(result), "quiet")
    criteria = [comparison.criterion for comparison in result.comparisons]
    for place, comparison in enumerate(result.comparisons):
        title, old, new = comparison.criterion, comparison.old, comparison.new
        # A page's table of contents shows the titles alone, so they must differ.
        if page and criteria.count(title) > 1:
            title += f": {old}" if old == new else f": {old} to {new}"
        yield Heading(title, f"{new}, new against old" if old == new else f"{new} against {old}", major=True)
        yield from _findings(comparison)
        if page:
            yield Heading("What changed")
        yield from _figures(comparison)
        if page and place < MOST_DRAWN and comparison.n:
            yield from _shifts(comparison)
            yield from _matrix(comparison)
    yield from warning_blocks(result.warnings)
    yield from source_blocks(result.sources)
    weighted = any(comparison.shift.basis == "population" for comparison in result.comparisons)
    yield Heading("Method", key="method")
    starred = " A figure marked * is weighted to the population." if weighted else ""
    yield Paragraph(
        "Brackets are 95% intervals, each on its own; p is Holm-corrected over every shift here, and drift "
        f"needs p below 0.05.{starred}",
        "quiet",
    )


def _terms(result: CompareResult) -> str:
    text = "The shift is the new figure minus the old, and drift is a shift that chance does not explain."
    if any(one.shift_in == "flag_rate" and one.shift.value is not None for one in result.comparisons):
        text += " The flag rate is the share of items that are flagged."
    return text + f" {KAPPA_MEANS}" * any(one.labels for one in result.comparisons)


def _findings(comparison: Comparison) -> Iterator[Block]:
    yield Paragraph(f"{comparison.verdict.capitalize()}. {comparison.reason}", _TONES[comparison.verdict])
    yield Paragraph(_summary(comparison), "note")
    if comparison.against_people is not None:
        people = comparison.against_people
        expected = (comparison.verdict, people.verdict) == ("stable", "undecided")
        yield Paragraph(_people(people), "note" if expected else _TONES[people.verdict])
    if comparison.differences is not None:
        changed = listed(comparison.differences, 6)
        same = "Rubric, prompt, parameters, model and served model are the same."
        yield Paragraph(f"The two differ in {changed}." if changed else same, "note")


def _figures(comparison: Comparison) -> Iterator[Block]:
    in_mean = comparison.shift_in == "mean"
    header = [comparison.by or "", "verdict", "n", "changed", "shift" if in_mean else "shift, points", "p"]
    header += [f"within {comparison.tolerance:g}" if comparison.tolerance else "same", "kappa, old with new"]
    parts = [("(all)" if comparison.strata else "", comparison), *comparison.strata.items()]
    yield table(
        header, [_row(name, change, signed if in_mean else points) for name, change in parts], names=2
    )
    if comparison.baseline_trial not in (None, 1):
        text = "Buckets come from the old rater's first trial and are measured against its second, so"
        yield Paragraph(f"{text} regression to the mean cancels out.", "quiet")


def _summary(comparison: Comparison) -> str:
    noun = "verdict" if comparison.labels else "score"
    text = f"{comparison.changed:,} of {counted(comparison.n, noun)} changed."
    if comparison.shift.value is not None:
        if comparison.shift_in == "mean":
            text += f" The mean moved by {interval(comparison.shift, signed)}."
        else:
            text += f" The flag rate moved by {interval(comparison.shift, points)} points."
    counts = {"old": comparison.only_old, "new": comparison.only_new}
    alone = [f"{count:,} that only the {side} scored" for side, count in counts.items() if count]
    return f"{text} Left out: {listed(alone)}." if alone else text


def _people(people: AgainstPeople) -> str:
    finding = "Too close to say which agrees better with people"
    if people.verdict != "undecided":
        finding = f"The new one agrees {people.verdict} with people"
    name = METRICS[people.metric]
    return (
        f"{finding}: {name} {interval(people.old)} before and {interval(people.new)} now, a change of "
        f"{interval(people.difference, signed)} on {counted(people.difference.n, 'item')}."
    )


def _row(name: str, change: Change, spell: Spell) -> list[str]:
    p_value = (
        "" if change.p_value is None else "<0.001" if change.p_value < 0.001 else f"{change.p_value:.3f}"
    )
    figures = [
        cell(change.shift, spell),
        p_value,
        cell(change.within, percent),
        "" if change.kappa.reason == NO_KAPPA else cell(change.kappa),
    ]
    return [name, change.verdict, f"{change.n:,}", f"{change.changed:,}", *figures]


def _matrix(comparison: Comparison) -> Iterator[Block]:
    if matrix := drawn_matrix(comparison):
        yield Heading("Old against new", "rows are the old labels, and columns the new", style="gallery")
        yield confusion_map(matrix)
        yield Grid([matrix])
        if comparison._cells:
            yield CellLists(list(cell_lists(matrix, comparison._cells)))


def _shifts(comparison: Comparison) -> Iterator[Chart]:
    strata, margin = comparison.strata, comparison.margin
    # If there are too many strata, keep those that drift, and then the largest.
    kept = sorted(strata, key=lambda name: (strata[name].verdict != "drift", -strata[name].n))[:MOST_ROWS]
    changes = [("(all)", comparison), *((name, change) for name, change in strata.items() if name in kept)]
    if all(change.shift.value is None for _, change in changes):
        return
    in_mean = comparison.shift_in == "mean"
    verdicts = {change.verdict for _, change in changes}
    yield Intervals(
        f"Shift by {comparison.by}" if strata and comparison.by else "Shift",
        [(name, [Mark(change.shift, _COLOURS[change.verdict])]) for name, change in changes],
        axis="new minus old, in the mean" if in_mean else "new minus old, in points of the flag rate",
        spell=signed if in_mean else points,
        ticks=lambda shift: f"{shift * (1 if in_mean else 100):+g}" if shift else "0",
        spans=(-1.5 * margin, 1.5 * margin),
        guide=Guide("the margin: a shift too small to matter", 0, -margin, margin, "quiet"),
        legend=[LegendKey(colour, verdict) for verdict, colour in _COLOURS.items() if verdict in verdicts],
        note=showing_note(len(kept), len(strata), "strata"),
        wide=True,
    )
