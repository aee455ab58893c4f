"""OpenAI's Responses API."""

from collections.abc import Iterator
from typing import Any

from judgemeter.providers.apis.chat import (
    BREAKPOINT,
    EXPLICIT_CACHE,
    has_plain_system,
    response_format,
    takes_breakpoints,
)
from judgemeter.providers.base import SCHEMA_NAME, Ending, JsonEndpoint, Target, merge
from judgemeter.providers.decode import as_count, as_object, as_objects, as_text, count_in
from judgemeter.providers.logprobs import ALTERNATIVES, openai_tokens
from judgemeter.providers.messages import image_address, role_and_content
from judgemeter.providers.output_cap import with_cap_named
from judgemeter.providers.wire import Fault, Messages, Reply, Token, Usage

_LOGPROBS = "message.output_text.logprobs"
_ENDINGS: dict[str, Ending] = {
    "completed": "answered",
    "incomplete": "truncated",
    "content_filter": "refused",
    "refusal": "refused",
    "failed": "retry",
    "cancelled": "retry",
    "queued": "stop",
    "in_progress": "stop",
}


class ResponsesEndpoint(JsonEndpoint):
    api_name = "Responses"
    endings = _ENDINGS

    def __init__(self, target: Target) -> None:
        # The API keeps every prompt and reply for 30 days or more unless told not to.
        ours: dict[str, Any] = {"model": target.model, "store": False}
        if target.response_format == "json_schema":
            form = {"type": "json_schema", "name": SCHEMA_NAME, "strict": True, "schema": target.schema}
            ours["text"] = {"format": form}
        elif target.response_format == "json_object":
            ours["text"] = {"format": {"type": "json_object"}}
        if target.provider.preset == "llamacpp" and target.response_format != "text":
            # llama.cpp ignores `text.format`, and reads the Chat Completions field on this route too.
            ours["response_format"] = response_format(target)
        fields = merge(ours, with_cap_named(target.params, "max_output_tokens"))
        if target.logprobs:
            included = fields.get("include") or []
            fields["include"] = included if _LOGPROBS in included else [*included, _LOGPROBS]
            fields.setdefault("top_logprobs", ALTERNATIVES)
        self.asks_logprobs = target.logprobs
        super().__init__(target.address("/responses"), fields, fields.get("max_output_tokens"))
        self.cache_mark = BREAKPOINT if takes_breakpoints(target) else {}

    def body(self, messages: Messages, *, marked: bool = False) -> dict[str, Any]:
        # The system message stays in `input`: JSON mode looks for the word "JSON" only there.
        turns = [_turn(role, content) for role, content in map(role_and_content, messages)]
        if marked:
            return {**self._fields, **EXPLICIT_CACHE, "input": turns}
        if self.cache_mark and has_plain_system(turns):
            part = {"type": "input_text", "text": turns[0]["content"], **BREAKPOINT}
            turns[0] = turns[0] | {"content": [part]}
            return {**self._fields, **EXPLICIT_CACHE, "input": turns}
        return {**self._fields, "input": turns}

    def _answer(self, document: dict[str, Any]) -> Reply | Fault | None:
        if type(document.get("output")) is not list:
            return None
        reason, text, note = as_text(document.get("status")), "", ""
        for part in _answer_parts(document):
            if part.get("type") == "output_text":
                text += as_text(part.get("text"))
            elif part.get("type") == "refusal":
                reason, text = "refusal", text + as_text(part.get("refusal"))
        if reason == "incomplete":
            note = as_text(as_object(document.get("incomplete_details")).get("reason"))
            if note == "content_filter":
                reason, note = note, ""
        usage = self._usage(document)
        if reason == "completed" and usage and self.output_cap and usage.output_tokens >= self.output_cap:
            # llama.cpp calls a reply completed even where the cap cut it off.
            reason = "max_output_tokens"
        return self._finish(reason, text, document.get("model"), usage, note)

    def _tokens(self, document: dict[str, Any]) -> list[Token]:
        return [token for part in _answer_parts(document) for token in openai_tokens(part.get("logprobs"))]

    def _usage(self, document: dict[str, Any]) -> Usage | None:
        raw = as_object(document.get("usage"))
        prompt, output = as_count(raw.get("input_tokens")), as_count(raw.get("output_tokens"))
        if prompt is None or output is None:
            return None
        details = raw.get("input_tokens_details")
        read, written = count_in(details, "cached_tokens"), count_in(details, "cache_write_tokens")
        reasoning = count_in(raw.get("output_tokens_details"), "reasoning_tokens")
        usage = Usage(prompt, output, read, written, reasoning, None, raw)
        lifetimes = as_object(details).get("cache_write_tokens_details")
        usage.cache_write_12h_tokens = count_in(lifetimes, "ttl_12h_tokens")
        usage.service_tier = as_text(document.get("service_tier"))
        return usage


def _answer_parts(document: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for item in as_objects(document["output"]):
        if item.get("type") == "message" and item.get("phase") != "commentary":
            yield from as_objects(item.get("content"))


def _turn(role: str, content: str | list[Any]) -> dict[str, Any]:
    if type(content) is str:
        return {"role": role, "content": content}
    if role == "assistant":
        return {"role": role, "content": "\n".join(as_text(as_object(part).get("text")) for part in content)}
    return {"role": role, "content": [_part(part) for part in content]}


def _part(part: Any) -> Any:
    if address := image_address(part):
        detail = as_object(part["image_url"]).get("detail", "auto")
        mark = {key: part[key] for key in BREAKPOINT if key in part}
        return {"type": "input_image", "image_url": address, "detail": detail} | mark
    return part | {"type": "input_text"} if as_object(part).get("type") == "text" else part
