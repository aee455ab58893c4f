"""Live counts for each judge, and the speed, time and cost projected from them."""

import time
from collections import defaultdict, deque
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from judgemeter.results.run import JudgeProgress, Progress
from judgemeter.runner.calls.calls import Calls, Numbers
from judgemeter.runner.schedule.stored import StoredCalls
from judgemeter.runner.send.outbox import Delivery

_RATE_SECONDS = 10
_FAULT_SECONDS = 10
_COLUMNS = ["judge", "status", "revision", "cost", "latency"]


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
        if delivery.batches:
            self._add_rows(pa.concat_batches([batch.select(_COLUMNS) for batch in delivery.batches]))
        for judge, retries in delivery.retries.items():
            self.counts[judge].retries += retries
            self.counts[judge].fault = (time.monotonic(), delivery.faults[judge])

    def _add_rows(self, rows: pa.RecordBatch) -> None:
        judges = rows["judge"].dictionary_encode()
        codes, paid = judges.indices.to_numpy(), rows["revision"].to_numpy() == 0
        failed, costs, latencies = (
            column.to_numpy(zero_copy_only=False)
            for column in (pc.equal(rows["status"], "failed"), rows["cost"], rows["latency"])
        )
        # An unknown cost is NaN, and makes the sum unknown unless its call failed.
        costs = np.where(failed & np.isnan(costs), 0.0, costs)
        latencies = np.where(failed | np.isnan(latencies), 0.0, latencies)
        for code, judge in enumerate(judges.dictionary.to_pylist()):
            count, own = self.counts[judge], np.flatnonzero(paid & (codes == code))
            count.done += len(own)
            count.sent += len(own)
            count.failed += int(np.count_nonzero(failed[own]))
            count.slowest = float(latencies[own].max(initial=count.slowest))
            cost = float(costs[own].sum())
            count.cost = None if count.cost is None or np.isnan(cost) else count.cost + cost

    def progress(self) -> Progress:
        now = time.monotonic()
        return {judge: count.progress(now) for judge, count in self.counts.items() if count.total}
