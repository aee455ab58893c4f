"""What a call costs, in US dollars."""

from typing import Protocol

from judgemeter.providers.rates import BATCH_SHARE, Rates
from judgemeter.providers.wire import Usage
from judgemeter.spec.judges import Price
from judgemeter.spec.presets import PRESETS
from judgemeter.spec.resolved import ResolvedJudge


class Pricer(Protocol):
    def cost(self, usage: Usage, model_served: str | None = None) -> float: ...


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
