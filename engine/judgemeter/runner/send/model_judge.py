"""One model judge: its requests, its replies and what they cost."""

import httpx
import orjson

from judgemeter.judging.prompt import Messages, format_instruction, with_instruction
from judgemeter.judging.schema import reply_schema
from judgemeter.judging.verdict import Reader
from judgemeter.providers.pricing import pricer
from judgemeter.providers.registry import endpoint
from judgemeter.providers.wire import Fault, Reply, Usage
from judgemeter.runner.limits.budget import Quote
from judgemeter.runner.limits.tokens import TokenGauge
from judgemeter.runner.send.api_keys import Key
from judgemeter.spec.model import Spec


class ModelJudge:
    def __init__(self, spec: Spec, name: str, key: Key, *, batch: bool = False) -> None:
        self.name = name
        self.endpoint = endpoint(spec, name, reply_schema(spec))
        self.reader = Reader(spec, name)
        self.pricer = pricer(spec, name, batch=batch)
        self.gauge = TokenGauge(self.endpoint.output_cap)
        self._own_price = spec.judges[name].price is not None
        self._instruction = format_instruction(spec, name)
        self._url = httpx.URL(self.endpoint.url)
        self._headers = httpx.Headers({"content-type": "application/json"})
        self._headers.update(self.endpoint.headers(key.secret))

    def shown(self, messages: Messages | None) -> Messages:
        """The messages as this judge gets them."""
        assert messages is not None
        return with_instruction(messages, self._instruction)

    def body(self, messages: Messages | None) -> bytes:
        return orjson.dumps(self.endpoint.body(self.shown(messages)))

    def request(self, body: bytes) -> httpx.Request:
        # Given a stream, httpx adds no headers of its own; the transport does that.
        return httpx.Request("POST", self._url, headers=self._headers, stream=httpx.ByteStream(body))

    def cost(self, outcome: Reply | Fault) -> float | None:
        """The spec's price, else what the provider states, else the price table. None where it is unknown."""
        usage = outcome.usage
        if usage is None or not usage.counted:
            return None
        if self.pricer is None or (usage.cost is not None and not self._own_price):
            return usage.cost
        return self.pricer.cost(usage, outcome.model_served if isinstance(outcome, Reply) else None)

    def quote(self, size: int) -> Quote:
        """For a request of `size` bytes."""
        likely, at_worst = self.gauge.at_most(size)
        return Quote(self.estimate(likely), self.estimate(at_worst))

    def estimate(self, usage: Usage) -> float:
        """What the budget counts for a usage. A budget is refused beforehand where the price is unknown."""
        return 0.0 if self.pricer is None else self.pricer.cost(usage)
