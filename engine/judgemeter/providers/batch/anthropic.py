"""Anthropic's Message Batches API. It stores no metadata, so a batch can only be found by its id."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import httpx
import orjson

from judgemeter.providers.batch.base import ENVELOPE_BYTES, BatchApi, BatchState, segment
from judgemeter.providers.decode import as_object, as_text, count_in
from judgemeter.providers.wire import Fault, Reply


class AnthropicBatches(BatchApi):
    max_requests = 100_000
    max_bytes = 256_000_000 - ENVELOPE_BYTES
    keeps_token = False
    _batches_route = "/messages/batches"
    _after_name = "after_id"

    def line(self, custom_id: str, body: bytes) -> bytes:
        return orjson.dumps({"custom_id": custom_id, "params": orjson.Fragment(body)}) + b","

    def create(
        self, key: str | None, lines: Sequence[bytes], file_id: str | None, token: str
    ) -> httpx.Request:
        content = b"".join([b'{"requests":[', *lines[:-1], lines[-1].removesuffix(b","), b"]}"])
        return self._request("POST", self._batches_route, key, content)

    def _state(self, document: dict[str, Any]) -> BatchState | None:
        batch_id, status = as_text(document.get("id")), as_text(document.get("processing_status"))
        if not batch_id or not status:
            return None
        counts, ended = document.get("request_counts"), status == "ended"
        done = sum(count_in(counts, kind) for kind in ("succeeded", "errored", "canceled", "expired"))
        return BatchState(
            id=batch_id,
            phase="ended" if ended else "running",
            total=done + count_in(counts, "processing"),
            done=done,
            created_at=_unix_time(as_text(document.get("created_at"))),
            result_routes=(f"{self._batches_route}/{segment(batch_id)}/results",) if ended else (),
            cancelled=bool(document.get("cancel_initiated_at") or count_in(counts, "canceled")),
        )

    def _result(self, entry: dict[str, Any]) -> Reply | Fault:
        result = as_object(entry.get("result"))
        kind = as_text(result.get("type"))
        if kind in ("succeeded", "errored"):
            return self._endpoint.interpret(
                200, {}, result.get("message" if kind == "succeeded" else "error")
            )
        return Fault("retry", f"the batch did not make this call: {self._endpoint.quote(kind, 40)}")


def _unix_time(text: str) -> float | None:
    try:
        return datetime.fromisoformat(text).timestamp()
    except (ValueError, OverflowError, OSError):
        return None
