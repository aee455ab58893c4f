"""What the transports share: errors, the limit on a reply's size, and TCP, proxy and TLS settings."""

import os
import socket
import ssl
import urllib.request
from contextlib import suppress

import httpx

from judgemeter.errors import InputError

MAX_REPLY_BYTES = 16 << 20
# Seconds before the first TCP probe (under two names), seconds between probes, and their count.
_KEEPALIVE = {"TCP_KEEPIDLE": 30, "TCP_KEEPALIVE": 30, "TCP_KEEPINTVL": 10, "TCP_KEEPCNT": 3}


class PermanentError(httpx.TransportError):
    """A connection error that retrying cannot fix."""


class ReplyTooLargeError(httpx.TransportError):
    def __init__(self) -> None:
        super().__init__(f"the reply is larger than the limit of {MAX_REPLY_BYTES >> 20} MB")


def untrusted(error: BaseException) -> PermanentError:
    reason = getattr(error, "verify_message", error)
    return PermanentError(
        f"the server is not trusted ({reason}). Name your certificate authority in SSL_CERT_FILE"
    )


def probe_when_silent(opened: socket.socket) -> None:
    """A model may think in silence for minutes, so TCP's probes are what notice a dead connection."""
    opened.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for name, value in _KEEPALIVE.items():
        with suppress(AttributeError, OSError):
            opened.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)


def tls_context() -> ssl.SSLContext:
    """Trusts httpx's certificates (certifi or SSL_CERT_*), the system's, and those of requests and curl."""
    try:
        context = httpx.create_ssl_context()
        context.load_default_certs()
    except OSError as error:
        raise InputError(
            f"SSL_CERT_FILE or SSL_CERT_DIR cannot be read ({error}). Correct or unset it."
        ) from None
    for variable in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        with suppress(OSError, KeyError):
            context.load_verify_locations(os.environ[variable])
    return context


def proxy_for(url: httpx.URL) -> str | None:
    """The proxy that HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY give for this address."""
    proxies = urllib.request.getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or urllib.request.proxy_bypass(url.netloc.decode()):
        return None
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    with suppress(httpx.InvalidURL):
        if httpx.URL(proxy).scheme in ("http", "https") and httpx.URL(proxy).host:
            return proxy
    # Its value may hold a password, so it is not shown.
    raise InputError("The proxy variable does not name an http:// or https:// proxy. Correct or unset it.")
