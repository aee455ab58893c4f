import json
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import judgemeter
from judgemeter.sim.config import SimConfig, SimJudge
from judgemeter.sim.server import serve
from tests.runner.rig import error, items, on_disk, scripted, spec, truth


def test_help_imports_neither_numba_nor_arrow():
    for args in (["--help"], ["run", "--help"]):
        done = subprocess.run(
            [sys.executable, "-X", "importtime", "-m", "judgemeter", *args], capture_output=True, text=True
        )
        imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
        assert "typer" in imported
        assert not imported & {"numba", "pyarrow", "numpy"}


def test_the_demo_says_that_it_is_simulated_and_runs_twice(cli, tmp_path):
    printed = cli("demo").stdout
    assert "simulated" in printed.splitlines()[0]
    # The simulation makes the careful judge the most accurate, and the new system the better one.
    for answer in ("careful agrees with people", "new is better than old", "Use careful"):
        assert answer in printed
    assert (tmp_path / "judgemeter-demo" / "report.html").is_file()
    found = json.loads(cli("demo", "--json").stdout)["criteria"]["verdict"]
    assert sorted(rater["kind"] for rater in found["raters"].values()) == ["human"] * 2 + ["llm"] * 3
    assert found["calibration"]["careful"]["kappa"]["low"] > found["calibration"]["lenient"]["kappa"]["high"]


def test_one_command_goes_from_a_spec_to_kappa(cli, tmp_path):
    (tmp_path / "people.csv").write_text(
        "item_id,p1,p2\n" + "".join(f"i{n},{truth(n)},{truth(n)}\n" for n in range(40))
    )
    with serve() as server:
        done = cli("run", on_disk(tmp_path, spec(server.base_url, humans={"path": "people.csv"}), items(60)))
    assert "1.00 [0." in done.stdout
    assert "a: done 60/60" in done.stderr
    cli("export", "runs/spec", "labels.jsonl")
    assert len((tmp_path / "labels.jsonl").read_text().splitlines()) == 60 + 80


def test_a_stopped_run_exits_4_with_the_provider_s_words_as_plain_text(cli, tmp_path):
    with scripted(lambda _: error(402, "Pay up \x1b[2J[bold]now")) as server:
        done = cli("run", on_disk(tmp_path, spec(server.base_url), items(3)), "--json", code=4)
    assert json.loads(done.stdout)["stops"][0]["reason"] == "provider"
    assert "[bold]now" in done.stderr
    assert "\x1b" not in done.stderr


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["run", "none.toml"], "none.toml"),
        (["run", "spec.toml", "--shard", "0/3"], "1/3"),
        (["run", "spec.toml", "--ray", "--batch"], "Leave out"),
        (["export", ".", "x.csv"], "not a run"),
    ],
)
def test_bad_usage_exits_2_with_one_message(args, words, cli, tmp_path):
    on_disk(tmp_path, spec("http://127.0.0.1:1/v1"), items(1))
    assert words in cli(*args, code=2).stderr


def test_a_plan_makes_no_call_and_names_the_limit_that_binds(cli, tmp_path):
    with scripted() as server:
        own = spec(server.base_url, "ab", {"rpm": 60, "tpm": 1e9}, gates=[{"metric": "recall", "min": 0.9}])
        file = on_disk(tmp_path, own, items(97))
        plan, half = judgemeter.plan(file), judgemeter.plan(file, batch=True)
        assert "Grade item 0 [truth fail]" in cli("plan", file).stdout
    assert not server.requests
    assert (plan.calls, plan.providers["p"].limit, plan.seconds) == (194, "rpm", pytest.approx(200))
    assert (
        plan.cost
        == pytest.approx((plan.input_tokens + 2 * plan.output_tokens) / 1e6)
        == pytest.approx(2 * half.cost)
    )
    (budget,) = plan.label_budgets
    assert (budget.wilson, budget.clopper_pearson, budget.for_power) == (
        [35, 53, 69, 84],
        [36, 54, 70, 85],
        254,
    )


def test_a_bench_sweeps_a_bounded_sample_and_marks_the_unbeaten_judges(cli, tmp_path):
    (tmp_path / "people.csv").write_text(
        "item_id,p1\n" + "".join(f"i{n},{truth(n)}\n" for n in range(100, 160))
    )
    judges = {"model-b": SimJudge(accuracy=0.75), "model-c": SimJudge(accuracy=0.75)}
    with serve(SimConfig(judges, latency=0.02)) as server:
        own = spec(server.base_url, "abc", humans={"path": "people.csv"})
        for name, dollars in zip("abc", (5, 1, 9), strict=True):
            own["judges"][name]["price"] = {"input": dollars, "output": dollars}
        file = on_disk(tmp_path, own, items(500))
        result = json.loads(cli("bench", file, "--sample", 60, "--concurrency", "2,8", "--json").stdout)
    assert (server.ledger.requests, server.ledger.peak_in_flight) == (3 * 2 * 60, 8)
    assert {name: judge["frontier"] for name, judge in result["judges"].items()} == {
        "a": True,
        "b": True,
        "c": False,
    }
    best = result["judges"]["a"]
    assert (best["kappa"]["verdict"]["value"], best["kappa"]["verdict"]["n"]) == (1, 60)
    assert 0.02 <= best["latency_p50"] <= best["latency_p95"] <= best["latency_p99"]
    tokens = (server.ledger.input_tokens + server.ledger.output_tokens) / 360
    assert best["cost_per_1000_items"] == pytest.approx(5 * tokens / 1000, rel=0.05)
    assert best["dataset_cost"] == pytest.approx(best["cost_per_1000_items"] / 2)


def test_items_may_hold_times_in_nanoseconds(cli, tmp_path):
    at = pa.array([1_000_001_001], pa.timestamp("ns"))
    pq.write_table(pa.table({"text": ["x"], "at": at}), tmp_path / "items.parquet")
    own = spec("http://127.0.0.1:1/v1", items={"path": "items.parquet"}, rubric={"prompt": "{{ at }}"})
    assert "1970-01-01 00:00:01.000001" in cli("plan", on_disk(tmp_path, own, [])).stdout
