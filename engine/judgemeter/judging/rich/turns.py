"""Reads a conversation in the form of Chat Completions, Responses, Anthropic or Gemini into plain turns."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from judgemeter.errors import InputError, excerpt

_ROLES = {"model": "assistant", "ai": "assistant", "human": "user", "function": "tool"}
_SYSTEM_KEYS = ("system", "instructions", "systemInstruction", "system_instruction")
_ENCODED = re.compile(r"[A-Za-z0-9+/_=-]{1000,}")


@dataclass
class ToolCall:
    name: str
    arguments: str
    id: str = ""


@dataclass
class ToolResult:
    # The tool's name, or "" if neither the result nor an earlier call gives it.
    name: str
    text: str
    id: str = ""
    is_error: bool = False
    images: list[str] = field(default_factory=list)


@dataclass
class Turn:
    """The fields are in the order in which they happened. An image is a data URL, a web URL or a path."""

    role: str
    name: str = ""
    results: list[ToolResult] = field(default_factory=list)
    thinking: str = ""
    text: str = ""
    images: list[str] = field(default_factory=list)
    tool_calls: list[ToolCall] = field(default_factory=list)


def read_turns(conversation: Any) -> list[Turn]:
    """Takes a list of messages, a whole request or response, or either as JSON text. Raises InputError.

    A part of an unknown kind becomes text, as JSON, so that nothing is hidden from the judge.
    """
    if isinstance(conversation, str):
        try:
            conversation = json.loads(conversation)
        except (ValueError, RecursionError):
            raise _not_a_conversation(conversation) from None
    turns = [turn for message in _messages(conversation) for turn in _turns_of(message)]
    names: dict[str, str] = {}
    for turn in turns:
        for result in turn.results:
            result.name = result.name or names.get(result.id, "")
        names |= {call.id: call.name for call in turn.tool_calls if call.id}
    return turns


def image_in(part: Any) -> str | None:
    """The address in an image part of any of the four forms. Inline data becomes a data URL."""
    if not isinstance(part, Mapping):
        return None
    if url := _first(part, "image_url"):
        return _text(url.get("url") if isinstance(url, Mapping) else url) or None
    held = _object(_first(part, "source", "inlineData", "inline_data", "fileData", "file_data"))
    kind = _text(_first(held, "media_type", "mimeType", "mime_type"))
    if part.get("type") != "image" and not kind.startswith("image/"):
        return None
    if isinstance(held.get("data"), str):
        return f"data:{kind};base64,{held['data']}"
    return _text(_first(held, "url", "fileUri", "file_uri")) or None


def _not_a_conversation(value: Any) -> InputError:
    return InputError(
        f"`transcript` needs a list of messages, but found {excerpt(_text(value) or 'nothing', 60)}. "
        'Give messages such as {"role": "user", "content": "..."}.'
    )


def _messages(value: Any) -> Iterator[Mapping[str, Any]]:
    if isinstance(value, list | tuple):
        for entry in value:
            if not isinstance(entry, Mapping):
                raise _not_a_conversation(entry)
            yield from _messages(entry)
    elif not isinstance(value, Mapping):
        raise _not_a_conversation(value)
    elif _first(value, "role", "type", "parts"):
        yield value
    else:
        asked, said = _first(value, "messages", "contents", "input"), value.get("output")
        answers = [*(value.get("choices") or ()), *(value.get("candidates") or ())][:1]
        if asked is None and said is None and not answers:
            raise _not_a_conversation(value)
        if system := _first(value, *_SYSTEM_KEYS):
            yield {"role": "system", "content": _object(system).get("parts", system)}
        for role, own in (("user", asked), ("assistant", said)):
            yield from [{"role": role, "content": own}] if isinstance(own, str) else _messages(own or [])
        for answer in answers:
            yield from _messages(_first(_object(answer), "message", "content"))


def _turns_of(message: Mapping[str, Any]) -> list[Turn]:
    role, name = _text(message.get("role")).lower(), _text(message.get("name"))
    role, content = _ROLES.get(role, role), _first(message, "content", "parts")
    if role == "tool" and not message.get("parts"):
        return [Turn("tool", results=[_result(name, content, message.get("tool_call_id"))])]
    if not role and message.get("type") not in (None, "message"):
        # The Responses API lists calls, results and reasoning beside the messages.
        role, name, content = _ROLES.get(_text(message["type"]), "assistant"), "", [message]
        if message["type"] in ("human", "ai", "system"):
            role, content = _ROLES.get(message["type"], "system"), message.get("content")
    elif content is None and not _first(message, "tool_calls", "function_call", "refusal"):
        content = {key: value for key, value in message.items() if key != "role" and value} or None
    turns = [Turn(role or "user", name, thinking=_text(_first(message, "reasoning_content", "reasoning")))]
    for part in [*_parts(content), *_parts(message.get("refusal"))]:
        _add(turns, part)
    for call in [*_parts(message.get("tool_calls")), *_parts(message.get("function_call"))]:
        own = _object(call)
        turns[-1].tool_calls.append(_call(_object(_first(own, "function", "custom")) or own, own.get("id")))
    for turn in turns:
        if turn.results and not (turn.text or turn.thinking or turn.images or turn.tool_calls):
            turn.role = "tool"
    return turns


def _add(turns: list[Turn], part: Any) -> None:
    """Adds a part to the last turn, or to a new one where that keeps the order."""
    own, turn = _object(part), turns[-1]
    kind = _text(own.get("type"))
    if (call := _first(own, "functionCall", "function_call")) or kind.endswith(("_call", "tool_use")):
        turn.tool_calls.append(_call(_object(call) or own, None))
        if not call and (output := _first(own, "output", "outputs", "results", "result", "error")):
            failed = bool(own.get("error"))
            result = _result(turn.tool_calls[-1].name, output, turn.tool_calls[-1].id, failed)
            turns.append(Turn(turn.role, turn.name, [result]))
        return
    response = _object(_first(own, "functionResponse", "function_response"))
    is_result = response or kind.endswith(("_call_output", "tool_result"))
    if turn.tool_calls or (is_result and (turn.text or turn.thinking or turn.images)):
        turns.append(turn := Turn(turn.role, turn.name))
    if response:
        content = [_text(response.get("response")), *_parts(response.get("parts"))]
        turn.results.append(_result(response.get("name"), content, response.get("id")))
    elif is_result:
        content, call_id = _first(own, "content", "output"), _first(own, "tool_use_id", "call_id")
        turn.results.append(_result("", content, call_id, bool(own.get("is_error"))))
    elif kind in ("thinking", "reasoning", "redacted_thinking") or own.get("thought"):
        thoughts = _parts(_first(own, "thinking", "text", "content", "summary"))
        turn.thinking = _joined(turn.thinking, *map(_part_text, thoughts))
    elif image := image_in(part):
        turn.images.append(image)
    else:
        turn.text = _joined(turn.text, _part_text(part))


def _call(call: Mapping[str, Any], call_id: Any) -> ToolCall:
    arguments = _first(call, "arguments", "input", "args", "action", "code", "queries", "operation")
    name = _text(call.get("name")) or _text(call.get("type")).removesuffix("_call")
    return ToolCall(name, _text(arguments), _text(call_id or _first(call, "call_id", "id")))


def _result(name: Any, content: Any, call_id: Any, is_error: bool = False) -> ToolResult:
    parts = _parts(content)
    text = _joined(*(_part_text(part) for part in parts if not image_in(part)))
    return ToolResult(_text(name), text, _text(call_id), is_error, [*filter(None, map(image_in, parts))])


def _part_text(part: Any) -> str:
    if not isinstance(part, Mapping):
        return _text(part)
    given = {key: value for key, value in part.items() if value is not None}
    is_text = _text(given.get("type")).endswith(("text", "refusal"))
    if is_text or ("text" in given and all(key.startswith(("text", "thought")) for key in given)):
        return _text(_first(given, "text", "refusal"))
    return _ENCODED.sub(lambda found: f"({len(found[0]):,} characters of encoded data)", _text(given))


def _parts(content: Any) -> list[Any]:
    return list(content) if isinstance(content, list | tuple) else [] if content is None else [content]


def _first(value: Mapping[str, Any], *keys: str) -> Any:
    """Parquet files and the SDKs' dumps give every absent field as null, so a null counts as absent."""
    return next((value[key] for key in keys if value.get(key) not in (None, [])), None)


def _object(value: Any) -> Mapping[str, Any]:
    return value if isinstance(value, Mapping) else {}


def _text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False, default=str)


def _joined(*texts: str) -> str:
    return "\n".join(filter(None, texts))
