"""Holds calls back while a server has enough of them, and gives each attempt its deadline."""

import math
import time
from collections import deque
from typing import Literal

import anyio

from judgemeter.providers.wire import Fault
from judgemeter.runner.limits.concurrency import Concurrency, Flight
from judgemeter.runner.limits.kept_scope import AttemptScope, attempt_scope
from judgemeter.spec.judges import Provider

# Without a stated timeout, an attempt also gets this many times the longest latency yet, up to an hour.
_TIMES_LONGEST, _LONGEST_DEADLINE = 4, 3600.0
# Calls sent within this share of the timeout of each other may reach the server in any order.
_TOGETHER = 0.1
# How often `set_timers` looks for deadlines that are near.
_LOOK_SECONDS = 1.0


class Gate:
    """Calls pass in order of arrival. With `fixed`, the limit is the user's and never moves."""

    def __init__(self, provider: Provider, first: int, most: int) -> None:
        self.fixed = provider.concurrency is not None
        self.concurrency = Concurrency(first, most)
        # The longest latency since `take_news`, and until when other processes are known to fill the server.
        self._news, self._shared_until = 0.0, -math.inf
        self._timeout, self._timeout_stated = provider.timeout, "timeout" in provider.model_fields_set
        self._inside = 0
        self._waiting: deque[anyio.Event] = deque()
        self._deadlines: dict[Flight, AttemptScope] = {}
        self._extended_at = -math.inf
        # A deadline up to this time has its timer. A later one gets it from `set_timers`.
        self._timers_until = math.inf

    async def enter(self) -> None:
        if self._waiting or self._inside >= self.concurrency.limit:
            turn = anyio.Event()
            self._waiting.append(turn)
            try:
                await turn.wait()
            except BaseException:
                if turn.is_set():
                    self.leave()
                else:
                    self._waiting.remove(turn)
                raise
        else:
            self._inside += 1
        if self.concurrency.paused_until and (wait := self.concurrency.paused_until - time.monotonic()) > 0:
            with anyio.CancelScope(shield=True):
                await anyio.sleep(wait)

    def leave(self) -> None:
        self._inside -= 1
        while self._waiting and self._inside < self.concurrency.limit:
            self._inside += 1
            self._waiting.popleft().set()

    def begin(self, now: float, *, after_timeout: bool) -> tuple[Flight, AttemptScope]:
        """The deadline is on the wall clock, since each keep-alive byte would restart a read timeout."""
        flight = self.concurrency.sent(now)
        longer = after_timeout and not self._timeout_stated
        flight.deadline = now + (_LONGEST_DEADLINE if longer else self._timeout)
        scope = self._deadlines[flight] = attempt_scope()
        if flight.deadline <= self._timers_until:
            self._set_timer(flight, scope)
        return flight, scope

    async def set_timers(self) -> None:
        """While this runs, an attempt gets a timer only once its deadline is near. Few ever need one."""
        try:
            while True:
                self._set_timers_until(time.monotonic() + 2 * _LOOK_SECONDS)
                await anyio.sleep(_LOOK_SECONDS)
        finally:
            self._set_timers_until(math.inf)

    def _set_timers_until(self, moment: float) -> None:
        before, self._timers_until = self._timers_until, moment
        for flight, scope in self._deadlines.items():
            if before < flight.deadline <= moment:
                self._set_timer(flight, scope)

    def _set_timer(self, flight: Flight, scope: AttemptScope) -> None:
        # The event loop's clock need not be `time.monotonic`.
        scope.deadline = anyio.current_time() + flight.deadline - time.monotonic()

    def end(self, flight: Flight) -> None:
        del self._deadlines[flight]
        self.concurrency.ended()

    def answered(self, flight: Flight, now: float) -> None:
        latency = now - flight.started
        if latency > self._news:
            self._news = latency
        if not self.fixed:
            self.concurrency.answered(flight, now)
        self._extend(latency, now)

    def faulted(self, flight: Flight, now: float, fault: Fault) -> None:
        if self.fixed:
            return
        if fault.load == "busy":
            self.concurrency.refused(flight, now)
        elif fault.load == "timeout":
            self.concurrency.timed_out(flight, now)

    def take_news(self) -> float:
        """The longest latency since the last look, for other processes that share the server; 0 if none."""
        news, self._news = self._news, 0.0
        return news

    def hear(self, latency: float) -> None:
        """Notes an answer that another process got."""
        now = time.monotonic()
        self._shared_until = max(self._shared_until, now + _TIMES_LONGEST * latency + 1)
        self._extend(latency, now)

    def fills_server(self) -> Literal["here", "elsewhere"] | None:
        """Where the run has calls open that would explain a refusal."""
        if self.fixed:
            return None
        if time.monotonic() < self._shared_until:
            return "elsewhere"
        return "here" if self.concurrency.open else None

    def _extend(self, latency: float, now: float) -> None:
        """After an answer, the calls that may have been queued behind it start their deadlines anew."""
        if not self._timeout_stated and latency * _TIMES_LONGEST > self._timeout:
            self._timeout = min(latency * _TIMES_LONGEST, _LONGEST_DEADLINE)
        elif (self.fixed and self._timeout_stated) or min(latency, now - self._extended_at) < (
            self._timeout * _TOGETHER
        ):
            return
        self._extended_at = now
        sent, deadline = now - latency - self._timeout * _TOGETHER, now + self._timeout
        for flight, scope in self._deadlines.items():
            if flight.started >= sent and flight.deadline < deadline:
                flight.deadline = deadline
                if scope.deadline < math.inf:
                    self._set_timer(flight, scope)
