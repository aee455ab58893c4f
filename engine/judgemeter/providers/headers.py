"""Waits and limits that providers state in response headers."""

import math
import re
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz

_UNITS = {"ms": 0.001, "s": 1.0, "m": 60.0, "h": 3600.0}
_DURATION_PART = re.compile(r"(\d{1,12}(?:\.\d{1,12})?)(ms|s|m|h)")
_DURATION = re.compile(f"(?:{_DURATION_PART.pattern})+")


def number(text: str | None) -> float | None:
    """A finite number that is not negative."""
    try:
        value = float(text) if text else -1.0
    except ValueError:
        return None
    return value if 0 <= value < math.inf else None


def duration(text: str) -> float | None:
    """Seconds in `34`, `592ms` or `2m59.56s`."""
    if _DURATION.fullmatch(text):
        return sum(float(amount) * _UNITS[unit] for amount, unit in _DURATION_PART.findall(text))
    return number(text)


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that the server asks us to wait."""
    milliseconds = number(headers.get("retry-after-ms"))
    if milliseconds is not None:
        return milliseconds / 1000
    text = headers.get("retry-after", "").strip()
    seconds = duration(text)
    if seconds is not None:
        return seconds
    moment = _http_date(text)
    if moment is None:
        return None
    # Use the server's own time if it sends one, since our clock may be off.
    wait = moment - (_http_date(headers.get("date", "")) or time.time())
    return wait if wait >= 0 else None


def _http_date(text: str) -> float | None:
    try:
        fields = parsedate_tz(text)
        return float(mktime_tz((*fields[:9], fields[9] or 0))) if fields else None
    except (ValueError, OverflowError, IndexError):
        return None


def stated_limit(headers: Mapping[str, str], names: tuple[str, ...]) -> float | None:
    """The tightest of the named limits, for a minute. Azure sends -1 and 0, which mean nothing."""
    tightest = None
    for name in names:
        if not (value := number(headers.get(name))):
            continue
        # Azure states the limit's window. An hour's or a day's allowance is a quota, and sets no pace.
        seconds = number(headers.get(name.replace("-limit-", "-renewalperiod-"))) if "-limit-" in name else 60
        if (seconds := seconds or 60) < 3600:
            tightest = min(value * 60 / seconds, tightest or math.inf)
    return tightest
