"""API keys. They are read from the environment and are only ever put into request headers."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from judgemeter.errors import SpecError
from judgemeter.providers.wire import Fault
from judgemeter.spec.model import Spec

# A shorter "key" is a placeholder such as EMPTY, which an answer may well contain by chance.
_SHORTEST_SECRET = 12


@dataclass(frozen=True)
class ApiKey:
    secret: str | None = field(default=None, repr=False)

    def hide_in_fault(self, fault: Fault) -> Fault:
        if self.secret and len(self.secret) > 3:
            return replace(fault, message=fault.message.replace(self.secret, "[key]"))
        return fault

    def hide_in_body(self, body: bytes) -> bytes:
        """Removes a key that the server echoed. Call this before the text is shortened or stored."""
        if self.secret and len(self.secret) >= _SHORTEST_SECRET:
            return body.replace(self.secret.encode(), b"[key]")
        return body


def read_api_keys(spec: Spec, lanes: Iterable[str]) -> dict[str, ApiKey]:
    keys = {}
    for name in lanes:
        variable = spec.providers[name].key_env if name in spec.providers else None
        secret = os.environ.get(variable, "").strip() if variable else None
        place = f"{spec.place}: providers.{name}: the variable {variable}"
        if secret == "":
            raise SpecError(f"{place} is not set. Put the key in it: export {variable}=...")
        if secret and not (secret.isascii() and secret.isprintable()):
            raise SpecError(f"{place} holds a line break or a character that no key has. Set it again.")
        keys[name] = ApiKey(secret)
    return keys
