"""A provider's extra request headers, and the names of the variables that hold secrets."""

import re
from typing import Any

from pydantic import Field, field_validator

from judgemeter.spec.section import Section, problem

# These decide where a request goes and how its body and its reply are read.
_OWNED = re.compile("host|connection|upgrade|expect|content-(length|type)|(accept|content|transfer)-encoding")


def variable_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", name) or (len(name) > 31 and name != name.upper()):
        raise problem("this must be the name of an environment variable, not the key itself.")
    return name


def fits_header(value: str) -> bool:
    return value.isascii() and value.isprintable()


class FromEnv(Section):
    """A header's value that is a secret."""

    env: str = Field(description="The environment variable that holds the value.")

    _is_a_name = field_validator("env")(variable_name)


def checked_headers(headers: Any) -> Any:
    """The table with its names in lower case. No message quotes a value, which may be a secret."""
    if not isinstance(headers, dict):
        return headers
    checked: dict[str, str | FromEnv] = {}
    for given, value in headers.items():
        name = str(given).lower()
        if not re.fullmatch(r"[a-z0-9!#$%&'*+.^_`|~-]+", name):
            raise problem('a header\'s name holds a space, a colon or the like. Write it like "x-team".')
        if _OWNED.fullmatch(name):
            raise problem(f"judgemeter sets {name} itself. Remove it.")
        if name in checked:
            raise problem(f"{name} is given twice. Keep one.")
        if isinstance(value, dict) and list(value) == ["env"] and isinstance(value["env"], str):
            checked[name] = FromEnv(env=variable_name(value["env"]))
        elif not isinstance(value, str):
            raise problem(f'{name} must be text in quotes, or {{ env = "VARIABLE" }} for a secret.')
        elif not fits_header(value):
            raise problem(f"{name} holds a line break or a character that is not ASCII. Remove it.")
        else:
            checked[name] = value.strip()
    return checked
