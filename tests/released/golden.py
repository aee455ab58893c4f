"""Compares a document with its golden file. Additions pass; a removal or a change fails."""

import json
import math
import os
from pathlib import Path

GOLDENS = Path(__file__).parent / "goldens"
# Goldens keep six significant digits.
TOLERANCE = 1e-5
# The ends of intervals are resampled in float32, and differ by about 1e-7 between instruction sets.
RESAMPLING_ERROR = 1e-6
# Stand-ins in a golden: no default, and a keyword that `**options` takes.
REQUIRED, UNPACKED = "<required>", "<unpacked>"
_WIDTH = 150
# Lists in which an entry is found by its code, so that others may come between.
_CODED = ("warnings", "findings")


def check(name, document):
    path = GOLDENS / f"{name}.json"
    document = json.loads(json.dumps(document))
    if name in os.environ.get("REWRITE_GOLDEN", "").split(","):
        path.write_text(_layout(_rounded(document)) + "\n", encoding="utf-8", newline="\n")
    found = list(differences(json.loads(path.read_text(encoding="utf-8")), document))
    assert not found, "\n".join([f"{len(found)} differences from goldens/{path.name}:", *found[:30]])


def differences(released, now, place=""):
    if isinstance(released, dict) and isinstance(now, dict):
        for key, value in released.items():
            if key in now:
                yield from differences(value, now[key], f"{place}/{key}")
            else:
                yield f"{place}/{key} is gone"
    elif isinstance(released, list) and isinstance(now, list):
        name = place.rpartition("/")[2]
        if name in _CODED:
            yield from (f"{place} lacks {entry}" for entry in released if entry not in now)
        elif name == "required":
            yield from (f"{place} has gained {entry}" for entry in now if entry not in released)
        elif len(released) != len(now):
            yield f"{place} had {len(released)} entries and has {len(now)}"
        else:
            for index, (old, new) in enumerate(zip(released, now, strict=True)):
                yield from differences(old, new, f"{place}/{index}")
    elif not _same(released, now, place):
        yield f"{place} was {released!r} and is {now!r}"


def _same(released, now, place):
    if released == REQUIRED:  # It may gain a default. The list "required" catches the reverse.
        return True
    if UNPACKED in (released, now):
        return isinstance(released, str) and now != REQUIRED
    if type(released) is float and type(now) in (int, float):
        error = RESAMPLING_ERROR if place.endswith(("/low", "/high")) else 1e-12
        return math.isclose(released, now, rel_tol=TOLERANCE, abs_tol=error)
    return released == now and isinstance(released, bool) == isinstance(now, bool)


def _rounded(value):
    if isinstance(value, dict):
        return {key: _rounded(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_rounded(inner) for inner in value]
    return float(f"{value:.6g}") if isinstance(value, float) else value


def _layout(value, depth=0):
    """JSON in which whatever fits on a line takes one line."""
    line = json.dumps(value, ensure_ascii=False)
    if len(line) + depth <= _WIDTH or not isinstance(value, dict | list):
        return line
    if isinstance(value, dict):
        ends, parts = "{}", [f"{json.dumps(key)}: {_layout(v, depth + 1)}" for key, v in value.items()]
    else:
        ends, parts = "[]", [_layout(inner, depth + 1) for inner in value]
    body = ",\n".join(" " * (depth + 1) + part for part in parts)
    return f"{ends[0]}\n{body}\n{' ' * depth}{ends[1]}"
