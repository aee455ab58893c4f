import json
import time

import anyio
import pytest

import judgemeter
from judgemeter.runner.limits.budget import Budget, Quote
from tests.runner.rig import items, response, right_answer, scripted, spec


def spend(script, tmp_path, max_cost, **provider):
    with scripted(script) as server:
        own = spec(server.base_url, provider=provider)
        return judgemeter.run(own, tmp_path / "run", items=items(200), max_cost=max_cost), server.requests


def test_a_short_first_reply_does_not_let_many_long_ones_through(tmp_path):
    def script(request):
        return response(right_answer(request, usage=(100, 3000 if request.number else 20)))

    assert 0.08 < spend(script, tmp_path, 0.1)[0].cost <= 0.1


def test_a_budget_that_was_passed_says_so(tmp_path):
    result, requests = spend(lambda request: response(right_answer(request, usage=(1, 10**6))), tmp_path, 1)
    assert (len(requests), [warning.code for warning in result.warnings]) == (1, ["over_budget"])


@pytest.mark.parametrize("usage", [None, {"prompt_tokens": 0, "completion_tokens": 0}])
def test_a_reply_without_usage_has_an_unknown_cost_and_still_uses_the_budget(usage, tmp_path):
    def script(request):
        return response(json.dumps(json.loads(right_answer(request)) | {"usage": usage}).encode())

    result, requests = spend(script, tmp_path, 0.01)
    assert result.cost is None
    assert len(requests) < 50


def test_attempts_that_time_out_use_the_budget(tmp_path):
    result, requests = spend(lambda _: time.sleep(0.3) or b"", tmp_path, 0.002, timeout=0.05)
    assert result.stops[0].reason == "budget"
    assert len(requests) <= 6


def test_a_slow_provider_leaves_money_for_a_fast_one():
    async def calls_started(budget, lane):
        budget.settle(lane, lane, await budget.hold(lane, lane, lambda: Quote(1, 1)), 0, measured=True)
        started = 0
        with anyio.move_on_after(0.05):
            while await budget.hold(lane, lane, lambda: Quote(1, 1)):
                started += 1
        return started

    async def main():
        budget = Budget(10, lanes=2)
        return [await calls_started(budget, lane) for lane in ("slow", "fast")]

    assert anyio.run(main) == [5, 5]
