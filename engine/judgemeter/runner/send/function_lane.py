"""Calls to a judge that is the user's own function."""

import time

import anyio

from judgemeter.judging.replies.verdict import Reader, as_json
from judgemeter.judging.user_code import USER_FAULTS, UserFunction, describe
from judgemeter.providers.wire import Reply
from judgemeter.runner.calls.calls import Call
from judgemeter.runner.send.lane import Lane
from judgemeter.runner.send.outbox import Bill, Outbox
from judgemeter.spec.resolved import ResolvedJudge


class FunctionLane(Lane):
    """The function is not retried: it may well retry itself. A resumed run asks its failed calls again."""

    def __init__(self, name: str, judge: ResolvedJudge, concurrency: int, outbox: Outbox) -> None:
        super().__init__(name, concurrency, concurrency, outbox)
        function = judge.settings.function or ""
        self._function = UserFunction(judge.spec, f"judges.{judge.name}.function", function, concurrency)
        self._timeout = judge.settings.timeout
        self._reader = Reader(judge)

    async def ask(self, call: Call) -> bool:
        started = time.monotonic()
        self.in_flight += 1
        text, fault = None, f"no answer within {self._timeout:g} s"
        try:
            with anyio.move_on_after(self._timeout):
                text = as_json(await self._function(dict(call.item or {}))).decode()
        except USER_FAULTS as error:
            fault = f"the function raised {describe(error)}"
        finally:
            self.in_flight -= 1
        bill = Bill(attempts=1, latency=time.monotonic() - started)
        if text is None:
            self.outbox.failed(call, fault, bill)
            return False
        await self.keep(call, Reply("answered", text), bill, self._reader)
        return True
