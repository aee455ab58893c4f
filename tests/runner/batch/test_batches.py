import random

import pytest

import judgemeter
from judgemeter.providers.batch.anthropic import AnthropicBatches
from judgemeter.providers.batch.openai import OpenAIBatches
from judgemeter.providers.wire import Fault
from judgemeter.runner.batch import unconfirmed
from judgemeter.runner.batch.client import BatchClient, BatchGoneError
from judgemeter.sim.config import SimConfig
from judgemeter.sim.server import serve
from judgemeter.store.batches import BatchBook
from tests.runner.rig import assert_all_right, items, on_disk, spec, start, wait_until

every_api = pytest.mark.parametrize("api", ["openai", "responses", "anthropic"])


@pytest.fixture
def out(tmp_path, monkeypatch):
    monkeypatch.setattr(unconfirmed, "_LISTING_LAG", 0)
    monkeypatch.setattr(unconfirmed, "_PATIENCE", 0)
    return tmp_path / "run"


@every_api
def test_batches_cost_half_and_expired_or_errored_calls_are_asked_again(api, out):
    with serve(SimConfig(batch_expired_share=0.04, batch_errored_share=0.04)) as server:
        result = judgemeter.run(spec(server.base_url, "ab", {"api": api}), out, items=items(60), batch=True)
    ledger = server.ledger
    assert (ledger.requests, ledger.times_answered) == (0, {1: 120})
    assert ledger.batched_calls > 120
    assert result.cost == pytest.approx((ledger.input_tokens + 2 * ledger.output_tokens) / 2e6)
    assert_all_right(out, 60, "ab")


@pytest.mark.parametrize("api", ["openai", "anthropic"])
@pytest.mark.parametrize(("limit", "size"), [("max_requests", 7), ("max_bytes", 4000)])
def test_batches_are_split_by_count_and_by_bytes(api, limit, size, out, monkeypatch):
    for kind in (OpenAIBatches, AnthropicBatches):
        monkeypatch.setattr(kind, limit, size)
    with serve(SimConfig(**{f"batch_{limit}": size + 20 * (limit == "max_bytes")})) as server:
        judgemeter.run(spec(server.base_url, provider={"api": api}), out, items=items(30), batch=True)
    assert server.ledger.batches >= 4
    assert_all_right(out, 30)


@every_api
def test_the_command_can_leave_and_a_plain_run_never_pays_for_what_a_batch_holds(api, out):
    with serve(SimConfig(batch_delay=1.5)) as server:
        own = spec(server.base_url, provider={"api": api})
        left = judgemeter.run(own, out, items=items(10), batch=True, wait=False)
        assert (left.complete, left.stops[0].reason) == (False, "batch")
        wait_until(lambda: judgemeter.run(own, out, items=items(12)).complete)
    assert (server.ledger.batches, server.ledger.requests, server.ledger.times_answered) == (1, 2, {1: 12})
    assert_all_right(out, 12)


def die_in(monkeypatch, owner, method, *, after):
    real = getattr(owner, method)

    async def dying(*args):
        if after:
            await real(*args)
        raise RuntimeError("killed")

    monkeypatch.setattr(owner, method, dying)


@every_api
def test_a_batch_whose_id_was_lost_is_found_again(api, out, monkeypatch):
    with serve() as server:
        own = spec(server.base_url, provider={"api": api})
        judgemeter.run(own, out.with_name("another"), items=items(10), batch=True)
        with monkeypatch.context() as patch:
            die_in(patch, BatchClient, "create", after=True)
            with pytest.raises(RuntimeError, match="killed"):
                judgemeter.run(own, out, items=items(10), batch=True)
        assert judgemeter.run(own, out, items=items(10), batch=True).complete
    assert server.ledger.batches == 2
    assert_all_right(out, 10)


@pytest.mark.parametrize("api", ["openai", "anthropic"])
def test_a_batch_in_doubt_is_not_submitted_again_unasked(api, out, monkeypatch):
    with serve() as server:
        own = spec(server.base_url, provider={"api": api})
        with monkeypatch.context() as patch:
            die_in(patch, BatchClient, "create", after=False)
            with pytest.raises(RuntimeError, match="killed"):
                judgemeter.run(own, out, items=items(10), batch=True)
        result = judgemeter.run(own, out, items=items(10), batch=True)
        assert ["--resubmit" in stop.message for stop in result.stops] == [True]
        assert server.ledger.batches == 0
        assert judgemeter.run(own, out, items=items(10), batch=True, resubmit=True).complete
    assert server.ledger.times_answered == {1: 10}


def test_results_that_were_stored_before_a_kill_are_not_counted_twice(out, monkeypatch):
    def dying(*_):
        raise RuntimeError("killed")

    with serve() as server:
        with monkeypatch.context() as patch:
            patch.setattr(BatchBook, "remove", dying)
            with pytest.raises(RuntimeError, match="killed"):
                judgemeter.run(spec(server.base_url), out, items=items(10), batch=True)
        result = judgemeter.run(spec(server.base_url), out, items=items(10), batch=True)
    assert result.cost == pytest.approx((server.ledger.input_tokens + 2 * server.ledger.output_tokens) / 2e6)
    assert not list((out / "batches").iterdir())


def test_the_budget_bounds_what_is_submitted(out):
    with serve() as server:
        own = spec(server.base_url)
        own["judges"]["a"]["params"] = {"max_tokens": 100}
        result = judgemeter.run(own, out, items=items(300), batch=True, max_cost=0.002)
    assert result.stops[0].reason == "budget"
    assert 0.0015 < result.cost <= 0.002


@pytest.mark.parametrize("api", ["openai", "anthropic"])
def test_a_batch_run_killed_at_random_points_pays_once(api, tmp_path, out):
    chance = random.Random(4)
    with serve(SimConfig(batch_delay=0.3, batch_expired_share=0.05)) as server:
        own = on_disk(tmp_path, spec(server.base_url, "ab", {"api": api}), items(100))
        for _ in range(2):
            batches = server.ledger.batches
            with start("run", own, "--out", out, "--batch", "--no-report") as child:
                wait_until(
                    lambda n=batches, child=child: server.ledger.batches > n or child.poll() is not None
                )
                wait_until(lambda: chance.random() < 0.03)
                child.kill()
        assert judgemeter.run(own, out, batch=True, resubmit=True).complete
    assert server.ledger.times_answered == {1: 200}
    assert_all_right(out, 100, "ab")


async def no_lines(*_):
    return
    yield


async def expired_file(*_):
    raise BatchGoneError(Fault("stop", "HTTP 404: No such file"))
    yield


@pytest.mark.parametrize("download", [no_lines, expired_file])
def test_results_that_are_missing_are_not_paid_for_again_unasked(download, out, monkeypatch):
    with serve() as server, monkeypatch.context() as patch:
        patch.setattr(BatchClient, "_lines", download)
        result = judgemeter.run(spec(server.base_url), out, items=items(10), batch=True)
        assert "--resubmit" in result.stops[0].message
        assert (server.ledger.answered, result.remaining) == (10, 10)
        assert judgemeter.run(spec(server.base_url), out, items=items(10), resubmit=True).complete
    assert server.ledger.times_answered == {2: 10}
