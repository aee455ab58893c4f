"""A worker in another process: it is fed calls and hands back Arrow batches. It never touches the store."""

import gc
from collections import deque
from collections.abc import Iterable, Mapping
from concurrent.futures import Future
from contextlib import ExitStack
from dataclasses import dataclass, replace
from tempfile import TemporaryDirectory

import anyio
import pyarrow as pa
import pyarrow.compute as pc

from judgemeter.errors import JudgemeterError
from judgemeter.results.run import Stop
from judgemeter.runner.calls.calls import Call, lanes_of
from judgemeter.runner.limits.scopes import Stream, streams_of
from judgemeter.runner.loop import start_loop
from judgemeter.runner.send.engine import Engine, Job, open_engine
from judgemeter.runner.send.outbox import Delivery, Outbox
from judgemeter.runner.workers.code import Code, check_same, install
from judgemeter.runner.workers.keys import Grant, RelayedKey
from judgemeter.store.rows import REPLY_SCHEMA


@dataclass(frozen=True)
class WorkRequest:
    """More calls for each stream, the streams that will get no more, and whether to stop."""

    calls: Mapping[Stream, Iterable[Call]]
    closed: list[Stream]
    halt: bool
    # By judge, the latency of an answer that another worker has just got.
    news: dict[str, float]
    # The latest key of each provider that has a key function.
    grants: dict[str, Grant]


@dataclass(frozen=True)
class WorkReport:
    """What has happened since the last exchange, in the form that costs the driver least."""

    # The delivery's batches are taken out and sent as `rows`, since Arrow's own format is read far faster.
    delivery: Delivery
    rows: list[bytes]
    # The keys of the calls that have a row or were skipped, and what the budget counted for them.
    ended: list[bytes]
    charged: float
    stops: list[Stop]
    finished: bool
    news: dict[str, float]
    # By provider, the number of the key that the worker waits to have replaced.
    spent_keys: dict[str, int]

    def unpacked(self) -> Delivery:
        batches = [pa.ipc.read_record_batch(pa.py_buffer(rows), REPLY_SCHEMA) for rows in self.rows]
        return replace(self.delivery, batches=batches)


class _Queue:
    def __init__(self) -> None:
        self._calls: deque[Call] = deque()
        self._closed = False
        self._supplied = anyio.Event()

    def extend(self, calls: Iterable[Call], closed: bool) -> None:
        self._calls += calls
        self._closed = closed
        self._supplied.set()
        self._supplied = anyio.Event()

    async def next_call(self) -> Call | None:
        while not self._calls and not self._closed:
            await self._supplied.wait()
        return self._calls.popleft() if self._calls else None


class _RunningJob:
    """One job while it runs on the worker's event loop."""

    def __init__(self, job: Job, code: Code) -> None:
        self._job, self._code = job, code
        self._outbox = Outbox()
        streams = streams_of(job.spec, lanes_of(job.spec))
        self._queues = {stream: _Queue() for stream in streams if stream[0] in job.api_keys}
        self._engine = Engine(job.spec, {})
        self._keys = {lane: RelayedKey(key.number) for lane, key in job.api_keys.items()}
        self._faults: list[Stop] = []
        self._finished = False

    async def work(self) -> None:
        try:
            check_same(self._job.spec, self._code)
            async with open_engine(self._job, self._outbox, key_sources=self._keys) as self._engine:
                await self._engine.run({key: queue.next_call for key, queue in self._queues.items()})
        except Exception as error:
            said = str(error) if isinstance(error, JudgemeterError) else f"A worker failed: {error!r}"
            self._faults = [Stop(lane, "worker", said) for lane in self._job.api_keys]
        finally:
            self._finished = True

    def exchange(self, request: WorkRequest) -> WorkReport:
        for stream, queue in self._queues.items():
            queue.extend(request.calls.get(stream, []), stream in request.closed)
        for lane in request.grants.keys() & self._keys.keys():
            self._keys[lane].hear(request.grants[lane])
        spent = {lane: key.spent for lane, key in self._keys.items() if key.spent is not None}
        news = {}
        for judge, gate in self._engine.gates.items():
            if judge in request.news:
                gate.hear(request.news[judge])
                self._engine.answered_elsewhere(judge)
            if latency := gate.take_news():
                news[judge] = latency
        if request.halt:
            self._engine.halt("interrupted", "The run was interrupted.")
        delivery = self._outbox.collect()
        batches = delivery.batches
        return WorkReport(
            delivery=replace(delivery, batches=[], skipped=[]),
            rows=[batch.serialize().to_pybytes() for batch in batches],
            ended=[*delivery.skipped, *(key for batch in batches for key in batch["key"].to_pylist())],
            charged=sum(pc.sum(batch["charged"]).as_py() for batch in batches),
            stops=[*self._engine.stops, *self._faults],
            finished=self._finished,
            news=news,
            spent_keys=spent,
        )


class Worker:
    def __init__(self) -> None:
        # Arrow imports pandas for its first array, which must not use up the wait after an interrupt.
        pa.array([0])
        # As in the command's own process, the default would scan the calls in flight over and over.
        gc.set_threshold(50_000, 20, 20)
        self._lifetime = ExitStack()
        self._portal = self._lifetime.enter_context(start_loop())
        self._running: _RunningJob | None = None
        self._task: Future[None] | None = None
        self._code_folder: TemporaryDirectory[str] | None = None

    def start(self, job: Job, code: Code) -> None:
        """Drops any earlier job: the driver has taken its calls back."""
        if self._task is not None:
            self._task.cancel()
        if code.files and self._code_folder is None:
            self._code_folder = install(code)
        self._running = self._portal.call(_RunningJob, job, code)
        self._task = self._portal.start_task_soon(self._running.work)

    def exchange(self, request: WorkRequest) -> WorkReport | None:
        """Returns None if the worker has no job, as happens after Ray restarts it."""
        return None if self._running is None else self._portal.call(self._running.exchange, request)

    def remove_files(self) -> None:
        if self._code_folder is not None:
            self._code_folder.cleanup()
