"""Sends calls through Batch APIs, and collects the batches that earlier commands left open."""

import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

import anyio
import httpx

from judgemeter.results.run import Stop
from judgemeter.runner.batch.client import BatchClient, BatchError
from judgemeter.runner.batch.lane import BatchContext, BatchLane
from judgemeter.runner.calls.calls import Calls, Numbers
from judgemeter.runner.http.network import tls_context
from judgemeter.runner.limits.budget import SPENT
from judgemeter.runner.options import Options
from judgemeter.runner.record.recorder import Recorder
from judgemeter.runner.send.engine import Engine, Job, open_engine
from judgemeter.runner.send.sign_in import sign_in_to
from judgemeter.spec.model import Spec
from judgemeter.spec.resolved import ResolvedJudge
from judgemeter.store.batches import BatchBook, BatchRecord
from judgemeter.store.replies import Replies
from judgemeter.store.shard import Shard

_FIRST_POLL, _POLL_GROWTH, _LONGEST_POLL = 0.1, 1.4, 60.0


def is_ours(record: BatchRecord, shard: Shard) -> bool:
    """A batch from a run under another number of shards is collected by the first shard."""
    maker = Shard.of_file(record.shard)
    return maker == shard or (maker.count != shard.count and shard.index == 1)


def _blank_record(spec: Spec, judge: str, shard: Shard) -> BatchRecord:
    own, api = spec.judges[judge], ResolvedJudge(spec, judge).provider.api
    return BatchRecord("", shard.name, judge, own.provider or "", api, own.model, 0, 0, [])


class BatchSender:
    """Without --batch, this only collects. Function judges cannot be batched, so `functions` runs them."""

    def __init__(self, job: Job, context: BatchContext, http: httpx.AsyncClient, functions: Engine) -> None:
        self._job, self._context, self._http, self._functions = job, context, http, functions
        self._stops: dict[str, Stop] = {}
        self._halted = anyio.Event()
        keys = {name: key for name, key in job.api_keys.items() if name in job.spec.providers}
        self._sign_ins = {name: sign_in_to(job.spec, name, key) for name, key in keys.items()}

    @property
    def stops(self) -> list[Stop]:
        return [*self._stops.values(), *self._functions.stops]

    def halt(self, reason: str, message: str) -> None:
        self._halted.set()
        self._functions.halt(reason, message)

    async def send(self, calls: Calls, numbers: Numbers) -> None:
        spec, shard = self._job.spec, self._context.options.shard
        records = [record for record in self._context.book.open_records() if is_ours(record, shard)]
        lanes = {}
        for name, judge in spec.judges.items():
            if judge.provider not in self._job.api_keys:
                continue
            blank = _blank_record(spec, name, shard)
            own = [r for r in records if (r.judge, r.provider, r.api) == (name, blank.provider, blank.api)]
            records = [record for record in records if record not in own]
            waiting = calls.by_judges(numbers, [name])
            if own or len(waiting):
                key, sign_in = self._job.api_keys[blank.provider], self._sign_ins[blank.provider]
                client = BatchClient(spec, name, key, self._http, sign_in)
                lanes[name] = BatchLane(client, self._context, calls, blank)
                lanes[name].resume(own, waiting)
        for record in records:
            message = (
                f'Batch {record.id} is not collected: its judge "{record.judge}" was removed or changed.'
            )
            self._stops[record.token] = Stop(
                record.provider, "batch", f"{message} Restore that judge in the spec."
            )
        self._context.lanes = list(lanes.values())
        functions = [name for name, judge in spec.judges.items() if judge.function]
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._functions.send, calls, calls.by_judges(numbers, functions))
            for name, lane in lanes.items():
                tasks.start_soon(self._drive, name, lane)

    async def _drive(self, judge: str, lane: BatchLane) -> None:
        options, pause = self._context.options, _FIRST_POLL
        try:
            while not self._halted.is_set():
                collected = lane.collected
                await lane.collect()
                pause = _FIRST_POLL if lane.collected > collected else pause
                if options.batch and not self._halted.is_set():
                    await lane.submit()
                if not (options.batch and options.wait and (lane.open or lane.has_more)):
                    break
                with anyio.move_on_after(pause):
                    await self._halted.wait()
                pause = min(pause * _POLL_GROWTH, _LONGEST_POLL)
        except BatchError as error:
            lane.stopped = error.fault
        # No other lane may wait for this one's batches, since nothing polls them any more.
        self._context.lanes.remove(lane)
        self._stops.pop(judge, None)
        # The session explains the stop of a judge that gives no verdict.
        lane.out_of_money &= not self._context.recorder.outbox.blocks(judge)
        if why := _why_unfinished(judge, lane):
            provider = self._job.spec.judges[judge].provider or ""
            self._stops[judge] = Stop(provider, *why, needs_resubmit=bool(lane.doubts) or None)


def _why_unfinished(judge: str, lane: BatchLane) -> tuple[str, str] | None:
    if lane.doubts:
        remedy = "Look in the provider's console. To have those calls made, run with --resubmit."
        return "batch", " ".join([*lane.doubts, remedy])
    if lane.stopped:
        return "provider", lane.stopped.message
    if lane.overrun:
        return "budget", f"{judge}: {lane.overrun}"
    if lane.open:
        calls = sum(len(record.calls) for record in lane.open)
        return "batch", f"{calls:,} calls of {judge} are in batches that have not ended."
    if len(lane.waiting) and lane.cancelled:
        return "batch", f"A batch of {judge} was cancelled, so no further batch was submitted."
    return ("budget", SPENT) if lane.out_of_money and len(lane.waiting) else None


@asynccontextmanager
async def open_batches(
    job: Job, options: Options, book: BatchBook, recorder: Recorder, stored: Replies
) -> AsyncIterator[BatchSender]:
    budget = math.inf if job.budget is None else job.budget
    context = BatchContext(book, recorder, stored, budget, options)
    function_lanes = {name: key for name, key in job.api_keys.items() if name not in job.spec.providers}
    http = httpx.AsyncClient(verify=tls_context(), timeout=None)
    try:
        async with open_engine(replace(job, api_keys=function_lanes), recorder.outbox) as engine:
            yield BatchSender(job, context, http, engine)
    finally:
        with anyio.move_on_after(2, shield=True):
            await http.aclose()
