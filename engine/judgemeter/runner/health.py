"""Tells a provider that is down, or that rejects everything, from one that fails a few calls."""

import time

from judgemeter.providers.wire import Fault

# With fewer calls in trouble than this, the fault may lie with those calls.
_MANY = 16
_FIRST_CALLS = 32


class Health:
    def __init__(self, patience: float) -> None:
        self._patience = patience
        self._ever_answered = False
        # Whether each of the first calls has failed. Counted as sent: rejections come back before answers.
        self._first_calls: dict[bytes, bool] = {}
        # All of these count from the last answer.
        self._in_trouble: set[bytes] = set()
        self._trouble_began = 0.0
        self._gave_up = 0

    def started(self, key: bytes) -> None:
        if len(self._first_calls) < _FIRST_CALLS:
            self._first_calls[key] = False

    def answered(self) -> bool:
        """True if this answer ends an outage."""
        self._ever_answered = True
        outage = self._gave_up >= _MANY
        self._in_trouble.clear()
        self._gave_up = 0
        return outage

    def fault(self, key: bytes, fault: Fault) -> str | None:
        """Notes an attempt without an answer. Returns the reason to stop, if there is one."""
        if fault.action == "fail":
            return None
        now = time.monotonic()
        if not self._in_trouble:
            self._trouble_began = now
        self._in_trouble.add(key)
        # A wait that the provider asked for is no sign that it is down.
        waited = now - self._trouble_began - (fault.retry_after or 0)
        if len(self._in_trouble) >= _MANY and waited > self._patience:
            return f"No call was answered for {self._patience:g} s. The last fault: {fault.message}"
        return None

    def failed(self, key: bytes, fault: Fault) -> str | None:
        """Notes a call that ended without an answer. Returns the reason to stop, if there is one."""
        self._gave_up += fault.action != "fail"
        if key in self._first_calls:
            self._first_calls[key] = True
        if not self._ever_answered and sum(self._first_calls.values()) == _FIRST_CALLS:
            return f"The first {_FIRST_CALLS} calls all failed. The last fault: {fault.message}"
        return None
