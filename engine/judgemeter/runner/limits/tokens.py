"""How many tokens a call will take, learned from the usage of a judge's earlier calls."""

import math

from judgemeter.providers.wire import Usage
from judgemeter.spec.hosts.presets import TokenAccounting

BYTES_A_TOKEN = 4
ASSUMED_OUTPUT_TOKENS = 150

_DECAY = 0.95
_LONG_REPLY, _REPLIES_TO_HALVE = 4096, 50


def counted(accounting: TokenAccounting, usage: Usage, cap: int | None) -> int:
    """What a call counts against a limit on tokens."""
    match accounting:
        case "usage":
            return usage.input_tokens + usage.output_tokens
        case "input":
            return usage.input_tokens
        case "uncached_input":
            return usage.input_tokens - usage.cache_read_tokens
        case "larger_of_cap":
            return max(usage.input_tokens + usage.output_tokens, cap or 0)
        case "input_plus_cap":
            return usage.input_tokens + (cap or usage.output_tokens)


class TokenGauge:
    def __init__(self, cap: int | None) -> None:
        self.cap = cap
        self._calls = self._bytes = self._input = self._cached = self._output = 0.0
        self._most_input_a_byte = 0.0
        self._most_output = self._seen = 0

    def observe(self, size: int, usage: Usage) -> None:
        if not usage.counted:
            return
        density = usage.input_tokens / size
        if density > self._most_input_a_byte:
            self._most_input_a_byte = density
        if usage.output_tokens > self._most_output:
            self._most_output = usage.output_tokens
        self._seen += 1
        self._calls = self._calls * _DECAY + 1
        self._bytes = self._bytes * _DECAY + size
        self._input = self._input * _DECAY + usage.input_tokens
        self._cached = self._cached * _DECAY + usage.cache_read_tokens
        self._output = self._output * _DECAY + usage.output_tokens

    def likely(self, size: int) -> Usage:
        """The usage to expect of a request of `size` bytes."""
        if not self._calls:
            return Usage(size // BYTES_A_TOKEN, min(self.cap or ASSUMED_OUTPUT_TOKENS, ASSUMED_OUTPUT_TOKENS))
        tokens = round(size * self._input / self._bytes)
        return Usage(
            tokens, round(self._output / self._calls), min(tokens, round(self._cached / self._calls))
        )

    def likely_counted(self, accounting: TokenAccounting, size: int) -> float:
        """What a request of `size` bytes is likely to count against a limit on tokens."""
        if accounting == "usage" and self._calls:
            return size * self._input / self._bytes + self._output / self._calls
        return counted(accounting, self.likely(size), self.cap)

    def highest(self, size: int) -> Usage | None:
        """The densest input and the longest reply so far. None before the first reply."""
        return Usage(math.ceil(size * self._most_input_a_byte), self._most_output) if self._seen else None

    def long_outputs(self) -> tuple[int, int]:
        """For a judge without an output cap: the tokens of a long reply, and of one far longer than any yet.

        The first replies to come back are the shortest, so the allowance for a long one shrinks only slowly.
        """
        longest = 2 * self._most_output if self._seen else ASSUMED_OUTPUT_TOKENS
        return longest, max(longest, _LONG_REPLY * _REPLIES_TO_HALVE // (_REPLIES_TO_HALVE + self._seen))
