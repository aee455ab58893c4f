"""The most that a call can cost, and what to count for one whose usage never arrived."""

from judgemeter.providers.pricing import Pricer
from judgemeter.providers.wire import Usage
from judgemeter.runner.limits.budget import Quote
from judgemeter.runner.limits.image_load import ImageBody, text_size
from judgemeter.runner.limits.tokens import TokenGauge

# What a host may add to a prompt, such as its chat template. The JSON around the text leaves further room.
_ADDED_TOKENS = 128
# Some servers count the tokens that end a reply on top of the cap.
_END_TOKENS = 4
# Until a reply has ended at the cap, the host may be ignoring it. Calls in flight then allow for a reply
# of this many tokens, divided by the number of replies so far, since each makes a longer one less likely.
_UNCAPPED_TOKENS = 8192
# Calls in flight beyond the number of those replies allow for about the longest that any model writes.
# So a tight budget starts with one call and doubles the number with each round of replies.
_LONGEST_REPLY = 131_072
# An account's settings can send a call to the priority tier without the request asking for it.
_USUAL_TIERS, _ALL_TIERS = ("", "default"), ("", "default", "priority")


def input_bound(body: bytes) -> int:
    """The most input tokens that a request can be billed for. No token of text is shorter than a byte."""
    return (body.most_tokens if type(body) is ImageBody else len(body)) + _ADDED_TOKENS


def cache_hours(body: bytes) -> list[int]:
    """The long cache lifetimes that a request may ask for."""
    hours = [1] if b'"ttl":"1h"' in body else []
    return [*hours, 12] if b'"12h"' in body else hours


class CostBound:
    """Bounds one judge's calls. A reply that costs more than the bound allowed for raises the bound."""

    def __init__(
        self,
        pricer: Pricer | None,
        gauge: TokenGauge,
        choices: int,
        hours: list[int] | None,
        *,
        trust_cap: bool,
    ) -> None:
        """`hours` are the cache lifetimes of all requests, or None where each may have its own."""
        # How many of the judge's calls hold a reserve. The caller counts them.
        self.open_calls = 0
        self._hours = hours
        self._pricer, self._gauge = pricer, gauge
        self._most_output = None if gauge.cap is None else (gauge.cap + _END_TOKENS) * choices
        self._extra_input = 0
        self._markup = 1.0
        self._cap_holds, self._replies = trust_cap, 0

    def quote(self, body: bytes) -> Quote:
        usual = self._most_output or self._gauge.long_outputs()[0]
        return Quote(self._dearest(body, usual, _USUAL_TIERS), self.at_worst(body))

    def at_worst(self, body: bytes) -> float:
        if not (longest := self._most_output):
            longest = self._gauge.long_outputs()[1]
        elif not self._cap_holds:
            replies = self._replies or 1
            longest = max(
                longest, _UNCAPPED_TOKENS // replies if self.open_calls < replies else _LONGEST_REPLY
            )
        return self._dearest(body, longest, _ALL_TIERS)

    def _dearest(self, body: bytes, output: int, tiers: tuple[str, ...]) -> float:
        if self._pricer is None:
            return 0.0
        hours = cache_hours(body) if self._hours is None else self._hours
        tokens = input_bound(body) + self._extra_input
        return self._markup * self._pricer.dearest(tokens, output, tiers, hours)

    def unreported(self, body: bytes, *, ran_long: bool = False) -> float:
        """A high estimate: the densest input and the longest reply so far, or the cap after a timeout."""
        seen = self._gauge.highest(text_size(body))
        if seen is None or self._pricer is None:
            return self.quote(body).alone
        seen.input_tokens = min(seen.input_tokens, input_bound(body) + self._extra_input)
        if ran_long:
            seen.output_tokens = max(seen.output_tokens, self._most_output or 0)
        return self._markup * self._pricer.cost(seen)

    def observe(self, body: bytes, usage: Usage, cost: float | None) -> str | None:
        """Learns from a billed call. Returns the reason to stop if the host has ignored the output cap."""
        if usage.input_tokens > input_bound(body):
            self._extra_input = max(self._extra_input, usage.input_tokens - input_bound(body) + _ADDED_TOKENS)
        if cost and self._pricer is not None:
            dearest, tokens, output = self._pricer.dearest, usage.input_tokens, usage.output_tokens
            # Long cache lifetimes only allow more, so the body is searched only if the cost is above this.
            if cost > self._markup * dearest(tokens, output, _USUAL_TIERS, ()) and (
                allowed := dearest(tokens, output, _USUAL_TIERS, cache_hours(body))
            ):
                self._markup = max(self._markup, cost / allowed)
        self._replies += 1
        self._cap_holds |= usage.output_tokens == self._gauge.cap
        if self._most_output is None or usage.output_tokens <= self._most_output:
            return None
        return (
            f"A reply has {usage.output_tokens:,} output tokens, though the cap is {self._gauge.cap:,}, so "
            "--max-cost cannot be kept. In the judge's params, give the cap the name that this server reads "
            "(max_tokens or max_completion_tokens), or run without --max-cost."
        )
