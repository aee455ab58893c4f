"""An httpx transport over aiohttp's connection pool.

httpx's own pool looks at every connection for every request, and falls to about 20 calls a second with
hundreds in flight. This one buffers each reply, follows no redirect and leaves deadlines to its caller.
"""

import os
import ssl
import urllib.request
from contextlib import suppress

import aiohttp
import httpx
from yarl import URL

from judgemeter.errors import InputError

MAX_REPLY_BYTES = 16 << 20

_MOST_ROUTES = 1024
_DECODED = (b"content-encoding", b"content-length", b"transfer-encoding")


class PermanentError(httpx.TransportError):
    """A fault of the connection that no retry can mend."""


class ReplyTooLargeError(httpx.TransportError):
    pass


def tls_context() -> ssl.SSLContext:
    """httpx's trust (certifi, SSL_CERT_FILE or SSL_CERT_DIR), the system's, and other tools' bundles."""
    try:
        context = httpx.create_ssl_context()
        context.load_default_certs()
    except OSError as error:
        raise InputError(
            f"SSL_CERT_FILE or SSL_CERT_DIR cannot be read ({error}). Mend or unset it."
        ) from None
    for variable in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        with suppress(OSError, KeyError):
            context.load_verify_locations(os.environ[variable])
    return context


def _proxy_for(url: URL) -> URL | None:
    proxies = urllib.request.getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or urllib.request.proxy_bypass(url.host_port_subcomponent or ""):
        return None
    try:
        found = URL(proxy if "://" in proxy else f"http://{proxy}")
    except ValueError:
        found = URL()
    if found.scheme not in ("http", "https"):
        raise PermanentError("the proxy variable does not name an http:// or https:// proxy")
    return found


class FastTransport(httpx.AsyncBaseTransport):
    def __init__(self, *, tls: bool) -> None:
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=tls_context() if tls else True, ttl_dns_cache=60),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(total=None),
        )
        # By identity: callers reuse one URL object, and hashing one costs as much as parsing it.
        self._routes: dict[int, tuple[httpx.URL, URL, URL | None]] = {}

    async def aclose(self) -> None:
        await self._session.close()

    def _route(self, url: httpx.URL) -> tuple[httpx.URL, URL, URL | None]:
        if len(self._routes) > _MOST_ROUTES:
            self._routes.clear()
        target = URL(str(url), encoded=True)
        route = self._routes[id(url)] = (url, target, _proxy_for(target))
        return route

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        _, url, proxy = self._routes.get(id(request.url)) or self._route(request.url)
        assert isinstance(request.stream, httpx.ByteStream)
        try:
            response = await self._session.request(
                request.method,
                url,
                data=b"".join(request.stream),
                headers=request.headers.multi_items(),
                allow_redirects=False,
                proxy=proxy,
            )
            try:
                body = await _read(response.content)
            except BaseException:
                response.close()
                raise
            response.release()
        except aiohttp.ClientConnectorCertificateError as error:
            remedy = "Name your certificate authority in SSL_CERT_FILE"
            raise PermanentError(f"the server is not trusted ({error.certificate_error}). {remedy}") from None
        except aiohttp.ClientHttpProxyError as error:
            kind = PermanentError if error.status < 500 else httpx.ProxyError
            raise kind(f"the proxy answered {error.status} {error.message}") from None
        except aiohttp.ClientConnectorError as error:
            raise httpx.ConnectError(
                f"cannot connect to {error.host}:{error.port} ({error.os_error})"
            ) from None
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError) as error:
            raise httpx.ReadError(f"the connection broke ({type(error).__name__})") from None
        headers = [pair for pair in response.raw_headers if pair[0].lower() not in _DECODED]
        return httpx.Response(response.status, headers=headers, stream=httpx.ByteStream(body))


async def _read(content: aiohttp.StreamReader) -> bytes:
    chunks, size = [], 0
    while not content.at_eof():
        chunks.append(await content.readany())
        size += len(chunks[-1])
        if size > MAX_REPLY_BYTES:
            raise ReplyTooLargeError(f"the reply is larger than the limit of {MAX_REPLY_BYTES >> 20} MB")
    return b"".join(chunks)
