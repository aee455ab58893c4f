import orjson
import pytest

from judgemeter.providers.wire import Limits
from tests.providers.helpers import KEY, chat, endpoint_of, read, response


def error(message="It went wrong.", **fields):
    return {"error": {"message": message, **fields}}


def claude(kind, message="It went wrong.", **fields):
    return {"type": "error"} | error(message, type=kind, **fields)


def gemini_quota(*ids):
    details = [{"violations": [{"quotaId": name} for name in ids]}, {"retryDelay": "34s"}]
    message = "You exceeded your current quota, please check your plan and billing details."
    return error(message, code=429, status="RESOURCE_EXHAUSTED", details=details)


SPENT = (
    "credit_balance_exhausted",
    "organization_spend_limit_exceeded",
    "project_spend_limit_exceeded",
    "organization_usage_limit_exceeded",
)
BAD = "invalid_request_error"
CASES = {
    "slow": [
        ("openai", 429, error("Rate limit reached on tokens per min (TPM).", code="rate_limit_exceeded")),
        ("openai", 429, error(code="slow_down")),
        ("openai", 429, b"<h1>Too Many Requests</h1>"),
        ("anthropic", 429, claude("rate_limit_error")),
        ("gemini", 429, gemini_quota("GenerateRequestsPerMinutePerProjectPerModel")),
        ("groq", 498, error()),
        ("openrouter", 402, error(code=402, metadata={"reason": "in_flight_budget_exhausted"})),
        ("openrouter", 200, error(code=429)),
        ("responses", 200, response("", "failed") | error(code="rate_limit_exceeded")),
        *[("zai", 429, error(code=code)) for code in ("1302", "1303", 1305)],
    ],
    "retry": [
        *[("openai", status, error()) for status in (408, 409, 500, 502, 503, 504)],
        ("openai", 502, b"<html><title>502 Bad Gateway</title></html>"),
        ("openai", 503, b""),
        ("anthropic", 529, claude("overloaded_error")),
        ("anthropic", 200, claude("overloaded_error")),
        ("openrouter", 200, error(code=502)),
        ("openrouter", 200, chat() | error()),
        ("openrouter", 200, {"choices": [{"message": {"content": "{}"}, **error(code=502)}]}),
        ("openai", 200, {"error": "upstream timed out"}),
        ("responses", 200, response("", "failed") | error(code="server_error")),
    ],
    "stop": [
        ("openai", 429, error(type="insufficient_quota", code=None)),
        *[("openai", 429, error(code=code)) for code in SPENT],
        (
            "anthropic",
            429,
            claude("rate_limit_error", details={"error_code": "enforced_spend_limit_reached"}),
        ),
        ("anthropic", 400, claude(BAD, "You have reached your specified workspace API usage limits.")),
        ("anthropic", 400, claude(BAD, "Your credit balance is too low to access the API.")),
        *[(name, 402, error()) for name in ("anthropic", "openrouter", "deepseek", "together", "gemini")],
        ("openrouter", 200, error(code=402)),
        ("openrouter", 402, error(code=402, metadata={"reason": "weight_exceeds_budget"})),
        (
            "anthropic",
            429,
            claude("rate_limit_error", details={"error_code": "contract_spend_limit_reached"}),
        ),
        (
            "anthropic",
            400,
            claude(BAD, "Cannot fetch a URL.", details={"error_code": "organization_url_fetch_disabled"}),
        ),
        ("gemini", 429, gemini_quota("RequestsPerMinute", "GenerateRequestsPerDayPerProjectPerModel")),
        ("openai", 429, [gemini_quota("GenerateRequestsPerDayPerProjectPerModel")]),
        ("groq", 429, error("Rate limit reached on tokens per day (TPD).", code="rate_limit_exceeded")),
        *[("zai", 429, error(code=code)) for code in ("1113", "1304", 1308, "1310")],
        *[("openai", status, error()) for status in (401, 403, 404, 405)],
        ("gemini", 400, error(code=400, details=[{"reason": "API_KEY_INVALID"}])),
        ("gemini", 400, error("API key not valid. Please pass a valid API key.")),
        ("gemini", 400, error('Invalid JSON payload received. Unknown name "foo".')),
        ("openai", 400, error(param="temperature", code="unsupported_value")),
        ("openai", 400, error(param="n", code=None)),
        ("openai", 400, error("Invalid schema for response_format 'verdict'.")),
        ("anthropic", 400, claude(BAD, "max_tokens: 4096 > 2048, which is the maximum allowed.")),
        ("anthropic", 400, claude(BAD, "`temperature` is deprecated for this model.")),
        ("mistral", 422, {"object": "error", "message": {"detail": [{"type": "extra_forbidden"}]}}),
        ("deepseek", 400, error("Model Not Exist")),
    ],
    "fail": [
        ("anthropic", 413, claude("request_too_large")),
        ("openai", 413, b"<html>Request Entity Too Large</html>"),
        ("openai", 400, error(code="context_length_exceeded", param="messages")),
        ("llamacpp", 400, error(code=400, type="exceed_context_size_error")),
        ("anthropic", 400, claude(BAD, "prompt is too long: 210000 tokens > 200000 maximum")),
        ("vllm", 400, error("This model's maximum context length is 4096 tokens.", param="max_tokens")),
        ("gemini", 400, error("The input token count (2000000) exceeds the maximum number of tokens.")),
        ("together", 403, error("Input token count + max_tokens must be less than the context length.")),
        ("openai", 429, error("Request too large for m on tokens per min.", code="rate_limit_exceeded")),
        ("openai", 400, error(code="invalid_image_url")),
        ("responses", 400, error(code="invalid_value", param="url")),
        ("responses", 200, response("", "failed") | error(code="failed_to_download_image")),
        ("anthropic", 400, claude(BAD, "Unable to download the file. Please verify the URL and try again.")),
        ("gemini", 400, error("Cannot fetch content from the provided URL.", status="INVALID_ARGUMENT")),
        ("openrouter", 404, error(code=404, metadata={"error_type": "image_not_found"})),
        ("responses", 200, response("", "failed") | error(code="invalid_prompt")),
        ("openai", 400, error("Invalid value for parameter.", param="messages[1].content")),
        ("anthropic", 400, claude(BAD, "messages: text content blocks must be non-empty")),
        ("openai", 400, error("Bad item.")),
    ],
}


@pytest.mark.parametrize(
    ("action", "provider", "status", "body"), [(action, *case) for action in CASES for case in CASES[action]]
)
def test_an_error_is_judged_by_its_body_and_its_status(action, provider, status, body):
    fault = read(provider, body, status)
    assert fault.action == action
    assert f"HTTP {status}" in fault.message
    if isinstance(body, dict) and isinstance(body.get("error"), dict):
        assert body["error"]["message"] in fault.message


@pytest.mark.parametrize(
    ("provider", "status", "body"),
    [
        ("azure", 400, error(code="content_filter", param="prompt")),
        ("openrouter", 403, error(code=403, metadata={"reasons": ["violence"], "flagged_input": "x"})),
        ("openrouter", 403, error("Request blocked by a guardrail.", code=403)),
        ("openrouter", 400, error(code=400, metadata={"error_type": "refusal"})),
        ("zai", 400, error(code="1301")),
    ],
)
def test_a_content_filters_error_is_a_refusal(provider, status, body):
    reply = read(provider, body, status)
    assert reply.status == "refused"
    assert body["error"]["message"] in reply.detail


def test_a_complaint_that_names_one_of_the_judges_params_stops_it():
    body = orjson.dumps(error("min_p must be in [0, 1]"))
    assert endpoint_of("vllm", params={"min_p": 7}).read(400, {}, body).action == "stop"


@pytest.mark.parametrize(("status", "advice", "action"), [(500, "false", "fail"), (400, "true", "retry")])
def test_the_servers_advice_on_retrying_is_taken(status, advice, action):
    assert read("openai", error(), status, {"x-should-retry": advice}).action == action


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirect_stops_and_says_so(status):
    fault = read("openai", b"", status, {"location": "https://other.example/v1?token=secret"})
    assert fault.action == "stop"
    assert "redirect to https://other.example/v1." in fault.message
    assert "secret" not in fault.message


@pytest.mark.parametrize("padding", [0, 100, 580, 590, 100_000])
@pytest.mark.parametrize("status", [200, 401])
def test_a_message_is_short_and_never_holds_the_key(status, padding):
    wire = endpoint_of("openai")
    wire.headers(KEY)
    words = f"{'x' * padding} Bearer {KEY}\nis wrong"
    for body in (orjson.dumps(error(words)), words.encode()):
        message = wire.read(status, {}, body).message
        assert KEY[:8] not in message
        assert len(message) < 700
        assert "\n" not in message


NOON = "Fri, 25 Dec 2026 12:00:00 GMT"


@pytest.mark.parametrize(
    ("headers", "wait"),
    [
        ({}, None),
        ({"retry-after": "2"}, 2),
        ({"retry-after": "0"}, 0),
        ({"retry-after": "0.25"}, 0.25),
        ({"retry-after": "2m59.5s"}, 179.5),
        ({"retry-after": "2", "retry-after-ms": "1500"}, 1.5),
        ({"retry-after": "2", "retry-after-ms": "soon"}, 2),
        ({"retry-after": "Fri, 25 Dec 2026 12:00:30 GMT", "date": NOON}, 30),
        ({"retry-after": "Friday, 25-Dec-26 12:00:30 GMT", "date": NOON}, 30),
        ({"retry-after": "Fri Dec 25 12:00:30 2026", "date": NOON}, 30),
        ({"retry-after": "Sun, 06 Nov 1994 08:49:37 GMT"}, None),
        *[({"retry-after": text}, None) for text in ("-1", "nan", "inf", "soon", "1 Jan 99999999999 0:0")],
    ],
)
def test_retry_after(headers, wait):
    assert read("openai", error(), 429, headers).retry_after == wait


def test_gemini_gives_its_wait_in_the_body():
    assert read("gemini", gemini_quota("PerMinute"), 429).retry_after == 34


OPENAI_LIMITS = {"x-ratelimit-limit-requests": "500", "x-ratelimit-limit-tokens": "9000"}


@pytest.mark.parametrize(
    ("provider", "headers", "limits"),
    [
        ("openai", OPENAI_LIMITS, Limits(500, 9000)),
        ("responses", OPENAI_LIMITS | {"x-ratelimit-limit-project-tokens": "80"}, Limits(500, 80)),
        ("groq", OPENAI_LIMITS, Limits(None, 9000)),
        ("azure", {"x-ratelimit-limit-requests": "-1", "x-ratelimit-limit-tokens": "0"}, Limits()),
        (
            "mistral",
            {"x-ratelimit-limit-req-minute": "60", "x-ratelimit-limit-tokens-minute": "70"},
            Limits(60, 70),
        ),
        (
            "anthropic",
            {
                "anthropic-ratelimit-requests-limit": "1000",
                "anthropic-ratelimit-input-tokens-limit": "2000000",
                "anthropic-ratelimit-tokens-limit": "400000",
            },
            Limits(1000, 2_000_000),
        ),
        ("gemini", {}, Limits()),
    ],
)
def test_limits_in_headers(provider, headers, limits):
    assert endpoint_of(provider).limits(headers) == limits
