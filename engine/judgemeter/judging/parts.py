"""A prompt as a list of parts, and the chat messages that the parts make."""

from typing import Any

Message = dict[str, Any]
# A role and its content: text, or a whole message from the user's own code or data.
# Parts are plain tuples because they are pickled for every item, and a class is slower to pickle.
Part = tuple[str, str | Message]
Prompt = list[Part]


def as_messages(prompt: Prompt, instruction: str | None = None) -> list[Message]:
    """Join neighbouring texts of one role into a message. Call keys are hashes of the result.

    `instruction` ends the system message, so that the text which all items share is first and can be cached.
    """
    messages: list[Message] = []
    for role, content in prompt:
        if not isinstance(content, str):
            messages.append(content)
        elif messages and messages[-1]["role"] == role:
            messages[-1] = {"role": role, "content": f"{messages[-1]['content']}\n\n{content}"}
        else:
            messages.append({"role": role, "content": content})
    if instruction:
        system = f"{messages.pop(0)['content']}\n\n" if messages[0]["role"] == "system" else ""
        messages.insert(0, {"role": "system", "content": system + instruction})
    return messages
