"""One call at the simulated provider: the key, the limits, the wait, and then an answer or a fault."""

import asyncio
import math
import random
import time
from collections import Counter
from typing import Any

import orjson
from aiohttp import web

from judgemeter.sim.config import SimConfig
from judgemeter.sim.dialects import Dialect
from judgemeter.sim.errors import BAD_KEY, BUSY, DAILY_QUOTA, EXPIRED, NO_QUOTA, SERVER_ERROR, ApiError
from judgemeter.sim.faults import JSON, LOST_REPLIES, encode, send_fault
from judgemeter.sim.judge import Answer, Model
from judgemeter.sim.ledger import Ledger
from judgemeter.sim.rejections import CREDIT_IN_USE, marked_rejection
from judgemeter.sim.tokens import Tokens
from judgemeter.sim.window import Window

# What reading a request of the wrong shape raises.
MALFORMED = (ValueError, LookupError, TypeError, AttributeError)
_SHORT_WAIT = 0.05


def json_response(document: Any, status: int = 200, headers: dict[str, str] | None = None) -> web.Response:
    return web.Response(body=orjson.dumps(document), status=status, headers=headers, content_type=JSON)


def malformed(error: Exception) -> ApiError:
    what = f"{error} is missing" if isinstance(error, KeyError) else str(error)
    return ApiError("invalid", f"The simulated provider cannot read this request: {what}.")


class Provider:
    def __init__(self, config: SimConfig) -> None:
        self.ledger, self.tokens = Ledger(), Tokens()
        self._quota_used = 0
        self._taken_today: Counter[str] = Counter()
        self.configure(config)

    def configure(self, config: SimConfig) -> None:
        self.config = config
        self.model = Model(config)
        self.chance = random.Random(config.seed)
        self._windows: dict[str | None, dict[str, Window]] = {}
        self._slots = asyncio.Semaphore(config.slots) if config.slots else None

    def _windows_of(self, model: str | None) -> dict[str, Window]:
        config = self.config
        judge = config.judges.get(model or "")
        own_rpm = judge.rpm if judge else None
        scope = model if own_rpm or config.per_model else None
        if scope not in self._windows:
            limits = {"requests": own_rpm or config.rpm, "tokens": config.tpm}
            self._windows[scope] = {
                kind: Window(most, config.window) for kind, most in limits.items() if most
            }
        return self._windows[scope]

    def key_problem(self, request: web.Request) -> ApiError | None:
        config, headers = self.config, request.headers
        expiring = config.token_seconds is not None or config.token_uses is not None
        if config.key is None and not expiring:
            return None
        scheme, _, bearer = headers.get("authorization", "").partition(" ")
        keys = [headers.get(name, "") for name in ("x-api-key", "api-key", "x-goog-api-key")]
        for key in filter(None, [*keys, bearer if scheme == "Bearer" else ""]):
            if key == config.key:
                return None
            if key in self.tokens:
                return None if self.tokens.use(key, config) else EXPIRED[config.expired_status]
        return BAD_KEY

    def _quota_spent(self) -> bool:
        return self.config.quota is not None and self._quota_used >= self.config.quota

    def take_quota(self) -> bool:
        if self._quota_spent():
            return False
        self._quota_used += 1
        return True

    def error(self, dialect: Dialect, problem: ApiError, model: str | None = None) -> web.Response:
        headers = self._limit_headers(dialect, model)
        if not self.config.retry_after:
            problem = ApiError(problem.kind, problem.message)
        if problem.wait is not None and dialect.limit_header:
            headers["retry-after"] = str(math.ceil(problem.wait))
            headers["retry-after-ms"] = str(math.ceil(problem.wait * 1000))
        status, document = dialect.error(problem)
        return json_response(document, status, headers)

    async def call(self, dialect: Dialect, request: web.Request) -> web.StreamResponse:
        try:
            raw = await request.read()
        except ConnectionError:
            return web.Response(status=400)
        self.ledger.arrive()
        if problem := self.key_problem(request):
            return self._reject(dialect, problem)
        try:
            body = orjson.loads(raw)
            # Gemini, Vertex AI and dated Azure name the model in the path.
            body.update(request.match_info)
            question = dialect.question(body)
            answer = self.model.answer(question)
        except MALFORMED as error:
            return self._reject(dialect, malformed(error))
        if self._quota_spent():
            return self._reject(dialect, NO_QUOTA)
        model, config = question.model, self.config
        judge = config.judges.get(model)
        no_credit = judge and judge.credit_for is not None and self.ledger.in_flight >= judge.credit_for
        if rejection := CREDIT_IN_USE if no_credit else marked_rejection(question.prompt):
            self.ledger.rejected += 1
            return json_response(rejection[1], rejection[0])
        if judge and judge.daily_quota is not None and self._taken_today[model] >= judge.daily_quota:
            return self._reject(dialect, DAILY_QUOTA)
        if config.slots and not config.queue and self.ledger.in_flight >= config.slots:
            self.ledger.busy += 1
            return self.error(dialect, BUSY, model)
        if problem := self._over_limit(model, answer.input_tokens + answer.output_tokens):
            self.ledger.rate_limited += 1
            return self.error(dialect, problem, model)
        self._taken_today[model] += 1
        self.ledger.accept()
        try:
            return await self._respond(dialect, request, answer, model)
        finally:
            self.ledger.in_flight -= 1

    async def _respond(
        self, dialect: Dialect, request: web.Request, answer: Answer, model: str
    ) -> web.StreamResponse:
        latency = self._latency(model)
        faulty = self.config.fault_share and self.chance.random() < self.config.fault_share
        kind = self.chance.choice(self.config.fault_kinds) if faulty else None
        if kind is None:
            self.take_quota()
        if latency and kind != "429":
            await self._work(latency)
        if kind is None:
            self.ledger.bill(answer)
            response = json_response(dialect.reply(answer), 200, self._limit_headers(dialect, model))
            if self.config.encoding:
                encode(response, self.config.encoding)
            return response
        self.ledger.faults[kind] += 1
        if self.config.bill_lost_replies and kind in LOST_REPLIES:
            self.ledger.bill(answer)
        if kind == "500":
            return self.error(dialect, SERVER_ERROR)
        if kind == "429":
            return self.error(dialect, ApiError("rate", "The simulated provider is busy.", _SHORT_WAIT))
        if kind == "error_in_200":
            return json_response(dialect.error(SERVER_ERROR)[1])
        body = orjson.dumps(dialect.reply(answer))
        return await send_fault(request, kind, body, honest_length=self.ledger.faults[kind] % 2 == 0)

    async def _work(self, seconds: float) -> None:
        """A call keeps its place in the queue, and then its slot, even if the client has left."""
        if self._slots is None:
            await asyncio.sleep(seconds)
            return
        async with self._slots:
            started = time.monotonic()
            await asyncio.sleep(seconds)
            self.ledger.work_seconds += time.monotonic() - started

    def _reject(self, dialect: Dialect, problem: ApiError) -> web.Response:
        self.ledger.rejected += 1
        return self.error(dialect, problem)

    def _latency(self, model: str) -> float:
        judge, jitter = self.config.judges.get(model), self.config.jitter
        latency = self.config.latency if judge is None or judge.latency is None else judge.latency
        return latency * self.chance.uniform(1 - jitter, 1 + jitter) if jitter else latency

    def _over_limit(self, model: str, tokens: int) -> ApiError | None:
        """Counts the call against the limits, unless one of them turns it away."""
        if self.config.concurrency is not None and self.ledger.in_flight >= self.config.concurrency:
            return ApiError("rate", "Too many requests are open at once.", _SHORT_WAIT)
        if not (windows := self._windows_of(model)):
            return None
        if self.config.tpm is not None and tokens > self.config.tpm:
            return ApiError("rate", f"Request too large: {tokens} tokens are more than a minute's limit.")
        now, amounts = time.monotonic(), {"requests": 1, "tokens": tokens}
        for kind, window in windows.items():
            if wait := window.wait(now, amounts[kind]):
                return ApiError("rate", f"Rate limit reached for {kind}.", wait)
        for kind, window in windows.items():
            window.add(now, amounts[kind])
        return None

    def _limit_headers(self, dialect: Dialect, model: str | None) -> dict[str, str]:
        headers = {}
        if self.config.limit_headers and (name := dialect.limit_header):
            for kind, window in self._windows_of(model).items():
                headers[name.format(kind=kind, figure="limit")] = str(int(window.per_minute))
                headers[name.format(kind=kind, figure="remaining")] = str(window.remaining)
        return headers
