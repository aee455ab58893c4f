"""Only the driver calls a `key_function`. Workers ask it for keys, so they need no credentials."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

import anyio

from judgemeter.runner.send.engine import Job
from judgemeter.runner.send.sign_in import KeyFunction, SignInError


@dataclass(frozen=True)
class Grant:
    """A provider's latest key and its number, or why there is none."""

    number: int
    secret: str | None = field(repr=False)
    failure: str | None


class DriverKeys:
    def __init__(self, job: Job) -> None:
        self._keys = job.api_keys
        self._functions = {
            lane: KeyFunction(job.spec, lane, key)
            for lane, key in job.api_keys.items()
            if lane in job.spec.providers and job.spec.providers[lane].key_function
        }
        self._fetching: set[str] = set()
        self._failures: dict[str, str] = {}

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        async with anyio.create_task_group() as self._tasks:
            yield
            self._tasks.cancel_scope.cancel()

    def grants(self) -> dict[str, Grant]:
        keys = {lane: self._keys[lane] for lane in self._functions}
        return {lane: Grant(key.number, key.secret, self._failures.get(lane)) for lane, key in keys.items()}

    def renew(self, spent: dict[str, int]) -> None:
        """Starts to fetch the keys that a worker waits for. Replies are collected meanwhile."""
        for lane, number in spent.items():
            if number == self._keys[lane].number and lane not in (*self._fetching, *self._failures):
                self._fetching.add(lane)
                self._tasks.start_soon(self._fetch, lane)

    async def _fetch(self, lane: str) -> None:
        try:
            self._keys[lane].renew(await self._functions[lane]())
        except SignInError as error:
            self._failures[lane] = str(error)
        finally:
            self._fetching.remove(lane)


class RelayedKey:
    """A worker's KeySource. `spent` is the number of the key that it waits to have replaced."""

    def __init__(self, number: int) -> None:
        self.spent: int | None = None
        self._used, self._latest = number, Grant(number, None, None)
        self._heard = anyio.Event()

    def hear(self, grant: Grant) -> None:
        self._latest = grant
        self._heard.set()
        self._heard = anyio.Event()

    async def __call__(self) -> str:
        while self._latest.secret is None or self._latest.number <= self._used:
            if self._latest.failure:
                raise SignInError(self._latest.failure)
            self.spent = self._used
            await self._heard.wait()
        self.spent, self._used = None, self._latest.number
        return self._latest.secret
