"""Carries out `bench`: times one judge at a time on a sample, with the same engine as a run."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import zip_longest
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from judgemeter.errors import InputError
from judgemeter.results.bench import Bench, JudgeBench, Throughput
from judgemeter.results.notice import Notice
from judgemeter.results.run import Stop
from judgemeter.runner.calls.calls import Calls, Numbers, lanes_of
from judgemeter.runner.calls.intake import Intake
from judgemeter.runner.calls.preflight import check_judges
from judgemeter.runner.calls.wording import settle_wording
from judgemeter.runner.limits.scopes import concurrency_of
from judgemeter.runner.limits.spending import check_prices_known
from judgemeter.runner.loop import run_blocking
from judgemeter.runner.send.api_keys import ApiKey, read_api_keys
from judgemeter.runner.send.engine import Job, open_engine
from judgemeter.runner.send.outbox import Outbox
from judgemeter.runner.send.provider_lane import ProviderLane
from judgemeter.sources.label_files.people import read_humans
from judgemeter.spec.model import Spec
from judgemeter.store.rows import REPLY_SCHEMA
from judgemeter.store.shard import item_hashes
from judgemeter.tables.dataset import Dataset, JudgeInfo
from judgemeter.tables.formats.records import TableLike, rereadable
from judgemeter.tables.labels.in_prompt import without_prompt_items
from judgemeter.tables.schema import LABEL_SCHEMA, SCORE
from judgemeter.tables.scores import cut_scores


@dataclass(frozen=True)
class TimedPass:
    """One judge at one concurrency. `steady_rate` is its calls a second without the slow start and end."""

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


def measure(
    spec: Spec,
    items: TableLike | None,
    sample: int,
    concurrency: Sequence[int],
    max_cost: float | None,
    progress: Callable[[str], None] | None,
) -> tuple[Bench, Dataset, Dataset]:
    """Returns the timings and costs, then the judges' labels of the sample, then the people's labels."""
    spec, wording_notices = settle_wording(spec, None)
    items = rereadable(items)
    intake = Intake(spec, items, "bench")
    check_judges(spec, batch=False)
    if max_cost is not None:
        check_prices_known(spec)
    people = read_humans(spec, items)
    with closing(Calls(spec, None)) as calls:
        run_blocking(partial(intake.read, calls))
        chosen = _sample(calls, people, sample)
        work = partial(_passes, spec, calls, calls.of_items(chosen), concurrency, max_cost, progress)
        passes = run_blocking(work)
    judges = {
        name: _judge(timed, sum(slot.judge == name for slot in calls.slots), calls.sizes)
        for name, timed in passes.items()
    }
    every = [one for timed in passes.values() for one in timed]
    costs = [one.cost for one in every]
    warnings = [*intake.warnings, *wording_notices, *people.warnings]
    if any(one.throughput.calls < 2 * one.throughput.concurrency for one in every):
        message = (
            "The sample is under twice the concurrency, so calls a second are understated. Raise --sample."
        )
        warnings.append(Notice("small_sample", message))
    result = Bench(
        items=len(chosen),
        dataset_items=len(calls.ids),
        cost=None if None in costs else sum(filter(None, costs), 0.0),
        judges=judges,
        stops=list(dict.fromkeys(stop for one in every for stop in one.stops)),
        warnings=warnings,
    )
    shown = intake.findings.with_prompt_items(dict.fromkeys(spec.judges, JudgeInfo()))
    verdicts = without_prompt_items(replace(_verdicts(spec, passes), judges=shown))
    return replace(result, warnings=[*warnings, *verdicts.warnings]), verdicts, people


def _sample(calls: Calls, people: Dataset, size: int) -> Numbers:
    labelled = np.asarray(pc.is_in(calls.ids, people.labels["item_id"].unique()), bool)
    order = np.lexsort((item_hashes(calls.ids, "order"), ~labelled))
    chosen: Numbers = order[calls.asked[order]][:size]
    if not len(chosen):
        raise InputError("There is no item to judge, so there is nothing to measure.")
    return chosen


async def _passes(
    spec: Spec,
    calls: Calls,
    numbers: Numbers,
    levels: Sequence[int],
    budget: float | None,
    progress: Callable[[str], None] | None,
) -> dict[str, list[TimedPass]]:
    api_keys = read_api_keys(spec, lanes_of(spec))
    passes: dict[str, list[TimedPass]] = {judge: [] for judge in spec.judges}
    for judge, done in passes.items():
        own = calls.by_judges(numbers, [judge])
        for level in list[int | None](levels) or [None]:
            if progress:
                progress(f"{judge}: {len(own):,} calls{f' at concurrency {level}' if level else ''}")
            done.append(await _time_pass(spec, calls, own, api_keys, level, budget))
            if budget is not None:
                budget -= pc.sum(done[-1].replies["charged"]).as_py() or 0.0
            if done[-1].stops:
                break
    return passes


def _judge(passes: list[TimedPass], calls_an_item: int, sizes: Numbers) -> JudgeBench:
    best = max(passes, key=lambda one: one.throughput.calls_per_second)
    # Cost comes from the first pass, because later ones repeat its prompts and may hit a prompt cache.
    first, asked = passes[0], int(np.count_nonzero(sizes))
    answered = len(first.answered)
    an_item = first.cost / answered * calls_an_item if answered and first.cost is not None else None
    return JudgeBench(
        **asdict(best.throughput),
        cost_per_1000_items=None if an_item is None else 1000 * an_item,
        dataset_seconds=asked * calls_an_item / best.steady_rate if best.steady_rate else None,
        dataset_cost=None if an_item is None else asked * an_item,
        sweep=[one.throughput for one in passes],
        kappa=None,
    )


def _verdicts(spec: Spec, passes: dict[str, list[TimedPass]]) -> Dataset:
    """A call without a verdict has the outcome "failed", whatever the cause. One never sent has no row."""
    rows = [
        (row["item_id"], judge, criterion, "llm", 1, "original", label, outcome, score)
        for judge, own in passes.items()
        for row in own[0].replies.to_pylist()
        if row["trial"] == 1 and not row["swapped"]
        for criterion, label, score in zip_longest(spec.criteria, row["labels"] or (), row["scores"] or ())
        for outcome in ["failed" if label is None and score is None else "ok"]
    ]
    schema = LABEL_SCHEMA.append(pa.field(SCORE, pa.float64()))
    given = pa.Table.from_pylist([dict(zip(schema.names, row, strict=True)) for row in rows], schema)
    labels = cut_scores(given, spec.scales).select(LABEL_SCHEMA.names)
    labels = labels.filter(pc.or_(pc.is_valid(labels["label"]), pc.not_equal(labels["outcome"], "ok")))
    return Dataset(labels, pa.table({"item_id": labels["item_id"].unique()}), spec.scales)


def _with_concurrency(spec: Spec, judge: str, concurrency: int | None) -> tuple[Spec, int]:
    own = spec.judges[judge]
    if own.provider is None:
        width = concurrency or own.concurrency
        changed = {"judges": spec.judges | {judge: own.model_copy(update={"concurrency": width})}}
        return spec.model_copy(update=changed), width
    provider = spec.providers[own.provider]
    if concurrency is None:
        return spec, concurrency_of(provider)
    providers = spec.providers | {own.provider: provider.model_copy(update={"concurrency": concurrency})}
    return spec.model_copy(update={"providers": providers}), concurrency


def _queued(rows: list[dict[str, Any]]) -> bool:
    """Whether each call waited for those sent before it. The server then ran at its full rate throughout."""
    in_order = sorted(rows, key=lambda row: row["time"] - row["latency"])
    first = np.array([row["latency"] for row in in_order[:32]])
    if len(first) < 8 or first.max() < max(3 * first.min(), 0.5):
        return False
    return bool(np.corrcoef(first, np.arange(len(first)))[0, 1] > 0.8)


async def _time_pass(
    spec: Spec,
    calls: Calls,
    numbers: Numbers,
    api_keys: dict[str, ApiKey],
    concurrency: int | None,
    budget: float | None,
) -> TimedPass:
    """`numbers` are calls of one judge."""
    judge = calls.slots[numbers[0] % len(calls.slots)].judge
    spec, first_width = _with_concurrency(spec, judge, concurrency)
    (name,) = calls.by_lane(numbers)
    outbox = Outbox()
    async with open_engine(Job(spec, {name: api_keys[name]}, budget=budget), outbox, ramp=False) as engine:
        started = time.monotonic()
        await engine.send(calls, numbers)
        seconds = time.monotonic() - started
    width = engine.gates[judge].concurrency.limit if judge in engine.gates else first_width
    replies = pa.Table.from_batches(outbox.collect().batches, REPLY_SCHEMA)
    rows = replies.select(
        ["status", "time", "latency", "attempts", "problems", "input_tokens", "output_tokens"]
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
        error_share=sum(not row["problems"] or any(row["problems"]) for row in rows) / max(len(rows), 1),
        retry_share=sum(row["attempts"] > 1 for row in rows) / max(len(rows), 1),
    )
    if not answered:
        return TimedPass(throughput, None, replies, engine.stops)
    # Little's law, using the concurrency that the sample reached and counting each retry as a call.
    attempts = sum(row["attempts"] for row in rows) / len(rows)
    rates = [min(width, len(rows)) / max(float(np.mean(latencies)) * attempts, 1e-6)]
    if width < first_width / 2 or _queued(answered):
        rates.append(throughput.calls_per_second)
    if isinstance(lane := engine.lanes[name], ProviderLane):
        throttle = lane.client.pacers[judge].throttle
        rates += [
            throttle.requests.rate,
            throttle.slow.rate,
            throttle.tokens.rate / max((tokens or 0) / len(answered), 1),
        ]
    return TimedPass(throughput, max(min(rates), throughput.calls_per_second), replies, engine.stops)
