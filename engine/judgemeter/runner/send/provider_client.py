"""Makes one attempt at a call: reserves its cost, waits for the rate limit and enforces the deadline."""

import math
import time
from functools import partial

import httpx

from judgemeter.providers.ollama import unless_cut
from judgemeter.providers.wire import UNBILLED, Fault, Limits, Reply
from judgemeter.runner.http.messages import Post
from judgemeter.runner.http.network import PermanentError, ReplyTooLargeError
from judgemeter.runner.limits.budget import SPENT, Budget
from judgemeter.runner.limits.gate import Gate
from judgemeter.runner.limits.image_load import text_size
from judgemeter.runner.limits.pacer import Pacer
from judgemeter.runner.limits.ticket import Ticket
from judgemeter.runner.limits.tokens import counted
from judgemeter.runner.send.api_keys import ApiKey
from judgemeter.runner.send.lane import Lane
from judgemeter.runner.send.model_judge import ModelJudge
from judgemeter.runner.send.outbox import Bill
from judgemeter.spec.judges import Provider


class ProviderClient:
    def __init__(
        self,
        provider: Provider,
        key: ApiKey,
        transport: httpx.AsyncBaseTransport,
        pacers: dict[str, Pacer],
        gates: dict[str, Gate],
        budget: Budget | None,
    ) -> None:
        """Each judge has a pacer and a gate, which it shares with the judges that share its limits."""
        self.provider, self.pacers, self.gates = provider, pacers, gates
        self._key, self._transport, self._budget = key, transport, budget
        self._limits: dict[str, Limits] = {}
        self._next_look: dict[str, float] = {}

    async def attempt(
        self, lane: Lane, judge: ModelJudge, body: bytes, bill: Bill, last: Fault | None
    ) -> Reply | Fault | None:
        """Returns None if the lane stopped before sending. `last` is the call's previous fault."""
        gate, pacer, budget = self.gates[judge.name], self.pacers[judge.name], self._budget
        charged, entered, held, outcome = bill.charged, False, None, None
        try:
            if not gate.fixed:
                await gate.enter()
                entered = True
                if lane.stopped:
                    return None
            if budget is not None:
                if budget.hold_beside_others(lane.name, judge.name, most := judge.bound.at_worst(body)):
                    held = most
                elif (
                    held := await budget.hold(lane.name, judge.name, partial(judge.bound.quote, body))
                ) is None:
                    lane.stop("budget", SPENT)
                    return None
                judge.bound.open_calls += 1
            tokens = judge.gauge.likely_counted(self.provider.token_accounting, text_size(body))
            ticket = await pacer.admit(
                tokens, again=last is not None, make_room=last is not None and last.action == "slow"
            )
            if gate.fixed:
                # Models share a stated concurrency, so a call takes no place while it waits for its rate.
                await gate.enter()
                entered = True
            if lane.stopped:
                return None
            if budget is not None:
                lane.outbox.owes(bill, charged + judge.bound.unreported(body))
            lane.in_flight += 1
            try:
                outcome = await self._send(judge, body, bill, ticket)
            finally:
                lane.in_flight -= 1
            self._account(lane, judge, body, bill, ticket, outcome)
            return outcome
        finally:
            if entered:
                gate.leave()
            if budget is not None and held is not None:
                judge.bound.open_calls -= 1
                spent = bill.charged - charged
                budget.settle(lane.name, judge.name, held, spent, measured=isinstance(outcome, Reply))

    def _account(
        self, lane: Lane, judge: ModelJudge, body: bytes, bill: Bill, ticket: Ticket, outcome: Reply | Fault
    ) -> None:
        usage, cost = outcome.usage, judge.cost(outcome)
        if usage is not None and usage.counted:
            judge.gauge.observe(text_size(body), usage)
            self.pacers[judge.name].settle(
                ticket, counted(self.provider.token_accounting, usage, judge.gauge.cap)
            )
        elif isinstance(outcome, Fault) and (outcome.action == "fail" or outcome.denied):
            self.pacers[judge.name].settle(ticket, 0)
        if usage is not None or isinstance(outcome, Reply):
            bill.add(usage, cost, judge.bound.unreported(body) if cost is None else cost)
        elif bill.lost:
            bill.charged += judge.bound.unreported(body, ran_long=bill.lost == "timeout")
        if self._budget is not None:
            lane.outbox.owes(bill, bill.charged)
            if usage and (overrun := judge.bound.observe(body, usage, cost)):
                lane.stop("budget", f"{judge.name}: {overrun}")

    async def _send(self, judge: ModelJudge, body: bytes, bill: Bill, ticket: Ticket) -> Reply | Fault:
        """Leaves `bill.latency` None where the deadline passed."""
        bill.attempts += 1
        started, response, gate = time.monotonic(), None, self.gates[judge.name]
        flight, deadline = gate.begin(started, after_timeout=bill.lost == "timeout" and bill.latency is None)
        bill.lost = bill.latency = None
        try:
            with deadline:
                response = await self._transport.handle_async_request(Post(judge.route(), body))
        except httpx.TransportError as error:
            bill.latency = time.monotonic() - started
            if isinstance(error, PermanentError):
                return Fault("stop", str(error))
            if not isinstance(error, httpx.ConnectError | httpx.ProxyError):
                bill.lost = "cut"
            return Fault("fail" if isinstance(error, ReplyTooLargeError) else "retry", str(error))
        finally:
            gate.end(flight)
        now = time.monotonic()
        if response is None:
            bill.lost = "timeout"
            allowed = max(self.provider.timeout, math.floor(now - started))
            late = Fault("retry", f"no answer within the timeout of {allowed:g} s", load="timeout")
            gate.faulted(flight, now, late)
            return late
        bill.latency = now - started
        if now >= self._next_look.get(judge.name, 0):
            self._next_look[judge.name] = now + 1 if response.status_code == 200 else now
            self._learn(judge.name, judge.endpoint.limits(response.headers))
        content = self._key.hide_in_body(response.content)
        outcome = judge.endpoint.read(response.status_code, response.headers, content)
        if isinstance(outcome, Reply):
            # A filter answers at once, which says nothing about the model's speed.
            if outcome.usage is not UNBILLED:
                gate.answered(flight, now)
            return unless_cut(body, outcome) if self.provider.preset == "ollama" else outcome
        gate.faulted(flight, now, outcome)
        if outcome.load == "timeout":
            # The model behind the gateway may still finish the call and bill it.
            bill.lost = "timeout"
        elif response.is_success and outcome.action == "retry":
            bill.lost = "cut"
        if outcome.action == "slow" and (gate.fixed or outcome.load != "busy"):
            self.pacers[judge.name].throttle.rejected(ticket, now, outcome.retry_after)
        return self._key.hide_in_fault(outcome)

    def _learn(self, judge: str, limits: Limits) -> None:
        """Each model's headers may state other limits. Where judges share a pacer, the lowest applies."""
        if limits.rpm or limits.tpm:
            self._limits[judge] = limits
            pacer = self.pacers[judge]
            shared = [known for name, known in self._limits.items() if self.pacers[name] is pacer]
            rpm = min((known.rpm for known in shared if known.rpm), default=None)
            tpm = min((known.tpm for known in shared if known.tpm), default=None)
            pacer.learn(Limits(rpm, tpm))
