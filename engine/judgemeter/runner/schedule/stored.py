"""A snapshot of what the run directory holds for each call."""

import numpy as np

from judgemeter.runner.calls.calls import Calls, Numbers
from judgemeter.store.replies import Replies


class StoredCalls:
    def __init__(self, calls: Calls, replies: Replies) -> None:
        self.replies = replies
        self.positions = replies.positions(calls.keys)
        self.answered = replies.answered(self.positions)

    def unanswered(self, numbers: Numbers) -> Numbers:
        """Calls that failed before go last, so that a few which always fail never block the rest."""
        numbers = numbers[~self.answered[numbers]]
        tried = self.positions[numbers] >= 0
        return np.concatenate([numbers[~tried], numbers[tried]]) if tried.any() else numbers
