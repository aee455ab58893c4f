"""Calls to one provider. They are retried here and nowhere else."""

import math
import random
import time
from collections import deque
from collections.abc import Collection
from functools import partial

import anyio
import anyio.lowlevel

from judgemeter.errors import InputError
from judgemeter.judging.parts import image_bytes
from judgemeter.providers.wire import Fault, Reply
from judgemeter.results.run import Stop
from judgemeter.runner.calls.calls import Call
from judgemeter.runner.limits.health import Health
from judgemeter.runner.limits.throttle import LONGEST_RETRY_AFTER
from judgemeter.runner.send.lane import Feed, Lane
from judgemeter.runner.send.model_judge import ModelJudge
from judgemeter.runner.send.outbox import Bill, Outbox
from judgemeter.runner.send.provider_client import ProviderClient
from judgemeter.runner.send.sign_in import SignIn, SignInError

_FIRST_WAIT, _LONGEST_WAIT = 0.1, 8.0
# How much of `retries` a fault uses up. A 429 is free of charge; an attempt that timed out may be billed.
_RATE_LIMITED, _TIMED_OUT = 0.5, 2.0
# A refusal uses up little if the run's own calls fill the server, in this process or in another.
_CROWDED_OUT = {"here": 0.125, "elsewhere": 0.001}
# Time for other calls in flight to be rejected too, which shows that this item is not at fault.
_OTHER_REJECTIONS_SECONDS = 0.25
# How many of a judge's calls with a bare 403 may wait to learn whether the key is at fault.
_MOST_FORBIDDEN = 64


class ProviderLane(Lane):
    def __init__(
        self,
        name: str,
        client: ProviderClient,
        judges: dict[str, ModelJudge],
        *,
        with_fallback: Collection[str],
        workers: tuple[int, int],
        outbox: Outbox,
        sign_in: SignIn | None = None,
    ) -> None:
        super().__init__(name, *workers, outbox)
        self.client, self.sign_in = client, sign_in
        self._attempt = client.attempt if sign_in is None else self._signed_attempt
        self._judges, self._with_fallback = judges, with_fallback
        self._health = {judge: Health(client.provider.patience) for judge in judges}
        self._stopped_judges: dict[str, Stop] = {}
        # Each judge's calls whose retries ran out since its last answer, and those that get a second round.
        self._given_up: dict[str, list[tuple[Call, str, Bill]]] = {judge: [] for judge in judges}
        # Each judge's calls that got a bare 403, and when. The call or the key may be at fault.
        self._forbidden = {judge: deque[tuple[float, Call, str, Bill]]() for judge in judges}
        self._again: deque[Call] = deque()
        self._asked_again: dict[bytes, Bill] = {}

    @property
    def stops(self) -> list[Stop]:
        return [*self._stopped_judges.values(), *super().stops]

    async def run(self, feeds: list[Feed]) -> None:
        async def next_call(feed: Feed) -> Call | None:
            return self._again.popleft() if self._again else await feed()

        try:
            async with anyio.create_task_group() as timers:
                for gate in set(self.client.gates.values()):
                    timers.start_soon(gate.set_timers)
                await super().run([partial(next_call, feed) for feed in feeds])
                timers.cancel_scope.cancel()
        finally:
            for judge in self._judges:
                self._record_given_up(judge)
                self._record_forbidden(judge, math.inf)

    def most_workers(self, call: Call) -> int:
        return self.client.gates[call.judge].concurrency.limit

    async def ask(self, call: Call) -> bool:
        if call.judge in self._stopped_judges:
            self.outbox.skipped(call)
            await anyio.lowlevel.checkpoint()
            return False
        judge = self._judges[call.judge]
        if not (size := image_bytes(call.prompt)):
            return await self._ask(call, judge, judge.body(call.prompt, call.shared))
        async with judge.image_room.taken(size):
            if call.judge in self._stopped_judges:
                self.outbox.skipped(call)
                return False
            try:
                body = judge.body(call.prompt, call.shared)
            except InputError as error:
                self.outbox.failed(call, str(error), self._asked_again.get(call.key) or Bill())
                return False
            return await self._ask(call, judge, body)

    async def _ask(self, call: Call, judge: ModelJudge, body: bytes) -> bool:
        health = self._health[call.judge]
        bill = self._asked_again.get(call.key) or Bill()
        used, fault = 0.0, None
        health.started(call.key)
        health.open_calls += 1
        try:
            while outcome := await self._attempt(self, judge, body, bill, fault):
                if isinstance(outcome, Reply):
                    fault = None
                    self._on_answer(call.judge, bill)
                    await self.keep(call, outcome, bill, judge.reader)
                    return True
                fault = outcome
                crowd = self.client.gates[call.judge].fills_server() if fault.load == "busy" else None
                used += _CROWDED_OUT[crowd] if crowd else _weight(fault, bill)
                if not self._retries(call, fault, used, crowded_out=crowd is not None):
                    break
                await anyio.sleep(backoff(fault, used))
        except SignInError as error:
            self._give_up_on(call.judge, str(error))
            if fault is None and not self.stopped:
                self.outbox.skipped(call)
        finally:
            health.open_calls -= 1
            if fault is not None:
                self._on_failure(call, fault, bill)
        if fault is not None and fault.action == "stop" and not self.stopped:
            await anyio.sleep(_OTHER_REJECTIONS_SECONDS)
        return False

    async def _signed_attempt(
        self, lane: Lane, judge: ModelJudge, body: bytes, bill: Bill, last: Fault | None
    ) -> Reply | Fault | None:
        """An attempt that is made again with a new key if its key has expired. That uses up no retry."""
        attempt = partial(self.client.attempt, lane, judge, body, bill, last)
        assert self.sign_in is not None
        return await self.sign_in.send(attempt, hash(body), lambda: self.in_flight)

    def _retries(self, call: Call, fault: Fault, used: float, *, crowded_out: bool) -> bool:
        """Whether to try again. Also stops the judge or the lane if the fault would affect every call."""
        if (fault.retry_after or 0) > LONGEST_RETRY_AFTER and fault.action in ("retry", "slow"):
            asked = f"{fault.message} (it asks for a wait of {fault.retry_after:.0f} s)"
            self._give_up_on(call.judge, asked, alone=True)
        elif not crowded_out and (reason := self._health[call.judge].fault(call.key, fault)):
            self._give_up_on(call.judge, reason, alone=fault.action != "stop" or fault.load == "daily_quota")
        if self.stopped or call.judge in self._stopped_judges or fault.action in ("fail", "stop"):
            return False
        if used > self.client.provider.retries:
            return False
        self.outbox.retrying(call.judge, fault.message)
        return True

    def _give_up_on(self, judge: str, reason: str, *, alone: bool = False) -> None:
        """One model can be down while the provider's others work, and a fallback must get its turn."""
        others = self._judges.keys() - self._stopped_judges.keys() - {judge}
        if others and (alone or judge in self._with_fallback):
            self._stopped_judges.setdefault(judge, Stop(self.name, "provider", reason, judge))
        else:
            self.stop("provider", reason)

    def _on_failure(self, call: Call, fault: Fault, bill: Bill) -> None:
        if reason := self._health[call.judge].failed(call.key, fault):
            self._give_up_on(call.judge, reason, alone=True)
        # A call with images is never kept, since it would take the memory that the next ones wait for.
        can_keep = not image_bytes(call.prompt)
        if can_keep and fault.action == "stop" and fault.denied and not (fault.certain or bill.charged):
            forbidden = self._forbidden[call.judge]
            forbidden.append((time.monotonic(), call, fault.message, bill))
            if len(forbidden) > _MOST_FORBIDDEN:
                self._record_forbidden(call.judge, forbidden[0][0])
        elif (
            not can_keep
            or fault.action in ("fail", "stop")
            or call.key in self._asked_again
            or not self.client.provider.retries
        ):
            self.outbox.failed(call, fault.message, bill)
        else:
            self._given_up[call.judge].append((call, fault.message, bill))

    def _on_answer(self, judge: str, answered: Bill) -> None:
        given_up = self._given_up[judge]
        if self._health[judge].answered():
            # The model is back after an outage, so the calls that ran out of retries get another round.
            self._again += [call for call, _, _ in given_up]
            self._asked_again |= {call.key: bill for call, _, bill in given_up}
            given_up.clear()
        if given_up:
            self._record_given_up(judge)
        if self._forbidden[judge]:
            # Only a call that was sent after a 403 shows that the key still worked then.
            self._record_forbidden(judge, time.monotonic() - (answered.latency or 0))

    def _record_forbidden(self, judge: str, until: float) -> None:
        """These calls have failed, unless their judge has stopped, in which case they count as not made."""
        forbidden = self._forbidden[judge]
        while forbidden and forbidden[0][0] <= until:
            _, call, message, bill = forbidden.popleft()
            if self.stopped:
                continue
            if judge in self._stopped_judges:
                self.outbox.skipped(call)
            else:
                self.outbox.failed(call, message, bill)

    def _record_given_up(self, judge: str) -> None:
        while self._given_up[judge]:
            self.outbox.failed(*self._given_up[judge].pop())


def _weight(fault: Fault, bill: Bill) -> float:
    return _RATE_LIMITED if fault.action == "slow" else _TIMED_OUT if bill.latency is None else 1


def backoff(fault: Fault, used: float) -> float:
    """What the provider asked for, plus a wait that doubles and has jitter."""
    wait = min(_FIRST_WAIT * 2.0 ** min(used - 1, 10), _LONGEST_WAIT)
    return float(min(fault.retry_after or 0, LONGEST_RETRY_AFTER) + wait * random.uniform(0.5, 1))
