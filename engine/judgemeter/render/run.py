"""The closing lines of a run."""

from collections import Counter
from collections.abc import Iterator

from judgemeter.blocks.text import Block, Heading, Paragraph, table
from judgemeter.results.run import EarlyStop, JudgeRun, RunResult
from judgemeter.results.wording import counted, dollars, duration
from judgemeter.tables.schema import OUTCOMES, UNSENT


def run_blocks(result: RunResult) -> Iterator[Block]:
    sent = f"{counted(result.sent, 'call')} made in {duration(result.seconds)}"
    note = f"{result._unit.counted(result.items)}, {sent}, total cost {dollars(result.cost)}"
    yield Heading(f"{'Finished' if result.complete else 'Not finished'}: {result.out}", note)
    rows = [
        [
            name,
            f"{judge.calls:,}",
            *_counts(judge),
            f"{judge.retries:,}" if judge.retries else "",
            f"{judge.input_tokens:,}",
            f"{judge.output_tokens:,}",
            dollars(judge.cost),
        ]
        for name, judge in result.judges.items()
    ]
    yield table(
        ["judge", "calls", *OUTCOMES, "not asked", "retries", "tokens in", "tokens out", "cost"], rows
    )
    if (former := (result.cost or 0) - sum(judge.cost or 0 for judge in result.judges.values())) > 1e-9:
        yield Paragraph(
            f"The total includes {dollars(former)} for judges that are no longer in the spec.", "note"
        )
    if result.lost_replies_cost:
        lost = "Replies that were cut off, timed out or interrupted may have been billed"
        yield Paragraph(f"{lost}: about {dollars(result.lost_replies_cost)} on top of the total.", "note")
    for name, judge in result.judges.items():
        if judge.fallback_for and (taken := judge.calls - judge.outcomes.get("failed", 0)):
            message = f"{name}, the fallback of {judge.fallback_for}, took {counted(taken, 'call')}"
            message += ", counting every trial and any overlap."
            yield Paragraph(f"{message} Its verdicts are stored under its own name.", "caution")
        if judge.role:
            yield Paragraph(f"{name} gets only the hard items, and any that people labelled.", "note")
        for reason, count in judge.reasons.items():
            yield Paragraph(f"{name}, {counted(count, 'call')}: {reason}", "note")
    if result.early_stop:
        yield from _early_stop(result.early_stop)


def _counts(judge: JudgeRun) -> Iterator[str]:
    """The JSON counts the calls that were never sent as `failed`. Here they have a column of their own."""
    counts = Counter(judge.outcomes)
    counts["failed"] -= (unsent := judge.reasons.get(UNSENT, 0))
    cells = {one: counts[one] for one in OUTCOMES} | {UNSENT: unsent}
    return (f"{count:,}" if count or one == "ok" else "" for one, count in cells.items())


def problem_blocks(result: RunResult) -> Iterator[Block]:
    for warning in result.warnings:
        yield Paragraph(warning.message, "caution")
    for stop in result.stops:
        yield Paragraph(
            f"{stop.judge or stop.provider}{'' if stop.reason == 'batch' else ' stopped'}: {stop.message}",
            "stop",
        )
    if not result.complete:
        left = f"Still without an answer: {counted(result.remaining, 'call')}."
        reasons = {stop.reason for stop in result.stops}
        if reasons == {"budget"}:
            left += " To resume, raise --max-cost or leave it out. No call is paid for twice."
        elif any(stop.needs_resubmit for stop in result.stops):
            left += " To have them made, add --resubmit to the command."
        elif "no_verdicts" not in reasons:
            left += " Run the same command again to resume. No call is paid for twice."
        yield Paragraph(left, "stop")


def _early_stop(stop: EarlyStop) -> Iterator[Block]:
    if stop.reached:
        saved = f"That saved {counted(stop.calls_saved, 'call')} (cost: {dollars(stop.cost_saved)})."
        found = f"After {counted(stop.items, 'item')} every interval is within {stop.width:g}."
        yield Heading("Stopped early")
        yield Paragraph(f"{found} {saved} Run without --until-width to judge the rest.")
    else:
        yield Heading(
            "Flag rates", f"not all as narrow as {stop.width:g} after {counted(stop.items, 'item')}"
        )
    rows = [
        [judge, criterion, f"{low:.1%} to {high:.1%}"]
        for judge, intervals in stop.intervals.items()
        for criterion, (low, high) in intervals.items()
    ]
    yield table(["judge", "criterion", "flag rate (anytime-valid 95%)"], rows, 2)
