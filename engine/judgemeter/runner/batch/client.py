"""The HTTP side of one judge's Batch API. Every request but `create` is safe to repeat."""

from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Sequence
from contextlib import aclosing
from dataclasses import replace
from functools import partial
from typing import TypeVar, cast

import anyio
import httpx

from judgemeter.providers.batch.base import BatchState
from judgemeter.providers.registry import batch_api
from judgemeter.providers.wire import Fault, Reply
from judgemeter.runner.send.api_keys import ApiKey
from judgemeter.runner.send.model_judge import ModelJudge
from judgemeter.runner.send.provider_lane import backoff
from judgemeter.runner.send.sign_in import SignIn, SignInError
from judgemeter.spec.model import Spec
from judgemeter.spec.resolved import ResolvedJudge

T = TypeVar("T")
# Builds a request with the given key.
Build = Callable[[str | None], httpx.Request]

# Uploads run to 256 MB, so they get this long on top of the provider's timeout.
_SECONDS_A_MEGABYTE = 4
# How far the provider's clock may be behind ours.
_CLOCK_SKEW = 3600
# Creating a batch gets at least this long, since giving up does not stop the provider from creating it.
CREATION_SECONDS = 900


class BatchError(Exception):
    def __init__(self, fault: Fault) -> None:
        super().__init__(fault.message)
        self.fault = fault


class BatchGoneError(BatchError):
    """The provider no longer has the batch or its results."""


class BatchClient:
    def __init__(
        self, spec: Spec, judge: str, key: ApiKey, http: httpx.AsyncClient, sign_in: SignIn | None
    ) -> None:
        resolved = ResolvedJudge(spec, judge)
        self.judge = ModelJudge(resolved, key, batch=True)
        self.api = batch_api(resolved, self.judge.endpoint)
        self.provider = resolved.provider
        self._key, self._http, self._sign_in = key, http, sign_in

    async def upload(self, lines: Sequence[bytes]) -> str | None:
        if self.api.upload(None, []) is None:
            return None
        return await self._retried(
            lambda key: cast(httpx.Request, self.api.upload(key, lines)), self.api.read_upload
        )

    async def create(self, lines: Sequence[bytes], file_id: str | None, token: str) -> BatchState | Fault:
        """Never retried: after a fault whose action is `retry`, the batch may or may not exist."""
        send = partial(self._once, read=self.api.read_state, at_least=CREATION_SECONDS)
        return await self._signed(lambda key: self.api.create(key, lines, file_id, token), send)

    async def poll(self, batch_id: str) -> BatchState:
        return await self._retried(partial(self.api.poll, batch_id=batch_id), self.api.read_state)

    async def created_since(self, moment: float) -> list[BatchState]:
        found: list[BatchState] = []
        after = None
        while True:
            page = await self._retried(partial(self.api.listing, after=after), self.api.read_listing)
            recent = [state for state in page.batches if (state.created_at or moment) >= moment - _CLOCK_SKEW]
            found += recent
            if len(recent) < len(page.batches) or page.after in (None, after):
                return found
            after = page.after

    async def results(self, state: BatchState) -> AsyncGenerator[tuple[str, Reply | Fault], None]:
        """Yields each result in the batch's files. A broken download restarts, so results may repeat."""
        for route in state.result_routes:
            for used in range(1, self.provider.retries + 2):
                try:
                    async for line in self._lines(
                        partial(self._download, replace(state, result_routes=(route,)))
                    ):
                        if result := self.api.read_result(self._key.hide_in_body(line)):
                            name, outcome = result
                            yield (
                                (name, self._key.hide_in_fault(outcome))
                                if isinstance(outcome, Fault)
                                else result
                            )
                    break
                except BatchGoneError:
                    raise
                except BatchError as error:
                    await self._wait_or_raise(error.fault, used)

    def _download(self, one_file: BatchState, key: str | None) -> httpx.Request:
        return self.api.results(key, one_file)[0]

    async def _lines(self, build: Build) -> AsyncIterator[bytes]:
        rest = b""
        try:
            response = await self._signed(build, self._open)
            if isinstance(response, Fault):
                raise BatchError(response)
            try:
                async for chunk in response.aiter_bytes():
                    *lines, rest = (rest + chunk).split(b"\n")
                    for line in lines:
                        yield line
            finally:
                await response.aclose()
        except httpx.HTTPError as error:
            raise BatchError(Fault("retry", f"the download broke ({type(error).__name__})")) from None
        yield rest

    async def _open(self, request: httpx.Request) -> httpx.Response | Fault:
        request.extensions["timeout"] = httpx.Timeout(self.provider.timeout).as_dict()
        response = await self._http.send(request, stream=True)
        if response.is_success:
            return response
        async with aclosing(response):
            await response.aread()
        return self._read(response, self.api.read_fault)

    async def _signed(self, build: Build, send: Callable[[httpx.Request], Awaitable[T | Fault]]) -> T | Fault:
        """A request whose key was refused has had no effect, so even `create` is sent again."""

        async def attempt() -> T | Fault:
            request = build(self._key.secret)
            request.headers.update(self._key.headers)
            return await send(request)

        if self._sign_in is None:
            return await attempt()
        try:
            return await self._sign_in.send(attempt, self.judge.name, lambda: 0)
        except SignInError as error:
            return Fault("stop", str(error))

    def _read(self, response: httpx.Response, read: Callable[[httpx.Response], T | Fault]) -> T | Fault:
        """Secrets are removed first, since a message that was shortened may hold only a part of one."""
        headers = [pair for pair in response.headers.raw if pair[0].lower() != b"content-encoding"]
        body = self._key.hide_in_body(response.content)
        plain = httpx.Response(response.status_code, headers=headers, content=body)
        if response.status_code == 404 and response.request.method == "GET":
            raise BatchGoneError(self._key.hide_in_fault(self.api.read_fault(plain)))
        outcome = read(plain)
        return self._key.hide_in_fault(outcome) if isinstance(outcome, Fault) else outcome

    async def _once(
        self, request: httpx.Request, read: Callable[[httpx.Response], T | Fault], at_least: float = 0
    ) -> T | Fault:
        seconds = max(self.provider.timeout, at_least) + _SECONDS_A_MEGABYTE * len(request.content) / 1e6
        try:
            with anyio.fail_after(seconds):
                response = await self._http.send(request)
        except httpx.ConnectError:
            # Nothing was sent, so this is as safe to repeat as a 429.
            return Fault("slow", f"cannot connect to {request.url.host}")
        except (httpx.HTTPError, TimeoutError) as error:
            return Fault("retry", f"the connection broke ({type(error).__name__})")
        return self._read(response, read)

    async def _retried(self, build: Build, read: Callable[[httpx.Response], T | Fault]) -> T:
        used, send = 0, partial(self._once, read=read)
        while isinstance(outcome := await self._signed(build, send), Fault):
            used += 1
            await self._wait_or_raise(outcome, used)
        return outcome

    async def _wait_or_raise(self, fault: Fault, used: int) -> None:
        if fault.action not in ("retry", "slow") or used > self.provider.retries:
            raise BatchError(fault)
        await anyio.sleep(backoff(fault, used))
