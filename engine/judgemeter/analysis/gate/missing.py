"""Keeps a gate's pass only if it survives counting the verdicts that it lacks as wrong."""

from collections.abc import Iterator
from dataclasses import replace

from judgemeter.analysis.gate.bounds import decide
from judgemeter.analysis.gate.imputation import MetricInput, with_dodges
from judgemeter.analysis.gate.targets import Target
from judgemeter.analysis.panel.missing import with_dropped_rows
from judgemeter.analysis.panel.panel import ABSENT
from judgemeter.analysis.panel.taught import as_missing
from judgemeter.results.gate import Check
from judgemeter.results.wording import counted


def with_missing(check: Check, target: Target, data: MetricInput) -> Check:
    extremes = list(_extremes(target, data))
    if not extremes:
        return check
    for extreme in extremes:
        estimate = target.metric.measure(extreme)
        verdict, why = decide(estimate, target.gate)
        if verdict != "pass":
            reason = "It clears the bound, but not with missing verdicts counted as wrong. "
            reason += f"Counted that way, {why[0].lower()}{why[1:]}"
            return replace(check, verdict="undecided", reason=reason, missing_as_wrong=estimate)
    reason = "The whole interval clears the bound, with missing verdicts counted as wrong."
    return replace(check, reason=reason)


def with_taught_errors(check: Check, target: Target, data: MetricInput, taught: set[str]) -> Check:
    """A pass against people must not rest on leaving out the errors that became the judge's examples."""
    if check.verdict != "pass" or not taught:
        return check
    worst = with_missing(check, target, replace(data, panel=as_missing(data.panel, data.judge, taught)))
    if worst.verdict == "pass":
        return check
    return replace(
        worst,
        reason=f"It clears the bound only without {counted(len(taught), 'hard item')} that its prompt shows "
        "as examples. Gate it with held_out = true, on a sample from `judgemeter sample --held-out`.",
    )


def _extremes(target: Target, data: MetricInput) -> Iterator[MetricInput]:
    """The input with its missing verdicts replaced by each extreme, or nothing if none is missing."""
    if "scores" in target.metric.needs:
        yield from target.metric.imputations(data)
    elif target.metric.about != "people":
        judges = [data.judge] if data.judge else data.panel.peers
        panel = with_dropped_rows(data.panel, judges)
        panel = with_dodges(replace(data, panel=panel), judges, target.metric.against)
        if any((panel.calls[judge] < ABSENT).any() for judge in judges):
            yield from target.metric.imputations(replace(data, panel=panel))
