"""Hidden limits of a few requests a minute, on a clock of the test's own."""

import math
import random
from collections import deque

import pytest

from judgemeter.runner.limits.slow_limit import SlowLimit
from judgemeter.runner.limits.throttle import Throttle


def sliding(count, seconds):
    """Each server gives the wait until it would take a call: zero if it took this one."""
    taken = deque()

    def wait(now):
        while taken and taken[0] <= now - seconds:
            taken.popleft()
        return taken[0] + seconds - now if len(taken) >= count else taken.append(now) or 0

    return wait


def fixed(count):
    counts = {}

    def wait(now):
        minute = int((now + 17) / 60)
        counts[minute] = counts.get(minute, 0) + 1
        return 0 if counts[minute] <= count else 60 - (now + 17) % 60

    return wait


def drive(server, seconds, says_when):
    """64 calls go at once, as in a run. Returns the times of accepted and of rejected calls."""
    throttle, now, accepted, rejected, on_the_way = Throttle(), 0.0, [], [], deque()
    while now < seconds:
        while on_the_way and on_the_way[0][0].time + 0.1 <= now:
            ticket, wait = on_the_way.popleft()
            throttle.rejected(ticket, now, math.ceil(wait) if says_when else None)
        if now < throttle.paused_until:
            now += 0.02
            continue
        throttle.review(now)
        ticket = throttle.sent(now, 1)
        if wait := server(now):
            on_the_way.append((ticket, wait))
        (rejected if wait else accepted).append(now)
        now += (
            0.0001
            if ticket.number < 64
            else max(0.1 * (ticket.number == 64), 0.02, 1 / throttle.requests.rate)
        )
    return accepted, rejected


@pytest.mark.parametrize("says_when", [False, True])
@pytest.mark.parametrize("rpm", [20, 60, 100])
@pytest.mark.parametrize("server", [lambda n: sliding(1, 60 / n), lambda n: sliding(n, 60), fixed])
def test_a_low_hidden_limit_is_used_with_few_rejections(server, rpm, says_when):
    accepted, rejected = drive(server(rpm), 900, says_when)
    assert len(accepted) >= 0.85 * 15 * rpm
    assert len(rejected) <= 64 + 0.25 * len(accepted)
    assert sum(time > 180 for time in rejected) <= 0.15 * sum(time > 180 for time in accepted)


def test_the_rate_rises_again_when_the_limit_is_lifted():
    low = sliding(20, 60)
    accepted, _ = drive(lambda now: low(now) if now < 200 else 0, 600, says_when=False)
    assert sum(time > 590 for time in accepted) > 100


def test_a_passing_spell_of_429s_leaves_no_limit_behind():
    accepted, _ = drive(lambda now: 1 < now < 12, 40, says_when=False)
    assert sum(time > 35 for time in accepted) > 150


def test_random_429s_are_not_taken_for_a_low_limit(monkeypatch):
    def accepted():
        chance = random.Random(0)
        return len(drive(lambda _: chance.random() < 0.2, 200, says_when=False)[0])

    learning = accepted()
    monkeypatch.setattr(SlowLimit, "rejected", lambda *_: 0.0)
    assert learning >= 0.95 * accepted()
