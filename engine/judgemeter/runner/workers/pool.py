"""Spreads calls over worker processes. The driver alone writes, and knows which calls each worker holds."""

import math
import time
from dataclasses import dataclass, field, replace
from typing import Protocol

import anyio
import numpy as np

from judgemeter.results.run import Stop
from judgemeter.runner.calls.calls import Calls, Numbers, lanes_of
from judgemeter.runner.limits.budget import SPENT
from judgemeter.runner.limits.image_load import IMAGE_MEMORY
from judgemeter.runner.limits.scopes import Stream, most_concurrency
from judgemeter.runner.send.engine import Job, by_stream
from judgemeter.runner.send.outbox import Outbox
from judgemeter.runner.workers.assignment import Assignment, deal
from judgemeter.runner.workers.code import Code, code_of
from judgemeter.runner.workers.keys import DriverKeys
from judgemeter.runner.workers.worker import WorkReport, WorkRequest

_EXCHANGE_SECONDS = 0.05
# Calls that a worker holds beyond those in flight, so that it never waits for the next exchange.
_AHEAD = 1400
_MOST_DEATHS_IN_A_ROW = 8
# Once a worker is idle, how long the others may take to start. A cluster may have no CPU left for them.
_START_SECONDS = 30.0


class WorkerDiedError(Exception):
    """Its text says how, where that is known."""


class WorkerHandle(Protocol):
    """A `Worker` in another process. After a WorkerDiedError from either method, `start` replaces it."""

    # Whether it may be on another machine, which lacks the driver's files.
    remote: bool

    async def start(self, job: Job, code: Code) -> None: ...

    async def exchange(self, request: WorkRequest) -> WorkReport: ...


@dataclass(eq=False)
class _Member:
    """What the driver knows of one worker."""

    handle: WorkerHandle
    # The dollars that it may still spend, and those of its calls that were sent and have no row yet.
    budget: float = 0.0
    unsettled: float = 0.0
    # What it has yet to hear of the others' answers.
    news: dict[str, float] = field(default_factory=dict)
    starting: anyio.CancelScope | None = None


class WorkerPool:
    def __init__(self, job: Job, handles: list[WorkerHandle], outbox: Outbox) -> None:
        # Each worker has at least one call in flight, so too many workers would exceed a stated concurrency.
        stated = [job.spec.providers[lane].concurrency for lane in job.api_keys if lane in job.spec.providers]
        handles = handles[: min((max(1, int(calls * job.share)) for calls in stated if calls), default=None)]
        self._job, self._outbox = replace(job, share=job.share / len(handles)), outbox
        self._members = [_Member(handle, (job.budget or 0.0) / len(handles)) for handle in handles]
        self._code = code_of(job.spec, with_files=handles[0].remote)
        self._absent: set[_Member] = set()
        self._start_seconds = math.inf
        self._stops: dict[Stop, None] = {}
        self._halted = False
        self._keys = DriverKeys(job)

    @property
    def stops(self) -> list[Stop]:
        return list({(stop.provider, stop.judge): stop for stop in self._stops}.values())

    def halt(self, reason: str, message: str) -> None:
        self._halted = True
        self._limit_starts(0.0)

    async def send(self, calls: Calls, numbers: Numbers) -> None:
        streams, members = by_stream(self._job.spec, calls, numbers), list[_Member]()
        async with self._keys.serving():
            # The calls of a worker that could not be started go to the others.
            while not self._halted and members != self._present():
                members = self._present()
                streams = await self._share_out(calls, streams, members)
            # Parts of the budget that are each too small for a call may still cover some calls together.
            if len(members) > 1 and not self._halted and self._reopen_spent_lanes():
                await self._share_out(calls, streams, members[:1])

    def _present(self) -> list[_Member]:
        return [member for member in self._members if member not in self._absent]

    def _reopen_spent_lanes(self) -> bool:
        spent = {stop.provider for stop in self._stops if stop.message == SPENT}
        spent -= {stop.provider for stop in self._stops if stop.message != SPENT}
        self._stops = {stop: None for stop in self._stops if stop.provider not in spent}
        return bool(spent)

    async def _share_out(
        self, calls: Calls, streams: dict[Stream, Numbers], members: list[_Member]
    ) -> dict[Stream, Numbers]:
        """Gives `members` equal parts of the calls and of the money left. Returns the calls not made."""
        left = sum(member.budget for member in self._members)
        for member in self._members:
            member.budget = left / len(members) if member in members else 0.0
        # A call may carry its images, so a worker holds only as many calls as it can have open.
        image_room = IMAGE_MEMORY // max(len(streams), 2)
        assigned = {
            stream: [
                Assignment(calls, own, self._depth(stream[0]), image_room)
                for own in deal(numbers, len(members))
            ]
            for stream, numbers in streams.items()
        }
        stopped = {stop.provider for stop in self._stops if stop.judge is None}
        self._start_seconds = math.inf
        async with anyio.create_task_group() as tasks:
            for place, member in enumerate(members):
                lanes = {lane for (lane, _), parts in assigned.items() if not parts[place].closed} - stopped
                own = {stream: parts[place] for stream, parts in assigned.items() if stream[0] in lanes}
                tasks.start_soon(self._keep_busy, member, own)
        return {s: np.concatenate([part.take_back() for part in parts]) for s, parts in assigned.items()}

    def _depth(self, lane: str) -> int:
        """How many calls a worker may hold, counting failed ones that it keeps in case of an outage."""
        spec = self._job.spec
        if lane in spec.providers:
            return _AHEAD + 2 * most_concurrency(spec.providers[lane], self._job.share)
        return _AHEAD + spec.judges[lanes_of(spec)[lane][0]].concurrency

    async def _keep_busy(self, member: _Member, parts: dict[Stream, Assignment]) -> None:
        deaths = 0
        while parts and not self._halted:
            try:
                if not await self._start(member, {lane for lane, _ in parts}):
                    self._absent.add(member)
                    return
                while not (report := await self._exchange(member, parts)).finished:
                    deaths = 0 if report.rows else deaths
                break
            except WorkerDiedError as error:
                if (deaths := deaths + 1) > _MOST_DEATHS_IN_A_ROW:
                    remedy = str(error) or "Run with one process to see why."
                    message = f"A worker process died {deaths} times in a row. {remedy}"
                    self._stops |= {Stop(lane, "worker", message): None for lane, _ in parts}
                    break
                for part in parts.values():
                    part.take_back()
            finally:
                # A worker that died may have been billed for the calls that it had in flight.
                member.budget, member.unsettled = member.budget - member.unsettled, 0.0
        self._limit_starts(_START_SECONDS)

    async def _start(self, member: _Member, lanes: set[str]) -> bool:
        """False if the wait for the worker was given up."""
        job = self._job
        keys = {lane: key for lane, key in job.api_keys.items() if lane in lanes}
        budget = None if job.budget is None else member.budget
        with anyio.move_on_after(self._start_seconds) as member.starting:
            await member.handle.start(replace(job, api_keys=keys, budget=budget), self._code)
            return True
        return False

    def _limit_starts(self, seconds: float) -> None:
        self._start_seconds = min(self._start_seconds, seconds)
        for scope in filter(None, (member.starting for member in self._members)):
            scope.deadline = min(scope.deadline, anyio.current_time() + seconds)

    async def _exchange(self, member: _Member, parts: dict[Stream, Assignment]) -> WorkReport:
        started = time.monotonic()
        calls = {stream: part.more() for stream, part in parts.items()}
        closed = [stream for stream, part in parts.items() if part.closed]
        news, member.news = member.news, {}
        request = WorkRequest(calls, closed, self._halted, news, self._keys.grants())
        report = await member.handle.exchange(request)
        self._keys.renew(report.spent_keys)
        for other in self._members:
            if other is not member:
                other.news.update(report.news)
        delivery = report.unpacked()
        self._outbox.forward(delivery)
        self._outbox.unsettled += delivery.unsettled - member.unsettled
        member.budget, member.unsettled = member.budget - report.charged, delivery.unsettled
        self._stops |= dict.fromkeys(report.stops)
        for part in parts.values():
            part.end(report.ended)
        if not report.finished:
            await anyio.sleep(max(0.0, started + _EXCHANGE_SECONDS - time.monotonic()))
        return report
