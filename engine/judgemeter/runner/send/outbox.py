"""Finished calls on their way to the store, as Arrow batches."""

import time
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Literal

import orjson
import pyarrow as pa

from judgemeter.judging.replies.verdict import Reader, Verdict
from judgemeter.providers.decode import encode
from judgemeter.providers.wire import Reply, Usage
from judgemeter.runner.calls.calls import Call
from judgemeter.runner.limits.health import ENOUGH_REPLIES
from judgemeter.store.rows import ReplyRow, to_batch

# Replies are parsed in groups of this many, since code that runs many times in a row is much faster.
_GROUP = 64


@dataclass(slots=True)
class Bill:
    """The time, tokens and money that a call's attempts have used so far. A cost of None is unknown."""

    attempts: int = 0
    latency: float | None = None
    usage: Usage | None = None
    cost: float | None = None
    charged: float = 0.0
    # Whether the last attempt may have been billed although its usage never arrived, and why.
    lost: Literal["cut", "timeout"] | None = None
    # This call's part of `Outbox.unsettled`.
    unsettled: float = 0.0

    def add(self, usage: Usage | None, cost: float | None, charged: float) -> None:
        earlier = self.usage
        if earlier is not None and usage is not None:
            usage = Usage(
                earlier.input_tokens + usage.input_tokens,
                earlier.output_tokens + usage.output_tokens,
                earlier.cache_read_tokens + usage.cache_read_tokens,
                earlier.cache_write_tokens + usage.cache_write_tokens,
                earlier.reasoning_tokens + usage.reasoning_tokens,
                raw=usage.raw,
            )
        self.usage = usage or earlier
        self.cost = None if cost is None else cost + (self.cost or 0.0)
        self.charged += charged


@dataclass
class Delivery:
    """Everything that has happened since the outbox was last collected."""

    batches: list[pa.RecordBatch] = field(default_factory=list)
    retries: Counter[str] = field(default_factory=Counter)
    # The keys of calls that were not made, since their judge had stopped.
    skipped: list[bytes] = field(default_factory=list)
    # For each judge, why it last had to retry.
    faults: dict[str, str] = field(default_factory=dict)
    # `Outbox.unsettled` at the time of collection.
    unsettled: float = 0.0


class Outbox:
    def __init__(self) -> None:
        self._rows: list[ReplyRow] = []
        self._group: list[tuple[Call, Reply, Bill, Reader, float]] = []
        # Replies that are waiting for the user's parser and have not been collected.
        self._unread: dict[bytes, ReplyRow] = {}
        self._next = Delivery()
        # Under a budget: the estimated dollars of the calls that were sent and have no row yet.
        self.unsettled = 0.0
        # For each watched judge that has given no usable verdict yet, how many replies it has wasted.
        self.wasted: dict[str, int] = {}

    def blocks(self, judge: str) -> bool:
        return self.wasted.get(judge, 0) >= ENOUGH_REPLIES

    def owes(self, bill: Bill, dollars: float) -> None:
        """Notes what a call will have cost if the process ends before the call has a row."""
        self.unsettled += dollars - bill.unsettled
        bill.unsettled = dollars

    async def answered(self, call: Call, reply: Reply, bill: Bill, reader: Reader) -> None:
        """If the user's parser is slow, the reply is stored first, and its verdict follows as a revision."""
        self.owes(bill, 0.0)
        if not (reader.has_parse_function and _can_be_read(call, reply)):
            self._group.append((call, reply, bill, reader, time.time()))
            if len(self._group) >= _GROUP or call.judge in self.wasted:
                self._read_group()
            return
        row = self._unread[call.key] = _reply_row(call, reply, bill, reader, time.time())
        verdict = await reader.read(reply.text, call.swapped, call.item, call.prompt, row.logprobs)
        if self._unread.pop(call.key, None) is None:
            row = replace(row, revision=1, charged=0.0)
        self._add_verdict(row, call, reader, verdict)
        self._rows.append(row)

    def _read_group(self) -> None:
        group, self._group = self._group, []
        rows = [_reply_row(*entry) for entry in group]
        self._rows += rows
        for row, (call, reply, _, reader, _) in zip(rows, group, strict=True):
            if _can_be_read(call, reply):
                verdict = reader.read_now(reply.text, call.swapped, call.item, call.prompt, row.logprobs)
                self._add_verdict(row, call, reader, verdict)
            elif reply.status == "truncated" and _is_current(call) and call.judge in self.wasted:
                self.wasted[call.judge] += 1

    def _add_verdict(self, row: ReplyRow, call: Call, reader: Reader, verdict: Verdict) -> None:
        row.reader = reader.fingerprint
        row.labels, row.problems, row.rationale, row.extras, row.quote_found, row.scores, row.confidences = (
            verdict
        )
        if call.judge in self.wasted:
            self.wasted[call.judge] += 1
            if verdict.is_usable:
                del self.wasted[call.judge]

    def skipped(self, call: Call) -> None:
        self._next.skipped.append(call.key)

    def failed(self, call: Call, message: str, bill: Bill) -> None:
        self.owes(bill, 0.0)
        self._rows.append(_row(call, bill, "failed", message, time.time()))

    def retrying(self, judge: str, reason: str) -> None:
        self._next.retries[judge] += 1
        self._next.faults[judge] = reason

    def forward(self, delivery: Delivery) -> None:
        """Adds what a worker process delivered."""
        self._next.batches += delivery.batches
        self._next.retries += delivery.retries
        self._next.faults |= delivery.faults

    def collect(self) -> Delivery:
        self._read_group()
        delivery, self._next = self._next, Delivery()
        delivery.unsettled = self.unsettled
        self._rows += self._unread.values()
        self._unread.clear()
        if self._rows:
            delivery.batches.append(to_batch(self._rows))
            self._rows = []
        return delivery


def _is_current(call: Call) -> bool:
    """A batch may answer a call that the run no longer has. Its reply is read if the item comes back."""
    return bool(call.prompt) or call.item is not None


def _can_be_read(call: Call, reply: Reply) -> bool:
    return reply.status == "answered" and _is_current(call)


def _reply_row(call: Call, reply: Reply, bill: Bill, reader: Reader, moment: float) -> ReplyRow:
    row = _row(call, bill, reply.status, reply.detail, moment)
    row.reply, row.model_served = reply.text, reply.model_served
    if reply.tokens and reply.status == "answered":
        row.logprobs = reader.pack(reply.text, reply.tokens)
    return row


def _row(call: Call, bill: Bill, status: str, detail: str | None, moment: float) -> ReplyRow:
    # Fields are assigned, since passing them all as keywords takes longer and this runs for every call.
    row = ReplyRow(call.key, call.item_id, call.judge, call.trial, call.swapped, status, detail)
    row.latency, row.attempts, row.time = bill.latency, bill.attempts, moment
    row.cost, row.charged = bill.cost, bill.charged
    if (usage := bill.usage) is not None:
        row.input_tokens, row.output_tokens = usage.input_tokens, usage.output_tokens
        row.cache_read_tokens, row.cache_write_tokens = usage.cache_read_tokens, usage.cache_write_tokens
        row.reasoning_tokens = usage.reasoning_tokens
        try:
            row.usage = encode(usage.raw)
        except orjson.JSONEncodeError:
            row.usage = None
    return row
