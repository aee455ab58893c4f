"""The sections that say who judges: providers and judges."""

import re
from typing import Annotated, Any, Self
from urllib.parse import parse_qsl, urlsplit

from pydantic import Field, JsonValue, field_validator, model_validator

from judgemeter.errors import did_you_mean
from judgemeter.spec.presets import PRESETS, Api, ResponseFormat, TokenAccounting, preset_name
from judgemeter.spec.rubric import Trials
from judgemeter.spec.section import FunctionName, Positive, Section, Share, Text, problem

Dollars = Annotated[float, Field(ge=0)]

# The engine sets these, or could not read the reply that they ask for.
_OWNED_PARAMS = ("model", "messages", "input", "contents", "stream")


class Provider(Section):
    """Limits belong to the provider and are shared by its judges."""

    preset: str | None = Field(
        default=None, description="A known provider. Default: this table's name, if it is one."
    )
    api: Api = Field(default="openai", description="The wire format; openai is Chat Completions.")
    base_url: str = Field(default="", description="Up to and including the version segment.")
    key_env: str | None = Field(
        default=None, description="The variable that holds the key. With none, none is sent."
    )
    api_version: Text | None = Field(
        default=None, description="Azure's api-version, or Anthropic's version header."
    )
    rpm: Positive | None = Field(default=None, description="Requests a minute.")
    tpm: Positive | None = Field(default=None, description="Tokens a minute.")
    concurrency: Annotated[int, Field(ge=1, le=16384)] | None = Field(
        default=None, description="Calls in flight."
    )
    token_accounting: TokenAccounting = Field(default="usage", description="What a call counts against tpm.")
    timeout: Positive = Field(default=120, description="Seconds of wall clock for one attempt.")
    retries: Annotated[int, Field(ge=0, le=100)] = Field(
        default=8, description="Further attempts after a fault."
    )
    patience: Positive = Field(
        default=90, description="Seconds without any answer before the provider is given up."
    )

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
            "concurrency": preset.concurrency,
        }
        # A preset's key goes only to the preset's own address, unless the spec names the variable.
        if _is_own_address(name, data.get("base_url")):
            known["key_env"] = preset.key_env
        return {key: value for key, value in known.items() if value is not None} | data | {"preset": name}

    @field_validator("key_env")
    @classmethod
    def _is_a_name(cls, name: str | None) -> str | None:
        if name and (not re.fullmatch(r"[A-Za-z_]\w*", name) or (len(name) > 31 and name != name.upper())):
            raise problem("this must be the name of an environment variable, not the key itself.")
        return name or None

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
            raise problem("base_url holds a login or a query, which would be stored. Use key_env for a key.")
        return self


def _is_own_address(preset: str, base_url: object) -> bool:
    if not isinstance(base_url, str):
        return True
    if preset == "azure":
        return re.match(r"https://[\w.-]+\.azure\.com(/|$)", base_url) is not None
    return base_url.rstrip("/") == PRESETS[preset].base_url


class Price(Section):
    """US dollars for a million tokens."""

    input: Dollars = Field(description="Dollars for a million input tokens.")
    output: Dollars = Field(description="Dollars for a million output tokens.")
    cache_read: Dollars | None = Field(default=None, description="Default: the input price.")
    cache_write: Dollars | None = Field(default=None, description="Default: the input price.")


class Judge(Section):
    provider: Text | None = Field(default=None, description="A table under [providers], or a preset's name.")
    model: Text | None = Field(default=None, description="The model, as the provider names it.")
    params: dict[str, JsonValue] = Field(
        default={}, description="Sent as they stand. Nothing else is sent unasked."
    )
    price: Price | None = Field(default=None, description="Default: the price table.")
    response_format: ResponseFormat | None = Field(
        default=None, description="Default: the best the provider has."
    )
    trials: Trials | None = Field(default=None, description="Overrides the rubric's.")
    function: FunctionName | None = Field(
        default=None, description="module:name; item to labels, in place of a model."
    )
    version: Text | None = Field(
        default=None, description="The function's version. Raise it when the code changes."
    )
    concurrency: Annotated[int, Field(ge=1, le=1024)] = Field(
        default=8, description="A function's calls at once."
    )
    timeout: Positive = Field(default=600, description="Seconds of wall clock for one call of a function.")
    fallback: Text | None = Field(
        default=None, description="A judge that takes the calls this one cannot answer."
    )
    overlap: Share = Field(
        default=0, description="The share of items that the fallback judges too, to compare."
    )
    family: Text | None = Field(
        default=None, description="This judge's own outputs, as items.author names them."
    )

    @model_validator(mode="after")
    def _model_or_function(self) -> Self:
        if self.function is None:
            if self.provider is None or self.model is None:
                raise problem("a judge needs provider and model, or function and version.")
            if (self.concurrency, self.timeout) != (8, 600):
                raise problem(f"concurrency and timeout belong under [providers.{self.provider}].")
        elif self.provider or self.model:
            raise problem("function stands in place of provider and model. Keep one or the other.")
        elif self.version is None:
            raise problem(
                'a function needs a version, such as version = "1". Raise it when the code changes.'
            )
        for key in _OWNED_PARAMS:
            if self.params.get(key):
                raise problem(f'params may not set "{key}": judgemeter decides it. Remove it.')
        if self.overlap and not self.fallback:
            raise problem("overlap needs a fallback.")
        return self
