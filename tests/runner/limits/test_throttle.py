"""The throttle against model servers, on a clock of the test's own."""

import math
import random
from collections import deque

import pytest

from judgemeter.runner.limits.throttle import Throttle


def sliding(limit):
    taken = deque()

    def accepts(now):
        while taken and taken[0] <= now - 1:
            taken.popleft()
        return len(taken) < limit(now) and not taken.append(now)

    return accepts


def fixed(limit, seconds=1):
    counts = {}

    def accepts(now):
        window = int(now / seconds)
        counts[window] = counts.get(window, 0) + 1
        return counts[window] <= limit * seconds

    return accepts


def bucket(rate, burst):
    state = [burst, 0.0]

    def accepts(now):
        state[:] = min(burst, state[0] + (now - state[1]) * rate), now
        taken = state[0] >= 1
        state[0] -= taken
        return taken

    return accepts


def drive(accepts, seconds, retry_after=1, offered=1000):
    """Returns the times of accepted and of rejected calls."""
    throttle, now, accepted, rejected, on_the_way = Throttle(), 0.0, [], [], deque()
    while now < seconds:
        while on_the_way and on_the_way[0].time + 0.02 <= now:
            throttle.rejected(on_the_way.popleft(), now, retry_after)
        if now < throttle.paused_until:
            now += 0.005
            continue
        throttle.review(now)
        ticket = throttle.sent(now, 1)
        if accepts(now):
            accepted.append(now)
        else:
            rejected.append(now)
            on_the_way.append(ticket)
        now += 1 / min(offered, throttle.requests.rate)
    return accepted, rejected


def rate(times, start, end):
    return sum(start <= time < end for time in times) / (end - start)


@pytest.mark.parametrize("retry_after", [None, 1])
@pytest.mark.parametrize("offered", [130, 1000])
@pytest.mark.parametrize(
    "server",
    [
        lambda: sliding(lambda _: 100),
        lambda: fixed(100),
        lambda: bucket(100, 100),
        lambda: bucket(100, 10),
        lambda: bucket(100, 2),
    ],
)
def test_a_hidden_limit_is_found_and_used(server, offered, retry_after):
    accepted, rejected = drive(server(), 30, retry_after, offered)
    assert rate(accepted, 10, 30) >= 90
    assert len(accepted) >= 0.85 * 3000
    assert len(rejected) <= 0.05 * (len(accepted) + len(rejected))


def test_the_rate_follows_a_limit_down_and_back_up():
    accepted, rejected = drive(sliding(lambda now: 40 if 20 < now < 40 else 100), 70)
    assert rate(accepted, 25, 40) >= 35
    assert rate(rejected, 25, 40) <= 2
    assert rate(accepted, 55, 70) >= 90


def test_a_limit_counted_by_the_minute_is_used_up():
    accepted, rejected = drive(fixed(100, 60), 300, retry_after=None)
    assert len(accepted) >= 0.85 * 30_000
    assert len(rejected) <= 0.2 * len(accepted)


@pytest.mark.parametrize("share", [0.01, 0.03, 0.1, 0.2])
def test_429s_that_no_slowing_stops_do_not_strangle_the_run(share):
    chance = random.Random(0)
    accepted, _ = drive(lambda _: chance.random() > share, 30, retry_after=None)
    # Cutting the rate at every 429 would leave about a hundredth of what was offered.
    assert len(accepted) >= 30_000 * (1 - share) / 3


def test_a_long_retry_after_pauses_every_worker():
    throttle = Throttle()
    throttle.rejected(throttle.sent(5.0, 1), 5.1, 20)
    assert throttle.paused_until == pytest.approx(25.1)
    assert throttle.requests.ceiling == math.inf
