"""Short-lived keys from a provider's `key_function`, renewed once for all the calls that are refused."""

import os
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import replace
from typing import TypeVar

import anyio

from judgemeter.errors import excerpt
from judgemeter.judging.user_code import USER_FAULTS, UserFunction
from judgemeter.providers.wire import Fault
from judgemeter.runner.send.api_keys import ApiKey
from judgemeter.spec.hosts.headers import fits_header
from judgemeter.spec.hosts.redaction import Redactor, secrets_in
from judgemeter.spec.model import Spec

T = TypeVar("T")
# Gives a new key, or raises SignInError.
KeySource = Callable[[], Awaitable[str]]

# The pause before each try of a function that raises, since a token service can fail for a moment.
_PAUSES = (0.0, 0.2, 1.0)
# How many new keys are fetched with no answer in between, and how many for the sake of one request.
_RENEWALS_IN_A_ROW, _RENEWALS_FOR_A_REQUEST = 2, 3
# A bare 403 may be about one prompt. When this many requests get one, it is about the key.
_ALIKE_REFUSALS = 3


class SignInError(Exception):
    """No key that the provider accepts can be had."""


class KeyFunction:
    """The user's function as a KeySource."""

    def __init__(self, spec: Spec, provider: str, key: ApiKey) -> None:
        own = spec.providers[provider]
        self._function = UserFunction(spec, f"providers.{provider}.key_function", own.key_function or "")
        self._seconds, self._key = min(own.timeout, own.patience), key

    async def __call__(self) -> str:
        for pause in _PAUSES:
            await anyio.sleep(pause)
            try:
                with anyio.move_on_after(self._seconds) as deadline:
                    value = await self._function()
            except USER_FAULTS as error:
                said = f"{type(error).__name__}: {error}"
                continue
            if deadline.cancelled_caught:
                raise SignInError(f"key_function gave no key within {self._seconds:g} s.")
            return _as_key(value)
        # A library's error may quote the credentials that it was given.
        secrets = [*self._key.secrets, *secrets_in([said, dict(os.environ)])]
        raise SignInError(f"key_function raised {excerpt(Redactor(secrets).in_message(said), 400)}")


def _as_key(value: object) -> str:
    if not isinstance(value, str):
        raise SignInError(f"key_function returned a {type(value).__name__}. Return the key itself, as text.")
    key = value.strip().removeprefix("Bearer ")
    if not key or not fits_header(key):
        raise SignInError("key_function returned text that is empty or cannot be a key. Return only the key.")
    return key


class SignIn:
    """Keeps one provider's `key` current."""

    def __init__(self, key: ApiKey, source: KeySource) -> None:
        self._key, self._source = key, source
        self._renewing = anyio.Lock(fast_acquire=True)
        self._failure: str | None = None
        # These two are reset by each answer.
        self._renewals = 0
        self._refused: set[Hashable] = set()

    async def send(
        self, attempt: Callable[[], Awaitable[T | Fault]], request: Hashable, in_flight: Callable[[], int]
    ) -> T | Fault:
        """Repeats an attempt whose key was refused, which is never billed. May raise SignInError."""
        caused, fresh = 0, False
        while True:
            # The request that fetched a key goes first with it, so a second refusal is no mere expiry.
            number, fresh = self._key.number if fresh else await self._current(), False
            outcome = await attempt()
            if not (isinstance(outcome, Fault) and outcome.denied):
                if outcome is not None and not isinstance(outcome, Fault):
                    self.accepted()
                return outcome
            self._refused.add(request)
            async with self._renewing:
                if number != self._key.number or self._failure:
                    continue
                # A key that served slow calls may have expired before any of them was answered.
                while self._renewals >= _RENEWALS_IN_A_ROW and in_flight():
                    await anyio.sleep(0.02)
                if self._renewals >= _RENEWALS_IN_A_ROW or caused >= _RENEWALS_FOR_A_REQUEST:
                    return self._give_up(outcome)
                self._renewals, caused = self._renewals + 1, caused + 1
                await self._fetch()
                fresh = self._failure is None

    def accepted(self) -> None:
        self._renewals = 0
        self._refused.clear()

    def _give_up(self, fault: Fault) -> Fault:
        message = f"A new key from key_function was refused too. {fault.message}"
        if fault.certain or len(self._refused) >= _ALIKE_REFUSALS:
            raise SignInError(message)
        return replace(fault, message=message)

    async def _current(self) -> int:
        """Waits for a key that is being fetched, and returns its number."""
        if self._key.secret is None or self._renewing.locked():
            async with self._renewing:
                if self._key.secret is None and not self._failure:
                    await self._fetch()
        if self._failure:
            raise SignInError(self._failure)
        return self._key.number

    async def _fetch(self) -> None:
        try:
            self._key.renew(await self._source())
        except SignInError as error:
            self._failure = str(error)


def sign_in_to(spec: Spec, provider: str, key: ApiKey, source: KeySource | None = None) -> SignIn | None:
    """None for a provider without a `key_function`. `source` stands in for that function."""
    if spec.providers[provider].key_function is None:
        return None
    return SignIn(key, source or KeyFunction(spec, provider, key))
