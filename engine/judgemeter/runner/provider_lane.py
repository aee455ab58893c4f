"""Calls to one provider: paced, held to a deadline, and retried here and nowhere else."""

import random
import time
from collections import deque
from functools import partial

import anyio
import httpx

from judgemeter.providers.wire import Fault, Reply
from judgemeter.runner.budget import SPENT, Budget
from judgemeter.runner.calls import Call
from judgemeter.runner.health import Health
from judgemeter.runner.keys import Key
from judgemeter.runner.lane import Feed, Lane
from judgemeter.runner.model_judge import ModelJudge
from judgemeter.runner.network import PermanentError, ReplyTooLargeError
from judgemeter.runner.outbox import Bill, Outbox
from judgemeter.runner.pacer import Pacer
from judgemeter.runner.throttle import Throttle, Ticket
from judgemeter.runner.tokens import counted
from judgemeter.spec.judges import Provider

_FIRST_WAIT, _LONGEST_WAIT = 0.1, 8.0
# A provider that asks for a longer wait has a spent hourly or daily quota.
_LONGEST_RETRY_AFTER = 300
# How much of `retries` a fault uses up. A 429 is free of charge; an attempt that timed out may be billed.
_TURNED_AWAY, _TIMED_OUT = 0.5, 2.0


class ProviderLane(Lane):
    def __init__(
        self,
        name: str,
        provider: Provider,
        judges: dict[str, ModelJudge],
        *,
        key: Key,
        transport: httpx.AsyncBaseTransport,
        pacer: Pacer,
        workers: tuple[int, int],
        budget: Budget | None,
        outbox: Outbox,
    ) -> None:
        super().__init__(name, *workers, outbox)
        self._provider, self._judges, self._key = provider, judges, key
        self._transport, self._pacer, self._budget = transport, pacer, budget
        self._health = Health(provider.patience)
        self._next_look_at_headers = 0.0
        # Calls whose retries ran out since the last answer, and those that get a second round.
        self._given_up: list[tuple[Call, str, Bill]] = []
        self._again: deque[Call] = deque()
        self._asked_again: dict[bytes, Bill] = {}

    @property
    def throttle(self) -> Throttle:
        return self._pacer.throttle

    async def run(self, feed: Feed) -> None:
        async def next_call() -> Call | None:
            return self._again.popleft() if self._again else await feed()

        try:
            await super().run(next_call)
        finally:
            self._record_given_up()

    async def ask(self, call: Call) -> bool:
        judge = self._judges[call.judge]
        body = judge.body(call.messages)
        bill = self._asked_again.get(call.key) or Bill()
        self._health.started(call.key)
        used = 0.0
        fault = None
        try:
            while outcome := await self._attempt(judge, body, bill, fault):
                if isinstance(outcome, Reply):
                    fault = None
                    await self.keep(call, outcome, bill, judge.reader)
                    self._on_answer()
                    return True
                fault = outcome
                used += {"slow": _TURNED_AWAY}.get(fault.action, _TIMED_OUT if bill.latency is None else 1)
                if not self._retries(call, fault, used):
                    break
                await anyio.sleep(backoff(fault, used))
        finally:
            if fault is not None:
                self._on_failure(call, fault, bill)
        return False

    async def _attempt(
        self, judge: ModelJudge, body: bytes, bill: Bill, last: Fault | None
    ) -> Reply | Fault | None:
        """None where the lane stopped before anything was sent."""
        budget, accounting, gauge = self._budget, self._provider.token_accounting, judge.gauge
        held, spent = 0.0, None
        if budget is not None:
            amount = await budget.hold(judge.name, partial(_most, judge, len(body)))
            if amount is None:
                self.stop("budget", SPENT)
                return None
            held = amount
        try:
            tokens = counted(accounting, gauge.likely(len(body)), gauge.cap)
            ticket = await self._pacer.admit(tokens, make_room=last is not None and last.action == "slow")
            if self.stopped:
                return None
            outcome = await self._send(judge, body, bill, ticket)
            if outcome.usage is not None:
                gauge.observe(len(body), outcome.usage)
                self._pacer.settle(ticket, counted(accounting, outcome.usage, gauge.cap))
            if outcome.usage is not None or isinstance(outcome, Reply):
                cost = judge.cost(outcome)
                spent = _most(judge, len(body)) if cost is None and judge.pricer else cost or 0.0
                bill.add(outcome.usage, cost, spent)
            return outcome
        finally:
            if budget is not None:
                budget.settle(judge.name, held, spent)

    async def _send(self, judge: ModelJudge, body: bytes, bill: Bill, ticket: Ticket) -> Reply | Fault:
        """Leaves `bill.latency` None where the deadline passed."""
        bill.attempts += 1
        self.in_flight += 1
        started, response, fault = time.monotonic(), None, None
        try:
            # A wall-clock deadline, since each keep-alive byte would restart a read timeout.
            with anyio.move_on_after(self._provider.timeout):
                response = await self._transport.handle_async_request(judge.request(body))
        except httpx.TransportError as error:
            final = isinstance(error, ReplyTooLargeError)
            fault = Fault(
                "stop" if isinstance(error, PermanentError) else "fail" if final else "retry", str(error)
            )
        finally:
            self.in_flight -= 1
        now = time.monotonic()
        bill.latency = None if response is None and fault is None else now - started
        if response is None:
            return fault or Fault("retry", f"no answer within the timeout of {self._provider.timeout:g} s")
        if now >= self._next_look_at_headers:
            self._next_look_at_headers = now + 1 if response.status_code == 200 else now
            self._pacer.learn(judge.endpoint.limits(response.headers))
        assert isinstance(response.stream, httpx.ByteStream)
        content = self._key.hide_in_body(b"".join(response.stream))
        outcome = judge.endpoint.read(response.status_code, response.headers, content)
        if isinstance(outcome, Reply):
            return outcome
        if outcome.action == "slow":
            self._pacer.throttle.rejected(ticket, now, outcome.retry_after)
        return self._key.hide_in_fault(outcome)

    def _retries(self, call: Call, fault: Fault, used: float) -> bool:
        """Whether to try again. Stops the lane where the fault is the provider's and not the call's."""
        if fault.action == "stop":
            self.stop("provider", fault.message)
        elif (fault.retry_after or 0) > _LONGEST_RETRY_AFTER and fault.action != "fail":
            self.stop("provider", f"{fault.message} (it asks for a wait of {fault.retry_after:.0f} s)")
        elif verdict := self._health.fault(call.key, fault):
            self.stop("provider", verdict)
        if self.stopped or fault.action == "fail" or used > self._provider.retries:
            return False
        self._outbox.retrying(call.judge, fault.message)
        return True

    def _on_failure(self, call: Call, fault: Fault, bill: Bill) -> None:
        if verdict := self._health.failed(call.key, fault):
            self.stop("provider", verdict)
        if fault.action in ("fail", "stop") or call.key in self._asked_again or not self._provider.retries:
            self._outbox.failed(call, fault.message, bill)
        else:
            self._given_up.append((call, fault.message, bill))

    def _on_answer(self) -> None:
        if self._health.answered() and self._given_up:
            # The provider was down and is back, so these failed through no fault of their own.
            self._again += [call for call, _, _ in self._given_up]
            self._asked_again |= {call.key: bill for call, _, bill in self._given_up}
            self._given_up.clear()
        self._record_given_up()

    def _record_given_up(self) -> None:
        while self._given_up:
            self._outbox.failed(*self._given_up.pop())


def backoff(fault: Fault, used: float) -> float:
    """What the provider asked for, plus a wait that doubles and has jitter."""
    wait = min(_FIRST_WAIT * 2.0 ** min(used - 1, 10), _LONGEST_WAIT)
    return float(min(fault.retry_after or 0, _LONGEST_RETRY_AFTER) + wait * random.uniform(0.5, 1))


def _most(judge: ModelJudge, size: int) -> float:
    return judge.estimate(judge.gauge.at_most(size))
