"""The sections that say who judges: providers and judges."""

import re
from typing import Annotated, Any, Literal, Self
from urllib.parse import parse_qsl, urlsplit

from pydantic import Field, JsonValue, field_serializer, field_validator, model_validator

from judgemeter.errors import did_you_mean
from judgemeter.spec.hosts.clouds import BEDROCK_ADDRESS, CLOUD_APIS, cloud_defaults
from judgemeter.spec.hosts.headers import FromEnv, checked_headers, variable_name
from judgemeter.spec.hosts.presets import PRESETS, Api, ResponseFormat, TokenAccounting, preset_name
from judgemeter.spec.rubric import Rubric, Trials
from judgemeter.spec.section import FunctionName, Positive, Section, Share, Text, option, problem

Dollars = Annotated[float, Field(ge=0)]

# judgemeter sets these itself, and cannot read a streamed reply.
_OWNED_PARAMS = ("model", "messages", "input", "contents", "stream")


class Provider(Section):
    """A server that judges are called on. Its judges share its limits."""

    preset: str | None = option("A known provider. Default: this table's name, if it is one.")
    api: Api = option("The wire format; openai is Chat Completions.", "openai")
    base_url: str = option("The API's address, up to and including a version such as /v1.", "")
    key_env: str | None = option("The environment variable that holds the API key, if one is needed.")
    key_function: FunctionName | None = option(
        "A module:name that returns a short-lived key. It is called again when that key is refused."
    )
    headers: dict[str, str | FromEnv] | None = option(
        'Extra request headers. Write a secret value as { env = "VARIABLE" }.', repr=False
    )
    region: Text | None = option("The region of bedrock, or the location of vertex (default: global).")
    project: Text | None = option("The Google Cloud project of vertex.")
    api_version: Text | None = option("Azure's api-version, or Anthropic's version header.")
    rpm: Positive | None = option("The limit on requests per minute.")
    tpm: Positive | None = option("The limit on tokens per minute.")
    concurrency: Annotated[int, Field(ge=1, le=16384)] | None = option(
        "The most calls at once. Default: it follows the server's latency and refusals."
    )
    token_accounting: TokenAccounting = option("Which tokens count against tpm.", "usage")
    timeout: Positive = option("Seconds allowed for one attempt. The default grows if replies are slow.", 600)
    retries: Annotated[int, Field(ge=0, le=100)] = option("How often a failed call is retried.", 8)
    patience: Positive = option("Give up on the provider after this many seconds with no answer.", 90)

    @property
    def variables(self) -> list[str]:
        """The environment variables that hold this provider's secrets."""
        named = [value.env for value in (self.headers or {}).values() if isinstance(value, FromEnv)]
        return [self.key_env, *named] if self.key_env else named

    @model_validator(mode="before")
    @classmethod
    def _fill_from_preset(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        named = data.get("preset")
        if named is None and "base_url" not in data:
            named = data.get("api")
        if not isinstance(named, str):
            return data
        name = preset_name(named)
        if name is None:
            if "preset" not in data:
                return data
            hint = did_you_mean(named, PRESETS) or f" Known: {', '.join(PRESETS)}."
            raise problem(f'"{named}" is not a preset.{hint}')
        preset = PRESETS[name]
        known = {
            "api": preset.api,
            "base_url": preset.base_url,
            "token_accounting": preset.token_accounting,
        }
        # A preset's key goes only to the preset's own address, unless the spec names the variable.
        if _is_own_address(name, data.get("base_url")) and not data.get("key_function"):
            known["key_env"] = preset.key_env
        if name in CLOUD_APIS:
            known |= cloud_defaults(name, data)
        return {key: value for key, value in known.items() if value is not None} | data | {"preset": name}

    @field_validator("key_env")
    @classmethod
    def _is_a_name(cls, name: str | None) -> str | None:
        return variable_name(name) if name else None

    _headers_can_be_sent = field_validator("headers", mode="before")(checked_headers)

    @model_validator(mode="after")
    def _one_way_to_sign_in(self) -> Self:
        signs_in = self.key_env or self.key_function
        if self.key_env and self.key_function:
            raise problem("key_env and key_function are both set. Keep one.")
        if self.preset == "vertex" and not (signs_in or self.headers):
            raise problem('vertex needs an access token. Add key_function = "auth:token", or key_env.')
        return self

    @model_validator(mode="after")
    def _fits_cloud(self) -> Self:
        apis = CLOUD_APIS.get(self.preset or "")
        if apis and self.api not in apis:
            raise problem(f'{self.preset} has no api "{self.api}". Choose from {", ".join(apis)}.')
        if self.region and not apis:
            raise problem('region needs preset = "bedrock" or "vertex". Add one, or remove region.')
        if self.project and self.preset != "vertex":
            raise problem('project needs preset = "vertex". Add that, or remove project.')
        return self

    @model_validator(mode="after")
    def _has_address(self) -> Self:
        if not self.base_url:
            raise problem('base_url is missing. Give the address, such as "http://127.0.0.1:8000/v1".')
        try:
            url = urlsplit(self.base_url)
            whole = url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
        except ValueError:
            whole = False
        if not whole or not self.base_url.isprintable() or " " in self.base_url:
            raise problem('base_url is not an address. Write it like "https://host/v1".')
        if url.username or url.password or any(name != "api-version" for name, _ in parse_qsl(url.query)):
            raise problem("base_url holds a login or a query, which runs would store. Use key_env for a key.")
        return self


def _is_own_address(preset: str, base_url: object) -> bool:
    if not isinstance(base_url, str):
        return True
    if preset == "bedrock":
        return BEDROCK_ADDRESS.match(base_url) is not None
    if preset == "azure":
        return re.match(r"https://[\w.-]+\.azure\.com(/|$)", base_url) is not None
    return base_url.rstrip("/") == PRESETS[preset].base_url


class Price(Section):
    """US dollars for a million tokens."""

    input: Dollars = Field(description="Dollars for a million input tokens.")
    output: Dollars = Field(description="Dollars for a million output tokens.")
    cache_read: Dollars | None = option("For tokens read from the cache. Default: the input price.")
    cache_write: Dollars | None = option("For tokens written to the cache. Default: the input price.")


class Judge(Section):
    provider: Text | None = option("A table under [providers], or a preset's name.")
    model: Text | None = option("The model, as the provider names it.")
    params: dict[str, JsonValue] = option("Request parameters, such as temperature. Sent unchanged.", {})
    price: Price | None = option("The model's price. Default: from the price table.")
    response_format: ResponseFormat | None = option("Default: the strictest that the provider has.")
    rubric: Rubric | None = option("A table with any key of [rubric], for this judge alone.")
    trials: Trials | None = option("Overrides rubric.trials for this judge.")
    function: FunctionName | None = option("A module:name that labels items in place of a model.")
    version: Text | None = option("The function's version. Raise it when the code changes.")
    concurrency: Annotated[int, Field(ge=1, le=1024)] = option("The most calls of a function at once.", 8)
    timeout: Positive = option("Seconds allowed for one call of a function.", 600)
    fallback: Text | None = option("A judge that takes the calls this one cannot answer.")
    overlap: Share = option("The share of items that the fallback judges too, to compare.", 0)
    family: Text | None = option("The value of items.author that marks this judge's own outputs.")
    confidence: Literal["logprobs", "stated", "trials"] | None = option(
        "How sure the judge is: by its token probabilities, as it states, or by the trials that agree."
    )

    @field_serializer("rubric")
    def _keys_set(self, rubric: Rubric | None) -> dict[str, Any] | None:
        """A default that was written out would override [rubric] when it is read back."""
        return rubric.model_dump(exclude_unset=True) if rubric else None

    @model_validator(mode="after")
    def _model_or_function(self) -> Self:
        if self.function is None:
            if self.provider is None or self.model is None:
                raise problem("a judge needs provider and model, or function and version.")
            if (self.concurrency, self.timeout) != (8, 600):
                raise problem(f"concurrency and timeout belong under [providers.{self.provider}].")
        elif self.provider or self.model:
            raise problem("a judge has either a function or a provider and model. Remove one of them.")
        elif self.version is None:
            raise problem(
                'a function needs a version. Add version = "1", and raise it when the code changes.'
            )
        for key in _OWNED_PARAMS:
            if self.params.get(key):
                raise problem(f'params may not set "{key}": judgemeter decides it. Remove it.')
        if self.overlap and not self.fallback:
            raise problem("overlap needs a fallback.")
        return self
