import random

import orjson
import pytest

from judgemeter.providers.wire import Fault, Reply
from tests.providers.helpers import APIS, REPLIES, chat, endpoint_of, generated, message, read, response

WHOLE, HALF = '{"grade": "pass"}', '{"grade": "pa'
ENDINGS = {
    "openai": {
        "answered": "stop eos",
        "truncated": "length model_length model_context_window_exceeded",
        "refused": "content_filter sensitive",
        "retry": "error insufficient_system_resource aborted network_error",
    },
    "responses": {"answered": "completed", "truncated": "incomplete", "retry": "failed cancelled"},
    "anthropic": {
        "answered": "end_turn stop_sequence",
        "truncated": "max_tokens model_context_window_exceeded",
        "refused": "refusal",
        "retry": "schema_enforcement_failed",
    },
    "gemini": {
        "answered": "STOP",
        "truncated": "MAX_TOKENS CONTINUATION",
        "refused": "SAFETY RECITATION BLOCKLIST PROHIBITED_CONTENT SPII LANGUAGE ESCALATION",
        "retry": "MALFORMED_RESPONSE OTHER",
        "stop": "PUP_LIMITED_DISABLED",
    },
}
# Each is 100 input tokens, of which 60 were read from the cache and maybe 10 written, and 30 of output
# with 20 of reasoning.
CHAT_USAGE = {
    "prompt_tokens": 100,
    "completion_tokens": 30,
    "total_tokens": 130,
    "completion_tokens_details": {"reasoning_tokens": 20},
}
CACHED = {"cached_tokens": 60, "cache_write_tokens": 10}
USAGES = [
    ("openai", chat(usage=CHAT_USAGE | {"prompt_tokens_details": CACHED}), 10),
    ("deepseek", chat(usage=CHAT_USAGE | {"prompt_cache_hit_tokens": 60}), 0),
    ("llamacpp", chat(usage=CHAT_USAGE, timings={"cache_n": 60}), 0),
    ("openai", chat(usage=CHAT_USAGE | {"completion_tokens": 10, "prompt_tokens_details": CACHED}), 10),
    (
        "responses",
        response(
            usage={
                "input_tokens": 100,
                "output_tokens": 30,
                "input_tokens_details": CACHED,
                "output_tokens_details": {"reasoning_tokens": 20},
            }
        ),
        10,
    ),
    (
        "anthropic",
        message(
            usage={
                "input_tokens": 30,
                "cache_read_input_tokens": 60,
                "cache_creation_input_tokens": 10,
                "output_tokens": 30,
                "output_tokens_details": {"thinking_tokens": 20},
            }
        ),
        10,
    ),
    (
        "gemini",
        generated(
            usageMetadata={
                "promptTokenCount": 100,
                "cachedContentTokenCount": 60,
                "candidatesTokenCount": 10,
                "thoughtsTokenCount": 20,
            }
        ),
        0,
    ),
]


def fate(result):
    return result.status if isinstance(result, Reply) else result.action


@pytest.mark.parametrize(
    ("api", "reason", "expected"),
    [(api, reason, end) for api, ends in ENDINGS.items() for end in ends for reason in ends[end].split()],
)
def test_the_finish_reason_outranks_the_text(api, reason, expected):
    result = read(api, REPLIES[api](WHOLE, reason))
    assert fate(result) == expected
    if isinstance(result, Reply):
        assert (result.text, result.model_served) == (WHOLE, "served")
        assert expected == "answered" or reason in result.detail


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize(
    ("reason", "text", "expected"),
    [
        ("novel", WHOLE, "answered"),
        ("novel", f"```json\n{WHOLE}\n```", "answered"),
        ("novel", HALF, "truncated"),
        ("novel", "At first I thought [[7]] but", "truncated"),
        ("novel", "", "truncated"),
        (None, WHOLE, "answered"),
        (None, "Rating: [[7]]", "answered"),
        (None, HALF, "truncated"),
        (None, "", "retry"),
    ],
)
def test_an_unfinished_answer_under_an_unknown_reason_is_not_an_answer(api, reason, text, expected):
    assert fate(read(api, REPLIES[api](text, reason))) == expected


@pytest.mark.parametrize(
    ("api", "document", "expected"),
    [
        (
            "openai",
            {"choices": [{"message": {"content": None, "refusal": "No."}, "finish_reason": "stop"}]},
            "refused",
        ),
        ("azure", {"choices": [{"finish_reason": "content_filter"}]}, "refused"),
        ("openai", chat(None, "length"), "truncated"),
        (
            "responses",
            {
                "status": "completed",
                "output": [{"type": "message", "content": [{"type": "refusal", "refusal": "No."}]}],
            },
            "refused",
        ),
        ("responses", response("", "incomplete", incomplete_details={"reason": "content_filter"}), "refused"),
        (
            "responses",
            response("", "incomplete", incomplete_details={"reason": "reasoning_deadline_exceeded"}),
            "truncated",
        ),
        ("anthropic", {"content": [], "stop_reason": "refusal"}, "refused"),
        ("gemini", {"promptFeedback": {"blockReason": "OTHER"}}, "refused"),
        ("gemini", {"candidates": [{"finishReason": "MAX_TOKENS"}]}, "truncated"),
        ("openai", chat(""), "answered"),
        ("deepseek", chat(""), "retry"),
    ],
)
def test_replies_without_text(api, document, expected):
    assert fate(read(api, document)) == expected


@pytest.mark.parametrize(
    ("text", "tokens", "expected"),
    [("This is a", 3, "truncated"), ("[[7]]", 2, "answered"), (WHOLE, 3, "answered")],
)
def test_a_response_that_fills_its_cap_is_not_taken_as_completed(text, tokens, expected):
    body = orjson.dumps(response(text, usage={"input_tokens": 26, "output_tokens": tokens}))
    assert fate(endpoint_of("responses", params={"max_output_tokens": 3}).read(200, {}, body)) == expected


def test_reasoning_is_never_taken_for_the_answer():
    chunks = [
        {"type": "thinking", "thinking": [{"type": "text", "text": "hm"}]},
        {"type": "text", "text": WHOLE},
    ]
    assert read("mistral", chat(chunks)).text == WHOLE
    thought = {"content": None, "reasoning": WHOLE, "reasoning_content": WHOLE}
    assert read("vllm", {"choices": [{"message": thought, "finish_reason": "stop"}]}).text == ""


@pytest.mark.parametrize(
    ("generation", "status", "text"),
    [(HALF, "answered", HALF), ("max completion tokens reached before a valid document", "truncated", "")],
)
def test_groqs_schema_failure_is_a_reply(generation, status, text):
    error = {
        "message": "Failed to validate JSON.",
        "code": "json_validate_failed",
        "failed_generation": generation,
    }
    reply = read("groq", {"error": error}, 400)
    assert (reply.status, reply.text) == (status, text)


@pytest.mark.parametrize(("provider", "document", "written"), USAGES)
def test_token_buckets_mean_the_same_everywhere(provider, document, written):
    usage = read(provider, document).usage
    assert (usage.input_tokens, usage.cache_read_tokens, usage.cache_write_tokens) == (100, 60, written)
    assert (usage.output_tokens, usage.reasoning_tokens, usage.cost) == (30, 20, None)
    assert usage.raw == document.get("usage", document.get("usageMetadata"))


@pytest.mark.parametrize("count", [None, "12", -1, True, 1.5, 2**40])
def test_a_senseless_count_is_unknown_and_not_zero(count):
    reply = read("openai", chat(WHOLE, usage={"prompt_tokens": count, "completion_tokens": 3}))
    assert (reply.text, reply.usage) == (WHOLE, None)


def test_a_stated_cost_is_kept_even_where_there_is_no_answer():
    usage = CHAT_USAGE | {"cost": 0.25, "cost_details": {"upstream_inference_cost": 2}}
    assert read("openrouter", chat("", "error", usage=usage)).usage.cost == 0.25
    assert read("openrouter", chat(usage=usage | {"is_byok": True})).usage.cost == 2.25


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize(
    ("sent", "kept"),
    [(rb"\ud83d", "\ufffd"), (b"\xe6\x97", "\ufffd"), (rb"\ud83d\ude00\ude00", "😀\ufffd"), (b"\t", "\t")],
)
def test_a_paid_reply_with_broken_characters_is_kept(api, sent, kept):
    body = orjson.dumps(REPLIES[api]("a MARK 日本")).replace(b"MARK", sent)
    assert read(api, body).text == f"a {kept} 日本"


@pytest.mark.parametrize("prefix", [b"\n\n \r\n", b"\xef\xbb\xbf"])
def test_padding_before_the_json_is_skipped(prefix):
    assert read("deepseek", prefix + orjson.dumps(chat(WHOLE))).text == WHOLE


@pytest.mark.parametrize("api", APIS)
def test_a_body_cut_anywhere_is_retried(api):
    wire, body = endpoint_of(api), orjson.dumps(REPLIES[api](WHOLE))
    assert {fate(wire.read(200, {}, body[:end])) for end in range(len(body))} == {"retry"}


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("body", [b"\n\n", b"<html>Sign in</html>", b"null", b"[]", b"{}", b"[" * 5000])
def test_a_200_without_an_answer_is_retried(api, body):
    assert fate(read(api, body)) == "retry"


ODD_VALUES = [None, True, -1, 1e300, "", "error", [], [None], [[]], [{}], {}, {"error": {}}, {"text": 1}]
ERROR = {
    "error": {
        "message": "no",
        "code": 429,
        "param": "n",
        "metadata": {"raw": "x", "error_type": "y"},
        "details": [{"reason": "z", "retryDelay": "3s", "violations": [{"quotaId": "q"}]}],
    }
}


def misshape(value, rng):
    if rng.random() < 0.08:
        return rng.choice(ODD_VALUES)
    if isinstance(value, dict):
        return {key: misshape(entry, rng) for key, entry in value.items() if rng.random() > 0.03}
    return [misshape(entry, rng) for entry in value] if isinstance(value, list) else value


@pytest.mark.parametrize("api", APIS)
def test_reading_never_raises_and_gives_what_can_be_stored(api):
    rng, wire, seen = random.Random(api), endpoint_of(api), set()
    documents = [document for _, document, _ in USAGES] + [ERROR]
    for _ in range(4000):
        body = bytearray(orjson.dumps(misshape(rng.choice(documents), rng)))
        for _ in range(rng.choice([0, 0, 1, 3])):
            place = rng.randrange(len(body) + 1)
            body[place : place + rng.randrange(3)] = rng.choice([rng.randbytes(1), rb"\udc00", b"NaN", b""])
        result = wire.read(rng.choice([200, 200, 200, 204, 302, 400, 429, 500]), {}, bytes(body))
        seen.add(fate(result))
        assert orjson.dumps(result)
        assert isinstance(result.message if isinstance(result, Fault) else result.text, str)
        if usage := result.usage:
            assert all(type(n) is int and n >= 0 for n in (usage.input_tokens, usage.output_tokens))
    assert seen >= {"answered", "retry", "slow", "fail", "stop"}
