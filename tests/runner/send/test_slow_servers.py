"""Servers with few slots, and limits that belong to one model, over real sockets and with no settings."""

import socket
import time

import anyio
import httpx
import pytest

import judgemeter
from judgemeter.providers.headers import stated_limit
from judgemeter.runner.http.transport import DirectTransport
from judgemeter.runner.limits.gate import Gate
from judgemeter.sim.config import SimConfig, SimJudge
from judgemeter.sim.server import serve
from judgemeter.spec.judges import Provider
from tests.runner.rig import answers, assert_all_right, exported, items, scripted, spec


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("queue", [True, False])
def test_two_slots_give_every_verdict_once(tmp_path, queue, workers):
    # The first 64 calls queue for 4.8 s, which is past the timeout.
    with serve(SimConfig(latency=0.15 if queue else 0.03, slots=2, queue=queue)) as server:
        own = spec(server.base_url, provider={"timeout": 3})
        judgemeter.run(own, tmp_path / "run", items=items(70), workers=workers)
    assert_all_right(tmp_path / "run", 70)
    assert server.ledger.times_answered == {1: 70}
    assert server.ledger.busy <= 100 * workers


def test_bench_does_not_take_a_queue_for_throughput():
    with serve(SimConfig(latency=0.05, slots=2)) as server:
        result = judgemeter.bench(spec(server.base_url), items=items(400), sample=40)
    assert result.judges["a"].dataset_seconds >= 400 * 0.05 / 2


@pytest.mark.parametrize("stated", [{}, {"concurrency": 4}])
def test_one_model_s_limit_does_not_slow_another(tmp_path, stated):
    with serve(SimConfig(judges={"model-a": SimJudge(rpm=600)})) as server:
        own = spec(server.base_url, "ab", {"preset": "openai", **stated})
        judgemeter.run(own, tmp_path / "run", items=items(30))
    assert_all_right(tmp_path / "run", 30, "ab")
    assert server.ledger.accepted_per_second[0] > 30


@pytest.mark.parametrize("api", ["openai", "gemini"])
def test_one_model_s_daily_quota_does_not_stop_another(tmp_path, api):
    with serve(SimConfig(judges={"model-a": SimJudge(daily_quota=5)})) as server:
        result = judgemeter.run(spec(server.base_url, "ab", {"api": api}), tmp_path / "run", items=items(200))
    assert [stop.judge for stop in result.stops] == ["a"]
    raters = [row["rater"] for row in exported(tmp_path / "run") if row["label"]]
    assert (raters.count("a"), raters.count("b")) == (5, 200)


def test_plan_counts_models_with_limits_of_their_own_side_by_side():
    shared, apart = (
        judgemeter.plan(spec("http://127.0.0.1:1/v1", "ab", provider), items=items(640)).seconds
        for provider in ({}, {"preset": "openai"})
    )
    assert shared == 2 * apart


@pytest.mark.parametrize(("seconds", "rpm"), [("60", 100), ("10", 600), ("86400", None), ("", 100)])
def test_azure_s_renewal_period_is_the_limit_s_window(seconds, rpm):
    headers = {"x-ratelimit-limit-requests": "100", "x-ratelimit-renewalperiod-requests": seconds}
    assert stated_limit(headers, ("x-ratelimit-limit-requests",)) == rpm


@pytest.mark.parametrize(("stated", "allowed"), [({}, 2000), ({"timeout": 600}, 600)])
def test_only_the_default_deadline_grows_with_slow_replies(stated, allowed):
    async def main():
        gate = Gate(Provider(base_url="http://127.0.0.1/v1", **stated), 64, 64)
        gate.hear(500)
        _, scope = gate.begin(time.monotonic(), after_timeout=False)
        return scope.deadline - anyio.current_time()

    assert anyio.run(main) == pytest.approx(allowed, abs=1)


@pytest.mark.skipif(not hasattr(socket, "TCP_KEEPIDLE"), reason="the option has another name here")
def test_a_silent_connection_is_probed_within_a_minute():
    async def main(url):
        connection = await DirectTransport(httpx.URL(url))._connect()
        opened = connection._socket.get_extra_info("socket")
        names = (socket.TCP_KEEPIDLE, socket.TCP_KEEPINTVL, socket.TCP_KEEPCNT)
        idle, between, count = (opened.getsockopt(socket.IPPROTO_TCP, name) for name in names)
        connection.close()
        return idle + between * count

    with scripted(answers) as server:
        assert anyio.run(main, server.base_url) <= 60
