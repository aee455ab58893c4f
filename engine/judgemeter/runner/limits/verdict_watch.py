"""Counts replies as they arrive, so that a judge that gives no verdict gets no further calls."""

from collections.abc import Iterable
from types import SimpleNamespace
from typing import Any, cast

from judgemeter.judging.verdict import Reader, Verdict
from judgemeter.providers.wire import Reply

# This many truncated or unparseable replies, and not one verdict, stop a judge.
ENOUGH_REPLIES = 32


class VerdictWatch:
    def __init__(self, judges: Iterable[str] = ()) -> None:
        # For each judge that has given no verdict yet, its truncated and unparseable replies.
        self.wasted = dict.fromkeys(judges, 0)

    def observe(self, judge: str, reply: Reply, reader: Reader) -> Reader:
        """Counts a truncated reply, and returns a reader that also reports its verdict to this watch."""
        if reply.status == "truncated":
            self._note(judge, [])

        async def read(*arguments: Any, **options: Any) -> Verdict:
            verdict = await reader.read(*arguments, **options)
            self._note(judge, verdict.labels or ())
            return verdict

        return cast(Reader, SimpleNamespace(read=read, fingerprint=reader.fingerprint))

    def _note(self, judge: str, labels: Iterable[str | None]) -> None:
        if any(label is not None for label in labels):
            self.wasted.pop(judge, None)
        elif judge in self.wasted:
            self.wasted[judge] += 1

    def blocks(self, judge: str) -> bool:
        return self.wasted.get(judge, 0) >= ENOUGH_REPLIES
