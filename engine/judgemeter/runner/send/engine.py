"""Sends calls from this process: a lane for each provider, and one budget for all."""

from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Protocol

import anyio
import httpx

from judgemeter.results.run import Stop
from judgemeter.runner.calls.calls import Call, Calls, Numbers, lanes_of
from judgemeter.runner.http.transport import transport_to
from judgemeter.runner.limits.budget import Budget
from judgemeter.runner.limits.gate import Gate
from judgemeter.runner.limits.pacer import Pacer
from judgemeter.runner.limits.scopes import (
    FIRST_CONCURRENCY,
    Stream,
    concurrency_of,
    most_concurrency,
    part_of,
    streams_of,
)
from judgemeter.runner.send.api_keys import ApiKey
from judgemeter.runner.send.function_lane import FunctionLane
from judgemeter.runner.send.lane import Feed, Lane
from judgemeter.runner.send.model_judge import ModelJudge
from judgemeter.runner.send.outbox import Outbox
from judgemeter.runner.send.provider_client import ProviderClient
from judgemeter.runner.send.provider_lane import ProviderLane
from judgemeter.runner.send.sign_in import KeySource, sign_in_to
from judgemeter.spec.judges import Provider
from judgemeter.spec.model import Spec
from judgemeter.spec.resolved import ResolvedJudge


@dataclass(frozen=True)
class Job:
    """All that a process needs to send calls. `api_keys` has an entry for each lane to open."""

    spec: Spec
    api_keys: dict[str, ApiKey]
    # This process's part of every limit, and the dollars that it may spend.
    share: float = 1.0
    budget: float | None = None
    # The judges that have given no verdict yet, and are stopped if they go on that way.
    unproven: tuple[str, ...] = ()


class Sender(Protocol):
    """What makes the calls: this process, several, or a Batch API. Outcomes go to an outbox."""

    @property
    def stops(self) -> list[Stop]: ...

    async def send(self, calls: Calls, numbers: Numbers) -> None: ...

    def halt(self, reason: str, message: str) -> None:
        """Start no further call."""


class Engine:
    def __init__(self, spec: Spec, lanes: dict[str, Lane]) -> None:
        self._spec, self.lanes = spec, lanes

    @property
    def stops(self) -> list[Stop]:
        return [stop for lane in self.lanes.values() for stop in lane.stops]

    def halt(self, reason: str, message: str) -> None:
        for lane in self.lanes.values():
            lane.stop(reason, message)

    async def send(self, calls: Calls, numbers: Numbers) -> None:
        streams = by_stream(self._spec, calls, numbers)
        await self.run({stream: _feed(calls.read(own)) for stream, own in streams.items()})

    async def run(self, feeds: dict[Stream, Feed]) -> None:
        async with anyio.create_task_group() as lanes:
            for name in dict.fromkeys(lane for lane, _ in feeds):
                lanes.start_soon(self.lanes[name].run, [feeds[key] for key in feeds if key[0] == name])

    def answered_elsewhere(self, judge: str) -> None:
        """Another process got an answer, so the provider's keys are good even if none here passed yet."""
        lane = self.lanes.get(self._spec.judges[judge].provider or "")
        if isinstance(lane, ProviderLane) and lane.sign_in:
            lane.sign_in.accepted()

    @property
    def gates(self) -> dict[str, Gate]:
        """By judge."""
        clients = [lane.client for lane in self.lanes.values() if isinstance(lane, ProviderLane)]
        return {judge: gate for client in clients for judge, gate in client.gates.items()}


def _feed(calls: Iterator[Call]) -> Feed:
    async def next_call() -> Call | None:
        return next(calls, None)

    return next_call


def by_stream(spec: Spec, calls: Calls, numbers: Numbers) -> dict[Stream, Numbers]:
    """Every stream of the lanes that have calls among `numbers`, even one that has none itself."""
    split = {key: calls.by_judges(numbers, own) for key, own in streams_of(spec, lanes_of(spec)).items()}
    busy = {lane for (lane, _), own in split.items() if len(own)}
    return {stream: own for stream, own in split.items() if stream[0] in busy}


@asynccontextmanager
async def open_engine(
    job: Job, outbox: Outbox, *, ramp: bool = True, key_sources: Mapping[str, KeySource] | None = None
) -> AsyncIterator[Engine]:
    """With `ramp`, a provider without a stated `rpm` starts with few workers and gains one per answer.

    `key_sources` stand in for the providers' key functions.
    """
    spec, lanes = job.spec, dict[str, Lane]()
    budget = None if job.budget is None else Budget(job.budget, len(job.api_keys))
    _allow_many_sockets()
    async with AsyncExitStack() as stack:
        for name, key in job.api_keys.items():
            judges = [ResolvedJudge(spec, judge) for judge in lanes_of(spec)[name]]
            if name not in spec.providers:
                workers = part_of(judges[0].settings.concurrency, job.share)
                lanes[name] = FunctionLane(name, judges[0], workers, outbox)
                continue
            provider = spec.providers[name]
            transport = transport_to(provider.base_url, key.headers)
            stack.push_async_callback(_close, transport)
            workers = concurrency_of(provider, job.share)
            pacers, gates = _limits(provider, job.share, streams_of(spec, {name: lanes_of(spec)[name]}))
            lanes[name] = ProviderLane(
                name,
                ProviderClient(provider, key, transport, pacers, gates, budget),
                {judge.name: ModelJudge(judge, key) for judge in judges},
                with_fallback=spec.fallbacks.values(),
                workers=(workers, FIRST_CONCURRENCY if ramp and not provider.rpm else workers),
                outbox=outbox,
                sign_in=sign_in_to(spec, name, key, (key_sources or {}).get(name)),
            )
        outbox.wasted = dict.fromkeys(job.unproven, 0)
        yield Engine(spec, lanes)


def _limits(
    provider: Provider, share: float, streams: dict[Stream, list[str]]
) -> tuple[dict[str, Pacer], dict[str, Gate]]:
    """Each judge's pacer and gate. A stream has its own, but a stated concurrency is the whole provider's."""
    pacers, gates, gate = dict[str, Pacer](), dict[str, Gate](), None
    for judges in streams.values():
        if gate is None or not gate.fixed:
            gate = Gate(provider, concurrency_of(provider, share), most_concurrency(provider, share))
        pacers |= dict.fromkeys(judges, Pacer(provider, share))
        gates |= dict.fromkeys(judges, gate)
    return pacers, gates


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
