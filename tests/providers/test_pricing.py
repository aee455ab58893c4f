import random
import time
from datetime import UTC, datetime

import genai_prices
import pytest
from genai_prices.data import providers

from judgemeter.providers.pricing import pricer
from judgemeter.providers.wire import Usage
from judgemeter.spec.hosts.presets import PRESETS
from tests.providers.helpers import judge_of

USAGE = Usage(1_000_000, 100_000, cache_read_tokens=500_000, cache_write_tokens=100_000)


def cost(provider, model="m", usage=USAGE, served=None, batch=False, **judge):
    found = pricer(judge_of(provider, model, **judge), batch=batch)
    return found and found.cost(usage, served)


def table_price(provider_id, model, usage=USAGE, **options):
    counts = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cache_read_tokens=usage.cache_read_tokens,
        cache_write_tokens=usage.cache_write_tokens,
        output_reasoning_tokens=usage.reasoning_tokens,
    )
    options.setdefault("genai_request_timestamp", datetime.fromtimestamp(time.time(), UTC))
    price = genai_prices.calc_price(counts, model, provider_id=provider_id, **options)
    return pytest.approx(float(price.total_price), rel=1e-9)


def test_the_specs_price_comes_first_and_counts_each_token_once():
    price = {"input": 2, "output": 10}
    assert cost("openai", "gpt-5", price=price) == pytest.approx(2 + 1)
    assert cost("openai", "gpt-5", price=price, batch=True) == pytest.approx(1.5)
    cached = price | {"cache_read": 0.2, "cache_write": 2.5}
    assert cost("ollama", price=cached) == pytest.approx(0.4 * 2 + 0.5 * 0.2 + 0.1 * 2.5 + 1)


def test_more_cached_tokens_than_input_cannot_make_a_refund():
    assert cost("ollama", usage=Usage(10, 0, 5000), price={"input": 1, "output": 1, "cache_read": 0}) == 0


@pytest.mark.parametrize(
    ("provider", "model"),
    [("openai", "no-such-model"), ("ollama", "gpt-5"), ({"base_url": "http://127.0.0.1:1/v1"}, "my-model")],
)
def test_an_unknown_price_is_not_zero(provider, model):
    assert pricer(judge_of(provider, model)) is None


@pytest.mark.parametrize("preset", [name for name in PRESETS if PRESETS[name].prices and name != "responses"])
def test_cached_rates_equal_the_tables_own_sums(preset, monkeypatch):
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now)
    rng, provider_id = random.Random(preset), PRESETS[preset].prices
    [models] = [provider.models for provider in providers if provider.id == provider_id]
    uneven = [m for m in models if any(word in repr(m.prices) for word in ("Tier", "reasoning", "requests"))]
    checked = 0
    for model in uneven[:12] + rng.sample(models, min(len(models), 12)):
        if found := pricer(judge_of(preset, model.id)):
            for size in (7, 128_001, 200_000, 200_001, 272_000, 272_001):
                usage = Usage(size, 900, rng.randrange(size // 2), rng.randrange(size // 2), 300)
                assert found.cost(usage) == table_price(provider_id, model.id, usage), model.id
            checked += 1
    assert checked >= 3


def test_the_price_follows_the_hour(monkeypatch):
    found, seen = pricer(judge_of("deepseek", "deepseek-chat")), set()
    midnight = datetime(2025, 6, 2, tzinfo=UTC).timestamp()
    for seconds in range(-1, 86400, 1800):
        for moment in (midnight + seconds, midnight + seconds + 1):
            monkeypatch.setattr(time, "time", lambda moment=moment: moment)
            assert found.cost(USAGE) == table_price("deepseek", "deepseek-chat")
            seen.add(found.cost(USAGE))
    assert len(seen) > 1


def test_the_model_that_served_sets_the_price_where_it_is_known():
    assert cost("openai", "gpt-5", served="gpt-5-mini") == table_price("openai", "gpt-5-mini")
    assert cost("openai", "gpt-5", served="no-such-model") == table_price("openai", "gpt-5")


def test_a_gateway_is_priced_by_its_api_and_a_known_host_by_its_address():
    gateway = {"api": "anthropic", "base_url": "https://gateway.example/v1"}
    assert cost(gateway, "claude-sonnet-4-5") == table_price("anthropic", "claude-sonnet-4-5")
    assert cost({"base_url": "https://api.x.ai/v1"}, "grok-3") == table_price("x-ai", "grok-3")


@pytest.mark.parametrize(
    ("preset", "model"), [("openai", "gpt-5"), ("anthropic", "claude-sonnet-4-5"), ("anthropic", "claude-2")]
)
def test_a_batched_call_costs_half(preset, model):
    usage = Usage(1000, 100)
    assert cost(preset, model, usage, batch=True) == pytest.approx(cost(preset, model, usage) / 2)


def test_a_service_tier_changes_the_price():
    flex = cost("openai", "gpt-5", params={"service_tier": "flex"})
    assert flex == table_price("openai", "gpt-5", price_context={"service_tier": "flex"})
    assert flex < cost("openai", "gpt-5")
