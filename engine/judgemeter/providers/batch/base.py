"""What the Batch APIs share. Methods build requests or read responses, and none does I/O.

A batch's life: `line` for each call; `upload` and `read_upload`, where the API has that step; `create` and
`read_state`; `poll` and `read_state` while it is running; `results`, and `read_result` on each line.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import quote

import httpx

from judgemeter.providers.base import JsonEndpoint
from judgemeter.providers.decode import as_object, as_objects, as_text, decode
from judgemeter.providers.wire import Fault, Reply

# Kept free for what a request holds besides its lines.
ENVELOPE_BYTES = 4096
_PAGE_SIZE = "100"


@dataclass(frozen=True)
class BatchState:
    """A batch at the provider. An ended one may have expired or been cancelled, and still hold results."""

    id: str
    phase: Literal["running", "ended", "failed"]
    total: int  # may be 0 while the provider still checks the file
    done: int
    created_at: float | None  # Unix seconds
    token: str | None = None  # ours, where the API keeps one
    result_routes: tuple[str, ...] = ()
    fault: Fault | None = None  # why it failed; none of its calls was then made
    cancelled: bool = False
    # Set where it failed because the queue was full: the queue's limit in tokens, or 0 if that is not stated.
    queue_limit: int | None = None


@dataclass(frozen=True)
class BatchPage:
    batches: list[BatchState]  # newest first
    after: str | None  # gives the next page; None on the last


class BatchApi(ABC):
    max_requests: int
    max_bytes: int  # for the sum of the lines' lengths
    keeps_token: bool  # whether a batch whose id was lost can be told by its token in a listing
    _batches_route: str
    _after_name: str

    def __init__(self, endpoint: JsonEndpoint, call_route: str) -> None:
        self._endpoint = endpoint
        self._call_route = call_route
        self._url = httpx.URL(endpoint.url)

    @abstractmethod
    def line(self, custom_id: str, body: bytes) -> bytes:
        """One call, with its separator. The id is unique, of up to 64 letters, digits, `_` or `-`."""

    def upload(self, key: str | None, lines: Sequence[bytes]) -> httpx.Request | None:
        """None where the API takes the lines with `create`. Uploading twice costs nothing."""
        return None

    @abstractmethod
    def create(
        self, key: str | None, lines: Sequence[bytes], file_id: str | None, token: str
    ) -> httpx.Request:
        """Sending this twice runs and bills the batch twice."""

    def poll(self, key: str | None, batch_id: str) -> httpx.Request:
        return self._request("GET", f"{self._batches_route}/{segment(batch_id)}", key)

    def listing(self, key: str | None, after: str | None = None) -> httpx.Request:
        query = {"limit": _PAGE_SIZE} | ({self._after_name: after} if after else {})
        return self._request("GET", self._batches_route, key, query=query)

    def results(self, key: str | None, state: BatchState) -> list[httpx.Request]:
        """Each gives JSON lines in any order. A call that is in none of them was not answered."""
        return [self._request("GET", route, key) for route in state.result_routes]

    def read_upload(self, response: httpx.Response) -> str | Fault:
        """The file's id."""
        document = self._document(response)
        if isinstance(document, Fault):
            return document
        return as_text(document.get("id")) or _unreadable("file")

    def read_state(self, response: httpx.Response) -> BatchState | Fault:
        document = self._document(response)
        return document if isinstance(document, Fault) else self._state(document) or _unreadable("batch")

    def read_listing(self, response: httpx.Response) -> BatchPage | Fault:
        document = self._document(response)
        if isinstance(document, Fault):
            return document
        states = [self._state(entry) for entry in as_objects(document.get("data"))]
        # A batch missing from the list might be submitted again, so a partly readable page is rejected.
        if not isinstance(document.get("data"), list) or None in states:
            return _unreadable("list of batches")
        batches = [state for state in states if state]
        return BatchPage(batches, batches[-1].id if batches and document.get("has_more") else None)

    def read_fault(self, response: httpx.Response) -> Fault:
        """Why a request for results failed."""
        body = response.content
        return self._endpoint.fault(response.status_code, response.headers, decode(body), body)

    def read_result(self, line: bytes) -> tuple[str, Reply | Fault] | None:
        """A call's id and outcome, or None for a blank or damaged line. Split lines only at line feeds."""
        entry = as_object(decode(line))
        custom_id = as_text(entry.get("custom_id"))
        return (custom_id, self._result(entry)) if custom_id else None

    @abstractmethod
    def _state(self, document: dict[str, Any]) -> BatchState | None: ...

    @abstractmethod
    def _result(self, entry: dict[str, Any]) -> Reply | Fault: ...

    def _document(self, response: httpx.Response) -> dict[str, Any] | Fault:
        document = decode(response.content)
        if response.is_success and isinstance(document, dict) and not document.get("error"):
            return document
        return self.read_fault(response)

    def _request(
        self,
        method: str,
        route: str,
        key: str | None,
        content: bytes | None = None,
        *,
        query: Mapping[str, str] | None = None,
        content_type: str = "application/json",
    ) -> httpx.Request:
        """Builds a request under the spec's base URL. A URL from a response is never trusted with the key."""
        base = str(self._url.copy_with(query=None)).removesuffix(self._call_route)
        headers = self._endpoint.headers(key) | {"content-type": content_type}
        if content is None:
            del headers["content-type"]
        params = {**self._url.params, **(query or {})}
        return httpx.Request(method, base + route, params=params or None, headers=headers, content=content)


def segment(identifier: str) -> str:
    return quote(identifier, safe="")


def _unreadable(what: str) -> Fault:
    return Fault("retry", f"the Batch API's reply is not a {what}")
