"""OpenAI's files and batches."""

import asyncio
import time
from dataclasses import dataclass

import orjson
from aiohttp import BodyPartReader, web

from judgemeter.sim.batch.base import DAY, Batch, BatchRoutes, Outcome, find, json_lines, page
from judgemeter.sim.dialects import CHAT, RESPONSES, Json
from judgemeter.sim.provider import Provider, json_response

_MAX_REQUESTS = 50_000
_MAX_BYTES = 200_000_000
_DIALECTS = {"/v1/chat/completions": CHAT, "/v1/responses": RESPONSES}


@dataclass(frozen=True)
class _Order:
    batch: Batch
    request: Json
    rejection: str | None
    code: str
    # The input tokens that it takes up in its model's queue until it ends.
    queued: dict[str, int]


class OpenAIBatches(BatchRoutes):
    def __init__(self, provider: Provider) -> None:
        super().__init__(provider)
        self._files: dict[str, bytes] = {}
        self._orders: dict[str, _Order] = {}

    def routes(self) -> list[web.RouteDef]:
        table = [
            ("POST", "/v1/files", self._upload),
            ("GET", "/v1/files/{id}/content", self._download),
            ("POST", "/v1/batches", self._create),
            ("GET", "/v1/batches", self._list),
            ("GET", "/v1/batches/{id}", self._retrieve),
            ("POST", "/v1/batches/{id}/cancel", self._cancel_route),
        ]
        return [web.route(verb, path, self._guarded(CHAT, handler)) for verb, path, handler in table]

    async def _upload(self, request: web.Request) -> web.Response:
        if request.content_type != "multipart/form-data":
            raise ValueError("it must be a multipart form")
        form: dict[str | None, bytes] = {}
        async for part in await request.multipart():
            if isinstance(part, BodyPartReader):
                form[part.name] = bytes(await part.read())
        if form["purpose"] != b"batch":
            raise ValueError("purpose must be batch")
        self._check_size(len(form["file"]), _MAX_BYTES)
        file_id = f"file-{len(self._files) + 1}"
        self._files[file_id] = form["file"]
        record = {
            "id": file_id,
            "object": "file",
            "bytes": len(form["file"]),
            "created_at": int(time.time()),
            "filename": f"{file_id}.jsonl",
            "purpose": "batch",
            "status": "processed",
        }
        return json_response(record)

    async def _download(self, request: web.Request) -> web.Response:
        return web.Response(body=find(self._files, request.match_info["id"]))

    async def _create(self, request: web.Request) -> web.Response:
        given = orjson.loads(await request.read())
        order = {name: given[name] for name in ("input_file_id", "endpoint", "completion_window")}
        order["metadata"] = given.get("metadata")
        lines = [orjson.loads(line) for line in find(self._files, order["input_file_id"]).splitlines()]
        await asyncio.sleep(self._provider.config.batch_create_delay)
        batch_id = f"batch_{len(self._orders) + 1}"
        # The real API accepts a bad file at first, and fails the batch after validating it.
        rejection = self._rejection([line["custom_id"] for line in lines], _MAX_REQUESTS, ".+")
        if any((line["method"], line["url"]) != ("POST", order["endpoint"]) for line in lines):
            rejection = "Each line must be a POST to the batch's endpoint."
        if len({line["body"].get("model") for line in lines}) > 1:
            rejection = "A batch holds requests for one model only."
        code, queued = "invalid_request", {}
        if not rejection and (limit := self._provider.config.batch_token_limit) is not None:
            model, question = lines[0]["body"]["model"], _DIALECTS[order["endpoint"]].question
            queued = {
                model: sum(self._provider.model.answer(question(x["body"])).input_tokens for x in lines)
            }
            ahead = sum(
                other.queued.get(model, 0) for other in self._orders.values() if not other.batch.ended
            )
            if ahead + queued[model] > limit:
                code = "token_limit_exceeded"
                rejection = f"Enqueued token limit reached for {model}. Limit: {limit:,} enqueued tokens."
        if rejection:
            batch = Batch(batch_id, time.time(), time.time())
        else:
            calls = [(line["custom_id"], line["body"]) for line in lines]
            batch = self._run(batch_id, _DIALECTS[order["endpoint"]], calls)
        self._write_results(batch)
        self._orders[batch_id] = _Order(batch, order, rejection, code, queued)
        return json_response(self._validating(batch_id))

    def _write_results(self, batch: Batch) -> None:
        for name, fates in (("output", ("succeeded",)), ("errors", ("errored", "expired"))):
            if outcomes := [outcome for outcome in batch.outcomes if outcome.fate in fates]:
                self._files[f"file-{batch.id}-{name}"] = json_lines(map(_result_line, outcomes))

    async def _cancel_route(self, request: web.Request) -> web.Response:
        batch = find(self._orders, request.match_info["id"]).batch
        self._cancel(batch)
        self._write_results(batch)
        return await self._retrieve(request)

    async def _list(self, request: web.Request) -> web.Response:
        return page(request, "after", list(self._orders), self._describe)

    async def _retrieve(self, request: web.Request) -> web.Response:
        return json_response(self._describe(request.match_info["id"]))

    def _validating(self, batch_id: str) -> Json:
        order = find(self._orders, batch_id)
        return order.request | {
            "id": batch_id,
            "object": "batch",
            "status": "validating",
            "created_at": int(order.batch.created_at),
            "expires_at": int(order.batch.created_at) + DAY,
            "request_counts": {"total": 0, "completed": 0, "failed": 0},
            "errors": None,
            "output_file_id": None,
            "error_file_id": None,
        }

    def _describe(self, batch_id: str) -> Json:
        record, order = self._validating(batch_id), self._orders[batch_id]
        if order.rejection:
            error = {"code": order.code, "message": order.rejection, "param": None, "line": None}
            return record | {"status": "failed", "errors": {"object": "list", "data": [error]}}
        batch, total = order.batch, len(order.batch.outcomes)
        if not batch.ended:
            return record | {
                "status": "in_progress",
                "request_counts": record["request_counts"] | {"total": total},
            }
        completed, failed = batch.count("succeeded"), batch.count("errored") + batch.count("expired")
        ending = "expired" if batch.count("expired") else "completed"
        return record | {
            "status": "cancelled" if batch.cancelled_at else ending,
            "request_counts": {"total": total, "completed": completed, "failed": failed},
            "output_file_id": f"file-{batch_id}-output" if completed else None,
            "error_file_id": f"file-{batch_id}-errors" if failed else None,
        }


def _result_line(outcome: Outcome) -> Json:
    line = {"id": "batch_req_simulated", "custom_id": outcome.custom_id, "response": None, "error": None}
    if outcome.fate == "expired":
        return line | {"error": {"code": "batch_expired", "message": "The batch ran out of time."}}
    return line | {
        "response": {"status_code": outcome.status, "request_id": "simulated", "body": outcome.body}
    }
