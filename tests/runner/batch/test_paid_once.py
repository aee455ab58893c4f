import threading

import httpx
import pytest

import judgemeter
from judgemeter.providers.wire import Fault
from judgemeter.render.run import problem_blocks
from judgemeter.runner.batch import unconfirmed
from judgemeter.runner.batch.client import BatchClient, BatchError
from judgemeter.runner.schedule.schedule import Schedule
from judgemeter.sim.config import SimConfig
from judgemeter.sim.server import serve
from tests.runner.rig import assert_all_right, items, spec, wait_until

both_apis = pytest.mark.parametrize("api", ["openai", "anthropic"])


@pytest.fixture
def out(tmp_path, monkeypatch):
    monkeypatch.setattr(unconfirmed, "_LISTING_LAG", 0)
    return tmp_path / "run"


def billed(ledger):
    return (ledger.input_tokens + 2 * ledger.output_tokens) / 2e6


@both_apis
def test_creation_may_take_longer_than_the_timeout(api, out):
    with serve(SimConfig(batch_create_delay=1)) as server:
        own = spec(server.base_url, provider={"api": api, "timeout": 0.4})
        assert judgemeter.run(own, out, items=items(10), batch=True).complete
    assert (server.ledger.batches, server.ledger.times_answered) == (1, {1: 10})


@both_apis
def test_a_batch_that_appears_after_the_connection_broke_is_waited_for(api, out, monkeypatch):
    monkeypatch.setattr("judgemeter.runner.batch.client.CREATION_SECONDS", 0)
    with serve(SimConfig(batch_create_delay=1.2)) as server:
        own = spec(server.base_url, provider={"api": api, "timeout": 0.4})
        assert judgemeter.run(own, out, items=items(10), batch=True).complete
    assert (server.ledger.batches, server.ledger.times_answered) == (1, {1: 10})


def test_a_shard_does_not_pay_for_a_batch_that_another_collects_while_it_starts(out, monkeypatch):
    with serve(SimConfig(batch_expired_share=0.2)) as server:
        own = spec(server.base_url)
        judgemeter.run(own, out, items=items(60), batch=True, wait=False)
        server.reconfigure(SimConfig())
        refresh = Schedule.refresh

        def overtaken(schedule):
            refresh(schedule)
            monkeypatch.setattr(Schedule, "refresh", refresh)
            options = {"items": items(60), "batch": True, "shard": "1/2"}
            first = threading.Thread(target=judgemeter.run, args=(own, out), kwargs=options)
            first.start()
            first.join()

        monkeypatch.setattr(Schedule, "refresh", overtaken)
        judgemeter.run(own, out, items=items(60), batch=True, shard="2/2")
        assert judgemeter.run(own, out, items=items(60), batch=True).complete
    assert server.ledger.times_answered == {1: 60}


@both_apis
@pytest.mark.parametrize("provider", ["p", "renamed"])
def test_a_renamed_judge_takes_over_its_open_batch(api, provider, out):
    with serve() as server:
        own = spec(server.base_url, provider={"api": api})
        judgemeter.run(own, out, items=items(10), batch=True, wait=False)
        own["providers"] = {provider: own["providers"]["p"]}
        own["judges"] = {"b": own["judges"]["a"] | {"provider": provider}}
        result = judgemeter.run(own, out, items=items(12), batch=True)
    assert (result.stops, server.ledger.times_answered) == ([], {1: 12})
    assert result.cost == pytest.approx(billed(server.ledger))
    assert_all_right(out, 12, "b")


@both_apis
@pytest.mark.parametrize("way_on", [{"batch": True, "resubmit": True}, {}])
def test_a_cancelled_batch_is_collected_and_not_submitted_again_unasked(api, way_on, out):
    route = "/batches/batch_1" if api == "openai" else "/messages/batches/msgbatch_1"
    with serve(SimConfig(batch_delay=600)) as server:
        own = spec(server.base_url, provider={"api": api})
        judgemeter.run(own, out, items=items(10), batch=True, wait=False)
        httpx.post(f"{server.base_url}{route}/cancel", trust_env=False).raise_for_status()
        server.reconfigure(SimConfig())
        for _ in range(2):
            result = judgemeter.run(own, out, items=items(10), batch=True)
            assert (result.remaining, server.ledger.batches) == (5, 1)
            assert "was cancelled" in result.stops[0].message
            assert list(problem_blocks(result))[-1].text.endswith("add --resubmit to the command.")
        result = judgemeter.run(own, out, items=items(10), **way_on)
    assert (result.complete, server.ledger.times_answered) == (True, {1: 10})


@pytest.mark.parametrize("wait", [True, False])
def test_a_job_above_the_limit_on_queued_tokens_goes_in_waves(wait, out):
    rows = [row | {"text": f"{row['text']} {'a9' * 400}"} for row in items(24)]
    with serve(SimConfig(batch_token_limit=8000, batch_delay=0.05, dense_data=True)) as server:
        own = spec(server.base_url, "ab")
        own["judges"]["b"]["model"] = "model-a"
        wait_until(lambda: judgemeter.run(own, out, items=rows, batch=True, wait=wait).complete or wait)
    assert server.ledger.times_answered == {2: 24}
    assert 5 <= server.ledger.batches <= 16


def test_a_call_above_the_whole_queue_limit_stops_with_the_providers_words(out):
    with serve(SimConfig(batch_token_limit=1)) as server:
        result = judgemeter.run(spec(server.base_url), out, items=items(3), batch=True)
    assert "Enqueued token limit" in result.stops[0].message
    assert server.ledger.answered == 0


def test_an_unconfirmed_batch_is_submitted_again_once_it_can_no_longer_appear(out, monkeypatch):
    async def killed(*_):
        raise RuntimeError("killed")

    with serve() as server:
        with monkeypatch.context() as patch:
            patch.setattr(BatchClient, "create", killed)
            with pytest.raises(RuntimeError, match="killed"):
                judgemeter.run(spec(server.base_url), out, items=items(5), batch=True)
        monkeypatch.setattr(unconfirmed, "CREATION_SECONDS", 0)
        assert judgemeter.run(spec(server.base_url), out, items=items(5), batch=True).complete


def test_a_download_that_is_taken_up_again_for_a_fallback_s_round_is_counted_once(tmp_path, monkeypatch):
    results, breaks = BatchClient.results, [True]

    async def breaking(self, state):
        everything = [result async for result in results(self, state)]
        for result in everything[: 10 if breaks else None]:
            yield result
        if breaks and breaks.pop():
            raise BatchError(Fault("retry", "the download broke"))

    monkeypatch.setattr(BatchClient, "results", breaking)
    with serve(SimConfig(refused_share=0.5)) as server:
        own = spec(server.base_url, "ab")
        own["judges"]["a"]["fallback"] = "b"
        result = judgemeter.run(own, tmp_path / "run", items=items(20), batch=True)
    assert result.complete
    assert sum(judge.input_tokens for judge in result.judges.values()) == server.ledger.input_tokens
