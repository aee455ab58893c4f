"""Counts what the simulated provider has received and billed."""

import time
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from judgemeter.sim.judge import Answer


@dataclass
class Ledger:
    """An answer is billed even if the client has disconnected. Times are Unix seconds."""

    requests: int = 0  # all calls except batched ones
    answered: int = 0  # batched ones included
    rate_limited: int = 0  # 429s from a limit; those drawn as faults are under `faults`
    busy: int = 0  # 503s because every slot was taken
    work_seconds: float = 0.0  # the time that calls have spent in slots
    rejected: int = 0  # bad key, spent quota or malformed request
    faults: Counter[str] = field(default_factory=Counter)
    input_tokens: int = 0
    output_tokens: int = 0
    in_flight: int = 0
    peak_in_flight: int = 0
    first_request: float | None = None
    last_request: float | None = None
    last_answer: float | None = None
    batches: int = 0
    batched_calls: int = 0
    keys_issued: int = 0
    _accepted: Counter[int] = field(default_factory=Counter, repr=False)
    _answers: Counter[bytes] = field(default_factory=Counter, repr=False)

    def arrive(self) -> None:
        self.requests += 1
        self.last_request = time.time()
        self.first_request = self.first_request or self.last_request

    def accept(self) -> None:
        self._accepted[int((self.last_request or 0) - (self.first_request or 0))] += 1
        self.in_flight += 1
        self.peak_in_flight = max(self.peak_in_flight, self.in_flight)

    def bill(self, answer: Answer) -> None:
        self.answered += 1
        self.last_answer = time.time()
        self.input_tokens += answer.input_tokens
        self.output_tokens += answer.output_tokens
        self._answers[answer.identity] += 1

    def refund(self, answer: Answer) -> None:
        """Takes back a batched call that was cancelled before its turn."""
        self.answered -= 1
        self.input_tokens -= answer.input_tokens
        self.output_tokens -= answer.output_tokens
        self._answers -= Counter([answer.identity])

    # These two copy first, since the server's thread may be adding to the counters.
    @property
    def accepted_per_second(self) -> list[int]:
        """The calls that passed the limits in each second since the first request."""
        accepted = dict(self._accepted)
        return [accepted.get(second, 0) for second in range(max(accepted, default=-1) + 1)]

    @property
    def times_answered(self) -> dict[int, int]:
        """How many (model, prompt) pairs were answered once, twice, and so on."""
        return dict(sorted(Counter(list(self._answers.values())).items()))

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")} | {
            "faults": dict(self.faults),
            "accepted_per_second": self.accepted_per_second,
            "times_answered": {str(times): pairs for times, pairs in self.times_answered.items()},
        }
