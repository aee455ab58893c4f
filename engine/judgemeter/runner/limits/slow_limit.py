"""Learns a limit too low to show within a second, such as 20 requests a minute, from a minute of calls.

Callers pass in the time, and it never waits.
"""

import math
from collections import deque
from itertools import takewhile

from judgemeter.runner.limits.ticket import Ticket

_MINUTE = 60.0
# In requests a second. The throttle itself finds limits above the first, and takes over above the second.
_LOW, _NO_LONGER_LOW = 3.0, 10.0
_SLOWEST = 1 / _MINUTE
_FEWEST_SECONDS, _FEWEST_REJECTED, _REJECTED_SHARE = 5.0, 8, 0.35
_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 8.0
# The rate rises by this share a second: at first, once it has met a 429, and after two minutes without one.
_FIRST_GROWTH, _CAREFUL_GROWTH, _BOLD_GROWTH = 0.004, 0.0007, 0.02


class SlowLimit:
    def __init__(self) -> None:
        self.rate = math.inf
        self._log: deque[Ticket] = deque(maxlen=512)
        self._first_rejection = math.inf
        self._last_rejection = -math.inf
        self._pause = _FIRST_PAUSE
        self._best, self._growth = 0.0, _FIRST_GROWTH

    def sent(self, ticket: Ticket) -> float:
        """Returns the seconds until the next call may go."""
        self._log.append(ticket)
        if self.rate == math.inf:
            return 0.0
        quiet = ticket.time - self._last_rejection
        self.rate *= 1 + min((_BOLD_GROWTH if quiet > 2 * _MINUTE else self._growth) / self.rate, 0.1)
        if self.rate > _NO_LONGER_LOW:
            self._forget()
        return 1 / self.rate

    def rejected(self, ticket: Ticket, now: float, retry_after: float | None) -> float:
        """Returns the seconds for which no call should go."""
        if ticket.time < self._last_rejection:
            return 0.0
        if now - self._last_rejection > 3 * _MINUTE:
            self._first_rejection = now
        self._last_rejection = now
        streak = list(takewhile(lambda one: one.rejected, reversed(self._log)))
        blocked = len(streak) >= _FEWEST_REJECTED and now - streak[-1].time > 1.5
        self._measure(now, first_of_streak=len(streak) <= 1, long_wait=blocked or (retry_after or 0) > 2)
        if self.rate == math.inf and not blocked:
            self._pause = _FIRST_PAUSE
            return 0.0
        # One call at a time finds out when the window has room again.
        self._pause = min(2 * self._pause, _LONGEST_PAUSE) if len(streak) > 1 else _FIRST_PAUSE
        return max(self._pause, retry_after or 0)

    def _measure(self, now: float, *, first_of_streak: bool, long_wait: bool) -> None:
        span = min(_MINUTE, now - self._log[0].time)
        if span < _FEWEST_SECONDS or now - self._first_rejection < _FEWEST_SECONDS:
            return
        minute = [one for one in self._log if one.time >= now - span]
        taken = [one.time for one in minute if not one.rejected]
        accepted = max(len(taken) / span, _SLOWEST)
        if self.rate == math.inf:
            # One spell of 429s may be a passing outage. A limit rejects again after it has let calls through.
            again = bool(taken) and taken[-1] > self._first_rejection + 1
            rejected = len(minute) - len(taken)
            troubled = rejected >= max(_FEWEST_REJECTED, _REJECTED_SHARE * len(minute))
            if again and accepted < _LOW and (troubled or long_wait):
                self.rate, self._growth = accepted, _FIRST_GROWTH
        elif first_of_streak:
            # Under a real limit the accepted rate stays level as we slow down. Under random 429s it falls.
            if accepted < 0.6 * self._best:
                self._forget()
                return
            self._growth = _CAREFUL_GROWTH
            self.rate = min(0.98 * self.rate, max(accepted, 0.7 * self.rate))
            self._best = max(self._best, min(accepted, self.rate) if span == _MINUTE else 0)

    def _forget(self) -> None:
        self.rate, self._best = math.inf, 0.0
