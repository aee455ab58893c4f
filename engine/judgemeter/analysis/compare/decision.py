"""Puts a comparison into words: for each pair of raters, what changed and what to do next."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from judgemeter.blocks.text import Paragraph
from judgemeter.results.compare import CompareResult, Comparison
from judgemeter.results.decision import Verdict
from judgemeter.results.wording import counted, figure, listed, number

METRICS = {"auc": "AUC", "spearman": "Spearman", None: "kappa"}


class _Outcome(NamedTuple):
    verdict: Verdict
    badge: str
    headline: str
    next_step: str


# The worst first. `{old}` is the old rater.
_OUTCOMES = {
    "worse": _Outcome("do_not_use", "Worse", "worse than {old}", "Keep {old}."),
    "drift": _Outcome(
        "do_not_use",
        "Drift",
        "it grades differently from {old}",
        "Do not mix their results. Check against people's labels which one is right.",
    ),
    "two_systems": _Outcome(
        "not_known",
        "Not known",
        "not known, because the items changed",
        "To compare two systems, use `judgemeter rank`. To test the judge, give it the old items again.",
    ),
    "unmeasured": _Outcome(
        "not_known",
        "Not known",
        "it cannot be compared with {old}",
        "Have both judge the same items, and give the labels an order (--ordered) or a flag (--flag).",
    ),
    "undecided": _Outcome(
        "not_known",
        "Not known",
        "not known yet whether it grades like {old}",
        "Compare them on more items, or give the largest shift that does not matter with --margin.",
    ),
    "better": _Outcome(
        "use", "Better", "better than {old}", "Use it, and do not mix its results with those of {old}."
    ),
    "stable": _Outcome("use", "Stable", "it grades like {old}", "Treat their results as comparable."),
}


def decision_lines(result: CompareResult) -> Iterator[Paragraph]:
    """A line for each pair of raters, the worst first. A pair's worst criterion decides."""
    two_systems = any(notice.code == "two_systems" for notice in result.warnings)
    order = list(_OUTCOMES)
    pairs: dict[tuple[str, str], list[tuple[str, Comparison]]] = {}
    coded = [(_code(one, two_systems=two_systems), one) for one in result.comparisons]
    for code, one in sorted(coded, key=lambda entry: order.index(entry[0])):
        pairs.setdefault((one.old, one.new), []).append((code, one))
    return map(_line, pairs.values())


def _code(comparison: Comparison, *, two_systems: bool) -> str:
    if two_systems:
        return "two_systems"
    if comparison.against_people and comparison.against_people.verdict != "undecided":
        return comparison.against_people.verdict
    unmeasured = comparison.verdict == "undecided" and comparison.shift.value is None
    return "unmeasured" if unmeasured else comparison.verdict


def _line(criteria: Sequence[tuple[str, Comparison]]) -> Paragraph:
    (code, worst), others = criteria[0], criteria[1:]
    outcome, old = _OUTCOMES[code], "the old version" if worst.old == worst.new else worst.old
    reason = _reason(code, worst)
    reason = f"On {worst.criterion}, {reason}" if others else reason[0].upper() + reason[1:]
    text = f"{worst.new}: {outcome.headline.format(old=old)}. {reason}"
    for other in dict.fromkeys(other for other, _ in others):
        names = [one.criterion for own, one in others if own == other]
        text += f" {_OUTCOMES[other].badge}{' too' * (other == code)}: {listed(names)}."
    return Paragraph(text, outcome.verdict, outcome.badge, outcome.next_step.format(old=old))


def _reason(code: str, comparison: Comparison) -> str:
    """One or two sentences, which start in lower case."""
    if code in ("worse", "better") and (people := comparison.against_people):
        figures = f"{METRICS[people.metric]} {figure(people.new.value)}, against {figure(people.old.value)}"
        return f"it agrees {code} with people ({figures})."
    if not comparison.n:
        return "no item has a verdict from both."
    noun = "verdict" if comparison.labels else "score"
    text = f"{comparison.changed:,} of {counted(comparison.n, noun)} changed"
    if shift := comparison.shift.value:
        in_mean = comparison.shift_in == "mean"
        size = f"{abs(shift):.2g}" if abs(shift) < 0.01 else number(abs(shift))
        size = size if in_mean else f"{number(100 * abs(shift), 1)} points"
        text += f", and the {'mean' if in_mean else 'flag rate'} {'rose' if shift > 0 else 'fell'} by {size}"
    drifting = [name for name, change in comparison.strata.items() if change.verdict == "drift"]
    if 0 < len(drifting) < len(comparison.strata):
        return f"{text}. The drift shows where {comparison.by} is {listed(drifting, joiner='or')}."
    return f"{text}."
