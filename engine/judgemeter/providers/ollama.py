"""Notices that Ollama cut a prompt to fit its context. Its reply says nothing of that, but the usage can."""

import re

from judgemeter.providers.decode import as_object, as_objects, as_text, decode
from judgemeter.providers.wire import Fault, Reply

# Tokenizers do not join these pieces of ASCII text, so each is a token or more.
_PIECES = re.compile(r"[^\w\s]?[A-Za-z]+|[0-9]{1,3}|[!-/:-@\[-`{-~]+")
_IDEOGRAPHS = re.compile("[\u3040-\u9fff\uac00-\ud7af]")
# A cut halves the prompt or more, so an estimate that is this far above the count is no chance error.
_MARGIN = 1.3


def unless_cut(request: bytes, reply: Reply) -> Reply | Fault:
    """A cut prompt fails its call, so that the same command asks it again once the context is larger."""
    usage = reply.usage
    if usage is None or not usage.input_tokens:
        return reply
    text, read = _text(request), usage.input_tokens
    fewest = min(len(text.split()), len(text) / 5)
    if fewest > read * _MARGIN or (_is_length_after_cut(read) and _likely_tokens(text) > read * _MARGIN):
        return Fault(
            "fail",
            f"Ollama cut the prompt to fit its context, and read only {read:,} tokens of it. "
            "Restart Ollama with a larger OLLAMA_CONTEXT_LENGTH, or raise the model's num_ctx.",
            usage=usage,
        )
    return reply


def _is_length_after_cut(tokens: int) -> bool:
    """Ollama keeps half the context and 2 or 3 tokens more; older versions keep the whole context."""
    return tokens >= 256 and (tokens % 256 in (0, 2, 3, 255) or tokens % 500 in (0, 2, 3))


def _likely_tokens(text: str) -> float:
    ideographs = len(_IDEOGRAPHS.findall(text))
    return max(len(_PIECES.findall(text)), (len(text) - ideographs) / 4.8 + ideographs * 0.6)


def _text(request: bytes) -> str:
    """The text of the messages, without runs of one character, which take few tokens."""
    texts = []
    for message in as_objects(as_object(decode(request)).get("messages")):
        content = message.get("content")
        texts += [as_text(content), *(as_text(part.get("text")) for part in as_objects(content))]
    return re.sub(r"(\W)\1+", r"\1", "\n".join(texts))
