"""Sends one judge's calls in batches. Being killed at any point never loses a batch or pays twice."""

import secrets
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import aclosing
from dataclasses import dataclass, replace

import numpy as np
import pyarrow.compute as pc

from judgemeter.providers.batch.base import BatchState
from judgemeter.providers.wire import Fault, Reply
from judgemeter.runner.batch.client import BatchClient, BatchGoneError
from judgemeter.runner.calls.calls import Call, Calls, Numbers
from judgemeter.runner.options import Options
from judgemeter.runner.record.recorder import Recorder
from judgemeter.runner.send.outbox import Bill
from judgemeter.store.batches import BatchBook, BatchRecord, call_keys
from judgemeter.store.replies import Replies

# How often a call that expired or errored is put into a batch by one command.
_MOST_SUBMISSIONS = 4
# How long a batch that was just created may take to show in the provider's list.
_LISTING_LAG = 10
_FLUSH_EVERY = 2000
_MOST_TOP_UPS = 2


@dataclass
class BatchContext:
    """What the batch lanes of one command share."""

    book: BatchBook
    recorder: Recorder
    stored: Replies  # as they were when the command began
    budget_left: float
    options: Options


class BatchLane:
    def __init__(
        self, client: BatchClient, context: BatchContext, calls: Calls, template: BatchRecord
    ) -> None:
        """`template` is a record of this judge without calls."""
        self.open: list[BatchRecord] = []
        self.doubts: list[str] = []
        self.waiting: Numbers = np.empty(0, np.int64)
        self.out_of_money = False
        self.stopped: Fault | None = None
        self._client, self._context, self._calls, self._template = client, context, calls, template
        self._submissions: Counter[bytes] = Counter()
        self._rejections = self._top_ups = 0
        self._queue_full = False
        self._not_ours: set[str] = set()

    async def submit(self) -> None:
        """Puts what is waiting into batches, as far as the budget and the provider's queue allow."""
        if self.out_of_money:
            # Ended batches release unused budget. Spending it all would take ever smaller batches.
            if self.open or self._top_ups >= _MOST_TOP_UPS:
                return
            self._top_ups += 1
        while len(self.waiting) and not self.stopped and not (self._queue_full and self.open):
            token = secrets.token_hex(8)
            calls, lines, held = self._next_batch(token)
            if not calls:
                return
            file_id = await self._client.upload(lines)
            entries = [(call.key.hex(), call.item_id, call.trial, call.swapped) for call in calls]
            record = replace(self._template, token=token, created=time.time(), held=held, calls=entries)
            self._context.book.write(record)
            outcome = await self._client.create(lines, file_id, token)
            if isinstance(outcome, BatchState):
                record = self._confirm(record, outcome)
            elif outcome.action != "retry":
                self._context.book.remove(record)
                self._note_refusal(outcome)
                return
            self.open.append(record)
            self.waiting = self.waiting[len(calls) :]
            self._context.budget_left -= held

    def _next_batch(self, token: str) -> tuple[list[Call], list[bytes], float]:
        judge, api = self._client.judge, self._client.api
        calls: list[Call] = []
        lines: list[bytes] = []
        size, held = 0, 0.0
        for call in self._calls.read(self.waiting[: api.max_requests]):
            body = judge.body(call.prompt)
            line = api.line(f"{token}-{len(lines)}", body)
            likely, most = judge.bound.quote(body)
            self.out_of_money = held + (most if lines or self.open else likely) > self._context.budget_left
            if self.out_of_money or (lines and size + len(line) > api.max_bytes):
                break
            calls.append(call)
            lines.append(line)
            size, held = size + len(line), held + most
        return calls, lines, held

    def _note_refusal(self, fault: Fault) -> None:
        """A full queue frees up when one of our batches ends. If none is open, try only a few more times."""
        self._queue_full = True
        self._rejections += not self.open
        if fault.action != "slow" or self._rejections > min(self._client.provider.retries, 3):
            self.stopped = fault

    def _confirm(self, record: BatchRecord, state: BatchState) -> BatchRecord:
        record = replace(record, id=state.id)
        self._context.book.write(record)
        return record

    async def collect(self) -> None:
        """Looks once at each open batch, and stores the results of those that have ended."""
        for record in list(self.open):
            try:
                state = await (self._client.poll(record.id) if record.id else self._find(record))
                if state is not None and state.phase != "running":
                    await self._collect(record, state)
            except BatchGoneError as error:
                self._doubt(record, self._unstored(record), f"cannot be found ({error})")

    async def _collect(self, record: BatchRecord, state: BatchState) -> None:
        numbers = self._numbers(record)
        faults, absent = await self._store(record, state, numbers)
        self._wait_again(numbers[list(self._worth_another_try(record, faults, numbers))])
        # Calls without a result were not made, unless the provider counts them as done.
        short = len(record.calls) - len(absent) < state.done
        if not short:
            faults = dict.fromkeys(absent, state.fault or Fault("retry", "the batch has no result for it"))
            self._wait_again(numbers[list(self._worth_another_try(record, faults, numbers))])
        await self._context.recorder.flush()
        if self._context.recorder.appender.full:
            return
        if short:
            self._doubt(record, absent, f"has ended, but its results lack {len(absent):,} calls")
            return
        self._close(record)
        if state.fault is not None:
            self._note_refusal(state.fault)
        else:
            self._queue_full = False

    def _doubt(self, record: BatchRecord, places: list[int], problem: str) -> None:
        """These calls may be paid for, so they are made again only when the user says so."""
        if self._context.options.resubmit:
            self._close(record)
            self._wait_again(self._numbers(record)[places])
            return
        self._forget(record)
        name = record.id or f"of {len(record.calls):,} calls"
        self.doubts.append(f"Batch {name} ({record.judge}) {problem}.")

    def _close(self, record: BatchRecord) -> None:
        self._context.book.remove(record)
        self._context.budget_left += record.held
        self._forget(record)

    def _forget(self, record: BatchRecord) -> None:
        self.open = [other for other in self.open if other.token != record.token]

    async def _find(self, record: BatchRecord) -> BatchState | None:
        """Looks for a batch whose submission was never confirmed."""
        unsettled = time.time() < record.created + _LISTING_LAG
        by_token = self._client.api.keeps_token
        for state in await self._client.created_since(record.created):
            alike = not by_token and state.total == len(record.calls) and state.id not in self._not_ours
            if state.token == record.token or (
                alike and state.phase == "ended" and await self._is_ours(record, state)
            ):
                self.open[self.open.index(record)] = self._confirm(record, state)
                return state
            unsettled |= alike and state.phase == "running"
        if not unsettled and by_token:
            self._close(record)
            self._wait_again(self._numbers(record))
            self._note_refusal(Fault("slow", "the provider did not create the batch"))
        elif not unsettled:
            self._doubt(
                record, self._unstored(record), "is in doubt: it was never confirmed, and is not listed"
            )
        return None

    async def _is_ours(self, record: BatchRecord, state: BatchState) -> bool:
        """Whether the batch is ours, judged by its result ids, for APIs that do not keep our token."""
        async with aclosing(self._client.results(state)) as results:
            first, _ = await anext(results, ("", None))
        if not first.startswith(record.token):
            self._not_ours.add(state.id)
        return state.id not in self._not_ours

    def _numbers(self, record: BatchRecord) -> Numbers:
        """Each call's number; -1 for one that an edit of the spec has superseded."""
        numbers: Numbers = pc.index_in(call_keys([record]), self._calls.keys).fill_null(-1).to_numpy()
        return numbers.astype(np.int64)

    def _wait_again(self, numbers: Numbers) -> None:
        self.waiting = np.concatenate([self.waiting, numbers[numbers >= 0]])

    def _unstored(self, record: BatchRecord) -> list[int]:
        """The indexes of unanswered calls. An earlier command may have stored some of the results."""
        stored = self._context.stored
        return [
            int(place) for place in np.flatnonzero(~stored.answered(stored.positions(call_keys([record]))))
        ]

    async def _store(
        self, record: BatchRecord, state: BatchState, numbers: Numbers
    ) -> tuple[dict[int, Fault], list[int]]:
        """Stores the answers. Returns the faults by call index, and the indexes that have no result."""
        places = {f"{record.token}-{place}": place for place in self._unstored(record)}
        faults: dict[int, Fault] = {}
        async with aclosing(self._client.results(state)) as results:
            async for custom_id, outcome in results:
                place = places.pop(custom_id, None)
                if place is None:
                    continue
                if isinstance(outcome, Fault):
                    faults[place] = outcome
                else:
                    call = self._call(record, place, numbers)
                    bill = self._bill(record, call, outcome)
                    await self._context.recorder.outbox.answered(
                        call, outcome, bill, self._client.judge.reader
                    )
                if len(places) % _FLUSH_EVERY == 0:
                    await self._context.recorder.flush()
        return faults, list(places.values())

    def _call(self, record: BatchRecord, place: int, numbers: Numbers) -> Call:
        if numbers[place] >= 0:
            return next(self._calls.read(numbers[place : place + 1]))
        key, item_id, trial, swapped = record.calls[place]
        return Call(bytes.fromhex(key), item_id, record.judge, trial, swapped, [], None)

    def _bill(self, record: BatchRecord, call: Call, outcome: Reply | Fault) -> Bill:
        judge, bill = self._client.judge, Bill(attempts=1)
        if isinstance(outcome, Fault) and outcome.usage is None:
            return bill
        cost = judge.cost(outcome) if record.model == self._template.model else None
        bill.add(outcome.usage, cost, record.held / len(record.calls) if cost is None else cost)
        self._context.budget_left -= bill.charged
        if outcome.usage is not None and call.prompt:
            judge.gauge.observe(len(judge.body(call.prompt)), outcome.usage)
        return bill

    def _worth_another_try(
        self, record: BatchRecord, faults: dict[int, Fault], numbers: Numbers
    ) -> Iterator[int]:
        outbox, most = (
            self._context.recorder.outbox,
            min(_MOST_SUBMISSIONS, self._client.provider.retries + 1),
        )
        for place, fault in faults.items():
            call = self._call(record, place, numbers)
            self._submissions[call.key] += fault.action != "slow" or not self.open[1:]
            again = fault.action in ("retry", "slow") and self._submissions[call.key] < most
            if fault.usage is not None or not again:
                outbox.failed(call, fault.message, self._bill(record, call, fault))
            if again:
                outbox.retrying(call.judge, fault.message)
                yield place
            elif fault.action == "stop" and fault.certain:
                self.stopped = fault
