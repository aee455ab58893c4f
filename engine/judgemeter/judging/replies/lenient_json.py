"""Decodes one JSON object in a reply, allowing the slips that leave it a single plain reading."""

import json
import re
from typing import Any

_MOST_TOKENS = 2000
_TOKEN = re.compile(
    r"""\s*+(?:
        (?P<choices>["'][^"'\n]{1,40}["'](?:\s*+(?:[|/]|or)\s*+["'][^"'\n]{1,40}["'])+)
      | "(?P<double>(?:[^"\\]++|\\.)*+)"
      | '(?P<single>(?:[^'\\]++|\\.|'(?!\s*+[,:}\]]))*+)'
      | (?P<mark>[{}\[\]:,])
      | (?P<bare><[^<>{}\n]{1,80}>|[^{}\[\]:,"'\n]++)
    )""",
    re.VERBOSE | re.DOTALL,
)
# In a string that is not JSON, \b, \f, \r and \t before a letter begin LaTeX commands such as \frac.
_ESCAPE = re.compile(r"""\\(["'\\/]|n(?!eq|abla)|[rt](?![a-z])|u[0-9a-fA-F]{4})""")
_LITERAL = re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+)?|true|false|null")
_PYTHON_WORDS = {"True": "true", "False": "false", "None": "null"}


class Pairs(list[tuple[str, Any]]):
    """A JSON object that keeps a key given twice."""


_DECODER = json.JSONDecoder(object_pairs_hook=Pairs, strict=False)


def strict_object(text: str, start: int) -> tuple[Pairs, int] | None:
    """The JSON object at `start`, and where it ends."""
    try:
        return _DECODER.raw_decode(text, start)
    except (ValueError, RecursionError):
        return None


def lenient_object(text: str, start: int) -> tuple[Pairs, int] | None:
    """The same with stray backslashes, trailing commas, single quotes or unquoted words allowed."""
    parts: list[str] = []
    depth, position = 0, start
    while len(parts) < _MOST_TOKENS and (token := _TOKEN.match(text, position)):
        kind, position = token.lastgroup or "", token.end()
        part = token[kind]
        if kind != "mark":
            part = _as_json(kind, part)
        elif part in "{[":
            depth += 1
        elif part in "}]":
            depth -= 1
            if parts[-1] == ",":
                parts.pop()
        parts.append(part)
        if not depth:
            found = strict_object(" ".join(parts), 0)
            return found and (found[0], position)
    return None


def value_starts(text: str, start: int) -> dict[str, int]:
    """Where each value of the object at `start` begins, inside its quotes. Keys are in lower case."""
    starts: dict[str, int] = {}
    depth, position, key, last = 0, start, "", ""
    while token := _TOKEN.match(text, position):
        kind, position = token.lastgroup or "", token.end()
        mark = token[kind] if kind == "mark" else ""
        if depth == 1 and not mark:
            if last == ":":
                starts.setdefault(key, token.start(kind))
            else:
                key = _ESCAPE.sub(_unescaped, token[kind]).strip().casefold()
        depth += (mark in ("{", "[")) - (mark in ("}", "]"))
        last = mark
        if not depth:
            break
    return starts


def _as_json(kind: str, part: str) -> str:
    if kind == "bare":
        part = _PYTHON_WORDS.get(part.strip(), part.strip())
        return part if _LITERAL.fullmatch(part) else json.dumps(part)
    return json.dumps(_ESCAPE.sub(_unescaped, part))


def _unescaped(escape: re.Match[str]) -> str:
    return "'" if escape[1] == "'" else str(json.loads(f'"{escape[0]}"'))
