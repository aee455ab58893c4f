"""Decodes a reply's body. Only gzip is asked for, but a reply in another encoding is paid for too."""

import zlib
from contextlib import suppress

import httpx
import pyarrow as pa

from judgemeter.errors import excerpt
from judgemeter.runner.http.network import MAX_REPLY_BYTES, ReplyTooLargeError

_ARROW_CODECS = {"br": "brotli", "zstd": "zstd"}
# Gzip or zlib, told apart by their headers; then bare deflate, which some servers send as `deflate`.
_ZLIB_FORMS = (zlib.MAX_WBITS | 32, -zlib.MAX_WBITS)


def decoded(body: bytes, content_encoding: bytes) -> bytes:
    """The header lists the encodings in the order in which they were applied."""
    for name in reversed(content_encoding.decode("latin-1").lower().replace(",", " ").split()):
        if not body or name == "identity":
            continue
        plain = _through_arrow(body, _ARROW_CODECS[name]) if name in _ARROW_CODECS else _through_zlib(body)
        if plain is None:
            # A gateway may decode the body and leave the header in place.
            if body.lstrip().startswith(b"{"):
                return body
            raise httpx.ReadError(f"the reply's compression is broken or unknown ({excerpt(name, 20)})")
        if len(plain) > MAX_REPLY_BYTES:
            raise ReplyTooLargeError
        body = plain
    return body


def _through_zlib(body: bytes) -> bytes | None:
    for form in _ZLIB_FORMS:
        with suppress(zlib.error):
            unpacker = zlib.decompressobj(form)
            plain = unpacker.decompress(body, MAX_REPLY_BYTES + 1)
            if unpacker.eof or len(plain) > MAX_REPLY_BYTES:
                return plain
    return None


def _through_arrow(body: bytes, codec: str) -> bytes | None:
    plain = bytearray()
    with (
        suppress(OSError, pa.ArrowException),
        pa.CompressedInputStream(pa.BufferReader(body), codec) as stream,
    ):
        while len(plain) <= MAX_REPLY_BYTES and (chunk := stream.read(1 << 16)):
            plain += chunk
        return bytes(plain)
    return None
