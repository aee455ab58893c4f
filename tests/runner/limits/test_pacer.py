import time

import anyio
import pytest

from judgemeter.providers.wire import Limits, Usage
from judgemeter.runner.limits.pacer import Pacer
from judgemeter.runner.limits.tokens import counted
from judgemeter.spec.judges import Provider


def admitted(sizes, share=1.0, **limits):
    """Each call's place in the queue and its time, in the order admitted."""
    log = []

    async def main():
        pacer = Pacer(Provider(base_url="http://127.0.0.1/v1", **limits), share)

        async def call(place):
            await pacer.admit(sizes[place], make_room=False)
            log.append((place, time.monotonic()))

        async with anyio.create_task_group() as tasks:
            for place in range(len(sizes)):
                tasks.start_soon(call, place)

    anyio.run(main)
    return log


def test_no_second_holds_more_than_this_process_s_share_even_at_the_start():
    times = [moment for _, moment in admitted([1] * 75, share=0.5, rpm=6000)]
    assert min(later - earlier for earlier, later in zip(times, times[50:], strict=False)) > 1


def test_a_long_prompt_keeps_its_place_and_is_paid_for():
    log = admitted([10] * 5 + [3000] + [10] * 20, tpm=600_000)
    assert [place for place, _ in log] == list(range(26))
    assert log[6][1] - log[5][1] > 0.28


def test_headers_set_only_the_limits_that_the_spec_leaves_out():
    async def main():
        pacer = Pacer(Provider(base_url="http://127.0.0.1/v1", rpm=600), 1)
        pacer.learn(Limits(rpm=60_000, tpm=6000))
        return pacer.throttle.requests.rate, pacer.throttle.tokens.rate

    assert anyio.run(main) == pytest.approx((9.7, 97))


def test_calls_sent_before_a_limit_was_learned_count_against_it():
    async def main():
        pacer = Pacer(Provider(base_url="http://127.0.0.1/v1"), 1)
        first = [await pacer.admit(1) for _ in range(30)]
        pacer.learn(Limits(rpm=6000))
        return (await pacer.admit(1)).time - first[0].time

    assert anyio.run(main) > 0.28


@pytest.mark.parametrize(
    ("accounting", "tokens"),
    [("usage", 110), ("input", 100), ("uncached_input", 40), ("larger_of_cap", 500), ("input_plus_cap", 600)],
)
def test_each_provider_counts_tokens_its_own_way(accounting, tokens):
    assert counted(accounting, Usage(100, 10, cache_read_tokens=60), 500) == tokens
