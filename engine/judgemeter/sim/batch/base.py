"""What the simulated Batch APIs share. A batch is run and billed as soon as it is created."""

import re
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeVar

import orjson
from aiohttp import web
from aiohttp.typedefs import Handler

from judgemeter.sim.dialects import Dialect, Json
from judgemeter.sim.errors import NO_QUOTA, SERVER_ERROR, ApiError
from judgemeter.sim.judge import Answer
from judgemeter.sim.provider import MALFORMED, Provider, json_response, malformed

T = TypeVar("T")

DAY = 24 * 3600
_DEFAULT_PAGE = 20


@dataclass(frozen=True)
class Outcome:
    custom_id: str
    fate: Literal["succeeded", "errored", "expired", "canceled"]
    status: int = 0
    body: Json | None = None
    answer: Answer | None = None


@dataclass
class Batch:
    id: str
    created_at: float
    ends_at: float
    outcomes: list[Outcome] = field(default_factory=list)
    cancelled_at: float | None = None

    @property
    def ended(self) -> bool:
        return time.time() >= self.ends_at

    def count(self, fate: str) -> int:
        return sum(outcome.fate == fate for outcome in self.outcomes) if self.ended else 0


class BatchRoutes:
    def __init__(self, provider: Provider) -> None:
        self._provider = provider

    def _run(self, batch_id: str, dialect: Dialect, calls: list[tuple[str, Json]]) -> Batch:
        self._provider.ledger.batches += 1
        self._provider.ledger.batched_calls += len(calls)
        outcomes = [self._outcome(dialect, custom_id, body) for custom_id, body in calls]
        self._provider.chance.shuffle(outcomes)
        return Batch(batch_id, time.time(), time.time() + self._provider.config.batch_delay, outcomes)

    def _cancel(self, batch: Batch) -> None:
        """Ends the batch now. Half of its calls had been made, and the others are not billed."""
        if batch.ended:
            raise ApiError("invalid", "The batch has ended already.")
        batch.ends_at = batch.cancelled_at = time.time()
        for place in range(len(batch.outcomes) // 2, len(batch.outcomes)):
            outcome = batch.outcomes[place]
            if outcome.answer is not None:
                self._provider.ledger.refund(outcome.answer)
            batch.outcomes[place] = Outcome(outcome.custom_id, "canceled")

    def _outcome(self, dialect: Dialect, custom_id: str, body: Json) -> Outcome:
        draw = self._provider.chance.random() - self._provider.config.batch_expired_share
        if draw < 0:
            return Outcome(custom_id, "expired")
        if draw < self._provider.config.batch_errored_share:
            return Outcome(custom_id, "errored", *dialect.error(SERVER_ERROR))
        try:
            answer = self._provider.model.answer(dialect.question(body))
        except MALFORMED as error:
            return Outcome(custom_id, "errored", *dialect.error(malformed(error)))
        if not self._provider.take_quota():
            return Outcome(custom_id, "errored", *dialect.error(NO_QUOTA))
        self._provider.ledger.bill(answer)
        return Outcome(custom_id, "succeeded", 200, dialect.reply(answer), answer)

    def _rejection(self, ids: list[str], most: int, id_pattern: str) -> str | None:
        """What is wrong with a batch of these ids, if anything."""
        most = self._provider.config.batch_max_requests or most
        if not 1 <= len(ids) <= most:
            return f"A batch holds from 1 to {most} requests, and this one has {len(ids)}."
        if len(set(ids)) < len(ids):
            return "Each custom_id must be unique in its batch."
        if not all(re.fullmatch(id_pattern, custom_id) for custom_id in ids):
            return f"Each custom_id must match {id_pattern}."
        return None

    def _check_size(self, size: int, most: int) -> None:
        most = self._provider.config.batch_max_bytes or most
        if size > most:
            raise ApiError("too_large", f"A batch holds at most {most} bytes, and this one has {size}.")

    def _guarded(self, dialect: Dialect, handler: Handler) -> Handler:
        """`handler` behind the key check, with its errors in the dialect's envelope."""

        async def handle(request: web.Request) -> web.StreamResponse:
            if problem := self._provider.key_problem(request):
                return self._provider.error(dialect, problem)
            try:
                return await handler(request)
            except ApiError as error:
                return self._provider.error(dialect, error)
            except ConnectionError:
                return web.Response(status=400)
            except MALFORMED as error:
                return self._provider.error(dialect, malformed(error))

        return handle


def find(known: Mapping[str, T], identifier: str) -> T:
    if identifier not in known:
        raise ApiError("missing", f"Nothing has the id {identifier}.")
    return known[identifier]


def page(
    request: web.Request, after_name: str, ids: list[str], describe: Callable[[str], Json]
) -> web.Response:
    """A page of `ids`, newest first."""
    ids = ids[::-1]
    start = ids.index(request.query[after_name]) + 1 if after_name in request.query else 0
    shown = ids[start : start + int(request.query.get("limit", _DEFAULT_PAGE))]
    listing = {
        "object": "list",
        "data": [describe(batch_id) for batch_id in shown],
        "has_more": start + len(shown) < len(ids),
        "first_id": shown[0] if shown else None,
        "last_id": shown[-1] if shown else None,
    }
    return json_response(listing)


def json_lines(entries: Iterable[Json]) -> bytes:
    return b"".join(orjson.dumps(entry, option=orjson.OPT_APPEND_NEWLINE) for entry in entries)
