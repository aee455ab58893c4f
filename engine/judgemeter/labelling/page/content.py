"""Turns a field's value into the blocks that the page draws (text, code, media and turns), or into text."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from judgemeter.errors import InputError
from judgemeter.judging.rich.images import image_sources
from judgemeter.judging.rich.turns import Turn, image_in, read_turns
from judgemeter.labelling.page.markdown import markdown_html
from judgemeter.labelling.tasks import as_field, local_file
from judgemeter.tables.items.fields import media_kind

Block = dict[str, Any]

_SAID = ("content", "parts", "tool_calls")
_IMAGE_KEYS = {"bytes", "path", "url", "type", "image_url", "source", "inlineData", "inline_data", "detail"}
_INLINE_IMAGE = re.compile(r"data:(image/(?!svg)[\w.+-]+)?;base64,")


@dataclass(frozen=True)
class Content:
    """Media files are looked for in `homes`, and linked relative to `folder`."""

    homes: list[Path]
    folder: Path

    def blocks(self, value: Any) -> list[Block]:
        parsed = parsed_json(value)
        if turns := _turns(parsed):
            return [block for turn in turns for block in self._turn(turn)]
        if sources := self._media_sources(parsed):
            return [self._media(source) for source in sources]
        if isinstance(parsed, list) and any(map(image_in, parsed)):
            return self._said(read_turns([{"role": "user", "content": parsed}])[0])
        if isinstance(parsed, dict | list):
            return [{"code": as_field(value, self.homes, self.folder).text}]
        return [self._media(value)]

    def text(self, value: Any) -> str:
        """The value for a sheet's cell."""
        blocks = self.blocks(value) or [_text("")]
        return ("\n\n" if "turn" in blocks[0] else "\n").join(map(_plain, blocks))

    def _media_sources(self, value: Any) -> list[str]:
        entries = value if isinstance(value, list) else [value]
        if isinstance(value, str) or any(isinstance(e, dict) and e.keys() - _IMAGE_KEYS for e in entries):
            return []
        with suppress(InputError):
            sources = image_sources(value)
            if all(media_kind(source) or _INLINE_IMAGE.match(source) for source in sources):
                return sources
        return []

    def _media(self, value: Any) -> Block:
        if isinstance(value, str) and _INLINE_IMAGE.match(value):
            return {"media": "image", "address": value, "text": ""}
        field = as_field(value, self.homes, self.folder)
        if not field.media:
            return _text(field.text)
        return {"media": field.media, "address": field.address, "text": field.text}

    def _said(self, turn: Turn) -> list[Block]:
        return [*([_text(turn.text)] if turn.text else []), *map(self._media, turn.images)]

    def _turn(self, turn: Turn) -> Iterator[Block]:
        who = f"{turn.role} ({turn.name})" if turn.name else turn.role
        for result in turn.results:
            caption = ("tool error" if result.is_error else "tool result") + _named(result.name, result.id)
            blocks = [_code(result.text), *map(self._media, result.images)]
            yield {"turn": caption, "role": "tool", "blocks": blocks}
        if turn.thinking:
            yield {"turn": f"{who}, thinking", "role": turn.role, "blocks": [_text(turn.thinking)]}
        if turn.text or turn.images or not (turn.results or turn.thinking or turn.tool_calls):
            yield {"turn": who, "role": turn.role, "blocks": self._said(turn) or [_text("")]}
        for call in turn.tool_calls:
            caption = f"{who}, tool call{_named(call.name, call.id)}"
            yield {"turn": caption, "role": "tool", "blocks": [_code(call.arguments)]}

    def files(self, value: Any) -> Iterator[Path]:
        """The local media files that a value names, at any depth."""
        value = parsed_json(value)
        if isinstance(value, dict | list):
            for inner in value.values() if isinstance(value, dict) else value:
                yield from self.files(inner)
        elif media_kind(value) and (file := local_file(value, self.homes)):
            yield file


def parsed_json(value: Any) -> Any:
    """A CSV cell holds a list or an object as JSON text."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(orjson.JSONDecodeError):
            return orjson.loads(value)
    return value


def _turns(value: Any) -> list[Turn]:
    """The turns, if the value is plainly a conversation."""
    messages = value
    if isinstance(value, dict):
        messages = next((value[k] for k in ("messages", "contents", "input") if value.get(k)), [value])
    if not isinstance(messages, list) or not any(map(_is_message, messages)):
        return []
    try:
        return read_turns(value)
    except InputError:
        return []


def _is_message(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    has_speaker = "role" in value or value.get("type") in ("human", "ai")
    return has_speaker and any(key in value for key in _SAID)


def _plain(block: Block) -> str:
    if "turn" in block:
        return "\n".join([f"[{block['turn']}]", *map(_plain, block["blocks"])])
    if "media" in block:
        return str(block["text"] or f"({block['media']}, which only the labelling page can show)")
    return str(block["code"] if "code" in block else block["text"])


def _named(name: str, call_id: str) -> str:
    return (f": {name}" if name else "") + (f" ({call_id[-8:]})" if call_id else "")


def _text(text: str) -> Block:
    html = markdown_html(text)
    return {"text": text, "html": html} if html else {"text": text}


def _code(text: str) -> Block:
    """JSON is indented, unless that would change how a value is spelled."""
    if isinstance(value := parsed_json(text), dict | list):
        with suppress(orjson.JSONEncodeError):
            indented = orjson.dumps(value, option=orjson.OPT_INDENT_2).decode()
            if "".join(indented.split()) == "".join(text.split()):
                return {"code": indented}
    return {"code": text}
