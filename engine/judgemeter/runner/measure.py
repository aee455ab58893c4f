"""Times one judge at a time on a sample, through the same engine as a run."""

import time
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from judgemeter.results.bench import Throughput
from judgemeter.results.run import Stop
from judgemeter.runner.calls.calls import Calls, Numbers
from judgemeter.runner.send.api_keys import Key
from judgemeter.runner.send.engine import Job, concurrency_of, open_engine
from judgemeter.runner.send.outbox import Outbox
from judgemeter.runner.send.provider_lane import ProviderLane
from judgemeter.spec.model import Spec
from judgemeter.store.rows import REPLY_SCHEMA


@dataclass(frozen=True)
class Pass:
    """`steady_rate` is the calls a second to expect of a long run, which has no slow start and end."""

    throughput: Throughput
    steady_rate: float | None
    replies: pa.Table
    stops: list[Stop]

    @property
    def answered(self) -> pa.Table:
        return self.replies.filter(pc.not_equal(self.replies["status"], "failed"))

    @property
    def cost(self) -> float | None:
        return None if self.answered["cost"].null_count else pc.sum(self.replies["cost"]).as_py() or 0.0


def _with_concurrency(spec: Spec, judge: str, concurrency: int | None) -> tuple[Spec, int]:
    own = spec.judges[judge]
    if own.provider is None:
        width = concurrency or own.concurrency
        changed = {"judges": spec.judges | {judge: own.model_copy(update={"concurrency": width})}}
        return spec.model_copy(update=changed), width
    provider = spec.providers[own.provider]
    width = concurrency or concurrency_of(provider)
    providers = spec.providers | {own.provider: provider.model_copy(update={"concurrency": width})}
    return spec.model_copy(update={"providers": providers}), width


async def measure(
    spec: Spec,
    calls: Calls,
    numbers: Numbers,
    keys: dict[str, Key],
    concurrency: int | None,
    budget: float | None,
) -> Pass:
    """`numbers` are calls of one judge."""
    spec, width = _with_concurrency(spec, calls.slots[numbers[0] % len(calls.slots)].judge, concurrency)
    (name,) = calls.by_lane(numbers)
    outbox = Outbox()
    async with open_engine(Job(spec, {name: keys[name]}, budget=budget), outbox, ramp=False) as engine:
        started = time.monotonic()
        await engine.send(calls, numbers)
        seconds = time.monotonic() - started
    replies = pa.Table.from_batches(outbox.collect().batches, REPLY_SCHEMA)
    rows = replies.select(
        ["status", "latency", "attempts", "labels", "input_tokens", "output_tokens"]
    ).to_pylist()
    answered = [row for row in rows if row["status"] != "failed"]
    latencies = [row["latency"] for row in answered]
    known = bool(answered) and all(row["input_tokens"] is not None for row in answered)
    tokens = sum(row["input_tokens"] + row["output_tokens"] for row in answered) if known else None
    p50, p95, p99 = np.percentile(latencies, [50, 95, 99]).tolist() if latencies else [None] * 3
    throughput = Throughput(
        concurrency=width,
        calls=len(rows),
        seconds=seconds,
        calls_per_second=len(answered) / seconds,
        tokens_per_second=None if tokens is None else tokens / seconds,
        latency_p50=p50,
        latency_p95=p95,
        latency_p99=p99,
        error_share=sum(None in (row["labels"] or [None]) for row in rows) / max(len(rows), 1),
        retry_share=sum(row["attempts"] > 1 for row in rows) / max(len(rows), 1),
    )
    if not answered:
        return Pass(throughput, None, replies, engine.stops)
    # Little's law, at a concurrency that the sample really reached and with retries taking a turn each.
    attempts = sum(row["attempts"] for row in rows) / len(rows)
    rates = [min(width, len(rows)) / max(float(np.mean(latencies)) * attempts, 1e-6)]
    if isinstance(lane := engine.lanes[name], ProviderLane):
        throttle = lane.client.pacer.throttle
        rates += [
            throttle.requests.rate,
            throttle.tokens.rate / max((tokens or 0) / len(answered), 1),
        ]
    return Pass(throughput, max(min(rates), throughput.calls_per_second), replies, engine.stops)
