"""How the simulated provider reads an image part of any of the wire APIs."""

import base64
import re
import struct
from hashlib import sha256
from typing import Any

_SIGNATURES = {
    "image/png": b"\x89PNG",
    "image/jpeg": b"\xff\xd8\xff",
    "image/gif": b"GIF8",
    "image/webp": b"RIFF",
    "image/heic": b"",
    "image/heif": b"",
}
_TRUTH = re.compile(rb"\[truth [ -\\^-~]{1,200}\]")
_MOST_TOKENS = 765


def image_of(part: Any) -> tuple[str, int] | None:
    """A hash of the image with its truth markers, and its tokens. Raises TypeError for a malformed image."""
    if "image_url" in part:
        url = part["image_url"] if part["type"] == "input_image" else part["image_url"]["url"]
        head, found, data = url.partition(";base64,")
        return _inline(head.removeprefix("data:"), data) if found else _linked(url)
    if part.get("type") == "image":
        source = part["source"]
        return (
            _linked(source["url"])
            if source["type"] == "url"
            else _inline(source["media_type"], source["data"])
        )
    held = part.get("inlineData") or part.get("fileData")
    if held and held["mimeType"].startswith("image/"):
        return _inline(held["mimeType"], held["data"]) if "data" in held else _linked(held["fileUri"])
    return None


def _linked(url: str) -> tuple[str, int]:
    if "://" not in url:
        raise TypeError("an image's URL is a web URL or a data URL")
    return url, _MOST_TOKENS


def _inline(media_type: str, text: str) -> tuple[str, int]:
    try:
        data = base64.b64decode(text, validate=True)
    except ValueError:
        raise TypeError("an image's data is base64") from None
    if not data.startswith(_SIGNATURES[media_type]):
        raise TypeError(f"the image is not {media_type}")
    tokens = _MOST_TOKENS
    if media_type == "image/png" and len(data) >= 24:
        width, height = struct.unpack_from(">II", data, 16)
        tokens = min(tokens, -(-width // 32) * -(-height // 32))
    return sha256(data).hexdigest() + b"".join(_TRUTH.findall(data)).decode(), tokens
