"""Simulated failures of a connection or a gateway."""

import asyncio
import contextlib
import socket
import struct
import sys
import zlib

import pyarrow as pa
from aiohttp import web

JSON = "application/json"
_GATEWAY_PAGE = "<html><head><title>502 Bad Gateway</title></head><body><h1>Bad Gateway</h1></body></html>"
_KEEP_ALIVE_SECONDS = 0.05
# With a linger time of zero, closing the socket resets the connection.
_NO_LINGER = struct.pack("hh" if sys.platform == "win32" else "ii", 1, 0)
# The faults in which the model has answered and only the reply is lost.
LOST_REPLIES = ("cut", "reset", "blank", "hang", "504")


def encode(response: web.Response, encoding: str) -> None:
    """Compresses the body, whatever the client accepts. `deflate` is sent bare, as some servers send it."""
    assert isinstance(response.body, bytes)
    if encoding == "deflate":
        response.body = zlib.compress(response.body, wbits=-zlib.MAX_WBITS)
    else:
        response.body = pa.compress(response.body, "brotli" if encoding == "br" else encoding, asbytes=True)
    response.headers["content-encoding"] = encoding


async def send_fault(
    request: web.Request, kind: str, body: bytes, *, honest_length: bool
) -> web.StreamResponse:
    """Sends a fault in place of `body`. With `honest_length`, a cut body has a matching Content-Length."""
    if kind == "502":
        return web.Response(status=502, text=_GATEWAY_PAGE, content_type="text/html")
    if kind == "504":
        return web.Response(status=504, text="Gateway Timeout")
    if kind == "blank":
        return web.Response(body=b"\n\n\n", content_type=JSON)
    if kind == "cut" and honest_length:
        return web.Response(body=body[: len(body) // 2], content_type=JSON)
    response, transport = web.StreamResponse(headers={"content-type": JSON}), request.transport
    if transport is None:
        return response
    with contextlib.suppress(OSError):
        if kind == "reset":
            transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _NO_LINGER)
            transport.abort()
        elif kind == "cut":
            response.content_length = len(body)
            await response.prepare(request)
            await response.write(body[: len(body) // 2])
            transport.close()
        else:
            await response.prepare(request)
            while True:
                await response.write(b"\n")
                await asyncio.sleep(_KEEP_ALIVE_SECONDS)
    return response
