"""A spending limit that counts the calls in flight."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import anyio

SPENT = "The rest of --max-cost may not cover another call."


class Quote(NamedTuple):
    """The money that a call needs when it is sent alone, and when other calls are in flight.

    With an output cap, `alone` bounds the cost. `at_worst` also allows for surprises that would hit every
    call in flight at once: a dearer service tier or, without a cap, replies far longer than any yet.
    """

    alone: float
    at_worst: float


class Budget:
    def __init__(self, left: float, lanes: int) -> None:
        self._left, self._lanes = left, lanes
        self._held = defaultdict[str, float](float)
        self._in_flight = defaultdict[str, int](int)
        self._all_in_flight = 0
        self._changed: anyio.Event | None = None
        self._measured: set[str] = set()
        self._measuring: set[str] = set()

    async def hold(self, lane: str, judge: str, quote: Callable[[], Quote]) -> float | None:
        """Reserves the most that a call may cost. Returns that amount, or None if it cannot be covered.

        A judge's first call is sent alone, because its usage is needed to estimate the others. The last calls
        are also sent alone, so that without an output cap one long reply at most can exceed the limit.
        """
        while True:
            alone, amount = quote()
            if self.hold_beside_others(lane, judge, amount):
                return amount
            if not self._all_in_flight:
                if alone > self._left:
                    return None
                self._reserve(lane, judge, amount)
                return amount
            self._changed = self._changed or anyio.Event()
            await self._changed.wait()

    def hold_beside_others(self, lane: str, judge: str, amount: float) -> bool:
        """The usual case of `hold`: reserves `amount` if calls are in flight and there is room for more."""
        if not self._all_in_flight or judge in self._measuring:
            return False
        # Each lane may reserve only its share, or a slow provider would tie up the whole budget.
        fair = not self._in_flight[lane] or self._held[lane] + amount <= self._left / self._lanes
        if not fair or sum(self._held.values()) + amount > self._left:
            return False
        self._reserve(lane, judge, amount)
        return True

    def _reserve(self, lane: str, judge: str, amount: float) -> None:
        if judge not in self._measured:
            self._measuring.add(judge)
        self._held[lane] += amount
        self._in_flight[lane] += 1
        self._all_in_flight += 1

    def settle(self, lane: str, judge: str, held: float, spent: float, *, measured: bool) -> None:
        self._in_flight[lane] -= 1
        self._all_in_flight -= 1
        self._held[lane] = self._held[lane] - held if self._in_flight[lane] else 0.0
        self._left -= spent
        self._measuring.discard(judge)
        if measured:
            self._measured.add(judge)
        if self._changed is not None:
            self._changed.set()
            self._changed = None
