"""A spending limit that counts the calls in flight."""

from collections.abc import Callable

import anyio

SPENT = "The next call could take the spending past --max-cost."


class Budget:
    def __init__(self, left: float) -> None:
        self._left = left
        self._held = 0.0
        self._in_flight = 0
        self._changed: anyio.Event | None = None
        self._measured: set[str] = set()
        self._measuring: set[str] = set()

    async def hold(self, judge: str, most: Callable[[], float]) -> float | None:
        """Holds back the most that a call may cost. None where that will never be left.

        A judge's first call goes alone, since only its usage tells what such a call costs.
        """
        while True:
            amount = most()
            if amount > self._left and not self._in_flight:
                return None
            if judge not in self._measuring and self._held + amount <= self._left:
                break
            self._changed = self._changed or anyio.Event()
            await self._changed.wait()
        if judge not in self._measured:
            self._measuring.add(judge)
        self._held += amount
        self._in_flight += 1
        return amount

    def settle(self, judge: str, held: float, spent: float | None) -> None:
        """`spent` is None where the attempt was not billed."""
        self._in_flight -= 1
        self._held = self._held - held if self._in_flight else 0.0
        self._measuring.discard(judge)
        if spent is not None:
            self._left -= spent
            self._measured.add(judge)
        if self._changed is not None:
            self._changed.set()
            self._changed = None
