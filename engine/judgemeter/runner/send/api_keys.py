"""API keys and secret headers. They are only ever put into request headers."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from judgemeter.errors import SpecError
from judgemeter.providers.wire import Fault
from judgemeter.spec.hosts.headers import fits_header
from judgemeter.spec.hosts.redaction import Redactor, secrets_in
from judgemeter.spec.model import Spec

# How many replaced keys are still removed from replies, which may arrive long after their request.
_FORMER_KEYS = 64


@dataclass
class ApiKey:
    """What one provider's requests sign in with. With a `key_function`, `secret` starts as None."""

    secret: str | None = field(default=None, repr=False)
    # Every other secret that goes to the same server, which may echo any of them.
    others: tuple[str, ...] = field(default=(), repr=False)
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    # How often `secret` has been renewed.
    number: int = 0

    def __post_init__(self) -> None:
        self._former: list[str] = []
        self._redactor = Redactor(self.secrets)

    @property
    def secrets(self) -> list[str]:
        return [self.secret or "", *self._former, *self.others]

    def renew(self, secret: str) -> None:
        self.number += 1
        if secret != self.secret:
            self._former = [*self._former, self.secret or ""][-_FORMER_KEYS:]
            self.secret = secret
            self._redactor = Redactor(self.secrets)

    def hide_in_fault(self, fault: Fault) -> Fault:
        return replace(fault, message=self._redactor.in_message(fault.message))

    def hide_in_body(self, body: bytes) -> bytes:
        """Removes secrets that the server echoed. Call this before the text is shortened or stored."""
        return self._redactor.in_body(body)


def read_api_keys(spec: Spec, lanes: Iterable[str]) -> dict[str, ApiKey]:
    return {name: _read_key(spec, name) if name in spec.providers else ApiKey() for name in lanes}


def _read_key(spec: Spec, name: str) -> ApiKey:
    provider, place = spec.providers[name], f"{spec.place}: providers.{name}"
    secret = _read_variable(provider.key_env, place) if provider.key_env else None
    others = list(secrets_in([judge.params for judge in spec.judges.values() if judge.provider == name]))
    headers = {}
    for header, value in (provider.headers or {}).items():
        if isinstance(value, str):
            headers[header] = value
            others += secrets_in({header: value})
        else:
            headers[header] = _read_variable(value.env, f"{place}.headers.{header}")
            others.append(headers[header])
    return ApiKey(secret, tuple(part for other in others for part in _with_parts(other)), headers)


def _read_variable(variable: str, place: str) -> str:
    secret = os.environ.get(variable, "").strip()
    place = f"{place}: the variable {variable}"
    if not secret:
        raise SpecError(f"{place} is not set. Put the key in it: export {variable}=...")
    if not fits_header(secret):
        raise SpecError(f"{place} holds a line break or a character that no key has. Set it again.")
    return secret


def _with_parts(secret: str) -> Iterator[str]:
    """A server may echo only the credential in "Basic CREDENTIAL" or "session=CREDENTIAL; theme=dark"."""
    yield secret
    yield from re.findall(r"(?:^[A-Za-z]+ |=)([^\s;,]{12,})", secret)
