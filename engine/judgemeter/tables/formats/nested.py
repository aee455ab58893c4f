"""Reads a list or an object that was saved in one cell, as JSON or as Python and NumPy print it."""

import ast
import re
import warnings
from typing import Any

import orjson

_ENTRY = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[\w.+-]+"""
# NumPy prints an array without commas. Python would join its strings into one.
_ARRAY = re.compile(rf"\[\s*(?:(?:{_ENTRY})\s+)+(?:{_ENTRY})?\s*\]")


def nested(value: Any) -> Any:
    """The list or object that a cell spells. Any other value is returned as it is."""
    if not isinstance(value, str) or not value.startswith(("[", "{")):
        return value
    try:
        return orjson.loads(value)
    except orjson.JSONDecodeError:
        text = f"[{', '.join(re.findall(_ENTRY, value))}]" if _ARRAY.fullmatch(value) else value
    try:
        with warnings.catch_warnings(action="ignore"):
            return _literal(ast.parse(re.sub(r"\}\n +\{", "}, {", text), mode="eval").body)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return value


def _literal(node: ast.expr) -> Any:
    """The value of a literal. Nothing is run."""
    match node:
        case ast.List(entries) | ast.Tuple(entries):
            return [_literal(entry) for entry in entries]
        case ast.Dict(keys, values):
            return {str(_literal(key)): _literal(v) for key, v in zip(keys, values, strict=True) if key}
        case ast.Name("nan"):
            return None
        case ast.Call(_, [first, *_]):  # Such as array([1, 2]) or np.int64(3).
            return _literal(first)
    return ast.literal_eval(node)
