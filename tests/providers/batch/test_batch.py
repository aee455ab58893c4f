import time

import httpx
import orjson
import pytest

from judgemeter.errors import SpecError
from judgemeter.providers.registry import batch_api, endpoint
from judgemeter.providers.wire import Fault, Reply
from tests.providers.helpers import KEY, SCHEMA, ask, judge_of
from tests.sim.helpers import connected

BATCH_APIS = ["openai", "responses", "anthropic"]


def wired(provider):
    judge = judge_of(provider)
    wire = endpoint(judge, SCHEMA)
    return wire, batch_api(judge, wire)


def submit(sim, client, api, count, token="ours"):
    wire, batches = wired({"api": api, "base_url": sim.base_url})
    bodies = [wire.body(ask(f"{i} 日本\u2028 [truth {('pass', 'fail')[i % 2]}]")) for i in range(count)]
    lines = [batches.line(f"c{i}", orjson.dumps(body)) for i, body in enumerate(bodies)]
    file_id = None
    if upload := batches.upload(KEY, lines):
        file_id = batches.read_upload(client.send(upload))
        if isinstance(file_id, Fault):
            return batches, file_id
    return batches, batches.read_state(client.send(batches.create(KEY, lines, file_id, token)))


def poll(client, batches, state):
    return batches.read_state(client.send(batches.poll(KEY, state.id)))


@pytest.mark.parametrize("api", BATCH_APIS)
def test_every_call_of_a_batch_comes_back_once_under_its_id(api):
    with connected(key=KEY, batch_expired_share=0.2, batch_errored_share=0.2) as (sim, client):
        batches, state = submit(sim, client, api, 100)
        assert state.phase == "running"
        assert abs(state.created_at - time.time()) < 60
        state = poll(client, batches, state)
        files = [client.send(request).content for request in batches.results(KEY, state)]
    results = [batches.read_result(line) for file in files for line in file.split(b"\n") if line]
    ids = [custom_id for custom_id, _ in results]
    assert (state.phase, state.total, state.done) == ("ended", 100, 100)
    assert sorted(ids) == sorted(f"c{i}" for i in range(100))
    assert ids != [f"c{i}" for i in range(100)]
    replies = {int(custom_id[1:]): fate for custom_id, fate in results if isinstance(fate, Reply)}
    assert len(replies) == sim.ledger.answered
    assert sum(reply.usage.input_tokens for reply in replies.values()) == sim.ledger.input_tokens
    assert all(orjson.loads(reply.text)["grade"] == ("pass", "fail")[i % 2] for i, reply in replies.items())
    faults = [fate for _, fate in results if isinstance(fate, Fault)]
    assert {fault.action for fault in faults} == {"retry"}
    assert {"expired" in fault.message for fault in faults} == {True, False}
    assert (sim.ledger.batches, sim.ledger.batched_calls, sim.ledger.requests) == (1, 100, 0)


@pytest.mark.parametrize("api", BATCH_APIS)
def test_a_running_batch_has_no_results_yet(api):
    with connected(batch_delay=60) as (sim, client):
        batches, state = submit(sim, client, api, 3)
        state = poll(client, batches, state)
    assert (state.phase, state.total, state.done, batches.results(KEY, state)) == ("running", 3, 0, [])


@pytest.mark.parametrize("api", ["openai", "anthropic"])
def test_a_listing_pages_back_to_the_first_batch(api):
    with connected() as (sim, client):
        batches, first = submit(sim, client, api, 2, token="first")
        for _ in range(100):
            submit(sim, client, api, 1)
        newest = batches.read_listing(client.send(batches.listing(KEY)))
        oldest = batches.read_listing(client.send(batches.listing(KEY, newest.after)))
    assert len(newest.batches) == 100
    assert oldest.after is None
    assert [(b.id, b.total, b.token) for b in oldest.batches] == [
        (first.id, 2, "first" if batches.keeps_token else None)
    ]


@pytest.mark.parametrize("api", BATCH_APIS)
@pytest.mark.parametrize(
    ("limit", "words"), [("batch_max_requests", "1 to 4"), ("batch_max_bytes", "4 bytes")]
)
def test_an_oversized_batch_is_refused_in_the_providers_words(api, limit, words):
    with connected(**{limit: 4}) as (sim, client):
        batches, state = submit(sim, client, api, 5)
        fault = state if isinstance(state, Fault) else poll(client, batches, state).fault
    assert words in fault.message
    assert fault.action in ("fail", "stop")
    assert sim.ledger.answered == 0


@pytest.mark.parametrize("api", BATCH_APIS)
def test_a_bad_key_stops_a_batch(api):
    with connected(key="another") as (sim, client):
        assert submit(sim, client, api, 1)[1].action == "stop"


def test_a_full_queue_means_waiting():
    errors = {"data": [{"code": "token_limit_exceeded", "message": "Enqueued token limit reached."}]}
    reply = httpx.Response(200, json={"id": "b", "status": "failed", "errors": errors})
    state = wired("openai")[1].read_state(reply)
    assert (state.phase, state.fault.action) == ("failed", "slow")


def test_the_key_never_goes_to_an_address_that_a_reply_names():
    batches = wired("anthropic")[1]
    record = {"id": "a/b", "processing_status": "ended", "results_url": "https://elsewhere.example/x"}
    [request] = batches.results(KEY, batches.read_state(httpx.Response(200, json=record)))
    assert str(request.url) == "https://api.anthropic.com/v1/messages/batches/a%2Fb/results"


@pytest.mark.parametrize("api", BATCH_APIS)
@pytest.mark.parametrize(
    "body", [b"", b"<html>", b"[]", b"{}", b'{"data": [{"id": 3}]}', b'{"custom_id": "c']
)
def test_a_damaged_reply_is_never_a_batch_or_an_empty_listing(api, body):
    batches, reply = wired(api)[1], httpx.Response(200, content=body)
    for reader in (batches.read_state, batches.read_listing, batches.read_upload):
        assert reader(reply).action == "retry"
    assert batches.read_result(body) is None


@pytest.mark.parametrize("preset", ["gemini", "azure", "groq", "ollama"])
def test_other_providers_have_no_batches(preset):
    with pytest.raises(SpecError, match=f"judges.j is served by {preset}"):
        wired(preset)
