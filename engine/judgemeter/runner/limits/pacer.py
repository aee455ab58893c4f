"""Admits a provider's calls one at a time, in order of arrival, at the throttle's rates.

On its own, aiolimiter allows a burst at the start, starves large requests and cannot change its rate. So here
it meters seconds in a very small bucket: a call costs its requests or tokens divided by the rate, acquired in
slices. The wait comes after the call is sent, so its real token count can correct the estimate.
"""

import math
import time

import anyio
from aiolimiter import AsyncLimiter

from judgemeter.providers.wire import Limits
from judgemeter.runner.limits.throttle import HEADROOM, Meter, Throttle
from judgemeter.runner.limits.ticket import Ticket
from judgemeter.runner.limits.token_window import TokenWindow
from judgemeter.spec.judges import Provider

_BUCKET_SECONDS = 0.012
# The first calls also open connections, so they arrive late and bunch up with the next ones.
_WARM_UP_SECONDS = 0.04
# Tokens that were reserved and not used are a credit, up to this much of a second's worth.
_MOST_CREDIT_SECONDS = 0.25
# The share of one second's tokens that may be sent within it. The rest allows for wrong estimates.
_WINDOW_FILL = 0.995


class _Debt:
    """The requests or tokens that have been sent, and whose time has not yet been waited out."""

    def __init__(self, meter: Meter) -> None:
        self._meter = meter
        self._limiter = AsyncLimiter(_BUCKET_SECONDS, _BUCKET_SECONDS)
        self._owed = 0.0
        # When the limiter's bucket will have run empty.
        self._empty_at = time.monotonic()

    def charge(self, units: float, now: float) -> None:
        if (rate := self._meter.rate) < math.inf:
            self.is_owed(now)
            owed, least = self._owed + units, -_MOST_CREDIT_SECONDS * rate
            self._owed = owed if owed > least else least

    def is_owed(self, now: float) -> bool:
        """Also counts idle time against the debt, since an empty bucket ignores it."""
        if now > self._empty_at:
            if self._owed > 0:
                owed = self._owed - (now - self._empty_at) * self._meter.rate
                self._owed = owed if owed > 0 else 0.0
            self._empty_at = now
        return self._owed > 1e-9

    async def pay(self) -> None:
        while self.is_owed(time.monotonic()):
            rate = self._meter.rate
            seconds = min(self._owed / rate, _BUCKET_SECONDS / 2)
            await self._limiter.acquire(seconds)
            self._owed -= seconds * rate
            self._empty_at += seconds


class Pacer:
    def __init__(self, provider: Provider, share: float) -> None:
        """`share` is this process's part of every limit."""
        self.throttle = Throttle()
        self._provider, self._share = provider, share
        self._turn, self._newcomers = anyio.Lock(fast_acquire=True), anyio.Lock(fast_acquire=True)
        self._requests, self._tokens = _Debt(self.throttle.requests), _Debt(self.throttle.tokens)
        self._started = False
        self._window = TokenWindow()
        self.learn(Limits())

    def learn(self, limits: Limits) -> None:
        """Takes a limit from the provider's headers where the spec states none."""
        stated, throttle = self._provider, self.throttle
        for meter, debt, limit, sent in zip(
            (throttle.requests, throttle.tokens),
            (self._requests, self._tokens),
            (stated.rpm or limits.rpm, stated.tpm or limits.tpm),
            throttle.sent_since(time.monotonic() - 1),
            strict=True,
        ):
            if limit:
                unpaced = meter.rate == math.inf
                meter.limit_to(limit * self._share / 60)
                if unpaced:
                    # What went out before the limit was known has used up part of this second.
                    debt.charge(min(sent, meter.rate), time.monotonic())

    async def admit(self, tokens: float, *, again: bool = False, make_room: bool = False) -> Ticket:
        """Waits for the call's turn. Retries (`again`) go before new calls.

        With `make_room`, the call's own tokens are waited out first, so that a rejected long prompt now fits.
        """
        throttle, now = self.throttle, time.monotonic()
        if now >= throttle.paused_until:
            throttle.review(now)
            if throttle.unpaced:
                return throttle.sent(now, tokens)
            if not make_room and self._is_clear(now):
                return self._let_through(now, tokens, tokens)
        if again:
            return await self._take_turn(tokens, make_room)
        async with self._newcomers:
            return await self._take_turn(tokens, make_room)

    def _is_clear(self, now: float) -> bool:
        """Whether a call has nothing to wait for, so that it need not queue for its turn."""
        return not (
            self.throttle.ever_rejected
            or self._newcomers.locked()
            or self._turn.locked()
            or self._tokens.is_owed(now)
            or self._requests.is_owed(now)
        )

    async def _take_turn(self, tokens: float, make_room: bool) -> Ticket:
        throttle = self.throttle
        async with self._turn:
            if make_room:
                self._tokens.charge(tokens, time.monotonic())
            while True:
                await self._tokens.pay()
                await self._requests.pay()
                if throttle.ever_rejected:
                    await self._fit(tokens)
                now = time.monotonic()
                if now >= throttle.paused_until:
                    break
                await anyio.sleep(throttle.paused_until - now)
            throttle.review(now)
            return self._let_through(now, tokens, 0 if make_room else tokens)

    def _let_through(self, now: float, tokens: float, unpaid: float) -> Ticket:
        self._tokens.charge(unpaid, now)
        self._requests.charge(1 if self._started else 1 + _WARM_UP_SECONDS * self.throttle.requests.rate, now)
        self._started = True
        ticket = self.throttle.sent(now, tokens)
        self._window.add(ticket)
        return ticket

    async def _fit(self, tokens: float) -> None:
        """At an even pace, a long prompt can overfill one second. It waits, and later calls catch up."""
        meter, now = self.throttle.tokens, time.monotonic()
        capacity = meter.ceiling / HEADROOM * _WINDOW_FILL
        # Tiny calls fit within the headroom, and to fit huge ones would leave much of each second empty.
        if capacity / 2000 < tokens < capacity / 4 and (wait := self._window.wait(now, tokens, capacity)):
            await anyio.sleep(wait)
            later = time.monotonic()
            self._tokens.charge((now - later) * meter.rate, later)

    def settle(self, ticket: Ticket, tokens: float) -> None:
        """Corrects a call's estimate by the tokens that the provider counted."""
        self._tokens.charge(tokens - ticket.tokens, time.monotonic())
        ticket.tokens = tokens
