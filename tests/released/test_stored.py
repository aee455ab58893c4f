"""Files that a release wrote still open, resume and pin."""

import csv
import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import judgemeter
from tests.released.figures import figures
from tests.released.golden import check, differences

CALLS = 360
# The replies that had reached the journal of fixtures/audit/killed.
SAVED = 146


def verdicts(run):
    judgemeter.export(run, "labels.jsonl")
    rows = map(json.loads, Path("labels.jsonl").read_text(encoding="utf-8").splitlines())
    return [(row["item_id"], row["rater"], row["outcome"], row["label"]) for row in rows]


def card(*sources, **options):
    report = judgemeter.report(*sources, resamples=100, **options)
    return " ".join(report.criteria["verdict"].cards["careful"].lines.values()), {
        w.code for w in report.warnings
    }


@pytest.mark.parametrize(
    ("folder", "run", "missing"),
    [
        ("audit", "run", 0),
        ("audit", "killed", CALLS - SAVED),
        ("exam", "run", 0),
        ("pairs", "run", 0),
        ("systems", "run", 0),
    ],
)
def test_a_run_resumes_and_pays_only_for_missing_calls(folder, run, missing, project, command, simulator):
    project(folder)
    before, whole = verdicts(run), verdicts("run")
    simulator.serve()
    requests = simulator.stats()["requests"]
    code, result = command(f"run spec.toml --out {run}")
    assert (code, result["complete"], result["sent"]) == (0, True, missing)
    assert simulator.stats()["requests"] - requests == missing
    assert "store_damaged" not in {warning["code"] for warning in result["warnings"]}
    after = verdicts(run)
    assert {row for row in before if row[2] == "ok"} <= set(after)
    assert after == whole


def test_a_killed_run_does_not_pass_a_gate(project, command):
    project("audit")
    assert command("gate spec.toml killed")[0] in (1, 3)


def test_the_record_pins_its_judge_until_the_prompt_changes(project, command, simulator):
    project("audit")
    day = json.loads(Path("calibration.json").read_bytes())["passed"]
    for options in ({}, {"spec": "spec.toml"}):
        text, warnings = card("run", **options)
        assert day in text
        assert "pinned" in text and "not pinned" not in text
        assert not {"record_stale", "record_unreadable"} & warnings
    simulator.serve()
    spec = Path("spec.toml")
    spec.write_text(spec.read_text(encoding="utf-8").replace("You check", "Check"), encoding="utf-8")
    command("run spec.toml --out edited --limit 5")
    assert "record_stale" in card("edited")[1]


def test_a_record_with_a_threshold_pins_until_that_changes(project):
    project("systems")
    assert "record_stale" not in card("run", spec="spec.toml")[1]
    assert "pinned to" in card("run")[0]
    spec = Path("spec.toml")
    spec.write_text(spec.read_text(encoding="utf-8").replace("= 0.5", "= 0.6"), encoding="utf-8")
    assert "record_stale" in card("run", spec="spec.toml")[1]


def test_the_same_seed_draws_the_same_clusters_and_held_out_part(project, command):
    project("systems")
    assert command("sample spec.toml -n 60 --cluster prompt --held-out 0.5 --seed 1 --out new.jsonl")[0] == 0
    assert Path("new.jsonl").read_bytes() == Path("sample.jsonl").read_bytes()


def test_a_passed_gate_writes_the_same_record(project, command):
    project("audit")
    assert command("gate spec.toml run --record again.json --junit gate.xml --markdown gate.md")[0] == 0
    record = json.loads(Path("again.json").read_bytes())
    assert record.pop("passed")
    check("record", figures(record, ["/gates/6/estimate/low", "/gates/6/estimate/high"]))
    assert "<testcase" in Path("gate.xml").read_text(encoding="utf-8")
    assert Path("gate.md").stat().st_size


def test_the_same_seed_draws_the_stored_sample(project, command):
    project("audit")
    design = json.loads(Path("sample.jsonl.design.json").read_bytes())
    line = "sample spec.toml --size 70 --by-label run --rater careful --share fail=40% --seed 3 --out"
    code, again = command(f"{line} sample.jsonl")
    assert code == 0
    assert not list(differences(figures(design), figures(again)))
    command(f"{line} new.jsonl")
    old, new = (
        list(map(json.loads, Path(f).read_bytes().splitlines())) for f in ("sample.jsonl", "new.jsonl")
    )
    assert not list(differences(old, new))


def test_a_sheet_has_the_order_and_keys_of_the_downloaded_page(project, command):
    project("audit")
    assert command("label spec.toml sample.jsonl --rater first --sheet")[0] == 0
    sheets = []
    for file in ("labels-first.csv", "labelling/first.csv"):
        with Path(file).open(encoding="utf-8-sig", newline="") as stream:
            sheets.append(list(csv.DictReader(stream)))
    page, sheet = ([(row["item_id"], row["sample_key"]) for row in rows] for rows in sheets)
    assert page == sheet
    check("label-sheet", sheets[1][0])


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_an_interrupted_run_exits_with_130(project, simulator):
    project("pairs")
    simulator.serve()
    spec = Path("spec.toml")
    spec.write_text(
        spec.read_text(encoding="utf-8").replace("concurrency = 4", "rpm = 300"), encoding="utf-8"
    )
    requests, deadline = simulator.stats()["requests"], time.monotonic() + 60
    with subprocess.Popen([sys.executable, "-m", "judgemeter", "run", "spec.toml", "--out", "new"]) as run:
        while (
            simulator.stats()["requests"] == requests and run.poll() is None and time.monotonic() < deadline
        ):
            time.sleep(0.02)
        run.send_signal(signal.SIGINT)
        assert run.wait() == 130
