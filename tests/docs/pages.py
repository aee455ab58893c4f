"""Runs the `sh` blocks of a docs page, in order, in a copy of the worked spec's folder."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager

from tests.conftest import ROOT

SIM_URL = "http://127.0.0.1:8765/v1"
PROGRAMS = {"judgemeter": [sys.executable, "-m", "judgemeter"], "python": [sys.executable]}


def commands(page):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    blocks = "".join(re.findall(r"^```sh\n(.*?)^```", text, re.DOTALL | re.MULTILINE))
    return [line for line in blocks.replace("\\\n", " ").splitlines() if line.strip()]


def run_page(page, tmp_path):
    """Each command, without its comment, and what it printed.

    A command must exit with 0, or with the N of a comment `# exit N`. The simulator gets a free port.
    """
    printed, folder, url = [], tmp_path, SIM_URL
    with ExitStack() as running:
        for line in commands(page):
            program, *args = shlex.split(line, comments=True)
            if program == "cd":
                folder = shutil.copytree(ROOT / args[0], tmp_path / "work", ignore=_not_sources)
            elif program == "kill":
                running.close()
            elif args[0] == "sim":
                old, url = url, running.enter_context(_simulator([arg for arg in args if arg != "&"]))
                spec = folder / "spec.toml"
                spec.write_text(spec.read_text(encoding="utf-8").replace(old, url), encoding="utf-8")
            else:
                printed.append((" ".join([program, *args]), _run([*PROGRAMS[program], *args], line, folder)))
    return printed, folder


def output(printed, start):
    """What the last command that begins with `start` printed, on one line."""
    return " ".join([text for command, text in printed if command.startswith(start)][-1].split())


def _not_sources(_, names):
    """Leaves out whatever a reader of the page has made in the folder."""
    return [name for name in names if not name.endswith((".py", ".toml"))]


def _run(command, line, folder):
    expected = re.search(r"# exit (\d+)", line)
    environment = os.environ | {"PYTHONUTF8": "1"}
    done = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, encoding="utf-8", timeout=300, check=False
    )
    assert done.returncode == (int(expected[1]) if expected else 0), f"{line}\n{done.stdout}{done.stderr}"
    assert "Traceback" not in done.stderr, done.stderr
    return done.stdout


@contextmanager
def _simulator(args):
    command = [*PROGRAMS["judgemeter"], *args, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            url = process.stdout.readline().strip()
            assert url.startswith("http://127.0.0.1:"), "the simulator did not start"
            yield url
        finally:
            process.terminate()
