"""Writes JSON for a server, and reads its JSON without trusting the encoding or the shape."""

import json
from typing import Any

import orjson

_MAX_TOKENS = 2**31


def encode(value: Any) -> bytes:
    """JSON that is to be kept for a while. orjson's own result holds on to a buffer many times its size."""
    return b"".join((orjson.dumps(value), b""))


def decode(body: bytes) -> Any:
    """The JSON value in `body`, or None. Broken characters become U+FFFD, so a paid reply is kept."""
    try:
        return orjson.loads(body)
    except orjson.JSONDecodeError:
        pass
    # orjson refuses invalid UTF-8, lone surrogates, raw control characters and NaN.
    try:
        value = json.loads(body.decode("utf-8-sig", "replace"), strict=False, parse_constant=lambda _: None)
        text = json.dumps(value, ensure_ascii=False)
        return orjson.loads(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
    except (ValueError, RecursionError):
        return None


def as_object(value: Any) -> dict[str, Any]:
    return value if type(value) is dict else {}


def as_objects(value: Any) -> list[dict[str, Any]]:
    return [entry for entry in value if type(entry) is dict] if type(value) is list else []


def as_text(value: Any) -> str:
    return value if type(value) is str else ""


def as_count(value: Any) -> int | None:
    """A token count, or None where `value` cannot be one."""
    if type(value) is int:
        return value if 0 <= value < _MAX_TOKENS else None
    if type(value) is float and 0 <= value < _MAX_TOKENS and value.is_integer():
        return int(value)
    return None


def count_in(holder: Any, key: str) -> int:
    """An optional count in an optional object."""
    return (as_count(holder.get(key)) or 0) if type(holder) is dict else 0
