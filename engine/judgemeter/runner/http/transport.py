"""The httpx transport for judge calls: a stack of kept-alive connections to one address.

httpx's own pool looks at every connection for every request, and falls to about 20 calls a second with
hundreds in flight; aiohttp's client takes more CPU than all the rest of a call. This one buffers each
reply, follows no redirect and leaves deadlines to its caller.
"""

import asyncio
import socket
import ssl
import time
from collections.abc import Collection
from importlib.metadata import version

import httpx
from aiohappyeyeballs import start_connection

from judgemeter.runner.http.connection import Connection
from judgemeter.runner.http.messages import Post, head_of
from judgemeter.runner.http.network import probe_when_silent, proxy_for, tls_context, untrusted

# Servers commonly close an idle connection after five seconds, and one closed under a request costs a retry.
_IDLE_SECONDS = 4.0
_NEXT_ADDRESS_SECONDS = 0.25


def transport_to(base_url: str, own_headers: Collection[str] = ()) -> httpx.AsyncBaseTransport:
    """`own_headers` are the lower-case names of headers that every request brings, in place of a default."""
    url = httpx.URL(base_url)
    if proxy := proxy_for(url):
        from judgemeter.runner.http.proxy_transport import ProxyTransport

        return ProxyTransport(proxy, tls_context())
    return DirectTransport(url, own_headers)


class DirectTransport(httpx.AsyncBaseTransport):
    """Every request goes to the host of `origin`, so a key cannot reach another."""

    def __init__(self, origin: httpx.URL, own_headers: Collection[str] = ()) -> None:
        self._tls = tls_context() if origin.scheme == "https" else None
        self._host, self._port = origin.raw_host.decode(), origin.port or (443 if self._tls else 80)
        defaults = {
            "Host": origin.netloc.decode(),
            "User-Agent": f"judgemeter/{version('judgemeter')}",
            "Accept": "*/*",
            "Accept-Encoding": "gzip",
        }
        lines = [
            f"{name}: {value}\r\n" for name, value in defaults.items() if name.lower() not in own_headers
        ]
        self._headers = "".join(lines).encode()
        self._idle: list[Connection] = []

    async def aclose(self) -> None:
        while self._idle:
            self._idle.pop().close()

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        if type(request) is Post:
            head, body = request.route.head, request.body
        else:
            head, body = head_of(request), await request.aread()
        connection = self._reuse() or await self._connect()
        try:
            response = await connection.exchange(
                b"".join((head, self._headers, b"Content-Length: %d\r\n\r\n" % len(body), body))
            )
        except BaseException:
            # Its reply may still come, and would then be read as the next call's.
            connection.close()
            raise
        if connection.reusable:
            connection.idle_since = time.monotonic()
            self._idle.append(connection)
        else:
            connection.close()
        return response

    def _reuse(self) -> Connection | None:
        while self._idle:
            connection = self._idle.pop()
            if connection.reusable and time.monotonic() - connection.idle_since < _IDLE_SECONDS:
                return connection
            connection.close()
        return None

    async def _connect(self) -> Connection:
        loop = asyncio.get_running_loop()
        try:
            addresses = await loop.getaddrinfo(self._host, self._port, type=socket.SOCK_STREAM)
            opened = await start_connection(addresses, happy_eyeballs_delay=_NEXT_ADDRESS_SECONDS)
            opened.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            probe_when_silent(opened)
            _, connection = await loop.create_connection(
                Connection, sock=opened, ssl=self._tls, server_hostname=self._host if self._tls else None
            )
        except ssl.SSLCertVerificationError as error:
            raise untrusted(error) from None
        except (OSError, UnicodeError) as error:
            reason = getattr(error, "strerror", None) or str(error) or type(error).__name__
            raise httpx.ConnectError(f"cannot connect to {self._host}:{self._port} ({reason})") from None
        return connection
