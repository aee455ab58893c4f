"""What a run directory holds for each judge, for the closing lines of a run."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from judgemeter.results.notice import Notice
from judgemeter.results.run import JudgeRun
from judgemeter.results.wording import counted
from judgemeter.runner.calls.calls import Calls, Numbers
from judgemeter.runner.record.tally import Count, Tally
from judgemeter.runner.schedule.no_verdicts import why_no_confidence
from judgemeter.runner.schedule.schedule import Schedule
from judgemeter.runner.schedule.stored import StoredCalls
from judgemeter.spec.model import Spec
from judgemeter.store.cascades import Cascades, panels_of
from judgemeter.store.manifest import Manifest
from judgemeter.tables.schema import LOW_CONFIDENCE, UNSENT

_AT_ONCE = 16_384
_COLUMNS = ("status", "detail", "problems")
_REASONS_SHOWN = 3


def judge_runs(
    spec: Spec, calls: Calls, items: Numbers, asked: Numbers, schedule: Schedule, tally: Tally
) -> dict[str, JudgeRun]:
    reviewed = len(items) - int(calls.asked[items].sum())
    runs, stored, rules = {}, schedule.stored, {rule.judge: rule for rule in schedule.rules}
    for judge in spec.judges:
        reviews = 0 if judge in rules else reviewed * sum(slot.judge == judge for slot in calls.slots)
        own = calls.by_judges(asked, [judge])
        run = _judge_run(judge, stored, own, tally.counts[judge], reviews)
        run = rules[judge].marked(run) if judge in rules else run
        runs[judge] = replace(run, reasons={**run.reasons, **_without_confidence(spec, judge, stored, own)})
    return runs


def left_notices(manifest: Manifest, schedule: Schedule, out: Path) -> list[Notice]:
    """Says how many items each cascade has left to people."""
    cascades, notices = Cascades(manifest, schedule.stored.replies, schedule.stored.positions), []
    for name, panel in panels_of(manifest).items():
        if panel.min_confidence and (count := cascades.left_to_people(panel, schedule.items)):
            message = f"No judge of {name} was sure of {counted(count, 'item')}. To have people label them: "
            notices.append(Notice(LOW_CONFIDENCE, f"{message}judgemeter label SPEC {out} --rater NAME"))
    return notices


def _without_confidence(spec: Spec, judge: str, stored: StoredCalls, numbers: Numbers) -> Counter[str]:
    """Counts the calls with a verdict that lacks the confidence which the reply should have given."""
    method, reasons = spec.judges[judge].confidence, Counter[str]()
    owed = [method == "stated" or not scale.range for scale in spec.scales.values()]
    for start in range(0, len(numbers) if method in ("logprobs", "stated") else 0, _AT_ONCE):
        positions = stored.positions[numbers[start : start + _AT_ONCE]]
        for row in stored.replies.take(positions, ("problems", "confidences", "logprobs")).to_pylist():
            each = zip(owed, row["problems"] or (), row["confidences"] or (), strict=False)
            if any(due and not problem and sure is None for due, problem, sure in each):
                reasons[f"ok, but {why_no_confidence(method, row['logprobs'])}"] += 1
    return reasons


def _judge_run(judge: str, stored: StoredCalls, numbers: Numbers, count: Count, reviews: int) -> JudgeRun:
    """A call is `ok` if it gave a verdict on every criterion. `reviews` calls went to a person instead."""
    positions = stored.positions[numbers]
    # Nearly all replies are flawless, so only the others are read.
    positions = positions[~stored.replies.flawless(positions)]
    outcomes: Counter[str] = Counter({"ok": len(numbers) - len(positions)})
    reasons: Counter[str] = Counter()
    for start in range(0, len(positions), _AT_ONCE):
        others = stored.replies.take(positions[start : start + _AT_ONCE], _COLUMNS)
        for status, detail, problems in zip(*(others[name].to_pylist() for name in _COLUMNS), strict=True):
            if status == "answered":
                detail = next(filter(None, problems or ()), None)
                status = "unparseable" if detail else "ok"
            outcomes[status or "failed"] += 1
            if status != "ok":
                reasons[f"{status}: {detail or 'no reason given'}" if status else UNSENT] += 1
    if reviews:
        outcomes["human_review"] = reviews
    return JudgeRun(
        calls=len(numbers) + reviews,
        sent=count.sent,
        retries=count.retries,
        outcomes=dict(outcomes),
        input_tokens=stored.replies.totals.tokens("input_tokens", judge),
        output_tokens=stored.replies.totals.tokens("output_tokens", judge),
        cost=stored.replies.totals.cost(judge),
        reasons=dict(reasons.most_common(_REASONS_SHOWN)),
    )
