"""The server's side of each wire API. It shares no code with the client's side, which it is there to test."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from judgemeter.sim.errors import ApiError, anthropic_error, gemini_error, openai_error
from judgemeter.sim.images import image_of
from judgemeter.sim.judge import Answer, Question

Json = dict[str, Any]


@dataclass(frozen=True)
class Dialect:
    """`question` raises LookupError, TypeError or AttributeError on a request of the wrong shape."""

    question: Callable[[Json], Question]
    reply: Callable[[Answer], Json]
    error: Callable[[ApiError], tuple[int, Json]]
    # Header names with slots for the kind (requests, tokens) and the figure (limit, remaining).
    limit_header: str | None


def _text(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "\n".join([part["text"] for part in content if "text" in part])


def _question(model: Any, texts: list[Any], schema: Any, cap: Any) -> Question:
    if not isinstance(model, str) or not texts or not (cap is None or (type(cap) is int and cap > 0)):
        raise TypeError("it needs a model, a message and a positive output cap")
    question = Question(model, "\n".join([_text(text) for text in texts if text]), schema, cap, cap)
    for parts in texts:
        for said, tokens in filter(None, map(image_of, parts)) if type(parts) is list else ():
            question.images += said
            question.image_tokens += tokens
    return question


def _chat_question(body: Json) -> Question:
    form = body.get("response_format")
    schema = form["json_schema"]["schema"] if form and form["type"] == "json_schema" else None
    cap = body.get("max_completion_tokens", body.get("max_tokens"))
    question = _question(body["model"], [turn.get("content") for turn in body["messages"]], schema, cap)
    question.older_cap = body.get("max_tokens")
    if body.get("logprobs"):
        question.alternatives = int(body.get("top_logprobs", 0))
    return question


def _logprobs(answer: Answer) -> list[Json]:
    def entry(token: str, chance: float) -> Json:
        return {"token": token, "bytes": list(token.encode()), "logprob": math.log(chance)}

    return [
        entry(token, odds[token])
        | {"top_logprobs": [entry(*one) for one in odds.items()][: answer.alternatives]}
        for token, odds in answer.tokens or ()
    ]


def _chat_reply(answer: Answer) -> Json:
    content, refusal = (None, answer.text) if answer.ending == "refused" else (answer.text, None)
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": content, "refusal": refusal},
        "finish_reason": "length" if answer.ending == "truncated" else "stop",
    }
    if answer.tokens:
        choice["logprobs"] = {"content": _logprobs(answer), "refusal": None}
    return {
        "id": "chatcmpl-simulated",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": answer.model,
        "choices": [choice],
        "service_tier": answer.service_tier,
        "usage": {
            "prompt_tokens": answer.input_tokens,
            "completion_tokens": answer.output_tokens,
            "total_tokens": answer.input_tokens + answer.output_tokens,
        },
    }


def _responses_question(body: Json) -> Question:
    given = body["input"]
    texts = [given] if isinstance(given, str) else [turn["content"] for turn in given]
    schema = body.get("text", {}).get("format", {}).get("schema")
    texts = [body.get("instructions"), *texts]
    question = _question(body["model"], texts, schema, body.get("max_output_tokens"))
    if "message.output_text.logprobs" in body.get("include", ()):
        question.alternatives = int(body.get("top_logprobs", 0))
    return question


def _responses_reply(answer: Answer) -> Json:
    cut = answer.ending == "truncated"
    status = "incomplete" if cut else "completed"
    part: Json = {"type": "output_text", "text": answer.text, "annotations": []}
    if answer.tokens:
        part["logprobs"] = _logprobs(answer)
    if answer.ending == "refused":
        part = {"type": "refusal", "refusal": answer.text}
    return {
        "id": "resp_simulated",
        "object": "response",
        "created_at": int(time.time()),
        "model": answer.model,
        "status": status,
        "error": None,
        "incomplete_details": {"reason": "max_output_tokens"} if cut else None,
        "output": [
            {"type": "reasoning", "id": "rs_simulated", "summary": []},
            {
                "type": "message",
                "id": "msg_simulated",
                "role": "assistant",
                "status": status,
                "content": [part],
            },
        ],
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "service_tier": answer.service_tier,
        "usage": {
            "input_tokens": answer.input_tokens,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": answer.output_tokens,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": answer.input_tokens + answer.output_tokens,
        },
    }


def _anthropic_question(body: Json) -> Question:
    if any(turn["role"] not in ("user", "assistant") for turn in body["messages"]):
        raise TypeError("a message's role is user or assistant")
    texts = [body.get("system"), *(turn["content"] for turn in body["messages"])]
    schema = body.get("output_config", {}).get("format", {}).get("schema")
    question = _question(body["model"], texts, schema, body["max_tokens"])
    question.caches_for_an_hour = body.get("cache_control", {}).get("ttl") == "1h"
    return question


def _anthropic_reply(answer: Answer) -> Json:
    usage: Json = {"input_tokens": answer.input_tokens, "output_tokens": answer.output_tokens}
    if answer.cached_for_an_hour:
        written = {"ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": answer.input_tokens}
        usage |= {
            "input_tokens": 0,
            "cache_creation_input_tokens": answer.input_tokens,
            "cache_creation": written,
        }
    return {
        "id": "msg_simulated",
        "type": "message",
        "role": "assistant",
        "model": answer.model,
        "content": [{"type": "text", "text": answer.text}],
        "stop_reason": {"answered": "end_turn", "refused": "refusal", "truncated": "max_tokens"}[
            answer.ending
        ],
        "stop_sequence": None,
        "usage": usage,
    }


def _gemini_question(body: Json) -> Question:
    config = body.get("generationConfig", {})
    texts = [body.get("systemInstruction", {}).get("parts"), *(turn["parts"] for turn in body["contents"])]
    question = _question(
        body["model"], texts, config.get("responseJsonSchema"), config.get("maxOutputTokens")
    )
    if config.get("responseLogprobs"):
        question.alternatives = int(config.get("logprobs", 0))
    return question


def _gemini_logprobs(answer: Answer) -> Json:
    def renamed(entries: list[Json]) -> list[Json]:
        return [{"token": entry["token"], "logProbability": entry["logprob"]} for entry in entries]

    chosen = _logprobs(answer)
    top = [{"candidates": renamed(entry["top_logprobs"])} for entry in chosen]
    return {"chosenCandidates": renamed(chosen), "topCandidates": top}


def _gemini_reply(answer: Answer) -> Json:
    candidate = {
        "index": 0,
        "content": {"role": "model", "parts": [{"text": answer.text}]},
        "finishReason": {"answered": "STOP", "refused": "SAFETY", "truncated": "MAX_TOKENS"}[answer.ending],
    }
    if answer.tokens:
        candidate["logprobsResult"] = _gemini_logprobs(answer)
    return {
        "responseId": "simulated",
        "modelVersion": answer.model,
        "candidates": [candidate],
        "usageMetadata": {
            "promptTokenCount": answer.input_tokens,
            "candidatesTokenCount": answer.output_tokens,
            "totalTokenCount": answer.input_tokens + answer.output_tokens,
        },
    }


CHAT = Dialect(_chat_question, _chat_reply, openai_error, "x-ratelimit-{figure}-{kind}")
RESPONSES = Dialect(_responses_question, _responses_reply, openai_error, CHAT.limit_header)
ANTHROPIC = Dialect(
    _anthropic_question, _anthropic_reply, anthropic_error, "anthropic-ratelimit-{kind}-{figure}"
)
GEMINI = Dialect(_gemini_question, _gemini_reply, gemini_error, None)
