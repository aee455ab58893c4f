import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import pytest

from tests.runner.rig import answers, exported, items, on_disk, scripted, spec, start, wait_until

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


@contextmanager
def four_calls_held(folder, seconds=0.7):
    """Yields the arguments of a run, and a function that waits for its calls, acts, and then answers them."""
    release = threading.Event()

    def act(action):
        wait_until(lambda: len(server.requests) == 4)
        action()
        time.sleep(seconds)
        release.set()

    with scripted(lambda request: release.wait(90) and answers(request)) as server:
        file = on_disk(folder, spec(server.base_url, provider={"concurrency": 4}), items(40))
        yield ["run", file, "--out", folder / "run"], act
        assert sum(row["outcome"] == "ok" for row in exported(folder / "run")) == len(server.requests)


@pytest.mark.parametrize(("name", "send"), [("SIGTERM", "kill"), ("SIGTERM", "killpg"), ("SIGHUP", "killpg")])
def test_workers_keep_their_calls_in_flight_under_a_repeated_signal(name, send, tmp_path):
    def twice():
        for _ in range(2):
            getattr(os, send)(run.pid, getattr(signal, name))
            time.sleep(0.1)

    with four_calls_held(tmp_path) as (arguments, act):
        run = start(*arguments, "--workers", 2, start_new_session=True)
        act(twice)
        said = run.communicate(timeout=60)[1]
        assert run.returncode == 130 and "Traceback" not in said and "Warning" not in said


def test_closing_the_terminal_keeps_the_calls_in_flight(tmp_path):
    window, terminal = os.openpty()
    login = "import os; os.login_tty(0); from judgemeter.cli.main import main; main()"
    with four_calls_held(tmp_path) as (arguments, act):
        command = [sys.executable, "-c", login, *arguments]
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
        run = subprocess.Popen(command, **streams, env=os.environ | {"TERM": "xterm"})
        os.close(terminal)
        act(lambda: os.close(window))
        assert run.wait(60) == 130


def test_an_interrupted_run_waits_for_slow_replies_and_says_so(tmp_path):
    with four_calls_held(tmp_path, seconds=4.5) as (arguments, act):
        run = start(*arguments)
        act(run.terminate)
        assert run.communicate(timeout=60)[1].count("Waiting for the calls in flight") == 1
        assert run.returncode == 130


@pytest.mark.parametrize("workers", [1, 2])
def test_a_second_ctrl_c_does_not_wait(workers, tmp_path):
    release = threading.Event()
    with scripted(lambda request: release.wait(90) and answers(request)) as server:
        file = on_disk(tmp_path, spec(server.base_url, provider={"concurrency": 4}), items(40))
        with start("run", file, "--out", tmp_path / "run", "--workers", workers) as run:
            try:
                wait_until(lambda: len(server.requests) == 4)
                run.send_signal(signal.SIGINT)
                assert any("Waiting for the calls" in line for line in run.stderr)
                run.send_signal(signal.SIGINT)
                assert run.wait(30) == 130
                assert "Traceback" not in run.stderr.read()
            finally:
                release.set()
