"""Reduces a command's JSON to what is frozen: names, codes and figures."""

from fnmatch import fnmatchcase

TEXT, NUMBER = "<text>", "<number>"
_PROSE = ("message", "reason", "caveat", "note", "reading", "unit")
# Counts by sentence, and sentences by caption.
_WORDED_KEYS = ("reasons", "lines")
# These figures are due to be corrected, so only their presence is frozen.
_UNSETTLED = (
    "*/corrected/*/low",
    "*/corrected/*/high",
    "*/fallback/*/took",
    "*/fallback/*/total",
    "*/raters/standby/total",
)
_LEFT_OUT = ("*/falls_short", "*/raters/standby/outcomes")


def figures(value, loose=(), place=""):
    """`loose` holds patterns of further places at which any number will do."""
    name = place.rpartition("/")[2]
    if name in ("warnings", "findings"):
        codes = {" ".join(filter(None, [entry["code"], entry.get("level")])) for entry in value}
        return sorted(code for code in codes if not code.startswith("falls_short"))
    if isinstance(value, dict):
        kept = [key for key in value if name not in _WORDED_KEYS and not _any(f"{place}/{key}", _LEFT_OUT)]
        return {key: figures(value[key], loose, f"{place}/{key}") for key in kept}
    if isinstance(value, list):
        return [figures(inner, loose, f"{place}/{index}") for index, inner in enumerate(value)]
    if isinstance(value, str):
        is_code = name == "reason" and "/stops/" in place
        return TEXT if name in _PROSE and not is_code else value
    return NUMBER if value is not None and _any(place, (*_UNSETTLED, *loose)) else value


def _any(place, patterns):
    return any(fnmatchcase(place, pattern) for pattern in patterns)
