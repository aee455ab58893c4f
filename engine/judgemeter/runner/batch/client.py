"""The HTTP side of one judge's Batch API. Every request but `create` is safe to repeat."""

from collections.abc import AsyncGenerator, AsyncIterator, Callable, Sequence
from typing import TypeVar

import anyio
import httpx

from judgemeter.providers.batch.base import BatchState
from judgemeter.providers.registry import batch_api
from judgemeter.providers.wire import Fault, Reply
from judgemeter.runner.send.api_keys import ApiKey
from judgemeter.runner.send.model_judge import ModelJudge
from judgemeter.runner.send.provider_lane import backoff
from judgemeter.spec.model import Spec
from judgemeter.spec.resolved import ResolvedJudge

T = TypeVar("T")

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
    def __init__(self, spec: Spec, judge: str, key: ApiKey, http: httpx.AsyncClient) -> None:
        resolved = ResolvedJudge(spec, judge)
        self.judge = ModelJudge(resolved, key, batch=True)
        self.api = batch_api(resolved, self.judge.endpoint)
        self.provider = resolved.provider
        self._key, self._http = key, http

    async def upload(self, lines: Sequence[bytes]) -> str | None:
        request = self.api.upload(self._key.secret, lines)
        return None if request is None else await self._retried(request, self.api.read_upload)

    async def create(self, lines: Sequence[bytes], file_id: str | None, token: str) -> BatchState | Fault:
        """Never retried: after a fault whose action is `retry`, the batch may or may not exist."""
        request = self.api.create(self._key.secret, lines, file_id, token)
        return await self._once(request, self.api.read_state, CREATION_SECONDS)

    async def poll(self, batch_id: str) -> BatchState:
        return await self._retried(self.api.poll(self._key.secret, batch_id), self.api.read_state)

    async def created_since(self, moment: float) -> list[BatchState]:
        found: list[BatchState] = []
        after = None
        while True:
            page = await self._retried(self.api.listing(self._key.secret, after), self.api.read_listing)
            recent = [state for state in page.batches if (state.created_at or moment) >= moment - _CLOCK_SKEW]
            found += recent
            if len(recent) < len(page.batches) or page.after in (None, after):
                return found
            after = page.after

    async def results(self, state: BatchState) -> AsyncGenerator[tuple[str, Reply | Fault], None]:
        """Yields each result in the batch's files. A broken download restarts, so results may repeat."""
        for request in self.api.results(self._key.secret, state):
            for used in range(1, self.provider.retries + 2):
                try:
                    async for line in self._lines(request):
                        if result := self.api.read_result(self._key.hide_in_body(line)):
                            yield result
                    break
                except BatchGoneError:
                    raise
                except BatchError as error:
                    await self._wait_or_raise(error.fault, used)

    async def _lines(self, request: httpx.Request) -> AsyncIterator[bytes]:
        request.extensions["timeout"] = httpx.Timeout(self.provider.timeout).as_dict()
        rest = b""
        try:
            response = await self._http.send(request, stream=True)
            try:
                if not response.is_success:
                    await response.aread()
                    raise self._error(response)
                async for chunk in response.aiter_bytes():
                    *lines, rest = (rest + chunk).split(b"\n")
                    for line in lines:
                        yield line
            finally:
                await response.aclose()
        except httpx.HTTPError as error:
            raise BatchError(Fault("retry", f"the download broke ({type(error).__name__})")) from None
        yield rest

    def _error(self, response: httpx.Response) -> BatchError:
        kind = BatchGoneError if response.status_code == 404 else BatchError
        return kind(self._key.hide_in_fault(self.api.read_fault(response)))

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
        if response.status_code == 404 and request.method == "GET":
            raise self._error(response)
        outcome = read(response)
        return self._key.hide_in_fault(outcome) if isinstance(outcome, Fault) else outcome

    async def _retried(self, request: httpx.Request, read: Callable[[httpx.Response], T | Fault]) -> T:
        used = 0
        while isinstance(outcome := await self._once(request, read), Fault):
            used += 1
            await self._wait_or_raise(outcome, used)
        return outcome

    async def _wait_or_raise(self, fault: Fault, used: int) -> None:
        if fault.action not in ("retry", "slow") or used > self.provider.retries:
            raise BatchError(fault)
        await anyio.sleep(backoff(fault, used))
