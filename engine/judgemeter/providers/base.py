"""What the wire APIs share: merging parameters, reading a response and describing its errors."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal
from urllib.parse import urlencode, urlsplit, urlunsplit

from judgemeter.errors import excerpt
from judgemeter.providers.decode import as_count, as_object, count_in, decode
from judgemeter.providers.faults import (
    choose_action,
    is_certain,
    is_denied,
    is_filtered,
    load_shown,
    read_problem,
    visible_text,
)
from judgemeter.providers.headers import retry_after, stated_limit
from judgemeter.providers.logprobs import REMEDY
from judgemeter.providers.wire import UNBILLED, Fault, Limits, Messages, Reply, Token, Usage
from judgemeter.spec.hosts.presets import ResponseFormat
from judgemeter.spec.hosts.redaction import Redactor
from judgemeter.spec.judges import Provider

# What a finish reason means: a final reply, or an action.
Ending = Literal["answered", "refused", "truncated", "retry", "stop"]

SCHEMA_NAME = "verdict"
_MESSAGE_LIMIT = 600
_LOGPROBS = re.compile("log[ _-]?prob", re.IGNORECASE)
# Fields whose names are everyday words, which an error may use without meaning the field.
_PLAIN_WORDS = frozenset({"model", "text", "type", "format", "provider", "store", "user"})


@dataclass(frozen=True)
class Target:
    """The settings of one judge that are needed to build its requests."""

    provider: Provider
    model: str
    params: dict[str, Any]
    response_format: ResponseFormat
    schema: dict[str, Any] | None
    logprobs: bool = False

    @property
    def host(self) -> str:
        return urlsplit(self.provider.base_url).hostname or ""

    def address(self, route: str, query: dict[str, str] | None = None) -> str:
        """`route` under the base URL, which may already end with it."""
        base = urlsplit(self.provider.base_url)
        path = base.path.rstrip("/").removesuffix(route) + route
        return urlunsplit((base.scheme, base.netloc, path, urlencode(query) if query else base.query, ""))


def merge(ours: dict[str, Any], params: dict[str, Any]) -> dict[str, Any]:
    """Our fields and the user's. Where both set an object its keys are joined, and the user's win."""
    merged = ours | params
    for key, value in params.items():
        if isinstance(value, dict) and isinstance(ours.get(key), dict):
            merged[key] = ours[key] | value
    return merged


class JsonEndpoint(ABC):
    """Builds one judge's requests and reads its responses. Headers are looked up by lower-case name."""

    api_name: str
    endings: Mapping[str, Ending]
    asks_logprobs = False
    # What a part needs for the host to cache the prompt up to there. Empty where no mark is needed or known.
    cache_mark: Mapping[str, Any] = {}
    request_limit_headers: tuple[str, ...] = ("x-ratelimit-limit-requests", "x-ratelimit-limit-req-minute")
    token_limit_headers: tuple[str, ...] = (
        "x-ratelimit-limit-tokens",
        "x-ratelimit-limit-project-tokens",
        "x-ratelimit-limit-tokens-minute",
    )

    def __init__(self, url: str, fields: dict[str, Any], output_cap: Any) -> None:
        self.url = url
        self.output_cap = as_count(output_cap) or None
        # How many answers one request asks for. The cap applies to each.
        self.choices = (
            count_in(fields, "n") or count_in(fields.get("generationConfig"), "candidateCount") or 1
        )
        self._fields = fields
        nested = [key for value in fields.values() for key in as_object(value)]
        self._field_names = frozenset([*fields, *nested]) - _PLAIN_WORDS
        self._key: str | None = None

    @abstractmethod
    def body(self, messages: Messages, *, marked: bool = False) -> dict[str, Any]:
        """The request. `messages` is shared between judges and must not be changed.

        The system message gets the `cache_mark`, unless `marked` says that a part has it already.
        """

    @abstractmethod
    def _answer(self, document: dict[str, Any]) -> Reply | Fault | None:
        """What a successful response says; None where it is not of this API's shape."""

    @abstractmethod
    def _usage(self, document: dict[str, Any]) -> Usage | None: ...

    def _tokens(self, document: dict[str, Any]) -> list[Token]:
        """The tokens of a response that holds an answer."""
        return []

    def _key_header(self, key: str) -> dict[str, str]:
        return {"authorization": f"Bearer {key}"}

    def headers(self, key: str | None) -> dict[str, str]:
        # Kept so that it can be removed from an error message that echoes it.
        self._key = key or self._key
        return {"content-type": "application/json"} | (self._key_header(key) if key else {})

    def limits(self, headers: Mapping[str, str]) -> Limits:
        rpm = stated_limit(headers, self.request_limit_headers)
        tpm = stated_limit(headers, self.token_limit_headers)
        return Limits(rpm, tpm)

    def read(self, status: int, headers: Mapping[str, str], body: bytes) -> Reply | Fault:
        """Never raises, whatever the bytes."""
        return self.interpret(status, headers, decode(body), body)

    def interpret(
        self, status: int, headers: Mapping[str, str], document: Any, body: bytes = b""
    ) -> Reply | Fault:
        """`read`, for a body that is already decoded."""
        if not 200 <= status < 300 or type(document) is not dict or document.get("error"):
            return self._no_answer(status, headers, document, body)
        outcome = self._answer(document) or self._unexpected_shape(status, headers, document, body)
        if self.asks_logprobs and isinstance(outcome, Reply):
            outcome.tokens = self._tokens(document)
        return outcome

    def _no_answer(
        self, status: int, headers: Mapping[str, str], document: Any, body: bytes
    ) -> Reply | Fault:
        fault = self.fault(status, headers, document, body)
        if fault.action == "fail" and is_filtered(read_problem(status, headers, document, body)):
            return Reply("refused", "", fault.message, usage=fault.usage or UNBILLED)
        return fault

    def _unexpected_shape(
        self, status: int, headers: Mapping[str, str], document: dict[str, Any], body: bytes
    ) -> Fault:
        if "error" in (document.get("object"), document.get("type")) or document.get("code"):
            return self.fault(status, headers, document, body)
        found = self.quote(visible_text(body), 120)
        message = f"HTTP {status} with no {self.api_name} answer in it. Check api and base_url. Got: {found}"
        return Fault("retry", message, usage=self._usage(document))

    def fault(self, status: int, headers: Mapping[str, str], document: Any, body: bytes = b"") -> Fault:
        """What to do about a response that holds an error or nothing."""
        if 300 <= status < 400:
            place = self.quote(headers.get("location", "").partition("?")[0], 200) or "another address"
            advice = "Redirects are not followed, since the key would go with them. Correct base_url."
            return Fault("stop", f"HTTP {status}: a redirect to {place}. {advice}")
        if status < 300 and not isinstance(document, dict | list):
            found = self.quote(visible_text(body), 120)
            what = f"a body that is cut off or not JSON: {found}" if body.strip() else "a blank body"
            return Fault("retry", f"HTTP {status} with {what}", retry_after(headers))
        problem = read_problem(status, headers, document, body)
        where = f"HTTP {status}" if status >= 400 else f"an error inside HTTP {status}"
        words = self.quote(problem.message)
        if self.asks_logprobs and status in (400, 403, 404, 422) and _LOGPROBS.search(words):
            return Fault("stop", f"{where}: {words} The request asks for log-probabilities. {REMEDY}")
        return Fault(
            choose_action(problem, headers, self._field_names),
            f"{where}: {words}" if words else where,
            problem.wait,
            self._usage(as_object(document)),
            is_certain(problem),
            load_shown(problem),
            is_denied(problem),
        )

    def quote(self, text: str, limit: int = _MESSAGE_LIMIT) -> str:
        """The provider's text, shortened to one line and without the API key."""
        # Local servers take placeholder keys such as "x", which are no secret and occur in any text.
        if self._key and len(self._key) > 5:
            text = _redactor(self._key).in_message(text)
        return excerpt(text, limit)

    def _finish(
        self, reason: str, text: str, model: Any, usage: Usage | None, note: str = ""
    ) -> Reply | Fault:
        """The outcome that the finish reason gives to `text`. `note` is what the provider adds."""
        served = model if type(model) is str and model else None
        ending = self.endings.get(reason) or self.endings.get(reason.lower()) or _unknown_ending(reason, text)
        if ending == "answered":
            return Reply("answered", text, None, served, usage)
        detail = self.quote(f"finish reason: {reason or 'none'}" + (f" ({note})" if note else ""))
        if ending == "refused" or ending == "truncated":
            return Reply(ending, text, detail, served, usage)
        return Fault(ending, f"the model gave no answer; {detail}", usage=usage)


@lru_cache(maxsize=16)
def _redactor(key: str) -> Redactor:
    return Redactor([key])


def _unknown_ending(reason: str, text: str) -> Ending:
    """APIs add finish reasons over time. Under an unknown one, only a complete JSON object is an answer."""
    answer = text.strip().removeprefix("```json").strip("`\n ")
    if isinstance(decode(answer.encode()), dict):
        return "answered"
    if reason:
        return "truncated"
    # Small servers leave the reason out of ordinary replies.
    if not answer:
        return "retry"
    return "truncated" if answer.count("{") > answer.count("}") else "answered"
