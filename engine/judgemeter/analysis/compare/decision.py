"""Puts a comparison into words: for each pair of raters, what changed and what to do next."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from judgemeter.analysis.panel.panel import ABSENT, NO_VERDICT, NOT_ASKED, Panel
from judgemeter.analysis.sections.section import MOST_MISSING
from judgemeter.analysis.settings import DEFAULT_FLOOR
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
    "missing": _Outcome(
        "do_not_use",
        "Incomplete",
        "do not use it in place of {old}",
        "Find out why verdicts are missing, and judge those again.",
    ),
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
        "Have both judge more of the same items.",
    ),
    "no_direction": _Outcome(
        "not_known",
        "Not known",
        "not known whether it is stricter or milder than {old}",
        "Say which label is the defect (--flag), or give the labels an order (--labels with --ordered).",
    ),
    "undecided": _Outcome(
        "not_known",
        "Not known",
        "not known yet whether it grades like {old}",
        "Compare them on more items, or give the largest shift that does not matter with --margin.",
    ),
    "better_but_weak": _Outcome(
        "not_known",
        "Unproven",
        "better than {old}, but not shown to be good enough",
        "See what `judgemeter report` says of it before you rely on it.",
    ),
    "better": _Outcome(
        "use", "Better", "better than {old}", "Use it, and do not mix its results with those of {old}."
    ),
    "stable": _Outcome("use", "Stable", "it grades like {old}", "Treat their results as comparable."),
}


def unanswered(panel: Panel, old: str, new: str) -> int:
    """How many items have a verdict from `old`, and a call to `new` that gave none."""
    codes = panel.outcomes(new)
    failed = (codes < ABSENT) & (codes != NOT_ASKED) & (codes != NO_VERDICT["human_review"])
    return int((failed & (panel.outcomes(old) >= 0)).sum())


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
    if comparison._unanswered > MOST_MISSING * (comparison.n + comparison._unanswered):
        return "missing"
    if (people := comparison.against_people) and people.verdict != "undecided":
        weak = people.metric is None and (people.new.low or 0) < DEFAULT_FLOOR
        return "better_but_weak" if weak and people.verdict == "better" else people.verdict
    if comparison.verdict == "undecided" and comparison.shift.value is None:
        return "no_direction" if comparison.n and comparison.shift_in == "flag_rate" else "unmeasured"
    return comparison.verdict


def _line(criteria: Sequence[tuple[str, Comparison]]) -> Paragraph:
    (code, worst), others = criteria[0], criteria[1:]
    outcome, old = _OUTCOMES[code], "the old version" if worst.old == worst.new else worst.old
    reason = _reason(code, worst)
    reason = f"On {worst.criterion}, {reason}" if others else reason[0].upper() + reason[1:]
    text = f"{worst.new}: {outcome.headline.format(old=old)}. {reason}"
    if worst._unanswered and code != "missing":
        text += f" This leaves out {counted(worst._unanswered, 'item')} on which it gave no verdict."
    for other in dict.fromkeys(other for other, _ in others):
        names = [one.criterion for own, one in others if own == other]
        text += f" {_OUTCOMES[other].badge}{' too' * (other == code)}: {listed(names)}."
    return Paragraph(text, outcome.verdict, outcome.badge, outcome.next_step.format(old=old))


def _reason(code: str, comparison: Comparison) -> str:
    """One or two sentences, which start in lower case."""
    if code == "missing":
        lost = comparison._unanswered
        asked = counted(comparison.n + lost, "item")
        return f"it gave no verdict on {lost:,} of the {asked} that had one before."
    if code in ("worse", "better", "better_but_weak") and (people := comparison.against_people):
        figures = f"{METRICS[people.metric]} {figure(people.new.value)}, against {figure(people.old.value)}"
        return f"it agrees {people.verdict} with people ({figures})."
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
