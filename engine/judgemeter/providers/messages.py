"""Helpers for converting Chat Completions messages to the other APIs' forms."""

from typing import Any

from judgemeter.providers.decode import as_object, as_objects

SYSTEM_ROLES = ("system", "developer")


def parts_of(content: Any) -> list[Any]:
    """A message's content as a list of chat-style parts."""
    if isinstance(content, list):
        return [{"type": "text", "text": part} if isinstance(part, str) else part for part in content]
    return [{"type": "text", "text": content}] if content else []


def _without_tools(turn: dict[str, Any]) -> dict[str, Any]:
    """A chat-style tool call or result as text, for APIs whose own form needs the tools declared."""
    if turn["role"] == "tool":
        return {"role": "user", "content": ["[tool result]", *parts_of(turn.get("content"))]}
    calls = [as_object(call.get("function")) for call in as_objects(turn.get("tool_calls"))]
    said = [f"[tool call] {call.get('name')}({call.get('arguments')})" for call in calls]
    return {"role": turn["role"], "content": [*parts_of(turn.get("content")), *said]}


def role_and_content(turn: dict[str, Any]) -> tuple[str, str | list[Any]]:
    """A message's role, and its text or its chat-style parts."""
    if turn["role"] == "tool" or turn.get("tool_calls"):
        turn = _without_tools(turn)
    content = turn.get("content")
    return turn["role"], content if type(content) is str else parts_of(content)


def image_address(part: Any) -> str | None:
    """The URL in a chat-style image part."""
    if as_object(part).get("type") != "image_url":
        return None
    image = part.get("image_url")
    return str(image.get("url") if isinstance(image, dict) else image)


def inline_data(address: str) -> tuple[str, str] | None:
    """The media type and base64 text of a data URL."""
    head, found, data = address.partition(";base64,")
    return (head.removeprefix("data:"), data) if found and head.startswith("data:") else None
