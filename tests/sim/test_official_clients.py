"""The providers' own SDKs drive the simulator, with their strictest validation of what comes back."""

import anthropic
import openai
import orjson
import pytest
from google import genai
from google.genai import errors as gemini_errors
from google.genai import types as gemini

from judgemeter.sim.config import SimConfig
from judgemeter.sim.server import serve
from tests.providers.helpers import KEY, SCHEMA, ask, endpoint_of

STRICT = {"api_key": KEY, "max_retries": 0, "_strict_response_validation": True}
ENDINGS = [{}, {"refused_share": 1}, {"truncated_share": 1}]


def openai_client(sim):
    return openai.OpenAI(base_url=sim.base_url, **STRICT)


def anthropic_client(sim):
    return anthropic.Anthropic(base_url=sim.origin, **STRICT)


def gemini_client(sim):
    options = gemini.HttpOptions(base_url=sim.origin, retry_options=gemini.HttpRetryOptions(attempts=1))
    return genai.Client(api_key=KEY, vertexai=False, http_options=options)


def request(api, text="[truth fail]"):
    return endpoint_of(api).body(ask(text))


def grade(text):
    return orjson.loads(text)["grade"]


def each_ending(connect, send):
    """The SDK's view of an answer, a refusal and a truncation."""
    replies = []
    with serve() as sim, connect(sim) as client:
        for shares in ENDINGS:
            sim.reconfigure(SimConfig(key=KEY, **shares))
            replies.append(send(client))
    return replies


@pytest.mark.parametrize(
    "connect",
    [
        openai_client,
        lambda sim: openai.OpenAI(base_url=sim.origin + "/openai/v1", **STRICT),
        lambda sim: openai.AzureOpenAI(azure_endpoint=sim.origin, api_version="2024-10-21", **STRICT),
    ],
)
def test_chat_completions(connect):
    replies = each_ending(connect, lambda client: client.chat.completions.create(**request("openai")))
    answered, refused, cut = (reply.choices[0] for reply in replies)
    assert (grade(answered.message.content), answered.finish_reason) == ("fail", "stop")
    assert refused.message.refusal
    assert cut.finish_reason == "length"


def test_responses():
    answered, refused, cut = each_ending(openai_client, lambda c: c.responses.create(**request("responses")))
    assert grade(answered.output_text) == "fail"
    assert refused.output[-1].content[0].type == "refusal"
    assert (cut.status, cut.incomplete_details.reason) == ("incomplete", "max_output_tokens")


def test_anthropic_messages():
    replies = each_ending(anthropic_client, lambda client: client.messages.create(**request("anthropic")))
    assert grade(replies[0].content[0].text) == "fail"
    assert [reply.stop_reason for reply in replies] == ["end_turn", "refusal", "max_tokens"]


def test_gemini():
    config = {"response_mime_type": "application/json", "response_json_schema": SCHEMA}
    replies = each_ending(
        gemini_client,
        lambda client: client.models.generate_content(model="m", contents="[truth fail]", config=config),
    )
    assert (grade(replies[0].text), replies[0].model_version) == ("fail", "m")
    assert [reply.candidates[0].finish_reason for reply in replies] == ["STOP", "SAFETY", "MAX_TOKENS"]
    assert replies[0].usage_metadata.prompt_token_count == 3


@pytest.mark.parametrize(
    ("config", "error", "gemini_status"),
    [
        (SimConfig(key="another"), "AuthenticationError", "INVALID_ARGUMENT"),
        (SimConfig(quota=0), "RateLimitError", "RESOURCE_EXHAUSTED"),
        (SimConfig(fault_share=1, fault_kinds=("500",)), "InternalServerError", "INTERNAL"),
    ],
)
def test_errors_raise_the_sdks_own_classes(config, error, gemini_status):
    with serve(config) as sim:
        with openai_client(sim) as client, pytest.raises(getattr(openai, error)):
            client.chat.completions.create(**request("openai"))
        with anthropic_client(sim) as client, pytest.raises(getattr(anthropic, error)) as caught:
            client.messages.create(**request("anthropic"))
        assert anthropic.types.ErrorResponse.model_validate(caught.value.body).type == "error"
        with gemini_client(sim) as client, pytest.raises(gemini_errors.APIError) as caught:
            client.models.generate_content(model="m", contents="hello")
        assert caught.value.status == gemini_status


@pytest.mark.parametrize(
    ("api", "route", "reply_type"),
    [
        ("openai", "/v1/chat/completions", openai.types.chat.ChatCompletion),
        ("responses", "/v1/responses", openai.types.responses.Response),
    ],
)
def test_openai_batches(api, route, reply_type):
    calls = [{"custom_id": f"c{i}", "method": "POST", "url": route, "body": request(api)} for i in range(40)]
    config = SimConfig(key=KEY, batch_expired_share=0.2, batch_errored_share=0.2)
    with serve(config) as sim, openai_client(sim) as client:
        file = client.files.create(file=("in.jsonl", b"\n".join(map(orjson.dumps, calls))), purpose="batch")
        order = {"input_file_id": file.id, "endpoint": route, "completion_window": "24h"}
        created = [client.batches.create(**order, metadata={"n": str(n)}) for n in range(3)]
        assert [batch.metadata["n"] for batch in client.batches.list(limit=2)] == ["2", "1", "0"]
        batch = client.batches.retrieve(created[0].id)
        output, errors = (
            [orjson.loads(line) for line in client.files.content(file_id).iter_lines()]
            for file_id in (batch.output_file_id, batch.error_file_id)
        )
        with pytest.raises(openai.NotFoundError):
            client.batches.retrieve("batch_none")
    assert (created[0].status, batch.status) == ("validating", "expired")
    assert (batch.request_counts.completed, batch.request_counts.failed) == (len(output), len(errors))
    assert sorted(line["custom_id"] for line in output + errors) == sorted(c["custom_id"] for c in calls)
    assert {reply_type.model_validate(line["response"]["body"]).model for line in output} == {"m"}
    assert {line["response"] is None for line in errors} == {True, False}


def test_anthropic_batches():
    calls = [{"custom_id": f"c{i}", "params": request("anthropic")} for i in range(40)]
    config = SimConfig(key=KEY, batch_expired_share=0.2, batch_errored_share=0.2)
    with serve(config) as sim, anthropic_client(sim) as client:
        batches = client.messages.batches
        created = [batches.create(requests=calls) for _ in range(3)]
        assert [batch.id for batch in batches.list(limit=2)] == [batch.id for batch in reversed(created)]
        batch = batches.retrieve(created[0].id)
        results = list(batches.results(batch.id))
        with pytest.raises(anthropic.BadRequestError, match="unique"):
            batches.create(requests=calls[:1] * 2)
    assert (created[0].processing_status, batch.processing_status) == ("in_progress", "ended")
    assert sorted(line.custom_id for line in results) == sorted(call["custom_id"] for call in calls)
    for fate in ("succeeded", "errored", "expired"):
        assert 0 < sum(line.result.type == fate for line in results) == getattr(batch.request_counts, fate)
    answers = [line.result.message.content[0].text for line in results if line.result.type == "succeeded"]
    assert set(map(grade, answers)) == {"fail"}
