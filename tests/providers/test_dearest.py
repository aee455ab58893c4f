import random
from dataclasses import replace

import pytest

from judgemeter.providers.pricing import Rates
from judgemeter.providers.wire import Usage


@pytest.mark.parametrize("hours", [(), (1,), (12,), (1, 12)])
def test_the_dearest_cost_is_the_highest_of_the_ways_to_bill_a_call(hours):
    rng = random.Random(1)
    for _ in range(300):
        differences = [rng.choice([0, rng.uniform(-0.3, 1)]) for _ in range(3)]
        rates = Rates(
            rng.random(), rng.random(), *differences, rng.random(), rng.choice([None, rng.random()])
        )
        tokens, output = rng.randrange(1000), rng.randrange(100)
        written = Usage(tokens, output, cache_write_tokens=tokens, reasoning_tokens=output)
        kept_long = [replace(written, **{f"cache_write_{span}h_tokens": tokens}) for span in hours]
        highest = max(map(rates.cost, [Usage(tokens, output), written, *kept_long]))
        assert rates.dearest(tokens, output, ("",), hours) == pytest.approx(highest)
