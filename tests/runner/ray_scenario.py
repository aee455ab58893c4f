"""A run on Ray whose workers are killed, then a plain one. It is started inside a network namespace."""

import os
import random
import signal
import sys
import tempfile
from pathlib import Path

import judgemeter
from judgemeter.sim.config import SimConfig
from judgemeter.sim.server import serve
from tests.runner.record.test_kills import children_of
from tests.runner.rig import items, on_disk, spec, start, wait_until

KEY = "sk-test-0123456789abcdef"


def actors(driver):
    return [
        pid for raylet in children_of(driver, "raylet/raylet") for pid in children_of(raylet, "ray::Worker")
    ]


def main(folder):
    chance = random.Random(3)
    # Ray's socket paths must be short, so its files cannot go under the test's own folder.
    with serve(SimConfig(latency=0.1, key=KEY)) as server, tempfile.TemporaryDirectory() as logs:
        os.environ.update(TEST_KEY=KEY, RAY_TMPDIR=logs)
        own = on_disk(
            folder, spec(server.base_url, "ab", {"concurrency": 16, "key_env": "TEST_KEY"}), items(300)
        )
        with start("run", own, "--ray", "local", "--out", folder / "run", "--no-report") as child:
            for _ in range(2):
                goal = server.ledger.answered + chance.randint(20, 120)
                wait_until(lambda goal=goal: server.ledger.answered >= goal and actors(child.pid), 120)
                os.kill(chance.choice(actors(child.pid)), signal.SIGKILL)
            said = child.communicate(timeout=120)
        assert child.returncode == 0, said
        assert server.ledger.peak_in_flight <= 16 + 8
        files = [path for path in Path(logs).rglob("*") if path.is_file()]
        assert files
        assert not [path for path in files if KEY.encode() in path.read_bytes()]
        server.reconfigure(SimConfig(key=KEY))
        judgemeter.run(own, folder / "plain")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
