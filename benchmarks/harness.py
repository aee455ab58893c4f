"""What the engine's benchmarks share: a loopback server, generated items, and a measured child process."""

import os
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

JUDGEMETER = (sys.executable, "-m", "judgemeter")
SYSTEM = "You grade support answers against the refund policy. Judge the answer and not its tone. " * 3
PROMPT = "Question: {{ question }}\nAnswer: {{ answer }}"

_WORDS = "the order arrived late and the customer asked whether a refund or a replacement would be offered "


@dataclass(frozen=True)
class Measured:
    seconds: float
    cpu_seconds: float
    peak_mb: float
    stdout: str


def measured(*command: object, codes: tuple[int, ...] = (0,), env: dict[str, str] | None = None) -> Measured:
    """CPU covers the process and the children that it waited for; memory is the largest of them."""
    started = time.monotonic()
    with subprocess.Popen(
        list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, env=env
    ) as child:
        assert child.stdout is not None
        stdout = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode not in codes:
        raise SystemExit(f"{command} ended with {child.returncode}:\n{stdout}")
    peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return Measured(time.monotonic() - started, usage.ru_utime + usage.ru_stime, peak, stdout)


@contextmanager
def simulator(*options: object) -> Iterator[str]:
    """The simulated provider in a process of its own. Yields its base URL."""
    command = [*JUDGEMETER, "sim", "--port", "0", *map(str, options)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            assert server.stdout is not None
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def ledger(base_url: str) -> dict[str, Any]:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(f"{base_url}/stats", timeout=30) as response:
        return orjson.loads(response.read())


def truth(number: int) -> str:
    return "fail" if number % 5 == 0 else "pass"


def write_items(path: Path, count: int, repeats: tuple[int, ...] = (7,)) -> Path:
    """Each answer repeats a sentence; seven times makes a prompt of about 1 kB."""
    with path.open("wb") as file:
        for number in range(count):
            answer = f"[truth {truth(number)}] " + _WORDS * repeats[number % len(repeats)]
            item = {"item_id": f"item-{number}", "question": f"What about order {number}?", "answer": answer}
            file.write(orjson.dumps(item) + b"\n")
    return path


def write_spec(items: Path, base_url: str, judges: int, **provider: float) -> Path:
    lines = [
        f'[items]\npath = "{items.name}"',
        f"[rubric]\nsystem = '''{SYSTEM}'''\nprompt = '''{PROMPT}'''",
        '[criteria.verdict]\nlabels = ["pass", "fail"]\nflag = ["fail"]',
        f'[providers.sim]\nbase_url = "{base_url}"',
        *(f"{key} = {value}" for key, value in provider.items()),
    ]
    for judge in range(judges):
        lines.append(f'[judges.j{judge}]\nprovider = "sim"\nmodel = "m{judge}"')
        lines.append("price = { input = 0.1, output = 0.4 }")
    spec = items.with_suffix(".toml")
    spec.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return spec


def verdict(target: str, holds: bool) -> str:
    return f"(target {target}: {'met' if holds else 'MISSED'})"
