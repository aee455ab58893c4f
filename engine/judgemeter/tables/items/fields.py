"""Recognises item fields that would reveal a verdict, and fields that link to media."""

import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import urlsplit

from judgemeter.tables.cells import name_key

_VERDICT_WORDS = frozenset(
    {
        "label",
        "labels",
        "score",
        "scores",
        "rating",
        "ratings",
        "grade",
        "verdict",
        "judge",
        "judges",
        "judgment",
    }
    | {"judgement", "rater", "annotator", "annotation", "annotations", "rationale", "gold", "truth", "winner"}
    | {"prediction", "predicted", "flagged", "outcome", "confidence", "notes", "disagreement"}
)
_BOOKKEEPING = re.compile(
    r"(item_)?id|sample_(weight|stratum|hash|key|part)|policy_(id|version|owner)|"
    r"model|human|people|detail|criterion|reason"
)
_MEDIA = {
    "audio": re.compile(r"\.(mp3|wav|ogg|oga|opus|m4a|aac|flac)$|^data:audio/", re.IGNORECASE),
    "video": re.compile(r"\.(mp4|webm|mov|m4v|ogv)$|^data:video/", re.IGNORECASE),
    "image": re.compile(r"\.(png|jpe?g|gif|webp|avif|bmp)$|^data:image/(?!svg)", re.IGNORECASE),
    "link": re.compile(r"\.pdf$", re.IGNORECASE),
}


def reveals_label(field: str, names: Iterable[str] = ()) -> bool:
    """Whether a field's name suggests a label or its origin. `names` are those of criteria and raters."""
    key = name_key(field)
    padded = f"_{re.sub(r'[.:/]', '_', key)}_"
    named = any(f"_{re.sub(r'[.:/]', '_', name_key(name))}_" in padded for name in names)
    return named or bool(_BOOKKEEPING.fullmatch(key)) or not _VERDICT_WORDS.isdisjoint(padded.split("_"))


def media_kind(value: Any) -> str | None:
    """`audio`, `video`, `image` or `link`, where the whole of a value is a web address or a media file."""
    if not isinstance(value, str) or not value.isprintable():
        return None
    if value.startswith("data:"):
        return next((kind for kind, pattern in _MEDIA.items() if pattern.match(value[:40])), None)
    try:
        url = urlsplit(value.strip())
    except ValueError:
        return None
    web = url.scheme in ("http", "https") and " " not in value.strip()
    # A scheme of one letter is a Windows drive.
    local = len(url.scheme) <= 1 and not value.strip().startswith(("//", "\\\\")) and len(value) < 260
    if not web and not local:
        return None
    path = url.path if web else value.strip()
    kind = next((kind for kind, pattern in _MEDIA.items() if pattern.search(path)), None)
    return kind or "link" if web else kind
