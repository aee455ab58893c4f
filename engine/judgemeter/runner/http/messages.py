"""httpx's request and response, without the copying and checking that each call would otherwise repeat."""

from collections.abc import Mapping
from typing import Any

import httpx

# A transport hands over a reply whole and decoded, so these no longer describe it.
_FRAMING_HEADERS = (b"content-encoding", b"content-length", b"transfer-encoding")


def head_of(request: httpx.Request) -> bytes:
    """The request line and the request's own headers, as they are sent."""
    line = b"%b %b HTTP/1.1\r\n" % (request.method.encode(), request.url.raw_path)
    return line + b"".join([b"%b: %b\r\n" % header for header in request.headers.raw])


class Route:
    """The address and the headers that many requests share."""

    def __init__(self, url: str, headers: Mapping[str, str]) -> None:
        # Given a stream, httpx adds no headers of its own; the transport does that.
        self.request = httpx.Request("POST", url, headers=headers, stream=httpx.ByteStream(b""))
        self.head = head_of(self.request)


class Post(httpx.Request):
    """A request that has only its body of its own, and takes the rest from its route."""

    def __init__(self, route: Route, body: bytes) -> None:
        self.route, self.body = route, body

    def __getattr__(self, name: str) -> Any:
        # The direct transport needs only the route and the body, so the rest is built when it is asked for.
        if "stream" not in vars(self):
            shared = self.route.request
            super().__init__(
                shared.method, shared.url, headers=shared.headers, stream=httpx.ByteStream(self.body)
            )
        return super().__getattribute__(name)


class WholeResponse(httpx.Response):
    """A response whose body has arrived and is decoded."""

    def __init__(self, status: int, headers: dict[bytes, bytes], body: bytes) -> None:
        self.status_code, self.headers, self.body = status, _LateHeaders(headers), body

    @property
    def content(self) -> bytes:
        return self.body

    def __getattr__(self, name: str) -> Any:
        # Most callers need only the status and the content, so the rest is built when it is asked for.
        if "stream" not in vars(self):
            super().__init__(self.status_code, headers=self.headers, stream=httpx.ByteStream(self.body))
        return super().__getattribute__(name)


class _LateHeaders(httpx.Headers):
    """Headers that are parsed when they are first used. Those of an ordinary answer seldom are."""

    def __init__(self, received: dict[bytes, bytes]) -> None:
        self.received = received

    def __getattr__(self, name: str) -> Any:
        if (received := vars(self).pop("received", None)) is not None:
            super().__init__([pair for pair in received.items() if pair[0].lower() not in _FRAMING_HEADERS])
        return super().__getattribute__(name)
