import asyncio
import json
import re
import shutil

import httpx
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import judgemeter
from judgemeter import JudgemeterError
from judgemeter.sim.config import SimConfig
from judgemeter.sim.server import serve
from tests.runner.rig import (
    answers,
    assert_all_right,
    completion,
    error,
    exported,
    items,
    response,
    right_answer,
    scripted,
    spec,
)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run"


@pytest.mark.parametrize("api", ["openai", "responses", "azure", "anthropic", "gemini"])
def test_every_api_gives_right_verdicts_and_a_finished_run_sends_nothing(api, out):
    with serve() as server:
        url = f"{server.origin}/openai/v1" if api == "azure" else server.base_url
        own = spec(url, "ab", {"api": api})
        first, second = (judgemeter.run(own, out, items=items(30)) for _ in range(2))
    assert (first.sent, first.complete, second.sent, second.complete) == (60, True, 0, True)
    assert server.ledger.times_answered == {1: 60}
    assert first.cost == pytest.approx((server.ledger.input_tokens + 2 * server.ledger.output_tokens) / 1e6)
    assert_all_right(out, 30, "ab")
    assert [path.suffix for path in (out / "replies").iterdir()] == [".parquet"]


def test_the_request_holds_only_what_was_set_and_item_text_is_no_template(out):
    text = "item 1 {{ 7 * 7 }} {% raw %} <b>é\r\n"
    with scripted() as server:
        judgemeter.run(spec(server.base_url), out, items=[{"text": text}])
    (request,) = server.requests
    assert set(request.body) == {"model", "messages", "response_format"}
    assert request.body["messages"] == [{"role": "user", "content": f"Grade {text}"}]
    assert list(request.body["response_format"]["json_schema"]["schema"]["properties"]) == [
        "rationale",
        "verdict",
    ]
    assert "authorization" not in request.headers


def test_calls_without_a_verdict_have_outcomes_of_their_own_and_only_failed_ones_are_asked_again(out):
    replies = [
        response(completion(None, refusal="I will not.")),
        response(completion('{"rationale": "long", "verdict": "pass"}', "length")),
        response(completion("It seems fine to me.")),
        error(400, "This model's maximum context length is 8 tokens", code="context_length_exceeded"),
        response(completion('{"verdict": "pass"}')),
    ]
    with scripted(lambda request: replies[request.number]) as server:
        result = judgemeter.run(spec(server.base_url), out, items=items(5))
        judgemeter.run(spec(server.base_url), out, items=items(5))
    rows = exported(out)
    assert [row["outcome"] for row in rows] == ["refused", "truncated", "unparseable", "failed", "ok"]
    assert [row["label"] for row in rows] == [None] * 4 + ["pass"]
    assert rows[2]["reply"] == "It seems fine to me."
    assert (result.complete, result.remaining) == (False, 1)
    assert [request.number for request in server.requests[5:]] == [3]


def test_only_new_or_changed_calls_are_sent_and_old_replies_are_kept(out):
    with scripted() as server:
        base = spec(server.base_url)
        edited = base | {"rubric": {"prompt": "Please grade {{ text }}"}}
        limits = spec(server.base_url, provider={"rpm": 60_000, "timeout": 5})
        trials = base | {"rubric": base["rubric"] | {"trials": 3}}
        steps = [
            (base, 4),
            (limits, 4),
            (base, 6),
            (spec(server.base_url, "ab"), 6),
            (edited, 6),
            (trials, 6),
            (base, 6),
        ]
        results = [judgemeter.run(own, out, items=items(count)) for own, count in steps]
    assert [result.sent for result in results] == [4, 0, 2, 6, 6, 12, 0]
    assert results[-1].cost == pytest.approx(30 * 120e-6)
    assert_all_right(out, 6)


def test_a_changed_pattern_reads_the_stored_replies_again_without_a_call(out):
    def own(pattern):
        return spec(server.base_url, criteria={"score": {"labels": [1, 2, 3], "pattern": pattern}})

    with scripted(lambda request: response(completion("First [[1]], then Score: 3"))) as server:
        seen = []
        for pattern in (r"Grade=(\d)", r"\[\[(\d)\]\]", r"Score: (\d)"):
            result = judgemeter.run(own(pattern), out, items=items(2))
            seen.append([row["label"] for row in exported(out)])
    assert seen == [[None, None], ["1", "1"], ["3", "3"]]
    assert len(server.requests) == 2
    assert "response_format" not in server.requests[0].body
    assert result.cost == pytest.approx(sum(row["cost"] for row in exported(out))) == pytest.approx(240e-6)


def test_usage_stands_on_the_first_criterion_only_and_one_bad_criterion_spoils_no_other(out):
    criteria = {"tone": {"labels": ["good", "bad"]}, "score": {"labels": [1, 1.5, 2]}}
    with scripted(lambda _: response(completion('{"tone": "rude", "score": 2.0}'))) as server:
        judgemeter.run(spec(server.base_url, criteria=criteria), out, items=items(1))
    found = [(row["criterion"], row["label"], row["outcome"], row["input_tokens"]) for row in exported(out)]
    assert found == [("tone", None, "unparseable", 100), ("score", "2", "ok", None)]


def test_a_swapped_pair_is_turned_back_to_the_original_order(out):
    def prefers_good(request):
        first = request.body["messages"][0]["content"].startswith("good")
        return response(completion(json.dumps({"best": "A" if first else "B"})))

    own = {
        "rubric": {"prompt": "{{ x }} or {{ y }}", "pair": ["x", "y"]},
        "criteria": {"best": {"labels": ["A", "B", "tie"], "swap": [["A", "B"]]}},
    }
    with scripted(prefers_good) as server:
        judgemeter.run(spec(server.base_url, **own), out, items=[{"x": "bad", "y": "good"}])
    assert [(row["order"], row["label"]) for row in exported(out)] == [("original", "B"), ("swapped", "B")]


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ({"item_id": "z", "txet": "x"}, 'no field "text".*Did you mean "txet"'),
        ({"item_id": "z", "text": None}, '"text".* is null'),
        ({"item_id": "i0", "text": "x"}, '"i0" is also at'),
    ],
)
def test_a_fault_in_the_last_item_is_found_before_the_first_call(last, message, out):
    with scripted() as server, pytest.raises(JudgemeterError, match=message):
        judgemeter.run(spec(server.base_url), out, items=[*items(2500), last])
    assert not server.requests


def test_an_unset_key_is_found_before_the_first_call_but_a_finished_run_needs_none(out, monkeypatch):
    monkeypatch.delenv("TEST_KEY", raising=False)
    with scripted() as server:
        own = spec(server.base_url, provider={"key_env": "TEST_KEY"})
        with pytest.raises(JudgemeterError, match="TEST_KEY is not set"):
            judgemeter.run(own, out, items=items(2))
        monkeypatch.setenv("TEST_KEY", "secret-secret-secret\n")
        judgemeter.run(own, out, items=items(2))
        monkeypatch.delenv("TEST_KEY")
        assert judgemeter.run(own, out, items=items(2)).complete
    assert [request.headers["authorization"] for request in server.requests] == [
        "Bearer secret-secret-secret"
    ] * 2


def test_no_items_is_a_finished_run(out):
    with scripted() as server:
        assert judgemeter.run(spec(server.base_url), out, items=[]).complete
    assert exported(out) == []


def test_a_limited_run_tries_the_first_items_and_a_later_one_does_the_rest(out):
    with scripted() as server:
        assert judgemeter.run(spec(server.base_url), out, items=items(9), limit=2).complete
        assert sorted(request.number for request in server.requests) == [0, 1]
        assert "run_incomplete" in [warning.code for warning in judgemeter.report(out, brief=True).warnings]
        assert judgemeter.run(spec(server.base_url), out, items=items(9)).sent == 7


def test_a_moved_run_reports_the_same_without_its_inputs(tmp_path, out):
    people = tmp_path / "people.csv"
    people.write_text(
        "item_id,rater,label\n" + "".join(f"i{n},p{p},pass\n" for n in range(9) for p in (1, 2))
    )
    with scripted() as server:
        judgemeter.run(spec(server.base_url, humans={"path": people}), out, items=items(9))
    before = judgemeter.report(out).to_dict()
    people.unlink()
    before["sources"][0]["name"] = str(tmp_path / "moved")
    assert judgemeter.report(shutil.move(out, tmp_path / "moved")).to_dict() == before
    assert set(before["criteria"]["verdict"]["raters"]) == {"a", "p1", "p2"}


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.Table.from_pylist])
def test_frames_are_items_and_both_forms_of_run_work_inside_a_running_loop(frame, out):
    async def notebook(url):
        first = judgemeter.run(spec(url), out, items=frame(items(3)))
        second = await judgemeter.run_async(spec(url), out, items=frame(items(5)))
        figures = await judgemeter.report_async(out, brief=True)
        return first.sent, second.sent, figures.criteria["verdict"].raters["a"].scored

    with scripted() as server:
        assert asyncio.run(notebook(server.base_url)) == (3, 2, 5)


def test_policy_evidence_decides_which_items_get_a_call_and_quotes_are_checked(tmp_path, out):
    (tmp_path / "register.toml").write_text('P-1 = "2"\n')
    policy = {"id": "P-1", "version": "2", "owner": "team", "register": tmp_path / "register.toml"}
    rows = items(6)
    for row, own in zip(
        rows[2:],
        [{"policy_owner": " "}, {"policy_id": "P-9"}, {"policy_version": "1"}, {"policy_id": None}],
        strict=True,
    ):
        row |= own
    with scripted(lambda _: response(completion('{"verdict": "pass", "quote": "item  0"}'))) as server:
        result = judgemeter.run(spec(server.base_url, policy=policy), out, items=rows)
    found = exported(out)
    assert sorted(request.number for request in server.requests) == [0, 1]
    assert [(row["quote_found"], row["policy_id"], row["policy_owner"]) for row in found[:2]] == [
        (True, "P-1", "team"),
        (False, "P-1", "team"),
    ]
    details = [
        "policy_evidence_missing",
        "policy_unknown",
        "policy_evidence_stale",
        "policy_evidence_missing",
    ]
    assert [(row["outcome"], row["detail"]) for row in found[2:]] == [("human_review", d) for d in details]
    assert result.complete
    assert result.judges["a"].outcomes == {"ok": 2, "human_review": 4}


def test_a_fallback_takes_what_the_primary_cannot_and_keeps_its_own_name(out):
    def script(request):
        down = request.body["model"] == "model-a" and request.number in (1, 4)
        return error(500, "down") if down else answers(request)

    with scripted(script) as server:
        own = spec(server.base_url, "ab", {"retries": 0})
        own["judges"]["a"]["fallback"] = "b"
        result = judgemeter.run(own, out, items=items(6))
    scored = [(row["item_id"], row["rater"]) for row in exported(out) if row["label"]]
    assert scored == [("i0", "a"), ("i1", "b"), ("i2", "a"), ("i3", "a"), ("i4", "b"), ("i5", "a")]
    assert (result.judges["b"].calls, result.judges["b"].fallback_for, result.remaining) == (2, "a", 2)


def test_an_overlap_gives_the_fallback_a_share_of_all_items(out):
    with serve() as server:
        own = spec(server.base_url, "ab")
        own["judges"]["a"] |= {"fallback": "b", "overlap": 0.25}
        assert 70 < judgemeter.run(own, out, items=items(400)).judges["b"].sent < 130


def test_an_early_stop_judges_a_random_part_and_can_be_resumed_to_the_end(out):
    rows = sorted(items(3000), key=lambda row: "fail" in row["text"])
    with serve(SimConfig()) as server:
        stopped = judgemeter.run(spec(server.base_url), out, items=rows, until_width=0.15)
        again = judgemeter.run(spec(server.base_url), out, items=rows, until_width=0.15)
        rest = judgemeter.run(spec(server.base_url), out, items=rows)
    low, high = stopped.early_stop.intervals["a"]["verdict"]
    assert low < 1 / 3 < high <= low + 0.15
    assert stopped.complete
    assert (again.sent, again.early_stop.intervals) == (0, stopped.early_stop.intervals)
    assert stopped.sent < 600
    assert stopped.early_stop.calls_saved == rest.sent == 3000 - stopped.sent
    assert stopped.early_stop.cost_saved == pytest.approx(rest.cost - stopped.cost, rel=0.05)


def test_the_budget_counts_calls_in_flight_and_earlier_spending(out):
    with scripted(lambda request: response(right_answer(request, usage=(1000, 500)))) as server:
        own = spec(server.base_url, provider={"concurrency": 64})
        results = [judgemeter.run(own, out, items=items(200), max_cost=limit) for limit in (0.05, 0.05, 0.1)]
    # Each call costs 0.002.
    assert [result.stops[0].reason for result in results] == ["budget"] * 3
    assert 0.04 <= results[0].cost <= results[1].cost <= 0.05 + 1e-9
    assert 0.09 <= results[2].cost <= 0.1 + 1e-9
    assert results[2].cost == pytest.approx(0.002 * len(server.requests))


def test_an_unknown_cost_is_never_zero_and_allows_no_budget(out):
    with scripted() as server:
        own = spec(server.base_url)
        del own["judges"]["a"]["price"]
        with pytest.raises(JudgemeterError, match=re.escape("--max-cost needs a price")):
            judgemeter.run(own, out, items=items(2), max_cost=1)
        result = judgemeter.run(own, out, items=items(2))
    assert (result.cost, result.judges["a"].cost, exported(out)[0]["cost"]) == (None, None, None)


@pytest.mark.parametrize("shards", [[None], ["1/2", "2/2"]])
def test_a_price_that_is_given_later_counts_for_superseded_calls_too(out, shards):
    with serve() as server:
        unpriced = spec(server.base_url)
        del unpriced["judges"]["a"]["price"]
        judgemeter.run(unpriced, out, items=items(5))
        edited = spec(server.base_url, rubric={"prompt": "Another prompt: {{ text }}"})
        edited["judges"]["a"]["price"] = {"input": 1e6, "output": 0}
        for shard in shards:
            judgemeter.run(edited, out, items=items(5), shard=shard)
        billed = httpx.get(f"{server.origin}/stats", trust_env=False).json()["input_tokens"]
        result = judgemeter.run(edited, out, items=items(6), max_cost=billed)
    assert (result.sent, result.cost) == (0, pytest.approx(billed))


def test_a_new_models_price_is_not_put_on_the_old_models_calls(out):
    with serve() as server:
        unpriced = spec(server.base_url)
        del unpriced["judges"]["a"]["price"]
        judgemeter.run(unpriced, out, items=items(2))
        other = spec(server.base_url)
        other["judges"]["a"]["model"] = "another"
        assert [judgemeter.run(other, out, items=items(2)).cost for _ in "12"] == [None, None]


def test_a_price_that_is_given_later_counts_for_earlier_calls_once(out):
    with scripted() as server:
        unpriced = spec(server.base_url)
        del unpriced["judges"]["a"]["price"]
        judgemeter.run(unpriced, out, items=items(5))
        results = [judgemeter.run(spec(server.base_url), out, items=items(6), max_cost=600e-6) for _ in "12"]
    assert [(result.sent, result.cost) for result in results] == [(0, pytest.approx(600e-6))] * 2
