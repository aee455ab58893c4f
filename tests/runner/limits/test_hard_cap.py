"""--max-cost against what the simulator billed."""

import base64
import json
import random
import time

import pytest

import judgemeter
from judgemeter.sim.config import SimConfig
from judgemeter.sim.server import serve
from tests.runner.rig import items, on_disk, response, right_answer, scripted, spec, start, wait_until

DENSE = SimConfig(dense_data=True, latency=0.01)


def prose_then_data(count=600):
    chance = random.Random(1)
    return [
        row
        | {"text": f"{row['text']} {'word ' * 200 if n < 40 else base64.b64encode(chance.randbytes(750))}"}
        for n, row in enumerate(items(count))
    ]


def capped(server, judges="a", provider=None, **params):
    own = spec(server.base_url, judges, provider)
    for judge in own["judges"].values():
        judge["params"] = params or {"max_tokens": 100}
    return own


def billed(server, share=1):
    return share * (server.ledger.input_tokens + 2 * server.ledger.output_tokens) / 1e6


@pytest.mark.parametrize(
    "commands",
    [
        [{}],
        [{"workers": 3}],
        [{"batch": True}],
        [{"shard": "1/2"}, {"shard": "2/2"}],
        [{"limit": 45}, {"shard": "2/3"}, {}, {}],
    ],
    ids=str,
)
def test_text_that_gets_denser_uses_nine_tenths_of_the_budget_and_no_more(commands, tmp_path):
    with serve(DENSE) as server:
        for options in commands:
            own = capped(server, "ab")
            result = judgemeter.run(own, tmp_path / "run", items=prose_then_data(), max_cost=0.1, **options)
    spent = billed(server, 0.5 if "batch" in options else 1)
    assert 0.09 <= spent <= 0.1
    assert result.cost == pytest.approx(spent)
    assert sum(judge.cost for judge in result.judges.values()) == pytest.approx(spent)


def test_workers_pool_what_is_left_of_their_parts(tmp_path):
    with serve() as server:
        own = capped(server, max_tokens=1000)
        judgemeter.run(own, tmp_path / "run", items=prose_then_data(40), max_cost=0.006, workers=3)
    # No worker's third covers one call, whose bound is about 0.0036.
    assert 0.002 <= billed(server) <= 0.006


def test_bench_keeps_the_limit_over_all_its_passes():
    with serve(DENSE) as server:
        own = capped(server, "ab")
        result = judgemeter.bench(own, items=prose_then_data(), sample=40, concurrency=[4, 64], max_cost=0.1)
    assert 0.09 <= billed(server) <= 0.1
    assert result.cost == pytest.approx(billed(server))


@pytest.mark.parametrize("preset", ["deepseek", None])
def test_a_host_gets_the_cap_that_it_honours_or_is_stopped(preset, tmp_path):
    with serve(SimConfig(ignore_max_completion_tokens=True, reasoning_tokens=2000)) as server:
        own = capped(server, provider=preset and {"preset": preset}, max_completion_tokens=50)
        result = judgemeter.run(own, tmp_path / "run", items=items(8), max_cost=0.005)
    assert billed(server) <= 0.005
    if preset:
        assert server.ledger.output_tokens == 8 * 50
    else:
        assert server.ledger.answered == 1
        assert "though the cap is 50" in result.stops[0].message


def test_a_host_that_ignores_the_cap_is_not_trusted_after_a_few_short_replies(tmp_path):
    def script(request):
        time.sleep(0.05)
        return response(right_answer(request, usage=(50, 30 if request.number < 3 else 1600)))

    with scripted(script) as server:
        own = capped(server, max_completion_tokens=50)
        result = judgemeter.run(own, tmp_path / "run", items=items(300), max_cost=0.02)
    assert "though the cap is 50" in result.stops[0].message
    assert 3 * 110e-6 + (len(server.requests) - 3) * 3250e-6 <= 0.02


def test_a_host_that_ignores_the_cap_gets_few_calls_at_first(tmp_path):
    def script(request):
        time.sleep(0.02 if request.number < 3 else 0.3)
        return response(right_answer(request, usage=(50, 30 if request.number < 3 else 30_000)))

    with scripted(script) as server:
        own = capped(server, max_completion_tokens=50)
        result = judgemeter.run(own, tmp_path / "run", items=items(100), max_cost=0.2)
    assert "though the cap is 50" in result.stops[0].message
    assert 3 * 110e-6 + (len(server.requests) - 3) * 0.06005 <= 0.2


@pytest.mark.parametrize("kind", ["cut", "504", "reset", "blank"])
def test_replies_that_are_lost_and_billed_count_by_estimate(kind, tmp_path):
    config = SimConfig(fault_share=0.3, fault_kinds=(kind,), bill_lost_replies=True, reasoning_tokens=70)
    with serve(config) as server:
        rows = [row | {"text": row["text"] + " word" * 200} for row in items(150)]
        for _ in range(2):
            result = judgemeter.run(capped(server), tmp_path / "run", items=rows, max_cost=0.04)
    assert 0.036 <= billed(server) <= 0.04
    assert result.cost < billed(server) <= (result.cost + result.lost_replies_cost) * (1 + 1e-9)


def test_calls_in_flight_at_a_kill_count_after_the_resume(tmp_path):
    with serve(SimConfig(latency=0.01)) as server:
        own = on_disk(tmp_path, capped(server), prose_then_data(40) + items(600)[40:])
        out = tmp_path / "run"
        judgemeter.run(own, out, limit=1)
        # A reply that ends at the cap shows that the cap holds, so many calls go at once after the first.
        server.reconfigure(SimConfig(latency=1.5, reasoning_tokens=100))
        with start("run", own, "--out", out, "--max-cost", 0.03, "--no-report") as child:
            wait_until(lambda: server.ledger.in_flight > 8)
            wait_until(lambda: sum(float(f.read_text()) for f in out.glob("unsettled/1*")) > 0.002)
            child.kill()
        wait_until(lambda: not server.ledger.in_flight)
        server.reconfigure(SimConfig())
        result = judgemeter.run(own, out, max_cost=0.03)
    assert result.cost + 0.002 < billed(server) <= 0.03


@pytest.mark.parametrize("encoding", ["gzip", "deflate", "br", "zstd"])
def test_a_reply_in_an_encoding_that_was_not_asked_for_is_read(encoding, tmp_path):
    with serve(SimConfig(encoding=encoding)) as server:
        assert judgemeter.run(spec(server.base_url), tmp_path / "run", items=items(3)).complete
    assert server.ledger.requests == 3


@pytest.mark.parametrize(("tier", "factor"), [("default", 1), ("priority", 2.5), ("flex", 0.5)])
def test_the_tier_that_served_a_call_sets_its_price(tier, factor, tmp_path):
    with serve(SimConfig(service_tier=tier)) as server:
        own = capped(server, provider={"api": "openai"})
        own["judges"]["a"] = {"provider": "p", "model": "gpt-5.5", "params": {"max_tokens": 30}}
        result = judgemeter.run(own, tmp_path / "run", items=items(300), max_cost=0.1)
    # OpenAI's standard price for this model is $5 in and $30 out.
    spent = factor * (5 * server.ledger.input_tokens + 30 * server.ledger.output_tokens) / 1e6
    assert result.cost == pytest.approx(spent)
    assert 0.085 <= spent <= 0.1


@pytest.mark.parametrize("price", [{}, {"price": {"input": 5, "output": 25, "cache_write": 6.25}}])
def test_a_cache_write_for_one_hour_costs_twice_the_input_price(price, tmp_path):
    with serve() as server:
        own = spec(server.base_url, provider={"api": "anthropic"})
        params = {"cache_control": {"type": "ephemeral", "ttl": "1h"}}
        own["judges"]["a"] = {"provider": "p", "model": "claude-opus-5", "params": params} | price
        result = judgemeter.run(own, tmp_path / "run", items=items(3))
    assert result.cost == pytest.approx(
        (10 * server.ledger.input_tokens + 25 * server.ledger.output_tokens) / 1e6
    )


def test_a_judges_totals_include_superseded_replies_and_billed_failures(tmp_path):
    def script(request):
        reply = json.loads(right_answer(request))
        reply["choices"][0]["finish_reason"] = "error" if request.attempt == 1 else "stop"
        return response(json.dumps(reply).encode())

    with scripted(script) as server:
        for prompt in ("Grade {{ text }}", "Grade {{ text }}", "Mark {{ text }}", "Mark {{ text }}"):
            own = spec(server.base_url, provider={"retries": 0}, rubric={"prompt": prompt})
            result = judgemeter.run(own, tmp_path / "run", items=items(3))
    assert len(server.requests) == 12
    assert (result.judges["a"].input_tokens, result.judges["a"].output_tokens) == (1200, 120)
    assert result.cost == pytest.approx(12 * 120e-6) == result.judges["a"].cost
