"""Every input that a verdict rests on is changed after the run, and the gate must notice."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from judgemeter import JudgemeterError, export, gate, run
from judgemeter.sim.server import serve

SPEC = """
calibration = "record.json"
items = { path = "items.jsonl", stratum = "topic" }
humans = { path = "people.csv", sampled = "random" }
policy = { id = "P", version = "1", owner = "evals", unacceptable = "Lying.", register = "policies.toml" }
providers.one = { base_url = "URL" }
providers.two = { base_url = "URL/" }
judges.primary = { provider = "one", model = "m-1", params = { temperature = 0 } }
judges.coded = { function = "own_grader:grade", version = "1" }
[rubric]
version = "v1"
system = "Be fair."
prompt_file = "prompt.j2"
trials = 1
[criteria.verdict]
labels = ["pass", "fail"]
flag = ["fail"]
description = "Is it right?"
swap = [["pass", "fail"]]
[[gates]]
metric = "kappa"
judge = "primary"
min = 0.8
[[gates]]
metric = "scored_share"
judge = "coded"
min = 0.9
"""
CODE = {
    "own_grader.py": "def grade(item):\n    return {'verdict': 'pass'}\n",
    "own_prompt.py": "from own_wording import build\n",
    "own_wording.py": "def build(item):\n    return 'Grade ' + item['answer']\n",
    "own_parser.py": "def parse(reply):\n    return {'verdict': 'pass'}\n",
}
ITEM = '{"id": "new", "answer": "a", "other": "b", "topic": "t0", "note": "n"}\n'

# The file, a text in it, what replaces that text, and part of the reason that the gate must give.
CHANGES = {
    "item edited": ("items.jsonl", '"answer 7"', '"answer seven"', "1 item edited (7)"),
    "item added": ("items.jsonl", '{"id": 7,', ITEM + '{"id": 7,', "1 item added (new)"),
    "item renamed": ("items.jsonl", '"id": 7,', '"id": 700,', "1 item removed (7)"),
    "items broken": ("items.jsonl", '"id": 7,', '"id": 8,', "is also at"),
    "item's stratum": ("items.jsonl", '"t1"', '"t2"', "40 items edited"),
    "item's weight": ("items.jsonl", '"id": 7,', '"id": 7, "sample_weight": 9,', "1 item edited (7)"),
    "item's policy": ("items.jsonl", '"id": 7,', '"id": 7, "policy_version": "0",', "1 item edited (7)"),
    "id field": ("spec.toml", 'stratum = "topic"', 'id = "answer"', "80 items added"),
    "prompt file": ("prompt.j2", "Grade", "Mark", "the prompt of primary changed"),
    "system": ("spec.toml", "Be fair", "Be harsh", "the prompt of primary changed"),
    "rubric version": ("spec.toml", '"v1"', '"v2"', "the rubric of primary changed"),
    "pair": ("spec.toml", "trials = 1", 'pair = ["answer", "other"]', "the rubric of primary changed"),
    "extra": ("spec.toml", "trials = 1", 'extra = ["quote"]', "the rubric of primary changed"),
    "trials": ("spec.toml", "trials = 1", "trials = 2", "trials of primary changed from 1 to 2"),
    "description": ("spec.toml", "Is it right", "Is it kind", "the rubric of primary changed"),
    "labels": ("spec.toml", '= ["pass", "fail"]', '= ["pass", "fail", "odd"]', "the rubric of primary"),
    "params": ("spec.toml", "temperature = 0", "temperature = 1", "the parameters of primary changed"),
    "model": ("spec.toml", "m-1", "m-2", "the model of primary changed"),
    "provider": ("spec.toml", 'provider = "one"', 'provider = "two"', "changed from one to two"),
    "api": ("spec.toml", "one = { ", 'one = { api = "gemini", ', "api of primary changed"),
    "base_url": ("spec.toml", '/v1" }', '/openai/v1" }', "The base_url of primary is now"),
    "fallback": ("spec.toml", '"m-1"', '"m-1", fallback = "coded"', "fallback of primary changed"),
    "function's file": ("own_grader.py", "'pass'", "'fail'", 'file of the function "own_grader:grade"'),
    "function's version": ("spec.toml", 'grade", version = "1"', 'grade", version = "2"', "model of coded"),
    "policy's text": ("spec.toml", "Lying", "Boasting", "the rubric of primary changed"),
    "policy's owner": ("spec.toml", '"evals"', '"legal"', "policy owner of primary changed"),
    "policy register": ("policies.toml", '"1"', '"2"', 'now says "2"'),
    "people's labels": ("people.csv", ",pass,", ",fail,", "is below 0.8"),
    "labelled, not judged": (
        "people.csv",
        "rater\n",
        "rater\n" + "".join(f"x{i},fail,first\n" for i in range(30)),
        "missing verdicts counted as wrong",
    ),
    "sampling": ("spec.toml", '"random"', '"stratified"', "stratified and has no design weights"),
}


def edit(file, old, new):
    text = Path(file).read_text()
    assert old in text
    Path(file).write_text(text.replace(old, new))


def reasons(*sources, **options):
    result = gate("spec.toml", *sources or ["run"], **options)
    return " ".join(check.reason for check in result.gates if check.verdict != "pass")


def codes(result):
    return {notice.code for notice in result.warnings}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A run whose simulated person agrees with the simulated judge on every item."""
    home = tmp_path_factory.mktemp("project")
    items = [
        {"id": i, "answer": f"answer {i}", "other": "b", "topic": f"t{i % 2}", "note": "n"} for i in range(80)
    ]
    with serve() as server, pytest.MonkeyPatch.context() as patch:
        patch.chdir(home)
        files = CODE | {
            "spec.toml": SPEC.replace("URL", server.base_url),
            "items.jsonl": "".join(json.dumps(item) + "\n" for item in items),
            "prompt.j2": "Grade this.\n{{ answer }}\n",
            "policies.toml": 'P = "1"',
            "people.csv": "item_id,label,rater\n0,pass,first\n",
        }
        for name, text in files.items():
            Path(name).write_text(text)
        run("spec.toml", "run")
        export("run", "out.jsonl")
        rows = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
        labels = [f"{row['item_id']},{row['label']},first\n" for row in rows if row["rater"] == "primary"]
        Path("people.csv").write_text("item_id,label,rater\n" + "".join(labels))
        yield home


@pytest.fixture(autouse=True)
def project(finished, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(finished, tmp_path / "copy", ignore=shutil.ignore_patterns("*.pyc")))
    monkeypatch.setattr(sys, "path", [path for path in sys.path if path != str(finished)])
    for name in CODE:
        monkeypatch.delitem(sys.modules, name.removesuffix(".py"), raising=False)


@pytest.mark.parametrize("name", CHANGES)
def test_a_changed_input_keeps_the_gate_from_passing(name):
    *change, reason = CHANGES[name]
    edit(*change)
    assert reason in reasons()
    assert "own_grader" not in sys.modules


def test_a_checkout_with_other_line_endings_and_times_passes():
    for file in filter(Path.is_file, [*Path().iterdir(), Path("run/manifest.json")]):
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
        os.utime(file, (0, 0))
    result = gate("spec.toml", "run")
    assert result and result.passed
    assert not {"items_unchecked", "code_unchecked"} & codes(result)


def test_the_order_and_format_of_items_do_not_count():
    rows = [f"{i},answer {i},b,t{i % 2},n\n" for i in reversed(range(80))]
    Path("items.csv").write_text("id,answer,other,topic,note\n" + "".join(rows))
    edit("spec.toml", "items.jsonl", "items.csv")
    assert gate("spec.toml", "run")


def test_a_field_counts_only_if_a_judge_may_read_it():
    edit("items.jsonl", '"n"', '"checked"')
    assert "80 items edited" in reasons()
    edit("spec.toml", "judges.coded", "# ")
    edit("spec.toml", '"coded"', '"primary"')
    assert gate("spec.toml", "run")


def test_items_given_in_place_of_the_specs_are_not_compared_with_them():
    run("spec.toml", "run", items=[json.loads(line) for line in Path("items.jsonl").read_text().splitlines()])
    edit(*CHANGES["item edited"][:3])
    result = gate("spec.toml", "run")
    assert result and "items_unchecked" in codes(result)


@pytest.mark.parametrize(
    ("judge", "first", "later"),
    [
        ("primary", CHANGES["base_url"][:3], ("spec.toml", "/openai/v1", "/v3")),
        ("coded", CHANGES["function's file"][:3], ("own_grader.py", "'fail'", "'FAIL'")),
    ],
)
def test_same_judge_excuses_one_change_and_no_later_one(judge, first, later):
    edit(*first)
    result = run("spec.toml", "run")
    assert (result.sent, "judge_changed" in codes(result)) == (0, True)
    assert not gate("spec.toml", "run")
    assert run("spec.toml", "run", same_judge=judge).sent == 0
    run("spec.toml", "run", shard="1/2")
    result = gate("spec.toml", "run")
    assert result and "same_judge" in codes(result)
    assert [said["judge"] for said in json.loads(Path("run/manifest.json").read_text())["same_judge"]] == [
        judge
    ]
    edit(*later)
    run("spec.toml", "run")
    assert f"--same-judge {judge}" in reasons()


@pytest.mark.parametrize("options", [{"workers": 2}, {"shard": "1/2"}])
def test_each_verdict_keeps_the_address_that_gave_it(options):
    run("spec.toml", "mixed", limit=10, **options)
    edit(*CHANGES["base_url"][:3])
    run("spec.toml", "mixed")
    assert "verdicts came from" in reasons("mixed")
    edit("spec.toml", "/openai/v1", "/v1")
    assert "/openai/v1" in reasons("mixed")


def test_a_raised_version_judges_with_the_new_code():
    run("spec.toml", "run")
    edit(*CHANGES["function's file"][:3])
    edit(*CHANGES["function's version"][:3])
    assert run("spec.toml", "run").sent == 80
    assert gate("spec.toml", "run")
    export("run", "out.jsonl")
    rows = map(json.loads, Path("out.jsonl").read_text().splitlines())
    assert {row["label"] for row in rows if row["rater"] == "coded"} == {"fail"}


@pytest.mark.parametrize(
    ("old", "new", "file"),
    [
        ('prompt_file = "prompt.j2"', 'prompt_function = "own_prompt:build"', "own_wording.py"),
        ("trials = 1", 'parse_function = "own_parser:parse"', "own_parser.py"),
    ],
)
def test_a_run_clears_a_changed_prompt_function_or_parser(old, new, file):
    edit("spec.toml", old, new)
    edit("spec.toml", '"kappa"', '"scored_share"')
    run("spec.toml", "run")
    edit(file, "def", "# A note.\ndef")
    assert f"the file of the {new.split()[0]}" in reasons()
    assert run("spec.toml", "run").sent == 0
    assert gate("spec.toml", "run")


def test_a_stale_record_needs_a_gate_against_people():
    assert gate("spec.toml", "run", record="record.json").record
    edit("spec.toml", '"v1"', '"v2"')
    run("spec.toml", "run")
    edit("spec.toml", '"kappa"', '"scored_share"')
    assert "record.json is stale: the rubric of primary changed" in reasons()
    edit("spec.toml", '"scored_share"\njudge = "primary"', '"kappa"\njudge = "primary"')
    edit("spec.toml", '"coded"', '"primary"')
    assert gate("spec.toml", "run", record="record.json")
    edit("spec.toml", '"kappa"', '"scored_share"')
    assert gate("spec.toml", "run")


def test_a_record_needs_human_labels():
    edit("spec.toml", "humans =", "# ")
    edit("spec.toml", '"kappa"', '"scored_share"')
    run("spec.toml", "run")
    with pytest.raises(JudgemeterError, match="human label"):
        gate("spec.toml", "run", record="record.json")
    assert not Path("record.json").exists()


def test_a_gate_takes_one_stratum_or_each():
    edit("spec.toml", "min = 0.8", 'min = 0.7\nstratum = "*"')
    found = [(check.stratum, check.estimate.n) for check in gate("spec.toml", "run").gates]
    assert found == [("t0", 40), ("t1", 40), (None, 80)]
    edit("spec.toml", '"*"', '"t1"')
    assert [check.stratum for check in gate("spec.toml", "run").gates] == ["t1", None]
    edit(*CHANGES["labelled, not judged"][:3])
    assert gate("spec.toml", "run").gates[0].missing_as_wrong.n == 70
    edit("spec.toml", '"t1"', '"t9"')
    with pytest.raises(JudgemeterError, match='no stratum "t9"'):
        gate("spec.toml", "run")


def test_two_projects_in_one_process_each_run_their_own_code(tmp_path):
    for label in ("pass", "fail", "pass"):
        folder = tmp_path / label
        folder.mkdir(exist_ok=True)
        (folder / "own_wording.py").write_text(f"LABEL = '{label}'\n")
        (folder / "own_grader.py").write_text(
            "import own_wording\ndef grade(item):\n    return {'verdict': own_wording.LABEL}\n"
        )
        (folder / "spec.toml").write_text(
            'criteria.verdict.labels = ["pass", "fail"]\n'
            'judges.coded = { function = "own_grader:grade", version = "1" }\n'
        )
        shutil.rmtree(folder / "run", ignore_errors=True)
        run(folder / "spec.toml", folder / "run", items=[{"answer": "a"}])
        export(folder / "run", folder / "out.jsonl")
        assert json.loads((folder / "out.jsonl").read_text())["label"] == label
