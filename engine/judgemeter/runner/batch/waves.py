"""Sizes batches to fit a provider's limit on queued tokens, which shows only when a batch is rejected."""

import math

# Token counts are estimates, so a wave leaves some of the stated limit free.
_FILL = 0.9
_GROWTH = 1.5


class Waves:
    """`size` is the most tokens for one batch. Once it is set, batches go one after another."""

    def __init__(self) -> None:
        self.size: int | None = None
        self._ceiling = math.inf

    def rejected(self, tokens: int, limit: int) -> None:
        """A batch of about `tokens` did not fit. `limit` is 0 where the provider did not state it."""
        if limit:
            self._ceiling = limit * _FILL
        # If it should have fitted, the estimate is low or other batches are taking up the queue.
        smaller = self._ceiling if tokens > self._ceiling else tokens / 2
        self.size = max(1, int(min(smaller, self.size or math.inf)))

    def passed(self) -> None:
        if self.size is not None:
            self.size = max(1, int(min(self.size * _GROWTH + 1, self._ceiling)))
