"""OpenAI's Batch API, for Chat Completions and Responses."""

import re
import secrets
from collections.abc import Sequence
from typing import Any

import httpx
import orjson

from judgemeter.providers.batch.base import ENVELOPE_BYTES, BatchApi, BatchState, segment
from judgemeter.providers.decode import as_count, as_object, as_objects, as_text, count_in
from judgemeter.providers.wire import Fault, Reply

_TOKEN_FIELD = "judgemeter_token"


class OpenAIBatches(BatchApi):
    max_requests = 50_000
    max_bytes = 200_000_000 - ENVELOPE_BYTES
    keeps_token = True
    _batches_route = "/batches"
    _after_name = "after"

    def line(self, custom_id: str, body: bytes) -> bytes:
        call = {
            "custom_id": custom_id,
            "method": "POST",
            "url": "/v1" + self._call_route,
            "body": orjson.Fragment(body),
        }
        return orjson.dumps(call, option=orjson.OPT_APPEND_NEWLINE)

    def upload(self, key: str | None, lines: Sequence[bytes]) -> httpx.Request:
        # Joined here because httpx's own encoder would hold two more copies of up to 200 MB.
        boundary = secrets.token_hex(16)
        field = f"--{boundary}\r\nContent-Disposition: form-data; name="
        head = (
            f'{field}"purpose"\r\n\r\nbatch\r\n'
            f'{field}"file"; filename="judgemeter.jsonl"\r\nContent-Type: application/jsonl\r\n\r\n'
        )
        content = b"".join([head.encode(), *lines, f"\r\n--{boundary}--\r\n".encode()])
        form = f"multipart/form-data; boundary={boundary}"
        return self._request("POST", "/files", key, content, content_type=form)

    def create(
        self, key: str | None, lines: Sequence[bytes], file_id: str | None, token: str
    ) -> httpx.Request:
        order = {
            "input_file_id": file_id,
            "endpoint": "/v1" + self._call_route,
            "completion_window": "24h",
            "metadata": {_TOKEN_FIELD: token},
        }
        return self._request("POST", self._batches_route, key, orjson.dumps(order))

    def _state(self, document: dict[str, Any]) -> BatchState | None:
        batch_id, status = as_text(document.get("id")), as_text(document.get("status"))
        if not batch_id or not status:
            return None
        counts = document.get("request_counts")
        files = [as_text(document.get(name)) for name in ("output_file_id", "error_file_id")]
        routes = tuple(f"/files/{segment(file)}/content" for file in files if file)
        # Whatever its status, a batch with a result file has been paid for.
        failed = status == "failed" and not routes
        ended = status in ("completed", "expired", "cancelled", "failed")
        return BatchState(
            id=batch_id,
            phase="failed" if failed else "ended" if ended else "running",
            total=count_in(counts, "total"),
            done=count_in(counts, "completed") + count_in(counts, "failed"),
            created_at=created if isinstance(created := document.get("created_at"), int | float) else None,
            token=as_text(as_object(document.get("metadata")).get(_TOKEN_FIELD)) or None,
            result_routes=routes,
            fault=self._failure(document) if failed else None,
            cancelled=status in ("cancelling", "cancelled"),
            queue_limit=_queue_limit(document) if failed else None,
        )

    def _failure(self, document: dict[str, Any]) -> Fault:
        errors = as_objects(as_object(document.get("errors")).get("data"))
        words = self._endpoint.quote(" ".join(dict.fromkeys(as_text(e.get("message")) for e in errors)))
        full = _queue_limit(document) is not None
        return Fault("slow" if full else "stop", f"the batch was rejected: {words or 'no reason given'}")

    def _result(self, entry: dict[str, Any]) -> Reply | Fault:
        response = as_object(entry.get("response"))
        if status := as_count(response.get("status_code")):
            return self._endpoint.interpret(status, {}, response.get("body"))
        error = as_object(entry.get("error"))
        words = self._endpoint.quote(f"{as_text(error.get('code'))} {as_text(error.get('message'))}")
        return Fault("retry", f"the batch did not make this call: {words or 'no reason given'}")


def _queue_limit(document: dict[str, Any]) -> int | None:
    """Only the error's message holds the limit, as in "Limit: 2,000,000 enqueued tokens"."""
    for error in as_objects(as_object(document.get("errors")).get("data")):
        if error.get("code") == "token_limit_exceeded":
            found = re.search(r"Limit: (\d[\d,]{0,20})", as_text(error.get("message")))
            return int(found[1].replace(",", "")) if found else 0
    return None
