import gc
import io
import json
import re
import runpy
import shutil
import subprocess
import sys
import urllib.request
from contextlib import redirect_stdout
from pathlib import Path

import pytest

FIXTURES = Path(__file__).parent / "fixtures"
# The habits of the simulated judges that wrote fixtures/audit.
JUDGES = ("careful:accuracy=0.97", "harsh:accuracy=0.85,leniency=-0.15", "small:accuracy=0.75,leniency=0.1")


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Copies a folder of fixtures and works inside the copy."""

    def enter(name):
        monkeypatch.chdir(shutil.copytree(FIXTURES / name, tmp_path / name))

    return enter


@pytest.fixture
def command(monkeypatch):
    """Runs `python -m judgemeter LINE --json` in this process, for speed. Returns its exit code and JSON."""

    def run(line):
        monkeypatch.setattr(sys, "argv", ["judgemeter", *line.split(), "--json"])
        out, code = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True), 0
        with redirect_stdout(out):
            try:
                runpy.run_module("judgemeter", run_name="__main__")
            except SystemExit as stop:
                code = stop.code or 0
        printed = out.buffer.getvalue()
        return code, json.loads(printed) if printed else None

    thresholds = gc.get_threshold()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("ARROW_DEFAULT_MEMORY_POOL", "system")
    yield run
    gc.set_threshold(*thresholds)


class Simulator:
    def __init__(self, base_url):
        self.base_url = base_url

    def serve(self, spec="spec.toml"):
        """Points the spec's providers here."""
        text = Path(spec).read_text(encoding="utf-8")
        Path(spec).write_text(re.sub(r"http://127[^\"]+", self.base_url, text), encoding="utf-8")

    def stats(self):
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            f"{self.base_url}/stats"
        ) as reply:
            return json.load(reply)


@pytest.fixture(scope="session")
def simulator():
    arguments = [sys.executable, "-m", "judgemeter", "sim", "--port", "0", *(f"--judge={j}" for j in JUDGES)]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            yield Simulator(server.stdout.readline().strip())
        finally:
            server.kill()
