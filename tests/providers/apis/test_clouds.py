"""Requests to the clouds against those of the official SDKs, which are caught before they reach a socket."""

import json
from contextlib import suppress

import anthropic
import httpx
import httpx2
import openai
import pytest
from google import genai
from google.oauth2.credentials import Credentials
from openai.providers import bedrock

from judgemeter.errors import SpecError
from judgemeter.providers.pricing import pricer
from judgemeter.spec.load import load_spec
from tests.providers.helpers import KEY, endpoint_of, judge_of

ASK = [{"role": "user", "content": "Is it right?"}]
REGIONS = ["global", "us", "eu", "europe-west4"]


def caught(library, call):
    requests = []
    transport = library.MockTransport(
        lambda request: requests.append(request) or library.Response(400, json={})
    )
    with suppress(anthropic.APIError, openai.APIError, genai.errors.APIError):
        call(library.Client(transport=transport, trust_env=False))
    return requests[0]


def assert_same(wire, request):
    assert wire.url == str(request.url)
    assert wire.body(ASK) == json.loads(request.content)
    assert wire.headers(KEY)["authorization"] == request.headers["authorization"]
    assert not wire.headers(KEY).keys() & {"x-api-key", "api-key", "x-goog-api-key"}


def vertex(api, region="global"):
    return {"preset": "vertex", "api": api, "project": "unit", "region": region, "key_env": "TOKEN"}


@pytest.mark.parametrize("region", REGIONS)
def test_claude_on_vertex(region):
    def call(http):
        client = anthropic.AnthropicVertex(
            region=region, project_id="unit", access_token=KEY, http_client=http
        )
        client.messages.create(model="claude-x@20260101", max_tokens=4096, messages=ASK)

    wire = endpoint_of(vertex("anthropic", region), "claude-x@20260101", response_format="text")
    assert_same(wire, caught(httpx2, call))


@pytest.mark.parametrize("region", REGIONS)
def test_gemini_on_vertex(region):
    def call(http):
        options = {"api_version": "v1", "httpx_client": http}
        own = {"project": "unit", "location": region, "credentials": Credentials(KEY)}
        client = genai.Client(vertexai=True, http_options=options, **own)
        client.models.generate_content(model="gemini-x", contents="Is it right?", config={"temperature": 0})

    wire = endpoint_of(
        vertex("gemini", region), "gemini-x", response_format="text", params={"temperature": 0}
    )
    assert_same(wire, caught(httpx, call))


@pytest.mark.parametrize("model", ["gemini-2.5-flash", "google/gemini-2.5-flash"])
def test_chat_on_vertex(model):
    wire = endpoint_of(vertex("openai"), model)
    location = "https://aiplatform.googleapis.com/v1/projects/unit/locations/global"
    assert wire.url == f"{location}/endpoints/openapi/chat/completions"
    assert wire.body(ASK)["model"] == "google/gemini-2.5-flash"
    assert pricer(judge_of(vertex("openai"), model)) is not None


def test_chat_on_bedrock():
    def call(http):
        provider = bedrock(region="eu-west-1", endpoint="runtime", api_key=KEY)
        openai.OpenAI(provider=provider, http_client=http).chat.completions.create(model="m", messages=ASK)

    wire = endpoint_of({"preset": "bedrock", "region": "eu-west-1"}, response_format="text")
    assert_same(wire, caught(httpx2, call))


def test_responses_on_bedrock():
    def call(http):
        provider = bedrock(region="eu-west-1", endpoint="runtime", api_key=KEY)
        openai.OpenAI(provider=provider, http_client=http).responses.create(model="m", input=ASK, store=False)

    table = {"preset": "bedrock", "region": "eu-west-1", "api": "responses"}
    assert_same(endpoint_of(table, response_format="text"), caught(httpx2, call))


def test_claude_on_bedrock_mantle():
    def call(http):
        client = anthropic.AnthropicBedrockMantle(aws_region="us-east-1", api_key=KEY, http_client=http)
        client.messages.create(model="m", max_tokens=4096, messages=ASK)

    table = {"preset": "bedrock", "base_url": "https://bedrock-mantle.us-east-1.api.aws/anthropic/v1"}
    assert_same(endpoint_of(table), caught(httpx2, call))


def test_entra_on_azure_and_foundry():
    def chat(http):
        client = openai.OpenAI(
            base_url="https://r.openai.azure.com/openai/v1", api_key=lambda: KEY, http_client=http
        )
        client.chat.completions.create(model="m", messages=ASK)

    def claude(http):
        client = anthropic.AnthropicFoundry(
            resource="r", azure_ad_token_provider=lambda: KEY, http_client=http
        )
        client.messages.create(model="m", max_tokens=4096, messages=ASK)

    hosts = {chat: ("azure", "openai.azure.com"), claude: ("anthropic", "services.ai.azure.com/anthropic/v1")}
    for call, (api, host) in hosts.items():
        table = {"api": api, "base_url": f"https://r.{host}", "key_function": "auth:token"}
        assert_same(endpoint_of(table, response_format="text"), caught(httpx2, call))


def test_the_bedrock_key_goes_only_to_aws():
    assert judge_of("bedrock").provider.key_env == "AWS_BEARER_TOKEN_BEDROCK"
    assert judge_of({"preset": "bedrock", "base_url": "https://example.org/v1"}).provider.key_env is None


@pytest.mark.parametrize("name", ["bedrock", "vertex"])
def test_a_table_that_only_bears_the_name_of_a_cloud_is_an_ordinary_server(name):
    provider = load_spec({"providers": {name: {"base_url": "http://127.0.0.1:4000/v1"}}}).providers[name]
    assert (provider.preset, provider.api, provider.key_env) == (None, "openai", None)


@pytest.mark.parametrize(
    ("providers", "said"),
    [
        ({"bedrock": {}}, "region is missing"),
        ({"bedrock": {"region": "example.org/"}}, "not the id of a region"),
        ({"bedrock": {"region": "us-east-1", "api": "gemini"}}, "Choose from openai"),
        ({"vertex": {"key_env": "TOKEN"}}, "project is missing"),
        ({"vertex": {"project": "unit"}}, "needs an access token"),
        ({"openai": {"region": "eu"}}, "region needs preset"),
    ],
)
def test_mistakes_name_their_remedy(providers, said):
    with pytest.raises(SpecError, match=said):
        load_spec({"providers": providers})
