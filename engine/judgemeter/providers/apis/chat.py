"""Chat Completions, as OpenAI defines it and as most other hosts and local servers speak it."""

import re
from collections.abc import Mapping
from typing import Any

from judgemeter.providers.base import SCHEMA_NAME, Ending, JsonEndpoint, Target, merge
from judgemeter.providers.decode import as_count, as_object, as_objects, as_text, count_in
from judgemeter.providers.logprobs import ALTERNATIVES, chat_tokens
from judgemeter.providers.messages import SYSTEM_ROLES
from judgemeter.providers.output_cap import chat_cap, chat_params
from judgemeter.providers.wire import Fault, Messages, Reply, Token, Usage

EXPLICIT_CACHE = {"prompt_cache_options": {"mode": "explicit"}}
BREAKPOINT = {"prompt_cache_breakpoint": {"mode": "explicit"}}
EPHEMERAL = {"cache_control": {"type": "ephemeral"}}

_ENDINGS: dict[str, Ending] = {
    "stop": "answered",
    "eos": "answered",
    "eos_token": "answered",
    "end_turn": "answered",
    "stop_sequence": "answered",
    "length": "truncated",
    "model_length": "truncated",
    "model_context_window_exceeded": "truncated",
    "content_filter": "refused",
    "sensitive": "refused",
    "refusal": "refused",
    "error": "retry",
    "abort": "retry",
    "aborted": "retry",
    "insufficient_system_resource": "retry",
    "network_error": "retry",
}


def takes_breakpoints(target: Target) -> bool:
    """From GPT-5.6, OpenAI bills cache writes, and caches every item unless a breakpoint marks the rubric."""
    version = re.match(r"gpt-(\d+)(?:\.(\d+))?", target.model)
    if version is None or target.host != "api.openai.com" or "prompt_cache_options" in target.params:
        return False
    return (int(version[1]), int(version[2] or 0)) >= (5, 6)


def has_plain_system(messages: Messages) -> bool:
    return bool(messages) and messages[0]["role"] in SYSTEM_ROLES and type(messages[0].get("content")) is str


def response_format(target: Target) -> dict[str, Any]:
    if target.response_format != "json_schema":
        return {"type": target.response_format}
    return {
        "type": "json_schema",
        "json_schema": {"name": SCHEMA_NAME, "strict": True, "schema": target.schema},
    }


def _fields(target: Target) -> dict[str, Any]:
    params, preset = chat_params(target), target.provider.preset
    ours: dict[str, Any] = {"model": target.model}
    if target.response_format != "text" and "response_format" not in params:
        ours["response_format"] = response_format(target)
        if preset == "openrouter":
            # Without it the call may go to an upstream that ignores the format.
            ours["provider"] = {"require_parameters": True}
    if target.logprobs and (preset == "together" or target.host.startswith("api.together.")):
        ours["logprobs"] = ALTERNATIVES
    elif target.logprobs:
        ours |= {"logprobs": True, "top_logprobs": ALTERNATIVES}
        if preset == "openrouter":
            ours["provider"] = {"require_parameters": True}
    return merge(ours, params)


class ChatEndpoint(JsonEndpoint):
    api_name = "Chat Completions"
    endings = _ENDINGS

    def __init__(self, target: Target, url: str | None = None) -> None:
        fields = _fields(target)
        super().__init__(url or target.address("/chat/completions"), fields, chat_cap(fields))
        self.asks_logprobs = target.logprobs
        self._retry_empty = target.provider.preset == "deepseek"
        if target.provider.preset == "groq" or target.host == "api.groq.com":
            # Groq uses OpenAI's header name for its limit per day.
            self.request_limit_headers = ()
        # Cache marks go only to hosts known to accept them. Other servers may accept only plain text.
        self._marked_fields = fields
        if takes_breakpoints(target):
            self.cache_mark, self._marked_fields = BREAKPOINT, fields | EXPLICIT_CACHE
        elif target.host == "openrouter.ai" and target.model.startswith("anthropic/"):
            self.cache_mark = {} if "cache_control" in fields else EPHEMERAL

    def body(self, messages: Messages, *, marked: bool = False) -> dict[str, Any]:
        if marked:
            return {**self._marked_fields, "messages": messages}
        if self.cache_mark and has_plain_system(messages):
            part = {"type": "text", "text": messages[0]["content"], **self.cache_mark}
            return {**self._marked_fields, "messages": [messages[0] | {"content": [part]}, *messages[1:]]}
        return {**self._fields, "messages": messages}

    def _answer(self, document: dict[str, Any]) -> Reply | Fault | None:
        choices = document.get("choices")
        if type(choices) is not list or not choices or type(choice := choices[0]) is not dict:
            return None
        if choice.get("error"):
            return self._no_answer(200, {}, {"error": choice["error"], "usage": document.get("usage")}, b"")
        message, reason = as_object(choice.get("message")), as_text(choice.get("finish_reason"))
        if not message and _ENDINGS.get(reason) == "answered":
            return None
        text = message.get("content")
        if type(text) is not str:
            # Mistral sends a list of chunks, its thinking among them.
            text = "".join(
                as_text(part.get("text")) for part in as_objects(text) if part.get("type") == "text"
            )
        if message.get("refusal"):
            reason, text = "refusal", as_text(message["refusal"]) or text
        usage = self._usage(document)
        if self._retry_empty and reason == "stop" and not text.strip():
            return Fault("retry", "an empty answer, which DeepSeek's JSON mode gives at times", usage=usage)
        note = as_text(choice.get("native_finish_reason"))
        return self._finish(reason, text, document.get("model"), usage, note)

    def _tokens(self, document: dict[str, Any]) -> list[Token]:
        return chat_tokens(document["choices"][0].get("logprobs"))

    def _no_answer(
        self, status: int, headers: Mapping[str, str], document: Any, body: bytes
    ) -> Reply | Fault:
        error = as_object(as_object(document).get("error"))
        if error.get("code") != "json_validate_failed":
            return super()._no_answer(status, headers, document, body)
        # Groq reports a reply that violates the schema as a 400. It is still read as a reply.
        text = as_text(error.get("failed_generation"))
        if text.startswith("max completion tokens reached"):
            return Reply("truncated", "", self.quote(text))
        return Reply("answered", text)

    def _usage(self, document: dict[str, Any]) -> Usage | None:
        raw = document.get("usage")
        if type(raw) is not dict:
            return None
        prompt, output = as_count(raw.get("prompt_tokens")), as_count(raw.get("completion_tokens"))
        if prompt is None or output is None:
            return None
        usage = Usage(prompt, output, 0, 0, 0, None, raw)
        if "service_tier" in document:
            usage.service_tier = as_text(document["service_tier"])
        if details := raw.get("prompt_tokens_details"):
            usage.cache_read_tokens = count_in(details, "cached_tokens")
            usage.cache_write_tokens = count_in(details, "cache_write_tokens")
        elif "prompt_cache_hit_tokens" in raw:
            usage.cache_read_tokens = count_in(raw, "prompt_cache_hit_tokens")
        elif "timings" in document:
            usage.cache_read_tokens = count_in(document["timings"], "cache_n")
        if reasoning := count_in(raw.get("completion_tokens_details"), "reasoning_tokens"):
            usage.reasoning_tokens = reasoning
            # Some hosts leave reasoning out of the completion tokens, which shows in their total.
            if raw.get("total_tokens") == prompt + output + reasoning:
                usage.output_tokens += reasoning
        if type(cost := raw.get("cost")) in (int, float) and raw["cost"] >= 0:
            usage.cost = float(cost or 0) + _own_key_cost(raw)
        return usage


def _own_key_cost(raw: dict[str, Any]) -> float:
    """With the user's own upstream key, OpenRouter's `cost` is only its fee."""
    upstream = as_object(raw.get("cost_details")).get("upstream_inference_cost")
    return max(float(upstream), 0) if raw.get("is_byok") and isinstance(upstream, int | float) else 0
