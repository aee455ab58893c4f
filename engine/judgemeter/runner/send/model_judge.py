"""One model judge: its requests, its replies and what they cost."""

import httpx
import orjson

from judgemeter.judging.parts import Message, Prompt, as_messages
from judgemeter.judging.schema import format_instruction, reply_schema
from judgemeter.judging.verdict import Reader
from judgemeter.providers.pricing import pricer
from judgemeter.providers.registry import endpoint
from judgemeter.providers.wire import UNBILLED, Fault, Reply, Usage
from judgemeter.runner.limits.cost_bound import CostBound
from judgemeter.runner.limits.tokens import TokenGauge
from judgemeter.runner.send.api_keys import ApiKey
from judgemeter.spec.resolved import ResolvedJudge


class ModelJudge:
    def __init__(self, judge: ResolvedJudge, key: ApiKey, *, batch: bool = False) -> None:
        self.name = judge.name
        self.endpoint = endpoint(judge, reply_schema(judge))
        self.reader = Reader(judge)
        self.pricer = pricer(judge, batch=batch)
        self.gauge = TokenGauge(self.endpoint.output_cap)
        # The hosts that have a Batch API are known to obey an output cap.
        self.bound = CostBound(self.pricer, self.gauge, self.endpoint.choices, trust_cap=batch)
        self._own_price = judge.settings.price is not None
        self._instruction = format_instruction(judge)
        self._url = httpx.URL(self.endpoint.url)
        self._headers = httpx.Headers(self.endpoint.headers(key.secret))

    def messages(self, prompt: Prompt) -> list[Message]:
        """The messages as this judge gets them."""
        return as_messages(prompt, self._instruction)

    def body(self, prompt: Prompt) -> bytes:
        return orjson.dumps(self.endpoint.body(self.messages(prompt)))

    def request(self, body: bytes) -> httpx.Request:
        # Given a stream, httpx adds no headers of its own; the transport does that.
        return httpx.Request("POST", self._url, headers=self._headers, stream=httpx.ByteStream(body))

    def cost(self, outcome: Reply | Fault) -> float | None:
        """The spec's price, else what the provider states, else the price table. None where it is unknown."""
        usage = outcome.usage
        if usage is None or not usage.counted:
            return 0.0 if usage is UNBILLED else None
        if self.pricer is None or (usage.cost is not None and not self._own_price):
            return usage.cost
        return self.pricer.cost(usage, outcome.model_served if isinstance(outcome, Reply) else None)

    def estimate(self, usage: Usage) -> float:
        """What the budget counts for this usage. It is 0 without a price, but then --max-cost is refused."""
        return 0.0 if self.pricer is None else self.pricer.cost(usage)
