"""Anthropic's message batches."""

import asyncio
from datetime import UTC, datetime
from functools import partial

import orjson
from aiohttp import web

from judgemeter.sim.batch.base import DAY, Batch, BatchRoutes, Outcome, find, json_lines, page
from judgemeter.sim.dialects import ANTHROPIC, Json
from judgemeter.sim.errors import ApiError
from judgemeter.sim.provider import Provider, json_response

_MAX_REQUESTS = 100_000
_MAX_BYTES = 256_000_000
_ROOT = "/v1/messages/batches"


class AnthropicBatches(BatchRoutes):
    def __init__(self, provider: Provider) -> None:
        super().__init__(provider)
        self._batches: dict[str, Batch] = {}

    def routes(self) -> list[web.RouteDef]:
        guard = partial(self._guarded, ANTHROPIC)
        return [
            web.post(_ROOT, guard(self._create)),
            web.get(_ROOT, guard(self._list)),
            web.get(_ROOT + "/{id}", guard(self._retrieve)),
            web.get(_ROOT + "/{id}/results", guard(self._results)),
            web.post(_ROOT + "/{id}/cancel", guard(self._cancel_route)),
        ]

    async def _create(self, request: web.Request) -> web.Response:
        raw = await request.read()
        self._check_size(len(raw), _MAX_BYTES)
        calls = [(call["custom_id"], call["params"]) for call in orjson.loads(raw)["requests"]]
        ids = [custom_id for custom_id, _ in calls]
        if rejection := self._rejection(ids, _MAX_REQUESTS, "[a-zA-Z0-9_-]{1,64}"):
            raise ApiError("invalid", rejection)
        await asyncio.sleep(self._provider.config.batch_create_delay)
        batch = self._run(f"msgbatch_{len(self._batches) + 1}", ANTHROPIC, calls)
        self._batches[batch.id] = batch
        return json_response(_in_progress(batch))

    async def _cancel_route(self, request: web.Request) -> web.Response:
        self._cancel(find(self._batches, request.match_info["id"]))
        return await self._retrieve(request)

    async def _list(self, request: web.Request) -> web.Response:
        return page(request, "after_id", list(self._batches), partial(self._describe, request))

    async def _retrieve(self, request: web.Request) -> web.Response:
        return json_response(self._describe(request, request.match_info["id"]))

    async def _results(self, request: web.Request) -> web.Response:
        batch = find(self._batches, request.match_info["id"])
        if not batch.ended:
            raise ApiError("invalid", "The batch has not ended yet.")
        return web.Response(body=json_lines(map(_result_line, batch.outcomes)))

    def _describe(self, request: web.Request, batch_id: str) -> Json:
        batch = find(self._batches, batch_id)
        if not batch.ended:
            return _in_progress(batch)
        counts = {fate: batch.count(fate) for fate in ("succeeded", "errored", "expired", "canceled")}
        return _in_progress(batch) | {
            "processing_status": "ended",
            "request_counts": counts | {"processing": 0},
            "cancel_initiated_at": batch.cancelled_at and _timestamp(batch.cancelled_at),
            "ended_at": _timestamp(batch.ends_at),
            "results_url": f"{request.url.origin()}{_ROOT}/{batch_id}/results",
        }


def _in_progress(batch: Batch) -> Json:
    counts = {"processing": len(batch.outcomes), "succeeded": 0, "errored": 0, "canceled": 0, "expired": 0}
    return {
        "id": batch.id,
        "type": "message_batch",
        "processing_status": "in_progress",
        "request_counts": counts,
        "created_at": _timestamp(batch.created_at),
        "expires_at": _timestamp(batch.created_at + DAY),
        "ended_at": None,
        "results_url": None,
    }


def _timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")


def _result_line(outcome: Outcome) -> Json:
    result: Json = {"type": outcome.fate}
    if outcome.body is not None:
        result["message" if outcome.fate == "succeeded" else "error"] = outcome.body
    return {"custom_id": outcome.custom_id, "result": result}
