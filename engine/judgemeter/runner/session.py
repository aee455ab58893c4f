"""One `run` command, from the spec to the closing summary."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from anyio.to_thread import run_sync

from judgemeter.results.notice import Notice
from judgemeter.results.run import EarlyStop, RunResult, Stop
from judgemeter.runner.batch.sender import open_batches, outside_batches
from judgemeter.runner.calls.calls import Calls, Numbers, lanes_of
from judgemeter.runner.calls.intake import Intake
from judgemeter.runner.calls.preflight import check_judges
from judgemeter.runner.calls.selection import Standing, chosen_items, fallback_calls, regular_calls
from judgemeter.runner.early_stop import Rates, check_can_stop_early
from judgemeter.runner.limits.spending import budget_left, check_prices_known
from judgemeter.runner.options import Options
from judgemeter.runner.record.describe import manifest_of
from judgemeter.runner.record.recorder import Recorder, Watcher
from judgemeter.runner.record.reread import reread
from judgemeter.runner.record.summary import judge_runs
from judgemeter.runner.record.tally import Tally
from judgemeter.runner.send.api_keys import Key, read_keys
from judgemeter.runner.send.engine import Job, Sender, open_engine
from judgemeter.spec.model import Spec
from judgemeter.store.batches import BatchBook
from judgemeter.store.writer import RunWriter, open_for_writing
from judgemeter.tables.formats.records import TableLike
from judgemeter.tables.labels.matching import unmatched_ids
from judgemeter.tables.labels.read import read_humans


async def run(
    spec: Spec, out: Path, items: TableLike | None, options: Options, watcher: Watcher | None
) -> RunResult:
    started = time.monotonic()
    intake = Intake(spec, items, "run")
    check_judges(spec, batch=options.batch)
    if options.max_cost is not None:
        check_prices_known(spec)
    if options.until_width is not None:
        check_can_stop_early(spec)
    manifest = manifest_of(spec)
    people = read_humans(spec) if spec.humans and spec.humans.paths else None
    with open_for_writing(out, options.shard) as writer, closing(Calls(spec, out)) as calls:
        await intake.read(calls, writer.draft)
        writer.draft.add_table("calls", pa.table({"key": calls.keys}))
        warnings = intake.warnings
        if people is not None:
            writer.draft.add_table("humans", people.labels)
            writer.draft.add_table("human_items", people.items)
            ids = pa.chunked_array([calls.ids], pa.string())
            warnings += [
                *people.warnings,
                *unmatched_ids(people.items["item_id"], "[humans]", ids, "the items"),
            ]
        session = _Session(spec, options, writer, calls, watcher)
        await session.look_at_store()
        warnings += session.damage()
        keys = session.keys()
        await run_sync(writer.commit, manifest)
        await session.judge(keys)
        return await run_sync(session.finish, warnings, started)


class _Session:
    def __init__(
        self, spec: Spec, options: Options, writer: RunWriter, calls: Calls, watcher: Watcher | None
    ) -> None:
        self._spec, self._options, self._writer, self._calls = spec, options, writer, calls
        self._items = chosen_items(
            calls, options.shard, options.limit, shuffled=options.until_width is not None
        )
        self._wanted = regular_calls(spec, calls, self._items)
        self._book = BatchBook(writer.folder)
        self._recorder = Recorder(writer.appender, Tally(list(spec.judges)), watcher)
        self._rates = (
            None if options.until_width is None else Rates(spec, calls, self._items, options.until_width)
        )
        self._stops: list[Stop] = []
        self._standing: Standing

    async def look_at_store(self) -> None:
        await self._recorder.flush()
        self._standing = await run_sync(lambda: Standing(self._calls, self._writer.replies()))

    def damage(self) -> list[Notice]:
        return self._standing.replies.warnings

    def keys(self) -> dict[str, Key]:
        """Only of the providers that have work, so a finished run resumes without any."""
        lanes = set(self._calls.by_lane(self._standing.owed(self._wanted)))
        lanes |= {record.provider for record in self._book.open_records()}
        if lanes or len(self._owed_by_fallbacks(self._items)):
            lanes |= {
                lane for lane, judges in lanes_of(self._spec).items() if self._spec.fallbacks.keys() & judges
            }
        return read_keys(self._spec, [lane for lane in lanes_of(self._spec) if lane in lanes])

    async def judge(self, keys: dict[str, Key]) -> None:
        await self._read_stored_replies()
        if not keys and self._rates is None:
            return
        options, tally = self._options, self._recorder.tally
        if not options.batch and self._book.open_records():
            async with self._batches(keys) as collector:
                await self._recorder.during(collector, partial(collector.send, self._calls, self._wanted[:0]))
            self._stops += collector.stops
            await self.look_at_store()
        tally.begin(self._calls, self._wanted, self._standing)
        self._writer.appender.open()
        async with self._sender(keys) as sender:
            await self._recorder.during(sender, partial(self._send_all, sender))
        self._stops += sender.stops

    async def _read_stored_replies(self) -> None:
        """Whatever --limit says, so that no reply is left with an old reading."""
        own = self._calls.of_items(chosen_items(self._calls, self._options.shard, None, shuffled=False))
        if await reread(self._spec, self._calls, own, self._standing, self._writer.appender):
            await self.look_at_store()

    def _job(self, keys: dict[str, Key]) -> Job:
        options, budget = self._options, None
        if options.max_cost is not None:
            budget = budget_left(
                options.max_cost, options.shard, self._standing.replies, self._book.open_records()
            )
        return Job(self._spec, keys, 1 / options.shard.count, budget)

    @asynccontextmanager
    async def _batches(self, keys: dict[str, Key]) -> AsyncIterator[Sender]:
        job, stored = self._job(keys), self._standing.replies
        async with open_batches(job, self._options, self._book, self._recorder, stored) as sender:
            yield sender

    @asynccontextmanager
    async def _sender(self, keys: dict[str, Key]) -> AsyncIterator[Sender]:
        options, outbox = self._options, self._recorder.outbox
        if options.ray is None and (options.workers or 1) == 1:
            async with (
                self._batches(keys) if options.batch else open_engine(self._job(keys), outbox) as sender
            ):
                yield sender
            return
        from judgemeter.runner.workers.fleet import Fleet
        from judgemeter.runner.workers.local import local_workers

        if options.ray is None:
            workers = local_workers(options.workers or 1)
        else:
            from judgemeter.runner.workers.ray_actors import ray_workers

            workers = ray_workers(options.ray, options.workers)
        with workers as handles:
            yield Fleet(self._job(keys), handles, outbox)

    async def _send_all(self, sender: Sender) -> None:
        if self._rates is None:
            await self._send_items(sender, self._items)
            return
        while len(items := self._rates.next_round()):
            await self._send_items(sender, items)
            if sender.stops or self._recorder.halted:
                return
            self._rates.count(items, self._standing)

    async def _send_items(self, sender: Sender, items: Numbers) -> None:
        await self._send(sender, self._standing.owed(regular_calls(self._spec, self._calls, items)))
        # A spent budget or a batch that has not ended is no failure of the primary judge.
        if any(stop.reason != "provider" for stop in (*self._stops, *sender.stops)):
            return
        if len(owed := self._owed_by_fallbacks(items)):
            self._recorder.tally.expect(self._calls, owed)
            await self._send(sender, owed)

    async def _send(self, sender: Sender, numbers: Numbers) -> None:
        if self._recorder.halted or not (len(numbers) or self._options.batch):
            return
        await sender.send(self._calls, outside_batches(self._book, self._calls, numbers))
        if not self._recorder.halted:
            await self.look_at_store()

    def _owed_by_fallbacks(self, items: Numbers) -> Numbers:
        return self._standing.owed(fallback_calls(self._spec, self._calls, items, self._standing))

    def finish(self, warnings: list[Notice], started: float) -> RunResult:
        self._writer.appender.close()
        standing, rates = self._standing, self._rates
        items = self._items[: rates.judged] if rates and not self._stops else self._items
        regular = regular_calls(self._spec, self._calls, items)
        asked = np.union1d(regular, fallback_calls(self._spec, self._calls, items, standing))
        judges = judge_runs(self._spec, self._calls, items, asked, standing, self._recorder.tally)
        remaining = len(standing.owed(asked))
        cost, limit = standing.replies.cost(), self._options.max_cost
        if cost is not None and limit is not None and cost > limit * (1 + 1e-9):
            remedy = "Only an output cap in a judge's params makes it a hard bound."
            warnings.append(
                Notice("over_budget", f"The run has cost ${cost:g}, more than --max-cost. {remedy}")
            )
        result = RunResult(
            out=str(self._writer.folder),
            complete=not remaining,
            items=len(items),
            sent=sum(judge.sent for judge in judges.values()),
            remaining=remaining,
            seconds=time.monotonic() - started,
            cost=cost,
            judges=judges,
            stops=self._stops,
            warnings=warnings,
            early_stop=self._early_stop(),
        )
        self._writer.tidy(standing.replies)
        return result

    def _early_stop(self) -> EarlyStop | None:
        if self._rates is None:
            return None
        later = regular_calls(self._spec, self._calls, self._items[self._rates.judged :])
        saved = later[:0] if self._stops else self._standing.owed(later)
        return self._rates.result(len(saved), self._recorder.tally.likely_cost(self._calls, saved))
