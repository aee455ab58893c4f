"""`run` on a finished run skips its work only while nothing that it rests on has changed."""

import io
import json
import os

import pytest
import tomlkit
from rich.console import Console

import judgemeter
from judgemeter.api import closing_figures
from judgemeter.render.terminal import draw
from judgemeter.runner.calls.intake import Intake
from judgemeter.store import cache
from tests.runner import rig

COUNT = 4


class Project:
    def __init__(self, folder, server, reads):
        self.folder, self.out, self._reads = folder, folder / "run", reads
        self.spec = rig.spec(server.base_url, rubric={"prompt_file": "prompt.txt", "examples": "shown.jsonl"})
        self.spec["policy"] = {"id": "P", "version": "1", "owner": "me", "register": "register.toml"}
        self.spec["items"] = {"path": "items.jsonl"}
        rig.on_disk(folder, self.spec, [*rig.items(COUNT), {"item_id": "old", "policy_version": "0"}])
        (folder / "prompt.txt").write_text("Grade {{ text }}")
        (folder / "shown.jsonl").write_text(json.dumps(rig.items(2)[1] | {"verdict": "pass"}))
        (folder / "register.toml").write_text('P = "1"')

    def run(self, **options):
        """The result, and whether the items were read."""
        (self.folder / "spec.toml").write_text(tomlkit.dumps(self.spec))
        self._reads.clear()
        return judgemeter.run(self.folder / "spec.toml", self.out, **options), bool(self._reads)

    def edit(self, name, old, new):
        """Changes a file, but neither its size nor its time."""
        file = self.folder / name
        before = file.stat()
        assert len(old) == len(new)
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new))
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.fixture(scope="module")
def server():
    with rig.scripted() as server:
        yield server


@pytest.fixture
def project(tmp_path, server, monkeypatch):
    reads, read = [], Intake.read
    monkeypatch.setattr(Intake, "read", lambda *arguments: reads.append(1) or read(*arguments))
    return Project(tmp_path, server, reads)


def contents(run):
    return {path: path.read_bytes() for path in run.rglob("*") if path.is_file()}


@pytest.mark.parametrize("links", [True, False])
def test_an_unchanged_run_reads_no_item_and_ends_as_before(project, monkeypatch, links):
    if not links:
        monkeypatch.setattr("pathlib.Path.hardlink_to", lambda *_: (project.folder / "no links").stat())
    text = (project.folder / "items.jsonl").read_text().replace("item 2", "item 2 déjà vu")
    (project.folder / "items.jsonl").write_text(text, "cp1252")
    (first, _), before = project.run(), contents(project.out)
    again, read = project.run()
    assert (again.sent, again.complete, again.items, read) == (0, True, COUNT + 1, False)
    assert [notice.code for notice in again.warnings] == ["encoding_guessed"]
    assert again.judges["a"].outcomes == {"ok": COUNT, "human_review": 1}
    assert again.cost == first.cost
    assert json.loads(before[project.out / "manifest.json"])["judges"]["a"]["in_prompt"] == ["i1"]
    assert contents(project.out) == before


@pytest.mark.parametrize(
    ("name", "old", "new", "sent"),
    [
        ("items.jsonl", "item 2", "item 5", 1),
        ("prompt.txt", "Grade", "Judge", COUNT),
        ("shown.jsonl", '"pass"', '"fail"', COUNT),
        ("register.toml", "1", "2", 0),
    ],
)
def test_an_edit_that_keeps_a_files_size_and_time_is_noticed(project, name, old, new, sent):
    project.run()
    project.edit(name, old, new)
    result, read = project.run()
    assert (result.sent, read) == (sent, True)


def test_a_changed_spec_and_a_higher_limit_make_their_calls(project):
    assert project.run(limit=1)[0].complete
    assert project.run()[0].sent == COUNT - 1
    project.spec["judges"]["a"]["model"] = "another"
    assert project.run()[0].sent == COUNT


def test_new_code_of_this_package_reads_the_items_again(project, monkeypatch):
    project.run()
    monkeypatch.setattr(cache, "_code", lambda: "another release")
    assert project.run()[1]


def test_items_that_change_while_they_are_read_are_read_again(project, monkeypatch):
    read = Intake.read
    with monkeypatch.context() as patch:
        patch.setattr(Intake, "read", lambda *a: project.edit("items.jsonl", "item 2", "item 5") or read(*a))
        project.run()
    project.edit("items.jsonl", "item 5", "item 2")
    assert project.run()[0].sent == 1


@pytest.mark.parametrize(
    "spoiled", ["replies/*", "*/items.parquet", "*/calls.parquet", "*/metadata.parquet", "cache/*"]
)
def test_a_damaged_file_is_made_again(project, spoiled):
    project.run()
    (file,) = project.out.glob(spoiled)
    whole, labels = file.read_bytes(), [row["label"] for row in rig.exported(project.out)]
    file.write_bytes(whole[: len(whole) // 2])
    result, read = project.run()
    assert (result.sent, read) == (COUNT if spoiled == "replies/*" else 0, True)
    assert [row["label"] for row in rig.exported(project.out)] == labels
    assert spoiled == "replies/*" or file.read_bytes() == whole


def test_peoples_new_labels_are_copied(project):
    project.spec["humans"] = {"path": "people.csv"}
    (project.folder / "people.csv").write_text("item_id,rater,label\ni0,ann,pass\n")
    project.run()
    project.edit("people.csv", "pass", "fail")
    assert not project.run()[1]
    assert [row["label"] for row in rig.exported(project.out) if row["rater"] == "ann"] == ["fail"]


@pytest.mark.parametrize(
    "rubric",
    [
        {"prompt": "{{ text }} {{ ['a'] | random }}"},
        {"prompt": "{{ text }} {{ [] | image }}"},
        {"prompt_function": "again_prompts:text"},
    ],
)
def test_prompts_that_may_rest_on_anything_else_are_always_built(project, rubric):
    (project.folder / "again_prompts.py").write_text("def text(item):\n    return item['text']\n")
    project.spec["rubric"] = rubric
    project.run()
    result, read = project.run()
    assert (result.sent, read) == (0, True)


def test_the_closing_figures_are_kept_until_the_run_changes(project):
    def figures():
        computed = []
        blocks = closing_figures.closing_figures(project.out, lambda: computed.append(1))
        console = Console(file=io.StringIO(), width=110)
        draw(blocks, console)
        return console.file.getvalue(), bool(computed)

    project.spec["judges"]["b"] = project.spec["judges"]["a"]
    project.run()
    shown, _ = figures()
    project.run()
    assert figures() == (shown, False)
    for replies in (project.out / "replies").iterdir():
        replies.write_bytes(replies.read_bytes()[:-1] + b"?")
    assert "damaged" in figures()[0]
    project.spec["judges"]["third"] = project.spec["judges"]["a"]
    project.run()
    assert "third" in figures()[0]
