"""Rewrites errors about a [humans] file, so that their remedies are keys of the spec and not flags."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

import orjson

from judgemeter.errors import InputError, Reading, SeveralReadings

_FLAG = re.compile(
    r"--(id|(?:rater-|label-|criterion-)?column|worksheet)\b( COL\b(?:=RATER:CRITERION)?| NAME)?"
)


@contextmanager
def in_spec_terms(applies: bool = True) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if not applies:
            raise
        if not isinstance(error, SeveralReadings):
            raise InputError(_with_keys(str(error))) from None
        lines = "".join(f"\n  {reading.meaning}:{_toml(reading)}" for reading in error.readings)
        remedy = "Add the keys of the reading that you mean under [humans]."
        raise InputError(f"{_with_keys(error.problem)} {remedy}{lines}") from None


def _with_keys(message: str) -> str:
    def key(found: re.Match[str]) -> str:
        name = found[1].replace("-", "_")
        return f'{name} = "{found[2].strip()}" under [humans]' if found[2] else f"[humans] {name}"

    return _FLAG.sub(key, message)


def _toml(reading: Reading) -> str:
    keys: dict[str, list[str]] = defaultdict(list)
    for flag, value in zip(reading.options[::2], reading.options[1::2], strict=True):
        if _FLAG.fullmatch(flag):
            keys[flag[2:].replace("-", "_")].append(orjson.dumps(value).decode())
    return "".join(
        f"\n    {key} = {values[0] if len(values) == 1 else '[' + ', '.join(values) + ']'}"
        for key, values in keys.items()
    )
