"""Sends calls from this process: a lane for each provider, and one budget for all."""

import math
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Protocol

import anyio
import httpx

from judgemeter.results.run import Stop
from judgemeter.runner.calls.calls import Call, Calls, Numbers, lanes_of
from judgemeter.runner.http.transport import transport_to
from judgemeter.runner.limits.budget import Budget
from judgemeter.runner.limits.pacer import Pacer
from judgemeter.runner.send.api_keys import ApiKey
from judgemeter.runner.send.function_lane import FunctionLane
from judgemeter.runner.send.lane import Feed, Lane
from judgemeter.runner.send.model_judge import ModelJudge
from judgemeter.runner.send.outbox import Outbox
from judgemeter.runner.send.provider_client import ProviderClient
from judgemeter.runner.send.provider_lane import ProviderLane
from judgemeter.spec.judges import Provider
from judgemeter.spec.model import Spec
from judgemeter.spec.resolved import ResolvedJudge

DEFAULT_CONCURRENCY = 64
_MOST_BY_DEFAULT = 1024


@dataclass(frozen=True)
class Job:
    """All that a process needs to send calls. `api_keys` has an entry for each lane to open."""

    spec: Spec
    api_keys: dict[str, ApiKey]
    # This process's part of every limit, and the dollars that it may spend.
    share: float = 1.0
    budget: float | None = None


class Sender(Protocol):
    """What makes the calls: this process, several, or a Batch API. Outcomes go to an outbox."""

    @property
    def stops(self) -> list[Stop]: ...

    async def send(self, calls: Calls, numbers: Numbers) -> None: ...

    def halt(self, reason: str, message: str) -> None:
        """Start no further call."""


class Engine:
    def __init__(self, lanes: dict[str, Lane]) -> None:
        self.lanes = lanes

    @property
    def stops(self) -> list[Stop]:
        return [stop for lane in self.lanes.values() for stop in lane.stops]

    def halt(self, reason: str, message: str) -> None:
        for lane in self.lanes.values():
            lane.stop(reason, message)

    async def send(self, calls: Calls, numbers: Numbers) -> None:
        await self.run({lane: _feed(calls.read(own)) for lane, own in calls.by_lane(numbers).items()})

    async def run(self, feeds: dict[str, Feed]) -> None:
        async with anyio.create_task_group() as lanes:
            for name, feed in feeds.items():
                lanes.start_soon(self.lanes[name].run, feed)


def _feed(calls: Iterator[Call]) -> Feed:
    async def next_call() -> Call | None:
        return next(calls, None)

    return next_call


def concurrency_of(provider: Provider, share: float = 1.0) -> int:
    """The stated concurrency, or else enough to reach the stated `rpm` if calls take ten seconds."""
    if provider.concurrency is not None:
        return _part(provider.concurrency, share)
    return min(max(DEFAULT_CONCURRENCY, math.ceil((provider.rpm or 0) * share / 6)), _MOST_BY_DEFAULT)


def _part(concurrency: int, share: float) -> int:
    return max(1, math.floor(concurrency * share + 1e-9))


@asynccontextmanager
async def open_engine(job: Job, outbox: Outbox, *, ramp: bool = True) -> AsyncIterator[Engine]:
    """With `ramp`, a provider without a stated `rpm` starts with few workers and gains one per answer."""
    spec, lanes = job.spec, dict[str, Lane]()
    budget = None if job.budget is None else Budget(job.budget, len(job.api_keys))
    _allow_many_sockets()
    async with AsyncExitStack() as stack:
        for name, key in job.api_keys.items():
            judges = [ResolvedJudge(spec, judge) for judge in lanes_of(spec)[name]]
            if name not in spec.providers:
                workers = _part(judges[0].settings.concurrency, job.share)
                lanes[name] = FunctionLane(name, judges[0], workers, outbox)
                continue
            provider = spec.providers[name]
            transport = transport_to(provider.base_url)
            stack.push_async_callback(_close, transport)
            workers = concurrency_of(provider, job.share)
            lanes[name] = ProviderLane(
                name,
                ProviderClient(provider, key, transport, Pacer(provider, job.share), budget),
                {judge.name: ModelJudge(judge, key) for judge in judges},
                with_fallback=spec.fallbacks.values(),
                workers=(workers, DEFAULT_CONCURRENCY if ramp and not provider.rpm else workers),
                outbox=outbox,
            )
        yield Engine(lanes)


async def _close(transport: httpx.AsyncBaseTransport) -> None:
    with anyio.move_on_after(2, shield=True):
        await transport.aclose()


def _allow_many_sockets() -> None:
    """Each call in flight is an open file, and macOS starts a process with room for 256."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 10_240 if hard == resource.RLIM_INFINITY else min(hard, 65_536)
        if 0 <= soft < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
