"""Real processes, stopped at random points."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from collections import defaultdict
from importlib.util import find_spec
from itertools import product

import pytest

import judgemeter
from judgemeter.sim.config import SimConfig
from judgemeter.sim.server import serve
from tests.runner.rig import (
    answers,
    assert_all_right,
    exported,
    items,
    on_disk,
    scripted,
    spec,
    start,
    truth,
    wait_until,
)

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")


def slowly(request):
    time.sleep(0.03)
    request.answered = time.monotonic()
    return answers(request)


def test_after_kill_9_only_calls_in_flight_or_of_the_last_250_ms_are_paid_twice(tmp_path):
    chance, kills = random.Random(1), []
    with scripted(slowly) as server:
        command = (
            "run",
            on_disk(tmp_path, spec(server.base_url, "ab", {"concurrency": 8}), items(400)),
            "--out",
            tmp_path / "run",
        )
        for _ in range(4):
            goal = len(server.requests) + chance.randint(1, 170)
            with start(*command) as child:
                wait_until(lambda goal=goal: len(server.requests) >= goal)
                child.kill()
                kills.append(time.monotonic())
        assert judgemeter.run(command[1], tmp_path / "run").complete
    assert_all_right(tmp_path / "run", 400, "ab")
    by_call = defaultdict(list)
    for request in server.requests:
        by_call[request.number, request.body["model"]].append(request)
    for repeated in (request for requests in by_call.values() for request in requests[:-1]):
        assert any(repeated.answered > kill - 0.25 and repeated.time < kill + 0.25 for kill in kills)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_keeps_the_calls_in_flight_and_refuses_a_second_writer(stop, tmp_path):
    with serve(SimConfig(latency=0.3)) as server:
        own = on_disk(tmp_path, spec(server.base_url, provider={"concurrency": 10}), items(600))
        with start("run", own, "--out", tmp_path / "run") as child:
            wait_until(lambda: server.ledger.answered >= 15)
            with pytest.raises(judgemeter.JudgemeterError, match="already running"):
                judgemeter.run(own, tmp_path / "run")
            assert judgemeter.export(tmp_path / "run", tmp_path / "live.csv").rows == 600
            child.send_signal(stop)
            assert child.wait(60) == 130
            assert "Traceback" not in child.stderr.read()
        server.reconfigure(SimConfig())
        assert judgemeter.run(own, tmp_path / "run").sent > 0
    assert server.ledger.times_answered == {1: 600}


def test_a_disk_that_fills_stops_the_run_with_nothing_lost(tmp_path):
    import resource

    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    with serve(SimConfig(latency=0.02)) as server:
        own = on_disk(tmp_path, spec(server.base_url, provider={"concurrency": 16}), items(2000))
        with start("run", own, "--out", tmp_path / "run", preexec_fn=small_files) as child:
            assert child.wait(90) == 4
            assert "Every reply is saved" in child.stderr.read()
        assert 0 < judgemeter.run(own, tmp_path / "run").sent < 2000
    assert server.ledger.times_answered == {1: 2000}


def test_shards_share_a_directory_and_a_run_resumes_under_another_count(tmp_path):
    run = tmp_path / "run"
    with serve(SimConfig(latency=0.05)) as server:
        own = on_disk(tmp_path, spec(server.base_url, "ab", {"concurrency": 12}), items(150))
        children = [start("run", own, "--out", run, "--shard", f"{index}/3") for index in (1, 3)]
        assert [(child.communicate(timeout=90), child.returncode)[1] for child in children] == [0, 0]
        assert server.ledger.peak_in_flight <= 8
        warnings = {
            warning.code: warning.message for warning in judgemeter.export(run, tmp_path / "x.csv").warnings
        }
        assert warnings["shards_missing"].endswith(": 2/3.")
        judgemeter.run(own, run, shard="1/2")
        judgemeter.run(own, run)
    assert server.ledger.times_answered == {1: 300}
    assert_all_right(run, 150, "ab")


def children_of(parent, mark):
    listing = subprocess.run(
        ["ps", "-A", "-ww", "-o", "pid=,ppid=,args="], capture_output=True, text=True
    ).stdout
    rows = [line.split(None, 2) for line in listing.splitlines()]
    return [int(row[0]) for row in rows if int(row[1]) == parent and mark in row[2]]


@pytest.mark.skipif(not shutil.which("ps"), reason="finds the workers with ps")
def test_killed_workers_leave_the_same_report_as_a_plain_run(tmp_path):
    chance = random.Random(2)
    with serve(SimConfig(latency=0.1)) as server:
        own = on_disk(tmp_path, spec(server.base_url, "ab", {"concurrency": 16}), items(300))
        with start("run", own, "--out", tmp_path / "run", "--workers", 2, "--json") as child:
            for _ in range(2):
                goal = server.ledger.answered + chance.randint(20, 120)
                wait_until(lambda goal=goal: server.ledger.answered >= goal)
                os.kill(chance.choice(children_of(child.pid, "spawn_main")), signal.SIGKILL)
            assert json.loads(child.communicate(timeout=120)[0])["complete"]
        assert server.ledger.answered < 600 + 2 * 60
        server.reconfigure(SimConfig())
        judgemeter.run(own, tmp_path / "plain")
    assert_all_right(tmp_path / "run", 300, "ab")
    assert judgemeter.report(tmp_path / "run") == judgemeter.report(tmp_path / "plain")


@pytest.mark.skipif(not find_spec("ray"), reason="the ray extra is not installed")
def test_killed_ray_workers_leave_the_same_rows_as_one_process(tmp_path):
    isolated = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    if not shutil.which("unshare") or subprocess.run([*isolated, "true"], capture_output=True).returncode:
        pytest.skip("no network namespace can be made here")
    done = subprocess.run(
        [*isolated, sys.executable, "-m", "tests.runner.ray_scenario", tmp_path],
        env=os.environ | {"RAY_USAGE_STATS_ENABLED": "0"},
        capture_output=True,
        text=True,
        timeout=240,
    )
    assert done.returncode == 0, done.stderr
    on_ray, plain = ([row | {"latency": 0} for row in exported(tmp_path / run)] for run in ("run", "plain"))
    assert on_ray == plain
    found = {(row["rater"], row["item_id"], row["criterion"]): row for row in on_ray}
    for n, k in product(range(30), range(2)):
        entry = f"i{n}/{k + 1}"
        for rater in ("sure", "strict", "code", "jury"):
            assert found[rater, entry, "verdict"]["label"] == truth(n + k)
        assert found["sure", entry, "verdict"]["confidence"] > 0
        assert found["sure", entry, "quality"]["score"] == pytest.approx(n / 100)
    assert {row["detail"] for row in on_ray if row["rater"] == "ladder"} >= {
        "decided by small",
        "decided by large",
    }
