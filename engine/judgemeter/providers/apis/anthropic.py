"""Anthropic's Messages API."""

from collections.abc import Mapping
from typing import Any

from judgemeter.providers.apis.chat import EPHEMERAL
from judgemeter.providers.base import Ending, JsonEndpoint, Target, merge
from judgemeter.providers.decode import as_count, as_object, as_objects, as_text, count_in
from judgemeter.providers.headers import stated_limit
from judgemeter.providers.messages import SYSTEM_ROLES, image_address, inline_data, parts_of, role_and_content
from judgemeter.providers.output_cap import with_cap_named
from judgemeter.providers.wire import Fault, Limits, Messages, Reply, Usage

_VERSION = "2026-10-21"
# The API requires a cap. Every Claude model accepts this one.
_DEFAULT_CAP = 4096

_ENDINGS: dict[str, Ending] = {
    "end_turn": "answered",
    "stop_sequence": "answered",
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "pause_turn": "truncated",
    "refusal": "refused",
    "schema_enforcement_failed": "retry",
}


class AnthropicEndpoint(JsonEndpoint):
    api_name = "Anthropic Messages"
    endings = _ENDINGS

    def __init__(self, target: Target) -> None:
        cap = _DEFAULT_CAP + count_in(target.params.get("thinking"), "budget_tokens")
        ours: dict[str, Any] = {"model": target.model, "max_tokens": cap}
        # There is no JSON mode without a schema, so json_object rests on the prompt alone.
        if target.response_format == "json_schema":
            ours["output_config"] = {"format": {"type": "json_schema", "schema": target.schema}}
        fields = merge(ours, with_cap_named(target.params, "max_tokens"))
        super().__init__(target.address("/messages"), fields, fields["max_tokens"])
        self._version = target.provider.api_version or _VERSION
        self.cache_mark = {} if "cache_control" in fields else EPHEMERAL

    def _key_header(self, key: str) -> dict[str, str]:
        return {"x-api-key": key}

    def headers(self, key: str | None) -> dict[str, str]:
        return super().headers(key) | {"anthropic-version": self._version}

    def limits(self, headers: Mapping[str, str]) -> Limits:
        # The plain `tokens` header shows whichever limit is tightest, which may be the one on output.
        tpm = stated_limit(headers, ("anthropic-ratelimit-input-tokens-limit",))
        tpm = tpm or stated_limit(headers, ("anthropic-ratelimit-tokens-limit",))
        return Limits(stated_limit(headers, ("anthropic-ratelimit-requests-limit",)), tpm)

    def body(self, messages: Messages, *, marked: bool = False) -> dict[str, Any]:
        system: list[Any] = []
        turns = []
        for role, content in map(role_and_content, messages):
            if role in SYSTEM_ROLES:
                system += parts_of(content)
            else:
                blocks = content if type(content) is str else [_block(part) for part in content]
                turns.append({"role": role, "content": blocks})
        if not system:
            return {**self._fields, "messages": turns}
        if not marked:
            system[-1] = {**self.cache_mark, **as_object(system[-1])}
        return {**self._fields, "system": system, "messages": turns}

    def _answer(self, document: dict[str, Any]) -> Reply | Fault | None:
        if type(document.get("content")) is not list:
            return None
        blocks = as_objects(document["content"])
        text = "".join([as_text(block.get("text")) for block in blocks if block.get("type") == "text"])
        note = as_text(as_object(document.get("stop_details")).get("category"))
        reason = as_text(document.get("stop_reason"))
        return self._finish(reason, text, document.get("model"), self._usage(document), note)

    def _usage(self, document: dict[str, Any]) -> Usage | None:
        raw = as_object(document.get("usage"))
        uncached, output = as_count(raw.get("input_tokens")), as_count(raw.get("output_tokens"))
        if uncached is None or output is None:
            return None
        read, written = count_in(raw, "cache_read_input_tokens"), count_in(raw, "cache_creation_input_tokens")
        thinking = count_in(raw.get("output_tokens_details"), "thinking_tokens")
        usage = Usage(uncached + read + written, output, read, written, thinking, None, raw)
        usage.cache_write_1h_tokens = count_in(raw.get("cache_creation"), "ephemeral_1h_input_tokens")
        usage.service_tier, usage.speed = as_text(raw.get("service_tier")), as_text(raw.get("speed"))
        return usage


def _block(part: Any) -> Any:
    address = image_address(part)
    if address is None:
        return part
    source = {"type": "url", "url": address}
    if inline := inline_data(address):
        source = {"type": "base64", "media_type": inline[0], "data": inline[1]}
    return {"type": "image", "source": source} | {key: part[key] for key in EPHEMERAL if key in part}
