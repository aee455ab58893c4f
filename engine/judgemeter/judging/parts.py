"""A prompt as a list of parts, and the chat messages that the parts make."""

from collections.abc import Callable, Iterator
from typing import Any

from judgemeter.judging.rich.images import Image, ready_image
from judgemeter.judging.rich.turns import image_in

Message = dict[str, Any]
# A role and its content: text, an image, or a whole message from the user's own code or data.
# Parts are plain tuples because they are pickled for every item, and a class is slower to pickle.
Part = tuple[str, str | Image | Message]
Prompt = list[Part]


def _by_hash(image: Image) -> dict[str, Any]:
    return {"type": "image", "sha256": image.sha256} if image.sha256 else {"type": "image", "url": image.url}


def as_messages(
    prompt: Prompt, instruction: str | None = None, image_part: Callable[[Image], dict[str, Any]] = _by_hash
) -> list[Message]:
    """Join neighbouring texts and images of one role into a message. Call keys are hashes of the result.

    `instruction` ends the system message, so that the text which all items share is first and can be cached.
    """
    messages: list[Message] = []
    # The parts of the last message, once it has an image.
    parts: list[dict[str, Any]] | None = None
    for role, content in prompt:
        if isinstance(content, str):
            if not messages or messages[-1]["role"] != role:
                messages.append({"role": role, "content": content})
                parts = None
            elif parts is None:
                messages[-1] = {"role": role, "content": f"{messages[-1]['content']}\n\n{content}"}
            elif parts[-1]["type"] == "text":
                parts[-1]["text"] += f"\n\n{content}"
            else:
                parts.append({"type": "text", "text": content})
        elif isinstance(content, Image):
            if parts is None:
                follows_text = messages and messages[-1]["role"] == role
                parts = [{"type": "text", "text": messages.pop()["content"]}] if follows_text else []
                messages.append({"role": role, "content": parts})
            parts.append(image_part(content))
        else:
            messages.append(content)
    if instruction and messages[0]["role"] == "system" and isinstance(messages[0].get("content"), list):
        added = {"type": "text", "text": instruction}
        messages[0] = messages[0] | {"content": [*messages[0]["content"], added]}
    elif instruction:
        system = f"{messages.pop(0)['content']}\n\n" if messages[0]["role"] == "system" else ""
        messages.insert(0, {"role": "system", "content": system + instruction})
    return messages


def image_bytes(prompt: Prompt) -> int:
    """How much the images that a template shows add to a request."""
    size = 0
    for _, part in prompt:
        if type(part) is Image:
            size += part.sent_bytes
    return size


def ready_images(prompt: Prompt) -> Iterator[tuple[Image, int]]:
    """Each image in the user's own messages, with the bytes that it takes up in them."""
    for _, message in prompt:
        if isinstance(message, dict) and isinstance(parts := message.get("content"), list):
            for address in filter(None, map(image_in, parts)):
                image = ready_image(address)
                yield image, image.sent_bytes
