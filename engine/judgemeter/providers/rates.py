"""Prices that are linear in the token counts."""

from dataclasses import dataclass

from judgemeter.providers.wire import Usage

# OpenAI and Anthropic both halve the price of a batched call.
BATCH_SHARE = 0.5


@dataclass(frozen=True, slots=True)
class Rates:
    """Dollars a token. The cache and reasoning rates are differences from the input and output rates."""

    input: float
    output: float
    cache_read: float = 0
    cache_write: float = 0
    reasoning: float = 0
    request: float = 0

    def cost(self, usage: Usage, model_served: str | None = None) -> float:
        total = self.request + usage.input_tokens * self.input + usage.output_tokens * self.output
        # Cached tokens are capped at the input, so that a host's miscount cannot make a cost negative.
        if usage.cache_read_tokens or usage.cache_write_tokens:
            read = min(usage.cache_read_tokens, usage.input_tokens)
            written = min(usage.cache_write_tokens, usage.input_tokens - read)
            total += read * self.cache_read + written * self.cache_write
        if self.reasoning:
            total += min(usage.reasoning_tokens, usage.output_tokens) * self.reasoning
        return total
