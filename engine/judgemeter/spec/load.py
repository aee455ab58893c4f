"""From a TOML file or a mapping to a validated spec, with errors that name the place."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from judgemeter.errors import SpecError
from judgemeter.spec.callables import inspected, name_callables
from judgemeter.spec.model import Spec
from judgemeter.spec.rubric import Rubric

SpecLike = str | os.PathLike[str] | Mapping[str, Any] | Spec

_REMEDIES = {
    "missing": "this key is missing. Add it.",
    "string_type": "this must be text. Put it in quotes.",
    "string_pattern_mismatch": 'this must name a function, like "myapp.grading:build".',
    "model_type": "this must be a table.",
    "dict_type": "this must be a table.",
    "list_type": "this must be a list in square brackets.",
}


def load_spec(spec: SpecLike) -> Spec:
    """Validate a spec given as the path of a TOML file or as a mapping with the same keys.

    Paths in a file are relative to that file; in a mapping, to the working directory.
    """
    if isinstance(spec, Spec):
        # A value that a callable uses may have changed since the spec was loaded.
        changed = any(
            inspected(one.function).hash != one.hash for one in spec._callables.values() if one.hash
        )
        return load_spec(spec._given) if changed else spec
    file = None if isinstance(spec, Mapping) else Path(spec)
    data = _plain(spec) if file is None else read_toml(file)
    callables = name_callables(data)
    try:
        loaded = Spec.model_validate(data)
    except ValidationError as error:
        raise SpecError(f"{file or 'the spec'}: {_describe(error.errors(), data)}") from None
    loaded._file = file
    if callables:
        loaded._callables, loaded._given = callables, _plain(spec)
    return loaded


def read_text(file: Path) -> str:
    """Reads a spec, a template or a register, in UTF-8 or UTF-16 and with any line endings."""
    try:
        raw = file.read_bytes()
        text = raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except OSError as error:
        raise SpecError(f"{file}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise SpecError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_toml(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(file))
    except (ValueError, RecursionError) as error:
        raise SpecError(f"{file} is not valid TOML: {error}.") from None


def prompt_template(spec: Spec, rubric: Rubric) -> str | None:
    """The prompt's template, whether it stands in the spec or in a file."""
    return read_text(spec.locate(rubric.prompt_file)) if rubric.prompt_file else rubric.prompt


def _plain(value: Any) -> Any:
    """A spec written in code, with the types that TOML would give it."""
    if isinstance(value, Mapping):
        return {key: _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(inner) for inner in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value


def _describe(errors: list[ErrorDetails], data: Any) -> str:
    error = errors[0]
    place = ""
    for step in error["loc"]:
        # Pydantic also lists the branch of a union that it tried, which is not a key in the file.
        if isinstance(data, list) and isinstance(step, int):
            place, data = f"{place}[{step + 1}]", data[step]
        elif isinstance(data, dict):
            place, data = f"{place}.{step}", data.get(step, {})
    message = error["msg"]
    if error["type"] != "spec":
        message = _REMEDIES.get(error["type"]) or message.replace("Input should", "this must") + "."
    return f"{place.lstrip('.')}: {message}" if place else message
