"""What a call costs, in US dollars."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Protocol

from judgemeter.providers.wire import Usage
from judgemeter.spec.hosts.presets import PRESETS
from judgemeter.spec.judges import Price
from judgemeter.spec.resolved import ResolvedJudge

# OpenAI and Anthropic both halve the price of a batched call.
BATCH_SHARE = 0.5
# What a long-lived cache write costs, in input prices: one hour at Anthropic, and twelve hours at OpenAI.
_WRITE_1H, _WRITE_12H = 2.0, 2.5


@dataclass(frozen=True, slots=True)
class Rates:
    """Dollars a token. The cache and reasoning rates are differences from the input and output rates."""

    input: float
    output: float
    cache_read: float = 0
    cache_write: float = 0
    reasoning: float = 0
    request: float = 0
    cache_write_1h: float | None = None

    def cost(self, usage: Usage, model_served: str | None = None) -> float:
        total = self.request + usage.input_tokens * self.input + usage.output_tokens * self.output
        # Cached tokens are capped at the input, so that a host's miscount cannot make a cost negative.
        if usage.cache_read_tokens or usage.cache_write_tokens:
            read = min(usage.cache_read_tokens, usage.input_tokens)
            written = min(usage.cache_write_tokens, usage.input_tokens - read)
            total += read * self.cache_read + written * self.cache_write
            if usage.cache_write_1h_tokens or usage.cache_write_12h_tokens:
                hour = min(usage.cache_write_1h_tokens, written)
                total += self._long_writes(hour, min(usage.cache_write_12h_tokens, written - hour))
        if self.reasoning:
            total += min(usage.reasoning_tokens, usage.output_tokens) * self.reasoning
        return total

    def dearest(self, tokens: int, output: int, tiers: tuple[str, ...], hours: Collection[int]) -> float:
        plain = self.request + tokens * self.input + output * self.output
        extra = tokens * self.cache_write + output * self.reasoning
        if hours:
            extra += max(
                self._long_writes(tokens if 1 in hours else 0, 0),
                self._long_writes(0, tokens if 12 in hours else 0),
            )
        return plain + extra if extra > 0 else plain

    def _long_writes(self, hour: int, half_day: int) -> float:
        """What these tokens of long-lived cache writes cost on top of ordinary ones."""
        rates = (self.cache_write_1h or (_WRITE_1H - 1) * self.input, (_WRITE_12H - 1) * self.input)
        return hour * max(rates[0] - self.cache_write, 0) + half_day * max(rates[1] - self.cache_write, 0)


class Pricer(Protocol):
    def cost(self, usage: Usage, model_served: str | None = None) -> float: ...

    def dearest(self, tokens: int, output: int, tiers: tuple[str, ...], hours: Collection[int]) -> float:
        """The cost of these input and output tokens in the dearest of the service tiers.

        Where it costs more, the input counts as written to the cache and the output as reasoning. `hours`
        holds the long cache lifetimes, 1 or 12, that the request asks for.
        """


def pricer(judge: ResolvedJudge, *, batch: bool = False) -> Pricer | None:
    """The judge's own price, else the price table's. None means unknown, which is not zero."""
    own = judge.settings
    if own.price is not None:
        return _stated_rates(own.price, BATCH_SHARE if batch else 1)
    if own.model is None:
        return None
    provider = judge.provider
    if provider.preset and PRESETS[provider.preset].prices is None:
        return None
    from judgemeter.providers.price_table import table_pricer

    return table_pricer(provider, own.model, own.params, batch=batch)


def _stated_rates(price: Price, share: float) -> Rates:
    unit = share / 1e6
    read = price.input if price.cache_read is None else price.cache_read
    write = price.input if price.cache_write is None else price.cache_write
    return Rates(
        price.input * unit, price.output * unit, (read - price.input) * unit, (write - price.input) * unit
    )
