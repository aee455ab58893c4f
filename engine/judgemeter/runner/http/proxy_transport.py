"""An httpx transport through a proxy. aiohttp does the tunnelling and the pooling."""

import socket
import ssl

import aiohttp
import httpx

from judgemeter.runner.http.encodings import decoded
from judgemeter.runner.http.messages import WholeResponse
from judgemeter.runner.http.network import (
    MAX_REPLY_BYTES,
    PermanentError,
    ReplyTooLargeError,
    probe_when_silent,
    untrusted,
)


def _probed_socket(address: aiohttp.AddrInfoType) -> socket.socket:
    opened = socket.socket(*address[:3])
    probe_when_silent(opened)
    return opened


class ProxyTransport(httpx.AsyncBaseTransport):
    def __init__(self, proxy: str, tls: ssl.SSLContext) -> None:
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=tls, socket_factory=_probed_socket),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(total=None),
            proxy=proxy,
            auto_decompress=False,
            headers={"accept-encoding": "gzip"},
        )

    async def aclose(self) -> None:
        await self._session.close()

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        content, headers = await request.aread(), request.headers.multi_items()
        try:
            async with self._session.request(
                request.method, str(request.url), data=content, headers=headers, allow_redirects=False
            ) as response:
                body = bytearray()
                async for chunk in response.content.iter_any():
                    body += chunk
                    if len(body) > MAX_REPLY_BYTES:
                        raise ReplyTooLargeError
        except aiohttp.ClientConnectorCertificateError as error:
            raise untrusted(error.certificate_error) from None
        except aiohttp.ClientHttpProxyError as error:
            kind = PermanentError if error.status < 500 else httpx.ProxyError
            raise kind(f"the proxy answered {error.status} {error.message}") from None
        except aiohttp.ClientConnectorError as error:
            raise httpx.ConnectError(
                f"cannot connect to {error.host}:{error.port} ({error.os_error})"
            ) from None
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError) as error:
            raise httpx.ReadError(f"the connection broke ({type(error).__name__})") from None
        plain = decoded(bytes(body), response.headers.get("content-encoding", "").encode(errors="replace"))
        return WholeResponse(response.status, dict(response.raw_headers), plain)
