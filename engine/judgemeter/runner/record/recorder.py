"""Moves finished calls from the outbox to the journal, also while a run is being interrupted."""

import math
import time
from collections.abc import Awaitable, Callable

import anyio
import anyio.to_thread
import pyarrow as pa

from judgemeter.results.run import Progress
from judgemeter.runner.loop import BLOCKING
from judgemeter.runner.record.tally import Tally
from judgemeter.runner.send.engine import Sender
from judgemeter.runner.send.outbox import Outbox
from judgemeter.store.origins import stamped
from judgemeter.store.writing.appender import Appender
from judgemeter.store.writing.unsettled import Unsettled

Watcher = Callable[[Progress], None]

# A reply is on disk within about this long, plus the time of one sync.
_FLUSH_SECONDS = 0.1
_PROGRESS_SECONDS = 0.5
# After an interrupt, a call counts as hung once it has had this long, and this many times the slowest reply.
_LEAST_WAIT_SECONDS, _TIMES_SLOWEST = 30.0, 4
# The wait for a batch, whose results stay at the provider, and for an async caller that cancels.
_SHORT_WAIT_SECONDS = 3.0


class Recorder:
    def __init__(
        self, appender: Appender, unsettled: Unsettled, tally: Tally, watcher: Watcher | None
    ) -> None:
        self.outbox = Outbox()
        self.halted = False
        # Each judge's address or file hash, which is stored with its replies.
        self.origins: dict[str, str | None] = {}
        self.appender, self.tally, self._watcher = appender, tally, watcher
        self._unsettled = unsettled
        self._writing = anyio.Lock()
        # Writing has its own thread, so that the user's functions cannot block it.
        self._thread = anyio.CapacityLimiter(1)

    async def flush(self) -> None:
        """Returns once all that the outbox held is on disk, or the appender is full."""
        with anyio.CancelScope(shield=True):
            async with self._writing:
                delivery = self.outbox.collect()
                self.tally.add(delivery)
                dollars = round(delivery.unsettled, 10)
                if delivery.batches or dollars != self._unsettled.dollars:
                    await anyio.to_thread.run_sync(
                        self._write, delivery.batches, dollars, limiter=self._thread
                    )

    def _write(self, batches: list[pa.RecordBatch], unsettled: float) -> None:
        if batches:
            self.appender.append(stamped(pa.concat_batches(batches), self.origins))
        if unsettled != self._unsettled.dollars:
            self._unsettled.write(unsettled)

    async def during(self, sender: Sender, work: Callable[[], Awaitable[None]], *, batch: bool) -> None:
        """Runs `work` and records what it sends. If cancelled, it first waits for the calls in flight."""
        working, finished = anyio.CancelScope(shield=True), anyio.Event()

        async def shielded() -> None:
            with working:
                async with anyio.create_task_group() as tasks:
                    tasks.start_soon(self._keep_flushing, sender)
                    await work()
                    tasks.cancel_scope.cancel()
            finished.set()

        try:
            async with anyio.create_task_group() as group:
                group.start_soon(shielded)
                try:
                    await finished.wait()
                except anyio.get_cancelled_exc_class():
                    self.halted = True
                    sender.halt("interrupted", "The run was interrupted.")
                    wait = self._longest_wait() if BLOCKING.get() and not batch else _SHORT_WAIT_SECONDS
                    working.deadline = anyio.current_time() + wait
                    raise
        except ExceptionGroup as faults:
            raise _first(faults) from None
        finally:
            await self.flush()
            self._show()

    def _longest_wait(self) -> float:
        """Calls in flight are paid for. Those of a judge with no reply yet get their whole timeout."""
        slowest = [
            count.slowest or math.inf for count in self.tally.counts.values() if count.done < count.total
        ]
        return max(_LEAST_WAIT_SECONDS, _TIMES_SLOWEST * max(slowest, default=0.0))

    async def _keep_flushing(self, sender: Sender) -> None:
        shown = 0.0
        while True:
            started = time.monotonic()
            if started - shown >= _PROGRESS_SECONDS:
                shown = started
                self._show()
            await self.flush()
            if self.appender.full:
                self.halted = True
                sender.halt("disk", "The run directory cannot be written.")
            await anyio.sleep(max(0.0, started + _FLUSH_SECONDS - time.monotonic()))

    def _show(self) -> None:
        if self._watcher is not None:
            self._watcher(self.tally.progress())


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
