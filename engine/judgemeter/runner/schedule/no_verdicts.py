"""Stops a judge whose stored replies all lack a verdict, or the confidence that the spec asks for.

One usable verdict clears the judge for good.
"""

from collections import Counter

from judgemeter.errors import excerpt
from judgemeter.judging.replies.verdict import Verdict
from judgemeter.providers.logprobs import REMEDY
from judgemeter.results.run import Stop
from judgemeter.runner.calls.calls import Calls, Numbers
from judgemeter.runner.limits.health import ENOUGH_REPLIES
from judgemeter.runner.schedule.stored import StoredCalls
from judgemeter.spec.model import Spec
from judgemeter.store.replies import Positions, Replies, positions_of

_AT_ONCE = 1024
_COLUMNS = ("status", "detail", "labels", "problems", "scores", "confidences", "logprobs")
_REMEDIES = {
    "truncated": "Raise the output cap in the judge's params, or lower its reasoning effort.",
    "unparseable": "Read the replies with `judgemeter export`, and correct the prompt, labels or pattern.",
}
_UNSURE = "without a confidence"


def why_no_confidence(method: str | None, logprobs: bytes | None) -> str:
    if method == "stated":
        return "no confidence from 0 to 1 was stated. Have the prompt or the function give one."
    if logprobs is None:
        return f"the server gave no log-probabilities. {REMEDY}"
    return 'the log-probabilities do not show how likely the other labels were. Try confidence = "trials".'


class NoVerdicts:
    def __init__(self, spec: Spec, calls: Calls, *, keep_going: bool) -> None:
        self._spec, self._calls = spec, calls
        # For each judge with no verdict yet, how many replies had each outcome and reason.
        self.unproven: dict[str, Counter[tuple[str, str]]] = {}
        if not keep_going:
            self.unproven = {judge: Counter() for judge in spec.judges}

    def review(self, stored: StoredCalls) -> None:
        for judge in list(self.unproven):
            own = positions_of(judge, self._calls.slots, stored.positions)
            answers = own[stored.replies.answered(own)]
            wasted = _wasted(stored.replies, answers, self._spec.judges[judge].confidence)
            if wasted is None:
                del self.unproven[judge]
            else:
                self.unproven[judge] = wasted

    @property
    def stopped(self) -> list[str]:
        return [judge for judge, wasted in self.unproven.items() if wasted.total() >= ENOUGH_REPLIES]

    def allowed(self, numbers: Numbers) -> Numbers:
        """Leaves out the calls of stopped judges."""
        stopped = self.stopped
        going = [judge for judge in self._spec.judges if judge not in stopped]
        return self._calls.by_judges(numbers, going) if stopped else numbers

    @property
    def stops(self) -> list[Stop]:
        return list(map(self._stop, self.stopped))

    def _stop(self, judge: str) -> Stop:
        wasted = self.unproven[judge]
        (outcome, reason), _ = wasted.most_common(1)[0]
        if outcome == _UNSURE:
            lack = f"a confidence: {reason}"
        else:
            lack = f"a verdict. Most were {outcome} ({excerpt(reason, 200)}). {_REMEDIES[outcome]}"
        message = f"None of its {wasted.total():,} replies gave {lack} To go on regardless, add --keep-going."
        return Stop(self._spec.judges[judge].provider or f"function {judge}", "no_verdicts", message, judge)


def _wasted(replies: Replies, answers: Positions, method: str | None) -> Counter[tuple[str, str]] | None:
    """Returns None as soon as a reply has a usable verdict."""
    wasted: Counter[tuple[str, str]] = Counter()
    for start in range(0, len(answers), _AT_ONCE):
        for row in replies.take(answers[start : start + _AT_ONCE], _COLUMNS).to_pylist():
            verdict = Verdict(row["labels"], scores=row["scores"])
            if verdict._replace(confidences=row["confidences"]).is_usable:
                return None
            if row["status"] == "truncated":
                wasted["truncated", row["detail"] or "no reason given"] += 1
            elif verdict.is_usable:
                wasted[_UNSURE, why_no_confidence(method, row["logprobs"])] += 1
            elif problem := next(filter(None, row["problems"] or ()), None):
                wasted["unparseable", problem] += 1
    return wasted
