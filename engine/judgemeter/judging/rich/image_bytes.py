"""Tells an image's format and size from its bytes, without decoding it."""

import struct
from typing import NamedTuple

_HEIF_BRANDS = {b"heic": "heic", b"heix": "heic", b"mif1": "heif"}
# JPEG's markers from 0xC0 to 0xCF start a frame, apart from these.
_NOT_FRAMES = (0xC4, 0xC8, 0xCC)


class Header(NamedTuple):
    media_type: str
    # Both are 0 where they are not known.
    width: int
    height: int


def read_header(data: bytes) -> Header | None:
    """None unless the bytes begin as a PNG, JPEG, GIF, WebP or HEIF image does."""
    if data[4:8] == b"ftyp" and data[8:12] in _HEIF_BRANDS:
        return Header(f"image/{_HEIF_BRANDS[data[8:12]]}", 0, 0)
    try:
        kind, (width, height) = _kind_and_size(data)
    except (struct.error, IndexError):
        return None
    return Header(f"image/{kind}", width, height) if width and height else None


def _kind_and_size(data: bytes) -> tuple[str, tuple[int, ...]]:
    if data.startswith(b"\x89PNG\r\n\x1a\n") and data[12:16] == b"IHDR":
        return "png", struct.unpack_from(">II", data, 16)
    if data.startswith((b"GIF87a", b"GIF89a")):
        # The first block follows the colour table. Checking for it rules out text that starts with "GIF89a".
        block = 13 + (6 << (data[10] & 7) if data[10] & 0x80 else 0)
        return "gif", struct.unpack_from("<HH", data, 6) if data[block] in b"!," else (0, 0)
    if data.startswith(b"RIFF") and data[8:12] == b"WEBP":
        return "webp", _webp_size(data)
    return "jpeg", _jpeg_size(data) if data.startswith(b"\xff\xd8\xff") else (0, 0)


def _webp_size(data: bytes) -> tuple[int, ...]:
    match data[12:16]:
        case b"VP8 ":
            return tuple(side & 0x3FFF for side in struct.unpack_from("<HH", data, 26))
        case b"VP8L":
            (bits,) = struct.unpack_from("<I", data, 21)
            return (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
        case b"VP8X":
            return tuple(int.from_bytes(side, "little") + 1 for side in struct.unpack_from("3s3s", data, 24))
    return 0, 0


def _jpeg_size(data: bytes) -> tuple[int, ...]:
    at = 2
    # Some cameras leave stray bytes between segments, which decoders skip.
    while (at := data.find(b"\xff", at)) >= 0:
        marker = data[at + 1]
        if 0xC0 <= marker <= 0xCF and marker not in _NOT_FRAMES:
            return struct.unpack_from(">HH", data, at + 5)[::-1]
        at += 1 if marker in (0, 0xFF) else 2 + struct.unpack_from(">H", data, at + 2)[0]
    return 0, 0
