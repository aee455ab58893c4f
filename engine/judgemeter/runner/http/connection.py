"""One HTTP/1.1 connection with one exchange at a time. llhttp, through httptools, does the parsing."""

import asyncio
from typing import cast

import httptools
import httpx

from judgemeter.runner.http.encodings import decoded
from judgemeter.runner.http.messages import WholeResponse
from judgemeter.runner.http.network import MAX_REPLY_BYTES, ReplyTooLargeError


class Connection(asyncio.Protocol):
    """`reusable` says whether another request may be sent."""

    _socket: asyncio.Transport

    def __init__(self) -> None:
        self.reusable = False
        self.idle_since = 0.0
        self._loop = asyncio.get_running_loop()
        self._reply: asyncio.Future[httpx.Response] | None = None
        self._received = self._status = 0
        self._headers: dict[bytes, bytes] = {}
        self._chunks: list[bytes] = []
        # The parser calls these built-in methods, so a header costs no Python. Of two alike, the last counts.
        self.on_header, self.on_body = self._headers.__setitem__, self._chunks.append
        self._parser = httptools.HttpResponseParser(self)

    def exchange(self, message: bytes) -> asyncio.Future[httpx.Response]:
        self._reply = self._loop.create_future()
        self._received = 0
        if self.reusable:
            self._socket.write(message)
        else:
            self._fail(httpx.ConnectError("the server closed the connection"))
        return self._reply

    def close(self) -> None:
        self.reusable = False
        self._socket.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._socket = cast(asyncio.Transport, transport)
        self.reusable = True

    def data_received(self, data: bytes) -> None:
        self._received += len(data)
        if self._reply is None or self._reply.done():
            # Bytes that answer no request must never be taken for the next call's reply.
            self.close()
        elif self._received > MAX_REPLY_BYTES:
            self._fail(ReplyTooLargeError())
        else:
            try:
                self._parser.feed_data(data)
            except (httptools.HttpParserError, httptools.HttpParserUpgrade) as error:
                self._fail(httpx.RemoteProtocolError(f"the reply is not valid HTTP ({error})"))

    def connection_lost(self, exc: Exception | None) -> None:
        self.reusable = False
        # A reply that states no length runs to the end of the connection.
        names = set(map(bytes.lower, self._headers))
        if exc is None and self._status >= 200 and not names & {b"content-length", b"transfer-encoding"}:
            self.on_message_complete()
        self._fail(httpx.ReadError("the connection broke before the reply was whole"))

    def on_message_begin(self) -> None:
        if self._reply is not None and self._reply.done():
            self.close()

    def on_headers_complete(self) -> None:
        self._status = self._parser.get_status_code()
        self.reusable &= self._status < 200 or self._parser.should_keep_alive()

    def on_message_complete(self) -> None:
        status, headers, body = self._status, self._headers.copy(), b"".join(self._chunks)
        self._status = 0
        self._headers.clear()
        self._chunks.clear()
        if status < 200 or self._reply is None or self._reply.done():
            return
        try:
            for name in headers:
                if name.lower() == b"content-encoding":
                    body = decoded(body, headers[name])
        except httpx.TransportError as error:
            self._fail(error)
        else:
            self._reply.set_result(WholeResponse(status, headers, body))

    def _fail(self, error: httpx.TransportError) -> None:
        self.close()
        if self._reply is not None and not self._reply.done():
            self._reply.set_exception(error)
