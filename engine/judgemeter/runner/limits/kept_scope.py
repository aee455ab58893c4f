"""A cancel scope that stays open from one attempt to the next.

Opening and closing a scope takes a tenth of a call's CPU, and few attempts come near their deadline. So each
worker keeps one scope open, and replaces it only after an attempt that gave it a deadline.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import TracebackType

import anyio


class KeptScope:
    """Used like a new `anyio.CancelScope`, in the task that keeps it and not inside any other scope."""

    def __init__(self) -> None:
        self._open()

    def _open(self) -> None:
        self._scope, self._deadline = anyio.CancelScope().__enter__(), math.inf

    @property
    def deadline(self) -> float:
        return self._deadline

    @deadline.setter
    def deadline(self, moment: float) -> None:
        self._scope.deadline = self._deadline = moment

    def __enter__(self) -> None:
        pass

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> bool:
        if self._deadline == math.inf:
            return False
        try:
            return self._scope.__exit__(kind, error, trace)
        finally:
            self._open()

    def close(self) -> None:
        self._scope.__exit__(None, None, None)


AttemptScope = KeptScope | anyio.CancelScope
_KEPT = ContextVar[KeptScope | None]("kept scope", default=None)


@contextmanager
def keeping_a_scope() -> Iterator[None]:
    """Within this, `attempt_scope` reuses one scope. A task that is started here must keep its own."""
    token = _KEPT.set(kept := KeptScope())
    try:
        yield
    finally:
        kept.close()
        _KEPT.reset(token)


def attempt_scope() -> AttemptScope:
    """A scope that has no deadline yet."""
    return _KEPT.get() or anyio.CancelScope()
