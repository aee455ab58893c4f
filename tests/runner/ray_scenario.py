"""Every kind of call on a Ray cluster whose workers are killed, and then in one process.

It is started inside a network namespace. The cluster sees neither the project's folder nor its variables.
"""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import judgemeter
from judgemeter.sim.config import SimConfig, SimJudge
from judgemeter.sim.server import serve
from tests.runner.record.test_kills import children_of
from tests.runner.rig import on_disk, start, truth, wait_until
from tests.runner.test_images import png

KEY = "sk-test-0123456789abcdef"
PORT, ITEMS, BUDGET = 6399, 30, 0.012
CODE = {
    "words.py": "def verdict_in(text):\n    return 'fail' if 'fail' in text else 'pass'\n",
    "grading.py": """
import contextlib, os, signal, time

def grade(item):
    from words import verdict_in
    return {"verdict": verdict_in(item["checks"]["ask"]), "quality": 0.5}

def parse(text):
    # One worker dies after its reply has been stored, and before that reply has a verdict.
    with contextlib.suppress(FileNotFoundError):
        os.unlink(os.environ.get("FUSE", ""))
        time.sleep(0.5)
        os.kill(os.getpid(), signal.SIGKILL)
    return {"verdict": "fail" if "[[fail]]" in text else "pass", "quality": 0.5}
""",
}
AUTH = "import httpx\ndef token():\n    return httpx.post({!r}, trust_env=False).json()['access_token']\n"


def write_project(folder, server):
    for name, source in (CODE | {"auth.py": AUTH.format(f"{server.origin}/token")}).items():
        (folder / name).write_text(source)
    (folder / "own.j2").write_text("Be strict. {{ checks.ask }}")
    example = {"item_id": "x", "checks": {"ask": "An example."}, "verdict": "pass", "quality": 1}
    (folder / "examples.jsonl").write_text(json.dumps(example))
    rows = []
    for n in range(ITEMS):
        # Only the image tells the judges that see it the true score.
        (folder / f"{n}.png").write_bytes(png(f"[truth quality={n / 100}]"))
        chat = [{"role": "user", "content": f"Order {n}?"}, {"role": "assistant", "content": "Sent."}]
        checks = [{"ask": f"Check {n}.{k} [truth {truth(n + k)}]"} for k in range(2)]
        rows.append({"item_id": f"i{n}", "photo": f"{n}.png", "messages": chat, "checks": checks})

    def provider(**signing):
        return {"base_url": server.base_url, "concurrency": 4, **signing}

    def judge(provider, model, **more):
        price, cap = {"input": 1, "output": 2}, {"max_tokens": 100}
        return {"provider": provider, "model": model, "price": price, "params": cap, **more}

    own_rubric = {"prompt_file": "own.j2", "examples": "examples.jsonl", "parse_function": "grading:parse"}
    own = {
        "items": {"path": "items.jsonl", "each": "checks"},
        "rubric": {"prompt": "{{ messages | transcript }} {{ photo | image }} {{ checks.ask }}"},
        "criteria": {"verdict": {"labels": ["pass", "fail"], "flag": ["fail"]}, "quality": {"range": [0, 1]}},
        "providers": {
            "by_key": provider(api="anthropic", key_env="TEST_KEY"),
            "by_header": provider(headers={"api-key": {"env": "TEST_KEY"}}),
            "by_function": provider(key_function="auth:token"),
        },
        "judges": {
            "small": judge("by_function", "small", confidence="stated"),
            "large": judge("by_key", "large", confidence="stated"),
            "sure": judge("by_header", "sure", confidence="logprobs"),
            "strict": judge("by_header", "strict", rubric=own_rubric),
            "code": {"function": "grading:grade", "version": "1"},
        },
        "panels": {
            "jury": {"judges": ["sure", "strict", "code"]},
            "ladder": {"judges": ["small", "large"], "min_confidence": [0.8, 0.0]},
        },
    }
    return on_disk(folder, own, rows)


@contextmanager
def cluster(hidden, variables):
    hide = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', hidden]
    options = f"--head --block --port {PORT} --num-cpus 2 --include-dashboard false --disable-usage-stats"
    command = [*hide, sys.executable, "-m", "ray.scripts.scripts", "start", *options.split()]
    with subprocess.Popen(command, cwd="/", env=os.environ | variables, start_new_session=True) as head:
        try:
            wait_until(lambda: listens(PORT) and children_of(head.pid, "raylet/raylet"))
            yield head.pid
        finally:
            os.killpg(head.pid, signal.SIGKILL)


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def actors(head):
    return [
        pid for raylet in children_of(head, "raylet/raylet") for pid in children_of(raylet, "ray::Worker")
    ]


def config(latency):
    return SimConfig({"small": SimJudge(accuracy=0.8)}, latency=latency, key=KEY, token_uses=20)


def main(folder):
    # Ray's socket paths must be short, so its files cannot go under the test's own folder.
    with serve(config(0.1)) as server, tempfile.TemporaryDirectory() as logs:
        os.environ["RAY_TMPDIR"] = logs
        own, run, ledger = write_project(folder, server), folder / "run", server.ledger
        fuse, address = Path(logs, "fuse"), f"127.0.0.1:{PORT}"
        with cluster(folder, {"FUSE": str(fuse), "TMPDIR": logs}) as head:
            os.environ["TEST_KEY"] = KEY
            stopped = judgemeter.run(own, run, ray=address, limit=40, max_cost=BUDGET)
            assert {stop.reason for stop in stopped.stops} == {"budget"}, stopped.stops
            assert BUDGET / 3 < (ledger.input_tokens + 2 * ledger.output_tokens) / 1e6 <= BUDGET
            assert not list(Path(logs).glob("judgemeter-code-*"))
            fuse.touch()
            goal = ledger.answered + 30
            options = ("--ray", address, "--max-cost", 10, "--no-report")
            with start("run", own.name, "--out", "run", *options, cwd=folder) as child:
                wait_until(lambda: child.poll() is not None or (ledger.answered >= goal and actors(head)))
                assert child.poll() is None, child.communicate()
                # The worker that the parser kills may be this one, and may be gone already.
                with suppress(ProcessLookupError, IndexError):
                    os.kill(actors(head)[0], signal.SIGKILL)
                said = child.communicate(timeout=120)
        assert child.returncode == 0, said
        assert not fuse.exists()
        assert ledger.keys_issued > 3
        assert ledger.peak_in_flight <= 3 * 4
        files = [path for path in Path(logs).rglob("*") if path.is_file()]
        assert files
        assert not [p for p in files if KEY.encode() in (data := p.read_bytes()) or b"sim-token" in data]
        server.reconfigure(config(0))
        assert judgemeter.run(own, folder / "plain").complete


if __name__ == "__main__":
    main(Path(sys.argv[1]))
