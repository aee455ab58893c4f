"""One model judge: its requests, its replies and what they cost."""

from collections.abc import Callable

from judgemeter.judging.parts import Message, Prompt, as_messages, ready_images
from judgemeter.judging.replies.schema import format_instruction, reply_schema
from judgemeter.judging.replies.verdict import Reader
from judgemeter.judging.rich.images import Image
from judgemeter.judging.shared_start import SharedEnd, with_mark
from judgemeter.providers.decode import encode
from judgemeter.providers.image_rules import token_rule
from judgemeter.providers.pricing import pricer
from judgemeter.providers.registry import endpoint
from judgemeter.providers.wire import UNBILLED, Fault, Reply, Usage
from judgemeter.runner.http.messages import Route
from judgemeter.runner.limits.cost_bound import CostBound, cache_hours
from judgemeter.runner.limits.image_load import ImageBody, ImageRoom
from judgemeter.runner.limits.tokens import BYTES_A_TOKEN, TokenGauge
from judgemeter.runner.send.api_keys import ApiKey
from judgemeter.spec.resolved import ResolvedJudge

# What a chat template may put around an image.
_TOKENS_AROUND_AN_IMAGE = 16


def _sent(image: Image) -> Message:
    return {"type": "image_url", "image_url": {"url": image.address()}}


def _named(image: Image) -> Message:
    return {"type": "image_url", "image_url": {"url": str(image)}}


class ModelJudge:
    def __init__(self, judge: ResolvedJudge, key: ApiKey, *, batch: bool = False) -> None:
        self.name = judge.name
        self.endpoint = endpoint(judge, reply_schema(judge))
        self.reader = Reader(judge)
        self.pricer = pricer(judge, batch=batch)
        self.gauge = TokenGauge(self.endpoint.output_cap)
        hours = None
        if not (judge.rubric.messages_column or judge.rubric.prompt_function):
            # A template gives only text and images, so nothing but the judge's params can ask for a lifetime.
            hours = cache_hours(encode(self.endpoint.body([{"role": "user", "content": "."}])))
        # The hosts that have a Batch API are known to obey an output cap.
        self.bound = CostBound(self.pricer, self.gauge, self.endpoint.choices, hours, trust_cap=batch)
        self.image_room = ImageRoom(sum(bool(other.model) for other in judge.spec.judges.values()))
        self._image_rule = token_rule(judge.settings.model or "")
        self._own_price = judge.settings.price is not None
        self._instruction = format_instruction(judge)
        self._key = key
        self._signed_with, self._route = key.secret, self._new_route()

    def route(self) -> Route:
        """The address and the headers for a request, with the provider's current key."""
        if self._key.secret != self._signed_with:
            self._signed_with, self._route = self._key.secret, self._new_route()
        return self._route

    def _new_route(self) -> Route:
        return Route(self.endpoint.url, self.endpoint.headers(self._key.secret) | self._key.headers)

    def messages(
        self, prompt: Prompt, shared: SharedEnd | None = None, image_part: Callable[[Image], Message] = _named
    ) -> list[Message]:
        """The messages as this judge gets them, with a cache mark at `shared` where its host needs one."""
        messages, mark = as_messages(prompt, self._instruction, image_part), self.endpoint.cache_mark
        return with_mark(messages, shared, mark) if shared and mark else messages

    def body(self, prompt: Prompt, shared: SharedEnd | None = None) -> bytes:
        """The request. Raises InputError if an image's file has changed since it was checked."""
        return self._body(prompt, shared, _sent)

    def outline(self, prompt: Prompt) -> bytes:
        """Stands in for the request where only its tokens and cost matter. No file is read."""
        return self._body(prompt, None, _named)

    def _body(self, prompt: Prompt, shared: SharedEnd | None, part: Callable[[Image], Message]) -> bytes:
        marked = bool(shared and self.endpoint.cache_mark)
        body = encode(self.endpoint.body(self.messages(prompt, shared, part), marked=marked))
        for _, content in prompt:
            if type(content) is not str:
                return self._with_images(body, prompt, loaded=part is _sent)
        return body

    def _with_images(self, body: bytes, prompt: Prompt, *, loaded: bool) -> bytes:
        images = [(part, part.sent_bytes * loaded) for _, part in prompt if isinstance(part, Image)]
        images += ready_images(prompt)
        if not images:
            return body
        rule, text = self._image_rule, max(len(body) - sum(size for _, size in images), 1)
        tokens = sum(rule.tokens(image.width, image.height) for image, _ in images)
        measured = ImageBody(body)
        measured.text_size = text + tokens * BYTES_A_TOKEN
        measured.most_tokens = text + tokens * rule.margin + _TOKENS_AROUND_AN_IMAGE * len(images)
        return measured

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
