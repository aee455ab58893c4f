"""A limit enforced over a sliding window, the strictest way that a provider counts."""

from collections import deque


class Window:
    """Admits a minute's limit in proportion over any `seconds`. A larger request needs an empty window."""

    def __init__(self, per_minute: float, seconds: float = 1.0) -> None:
        self.per_minute = per_minute
        self._seconds, self._capacity = seconds, per_minute * seconds / 60
        self._entries: deque[tuple[float, int]] = deque()  # when each leaves, and its amount
        self._used = 0

    @property
    def remaining(self) -> int:
        return max(int(self.per_minute) - self._used, 0)

    def wait(self, now: float, amount: int) -> float:
        """The seconds until `amount` fits; zero if it does now."""
        while self._entries and self._entries[0][0] <= now:
            self._used -= self._entries.popleft()[1]
        excess, until = self._used + amount - self._capacity, now
        for leaves, size in self._entries:
            if excess <= 0:
                break
            excess, until = excess - size, leaves
        return until - now

    def add(self, now: float, amount: int) -> None:
        self._entries.append((now + self._seconds * max(1, amount / self._capacity), amount))
        self._used += amount
