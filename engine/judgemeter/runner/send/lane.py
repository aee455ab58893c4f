"""A lane sends the calls of one provider or function with its own workers, so it delays no other lane."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable

import anyio
import anyio.lowlevel
from anyio.abc import TaskGroup

from judgemeter.judging.replies.verdict import Reader
from judgemeter.providers.wire import Reply
from judgemeter.results.run import Stop
from judgemeter.runner.calls.calls import Call
from judgemeter.runner.limits.kept_scope import keeping_a_scope
from judgemeter.runner.send.outbox import Bill, Outbox

# Gives the next call, or None when there are no more.
Feed = Callable[[], Awaitable[Call | None]]


class Lane(ABC):
    def __init__(self, name: str, concurrency: int, first_workers: int, outbox: Outbox) -> None:
        self.name = name
        self.stopped: Stop | None = None
        self.in_flight = 0
        self.outbox = outbox
        self._concurrency = concurrency
        self._first_workers = min(first_workers, concurrency)
        self._widths: dict[Feed, int] = {}
        self._workers: TaskGroup | None = None

    @property
    def stops(self) -> list[Stop]:
        return [self.stopped] if self.stopped else []

    @abstractmethod
    async def ask(self, call: Call) -> bool:
        """Makes one call and puts its outcome in the outbox. True if it was answered."""

    async def keep(self, call: Call, reply: Reply, bill: Bill, reader: Reader) -> None:
        """Parses and records a reply. The call counts as in flight, as the user's parser may be slow."""
        self.in_flight += 1
        try:
            await self.outbox.answered(call, reply, bill, reader)
        finally:
            self.in_flight -= 1

    async def run(self, feeds: list[Feed]) -> None:
        """Each feed has workers of its own."""
        async with anyio.create_task_group() as self._workers:
            self._widths = dict.fromkeys(feeds, self._first_workers)
            for feed in feeds * self._first_workers:
                self._workers.start_soon(self._work, feed, self._workers)

    def most_workers(self, call: Call) -> int:
        """How many workers the feed of this call may have now."""
        return self._concurrency

    def stop(self, reason: str, message: str) -> None:
        """No further call starts. Those in flight are paid for, so they are waited for."""
        self.stopped = self.stopped or Stop(self.name, reason, message)
        self._end_if_idle()

    def _end_if_idle(self) -> None:
        if self.stopped and not self.in_flight and self._workers is not None:
            self._workers.cancel_scope.cancel()

    async def _work(self, feed: Feed, workers: TaskGroup) -> None:
        with keeping_a_scope():
            while not self.stopped and (call := await feed()) is not None:
                if self.outbox.blocks(call.judge):
                    self.outbox.skipped(call)
                    await anyio.lowlevel.checkpoint()
                    continue
                # Add one worker per answer, so that an unknown limit rejects a few calls, not hundreds.
                if await self.ask(call) and self._widths[feed] < self.most_workers(call):
                    self._widths[feed] += 1
                    workers.start_soon(self._work, feed, workers)
        self._end_if_idle()
