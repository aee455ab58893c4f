"""The concurrency limit against model servers, on a clock of the test's own."""

import heapq
import itertools
import random

import pytest

from judgemeter.runner.limits.concurrency import Concurrency


def queueing(slots, service, gateway=1e9):
    """Each server gives a call's outcome and the time at which the client learns it."""
    free = [0.0] * slots

    def serve(now):
        done = max(now, heapq.heappop(free)) + service(now)
        heapq.heappush(free, done)
        return ("answered", done) if done - now < gateway else ("timed_out", now + gateway)

    return serve


def refusing(slots, service):
    busy = []

    def serve(now):
        busy[:] = [done for done in busy if done > now]
        if len(busy) >= slots(now):
            return "refused", now + 0.002
        busy.append(now + service(now))
        return "answered", busy[-1]

    return serve


def drive(serve, calls, first=64, most=256):
    """Returns the seconds taken, the attempts that got no answer, and the limit at each answer."""
    control, now, events, lost, limits, order = Concurrency(first, most), 0.0, [], 0, [], itertools.count()
    while len(limits) < calls:
        while control.open < min(control.limit, calls - len(limits)):
            now = max(now, control.paused_until)
            outcome, moment = serve(now)
            heapq.heappush(events, (moment, next(order), outcome, control.sent(now)))
        now, _, outcome, flight = heapq.heappop(events)
        control.ended()
        getattr(control, outcome)(flight, now)
        lost += outcome != "answered"
        limits += [control.limit] * (outcome == "answered")
    return now, lost, limits


def varying(mean, spread):
    chance = random.Random(1)
    return lambda _: mean * chance.uniform(1 - spread, 1 + spread)


@pytest.mark.parametrize("first", [4, 64])
@pytest.mark.parametrize("spread", [0, 0.5, 0.9])
@pytest.mark.parametrize("slots", [1, 2, 8])
def test_a_queue_is_kept_short_and_never_empty(slots, spread, first):
    seconds, _, limits = drive(queueing(slots, varying(10, spread)), 1000, first)
    assert 1000 * 10 / slots / seconds >= 0.93
    assert max(limits[500:]) <= 8 * slots


@pytest.mark.parametrize("slots", [1, 2, 16])
def test_refusals_find_the_number_of_slots(slots):
    seconds, refused, _ = drive(refusing(lambda _: slots, varying(5, 0.5)), 1000)
    assert 1000 * 5 / slots / seconds >= 0.95
    assert refused <= 64 + 30


def test_the_limit_rises_again_when_slots_are_added():
    *_, limits = drive(refusing(lambda now: 2 if now < 500 else 40, varying(5, 0.5)), 1000)
    assert (limits[150], limits[-100]) in itertools.product((2, 3), (40, 41))


def test_a_gateway_s_timeout_is_not_met_twice():
    _, lost, _ = drive(queueing(2, varying(10, 0.2), gateway=60), 1000, first=16)
    assert lost <= 30


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    "latency",
    [
        lambda chance: 0.05,
        lambda chance: 30,
        lambda chance: chance.uniform(3, 57),
        lambda chance: 20 * chance.lognormvariate(0, 1),
        lambda chance: chance.expovariate(1 / 30),
        lambda chance: chance.choice([2, 60]),
    ],
)
def test_a_server_whose_latency_ignores_load_is_never_held_back(latency, seed):
    chance = random.Random(seed)
    *_, limits = drive(lambda now: ("answered", now + latency(chance)), 3000)
    assert min(limits) >= 64


def test_slow_calls_that_do_not_queue_get_more_than_the_first_limit():
    *_, limits = drive(lambda now: ("answered", now + 30), 3000)
    assert limits[-1] == 256


def test_a_cut_that_does_not_shorten_latency_is_taken_back():
    *_, limits = drive(lambda now: ("answered", now + (2 if now < 10 else 20)), 2000, most=64)
    assert sum(limit < 64 for limit in limits) < 100


@pytest.mark.parametrize("share", [0.02, 0.2])
@pytest.mark.parametrize("outcome", ["refused", "timed_out"])
def test_faults_at_any_load_leave_the_limit_high(outcome, share):
    chance, latency = random.Random(0), varying(0.5, 0.5)
    *_, limits = drive(
        lambda now: (outcome if chance.random() < share else "answered", now + latency(0)), 5000
    )
    assert sum(limits) / len(limits) >= 55
