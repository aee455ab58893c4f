import itertools
import math
import sys
import threading
import time

import anyio
import httpx
import pytest

import judgemeter
from judgemeter.errors import SpecError
from judgemeter.runner.send import sign_in
from judgemeter.sim.config import SimConfig
from judgemeter.sim.server import serve
from judgemeter.spec.load import load_spec
from tests.runner.rig import (
    answers,
    assert_all_right,
    completion,
    error,
    exported,
    items,
    on_disk,
    response,
    scripted,
    spec,
)

SECRET = "Zq81-gateway/0123456789"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run"


def from_simulator(server):
    client = httpx.Client(trust_env=False, verify=False)
    return lambda: client.post(f"{server.origin}/token").json()["access_token"]


class Numbered:
    def __init__(self):
        self.calls = 0

    def __call__(self):
        self.calls += 1
        return f"Zq81-token-{self.calls:06}"


def stored(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def test_headers_are_sent_and_their_secrets_are_not_kept(out, monkeypatch):
    monkeypatch.setenv("GATEWAY", f"Basic {SECRET}")
    headers = {
        "X-Team": "search",
        "x-who": {"env": "GATEWAY"},
        "User-Agent": "ours",
        "x-token": "Zq81-as-text",
    }

    def echo(request):
        text = f"{SECRET} {request.headers['x-token']} {request.headers['authorization']}"
        return error(413, text) if request.number % 2 else response(completion(text))

    with scripted(echo) as server:
        own = spec(server.base_url, provider={"headers": headers, "key_function": Numbered()})
        result = judgemeter.run(own, out, items=items(4))
    sent = server.requests[0].headers
    assert (sent["x-team"], sent["x-who"], sent.get_all("user-agent")) == (
        "search",
        f"Basic {SECRET}",
        ["ours"],
    )
    assert all((row["reply"] or row["detail"]).endswith("[key] [key] Bearer [key]") for row in exported(out))
    assert b"Zq81" not in stored(out) + repr([result, load_spec(own)]).encode()


def test_a_missing_variable_is_found_before_any_call(out):
    own = spec("http://127.0.0.1:9/v1", provider={"headers": {"x-token": {"env": "NOT_SET_HERE"}}})
    assert any("NOT_SET_HERE is not set" in w.message for w in judgemeter.plan(own, items=items(1)).warnings)
    with pytest.raises(SpecError, match=r"headers\.x-token: the variable NOT_SET_HERE"):
        judgemeter.run(own, out, items=items(1))


@pytest.mark.parametrize(
    ("provider", "said"),
    [
        ({"headers": {"x": "Zq81\r\nhost: b"}}, "line break"),
        ({"headers": {"x: Zq81": "a"}}, "name holds"),
        ({"headers": {"Content-Length": "1"}}, "sets content-length itself"),
        ({"headers": {"x": "a", "X": "b"}}, "twice"),
        ({"headers": {"x": 1}}, "must be text"),
        ({"headers": {"x": {"env": SECRET}}}, "not the key itself"),
        ({"key_function": "a:b", "key_env": "KEY"}, "Keep one"),
        ({"key_function": "no_such_module:token"}, "cannot load"),
        ({"key_function": "os:getcwd", "headers": {"Authorization": "x"}}, "carries the key"),
    ],
)
def test_mistakes_are_refused_without_quoting_a_secret(provider, said):
    with pytest.raises(SpecError, match=said) as refusal:
        judgemeter.plan(spec("http://127.0.0.1:9/v1", provider=provider), items=items(1))
    assert "Zq81" not in str(refusal.value)


def test_signing_in_repeats_no_call_and_reports_import_nothing(tmp_path, out):
    (tmp_path / "own_auth.py").write_text("def token(): return 'a-key'")
    with serve() as server:
        judgemeter.run(spec(server.base_url), out, items=items(6))
        own = spec(server.base_url, provider={"key_function": "own_auth:token", "headers": {"x-team": "a"}})
        own["gates"] = [{"metric": "flag_rate", "max": 1.0}]
        file = on_disk(tmp_path, own, items(8))
        assert judgemeter.run(file, out).sent == 2
    del sys.modules["own_auth"]
    judgemeter.report(out, spec=file)
    judgemeter.gate(file, out)
    assert "own_auth" not in sys.modules


@pytest.mark.parametrize(("status", "concurrency"), [(401, 1), (403, 1), (401, 40), (403, 40)])
def test_each_expiry_costs_one_new_key_and_no_call(status, concurrency, out):
    config = SimConfig(token_uses=10, expired_status=status, latency=0.05 * (concurrency > 1))
    with serve(config) as server:
        provider = {"key_function": from_simulator(server), "concurrency": concurrency, "retries": 0}
        result = judgemeter.run(spec(server.base_url, "ab", provider), out, items=items(60))
    assert (result.complete, result.stops, server.ledger.keys_issued) == (True, [], 12)
    assert [judge.outcomes.get("failed", 0) + judge.retries for judge in result.judges.values()] == [0, 0]
    assert server.ledger.answered == 120
    assert_all_right(out, 60, "ab")


@pytest.mark.parametrize("kind", ["sync", "async"])
def test_other_providers_go_on_while_the_function_waits(kind, out):
    others_done = threading.Event()

    def blocking():
        assert others_done.wait(20)
        return "a-key"

    async def waiting():
        while not others_done.is_set():
            await anyio.sleep(0.01)
        return "a-key"

    def script(request):
        if request.number == 4:
            others_done.set()
        return answers(request)

    with scripted(script) as server:
        own = spec(server.base_url, "ab", {"key_function": blocking if kind == "sync" else waiting})
        own["providers"]["open"] = {"base_url": server.base_url, "concurrency": 1}
        own["judges"]["b"]["provider"] = "open"
        assert judgemeter.run(own, out, items=items(5)).complete


@pytest.mark.parametrize("status", [401, 403])
@pytest.mark.parametrize("concurrency", [1, 16])
def test_keys_that_are_always_refused_stop_the_provider(status, concurrency, out):
    token = Numbered()
    with scripted(lambda request: error(status, f"No: {request.headers['authorization']}")) as server:
        own = spec(server.base_url, provider={"key_function": token, "concurrency": concurrency})
        result = judgemeter.run(own, out, items=items(100))
    assert (token.calls, result.remaining) == (3, 100)
    assert result.stops[0].message.endswith(f"refused too. HTTP {status}: No: Bearer [key]")
    assert len(server.requests) <= 4 * concurrency + 2


@pytest.mark.parametrize("concurrency", [1, 8])
def test_a_403_for_one_prompt_fails_only_that_call(concurrency, out):
    token = Numbered()
    with scripted(
        lambda request: error(403, "Blocked") if request.number == 2 else answers(request)
    ) as server:
        own = spec(server.base_url, provider={"key_function": token, "concurrency": concurrency})
        result = judgemeter.run(own, out, items=items(30))
    assert (result.remaining, result.stops) == (1, [])
    assert token.calls <= 4


def raising():
    raise RuntimeError(f"bad secret {SECRET}")


@pytest.mark.parametrize(
    ("broken", "said"),
    [
        (raising, "raised RuntimeError: bad secret [key]"),
        (lambda: sys.exit(1), "raised SystemExit"),
        (lambda: {"token": SECRET}, "returned a dict"),
        (lambda: "two\nlines", "cannot be a key"),
        (lambda: time.sleep(2), "no key within 0.5 s"),
    ],
)
def test_a_function_that_breaks_stops_the_run_and_loses_nothing(broken, said, out, monkeypatch):
    monkeypatch.setenv("CLIENT_SECRET", SECRET)
    monkeypatch.setattr(sign_in, "_PAUSES", (0, 0, 0))
    with serve(SimConfig(token_uses=10, latency=0.02)) as server:
        good, turns = from_simulator(server), itertools.count()
        provider = {"key_function": lambda: broken() if next(turns) else good(), "patience": 0.5}
        result = judgemeter.run(spec(server.base_url, provider=provider), out, items=items(25))
        assert said in result.stops[0].message
        assert result.remaining == 15
        assert not [row for row in exported(out) if "HTTP" in (row["detail"] or "")]
        judgemeter.run(spec(server.base_url, provider={"key_function": good}), out, items=items(25))
    assert server.ledger.times_answered == {1: 25}
    assert_all_right(out, 25)


@pytest.mark.parametrize(("api", "status"), [("openai", 401), ("anthropic", 403)])
def test_every_step_of_a_batch_outlives_its_key(api, status, out):
    with serve(SimConfig(token_uses=1, expired_status=status, batch_delay=0.3)) as server:
        own = spec(server.base_url, provider={"api": api, "key_function": from_simulator(server)})
        assert judgemeter.run(own, out, items=items(8), batch=True).complete
    assert (server.ledger.batches, server.ledger.times_answered) == (1, {1: 8})
    assert server.ledger.keys_issued >= 4
    assert b"sim-token" not in stored(out)


def test_a_batch_request_has_the_headers_and_its_error_keeps_no_part_of_a_secret(out, monkeypatch):
    monkeypatch.setenv("GATEWAY", SECRET)
    with scripted(lambda request: error(401, "x" * 585 + request.headers["x-token"])) as server:
        provider = {"api": "anthropic", "headers": {"x-token": {"env": "GATEWAY"}}}
        result = judgemeter.run(spec(server.base_url, provider=provider), out, items=items(2), batch=True)
    assert result.stops[0].message.endswith("x[key]")


def test_bench_keeps_its_key_between_passes():
    with serve(SimConfig(token_uses=15)) as server:
        own = spec(server.base_url, "ab", {"key_function": from_simulator(server)})
        judgemeter.bench(own, items=items(10), concurrency=[1, 4])
    assert (server.ledger.answered, server.ledger.keys_issued) == (40, math.ceil(40 / 15))


def test_workers_share_the_keys_that_the_driver_fetches(tmp_path, out):
    with serve(SimConfig(token_uses=50, latency=0.01)) as server:
        (tmp_path / "worker_auth.py").write_text(
            "import httpx\ncalls = []\ndef token():\n    calls.append(1)\n"
            f"    return httpx.post('{server.origin}/token', trust_env=False).json()['access_token']\n"
        )
        own = spec(server.base_url, provider={"key_function": "worker_auth:token", "concurrency": 8})
        assert judgemeter.run(on_disk(tmp_path, own, items(200)), out, workers=2).complete
    assert server.ledger.keys_issued == len(sys.modules["worker_auth"].calls) == 4
    assert_all_right(out, 200)
