"""API keys. They are read from the environment and are only ever put into request headers."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from judgemeter.errors import SpecError
from judgemeter.providers.wire import Fault
from judgemeter.spec.model import Spec
from judgemeter.spec.redaction import Redactor, secrets_in


@dataclass(frozen=True)
class ApiKey:
    secret: str | None = field(default=None, repr=False)
    # Every other secret that goes to the same server, which may echo any of them.
    others: tuple[str, ...] = field(default=(), repr=False)

    @cached_property
    def _redactor(self) -> Redactor:
        return Redactor([self.secret or "", *self.others])

    def hide_in_fault(self, fault: Fault) -> Fault:
        return replace(fault, message=self._redactor.in_message(fault.message))

    def hide_in_body(self, body: bytes) -> bytes:
        """Removes secrets that the server echoed. Call this before the text is shortened or stored."""
        return self._redactor.in_body(body)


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
        params = [judge.params for judge in spec.judges.values() if judge.provider == name]
        keys[name] = ApiKey(secret, tuple(secrets_in(params)))
    return keys
