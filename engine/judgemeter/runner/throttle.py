"""Finds the rate that a provider accepts, from its 429s. It keeps no clock of its own and never waits.

After 429s the rate falls to just under what was accepted in the last second. While none come it climbs,
by steps that grow. A provider that answers a steady share of calls with 429 however slowly they come is
not limiting them, so that share is learned and put up with.
"""

import math
from collections import deque
from dataclasses import dataclass

# The share of a limit to aim for. The rest absorbs jitter between sending and arriving.
HEADROOM = 0.97

_FIRST_STEP, _STEP_GROWTH, _LARGEST_STEP = 0.01, 1.5, 0.25
_FEWEST_TO_MEASURE = 20
_TOLERATED = 0.04
_SLOWEST_REQUESTS = 0.1
# This many 429s among about as many calls in a row mean that the provider takes nothing for now.
_WALL = 8


@dataclass(slots=True)
class Ticket:
    number: int
    time: float
    tokens: float
    rejected: bool = False


@dataclass(slots=True)
class Meter:
    """Requests or tokens a second. `ceiling` follows from a known limit."""

    ceiling: float = math.inf
    rate: float = math.inf

    def limit_to(self, per_second: float) -> None:
        at_ceiling = self.rate == self.ceiling
        self.ceiling = per_second * HEADROOM
        self.rate = self.ceiling if at_ceiling else min(self.rate, self.ceiling)


class Throttle:
    def __init__(self) -> None:
        self.requests, self.tokens = Meter(), Meter()
        self.paused_until = 0.0
        self._log: deque[Ticket] = deque()
        self._last_rejected: deque[int] = deque(maxlen=_WALL)
        self._count = 0
        self._hit_wall = False
        self._step = _FIRST_STEP
        self._noise = 0.0
        self._cuts_in_a_row = 0
        self._rates_before_cuts = (math.inf, math.inf)
        self._cut_at = self._period_start = -math.inf
        self._sent = self._rejected = 0

    def sent(self, now: float, tokens: float) -> Ticket:
        self._count += 1
        self._sent += 1
        ticket = Ticket(self._count, now, tokens)
        log = self._log
        log.append(ticket)
        while len(log) > _FEWEST_TO_MEASURE and log[0].time < now - 1:
            log.popleft()
        return ticket

    def rejected(self, ticket: Ticket, now: float, retry_after: float | None) -> None:
        ticket.rejected = True
        if ticket.time < self._cut_at:
            return
        self._rejected += 1
        last = self._last_rejected
        last.append(ticket.number)
        wall = len(last) == _WALL and max(last) - min(last) < _WALL + 2
        if wall or (retry_after or 0) > 1:
            self._hit_wall |= wall
            self.paused_until = max(self.paused_until, now + (retry_after or 0.25))

    def review(self, now: float) -> None:
        """Sets the rates from what has come back. Call it before each call, once any pause is over."""
        if self._period_start == -math.inf:
            self._period_start = now
        age = now - self._period_start
        expected = self._sent * self._noise
        excess = self._rejected - expected - 3 * math.sqrt(expected)
        unpaced = self.requests.rate == math.inf == self.tokens.rate
        early = excess >= 4 and now - self._cut_at >= 1
        # A long prompt can overfill a second now and then. Slowing down for that would waste more.
        tolerated = _TOLERATED * self._sent if unpaced or self.tokens.rate < math.inf else 0
        if self._hit_wall or (excess > tolerated and (early or (age >= 1 and excess >= 2 and not unpaced))):
            self._slow_down(now)
        elif age >= (0.5 if self._step == _LARGEST_STEP else 1) and self._sent >= 3:
            self._speed_up()
        else:
            return
        self._period_start, self._sent, self._rejected, self._hit_wall = now, 0, 0, False

    def _accepted(self) -> tuple[float, float]:
        """Requests and tokens a second that the provider took of late."""
        span = max(1.0, self._log[-1].time - self._log[0].time)
        taken = [ticket.tokens for ticket in self._log if not ticket.rejected]
        return len(taken) / span, sum(taken) / span

    def _slow_down(self, now: float) -> None:
        share = self._rejected / max(self._sent, 1)
        if not self._cuts_in_a_row:
            self._rates_before_cuts = (self.requests.rate, self.tokens.rate)
        self._cuts_in_a_row += 1
        self._cut_at = now
        self._last_rejected.clear()
        if self._cuts_in_a_row > 2 and not self._hit_wall and share < 0.5:
            self._noise, self._cuts_in_a_row = share, 0
            for meter, rate in zip((self.requests, self.tokens), self._rates_before_cuts, strict=True):
                meter.rate = min(rate, meter.ceiling)
            return
        requests, tokens = self._accepted()
        meter, accepted, slowest = self.requests, requests, _SLOWEST_REQUESTS
        if tokens / self.tokens.rate > max(0.6, requests / self.requests.rate):
            meter, accepted, slowest = self.tokens, tokens, self.tokens.ceiling / 100
        # After a wall, what was accepted says little of the limit: the provider may only be full for now.
        floor = meter.rate / 2 if meter.rate < math.inf else 2.0
        lower = max(HEADROOM * min(accepted, meter.rate), floor, slowest)
        meter.rate = min(meter.rate, lower)
        self._step = _LARGEST_STEP if self._hit_wall and share > 0.5 else _FIRST_STEP

    def _speed_up(self) -> None:
        self._cuts_in_a_row = 0
        self._noise = min(self._noise, 0.9 * self._noise + 0.1 * self._rejected / self._sent)
        if all(meter.rate == meter.ceiling for meter in (self.requests, self.tokens)):
            return
        for meter, accepted in zip((self.requests, self.tokens), self._accepted(), strict=True):
            # Far above what is sent, a learned rate tells nothing more.
            meter.rate = min(
                meter.ceiling, max(meter.rate, min(meter.rate * (1 + self._step), 3 * accepted + 1))
            )
        self._step = min(self._step * _STEP_GROWTH, _LARGEST_STEP)
