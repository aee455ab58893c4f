"""Workers as processes on this machine."""

import asyncio
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

from judgemeter.runner.send.engine import Job
from judgemeter.runner.workers.code import Code
from judgemeter.runner.workers.pool import WorkerDiedError, WorkerHandle
from judgemeter.runner.workers.worker import Worker, WorkReport, WorkRequest

T = TypeVar("T")

# These often go to the whole process group. The driver acts on them, and first collects the calls in flight.
_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


class LocalHandle:
    remote = False

    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None

    async def start(self, job: Job, code: Code) -> None:
        if self._pool is None:
            # Spawned, since forking a process that has threads can deadlock.
            with _signals_held():
                self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _exit_with_driver)
        await self._call(_start, job, code)

    async def exchange(self, request: WorkRequest) -> WorkReport:
        return await self._call(_exchange, request)

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(cancel_futures=True)
        self._pool = None

    async def _call(self, function: Callable[..., T], *arguments: object) -> T:
        assert self._pool is not None
        try:
            with _signals_held():
                answer = self._pool.submit(function, *arguments)
            return await asyncio.wrap_future(answer)
        except BrokenExecutor:
            self.close()
            raise WorkerDiedError from None


@contextmanager
def local_workers(count: int) -> Iterator[list[WorkerHandle]]:
    handles = [LocalHandle() for _ in range(count)]
    try:
        yield list(handles)
    finally:
        for handle in handles:
            handle.close()


@contextmanager
def _signals_held() -> Iterator[None]:
    """Blocks signals while a process starts. The child inherits the mask, which protects its start-up."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _exit_with_driver() -> None:
    """Leaves signals to the driver, and exits if the driver dies, since nobody would store the replies."""
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    # What users' functions print must stay out of --json.
    sys.stdout = sys.stderr

    def watch_driver() -> None:
        driver = multiprocessing.parent_process()
        assert driver is not None
        driver.join()
        os._exit(1)

    threading.Thread(target=watch_driver, daemon=True).start()


@cache
def _worker() -> Worker:
    return Worker()


def _start(job: Job, code: Code) -> None:
    _worker().start(job, code)


def _exchange(request: WorkRequest) -> WorkReport:
    report = _worker().exchange(request)
    assert report is not None
    return report
