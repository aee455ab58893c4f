import time

import pytest

import judgemeter
from judgemeter.sim.config import SimConfig
from judgemeter.sim.server import serve
from tests.runner.rig import answers, completion, items, on_disk, response, scripted, spec, start


def test_a_judge_without_verdicts_stops_alone_stays_stopped_and_can_be_told_to_go_on(tmp_path):
    with serve() as sim:
        own = spec(sim.base_url, judges=("a", "b"), provider={"concurrency": 8})
        own["judges"]["a"]["params"] = {"max_tokens": 2}
        first, again = (judgemeter.run(own, tmp_path / "run", items=items(200)) for _ in range(2))
        assert first.judges["a"].sent <= 40 and first.judges["b"].outcomes == {"ok": 200}
        assert again.sent == 0 and again.stops == first.stops
        (stop,) = first.stops
        assert (stop.reason, stop.judge) == ("no_verdicts", "a") and "output cap" in stop.message
        forced = judgemeter.run(own, tmp_path / "run", items=items(200), keep_going=True)
        assert forced.complete and not forced.stops and sim.ledger.requests == 400


def test_the_command_exits_with_4_and_workers_stop_too(tmp_path):
    with serve(SimConfig(unparseable_share=1)) as sim:
        file = on_disk(tmp_path, spec(sim.base_url, provider={"concurrency": 8}), items(2000))
        run = start("run", file, "--out", tmp_path / "run", "--workers", 2)
        assert "--keep-going" in run.communicate(timeout=90)[1]
        assert run.returncode == 4 and sim.ledger.requests <= 80


def test_a_slow_first_verdict_keeps_the_judge_going(tmp_path):
    def only_the_first_is_good(request):
        if request.number:
            return response(completion("No idea."))
        time.sleep(0.5)
        return answers(request)

    with scripted(only_the_first_is_good) as server:
        own = spec(server.base_url, provider={"concurrency": 4})
        result = judgemeter.run(own, tmp_path / "run", items=items(90))
    assert result.complete and not result.stops and len(server.requests) == 90


@pytest.mark.parametrize("shares", [{"refused_share": 1}, {"truncated_share": 0.7}])
def test_refusals_and_a_share_of_bad_replies_stop_nothing(shares, tmp_path):
    with serve(SimConfig(**shares)) as sim:
        result = judgemeter.run(spec(sim.base_url), tmp_path / "run", items=items(150))
    assert result.complete and not result.stops


def test_no_further_batch_follows_one_without_a_verdict(tmp_path):
    with serve() as sim:
        own = spec(sim.base_url)
        own["judges"]["a"]["params"] = {"max_tokens": 2}
        result = judgemeter.run(own, tmp_path / "run", items=items(600), batch=True, max_cost=0.025)
    assert sim.ledger.batches == 1 and 32 <= result.sent < 600
    assert [stop.reason for stop in result.stops] == ["no_verdicts"]
