"""Finds the secrets in a judge's parameters, and removes secrets from what a server sends back."""

import base64
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from html.entities import html5
from typing import Any

HIDDEN = "[key]"
# A shorter "key" is a placeholder such as EMPTY, which an answer may well contain by chance.
_SHORTEST_IN_BODY, _SHORTEST_IN_MESSAGE = 12, 4
_SECRET_NAME = re.compile(
    r"(?:^|[_.-])(?:key|auth|jwt|cookie|bearer|signature)$|(?:api|access|private|subscription)[_-]?keys?"
    r"|token$|secret|passw(?:or)?d|passphrase|authorization|credential",
    re.I,
)
_HARMLESS_NAME = re.compile(r"cache_key$|(?:^|_)(?:[be]os|pad|stop|start|end|per)_token$", re.I)
_SECRET_VALUE = re.compile(r"(?:\bBearer |\bsk-|\bgsk_|\bAIza)[\w.~+/=-]{16,}|://[^\s/:@]+:[^\s/@]+@")
_SECRET_QUERY = re.compile(r"[?&][\w-]*(?:key|token|sig|secret)=([^&\s]+)", re.I)
# These describe the reply, so a name in them is a field of the answer.
_SCHEMAS = ("properties", "$defs")


def secrets_in(value: Any, *, secret: bool = False) -> Iterator[str]:
    """The texts, at any depth of a JSON value, that have the name or the form of a credential."""
    if isinstance(value, dict):
        for name, inner in value.items():
            if name not in _SCHEMAS:
                named = _SECRET_NAME.search(name) and not _HARMLESS_NAME.search(name)
                yield from secrets_in(inner, secret=secret or bool(named))
    elif isinstance(value, list):
        for inner in value:
            yield from secrets_in(inner, secret=secret)
    elif isinstance(value, str) and value:
        for found in [value] if secret else _SECRET_VALUE.findall(value) + _SECRET_QUERY.findall(value):
            yield found.removeprefix("Bearer ")


def without_secrets(value: Any, known: Iterable[str] = ()) -> Any:
    """A copy of a JSON value that is safe to store. `known` are secrets that may stand under any name."""
    secrets = {*secrets_in(value), *known}
    redactor = Redactor(secrets)

    def copy(part: Any) -> Any:
        if isinstance(part, dict):
            return {name: copy(inner) for name, inner in part.items()}
        if isinstance(part, list):
            return list(map(copy, part))
        if isinstance(part, str):
            return HIDDEN if part in secrets else redactor.in_message(part)
        return part

    return copy(value)


class Redactor:
    """Removes any number of secrets, whether plain, in base64, or escaped for URLs, JSON or HTML."""

    def __init__(self, secrets: Iterable[str]) -> None:
        # The longest goes first, since one secret may contain another.
        usable = sorted({s for s in secrets if len(s) >= _SHORTEST_IN_MESSAGE}, key=len, reverse=True)
        long = [secret for secret in usable if len(secret) >= _SHORTEST_IN_BODY]
        self._in_bodies = [_Secret(form) for secret in long for form in (secret, *_in_base64(secret))]
        self._in_messages = self._in_bodies + [_Secret(secret) for secret in usable[len(long) :]]
        self._signs = [secret.signs[0] for secret in self._in_bodies] + [b"%", b"\\u00", b"&#"] * bool(long)

    def in_body(self, body: bytes) -> bytes:
        """Call this before the text is shortened or stored. JSON stays valid."""
        # This runs for every reply, so the usual one costs only a few searches for bytes.
        for sign in self._signs:
            if body.find(sign) >= 0:
                return _remove(self._in_bodies, body)
        return body

    def in_message(self, text: str) -> str:
        return _remove(self._in_messages, text.encode(errors="backslashreplace")).decode(errors="replace")


class _Secret:
    def __init__(self, text: str) -> None:
        self.text = text
        # Escaping leaves letters and digits alone or changes them all, so an echo holds one of these signs.
        plain = max(re.findall("[A-Za-z0-9]+", text), key=len, default="")
        escapes = ("%{:02x}", "%{:02X}", "\\u{:04x}", "\\u{:04X}", "&#{};", "&#x{:x};", "&#x{:X};")
        escaped = [escape.format(ord(character)) for character in plain[:1] for escape in escapes]
        self.signs = list(dict.fromkeys(sign.encode() for sign in (plain, *escaped)))

    @cached_property
    def pattern(self) -> re.Pattern[bytes]:
        return re.compile("".join(map(_spellings, self.text)).encode(errors="backslashreplace"))


def _remove(secrets: list[_Secret], text: bytes) -> bytes:
    for secret in secrets:
        if any(sign in text for sign in secret.signs):
            text = secret.pattern.sub(HIDDEN.encode(), text)
    return text


def _spellings(character: str) -> str:
    """A pattern for one character. An escape may itself be escaped, as in JSON quoted inside JSON."""
    code, literal = ord(character), re.escape(character)
    percent = "".join(f"%(?:25){{0,2}}{byte:02x}" for byte in character.encode(errors="backslashreplace"))
    entities = [f"#0*{code};", f"#x0*{code:x};"]
    if not character.isalnum():
        entities += [name for name, text in html5.items() if text == character and name.endswith(";")]
        literal = r"\\{0,7}" + literal + {" ": r"|\+", "\n": r"|\\{1,4}n"}.get(character, "")
    ampersand = r"(?:&|\\{1,4}u0026)(?:amp;)?"
    return rf"(?:(?i:{percent}|\\{{1,4}}u{code:04x}|{ampersand}(?:{'|'.join(entities)}))|{literal})"


def _in_base64(secret: str) -> Iterator[str]:
    """The part of its base64 form that does not depend on the text around it, for each alignment."""
    data = secret.encode(errors="backslashreplace")
    for start in range(3):
        yield base64.b64encode(data[start : start + (len(data) - start) // 3 * 3]).decode()
