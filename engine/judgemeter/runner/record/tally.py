"""Live counts for each judge, and the speed, time and cost projected from them."""

import time
from collections import defaultdict, deque
from dataclasses import dataclass, field

import pyarrow.compute as pc

from judgemeter.results.run import JudgeProgress, Progress
from judgemeter.runner.calls.calls import Calls, Numbers
from judgemeter.runner.schedule.stored import StoredCalls
from judgemeter.runner.send.outbox import Delivery

_RATE_SECONDS = 10
_FAULT_SECONDS = 10


@dataclass
class Count:
    total: int = 0
    done: int = 0
    sent: int = 0
    failed: int = 0
    retries: int = 0
    # The longest latency of this command's replies, in seconds.
    slowest: float = 0.0
    cost: float | None = 0.0
    fault: tuple[float, str] | None = None
    history: deque[tuple[float, int]] = field(default_factory=deque)

    def progress(self, now: float) -> JudgeProgress:
        history = self.history
        history.append((now, self.sent))
        # A slow judge's rate is averaged over more time, so that it is not zero between answers.
        while len(history) > 2 and history[1][0] < now - _RATE_SECONDS and history[1][1] < self.sent - 5:
            history.popleft()
        seconds = now - history[0][0]
        rate = (self.sent - history[0][1]) / seconds if seconds else 0.0
        answered = self.done - self.failed
        return JudgeProgress(
            done=self.done,
            total=self.total,
            failed=self.failed,
            retries=self.retries,
            calls_per_second=rate,
            seconds_left=(self.total - self.done) / rate if rate else None,
            cost=self.cost,
            projected_cost=self.cost * self.total / answered if self.cost is not None and answered else None,
            last_fault=self.fault[1] if self.fault and now - self.fault[0] < _FAULT_SECONDS else None,
        )


class Tally:
    def __init__(self, judges: list[str]) -> None:
        self.counts = defaultdict(Count, {judge: Count() for judge in judges})

    def begin(self, calls: Calls, wanted: Numbers, stored: StoredCalls) -> None:
        """Starts from what earlier commands have done and spent."""
        for judge, count in self.counts.items():
            own = calls.by_judges(wanted, [judge])
            done = own[stored.answered[own]]
            costs = stored.replies.look_up("cost", stored.positions[done])
            count.total, count.done, count.failed = len(own), len(done), 0
            count.cost = None if costs.null_count else pc.sum(costs).as_py() or 0.0

    def expect(self, calls: Calls, numbers: Numbers) -> None:
        for judge, count in self.counts.items():
            count.total += len(calls.by_judges(numbers, [judge]))

    def likely_cost(self, calls: Calls, numbers: Numbers) -> float | None:
        """What these calls would cost at each judge's mean so far."""
        total = 0.0
        for judge, count in self.counts.items():
            if more := len(calls.by_judges(numbers, [judge])):
                if count.cost is None or count.done == count.failed:
                    return None
                total += more * count.cost / (count.done - count.failed)
        return total

    def add(self, delivery: Delivery) -> None:
        for batch in delivery.batches:
            paid = batch.select(["judge", "status", "cost", "latency"]).filter(pc.equal(batch["revision"], 0))
            for judge, status, cost, latency in zip(*paid.to_pydict().values(), strict=True):
                count = self.counts[judge]
                count.done += 1
                count.sent += 1
                if status == "failed":
                    count.failed += 1
                    cost = cost or 0.0
                elif latency and latency > count.slowest:
                    count.slowest = latency
                count.cost = None if cost is None or count.cost is None else count.cost + cost
        for judge, retries in delivery.retries.items():
            self.counts[judge].retries += retries
            self.counts[judge].fault = (time.monotonic(), delivery.faults[judge])

    def progress(self) -> Progress:
        now = time.monotonic()
        return {judge: count.progress(now) for judge, count in self.counts.items() if count.total}
