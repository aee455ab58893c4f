import json
import sys

import pytest

import judgemeter
from tests.runner.rig import assert_all_right, completion, exported, items, on_disk, response, scripted, spec

CODE = """
def build(item):
    return [{"role": "system", "content": "deployed"}, {"role": "user", "content": item["text"]}]

async def build_text(item):
    return item["text"]

def parse(text):
    return {"verdict": text.split("=")[1]}

async def parse_opposite(text):
    return {"verdict": "fail" if text.endswith("pass") else "pass"}

def grade(item):
    if item.get("explode"):
        raise SystemExit("boom")
    return {"verdict": "fail" if "fail" in item["text"] else "pass"}

async def grade_bare(item):
    return grade(item)["verdict"]
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    (tmp_path / "grader.py").write_text(CODE)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield lambda own, rows: judgemeter.run(on_disk(tmp_path, own, rows), tmp_path / "run")
    sys.modules.pop("grader", None)


@pytest.mark.parametrize(
    ("rubric", "roles"),
    [
        ({"prompt_function": "grader:build"}, ["system", "user"]),
        ({"prompt_function": "grader:build_text"}, ["user"]),
        ({"messages_column": "chat"}, ["user", "assistant"]),
    ],
)
def test_the_deployed_prompt_is_sent_untouched(rubric, roles, run):
    chat = [{"role": "user", "content": "item 0"}, {"role": "assistant", "content": "hello"}]
    with scripted() as server:
        own = spec(server.base_url, rubric=rubric)
        own["judges"]["a"]["response_format"] = "json_object"
        run(own, [items(1)[0] | {"chat": json.dumps(chat)}])
    assert [message["role"] for message in server.requests[0].body["messages"]] == roles


def test_a_parser_s_fault_spoils_one_reply_and_a_new_parser_needs_no_call(run, tmp_path):
    def own(parser):
        return spec(server.base_url, rubric={"prompt": "{{ text }}", "parse_function": f"grader:{parser}"})

    with scripted(lambda request: response(completion("v=pass" if request.number else "pass"))) as server:
        run(own("parse"), items(2))
        assert [(row["label"], row["detail"]) for row in exported(tmp_path / "run")] == [
            (None, "parse_function raised IndexError: list index out of range"),
            ("pass", None),
        ]
        assert run(own("parse_opposite"), items(2)).sent == 0
    assert [row["label"] for row in exported(tmp_path / "run")] == ["fail", "fail"]


@pytest.mark.parametrize("function", ["grader:grade", "grader:grade_bare"])
def test_a_function_judge_is_called_again_only_for_a_new_version_or_content(function, run, tmp_path):
    def own(version):
        return {"criteria": spec("")["criteria"], "judges": {"a": {"function": function, "version": version}}}

    broken = [*items(4), {"item_id": "i4", "text": "", "explode": True}]
    first = run(own("1"), broken)
    assert first.judges["a"].reasons == {"failed: the function raised SystemExit: boom": 1}
    assert [run(own(version), items(5)).sent for version in "112"] == [1, 0, 5]
    assert_all_right(tmp_path / "run", 5)


def test_a_function_that_is_not_there_is_an_error_of_the_spec(run):
    with pytest.raises(
        judgemeter.JudgemeterError, match=r'rubric.prompt_function: cannot load "grader:nope"'
    ):
        run(spec("http://127.0.0.1:1/v1", rubric={"prompt_function": "grader:nope"}), items(1))


def test_a_reply_is_on_disk_before_a_slow_parser_has_read_it(run, tmp_path):
    (tmp_path / "grader.py").write_text(
        "import asyncio, judgemeter\n"
        "from tests.runner.rig import exported, wait_until\n"
        "def parse(text):\n"
        "    asyncio.run(asyncio.sleep(0))\n"
        f"    wait_until(lambda: exported(judgemeter_run)[0]['reply'], 20)\n"
        "    return {'verdict': text}\n"
        f"import pathlib; judgemeter_run = pathlib.Path({str(tmp_path / 'run')!r})\n"
    )
    with scripted(lambda _: response(completion("pass"))) as server:
        own = spec(server.base_url, rubric={"prompt": "{{ text }}", "parse_function": "grader:parse"})
        result = run(own, items(1))
    assert (result.sent, result.judges["a"].outcomes, result.cost) == (1, {"ok": 1}, pytest.approx(120e-6))
