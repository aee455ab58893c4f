"""Carries out `run`, from the spec to the closing summary."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from functools import partial
from pathlib import Path

import numpy as np
from anyio.to_thread import run_sync

from judgemeter.results.notice import Notice
from judgemeter.results.run import RunResult, Stop
from judgemeter.runner.calls.calls import Calls, Numbers
from judgemeter.runner.calls.intake import Intake
from judgemeter.runner.calls.intake_cache import IntakeCache
from judgemeter.runner.calls.preflight import check_judges
from judgemeter.runner.calls.wording import mark_wording, settle_wording
from judgemeter.runner.limits.spending import budget_left, check_prices_known
from judgemeter.runner.options import Options
from judgemeter.runner.prepare import Preparation
from judgemeter.runner.record.describe import manifest_of, with_files
from judgemeter.runner.record.recorder import Recorder, Watcher
from judgemeter.runner.record.reread import outdated, price_superseded, reread, unread
from judgemeter.runner.record.same_judge import origin_warnings, with_same_judges
from judgemeter.runner.record.summary import judge_runs, left_notices
from judgemeter.runner.record.tally import Tally
from judgemeter.runner.schedule.early_stop import check_can_stop_early
from judgemeter.runner.schedule.no_verdicts import NoVerdicts
from judgemeter.runner.schedule.schedule import Schedule
from judgemeter.runner.send.api_keys import ApiKey, read_api_keys
from judgemeter.runner.send.engine import Job, Sender, open_engine
from judgemeter.spec.identity.code import check_no_callables, origin_of
from judgemeter.spec.model import Spec
from judgemeter.spec.resolved import resolve_judges
from judgemeter.store.batches import BatchBook
from judgemeter.store.reader import is_run
from judgemeter.store.writing.unsettled import Unsettled, read_unsettled
from judgemeter.store.writing.writer import RunWriter, open_for_writing
from judgemeter.tables.formats.records import TableLike, rereadable


async def run(
    spec: Spec, out: Path, items: TableLike | None, options: Options, watcher: Watcher | None
) -> RunResult:
    started = time.monotonic()
    spec, wording_notices = settle_wording(spec, out)
    items = rereadable(items)
    intake = Intake(spec, items, "run", strict=not is_run(out))
    check_judges(spec, batch=options.batch)
    if options.ray is not None or (options.workers or 1) > 1:
        check_no_callables(spec)
    if options.max_cost is not None:
        check_prices_known(spec)
    if options.until_width is not None:
        check_can_stop_early(spec)
    manifest = manifest_of(spec)
    people = []
    if spec.humans and spec.humans.paths:
        # The readers of label files are slow to import, and many runs need none.
        from judgemeter.runner.record.people import read_people

        people = read_people(spec, items)
    with open_for_writing(out, options.shard) as writer, closing(Calls(spec, out)) as new_calls:
        preparation = Preparation(spec, options, manifest, people, writer)
        cache = await run_sync(IntakeCache, spec, intake, writer)
        prepared = await run_sync(preparation.from_cache, cache)
        prepared = prepared or await preparation.from_items(intake, new_calls)
        cache.settle()
        calls, schedule = prepared.calls, prepared.schedule
        warnings = [*prepared.findings.warnings, *wording_notices, *prepared.warnings]
        api_keys = read_api_keys(spec, schedule.lanes_with_work())
        manifest = writer.with_history(with_files(prepared.manifest, spec, out, items))
        manifest = with_same_judges(spec, manifest, schedule.stored, options.same_judge)
        warnings += origin_warnings(spec, manifest, schedule.stored)
        await run_sync(writer.commit, manifest)
        mark_wording(spec, out)
        session = _Session(spec, options, writer, calls, schedule, watcher)
        await session.judge(api_keys)
        warnings += await run_sync(left_notices, manifest, schedule, out)
        result = await run_sync(session.finish, warnings, started)
        if result.complete:
            await run_sync(cache.save, prepared.findings)
        return result


class _Session:
    def __init__(
        self,
        spec: Spec,
        options: Options,
        writer: RunWriter,
        calls: Calls,
        schedule: Schedule,
        watcher: Watcher | None,
    ) -> None:
        self._spec, self._options, self._writer = spec, options, writer
        self._calls, self._schedule = calls, schedule
        self._book = BatchBook(writer.folder)
        unsettled = Unsettled(writer.folder, options.shard)
        self._recorder = Recorder(writer.appender, unsettled, Tally(list(spec.judges)), watcher)
        self._recorder.origins = {judge.name: origin_of(judge) for judge in resolve_judges(spec)}
        self._stops: list[Stop] = []
        self._no_verdicts = NoVerdicts(spec, calls, keep_going=options.keep_going)
        self._cascading = {name for p in spec.panels.values() if p.min_confidence for name in p.judges[:-1]}

    async def judge(self, api_keys: dict[str, ApiKey]) -> None:
        options, calls, schedule, recorder = self._options, self._calls, self._schedule, self._recorder
        # This ignores --limit, so that no reply keeps a verdict from an old parser.
        stale = outdated(self._spec, calls, options.shard, schedule.stored)
        appender = self._writer.appender
        priced = await run_sync(price_superseded, self._spec, calls, options.shard, schedule.stored, appender)
        if await reread(self._spec, calls, stale, schedule.stored, appender) or priced:
            await self._refresh()
        await run_sync(self._no_verdicts.review, schedule.stored)
        if not api_keys and options.until_width is None:
            return
        if not options.batch and schedule.batches:
            async with self._sender(api_keys, batch=True) as collector:
                await recorder.during(collector, partial(collector.send, calls, stale[:0]), batch=True)
            self._stops += collector.stops
            await self._refresh()
        recorder.tally.begin(calls, schedule.planned(schedule.items), schedule.stored)
        self._writer.appender.open()
        async with self._sender(api_keys, batch=options.batch) as sender:
            await recorder.during(sender, partial(self._send_all, sender), batch=options.batch)
        self._stops += sender.stops

    async def _refresh(self) -> None:
        await self._recorder.flush()
        await run_sync(self._schedule.refresh)
        await run_sync(self._no_verdicts.review, self._schedule.stored)

    @asynccontextmanager
    async def _sender(self, api_keys: dict[str, ApiKey], *, batch: bool) -> AsyncIterator[Sender]:
        options, outbox, replies = self._options, self._recorder.outbox, self._schedule.stored.replies
        budget = None
        if options.max_cost is not None:
            budget = budget_left(
                options.max_cost, options.shard, self._writer.folder, replies, self._schedule.batches
            )
        job = Job(
            self._spec, api_keys, 1 / options.shard.count, budget, unproven=tuple(self._no_verdicts.unproven)
        )
        if batch:
            from judgemeter.runner.batch.sender import open_batches

            async with open_batches(job, options, self._book, self._recorder, replies) as batches:
                yield batches
            return
        if options.ray is None and (options.workers or 1) == 1:
            async with open_engine(job, outbox) as engine:
                yield engine
            return
        from judgemeter.runner.workers.local import local_workers
        from judgemeter.runner.workers.pool import WorkerPool

        if options.ray is None:
            workers = local_workers(options.workers or 1)
        else:
            from judgemeter.runner.workers.ray_actors import ray_workers

            workers = ray_workers(options.ray, options.workers)
        with workers as handles:
            yield WorkerPool(job, handles, outbox)

    async def _send_all(self, sender: Sender) -> None:
        for items in self._schedule.rounds():
            await self._send(sender, self._schedule.pending(items))
            for numbers in self._schedule.follow_ups(items):
                # A spent budget or an unfinished batch is not a judge's failure, so it passes no item on.
                if any(stop.reason != "provider" for stop in (*self._stops, *sender.stops)):
                    break
                # A judge that never says how sure it is would pass every item on to a dearer one.
                if {*self._no_verdicts.stopped} & self._cascading:
                    break
                self._recorder.tally.expect(self._calls, numbers)
                await self._send(sender, numbers)
            if sender.stops or self._recorder.halted or self._no_verdicts.stopped:
                return

    async def _send(self, sender: Sender, numbers: Numbers) -> None:
        watched = list(self._no_verdicts.unproven)
        await self._send_once(sender, self._no_verdicts.allowed(numbers))
        # A judge's calls may have been held back just before its first verdict arrived.
        while not (self._options.batch or self._recorder.halted or sender.stops):
            unsent = numbers[self._schedule.stored.positions[numbers] < 0]
            unsent = self._no_verdicts.allowed(self._calls.by_judges(unsent, watched))
            if not 0 < len(unsent) < len(numbers):
                return
            await self._send_once(sender, numbers := unsent)

    async def _send_once(self, sender: Sender, numbers: Numbers) -> None:
        if self._recorder.halted or not (len(numbers) or self._options.batch):
            return
        await sender.send(self._calls, self._schedule.outside_batches(numbers))
        if self._recorder.halted:
            return
        await self._refresh()
        left = unread(self._spec, numbers, self._schedule.stored)
        if await reread(self._spec, self._calls, left, self._schedule.stored, self._writer.appender):
            await self._refresh()

    def finish(self, warnings: list[Notice], started: float) -> RunResult:
        self._writer.appender.close()
        self._stops += self._no_verdicts.stops
        schedule, tally = self._schedule, self._recorder.tally
        stored, rates, items, early_stop = schedule.stored, schedule.flag_rates, schedule.items, None
        if rates is not None:
            items, spared = np.split(items, [len(items) if self._stops else rates.judged])
            saved = schedule.pending(spared)
            early_stop = rates.result(len(saved), tally.likely_cost(self._calls, saved))
        required = schedule.required(items)
        judges = judge_runs(self._spec, self._calls, items, required, schedule, tally)
        remaining = len(stored.unanswered(required))
        cost, limit = stored.replies.totals.cost(), self._options.max_cost
        if cost is not None and limit is not None and cost > limit * (1 + 1e-9):
            remedy = (
                "That limit is hard only if each judge's params have an output cap that the server obeys."
            )
            warnings.append(
                Notice("over_budget", f"The run has cost ${cost:g}, more than --max-cost. {remedy}")
            )
        unsettled = sum(dollars for _, dollars in read_unsettled(self._writer.folder))
        result = RunResult(
            out=str(self._writer.folder),
            complete=not remaining,
            items=len(items),
            sent=sum(judge.sent for judge in judges.values()),
            remaining=remaining,
            seconds=time.monotonic() - started,
            cost=cost,
            lost_replies_cost=round(stored.replies.totals.lost_replies_cost + unsettled, 10) or None,
            judges=judges,
            stops=self._stops,
            warnings=warnings,
            early_stop=early_stop,
        )
        self._writer.tidy(stored.replies)
        return result
