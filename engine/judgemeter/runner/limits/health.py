"""Tells a model that is down, or that rejects everything, from one that fails a few calls."""

import time

from judgemeter.providers.wire import Fault

# This many replies, and not one usable verdict, stop a judge.
ENOUGH_REPLIES = 32
# If fewer calls than this are failing while others are open, the fault may lie with those calls.
_MANY = 16
_FIRST_CALLS = 32
_ALIKE_REJECTIONS = 3
# A model that has never answered is more likely a wrong address than an outage.
_FIRST_PATIENCE = 20.0


class Health:
    """Tracks one judge. `fault` and `failed` return the reason to stop it, if there is one."""

    def __init__(self, patience: float) -> None:
        self.ever_answered = False
        self.open_calls = 0
        self._patience = patience
        # Which of the first calls sent have failed. Rejections arrive first, so arrival order misleads.
        self._first_calls: dict[bytes, bool] = {}
        # These are reset by each answer.
        self._in_trouble: set[bytes] = set()
        self._trouble_began = 0.0
        self._gave_up = self._rejections = 0

    def started(self, key: bytes) -> None:
        if len(self._first_calls) < _FIRST_CALLS:
            self._first_calls[key] = False

    def answered(self) -> bool:
        """True if this answer ends an outage."""
        self.ever_answered = True
        outage = self._gave_up >= _MANY
        self._in_trouble.clear()
        self._gave_up = self._rejections = 0
        return outage

    def fault(self, key: bytes, fault: Fault) -> str | None:
        """Notes an attempt without an answer."""
        if fault.action == "stop":
            self._rejections += 1
            return fault.message if fault.certain or self._rejections >= _ALIKE_REJECTIONS else None
        if fault.action == "fail":
            return None
        now = time.monotonic()
        if not self._in_trouble:
            self._trouble_began = now
        self._in_trouble.add(key)
        patience = self._patience
        if not self.ever_answered and fault.action != "slow":
            patience = min(patience, _FIRST_PATIENCE)
        # A wait that the provider asked for is no sign that it is down.
        waited = now - self._trouble_began - (fault.retry_after or 0)
        if waited > patience and len(self._in_trouble) >= min(_MANY, max(self.open_calls, 2)):
            return f"No call was answered for {patience:g} s. The last fault: {fault.message}"
        return None

    def failed(self, key: bytes, fault: Fault) -> str | None:
        """Notes a call that ended without an answer."""
        self._gave_up += fault.action in ("retry", "slow")
        # A prompt that is too long or is filtered says nothing about other prompts.
        if key in self._first_calls and not (fault.action == "fail" and fault.certain):
            self._first_calls[key] = True
        if not self.ever_answered and sum(self._first_calls.values()) == _FIRST_CALLS:
            return f"The first {_FIRST_CALLS} calls all failed. The last fault: {fault.message}"
        return None
