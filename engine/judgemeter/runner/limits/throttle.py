"""Learns the rate that a provider accepts from its 429s. Callers pass in the time, and it never waits.

After 429s, the rate drops to just under what was accepted in the last second. Without 429s it rises in
growing steps. Some providers reject a steady share of calls at any rate; that share is learned as noise.
"""

import math
from collections import deque
from dataclasses import dataclass

from judgemeter.runner.limits.slow_limit import SlowLimit
from judgemeter.runner.limits.ticket import Ticket

# The share of a limit to aim for. The rest absorbs jitter between sending and arriving.
HEADROOM = 0.97
# A provider that asks for a longer wait has a spent hourly or daily quota.
LONGEST_RETRY_AFTER = 300

_FIRST_STEP, _STEP_GROWTH, _LARGEST_STEP = 0.01, 1.5, 0.6
# Large steps are taken this often; small ones once a second, which is how long a limit takes to show.
_LARGE_STEP, _LARGE_STEP_SECONDS = 0.1, 0.3
_FEWEST_TO_MEASURE = 20
_TOLERATED = 0.04
_SLOWEST_REQUESTS = 2.0
# This many 429s among about as many calls in a row mean that the provider takes nothing for now.
_REJECTION_STREAK = 8
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 8.0
# The largest share of the time for which isolated 429s may pause all workers.
_LONE_PAUSE_SHARE = 0.1


@dataclass(slots=True)
class Meter:
    """A rate of requests or tokens a second. `ceiling` is set when the limit is known."""

    ceiling: float = math.inf
    rate: float = math.inf

    def limit_to(self, per_second: float) -> None:
        at_ceiling = self.rate == self.ceiling
        self.ceiling = per_second * HEADROOM
        self.rate = self.ceiling if at_ceiling else min(self.rate, self.ceiling)


@dataclass
class _Decline:
    """A series of cuts with no quiet period between them."""

    began: float
    rates_before: tuple[float, float]
    accepted_before: tuple[float, float]
    # Requests a second that were accepted once the series was a second old.
    settled: float | None = None
    blocked: bool = False


class Throttle:
    def __init__(self) -> None:
        self.requests, self.tokens = Meter(), Meter()
        self.paused_until = 0.0
        self.slow = SlowLimit()
        self.ever_rejected = False
        self._log: deque[Ticket] = deque()
        self._last_rejected: deque[int] = deque(maxlen=_REJECTION_STREAK)
        self._count = 0
        self._hit_streak = False
        self._pause = _FIRST_PAUSE
        self._next_lone_pause = -math.inf
        self._step = _FIRST_STEP
        self._noise = 0.0
        self._decline: _Decline | None = None
        self._cut_at = self._period_start = -math.inf
        self._sent = self._rejected = 0

    @property
    def unpaced(self) -> bool:
        return self.requests.rate == math.inf == self.tokens.rate

    def sent(self, now: float, tokens: float) -> Ticket:
        self._count += 1
        self._sent += 1
        ticket = Ticket(self._count, now, tokens)
        log = self._log
        log.append(ticket)
        while len(log) > _FEWEST_TO_MEASURE and log[0].time < now - 1:
            log.popleft()
        if gap := self.slow.sent(ticket):
            self.paused_until = max(self.paused_until, now + gap)
        return ticket

    def sent_since(self, moment: float) -> tuple[float, float]:
        """The requests and tokens sent since `moment`, which may be up to a second ago."""
        tokens = [ticket.tokens for ticket in self._log if ticket.time >= moment]
        return len(tokens), sum(tokens)

    def rejected(self, ticket: Ticket, now: float, retry_after: float | None) -> None:
        if (retry_after or 0) > LONGEST_RETRY_AFTER:
            return
        ticket.rejected = self.ever_rejected = True
        if pause := self.slow.rejected(ticket, now, retry_after):
            self.paused_until = max(self.paused_until, now + pause)
        if ticket.time < self._cut_at:
            return
        self._rejected += 1
        last = self._last_rejected
        last.append(ticket.number)
        streak = (
            len(last) == _REJECTION_STREAK
            and max(last) - min(last) < _REJECTION_STREAK + 2
            and (self._noise < 0.1 or self._is_blocked())
        )
        self._hit_streak |= streak
        # A Retry-After of 1 s is often rounded up, and pausing every worker for it would waste capacity.
        wait = retry_after or 0
        if streak and (wait > 1 or self.unpaced or self._pause > _FIRST_PAUSE):
            self.paused_until = max(self.paused_until, now + max(wait, self._pause))
        elif wait > 1 and now >= self._next_lone_pause:
            self.paused_until = max(self.paused_until, now + wait)
            self._next_lone_pause = now + wait / _LONE_PAUSE_SHARE

    def review(self, now: float) -> None:
        """Sets the rates from what has come back. Call it before each call, once any pause is over."""
        if self._period_start == -math.inf:
            self._period_start = now
        age = now - self._period_start
        if not self._rejected and age < (_LARGE_STEP_SECONDS if self._step > _LARGE_STEP else 1):
            return
        expected = self._sent * self._noise
        excess = self._rejected - expected - 3 * math.sqrt(expected)
        # A long prompt can overfill a second now and then. Slowing down for that would waste more.
        troubled = excess > (_TOLERATED * self._sent if self.unpaced or self.tokens.rate < math.inf else 0)
        early = excess >= 4 and (self._decline is None or age >= 1)
        if self._hit_streak or (troubled and (early or (age >= 1 and excess >= 2 and not self.unpaced))):
            self._slow_down(now)
        elif self._sent >= (_FEWEST_TO_MEASURE if troubled and age < 4 else 2) and age >= (
            _LARGE_STEP_SECONDS if self._step > _LARGE_STEP and not troubled else 1
        ):
            self._speed_up()
        else:
            return
        self._period_start, self._sent, self._rejected, self._hit_streak = now, 0, 0, False

    def _accepted(self) -> tuple[float, float]:
        """The requests and tokens a second that the provider recently accepted."""
        span = max(1.0, self._log[-1].time - self._log[0].time)
        taken = [ticket.tokens for ticket in self._log if not ticket.rejected]
        return len(taken) / span, sum(taken) / span

    def _is_blocked(self) -> bool:
        """Whether almost every recent call was rejected, as when a minute's allowance is used up."""
        return sum(ticket.rejected for ticket in self._log) > 0.85 * len(self._log)

    def _slow_down(self, now: float) -> None:
        share = self._rejected / max(self._sent, 1)
        requests, tokens = self._accepted()
        first = self._decline is None
        rates = (self.requests.rate, self.tokens.rate)
        decline = self._decline = self._decline or _Decline(now, rates, (requests, tokens))
        self._cut_at = now
        self._last_rejected.clear()
        # Under a real limit the accepted rate stays level as we slow down. If it falls, the 429s are noise.
        falling = (decline.settled or 0) > max(
            requests / 0.85, _FEWEST_TO_MEASURE / 2
        ) and not decline.blocked
        at_floor = self.requests.rate <= _SLOWEST_REQUESTS and decline.settled is not None
        if (falling or at_floor) and share < 0.7 and not self._is_blocked():
            self._noise, self._step, self._decline = share, _LARGEST_STEP, None
            if falling:
                self._restore(decline.rates_before, 1)
            return
        if decline.settled is None and now - decline.began >= 1:
            decline.settled = requests
        blocked = self._is_blocked()
        decline.blocked |= blocked
        self._pause = min(2 * self._pause, _LONGEST_PAUSE) if blocked else _FIRST_PAUSE
        if tokens / self.tokens.rate > max(0.6, requests / self.requests.rate):
            self._cut(self.tokens, tokens, self.tokens.ceiling / 100, first=first, blocked=blocked)
        else:
            self._cut(self.requests, requests, _SLOWEST_REQUESTS, first=first, blocked=blocked)

    def _cut(self, meter: Meter, accepted: float, slowest: float, *, first: bool, blocked: bool) -> None:
        lower, step = HEADROOM * min(accepted, meter.rate), _FIRST_STEP
        if meter.rate == math.inf:
            self.paused_until = max(self.paused_until, self._log[0].time + 1)
            # A small first burst shows how much the provider takes at once, not its rate.
            step = _LARGEST_STEP if accepted < 2 * _FEWEST_TO_MEASURE else step
        elif blocked:
            lower, step = max(lower, meter.rate / 2), _LARGEST_STEP
        elif first and self._step > _LARGE_STEP:
            # The last second's count lags behind a quick climb, so go back one step only.
            lower, step = max(lower, meter.rate / (1 + self._step)), self._step / 12
        meter.rate, self._step = min(meter.rate, max(lower, slowest)), step

    def _restore(self, rates: tuple[float, float], share: float) -> None:
        for meter, rate in zip((self.requests, self.tokens), rates, strict=True):
            meter.rate = max(meter.rate, min(rate * share, meter.ceiling))

    def _speed_up(self) -> None:
        if self._decline and self._decline.blocked:
            self._restore(self._decline.accepted_before, 0.5)
            self._step = _LARGEST_STEP
        self._decline, self._pause = None, _FIRST_PAUSE
        self._noise = min(0.99 * self._noise, 0.9 * self._noise + 0.1 * self._rejected / self._sent)
        if all(meter.rate == meter.ceiling for meter in (self.requests, self.tokens)):
            return
        for meter, accepted in zip((self.requests, self.tokens), self._accepted(), strict=True):
            # Raising the rate far above what is being sent would not test the limit.
            useful = max(meter.rate, 4 * accepted, 10)
            meter.rate = min(meter.rate * (1 + self._step), useful, meter.ceiling)
        self._step = min(self._step * _STEP_GROWTH, _LARGEST_STEP)
