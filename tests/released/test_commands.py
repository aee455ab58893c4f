"""Each command's exit code and JSON, on the fixtures."""

import csv
import json
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import judgemeter
from tests.released.figures import figures
from tests.released.golden import check

WIDE = "--labels good,weak,wrong --flag wrong --human ann --human bo"
COLUMNS = " ".join(f"--column {name}={name}:quality" for name in ("ann", "bo", "model_a", "model_b"))
FEW = "--examples 1 --resamples 2000"
# Golden: the folder of fixtures, and the command.
OFFLINE = {
    "report-audit": ("audit", "report run --examples 1 --dawid-skene --alt-test"),
    "report-strata": ("audit", f"report run --stratum topic --rater careful --seed 7 {FEW}"),
    "report-killed": ("audit", f"report killed --rater harsh {FEW}"),
    "report-downloads": (
        "audit",
        f"report labels-first.csv labels-second.csv --labels pass,fail --flag fail {FEW}",
    ),
    "report-exam": ("exam", f"report run --alt-test {FEW}"),
    "report-averaged": (
        "exam",
        f"report run --average trials --rater grader --common --cluster school {FEW}",
    ),
    "report-pairs": ("pairs", f"report run {FEW}"),
    "report-orders": ("pairs", f"report run --average orders --interval percentile {FEW}"),
    "report-wide": ("files", f"report wide.csv {WIDE} {COLUMNS} --sample-weight weight --floor 0.5 {FEW}"),
    "report-ordered": (
        "files",
        f"report wide.csv {WIDE} {COLUMNS} --ordered --rater model_a --sampled random {FEW}",
    ),
    "report-quadratic": ("exam", f"report people.csv --interval bca {FEW}"),
    "compare-runs": (
        "exam",
        "compare run rerun --old-rater grader --new-rater grader --bins 1,3 --margin 0.5",
    ),
    "compare-judges": ("audit", "compare run run --old-rater careful --new-rater harsh --by topic"),
    "compare-file": (
        "files",
        f"compare wide.csv wide.csv --old-rater model_a --new-rater model_b {WIDE} {COLUMNS}",
    ),
    "gate-pass": ("audit", "gate spec.toml run"),
    "gate-fail": ("exam", "gate spec.toml rerun --baseline run"),
    "gate-undecided": ("pairs", "gate spec.toml run"),
    "plan-new": ("pairs", "plan spec.toml --limit 20 --latency 1 --output-tokens 50"),
    "plan-killed": ("audit", "plan spec.toml --out killed"),
    "sample-random": ("exam", "sample items.jsonl -n 8 --out new.csv"),
    "sample-bins": (
        "exam",
        "sample spec.toml -n 12 --by-label run --rater grader --bins 3 --proportional --out new.jsonl",
    ),
    "label-pages": ("audit", "label spec.toml sample.jsonl --rater third"),
    "rank": ("systems", "rank run --criterion verdict"),
    "choose": ("systems", "choose run --criterion verdict --cascade small,careful --max-error 0.3"),
    "report-scores": ("systems", f"report run --criterion quality --rater careful {FEW}"),
    "gate-systems": ("systems", "gate spec.toml run"),
    "init": ("pairs", "init new --items items.jsonl"),
}
# The intervals of quadratic kappa and of corrected rates (gate 6) are due to be corrected.
QUADRATIC = [f"*/{name}/{end}" for name in ("kappa", "ceiling", "ceiling_gap") for end in ("low", "high")]
LOOSE = {
    "report-ordered": QUADRATIC,
    "report-quadratic": QUADRATIC,
    "gate-pass": ["/gates/6/estimate/low", "/gates/6/estimate/high"],
}
TIMES = ("*seconds", "*_per_second", "*/latency_p*")


def frozen(name, code, document, loose=()):
    # Windows writes paths with backslashes.
    document = json.loads(json.dumps(document).replace("\\\\", "/"))
    check(name, {"exit code": code} | figures(document, loose))


@pytest.mark.parametrize("name", OFFLINE)
def test_a_command_prints_the_same_json(name, project, command):
    folder, line = OFFLINE[name]
    project(folder)
    frozen(name, *command(line), LOOSE.get(name, ()))


@pytest.mark.parametrize(
    ("name", "options", "loose"),
    [
        ("run", "run spec.toml --out new --limit 10", TIMES),
        ("run-budget", "run spec.toml --out new --max-cost 0", TIMES),
        ("run-batch", "run spec.toml --out new --limit 3 --batch", TIMES),
        ("bench", "bench spec.toml --sample 10 --concurrency 4", TIMES),
    ],
    ids=["run", "run-budget", "run-batch", "bench"],
)
def test_a_command_that_calls_prints_the_same_json(name, options, loose, project, command, simulator):
    project("pairs")
    simulator.serve()
    frozen(name, *command(options), loose)


def test_an_early_stop_keeps_its_names(project, command, simulator):
    """Its figures depend on timing."""
    project("audit")
    simulator.serve()
    code, document = command("run spec.toml --out new --until-width 0.5")
    frozen(
        "run-early-stop",
        code,
        {"early_stop": document["early_stop"]},
        ["*/items", "*_saved", "*/intervals/*"],
    )


def test_export_keeps_its_columns_and_rows(project, command):
    project("audit")
    found = {name: figures(command(f"export run labels.{name}")[1]) for name in ("parquet", "csv", "jsonl")}
    table = pq.read_table("labels.parquet")
    found["types"] = {field.name: str(field.type) for field in table.schema}
    found["first and last"] = [table.to_pylist()[row] for row in (0, -1)]
    lines = Path("labels.jsonl").read_text(encoding="utf-8").splitlines()
    found["first line"] = json.loads(lines[0])
    with Path("labels.csv").open(encoding="utf-8-sig", newline="") as stream:
        found["first row"] = next(csv.DictReader(stream))
    for options in ("--at-least 3", "--disputed --rater careful --rater harsh --criterion verdict"):
        _, document = command(f"export run {options.split()[0][2:]}.jsonl {options}")
        rows = list(map(json.loads, Path(document["file"]).read_text(encoding="utf-8").splitlines()))
        found[options] = figures(document) | {
            "ids": " ".join(row["item_id"] for row in rows),
            "first": rows[0],
        }
    check("export", found)


def test_export_takes_its_keywords_from_python(project):
    project("audit")
    source = {"spec": "spec.toml", "labels": ["pass", "fail"], "flag": "fail", "items": "items.jsonl"}
    chosen = judgemeter.export(
        "run", "new.jsonl", at_least=1, criterion="verdict", rater=["careful", "harsh"], **source
    )
    assert (chosen.holds, chosen.rows > 0) == ("items", True)


def test_python_returns_what_the_command_prints(project, command):
    project("exam")
    raters = {"old_rater": "grader", "new_rater": "standby"}
    for result, line in [
        (judgemeter.report("run", examples=1), "report run --examples 1"),
        (
            judgemeter.compare("run", "run", **raters),
            "compare run run --old-rater grader --new-rater standby",
        ),
        (judgemeter.gate("spec.toml", "rerun", baseline="run"), "gate spec.toml rerun --baseline run"),
        (judgemeter.plan("spec.toml"), "plan spec.toml"),
    ]:
        assert result.to_dict() == command(line)[1]


@pytest.mark.parametrize(
    "line",
    [
        "report absent.csv",
        "report run --no-such-option",
        "plan items.jsonl",
        "export run labels.txt",
        "gate spec.toml",
    ],
)
def test_a_mistake_exits_with_2(line, project, command):
    project("pairs")
    assert command(line) == (2, None)
