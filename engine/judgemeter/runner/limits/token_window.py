"""The tokens sent in the last second, for a provider that counts them over so short a window."""

from collections import deque

from judgemeter.runner.limits.ticket import Ticket

# A little over a second, since calls arrive unevenly.
_SECONDS = 1.008


class TokenWindow:
    def __init__(self) -> None:
        self._tickets: deque[Ticket] = deque()

    def add(self, ticket: Ticket) -> None:
        self._tickets.append(ticket)
        while self._tickets[0].time <= ticket.time - _SECONDS:
            self._tickets.popleft()

    def wait(self, now: float, tokens: float, capacity: float) -> float:
        """The seconds until `tokens` more fit under `capacity`."""
        for ticket in reversed(self._tickets):
            tokens += 0 if ticket.rejected else ticket.tokens
            if tokens > capacity:
                return max(0.0, ticket.time + _SECONDS - now)
        return 0.0
