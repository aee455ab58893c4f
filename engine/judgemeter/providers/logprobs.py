"""Reads each API's log-probabilities into one form, and knows where there are none."""

import re
from collections.abc import Iterator
from typing import Any

from judgemeter.providers.decode import as_object, as_objects, as_text
from judgemeter.providers.wire import Token
from judgemeter.spec.resolved import ResolvedJudge

# The most alternatives for one token that every API allows.
ALTERNATIVES = 20
REMEDY = 'Set confidence = "stated" or "trials" for this judge, or use a model and server that give them.'

# How servers spell a token that is only part of a character, where they give no bytes.
_SPELLED_BYTES = re.compile(r"(?:bytes:)?((?:\\x[0-9a-fA-F]{2})+)|<0x([0-9A-F]{2})>")


def why_no_logprobs(judge: ResolvedJudge) -> str | None:
    """The reason why a model judge is known to get no log-probabilities, if there is one."""
    provider, params = judge.provider, judge.settings.params
    if provider.api == "anthropic":
        return "Anthropic's API gives no log-probabilities"
    if provider.preset == "groq" or provider.base_url.startswith("https://api.groq.com/"):
        return "Groq gives no log-probabilities"
    effort = params.get("reasoning_effort") or as_object(params.get("reasoning")).get("effort")
    if provider.preset in ("openai", "responses", "azure") and effort not in (None, "none"):
        return 'OpenAI gives no log-probabilities unless the reasoning effort is "none"'
    if params.get("logprobs") is False or params.get("top_logprobs") in (0, 1):
        return "its params turn off the log-probabilities of other labels"
    return None


def openai_tokens(entries: Any) -> list[Token]:
    """From the list that Chat Completions and Responses share."""
    return [
        (_bytes(entry), _logprob(entry.get("logprob")), _alternatives(entry.get("top_logprobs"), "logprob"))
        for entry in as_objects(entries)
    ]


def chat_tokens(logprobs: Any) -> list[Token]:
    """Together answers in the form of the older Completions API, with one list for each field."""
    logprobs = as_object(logprobs)
    lists: list[Any] = [logprobs.get(name) for name in ("tokens", "token_logprobs", "top_logprobs")]
    if logprobs.get("content") or any(type(one) is not list for one in lists):
        return openai_tokens(logprobs.get("content"))
    return openai_tokens(
        [
            {"token": token, "logprob": own, "top_logprobs": _as_entries(top)}
            for token, own, top in zip(*lists, strict=False)
        ]
    )


def _as_entries(top: Any) -> list[dict[str, Any]]:
    return [{"token": token, "logprob": logprob} for token, logprob in as_object(top).items()]


def gemini_tokens(result: Any) -> list[Token]:
    """Gemini leaves out a number that is zero, which here means a certain token."""
    chosen, top = (as_objects(as_object(result).get(key)) for key in ("chosenCandidates", "topCandidates"))
    return [
        (
            _bytes(entry),
            _logprob(entry.get("logProbability", 0)),
            _alternatives(others.get("candidates"), "logProbability", 0),
        )
        for entry, others in zip(chosen, top, strict=False)
    ]


def _alternatives(entries: Any, key: str, default: float | None = None) -> Iterator[tuple[bytes, float]]:
    for entry in as_objects(entries):
        if (logprob := _logprob(entry.get(key, default))) is not None:
            yield _bytes(entry), logprob


def _logprob(value: Any) -> float | None:
    """Rounding can put a certain token a little above zero. Anything higher is no log-probability."""
    return min(float(value), 0.0) if type(value) in (int, float) and value < 1e-3 else None


def _bytes(entry: dict[str, Any]) -> bytes:
    if type(given := entry.get("bytes")) is list and given:
        try:
            return bytes(given)
        except (TypeError, ValueError):
            pass
    text = as_text(entry.get("token"))
    if spelled := _SPELLED_BYTES.fullmatch(text):
        return bytes.fromhex(spelled[2] or spelled[1].replace("\\x", ""))
    return text.encode()
