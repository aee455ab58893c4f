"""Prices from the table bundled with genai-prices, which is read offline.

Its `calc_price` takes longer than all the rest of a call. Within one size tier and one period of the day a
price is linear in the token counts, so a few probes give rates that then serve every call.
"""

import time
from bisect import bisect_left
from collections.abc import Collection
from datetime import UTC, datetime
from typing import Any

import genai_prices
from genai_prices.data_snapshot import get_snapshot
from genai_prices.types import ModelPrice, TieredPrices

from judgemeter.providers.pricing import BATCH_SHARE, Rates
from judgemeter.providers.wire import Usage
from judgemeter.spec.hosts.presets import PRESETS
from judgemeter.spec.judges import Provider

# Seconds. Off-peak hours begin on the hour or the half hour.
_PERIOD = 1800
# Bounds the cache against a server that names a new model in every reply.
_MAX_MODELS = 64

# The input size above which each tier begins, and the rates of the base price and of each tier.
Tiers = tuple[list[int], list[Rates]]
# The model, service tier and speed that a reply names.
Served = tuple[str | None, str, str]


class TablePricer:
    """Prices a call by the model and service tier that served it, or else by those that were asked for."""

    def __init__(self, provider_id: str, model: str, context: dict[str, str]) -> None:
        self._provider_id, self._model, self._context = provider_id, model, context
        self._tiers: dict[Served, Tiers] = {}
        # For some service tiers together, their prices without repeats. Most models have only one.
        self._distinct: dict[tuple[str, ...], list[Tiers]] = {}
        self._period = -1.0
        self._look_up(model, context)

    def cost(self, usage: Usage, model_served: str | None = None) -> float:
        self._check_period()
        starts, rates = self._tiers_of((model_served, usage.service_tier, usage.speed))
        return rates[bisect_left(starts, usage.input_tokens)].cost(usage)

    def dearest(self, tokens: int, output: int, tiers: tuple[str, ...], hours: Collection[int]) -> float:
        self._check_period()
        if tiers not in self._distinct:
            every = [self._tiers_of((None, tier, "")) for tier in tiers]
            self._distinct[tiers] = [one for place, one in enumerate(every) if one not in every[:place]]
        most = 0.0
        for starts, rates in self._distinct[tiers]:
            most = max(most, rates[bisect_left(starts, tokens)].dearest(tokens, output, tiers, hours))
        return most

    def _check_period(self) -> None:
        if (period := time.time() // _PERIOD) != self._period:
            self._period, self._tiers, self._distinct = period, {}, {}

    def _tiers_of(self, served: Served) -> Tiers:
        return self._tiers.get(served) or self._learn(served)

    def _learn(self, served: Served) -> Tiers:
        model, tier, speed = served
        context = self._context
        if "processing" not in context:
            context = context | {
                key: value for key, value in (("service_tier", tier), ("speed", speed)) if value
            }
        if len(self._tiers) > _MAX_MODELS:
            self._tiers.clear()
        try:
            self._tiers[served] = self._look_up(model or self._model, context)
        except LookupError:
            self._tiers[served] = self._look_up(self._model, context)
        return self._tiers[served]

    def _look_up(self, model: str, context: dict[str, str]) -> Tiers:
        prices, share = self._prices(model, context), 1.0
        # For a context that it does not know, the table returns the standard price.
        if context.get("processing") == "batch" and prices == self._prices(model, {}):
            share = BATCH_SHARE
        if prices.input_mtok is None and not model.endswith(":free"):
            raise LookupError(model)
        tiered = [price for price in vars(prices).values() if isinstance(price, TieredPrices)]
        starts = sorted({tier.start for price in tiered for tier in price.tiers})
        return starts, [_probe(prices, start + 1, share) for start in [0, *starts]]

    def _prices(self, model: str, context: dict[str, str]) -> ModelPrice:
        return genai_prices.calc_price(
            genai_prices.Usage(input_tokens=1),
            model,
            provider_id=self._provider_id,
            genai_request_timestamp=datetime.fromtimestamp(time.time(), UTC),
            price_context=context,
        ).model_price


def _probe(prices: ModelPrice, size: int, share: float) -> Rates:
    """Finds the rates for calls of `size` input tokens by pricing one more token of each kind."""

    def total(**counts: int) -> Any:
        usage = genai_prices.Usage(**{"input_tokens": size, "output_tokens": 1} | counts)
        return prices.calc_price(usage)["total_price"]

    base = total()
    per_input, per_output = total(input_tokens=size + 1) - base, total(output_tokens=2) - base
    rates = (
        per_input,
        per_output,
        total(cache_read_tokens=1) - base,
        total(cache_write_tokens=1) - base,
        total(output_reasoning_tokens=1) - base,
        base - size * per_input - per_output,
        # The table prices a one-hour write like any other where it has no price of its own for that.
        total(cache_write_tokens=1, cache_write_1h_tokens=1) - base,
    )
    return Rates(*(float(rate) * share for rate in rates))


def table_pricer(
    provider: Provider, model: str, params: dict[str, Any], *, batch: bool
) -> TablePricer | None:
    context = {key: params[key] for key in ("service_tier", "speed") if isinstance(params.get(key), str)}
    try:
        return TablePricer(
            _provider_id(provider),
            model.removeprefix("google/" if provider.preset == "vertex" else "models/"),
            {"processing": "batch"} if batch else context,
        )
    except LookupError:
        return None


def _provider_id(provider: Provider) -> str:
    """A host that the table knows by its address, else the preset, else the maker of the wire API."""
    try:
        return get_snapshot().find_provider(None, None, provider.base_url).id
    except LookupError:
        return PRESETS[provider.preset or provider.api].prices or ""
