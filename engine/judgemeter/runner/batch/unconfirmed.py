"""Looks for a batch whose submission was never confirmed, and says how long it may still take to appear."""

import time
from contextlib import aclosing
from typing import Literal

from judgemeter.providers.batch.base import BatchState
from judgemeter.providers.wire import Fault
from judgemeter.runner.batch.client import CREATION_SECONDS, BatchClient
from judgemeter.store.batches import BatchRecord

# How long a batch that was just created may take to show in the provider's list.
_LISTING_LAG = 10
# How long a command keeps looking before it reports that the batch is in doubt.
_PATIENCE = 60
# The provider itself answered with an error, so it is no longer working on the request.
_ANSWERED = ("HTTP 500", "HTTP 503")


class Unconfirmed:
    def __init__(self, client: BatchClient, *, resubmit: bool) -> None:
        self._client, self._resubmit = client, resubmit
        self._not_ours: set[str] = set()
        # For this command's own submissions: when each failed, and whether the provider had finished with it.
        self._failures: dict[str, tuple[float, bool]] = {}

    def note(self, record: BatchRecord, fault: Fault) -> None:
        self._failures[record.token] = (time.time(), fault.message.startswith(_ANSWERED))

    async def find(self, record: BatchRecord) -> BatchState | Literal["wait", "absent", "in doubt"]:
        since, answered = self._failures.get(record.token, (record.created, False))
        age, by_token, alike_running = time.time() - since, self._client.api.keeps_token, False
        for state in await self._client.created_since(record.created):
            alike = not by_token and state.total == len(record.calls) and state.id not in self._not_ours
            if state.token == record.token or (
                alike and state.phase == "ended" and await self._is_ours(record, state)
            ):
                return state
            alike_running |= alike and state.phase == "running"
        if alike_running or age < _LISTING_LAG:
            return "wait"
        if by_token and (answered or age > CREATION_SECONDS + _LISTING_LAG):
            return "absent"
        given_up = self._resubmit and record.token not in self._failures
        return "in doubt" if given_up or answered or age >= _PATIENCE else "wait"

    async def _is_ours(self, record: BatchRecord, state: BatchState) -> bool:
        """Whether the batch is ours, judged by its result ids, for APIs that do not keep our token."""
        async with aclosing(self._client.results(state)) as results:
            first, _ = await anext(results, ("", None))
        if not first.startswith(record.token):
            self._not_ours.add(state.id)
        return state.id not in self._not_ours
