"""Real workers on threads of this process, behind handles that misbehave as a cluster's may."""

import sys
from contextlib import nullcontext
from dataclasses import replace

import anyio
import pytest
from anyio.to_thread import run_sync

import judgemeter
from judgemeter.runner.workers import local, pool
from judgemeter.runner.workers.worker import Worker
from judgemeter.sim.server import serve
from tests.runner.rig import assert_all_right, items, on_disk, spec


class Handle:
    remote = False

    def __init__(self, before_start=lambda code: code):
        self.worker, self.before_start = Worker(), before_start

    async def start(self, job, code):
        await run_sync(self.worker.start, job, self.before_start(code))

    async def exchange(self, request):
        return await run_sync(self.worker.exchange, request)


class Unplaced:
    remote = False

    async def start(self, job, code):
        await anyio.sleep_forever()


@pytest.fixture
def run(tmp_path, monkeypatch):
    def with_handles(handles, own, count, **options):
        monkeypatch.setattr(local, "local_workers", lambda count: nullcontext(handles))
        return judgemeter.run(on_disk(tmp_path, own, items(count)), tmp_path / "run", workers=2, **options)

    monkeypatch.setattr(sys, "path", list(sys.path))
    yield with_handles
    sys.modules.pop("pool_grader", None)


@pytest.mark.parametrize("count", [1, 300])
def test_the_calls_of_a_worker_that_never_starts_go_to_the_others(count, run, tmp_path, monkeypatch):
    monkeypatch.setattr(pool, "_START_SECONDS", 0.5)
    handle = Handle()
    with serve() as server:
        assert run([Unplaced(), handle], spec(server.base_url), count, max_cost=10).complete
    assert server.ledger.times_answered == {1: count}
    assert_all_right(tmp_path / "run", count)


def test_a_worker_with_another_version_of_a_function_gives_no_verdict(run, tmp_path):
    def edit(code):
        file.write_text("def grade(item):\n    return 'fail'\n")
        return code

    (file := tmp_path / "pool_grader.py").write_text("def grade(item):\n    return 'pass'\n")
    own = {
        "criteria": spec("")["criteria"],
        "judges": {"a": {"function": "pool_grader:grade", "version": "1"}},
    }
    result = run([Handle(edit)], own, 3)
    assert result.sent == 0
    assert 'another version of the file of "pool_grader:grade"' in result.stops[0].message


def test_a_worker_with_another_release_makes_no_call(run):
    with serve() as server:
        result = run([Handle(lambda code: replace(code, release="99"))], spec(server.base_url), 3)
    assert server.ledger.requests == 0
    assert "Install 99 on every node" in result.stops[0].message


def test_a_reply_whose_worker_died_while_parsing_it_gets_its_verdict_in_the_same_run(run, tmp_path):
    class DiesAfterARow(Handle):
        gave_a_row = False

        async def exchange(self, request):
            if self.gave_a_row:
                self.gave_a_row = False
                raise pool.WorkerDiedError
            report = await super().exchange(request)
            self.gave_a_row = bool(report.rows)
            return report

    (tmp_path / "pool_grader.py").write_text(
        "import anyio\npauses = [60]\nasync def parse(text):\n"
        "    await anyio.sleep(pauses.pop() if pauses else 0)\n    return {'verdict': 'fail'}\n"
    )
    with serve() as server:
        own = spec(server.base_url, rubric={"prompt": "{{ text }}", "parse_function": "pool_grader:parse"})
        assert run([DiesAfterARow()], own, 1).complete
    assert server.ledger.answered == 1
    assert_all_right(tmp_path / "run", 1)
