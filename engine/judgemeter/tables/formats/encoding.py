"""Detects the encoding of a text file."""

import codecs
import re
from collections.abc import Callable, Iterator
from itertools import islice

from judgemeter.errors import InputError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
# What spreadsheets write outside Unicode: the Windows code pages, and the classic Mac one.
_LEGACY = [f"cp{page}" for page in (1252, 1250, 1251, 1253, 1254, 1255, 1256, 1257, 874, 932, 949, 950)]
_LEGACY += ["gb18030", "euc_jp", "mac_roman"]
_SAMPLE_BYTES = 1 << 16


def find_encoding(chunks: Callable[[], Iterator[bytes]], name: str) -> tuple[str, bool]:
    """The encoding, and whether it is a guess. All of the file is checked, so reading cannot fail later."""
    head = next(chunks(), b"")
    declared = _declared(head)
    line = _first_bad_line(chunks, declared or "utf-8")
    if line is None:
        return declared or "utf-8", False
    guess = None if declared else _guess(_sample(chunks()))
    if guess is None or _first_bad_line(chunks, guess) is not None:
        raise InputError(
            f"{name}, line {line}: these bytes are not text. The file is damaged, mixes encodings or is "
            "not a table. Save it again as UTF-8."
        )
    return guess, True


def _declared(head: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows in the zero byte beside each ASCII letter of the header.
    even, odd = head[0:32:2].count(0), head[1:32:2].count(0)
    if max(even, odd) >= 4 and min(even, odd) == 0:
        return "utf-16-le" if odd else "utf-16-be"
    return None


def _first_bad_line(chunks: Callable[[], Iterator[bytes]], encoding: str) -> int | None:
    decoder = codecs.getincrementaldecoder(encoding)()
    good = 0
    try:
        for chunk in chunks():
            decoder.decode(chunk)
            good += 1
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        # Counting lines takes longer than decoding, so it waits until there is a fault.
        earlier = sum(chunk.count(b"\n") for chunk in islice(chunks(), good))
        return 1 + earlier + error.object.count(b"\n", 0, error.start)
    return None


def _sample(chunks: Iterator[bytes]) -> bytes:
    """The lines that are not plain ASCII, which alone tell encodings apart."""
    lines: list[bytes] = []
    size, rest = 0, b""
    for chunk in chunks:
        *whole, rest = re.split(b"[\r\n]", rest + chunk)
        rest = rest[-_SAMPLE_BYTES:]
        for line in whole:
            if not line.isascii():
                lines.append(line)
                size += len(line)
                if size > _SAMPLE_BYTES:
                    return b"\n".join(lines)
    return b"\n".join([*lines, rest])


def _guess(sample: bytes) -> str | None:
    from charset_normalizer import from_bytes

    as_utf8 = sample.decode("utf-8", "replace")
    bad = as_utf8.count("\ufffd")
    good = len(as_utf8) - len(as_utf8.encode("ascii", "ignore")) - bad
    if good >= bad or b"\0" in sample:
        return None
    # Western text has too few accents for statistics to work, but they come one or two at a time.
    runs = re.findall(rb"[\x80-\xff]+", sample)
    western = sum(len(run) for run in runs if len(run) <= 2) >= 0.8 * sum(map(len, runs))
    found = from_bytes(sample, cp_isolation=_LEGACY)
    best = found.best()
    if best is None:
        return "cp1252" if western else None
    as_western = next((match for match in found if "cp1252" in match.could_be_from_charset), None)
    if western and as_western is not None and as_western.chaos <= best.chaos + 0.02:
        return "cp1252"
    return best.encoding
