"""One HTTP/1.1 connection with one exchange at a time. llhttp, through httptools, does the parsing."""

import asyncio
from typing import cast

import httptools
import httpx

from judgemeter.runner.http.encodings import decoded
from judgemeter.runner.http.network import FRAMING_HEADERS, MAX_REPLY_BYTES, ReplyTooLargeError


class Connection(asyncio.Protocol):
    """`reusable` says whether another request may be sent."""

    _socket: asyncio.Transport

    def __init__(self) -> None:
        self.reusable = False
        self.idle_since = 0.0
        self._parser = httptools.HttpResponseParser(self)
        self._reply: asyncio.Future[httpx.Response] | None = None
        self._received = 0
        self.on_message_begin()

    def exchange(self, message: bytes) -> asyncio.Future[httpx.Response]:
        self._reply = asyncio.get_running_loop().create_future()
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
        if exc is None and self._status >= 200 and self._framing.keys() <= {b"content-encoding"}:
            self.on_message_complete()
        self._fail(httpx.ReadError("the connection broke before the reply was whole"))

    def on_message_begin(self) -> None:
        if self._reply is not None and self._reply.done():
            self.close()
        self._status = 0
        self._headers: list[tuple[bytes, bytes]] = []
        self._framing: dict[bytes, bytes] = {}
        self._chunks: list[bytes] = []

    def on_header(self, name: bytes, value: bytes) -> None:
        if (lower := name.lower()) in FRAMING_HEADERS:
            self._framing[lower] = value
        else:
            self._headers.append((name, value))

    def on_headers_complete(self) -> None:
        self._status = self._parser.get_status_code()
        self.reusable &= self._status < 200 or self._parser.should_keep_alive()

    def on_body(self, chunk: bytes) -> None:
        self._chunks.append(chunk)

    def on_message_complete(self) -> None:
        status, self._status = self._status, 0
        if status < 200 or self._reply is None or self._reply.done():
            return
        body, self._chunks = b"".join(self._chunks), []
        try:
            if encoding := self._framing.get(b"content-encoding"):
                body = decoded(body, encoding)
        except httpx.TransportError as error:
            self._fail(error)
        else:
            self._reply.set_result(
                httpx.Response(status, headers=self._headers, stream=httpx.ByteStream(body))
            )

    def _fail(self, error: httpx.TransportError) -> None:
        self.close()
        if self._reply is not None and not self._reply.done():
            self._reply.set_exception(error)
