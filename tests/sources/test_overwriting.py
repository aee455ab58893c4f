"""No command writes over one of its inputs, or over a run's."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from judgemeter import JudgemeterError, bench, compare, export, gate, init, label, report, run, sample

SPEC = """
calibration = "record.json"
items = { path = "items.csv" }
rubric = { prompt_file = "prompt.html" }
humans = { path = "people.csv" }
criteria.verdict = { labels = ["pass", "fail"] }
judges.primary = { function = "kept_grader:grade", version = "1" }
gates = [{ metric = "scored_share", min = 0.5 }]
"""
SPEC_FILE = "home/spec.toml"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delitem(sys.modules, "kept_grader", raising=False)
    rows = [f"{i},{'fail' if i % 2 else 'pass'}" for i in range(10)]
    files = {
        "spec.toml": SPEC,
        "prompt.html": "{{ truth }}",
        "items.csv": "\n".join(["item_id,truth", *rows]),
        "people.csv": "\n".join(["item_id,label,rater", *(f"{row},first" for row in rows)]),
        "kept_grader.py": "def grade(item):\n    return {'verdict': item['truth']}",
        "record.json": "{}",
    }
    Path("home").mkdir()
    for name, text in files.items():
        Path("home", name).write_text(text)
    Path("link").symlink_to("home")
    Path("link.csv").symlink_to("home/people.csv")
    run(SPEC_FILE, "run")


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file() and path.suffix != ".pyc"}


COMMANDS = {
    "export over labels": lambda: export("run", "home/people.csv"),
    "export over items": lambda: export("run", "run/../home/items.csv"),
    "export through a linked folder": lambda: export("run", "link/items.csv"),
    "export through a linked file": lambda: export("run", "link.csv"),
    "export of items": lambda: export("run", "home/items.csv", disputed=True),
    "export among replies": lambda: export("run", "run/replies/a.parquet"),
    "report": lambda: report("run", html="home/prompt.html"),
    "compare": lambda: compare("run", "run", html="home/prompt.html"),
    "bench": lambda: bench(SPEC_FILE, html="home/prompt.html"),
    "junit over the manifest": lambda: gate(SPEC_FILE, "run", junit="run/manifest.json"),
    "junit over code": lambda: gate(SPEC_FILE, "run", junit="home/kept_grader.py"),
    "markdown over the record": lambda: gate(SPEC_FILE, "run", markdown="link/record.json"),
    "two outputs": lambda: gate(SPEC_FILE, "run", markdown="a.md", junit="./a.md"),
    "record over labels": lambda: gate(SPEC_FILE, "run", record="link.csv"),
    "sample over items": lambda: sample(SPEC_FILE, out="home/items.csv", size=4),
    "sample among replies": lambda: sample(SPEC_FILE, out="run/replies/a.parquet", size=4),
    "page": lambda: label(SPEC_FILE, rater="prompt", out="home"),
    "sheet": lambda: label(SPEC_FILE, rater="people", out="home", sheet=True, show="truth"),
    "init": lambda: init("link", items=[{"answer": "Twelve times twelve is 144, as the table shows."}]),
}


@pytest.mark.parametrize("name", COMMANDS)
def test_an_input_is_never_replaced(name):
    before = contents()
    with pytest.raises(JudgemeterError, match=r"overwritten|run's own files|replace|may hold labels"):
        COMMANDS[name]()
    assert contents() == before


def test_a_moved_run_without_a_list_of_files_still_guards_its_labels():
    manifest = json.loads(Path("run/manifest.json").read_text())
    del manifest["files"]
    Path("run/manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(JudgemeterError, match="overwritten"):
        export(shutil.move("run", "far/away"), "home/people.csv")


@pytest.mark.parametrize("name", ["home/labels.csv", "run/labels.csv", "people.csv"])
def test_an_earlier_export_is_replaced(name):
    assert export("run", name).rows == export("run", name).rows == 20
