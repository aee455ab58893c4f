"""Learns how many calls a server should have at once. Callers pass in the time, and it never waits.

A long latency alone proves nothing, since a hosted model may be slow at any load. A queue shows when even
the quickest recent call is slow (as in CoDel; Nichols and Jacobson, 2012). The limit is then halved, and the
cut is taken back unless latency falls with it. A refusal lowers the limit to the calls that are still open.
"""

import math
from collections import deque
from dataclasses import dataclass

# A wait shorter than this harms nothing, and calls this quick gain little from more than the first limit.
_HARMLESS_SECONDS = 1.0
# In a queue, the quickest recent call takes this many times the quickest ever, and this share of the mean.
_QUEUED_TIMES, _QUEUED_SHARE = 3.0, 0.6
_FEWEST_TO_JUDGE, _MOST_TO_JUDGE = 8, 32
_GROWTH = 1.25
# At a limit that refusals have confirmed, one more call is tried after this many answers.
_MOST_ANSWERS_A_PROBE = 64
_FIRST_PAUSE, _LONGEST_PAUSE = 0.01, 0.25


@dataclass(slots=True, eq=False)
class Flight:
    """One attempt. `level` counts the calls that were open when it was sent, itself included."""

    started: float
    level: int
    answers_before: int
    deadline: float = math.inf


class Concurrency:
    def __init__(self, first: int, most: int) -> None:
        self.limit = first
        self.open = self.answers = 0
        self.paused_until = 0.0
        self._first, self._most = first, most
        self._quickest = math.inf
        self._recent: deque[float] = deque(maxlen=_FEWEST_TO_JUDGE)
        # The latencies of the calls sent since latency last moved the limit, and the highest of their levels.
        self._round: list[float] = []
        self._round_level = self._overtaken = self._queued_rounds = 0
        self._moved_at = -math.inf
        # The limit and the mean latency before a cut that has yet to prove itself.
        self._before_cut: tuple[int, float] | None = None
        # The limit to return to after refusals, and the level at which the last one came.
        self._wanted, self._refused_at = first, 0
        self._answers_a_probe, self._since_probe = 1, 0
        self._pause = _FIRST_PAUSE

    def sent(self, now: float) -> Flight:
        self.open += 1
        return Flight(now, self.open, self.answers)

    def ended(self) -> None:
        """Call this for every attempt, before the method that names its outcome."""
        self.open -= 1

    def answered(self, flight: Flight, now: float) -> None:
        latency = now - flight.started
        self.answers += 1
        self._recent.append(latency)
        if latency < self._quickest:
            self._quickest = latency
        if self.limit < self._wanted:
            self._recover(flight)
        if flight.started >= self._moved_at:
            self._round.append(latency)
            # A queue serves in order, so few calls are answered meanwhile but those that were ahead.
            self._overtaken += self.answers - flight.answers_before > 1.5 * flight.level
            if flight.level > self._round_level:
                self._round_level = flight.level
            if len(self._round) >= min(max(self.limit // 2, _FEWEST_TO_JUDGE), _MOST_TO_JUDGE):
                self._review(now)

    def refused(self, flight: Flight, now: float) -> None:
        """The server said that it is busy."""
        self.limit = max(1, min(self.limit, self.open))
        self._refused_at, self._since_probe = flight.level, 0
        self._answers_a_probe = min(2 * self._answers_a_probe, _MOST_ANSWERS_A_PROBE)
        if not self.open:
            # Someone else fills the server, so no answer of ours will signal that a slot is free.
            self.paused_until = now + self._pause
            self._pause = min(2 * self._pause, _LONGEST_PAUSE)

    def timed_out(self, flight: Flight, now: float) -> None:
        """The deadline passed, here or at a gateway. If other calls are quick, load was not the cause."""
        waited, answers = now - flight.started, self.answers - flight.answers_before
        if flight.started < self._moved_at:
            return
        if not answers:
            self._move(self.limit // 8, now)
        elif waited > _QUEUED_TIMES * self._quickest and (
            answers < flight.level / 2 or min(self._recent) > _QUEUED_SHARE * waited
        ):
            # What the server finished during that wait is what it can finish in time.
            self._move(min(self.limit, answers) // 2, now)

    def _recover(self, flight: Flight) -> None:
        self._pause = _FIRST_PAUSE
        if flight.level >= self._refused_at:
            # The server took a call at the level of its last refusal, so that was no fixed number of slots.
            self._answers_a_probe = max(1, self._answers_a_probe // 4)
        self._since_probe += 1
        if self._since_probe >= self._answers_a_probe:
            self.limit, self._since_probe = self.limit + 1, 0

    def _review(self, now: float) -> None:
        quickest, mean = min(self._round), sum(self._round) / len(self._round)
        full = self._round_level >= self.limit == self._wanted
        before, self._before_cut = self._before_cut, None
        floor = max(_HARMLESS_SECONDS, _QUEUED_TIMES * self._quickest, _QUEUED_SHARE * mean)
        queued = quickest > floor and self._overtaken < len(self._round) / 4
        self._queued_rounds = self._queued_rounds + 1 if queued else 0
        # A short round can look like a queue by chance.
        certain = self._queued_rounds * len(self._round) >= 3 * _FEWEST_TO_JUDGE
        self._round, self._round_level, self._overtaken = [], 0, 0
        if before and mean > 0.8 * before[1]:
            # The calls have become slower for some other reason, such as longer prompts.
            self._quickest = quickest
            self._move(before[0], now)
        elif queued:
            if certain and self.limit > 1:
                self._before_cut = self.limit, mean
                self._move((self.limit + 1) // 2, now)
        elif full and self.answers > self.limit and self._has_room(quickest, mean):
            most = self._most if mean > _HARMLESS_SECONDS else max(self._first, self.limit)
            growth = 2 if self.limit < self._first and quickest < 1.2 * self._quickest else _GROWTH
            if self.limit < most:
                self._move(min(math.ceil(self.limit * growth), most), now)

    def _has_room(self, quickest: float, mean: float) -> bool:
        """Whether some calls evidently start at once."""
        return quickest < max(1.5 * self._quickest, mean / 3) or mean < _HARMLESS_SECONDS / 4

    def _move(self, limit: int, now: float) -> None:
        self.limit = self._wanted = max(1, limit)
        self._round, self._moved_at = [], now
        self._round_level = self._overtaken = self._queued_rounds = 0
