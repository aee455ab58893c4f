"""A comparison as blocks."""

from collections.abc import Iterator

from judgemeter.render.blocks import Block, Heading, Paragraph, table
from judgemeter.render.report.layout import warning_blocks
from judgemeter.render.report.rows import cell
from judgemeter.results.compare import AgainstPeople, Change, CompareResult, Comparison
from judgemeter.results.wording import Spell, counted, interval, listed, percent, points, signed

_TONES = {"drift": "stop", "undecided": "caution", "stable": "note", "worse": "stop", "better": "note"}


def compare_blocks(result: CompareResult) -> Iterator[Block]:
    for comparison in result.comparisons:
        yield from comparison_blocks(comparison)
    yield from warning_blocks(result.warnings)
    weighted = any(comparison.shift.basis == "population" for comparison in result.comparisons)
    yield Heading("Method")
    starred = " A figure marked * is weighted to the population." if weighted else ""
    yield Paragraph(
        "Shift is new less old. Brackets are 95% intervals, each on its own; p is Holm-corrected over every "
        f"shift here, and drift needs p below 0.05.{starred}",
        "quiet",
    )


def comparison_blocks(comparison: Comparison) -> Iterator[Block]:
    old, new = comparison.old, comparison.new
    yield Heading(
        comparison.criterion, f"{new}, new against old" if old == new else f"{new} against {old}", major=True
    )
    yield Paragraph(f"{comparison.verdict.capitalize()}. {comparison.reason}", _TONES[comparison.verdict])
    yield Paragraph(_summary(comparison), "note")
    if comparison.against_people is not None:
        people = comparison.against_people
        yield Paragraph(_people(people), _TONES[people.verdict])
    if comparison.differences is not None:
        changed = listed(comparison.differences, 6)
        same = "Rubric, prompt, parameters, model and served model are the same."
        yield Paragraph(f"The two differ in {changed}." if changed else same, "note")
    in_mean = comparison.shift_in == "mean"
    header = [comparison.by or "", "verdict", "n", "changed", "shift" if in_mean else "shift, points", "p"]
    header += [f"within {comparison.tolerance:g}" if comparison.tolerance else "same", "kappa"]
    parts = [("(all)" if comparison.strata else "", comparison), *comparison.strata.items()]
    yield table(
        header, [_row(name, change, signed if in_mean else points) for name, change in parts], names=2
    )
    if comparison.baseline_trial == 2:
        text = "Buckets come from the old rater's first trial and are measured against its second, so"
        yield Paragraph(f"{text} regression to the mean cancels out.", "quiet")


def _summary(comparison: Comparison) -> str:
    text = f"{comparison.changed:,} of {counted(comparison.n, 'verdict')} changed."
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
    return (
        f"{finding}: kappa {interval(people.old)} before and {interval(people.new)} now, a paired change of "
        f"{interval(people.difference, signed)} on {counted(people.difference.n, 'item')}."
    )


def _row(name: str, change: Change, spell: Spell) -> list[str]:
    p_value = (
        "" if change.p_value is None else "<0.001" if change.p_value < 0.001 else f"{change.p_value:.3f}"
    )
    figures = [cell(change.shift, spell), p_value, cell(change.within, percent), cell(change.kappa)]
    return [name, change.verdict, f"{change.n:,}", f"{change.changed:,}", *figures]
