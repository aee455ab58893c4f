import ssl
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx
import orjson
import pytest
import trustme

from judgemeter.errors import InputError
from judgemeter.providers.wire import Limits, Reply
from judgemeter.sim.config import FAULT_KINDS, SimConfig, SimJudge
from judgemeter.sim.server import serve
from judgemeter.sim.window import Window
from tests.providers.helpers import APIS, KEY, ask, endpoint_of
from tests.sim.helpers import call, connected

PLAIN = {"model": "m", "messages": ask()}


@pytest.mark.parametrize("api", APIS)
def test_each_api_answers_and_is_billed(api):
    with connected(key=KEY, judges={"m": SimJudge(served_as="m-0613")}) as (sim, client):
        replies = [call(sim, client, api, text) for text in ("[truth fail]", "[truth pass]", "[truth pass]")]
        stats = client.get(sim.origin + "/stats").json()
    assert [orjson.loads(reply.text)["grade"] for reply in replies] == ["fail", "pass", "pass"]
    assert replies[0].model_served == "m-0613"
    assert (stats["requests"], stats["answered"], stats["times_answered"]) == (3, 3, {"1": 1, "2": 1})
    assert stats["input_tokens"] == sum(reply.usage.input_tokens for reply in replies)
    assert stats["output_tokens"] == sum(reply.usage.output_tokens for reply in replies)
    assert sum(stats["accepted_per_second"]) == 3


@pytest.mark.parametrize("api", APIS)
def test_a_bad_key_and_a_spent_quota_stop_the_client(api):
    with connected(key=KEY, quota=1) as (sim, client):
        assert call(sim, client, api, key="wrong").action == "stop"
        assert call(sim, client, api).status == "answered"
        assert call(sim, client, api).action == "stop"
        sim.reconfigure(SimConfig(quota=2))
        assert call(sim, client, api).status == "answered"
    assert (sim.ledger.answered, sim.ledger.rejected) == (2, 2)


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("told", [True, False])
def test_a_request_limit_is_enforced(api, told):
    with connected(rpm=1, retry_after=told) as (sim, client):
        call(sim, client, api)
        fault = call(sim, client, api)
    assert (fault.action, sim.ledger.rate_limited) == ("slow", 1)
    assert 30 < fault.retry_after <= 60 if told else fault.retry_after is None


def test_a_token_limit_is_enforced():
    with connected(tpm=100) as (sim, client):
        assert call(sim, client, text="x" * 1000).action == "fail"
        assert call(sim, client).status == "answered"
        assert call(sim, client).action == "slow"


@pytest.mark.parametrize("api", ["openai", "anthropic"])
@pytest.mark.parametrize(("stated", "limits"), [(True, Limits(600, 90_000)), (False, Limits())])
def test_limits_are_stated_or_hidden(api, stated, limits):
    with connected(rpm=600, tpm=90_000, limit_headers=stated) as (sim, client):
        wire = endpoint_of({"api": api, "base_url": sim.base_url})
        assert wire.limits(client.post(wire.url, json=wire.body(ask())).headers) == limits


def test_the_window_slides():
    window = Window(per_minute=180)
    for moment in (0, 0.25, 0.5):
        assert window.wait(moment, 1) == 0
        window.add(moment, 1)
    assert (window.wait(0.75, 1), window.wait(0.75, 2)) == (0.25, 0.5)
    assert (window.wait(1, 1), window.wait(1, 2), window.wait(1.5, 50)) == (0, 0.25, 0)


def test_open_requests_are_limited_and_do_not_hold_up_the_end():
    with ThreadPoolExecutor(2) as pool, httpx.Client(trust_env=False, timeout=30) as client:
        with serve(SimConfig(concurrency=2, judges={"m": SimJudge(latency=600)})) as sim:
            waiting = [pool.submit(call, sim, client) for _ in range(2)]
            while sim.ledger.in_flight < 2 and not any(future.done() for future in waiting):
                time.sleep(0.005)
            assert call(sim, client).action == "slow"
        assert all(isinstance(future.exception(), httpx.RemoteProtocolError) for future in waiting)
    assert (sim.ledger.peak_in_flight, sim.ledger.answered) == (2, 0)


@pytest.mark.parametrize("api", APIS)
def test_no_fault_passes_for_an_answer(api):
    fates = Counter()
    with connected(fault_share=0.5, fault_kinds=FAULT_KINDS[:-1]) as (sim, client):
        for _ in range(100):
            try:
                result = call(sim, client, api)
                fates[result.status if isinstance(result, Reply) else result.action] += 1
            except httpx.TransportError:
                fates["broken"] += 1
    assert set(fates) == {"answered", "retry", "slow", "broken"}
    assert set(sim.ledger.faults) == set(FAULT_KINDS) - {"hang"}
    assert fates["answered"] == sim.ledger.answered == 100 - sim.ledger.faults.total()
    assert fates["slow"] == sim.ledger.faults["429"]


def test_a_hang_sends_blanks_until_the_client_leaves():
    with (
        connected(fault_share=1, fault_kinds=("hang",)) as (sim, client),
        client.stream("POST", sim.base_url + "/chat/completions", json=PLAIN) as response,
    ):
        chunks = response.iter_bytes()
        assert [next(chunks).strip() for _ in range(3)] == [b""] * 3
        assert response.status_code == 200


@pytest.mark.parametrize("api", APIS)
def test_spoiled_replies_belong_to_their_prompts(api):
    with connected(refused_share=0.25, truncated_share=0.25, unparseable_share=0.25) as (sim, client):
        first, second = ([call(sim, client, api, f"item {i}") for i in range(25)] for _ in range(2))
    assert first == second
    assert {(reply.status, reply.text.endswith("}")) for reply in first} == {
        ("answered", True),
        ("answered", False),
        ("refused", False),
        ("truncated", False),
    }


def test_the_output_cap_is_kept():
    with connected() as (sim, client):
        reply = call(sim, client, params={"max_tokens": 3})
    assert (reply.status, reply.usage.output_tokens) == ("truncated", 3)


@pytest.mark.parametrize("body", [b"", b"[]", b"{}", b'{"model": "m", "messages": [1]}', b"\xff"])
def test_a_malformed_request_gets_400(body):
    with connected() as (sim, client):
        assert client.post(sim.base_url + "/chat/completions", content=body).status_code == 400


def test_tls():
    authority = trustme.CA()
    server_side, client_side = (
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER),
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
    )
    authority.issue_cert("127.0.0.1").configure_cert(server_side)
    authority.configure_trust(client_side)
    with serve(ssl_context=server_side) as sim, httpx.Client(verify=client_side, trust_env=False) as client:
        assert sim.base_url.startswith("https://")
        assert call(sim, client).status == "answered"


def test_a_taken_port_is_named():
    with serve() as sim:
        port = httpx.URL(sim.base_url).port
        with pytest.raises(InputError, match=f"port {port} is taken"), serve(port=port):
            pass


def test_the_command_prints_its_address_first():
    command = [sys.executable, "-m", "judgemeter", "sim", "--port", "0", "--judge", "llama:8b:accuracy=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            wire = endpoint_of({"base_url": process.stdout.readline().strip()}, "llama:8b")
            done = httpx.post(wire.url, json=wire.body(ask("[truth fail]")), trust_env=False)
        finally:
            process.terminate()
        assert "Traceback" not in process.stderr.read()
    assert orjson.loads(wire.read(done.status_code, done.headers, done.content).text)["grade"] == "pass"


def test_the_command_names_a_misspelt_setting(cli):
    assert 'Did you mean "accuracy"?' in cli("sim", "--port", "0", "--judge", "m:acuracy=1", code=2).stderr
