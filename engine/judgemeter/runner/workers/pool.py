"""Spreads calls over worker processes. The driver alone writes, and knows which calls each worker holds."""

import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice, product
from typing import Protocol

import anyio
import pyarrow.compute as pc

from judgemeter.judging.parts import image_bytes
from judgemeter.results.run import Stop
from judgemeter.runner.calls.calls import Call, Calls, Numbers
from judgemeter.runner.limits.budget import SPENT
from judgemeter.runner.limits.image_load import IMAGE_MEMORY
from judgemeter.runner.limits.scopes import Stream, most_concurrency
from judgemeter.runner.send.engine import Job, by_stream
from judgemeter.runner.send.outbox import Outbox
from judgemeter.runner.workers.keys import DriverKeys
from judgemeter.runner.workers.worker import WorkReport, WorkRequest

_EXCHANGE_SECONDS = 0.05
# Calls that a worker holds beyond those in flight, so that it never waits for the next exchange.
_AHEAD = 1000
_MOST_DEATHS_IN_A_ROW = 8


class WorkerHandle(Protocol):
    """A `Worker` in another process. Both methods return None if it has died; `start` then replaces it."""

    async def start(self, job: Job) -> bool | None: ...

    async def exchange(self, request: WorkRequest) -> WorkReport | None: ...


class _Assignment:
    """The calls of one stream that are assigned to one worker."""

    def __init__(self, calls: Iterator[Call], depth: int, image_room: int | None) -> None:
        self.held: dict[bytes, Call] = {}
        self.closed = False
        self._calls, self._depth, self._image_room = calls, depth, image_room

    def more(self) -> list[Call]:
        room = max(0, self._depth - len(self.held))
        if self._image_room is not None:
            return self._more_with_images(room, self._image_room)
        calls = list(islice(self._calls, room))
        self.closed = self.closed or len(calls) < room
        self.held |= {call.key: call for call in calls}
        return calls

    def _more_with_images(self, room: int, image_room: int) -> list[Call]:
        calls: list[Call] = []
        image_room -= sum(image_bytes(call.prompt) for call in self.held.values())
        while len(calls) < room and image_room > 0:
            if (call := next(self._calls, None)) is None:
                self.closed = True
                break
            calls.append(call)
            self.held[call.key] = call
            image_room -= image_bytes(call.prompt)
        return calls

    def rest(self) -> Iterator[Call]:
        """The calls that have not ended."""
        return chain(list(self.held.values()), self._calls)

    def take_back(self) -> None:
        self._calls = self.rest()
        self.held, self.closed = {}, False


class WorkerPool:
    def __init__(self, job: Job, handles: list[WorkerHandle], outbox: Outbox) -> None:
        # Each worker has at least one call in flight, so too many workers would exceed a stated concurrency.
        stated = [job.spec.providers[lane].concurrency for lane in job.api_keys if lane in job.spec.providers]
        handles = handles[: min((max(1, int(calls * job.share)) for calls in stated if calls), default=None)]
        self._job, self._handles, self._outbox = job, handles, outbox
        self._budgets = [None if job.budget is None else job.budget / len(handles) for _ in handles]
        self._unsettled = [0.0] * len(handles)
        self._stops: dict[Stop, None] = {}
        self._halted = False
        self._keys = DriverKeys(job)
        self._image_room: int | None = None
        # What each worker has yet to hear of the others' answers.
        self._news: list[dict[str, float]] = [{} for _ in handles]

    @property
    def stops(self) -> list[Stop]:
        return list({(stop.provider, stop.judge): stop for stop in self._stops}.values())

    def halt(self, reason: str, message: str) -> None:
        self._halted = True

    async def send(self, calls: Calls, numbers: Numbers) -> None:
        async with self._keys.serving():
            await self._send(calls, numbers)

    async def _send(self, calls: Calls, numbers: Numbers) -> None:
        count = len(self._handles)
        stopped = {stop.provider for stop in self._stops if stop.judge is None}
        streams = by_stream(self._job.spec, calls, numbers)
        self._split_budget(count)
        # A call may carry its images, so a worker holds only as many calls as it can have open.
        self._image_room = IMAGE_MEMORY // max(len(streams), 2) if calls.shows_images else None
        assigned = []
        async with anyio.create_task_group() as tasks:
            for place in range(count):
                lanes = {lane for (lane, _), own in streams.items() if len(own) > place} - stopped
                parts = {
                    stream: _Assignment(
                        calls.read(own[place::count]), self._depth(stream[0]), self._image_room
                    )
                    for stream, own in streams.items()
                    if stream[0] in lanes
                }
                if parts:
                    assigned.append(parts)
                    tasks.start_soon(self._keep_busy, place, parts)
        if count > 1 and not self._halted:
            await self._spend_the_rest(assigned)

    def _split_budget(self, workers: int) -> None:
        """Gives all that is left to the first `workers`, in equal parts."""
        if self._job.budget is not None:
            left = sum(budget or 0.0 for budget in self._budgets)
            self._budgets = [left / workers * (place < workers) for place in range(len(self._handles))]

    async def _spend_the_rest(self, assigned: list[dict[Stream, _Assignment]]) -> None:
        """Parts of the budget that are each too small for a call may still cover some calls together."""
        spent = {stop.provider for stop in self._stops if stop.message == SPENT}
        spent -= {stop.provider for stop in self._stops if stop.message != SPENT}
        if not spent:
            return
        self._stops = {stop: None for stop in self._stops if stop.provider not in spent}
        self._split_budget(1)
        streams = {stream for parts in assigned for stream in parts if stream[0] in spent}
        rests = {s: chain(*(parts[s].rest() for parts in assigned if s in parts)) for s in streams}
        await self._keep_busy(
            0, {s: _Assignment(rest, self._depth(s[0]), self._image_room) for s, rest in rests.items()}
        )

    def _depth(self, lane: str) -> int:
        """How many calls a worker may hold, counting failed ones that it keeps in case of an outage."""
        provider = self._job.spec.providers.get(lane)
        return _AHEAD + (2 * most_concurrency(provider) if provider else 0)

    async def _keep_busy(self, place: int, parts: dict[Stream, _Assignment]) -> None:
        handle, job, deaths = self._handles[place], self._job, 0
        while not self._halted:
            keys = {lane: job.api_keys[lane] for lane, _ in parts}
            own = replace(
                job, api_keys=keys, share=job.share / len(self._handles), budget=self._budgets[place]
            )
            report = None
            if await handle.start(own):
                while (report := await self._exchange(place, parts)) and not report.finished:
                    deaths = 0 if report.delivery.batches else deaths
            # A worker that died may have been billed for the calls that it had in flight.
            if (budget := self._budgets[place]) is not None:
                self._budgets[place], self._unsettled[place] = budget - self._unsettled[place], 0.0
            if report is not None:
                return
            deaths += 1
            if deaths > _MOST_DEATHS_IN_A_ROW:
                message = f"A worker process died {deaths} times in a row. Run with one process to see why."
                self._stops |= {Stop(lane, "worker", message): None for lane, _ in parts}
                return
            for part in parts.values():
                part.take_back()

    async def _exchange(self, place: int, parts: dict[Stream, _Assignment]) -> WorkReport | None:
        started = time.monotonic()
        calls = {stream: part.more() for stream, part in parts.items()}
        closed = [stream for stream, part in parts.items() if part.closed]
        news, self._news[place] = self._news[place], {}
        report = await self._handles[place].exchange(
            WorkRequest(calls, closed, self._halted, news, self._keys.grants())
        )
        if report is None:
            return None
        self._keys.renew(report.spent_keys)
        for other in (*self._news[:place], *self._news[place + 1 :]):
            other.update(report.news)
        self._outbox.forward(report.delivery)
        self._outbox.unsettled += report.delivery.unsettled - self._unsettled[place]
        self._unsettled[place] = report.delivery.unsettled
        self._stops |= dict.fromkeys(report.stops)
        ended = report.delivery.skipped
        for batch in report.delivery.batches:
            ended += batch["key"].to_pylist()
            if (budget := self._budgets[place]) is not None:
                self._budgets[place] = budget - pc.sum(batch["charged"]).as_py()
        for part, key in product(parts.values(), ended):
            part.held.pop(key, None)
        await anyio.sleep(max(0.0, started + _EXCHANGE_SECONDS - time.monotonic()))
        return report
