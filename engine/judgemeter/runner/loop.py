"""Runs an event loop on its own thread, so that sync callers work even inside a notebook's loop."""

import sys
from collections.abc import Awaitable, Callable
from concurrent.futures import wait
from contextlib import AbstractContextManager
from contextvars import ContextVar
from typing import TypeVar

from anyio.from_thread import BlockingPortal, start_blocking_portal

T = TypeVar("T")

# True within `run_blocking`, where only an interrupt cancels the work. An async caller may have a deadline.
BLOCKING = ContextVar("blocking", default=False)


def start_loop() -> AbstractContextManager[BlockingPortal]:
    return start_blocking_portal(backend_options={"use_uvloop": sys.platform != "win32"})


def run_blocking(work: Callable[[], Awaitable[T]]) -> T:
    """Ctrl-C cancels the work and waits for its clean-up. A second Ctrl-C does not wait."""

    async def marked() -> T:
        BLOCKING.set(True)
        return await work()

    with start_loop() as portal:
        future = portal.start_task_soon(marked)
        # Wait in short steps, because Windows does not deliver Ctrl-C during an endless wait.
        while not wait([future], timeout=0.2).done:
            pass
        return future.result()
