import copy
from collections.abc import Iterator

import orjson
import pytest
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
from google.genai import types as gemini
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming
from pydantic import TypeAdapter

from judgemeter.errors import SpecError
from judgemeter.judging.parts import as_messages
from judgemeter.judging.rich.images import Image
from judgemeter.judging.shared_start import SharedStart
from judgemeter.runner.send.api_keys import ApiKey
from judgemeter.runner.send.model_judge import ModelJudge
from judgemeter.spec.hosts.presets import PRESETS
from tests.providers.helpers import APIS, KEY, SCHEMA, ask, endpoint_of, judge_of

CALL = {"id": "1", "type": "function", "function": {"name": "run_tests", "arguments": '{"all": true}'}}
CONVERSATION = [
    {"role": "system", "content": "You grade answers."},
    {
        "role": "user",
        "content": [
            {"type": "text", "text": "Look."},
            {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}},
            {"type": "image_url", "image_url": {"url": "https://example.org/a.png"}},
        ],
    },
    {"role": "assistant", "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "1", "content": "3 passed"},
    {"role": "assistant", "content": "Done."},
    {"role": "user", "content": "Grade it."},
]


@pytest.fixture(scope="module")
def sdk_types():
    chat = TypeAdapter(CompletionCreateParamsNonStreaming)
    return {
        "openai": chat,
        "azure": chat,
        "responses": TypeAdapter(ResponseCreateParamsNonStreaming),
        "anthropic": TypeAdapter(MessageCreateParamsNonStreaming),
    }


def drained(value):
    """Pydantic checks an Iterable only as it is read."""
    if isinstance(value, dict):
        return {key: drained(entry) for key, entry in value.items()}
    return [drained(entry) for entry in value] if isinstance(value, list | Iterator) else value


@pytest.mark.parametrize("messages", [ask(), ask()[1:], CONVERSATION], ids=["plain", "no system", "rich"])
@pytest.mark.parametrize("form", ["json_schema", "json_object", "text"])
@pytest.mark.parametrize("api", APIS)
def test_requests_fit_the_official_sdks_types(sdk_types, api, form, messages):
    before = copy.deepcopy(messages)
    body = endpoint_of(api, "gpt-6-luna", response_format=form).body(messages)
    assert messages == before
    if api == "gemini":
        # These models forbid unknown fields.
        gemini.GenerationConfig.model_validate(body.get("generationConfig", {}))
        turns = [gemini.Content.model_validate(turn) for turn in body["contents"]]
        gemini.Content.model_validate(body.get("systemInstruction", {}))
        assert {turn.role for turn in turns} <= {"user", "model"}
    else:
        # A field that the SDK does not know would be dropped here.
        assert drained(sdk_types[api].validate_python(body)) == body
    assert (orjson.dumps(SCHEMA) in orjson.dumps(body)) == (form == "json_schema")


GUIDE = "Grade by this guide.\n" * 100
INLINE = Image("data:image/png;base64,AAAA", sha256="ab", media_type="image/png", width=9, height=9, size=3)
LINKED = Image("https://example.org/a.webp?v=2")
# Each gives a prompt for an item's text, and the last thing that all its prompts share.
SHARING = {
    "text": (lambda text: [("system", "Be fair."), ("user", f"{GUIDE}END\nAnswer: {text}")], "END"),
    "no system": (lambda text: [("user", f"{GUIDE}END\n{text}"), ("user", LINKED)], "END"),
    "system": (lambda text: [("system", f"{GUIDE}END\n{text}"), ("user", "Go."), ("user", INLINE)], "END"),
    "image": (lambda text: [("user", "Like this:"), ("user", INLINE), ("user", text)], "AAAA"),
    "developer": (lambda text: [("developer", "Be fair."), ("user", f"{GUIDE}END\n{text}")], "END"),
    "parts": (
        lambda text: [
            (
                "system",
                {
                    "role": "system",
                    "content": [{"type": "text", "text": t} for t in (GUIDE, "END" * 50, text)],
                },
            ),
            ("user", "Go."),
        ],
        "END",
    ),
    "turns": (lambda text: [("user", f"{GUIDE}END"), ("assistant", GUIDE), ("user", text)], "END"),
}


@pytest.mark.parametrize("form", ["json_schema", "json_object"])
@pytest.mark.parametrize("case", SHARING)
@pytest.mark.parametrize("api", APIS)
def test_images_and_the_mark_on_a_shared_start_fit_the_official_sdks_types(sdk_types, api, case, form):
    (prompt, last_shared), start = SHARING[case], SharedStart()
    for text in ("first item", "other item"):
        start.see(as_messages(prompt(text)), orjson.dumps(as_messages(prompt(text))))
    judge = ModelJudge(judge_of(api, "gpt-6-luna", response_format=form), ApiKey())
    body = orjson.loads(sent := bytes(judge.body(prompt("first item"), start.end())))
    if api == "gemini":
        parts = [part for turn in body["contents"] for part in gemini.Content.model_validate(turn).parts]
        assert all(part.file_data.mime_type == "image/webp" for part in parts if part.file_data)
    else:
        assert drained(sdk_types[api].validate_python(body)) == body
    if api in ("gemini", "azure"):
        assert sent == judge.body(prompt("first item"))
        return
    mark = "cache_control" if api == "anthropic" else "prompt_cache_breakpoint"
    turns = [{"content": body.get("system", [])}, *body.get("messages", body.get("input"))]
    (marked,) = [p for turn in turns if type(turn["content"]) is list for p in turn["content"] if mark in p]
    assert last_shared in str(marked)
    assert "first item" not in str(marked)
    assert api == "anthropic" or body["prompt_cache_options"] == {"mode": "explicit"}


@pytest.mark.parametrize("api", ["openai", "azure", "responses", "gemini"])
def test_requests_for_log_probabilities_fit_the_official_sdks_types(sdk_types, api):
    body = endpoint_of(api, confidence="logprobs").body(ask())
    if api == "gemini":
        config = gemini.GenerationConfig.model_validate(body["generationConfig"])
        assert (config.response_logprobs, config.logprobs) == (True, 20)
        return
    assert drained(sdk_types[api].validate_python(body)) == body
    assert body["top_logprobs"] == 20
    assert body["include"] == ["message.output_text.logprobs"] if api == "responses" else body["logprobs"]


def test_together_takes_the_number_of_alternatives_as_logprobs():
    body = endpoint_of("together", confidence="logprobs").body(ask())
    assert (body["logprobs"], "top_logprobs" in body) == (20, False)


@pytest.mark.parametrize("api", APIS)
def test_no_part_of_a_conversation_is_dropped(api):
    sent = orjson.dumps(endpoint_of(api).body(CONVERSATION)).decode()
    places = [
        sent.find(word) for word in ("Look.", "AAAA", "a.png", "run_tests", "3 passed", "Done.", "Grade it")
    ]
    assert -1 not in places
    assert places == sorted(places)


@pytest.mark.parametrize(
    ("api", "fields"),
    [
        ("openai", {"model", "messages", "response_format"}),
        ("azure", {"model", "messages", "response_format"}),
        ("responses", {"model", "input", "text", "store"}),
        ("anthropic", {"model", "messages", "system", "max_tokens", "output_config"}),
        ("gemini", {"contents", "systemInstruction", "generationConfig"}),
    ],
)
def test_nothing_is_sent_unasked(api, fields):
    assert set(endpoint_of(api).body(ask())) == fields


@pytest.mark.parametrize(
    ("provider", "url"),
    [
        ("openai", "https://api.openai.com/v1/chat/completions"),
        ("responses", "https://api.openai.com/v1/responses"),
        ("anthropic", "https://api.anthropic.com/v1/messages"),
        ("gemini", "https://generativelanguage.googleapis.com/v1/models/m:generateContent"),
        ("openrouter", "https://openrouter.ai/api/v1/chat/completions"),
        ("deepseek", "https://api.deepseek.com/chat/completions"),
        ("mistral", "https://api.mistral.ai/v1/chat/completions"),
        ("zai", "https://api.z.ai/api/paas/v4/chat/completions"),
        ("groq", "https://api.groq.com/openai/v1/chat/completions"),
        ("together", "https://api.together.ai/v1/chat/completions"),
        ("ollama", "http://127.0.0.1:11434/v1/chat/completions"),
        ({"base_url": "http://h/v1/"}, "http://h/v1/chat/completions"),
        ({"base_url": "http://h/v1/chat/completions"}, "http://h/v1/chat/completions"),
    ],
)
def test_addresses(provider, url):
    assert endpoint_of(provider).url == url


@pytest.mark.parametrize(
    ("base", "version", "route"),
    [
        ("", None, "/openai/v1/chat/completions"),
        ("/openai/v1/", None, "/openai/v1/chat/completions"),
        ("/", "2024-10-21", "/openai/deployments/m/chat/completions?api-version=2024-10-21"),
        ("/openai?api-version=1", None, "/openai/deployments/m/chat/completions?api-version=1"),
        ("/openai/deployments/d", "1", "/openai/deployments/d/chat/completions?api-version=1"),
        (
            "/openai/deployments/d/chat/completions?api-version=1",
            None,
            "/openai/deployments/d/chat/completions?api-version=1",
        ),
    ],
)
def test_azure_addresses(base, version, route):
    host = "https://unit.openai.azure.com"
    assert endpoint_of({"api": "azure", "base_url": host + base, "api_version": version}).url == host + route


@pytest.mark.parametrize(
    ("api", "key", "header", "value"),
    [
        ("openai", KEY, "authorization", f"Bearer {KEY}"),
        ("responses", KEY, "authorization", f"Bearer {KEY}"),
        ("azure", KEY, "api-key", KEY),
        ("azure", "eyJa.b.c", "authorization", "Bearer eyJa.b.c"),
        ("anthropic", KEY, "x-api-key", KEY),
        ("gemini", KEY, "x-goog-api-key", KEY),
    ],
)
def test_the_key_goes_in_one_header(api, key, header, value):
    wire = endpoint_of(api)
    assert wire.headers(key) == wire.headers(None) | {header: value}
    assert header not in wire.headers(None)


def test_the_anthropic_version_can_be_chosen():
    assert endpoint_of("anthropic").headers(None)["anthropic-version"] == "2026-10-21"
    older = endpoint_of({"preset": "anthropic", "api_version": "2023-06-01"})
    assert older.headers(None)["anthropic-version"] == "2023-06-01"


@pytest.mark.parametrize(
    ("preset", "name", "given", "ours"),
    [
        ("openrouter", "provider", {"order": ["x"]}, "require_parameters"),
        ("anthropic", "output_config", {"effort": "low"}, "format"),
        ("responses", "text", {"verbosity": "low"}, "format"),
        ("gemini", "generationConfig", {"topK": 3}, "responseJsonSchema"),
    ],
)
def test_params_join_the_objects_that_we_set(preset, name, given, ours):
    merged = endpoint_of(preset, params={name: given}).body(ask())[name]
    assert ours in merged
    assert merged | given == merged


def test_the_users_own_response_format_replaces_ours():
    body = endpoint_of("openai", params={"response_format": {"type": "json_object"}}).body(ask())
    assert body["response_format"] == {"type": "json_object"}


def test_gemini_params_go_where_they_belong():
    safety = [{"category": "HARM_CATEGORY_HARASSMENT", "threshold": "OFF"}]
    params = {"temperature": 0, "max_tokens": 9, "top_p": 1, "stop": "x", "thinking_level": "LOW"}
    wire = endpoint_of("gemini", params=params | {"safety_settings": safety}, response_format="text")
    body = wire.body(ask())
    assert body["safetySettings"] == safety
    assert body["generationConfig"] == {
        "temperature": 0,
        "maxOutputTokens": 9,
        "topP": 1,
        "stopSequences": ["x"],
        "thinkingConfig": {"thinkingLevel": "LOW"},
    }


@pytest.mark.parametrize(
    ("preset", "params", "cap"),
    [
        ("openai", {}, None),
        ("openai", {"max_completion_tokens": 7}, 7),
        ("mistral", {"max_tokens": 7}, 7),
        ("responses", {"max_output_tokens": 7}, 7),
        ("gemini", {"generation_config": {"max_output_tokens": 7}}, 7),
        ("anthropic", {}, 4096),
        ("anthropic", {"thinking": {"type": "enabled", "budget_tokens": 5000}}, 9096),
    ],
)
def test_output_cap(preset, params, cap):
    assert endpoint_of(preset, params=params).output_cap == cap


def test_ollama_gets_the_only_cap_it_reads():
    assert endpoint_of("ollama", params={"max_completion_tokens": 7}).body(ask())["max_tokens"] == 7


@pytest.mark.parametrize("preset", ["deepseek", "zai"])
def test_hosts_without_schemas_get_json_mode(preset):
    assert endpoint_of(preset).body(ask())["response_format"] == {"type": "json_object"}


def test_no_schema_means_no_format():
    assert "response_format" not in endpoint_of("openai", response_format="text").body(ask())


def test_llamacpp_gets_the_schema_where_it_looks_for_it():
    body = endpoint_of({"preset": "llamacpp", "api": "responses"}).body(ask())
    assert body["response_format"]["json_schema"]["schema"] == SCHEMA


def test_responses_are_not_stored():
    assert endpoint_of("responses").body(ask())["store"] is False


@pytest.mark.parametrize(
    ("provider", "model", "mark"),
    [
        ("anthropic", "m", b"cache_control"),
        ("openrouter", "anthropic/claude-haiku-5-5", b"cache_control"),
        ("openai", "gpt-5.6", b"prompt_cache_breakpoint"),
        ("responses", "gpt-6-luna", b"prompt_cache_breakpoint"),
    ],
)
def test_the_rubric_alone_is_marked_for_caching(provider, model, mark):
    wire = endpoint_of(provider, model)
    sent = orjson.dumps(wire.body(ask("the item")))
    assert sent.count(mark) == 1
    assert sent.index(mark) < sent.index(b"the item")
    assert b"cache" not in orjson.dumps(wire.body(ask()[1:]))


@pytest.mark.parametrize(
    ("provider", "model"),
    [({"preset": "openai", "base_url": "http://h/v1"}, "gpt-6-luna")]
    + [(name, "gpt-5.5") for name, preset in PRESETS.items() if preset.api == "openai"],
)
def test_other_chat_servers_get_plain_text(provider, model):
    assert endpoint_of(provider, model).body(ask())["messages"] == ask()


def test_a_system_message_in_params_is_refused():
    with pytest.raises(SpecError, match=r"rubric\.system"):
        endpoint_of("anthropic", params={"system": "Be strict."})
