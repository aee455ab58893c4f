"""Sends one judge's calls in batches. Being killed at any point never loses a batch or pays twice."""

import gc
import math
import secrets
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import aclosing, nullcontext
from dataclasses import dataclass, field, replace

import anyio
import numpy as np
import pyarrow.compute as pc

from judgemeter.errors import InputError
from judgemeter.providers.batch.base import BatchState
from judgemeter.providers.wire import Fault, Reply
from judgemeter.runner.batch.client import BatchClient, BatchError, BatchGoneError
from judgemeter.runner.batch.unconfirmed import Unconfirmed
from judgemeter.runner.batch.waves import Waves
from judgemeter.runner.calls.calls import Call, Calls, Numbers
from judgemeter.runner.limits.image_load import text_size
from judgemeter.runner.limits.tokens import BYTES_A_TOKEN
from judgemeter.runner.options import Options
from judgemeter.runner.record.recorder import Recorder
from judgemeter.runner.send.outbox import Bill
from judgemeter.store.batches import BatchBook, BatchRecord, call_keys
from judgemeter.store.replies import Replies

# How often a call that expired or errored is put into a batch by one command.
_MOST_SUBMISSIONS = 4
_FLUSH_EVERY = 2000
_IMAGE_BATCH_BYTES = 32_000_000
# Ended batches release what they did not use. No further batch is made for this last share of the budget.
_LAST_SHARE = 0.05


@dataclass
class BatchContext:
    """What the batch lanes of one command share."""

    book: BatchBook
    recorder: Recorder
    stored: Replies  # as they were when the command began
    budget_left: float
    options: Options
    lanes: list["BatchLane"] = field(default_factory=list)
    # For each provider and model, since that is what a queue belongs to.
    waves: dict[tuple[str, str | None], Waves] = field(default_factory=dict)
    # By token, the indexes of the answers that this command has stored from a batch which is still open.
    taken: dict[str, set[int]] = field(default_factory=dict)
    # --resubmit applies only to the batches that were made before this moment.
    began: float = field(default_factory=time.time)
    # An upload is in memory several times over, so lanes with images take turns.
    image_uploads: anyio.Lock = field(default_factory=anyio.Lock)


class BatchLane:
    def __init__(
        self, client: BatchClient, context: BatchContext, calls: Calls, template: BatchRecord
    ) -> None:
        """`template` is a record of this judge without calls."""
        self.open: list[BatchRecord] = []
        self.doubts: list[str] = []
        self.waiting: Numbers = np.empty(0, np.int64)
        self.out_of_money = self.cancelled = False
        self.stopped: Fault | None = None
        # Why the budget cannot be kept, if the host has ignored the output cap.
        self.overrun: str | None = None
        self.collected = 0
        self._client, self._context, self._calls, self._template = client, context, calls, template
        self._submissions: Counter[bytes] = Counter()
        self._rejections = 0
        self._queue_full = False
        self._waves = context.waves.setdefault((template.provider, template.model), Waves())
        self._unconfirmed = Unconfirmed(client, resubmit=context.options.resubmit)

    def resume(self, records: list[BatchRecord], waiting: Numbers) -> None:
        """Takes over the batches that earlier commands left open, and the size of their waves."""
        self.open, self.waiting = records, waiting
        self._waves.size = self._waves.size or min((r.wave for r in records if r.wave), default=None)

    @property
    def has_more(self) -> bool:
        """Whether a further batch may follow. Any lane's open batch may yet release money."""
        if not len(self.waiting) or self.stopped or self.cancelled or self.overrun:
            return False
        if self._context.recorder.outbox.blocks(self._template.judge):
            return False
        return not self.out_of_money or any(lane.open for lane in self._context.lanes) or self._worth_more()

    def _worth_more(self) -> bool:
        options, left = self._context.options, self._context.budget_left
        if left <= _LAST_SHARE * (options.max_cost or 0) / options.shard.count:
            return False
        judge, call = self._client.judge, next(self._calls.read(self.waiting[:1]))
        return judge.bound.quote(judge.outline(call.prompt)).alone <= left

    def _queue_is_taken(self) -> bool:
        """The queue belongs to a model, so judges of one model take turns."""
        if not self._queue_full and self._waves.size is None:
            return False
        own = (self._template.provider, self._template.model)
        return any((r.provider, r.model) == own for lane in self._context.lanes for r in lane.open)

    async def submit(self) -> None:
        """Puts what is waiting into batches, as far as the budget and the provider's queue allow."""
        async with self._context.image_uploads if self._calls.shows_images else nullcontext():
            await self._submit()

    async def _submit(self) -> None:
        if self.out_of_money and (self.open or not (self.has_more and self._worth_more())):
            return
        while self.has_more and not self._queue_is_taken():
            token = secrets.token_hex(8)
            record, lines = self._next_batch(token)
            if not lines:
                return
            # This is reserved before the first await, or another lane would count on the same money.
            self._context.budget_left -= record.held
            self.open.append(record)
            try:
                file_id = await self._client.upload(lines)
            except BatchError:
                self._close(record)
                raise
            self.open[-1] = record = replace(record, created=time.time())
            self._context.book.write(record)
            outcome = await self._client.create(lines, file_id, token)
            if isinstance(outcome, BatchState):
                self.open[-1] = self._confirm(record, outcome)
            elif outcome.action == "retry":
                self._unconfirmed.note(record, outcome)
            else:
                self._close(record)
                self._note_refusal(outcome)
                return
            self.waiting = self.waiting[len(lines) :]
            del lines
            if self._calls.shows_images:
                # httpx's response is in a reference cycle, which keeps the request's content alive.
                gc.collect()
            if self.out_of_money:
                return

    def _next_batch(self, token: str) -> tuple[BatchRecord, list[bytes]]:
        judge, api, lanes = self._client.judge, self._client.api, self._context.lanes
        left = self._context.budget_left
        # The judges that are waiting for money share it evenly.
        part = left / (1 + sum(lane is not self and not lane.open and lane.has_more for lane in lanes))
        entries: list[tuple[str, str, int, bool]] = []
        lines: list[bytes] = []
        size, tokens, held = 0, 0, 0.0
        most_bytes = _IMAGE_BATCH_BYTES if self._calls.shows_images else api.max_bytes
        for call in self._calls.read(self.waiting[: api.max_requests]):
            try:
                body = judge.body(call.prompt, call.shared)
            except InputError as error:
                self.stopped = Fault("stop", str(error))
                break
            line = api.line(f"{token}-{len(lines)}", bytes(body))
            more = judge.gauge.likely(text_size(body)).input_tokens
            alone, most = judge.bound.quote(body)
            self.out_of_money = held + most > part if lines or self.open else alone > left
            too_large = size + len(line) > most_bytes or tokens + more > (self._waves.size or math.inf)
            if self.out_of_money or (lines and too_large):
                break
            entries.append((call.key.hex(), call.item_id, call.trial, call.swapped))
            lines.append(line)
            size, tokens, held = size + len(line), tokens + more, held + most
        record = replace(self._template, token=token, held=held, calls=entries, tokens=tokens)
        return replace(record, wave=self._waves.size), lines

    def _note_refusal(self, fault: Fault) -> None:
        """A full queue frees up when one of our batches ends. If none is open, try only a few more times."""
        self._queue_full = True
        self._rejections += not self._queue_is_taken()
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
                    await self._collect(replace(record, id=state.id), state)
                elif state is not None and state.cancelled:
                    self.cancelled |= not self._may_resubmit(record)
            except BatchGoneError as error:
                self._doubt(record, self._unstored(record), f"cannot be found ({error})")

    async def _collect(self, record: BatchRecord, state: BatchState) -> None:
        if state.fault is not None and state.queue_limit is not None:
            self._did_not_fit(record, state.fault, state.queue_limit)
            return
        numbers = self._numbers(record)
        faults, absent = await self._store(record, state, numbers)
        # Calls without a result were not made, unless the provider counts them as done.
        short = len(record.calls) - len(absent) < state.done
        if not short:
            faults |= dict.fromkeys(absent, state.fault or Fault("retry", "the batch has no result for it"))
        # A run without --batch is a request to make the cancelled calls directly.
        halted = state.cancelled and self._context.options.batch and not self._may_resubmit(record)
        self.cancelled |= halted
        self._wait_again(numbers[list(self._worth_another_try(record, faults, numbers, retry=not halted))])
        await self._context.recorder.flush()
        if self._context.recorder.appender.full:
            return
        if short:
            self._doubt(record, absent, f"has ended, but its results lack {len(absent):,} calls")
        elif halted and faults:
            # The record stays, so that the same command does not undo the cancellation. It costs no more.
            self._release(record)
            self._context.book.write(replace(record, held=0.0))
            self._doubt(record, [], f"was cancelled with {len(faults):,} calls not made")
        else:
            self._close(record)
            if state.fault is not None:
                self._note_refusal(state.fault)
            else:
                self._queue_full, self._rejections = False, 0
                self._waves.passed()
                self.collected += 1

    def _did_not_fit(self, record: BatchRecord, fault: Fault, limit: int) -> None:
        """The provider's queue had no room for the batch, so none of its calls was made."""
        numbers = self._numbers(record)
        self._close(record)
        self._wait_again(numbers)
        # An older record has no count of tokens.
        sizes = self._calls.sizes_of(numbers[numbers >= 0])
        self._waves.rejected(record.tokens or int(sizes.sum()) // BYTES_A_TOKEN, limit)
        if len(record.calls) == 1:
            self._note_refusal(fault)

    def _may_resubmit(self, record: BatchRecord) -> bool:
        return self._context.options.resubmit and record.created < self._context.began

    def _doubt(self, record: BatchRecord, places: list[int], problem: str) -> None:
        """These calls may be paid for, so they are made again only when the user says so."""
        if self._may_resubmit(record):
            self._close(record)
            self._wait_again(self._numbers(record)[places])
            return
        self._forget(record)
        name = record.id or f"of {len(record.calls):,} calls"
        self.doubts.append(f"Batch {name} ({record.judge}) {problem}.")

    def _close(self, record: BatchRecord) -> None:
        self._context.book.remove(record)
        self._context.taken.pop(record.token, None)
        self._release(record)
        self._forget(record)

    def _release(self, record: BatchRecord) -> None:
        # What a run with another number of shards reserved was taken from every shard, not just this one.
        shard = self._context.options.shard
        if shard.count == 1 or record.shard == shard.name:
            self._context.budget_left += record.held

    def _forget(self, record: BatchRecord) -> None:
        self.open = [other for other in self.open if other.token != record.token]

    async def _find(self, record: BatchRecord) -> BatchState | None:
        found = await self._unconfirmed.find(record)
        if isinstance(found, BatchState):
            self.open[self.open.index(record)] = self._confirm(record, found)
            return found
        if found == "absent":
            self._close(record)
            self._wait_again(self._numbers(record))
            self._note_refusal(Fault("slow", "the provider did not create the batch"))
        elif found == "in doubt":
            self._doubt(
                record, self._unstored(record), "is in doubt: it was never confirmed, and is not listed"
            )
        return None

    def _numbers(self, record: BatchRecord) -> Numbers:
        """Each call's number; -1 for one that an edit of the spec has superseded."""
        numbers: Numbers = pc.index_in(call_keys([record]), self._calls.keys).fill_null(-1).to_numpy()
        return numbers.astype(np.int64)

    def _wait_again(self, numbers: Numbers) -> None:
        """A batch from a run with another number of shards also holds calls that other shards will make."""
        numbers, shard = numbers[numbers >= 0], self._context.options.shard
        items = numbers // len(self._calls.slots)
        self.waiting = np.concatenate(
            [self.waiting, numbers[np.isin(items, shard.select(self._calls.ids, items))]]
        )

    def _unstored(self, record: BatchRecord) -> list[int]:
        """The indexes of unanswered calls. An earlier download may have stored some of the results."""
        stored, taken = self._context.stored, self._context.taken.get(record.token, ())
        places = np.flatnonzero(~stored.answered(stored.positions(call_keys([record]))))
        return [place for place in places.tolist() if place not in taken]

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
                    reader = self._client.judge.reader
                    await self._context.recorder.outbox.answered(call, outcome, bill, reader)
                    self._context.taken.setdefault(record.token, set()).add(place)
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
            body = judge.outline(call.prompt)
            judge.gauge.observe(text_size(body), outcome.usage)
            if self._context.options.max_cost is not None:
                self.overrun = judge.bound.observe(body, outcome.usage, cost) or self.overrun
        return bill

    def _worth_another_try(
        self, record: BatchRecord, faults: dict[int, Fault], numbers: Numbers, *, retry: bool
    ) -> Iterator[int]:
        outbox, most = (
            self._context.recorder.outbox,
            min(_MOST_SUBMISSIONS, self._client.provider.retries + 1),
        )
        # An earlier command may have stored a billed failure of this batch, which must not count twice.
        stored = self._context.stored
        times = stored.look_up("time", stored.positions(call_keys([record]))).fill_null(0).to_numpy()
        for place, fault in faults.items():
            call = self._call(record, place, numbers)
            self._submissions[call.key] += fault.action != "slow" or not self.open[1:]
            again = retry and fault.action in ("retry", "slow") and self._submissions[call.key] < most
            if (fault.usage is not None or not again) and times[place] < record.created:
                outbox.failed(call, fault.message, self._bill(record, call, fault))
            if again:
                outbox.retrying(call.judge, fault.message)
                yield place
            elif fault.action == "stop" and fault.certain:
                self.stopped = fault
