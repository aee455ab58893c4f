"""Spreads calls over worker processes. The driver alone writes, and knows which calls each worker holds."""

import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice, product
from typing import Protocol

import anyio
import pyarrow.compute as pc

from judgemeter.results.run import Stop
from judgemeter.runner.calls.calls import Call, Calls, Numbers
from judgemeter.runner.send.engine import Job, concurrency_of
from judgemeter.runner.send.outbox import Outbox
from judgemeter.runner.workers.worker import Status, Supply

_EXCHANGE_SECONDS = 0.05
# Calls that a worker holds beyond those in flight, so that it never waits for the next exchange.
_AHEAD = 1000
_MOST_DEATHS_IN_A_ROW = 8


class Handle(Protocol):
    """A `Worker` elsewhere. Both methods give None where it has died; the next `start` has a new one."""

    async def start(self, job: Job) -> bool | None: ...

    async def exchange(self, supply: Supply) -> Status | None: ...


class _Load:
    """One worker's part of one lane."""

    def __init__(self, calls: Iterator[Call], depth: int) -> None:
        self.held: dict[bytes, Call] = {}
        self.closed = False
        self._calls, self._depth = calls, depth

    def more(self) -> list[Call]:
        room = max(0, self._depth - len(self.held))
        calls = list(islice(self._calls, room))
        self.closed = self.closed or len(calls) < room
        self.held |= {call.key: call for call in calls}
        return calls

    def take_back(self) -> None:
        self._calls = chain(list(self.held.values()), self._calls)
        self.held, self.closed = {}, False


class Fleet:
    def __init__(self, job: Job, handles: list[Handle], outbox: Outbox) -> None:
        # Each worker has at least one call in flight, so more of them would pass a stated concurrency.
        stated = [job.spec.providers[lane].concurrency for lane in job.keys if lane in job.spec.providers]
        handles = handles[: min((max(1, int(calls * job.share)) for calls in stated if calls), default=None)]
        self._job, self._handles, self._outbox = job, handles, outbox
        self._budgets = [None if job.budget is None else job.budget / len(handles) for _ in handles]
        self._stops: dict[Stop, None] = {}
        self._halted = False

    @property
    def stops(self) -> list[Stop]:
        return list({(stop.provider, stop.judge): stop for stop in self._stops}.values())

    def halt(self, reason: str, message: str) -> None:
        self._halted = True

    async def send(self, calls: Calls, numbers: Numbers) -> None:
        count = len(self._handles)
        stopped = {stop.provider for stop in self._stops if stop.judge is None}
        lanes = {lane: own for lane, own in calls.by_lane(numbers).items() if lane not in stopped}
        async with anyio.create_task_group() as tasks:
            for place in range(count):
                parts = {lane: own[place::count] for lane, own in lanes.items() if len(own) > place}
                loads = {lane: _Load(calls.read(own), self._depth(lane)) for lane, own in parts.items()}
                if loads:
                    tasks.start_soon(self._keep_busy, place, loads)

    def _depth(self, lane: str) -> int:
        """A worker holds back failed calls until it knows whether the provider is down; they count too."""
        provider = self._job.spec.providers.get(lane)
        return _AHEAD + (2 * concurrency_of(provider) if provider else 0)

    async def _keep_busy(self, place: int, loads: dict[str, _Load]) -> None:
        handle, job, deaths = self._handles[place], self._job, 0
        while not self._halted:
            keys = {lane: job.keys[lane] for lane in loads}
            own = replace(job, keys=keys, share=job.share / len(self._handles), budget=self._budgets[place])
            status = None
            if await handle.start(own):
                while (status := await self._exchange(place, loads)) and not status.finished:
                    deaths = 0 if status.delivery.batches else deaths
            if status is not None:
                return
            deaths += 1
            if deaths > _MOST_DEATHS_IN_A_ROW:
                message = f"A worker process died {deaths} times in a row. Run with one process to see why."
                self._stops |= {Stop(lane, "worker", message): None for lane in loads}
                return
            for load in loads.values():
                load.take_back()

    async def _exchange(self, place: int, loads: dict[str, _Load]) -> Status | None:
        started = time.monotonic()
        calls = {lane: load.more() for lane, load in loads.items()}
        closed = [lane for lane, load in loads.items() if load.closed]
        status = await self._handles[place].exchange(Supply(calls, closed, self._halted))
        if status is None:
            return None
        self._outbox.forward(status.delivery)
        self._stops |= dict.fromkeys(status.stops)
        ended = status.delivery.skipped
        for batch in status.delivery.batches:
            ended += batch["key"].to_pylist()
            if (budget := self._budgets[place]) is not None:
                self._budgets[place] = budget - pc.sum(batch["charged"]).as_py()
        for load, key in product(loads.values(), ended):
            load.held.pop(key, None)
        await anyio.sleep(max(0.0, started + _EXCHANGE_SECONDS - time.monotonic()))
        return status
