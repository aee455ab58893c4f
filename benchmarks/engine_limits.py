"""How much of a provider's limit a run uses, and what faults cost it: python -m benchmarks.engine_limits

The server counts in a sliding window of one second and answers 429 above its limit.
"""

import subprocess
import tempfile
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from benchmarks.harness import (
    JUDGEMETER,
    ledger,
    measured,
    simulator,
    truth,
    verdict,
    write_items,
    write_spec,
)

LIMIT = ("--latency", 0.2, "--jitter", 0.5, "--rpm", 6000)
TOKENS_A_MINUTE = 3_000_000


def run(
    folder: Path, server: tuple[object, ...], count: int, shards: int = 1, **provider: Any
) -> dict[str, Any]:
    """Two judges on `count` items. Returns the server's ledger, after checking every verdict."""
    folder = Path(tempfile.mkdtemp(dir=folder))
    items = write_items(folder / "items.jsonl", count, provider.pop("repeats", (7,)))
    with simulator(*server) as base_url:
        command = [*JUDGEMETER, "run", write_spec(items, base_url, 2, **provider), "--out", folder / "run"]
        runs = [
            subprocess.Popen(
                [*command, "--shard", f"{i + 1}/{shards}"],
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
            for i in range(shards)
        ]
        assert [child.wait() for child in runs] == [0] * shards
        seen = ledger(base_url)
    measured(*JUDGEMETER, "export", folder / "run", folder / "labels.parquet")
    labels = pq.read_table(folder / "labels.parquet")["label"].to_pylist()
    assert labels == [truth(number) for number in range(count) for _ in range(2)], (
        "a verdict is lost or wrong"
    )
    return seen | {"seconds": seen["last_request"] - seen["first_request"]}


def token_limit(folder: Path) -> None:
    server = ("--latency", 0.2, "--jitter", 0.5, "--tpm", TOKENS_A_MINUTE)
    seen = run(folder, server, 1000, tpm=TOKENS_A_MINUTE, repeats=(1, 3, 10, 2, 120, 5, 30))
    used = (seen["input_tokens"] + seen["output_tokens"]) / seen["seconds"] * 60 / TOKENS_A_MINUTE
    share = seen["rate_limited"] / seen["requests"]
    print(
        f"stated token limit, mixed sizes: {used:.1%} used, {share:.1%} got 429",
        verdict("96%, 0.5%", used >= 0.96 and share < 0.005),
    )


def two_slots(folder: Path) -> None:
    """The first 64 calls queue for 8 s. The timeout is scaled down with the server's speed."""
    for title, option in (("two slots and a queue", "--queue"), ("two slots, then 503", "--no-queue")):
        seen = run(folder, ("--latency", 0.25, "--jitter", 0.5, "--slots", 2, option), 150, timeout=3)
        wasted = 1 - 300 / seen["answered"]
        used = seen["work_seconds"] / 2 / (seen["last_answer"] - seen["first_request"])
        print(
            f"{title}: every verdict, {wasted:.1%} of work wasted, {used:.1%} used, {seen['busy']} 503s",
            verdict("10%, 90%", wasted <= 0.1 and used >= 0.9),
            flush=True,
        )


def low_limit(folder: Path) -> None:
    for title, window in (("evenly spaced", 1), ("counted by the minute", 60)):
        server = ("--latency", 0.2, "--rpm", 20, "--window", window, "--no-limit-headers", "--no-retry-after")
        seen = run(folder, server, 25)
        print(
            f"hidden limit of 20 a minute, {title}: 50 calls in {seen['seconds']:.0f} s, "
            f"{seen['rate_limited']} 429s",
            flush=True,
        )


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for title, shards in (("stated limit", 1), ("stated limit, three shards", 3)):
            seen = run(folder, LIMIT, 1500, shards, rpm=6000)
            used, rejected = seen["answered"] / seen["seconds"] / 100, seen["rate_limited"]
            holds = not rejected and seen["times_answered"] == {"1": 3000} and (shards > 1 or used >= 0.95)
            target = "95%, no 429" if shards == 1 else "no 429, each call once"
            print(f"{title}: {used:.1%} used, {rejected} 429s", verdict(target, holds), flush=True)
        for title, options in (("limit in headers", ()), ("hidden limit", ("--no-limit-headers",))):
            seen = run(folder, (*LIMIT, *options), 1500)
            settled = seen["accepted_per_second"][10:-2]
            used, share = sum(settled) / len(settled) / 100, seen["rate_limited"] / seen["requests"]
            print(
                f"{title}: {used:.1%} used after 10 s ({seen['answered'] / seen['seconds']:.1f}% in all), "
                f"{share:.1%} of requests got 429",
                verdict("85%, 5%", used >= 0.85 and share <= 0.05),
                flush=True,
            )
        token_limit(folder)
        two_slots(folder)
        low_limit(folder)
        seen = run(folder, ("--latency", 0.05, "--fault-share", 0.2), 5000, timeout=1, concurrency=256)
        print(f"a fifth of attempts fail: 10,000 verdicts right in {seen['seconds']:.0f} s; {seen['faults']}")


if __name__ == "__main__":
    main()
