"""A million calls through faults and 100 kills: python -m benchmarks.soak

A fifth of the attempts meet a fault. The run is killed with SIGKILL at seeded moments while it starts, sends
or compacts, a third of the time with workers, and is then started again. At the end, every call must have
exactly one stored answer with the simulator's known verdict. The exit code is 1 if one does not.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter, deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

import judgemeter
from benchmarks.harness import JUDGEMETER, verdict
from judgemeter.sim.config import FAULT_KINDS, SimConfig
from judgemeter.sim.ledger import Ledger
from judgemeter.sim.server import serve

# Each start builds every prompt again, so the prompts are short and each serves many calls.
JUDGES, TRIALS = 10, 5
IN_FLIGHT, TIMEOUT = 256, 10
# A hang takes up a whole timeout, and 429s slow the first seconds of each command, so both are drawn seldom.
_SLOW_FAULTS = ("hang", "429")
FAULTS = (*(kind for kind in FAULT_KINDS * 20 if kind not in _SLOW_FAULTS), *_SLOW_FAULTS)
# With many labels, a reply that is stored for the wrong item is very likely to show.
LABELS = [f"grade-{letter}" for letter in "abcdefghijklmnop"]
# After a kill, the manual allows the calls in flight and those of this many seconds to be paid for again.
WINDOW = 0.25
MOMENTS = ("sending", "compacting", "starting") + ("sending",) * 6 + ("starting",)
_LONGEST_SILENCE = 300


@dataclass(frozen=True)
class Life:
    """One command, from its start to its end. `moment` is when it was killed, or None if it was not."""

    moment: str | None
    workers: int
    ended: float
    paid: int
    may_lose: int


def write_inputs(folder: Path, base_url: str, truths: list[str]) -> None:
    items = ({"item_id": str(n), "text": f"{n} [truth {truth}]"} for n, truth in enumerate(truths))
    (folder / "items.jsonl").write_bytes(b"\n".join(map(orjson.dumps, items)))
    price = "price = { input = 0.1, output = 0.4 }"
    lines = [
        'items.path = "items.jsonl"',
        f'rubric = {{ prompt = "{{{{ text }}}}", trials = {TRIALS} }}',
        f"criteria.verdict.labels = {LABELS}",
        f'providers.sim = {{ base_url = "{base_url}", concurrency = {IN_FLIGHT}, timeout = {TIMEOUT} }}',
        *(f'judges.j{n} = {{ provider = "sim", model = "j{n}", {price} }}' for n in range(JUDGES)),
    ]
    (folder / "spec.toml").write_text("\n".join(lines), encoding="utf-8")


class Soak:
    def __init__(self, folder: Path, ledger: Ledger, calls: int, seed: int) -> None:
        self.lives: list[Life] = []
        self._folder, self._ledger, self._calls = folder, ledger, calls
        self._chance = random.Random(seed)
        # How long the latest command took from opening the run directory to its first call.
        self._intake_seconds = 0.1
        self._recent: deque[tuple[float, int]] = deque()

    def kill_often(self, kills: int) -> None:
        moments = [MOMENTS[n % len(MOMENTS)] for n in range(kills)]
        self._chance.shuffle(moments)
        # The list is used from its end. Until some calls are made, there is nothing to compact.
        moments.append(moments.pop(moments.index("sending")))
        while moments and len(self.lives) < 2 * kills:
            left = max(self._calls - self._ledger.answered, 1)
            step = self._chance.uniform(0.3, 1.7) * left / (moments.count("sending") + 1)
            self._live(moments[-1], self._ledger.answered + int(step) + 1)
            if self.lives[-1].moment:
                moments.pop()
            else:
                # The command ended first, so this kill is tried again later.
                moments.insert(len(moments) // 2, moments.pop())

    def finish(self) -> None:
        """A call can run out of retries, and the next command then asks it again."""
        for _ in range(5):
            if self._live(None, self._calls) == 0:
                return

    def _live(self, moment: str | None, goal: int) -> int:
        ledger, run, log = self._ledger, self._folder / "run", self._folder / "log.txt"
        workers = self._chance.choice((1, 1, 2))
        options = ["--workers", str(workers), *self._chance.choice(([], ["--max-cost", "1000"]))]
        if moment == "compacting":
            # A command that reaches its end compacts the journals of all the commands before it.
            options += ["--limit", "1"]
        command = [*JUDGEMETER, "run", str(self._folder / "spec.toml"), "--out", str(run), "--no-report"]
        began, answered, killed = time.time(), ledger.answered, False
        with (
            log.open("wb") as errors,
            subprocess.Popen([*command, *options], stdout=subprocess.PIPE, stderr=errors) as child,
        ):
            try:
                self._await_moment(child, moment, goal, began)
            finally:
                killed, recent = child.poll() is None, self._answered_lately()
                child.kill()
            # The pipe closes once the workers too have gone, which they must do by themselves.
            child.communicate(timeout=60)
        said = log.read_text(encoding="utf-8")
        if "Traceback" in said or "damaged" in said or not (killed or child.returncode in (0, 4)):
            raise SystemExit(f"A command ended with {child.returncode}:\n{said}")
        while ledger.in_flight and time.time() < (ledger.last_request or 0) + 1:
            time.sleep(0.01)
        paid, may_lose = ledger.answered - answered, (IN_FLIGHT + recent) * killed
        self.lives.append(Life(moment if killed else None, workers, time.time(), paid, may_lose))
        ending = f"killed while {moment}" if killed else f"exit {child.returncode}"
        print(
            f"{len(self.lives):>4} {time.time() - began:>5.1f} s, {workers} process(es) sending, "
            f"{ledger.answered:>9,} answers so far, {ending}",
            file=sys.stderr,
        )
        return child.returncode

    def _await_moment(
        self, child: subprocess.Popen[bytes], moment: str | None, goal: int, began: float
    ) -> None:
        ledger, run = self._ledger, self._folder / "run"
        requests, share = ledger.requests, self._chance.random()
        self._wait(child, lambda: _made_since(run, ".draft-*", began))
        opened = time.monotonic()
        if moment == "starting":
            until = opened + share * self._intake_seconds
            self._wait(child, lambda: time.monotonic() > until or ledger.requests > requests)
            return
        if moment == "compacting":
            # It stops in the first file, or in a later one when some are already converted.
            journals = len(list(run.glob("replies/*.journal")))
            keep = journals - int(share * journals)
            self._wait(child, lambda: _is_compacting(run, keep, began))
            return
        self._wait(child, lambda: ledger.requests > requests)
        self._intake_seconds = time.monotonic() - opened
        self._wait(child, lambda: moment is not None and ledger.answered >= goal)

    def _wait(self, child: subprocess.Popen[bytes], holds: Callable[[], bool]) -> None:
        started = time.time()
        while child.poll() is None and not holds():
            if time.time() - max(started, self._ledger.last_answer or 0) > _LONGEST_SILENCE:
                raise SystemExit(f"The run has made no progress for {_LONGEST_SILENCE} s.")
            self._answered_lately()
            time.sleep(0.01)

    def _answered_lately(self) -> int:
        now, recent = time.monotonic(), self._recent
        recent.append((now, self._ledger.answered))
        while len(recent) > 1 and recent[1][0] < now - WINDOW:
            recent.popleft()
        return recent[-1][1] - int(np.interp(now - WINDOW, *zip(*list(recent)[:2], strict=True)))


def _made_since(run: Path, pattern: str, moment: float) -> bool:
    with suppress(FileNotFoundError):
        return any(path.stat().st_mtime > moment for path in run.glob(pattern))
    return False


def _is_compacting(run: Path, journals: int, began: float) -> bool:
    return (
        _made_since(run, "replies/.*.draft", began) and len(list(run.glob("replies/*.journal"))) <= journals
    )


def faults_in(run: Path, truths: list[str], answers: pa.Table) -> dict[str, int]:
    """Compares the export, which is what a user sees, with the truth. `answers` are the stored rows."""
    judgemeter.export(run, file := run.with_name("export.parquet"))
    rows = pq.read_table(file, columns=["item_id", "rater", "trial", "label", "model_served"])
    rows = rows.filter(rows["label"].is_valid())
    truth = pa.array(truths).take(rows["item_id"].cast(pa.int64()))
    right = pc.and_(pc.equal(rows["label"], truth), pc.equal(rows["model_served"], rows["rater"]))
    distinct = len(rows.group_by(["item_id", "rater", "trial"]).aggregate([]))
    return {
        "lost": len(truths) * JUDGES * TRIALS - distinct,
        "doubled": len(rows) - distinct + len(answers) - len(answers["key"].unique()),
        "wrong": len(rows) - (pc.sum(right).as_py() or 0),
    }


def show_repeats(lives: list[Life], answers: pa.Table) -> None:
    """What each command paid for and did not store had to be paid for again."""
    places = np.searchsorted([life.ended for life in lives], answers["time"].to_numpy())
    unstored = np.array([life.paid for life in lives]) - np.bincount(places, minlength=len(lives))
    bounds = np.array([life.may_lose for life in lives])
    killed = bounds > 0
    sent = killed & (unstored > 0)
    worst = (unstored[killed] / bounds[killed]).max(initial=0)
    print(
        f"paid for twice after a kill: {unstored[killed].sum():,}, where {bounds[sent].sum():,} are allowed"
    )
    # The bound is in seconds, so a machine that is busy with other work can exceed it.
    print(f"the worst kill: {worst:.2f} of its bound", verdict("1", worst <= 1))
    print(f"paid for twice without a kill, as a reply came after its timeout: {unstored[~killed].sum():,}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=1_000_000)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    args, started = parser.parse_args(), time.monotonic()
    truths = random.Random(args.seed).choices(LABELS, k=max(args.calls // (JUDGES * TRIALS), 1))
    calls = len(truths) * JUDGES * TRIALS
    config = SimConfig(seed=args.seed, latency=0.01, jitter=0.5, fault_share=0.2, fault_kinds=FAULTS)
    with tempfile.TemporaryDirectory() as name, serve(config) as server:
        write_inputs(folder := Path(name), server.base_url, truths)
        soak = Soak(folder, server.ledger, calls, args.seed)
        soak.kill_often(args.kills)
        soak.finish()
        files = list(folder.glob("run/replies/*.parquet"))
        answers = pq.read_table(files, columns=["key", "status", "time", "attempts"])
        answers = answers.filter(pc.equal(answers["status"], "answered"))
        found = faults_in(folder / "run", truths, answers)
    kills = Counter(life.moment for life in soak.lives if life.moment)
    retried = np.mean(answers["attempts"].to_numpy() > 1)
    print(
        f"{calls:,} calls in {time.monotonic() - started:.0f} s; {retried:.1%} met a fault before the answer"
    )
    print(
        f"{kills.total()} kills ({', '.join(f'{count} while {moment}' for moment, count in kills.items())}), "
        f"{sum(life.workers > 1 for life in soak.lives if life.moment)} of them with workers"
    )
    show_repeats(soak.lives, answers)
    intact = not any(found.values())
    print(", ".join(f"{count:,} {fault}" for fault, count in found.items()), verdict("none", intact))
    sys.exit(0 if intact else 1)


if __name__ == "__main__":
    main()
