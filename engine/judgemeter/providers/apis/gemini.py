"""Gemini's generateContent API."""

import re
from typing import Any
from urllib.parse import quote

from judgemeter.providers.base import Ending, JsonEndpoint, Target
from judgemeter.providers.decode import as_count, as_object, as_objects, as_text, count_in
from judgemeter.providers.logprobs import ALTERNATIVES, gemini_tokens
from judgemeter.providers.messages import SYSTEM_ROLES, image_address, inline_data, role_and_content
from judgemeter.providers.wire import Fault, Messages, Reply, Token, Usage

_ENDINGS: dict[str, Ending] = {
    "STOP": "answered",
    "MAX_TOKENS": "truncated",
    "CONTINUATION": "truncated",
    "SAFETY": "refused",
    "RECITATION": "refused",
    "BLOCKLIST": "refused",
    "PROHIBITED_CONTENT": "refused",
    "SPII": "refused",
    "LANGUAGE": "refused",
    "ESCALATION": "refused",
    "prompt blocked": "refused",
    "MALFORMED_RESPONSE": "retry",
    "OTHER": "retry",
    "PUP_LIMITED_DISABLED": "stop",
}
# Every other parameter belongs in generationConfig.
_REQUEST_FIELDS = ("safetySettings", "tools", "toolConfig", "cachedContent", "serviceTier", "labels", "store")
_CHAT_NAMES = {
    "maxTokens": "maxOutputTokens",
    "maxCompletionTokens": "maxOutputTokens",
    "stop": "stopSequences",
}
_THINKING_FIELDS = ("thinkingLevel", "thinkingBudget", "includeThoughts")


def _camel_case(fields: dict[str, Any]) -> dict[str, Any]:
    return {re.sub("_([a-z])", lambda found: found[1].upper(), key): value for key, value in fields.items()}


def _fields(target: Target) -> dict[str, Any]:
    params = _camel_case(target.params)
    fields = {key: params.pop(key) for key in _REQUEST_FIELDS if key in params}
    stated = _camel_case(as_object(params.pop("generationConfig", None)))
    thinking = {key: params.pop(key) for key in _THINKING_FIELDS if key in params}
    config = {_CHAT_NAMES.get(key, key): value for key, value in params.items()} | stated
    if thinking:
        config["thinkingConfig"] = thinking | as_object(config.get("thinkingConfig"))
    if isinstance(config.get("stopSequences"), str):
        config["stopSequences"] = [config["stopSequences"]]
    if target.response_format != "text":
        config.setdefault("responseMimeType", "application/json")
    if target.response_format == "json_schema" and "responseSchema" not in config:
        config.setdefault("responseJsonSchema", target.schema)
    if target.logprobs:
        # Gemini's `logprobs` is the number of alternatives, which Chat Completions calls `top_logprobs`.
        count = as_count(config.pop("topLogprobs", config.get("logprobs")))
        config |= {"responseLogprobs": True, "logprobs": count or ALTERNATIVES}
    return fields | ({"generationConfig": config} if config else {})


class GeminiEndpoint(JsonEndpoint):
    """The model is named in `url`, and not in the body."""

    api_name = "Gemini"
    endings = _ENDINGS

    def __init__(self, target: Target) -> None:
        fields = _fields(target)
        name = (
            target.model if target.model.startswith(("models/", "tunedModels/")) else f"models/{target.model}"
        )
        cap = fields.get("generationConfig", {}).get("maxOutputTokens")
        self.asks_logprobs = target.logprobs
        super().__init__(target.address(f"/{quote(name)}:generateContent"), fields, cap)

    def _key_header(self, key: str) -> dict[str, str]:
        return {"x-goog-api-key": key}

    def body(self, messages: Messages, *, marked: bool = False) -> dict[str, Any]:
        system: list[Any] = []
        turns = []
        for role, content in map(role_and_content, messages):
            parts = [{"text": content}] if type(content) is str else [_part(part) for part in content]
            if role in SYSTEM_ROLES:
                system += parts
            else:
                turns.append({"role": "model" if role == "assistant" else "user", "parts": parts})
        if system:
            return {**self._fields, "systemInstruction": {"parts": system}, "contents": turns}
        return {**self._fields, "contents": turns}

    def _answer(self, document: dict[str, Any]) -> Reply | Fault | None:
        model, candidates = document.get("modelVersion"), as_objects(document.get("candidates"))
        if not candidates:
            blocked = as_text(as_object(document.get("promptFeedback")).get("blockReason"))
            return (
                self._finish("prompt blocked", "", model, self._usage(document), blocked) if blocked else None
            )
        first = candidates[0]
        parts = as_objects(as_object(first.get("content")).get("parts"))
        text = "".join([as_text(part.get("text")) for part in parts if not part.get("thought")])
        reason, note = as_text(first.get("finishReason")), as_text(first.get("finishMessage"))
        return self._finish(reason, text, model, self._usage(document), note)

    def _tokens(self, document: dict[str, Any]) -> list[Token]:
        candidates = as_objects(document.get("candidates"))
        return gemini_tokens(candidates[0].get("logprobsResult")) if candidates else []

    def _usage(self, document: dict[str, Any]) -> Usage | None:
        raw = as_object(document.get("usageMetadata"))
        prompt = as_count(raw.get("promptTokenCount"))
        if prompt is None:
            return None
        # Counts of zero are left out, and thoughts are billed as output but counted apart from it.
        thoughts = count_in(raw, "thoughtsTokenCount")
        output = count_in(raw, "candidatesTokenCount") + thoughts
        prompt += count_in(raw, "toolUsePromptTokenCount")
        cached, tier = count_in(raw, "cachedContentTokenCount"), as_text(raw.get("serviceTier")).lower()
        return Usage(prompt, output, cached, 0, thoughts, None, raw, service_tier=tier)


def _media_type(url: str) -> str:
    """The API requires a type. The image is never fetched here, so it comes from the URL, or is JPEG."""
    found = re.search(r"[.=](png|webp|gif|heic|heif|jpe?g)(?:$|[?&#])", url.lower())
    return f"image/{found[1] if found and found[1] != 'jpg' else 'jpeg'}"


def _part(part: Any) -> Any:
    if address := image_address(part):
        if inline := inline_data(address):
            return {"inlineData": {"mimeType": inline[0], "data": inline[1]}}
        return {"fileData": {"mimeType": _media_type(address), "fileUri": address}}
    return {"text": part.get("text")} if as_object(part).get("type") == "text" else part
