import gzip
import itertools
import socket
import ssl
import threading
import time

import pyarrow.parquet as pq
import pytest
import trustme

import judgemeter
from judgemeter.runner.record.summary import UNSENT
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

KEY = "sk-test-0123456789abcdef"


@pytest.fixture
def out(tmp_path, monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    monkeypatch.setenv("TEST_KEY", KEY)
    return tmp_path / "run"


def test_no_verdict_is_lost_or_wrong_when_a_fifth_of_attempts_fail(out):
    with serve(SimConfig(fault_share=0.2)) as server:
        result = judgemeter.run(
            spec(server.base_url, "ab", {"timeout": 1, "retries": 14}), out, items=items(300)
        )
    assert len(server.ledger.faults) == 8
    assert sum(judge.retries for judge in result.judges.values()) >= server.ledger.faults.total()
    assert_all_right(out, 300, "ab")


def test_a_retry_waits_as_long_as_the_provider_asks(out):
    def script(request):
        return error(429, "slow", {"Retry-After": "0.7"}) if request.attempt == 1 else answers(request)

    shown = []
    with scripted(script) as server:
        judgemeter.run(spec(server.base_url), out, items=items(1), progress=shown.append)
    assert server.requests[1].time - server.requests[0].time >= 0.7
    assert (shown[-1]["a"].done, shown[-1]["a"].retries) == (1, 1)
    assert "slow" in shown[-1]["a"].last_fault


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (error(429, "You exceeded your current quota", type="insufficient_quota"), "current quota"),
        (error(400, "Your credit balance is too low"), "credit balance"),
        (error(401, f"Incorrect API key provided: {KEY}"), "Incorrect API key"),
        (error(400, "Unsupported value", param="temperature", code="unsupported_value"), "Unsupported value"),
        (error(429, "come back tomorrow", {"Retry-After": "7200"}), "7200 s"),
    ],
)
def test_a_fault_of_the_account_stops_within_the_calls_in_flight(reply, words, out):
    with scripted(lambda _: reply) as server:
        own = spec(server.base_url, provider={"concurrency": 8, "key_env": "TEST_KEY"})
        result = judgemeter.run(own, out, items=items(500))
    assert len(server.requests) <= 8
    assert not result.complete
    assert words in result.stops[0].message
    stored = [str(pq.read_table(path).to_pylist()) for path in out.rglob("*.parquet")]
    assert KEY not in repr([result, stored, (out / "manifest.json").read_text()])


def test_a_run_stops_when_its_first_calls_all_fail(out):
    with scripted(lambda _: error(400, "no")) as server:
        result = judgemeter.run(spec(server.base_url, provider={"concurrency": 4}), out, items=items(500))
    assert len(server.requests) < 50
    assert "all failed" in result.stops[0].message


def test_a_stuck_provider_holds_up_no_other(out):
    others_done = threading.Event()

    def stuck(request):
        return answers(request) if others_done.wait(60) else error(401, "held up")

    def quick(request):
        if len(fast.requests) == 150:
            others_done.set()
        return answers(request)

    with scripted(stuck) as slow, scripted(quick) as fast:
        own = spec(slow.base_url, "ab", {"concurrency": 2})
        own["providers"]["q"] = {"base_url": fast.base_url}
        own["judges"]["b"]["provider"] = "q"
        assert judgemeter.run(own, out, items=items(150)).complete


def test_calls_that_failed_during_an_outage_are_asked_again(out):
    def script(request):
        return error(503, "down") if 10 <= server.requests.index(request) < 110 else answers(request)

    with scripted(script) as server:
        result = judgemeter.run(
            spec(server.base_url, provider={"retries": 1, "concurrency": 20}), out, items=items(120)
        )
    # A few may end their retries just as the provider comes back, and be left for the next command.
    assert result.remaining <= 10
    assert max(request.attempt for request in server.requests) == 3


def test_a_provider_that_stays_down_is_given_up(out):
    with scripted(lambda request: answers(request) if request.number < 5 else error(503, "down")) as server:
        result = judgemeter.run(spec(server.base_url, provider={"patience": 0.5}), out, items=items(2000))
    assert "No call was answered" in result.stops[0].message
    assert result.judges["a"].outcomes["ok"] == 5


def test_a_late_reply_is_never_taken_for_another_call(out):
    def script(request):
        time.sleep(0.6 if (request.number, request.attempt) == (0, 1) else 0)
        return answers(request)

    with scripted(script) as server:
        judgemeter.run(
            spec(server.base_url, provider={"timeout": 0.3, "concurrency": 1}), out, items=items(4)
        )
    assert_all_right(out, 4)


def chunked(request):
    body = right_answer(request)
    parts = [b"%x\r\n%b\r\n" % (len(part), part) for part in (b"\n\n", body[:9], body[9:], b"")]
    return b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n" + b"".join(parts)


def until_closed(request):
    request.hang_up = True
    return b"HTTP/1.0 200 OK\r\n\r\n" + right_answer(request)


def says_close(request):
    request.hang_up = True
    return response(right_answer(request), Connection="close")


def byte_by_byte(request):
    for byte in answers(request):
        request.socket.sendall(bytes([byte]))
    return b""


@pytest.mark.parametrize(
    "script",
    [
        chunked,
        until_closed,
        says_close,
        byte_by_byte,
        lambda request: b"HTTP/1.1 103 Early Hints\r\nLink: x\r\n\r\n" + answers(request),
        lambda request: response(gzip.compress(right_answer(request)), Content_Encoding="gzip"),
        lambda request: answers(request) + response(completion('{"verdict": "fail"}')),
    ],
)
def test_every_way_to_frame_a_reply_is_read_without_a_retry(script, out):
    with scripted(script) as server:
        judgemeter.run(spec(server.base_url, provider={"concurrency": 1, "retries": 0}), out, items=items(5))
    assert_all_right(out, 5)


@pytest.mark.parametrize("packed", [False, True])
def test_a_reply_past_the_size_limit_fails_its_call_alone(packed, out):
    huge = completion("x" * (17 << 20))
    reply = response(gzip.compress(huge), Content_Encoding="gzip") if packed else response(huge)
    with scripted(lambda request: reply if request.number == 1 else answers(request)) as server:
        judgemeter.run(spec(server.base_url), out, items=items(3))
    assert [row["detail"] for row in exported(out)] == [
        None,
        "the reply is larger than the limit of 16 MB",
        None,
    ]


def test_a_reply_with_half_a_character_is_kept(out):
    with scripted(
        lambda _: response(completion('{"rationale": "cut \\ud83d", "verdict": "pass"}'))
    ) as server:
        judgemeter.run(spec(server.base_url), out, items=items(1))
    assert [(row["label"], row["rationale"]) for row in exported(out)] == [("pass", "cut \\ud83d")]


def test_a_key_never_follows_a_redirect(out):
    with scripted() as other, scripted(lambda _: response(b"", 307, Location=other.base_url)) as server:
        result = judgemeter.run(spec(server.base_url, provider={"key_env": "TEST_KEY"}), out, items=items(3))
    assert not other.requests
    assert "redirect" in result.stops[0].message


def test_proxy_variables_are_honoured(out, monkeypatch):
    with scripted() as proxy, scripted() as server:
        monkeypatch.setenv("HTTP_PROXY", proxy.origin)
        judgemeter.run(spec(server.base_url), out, items=items(2))
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        judgemeter.run(spec(server.base_url), out, items=items(3))
    assert [request.path for request in proxy.requests] == [f"{server.base_url}/chat/completions"] * 2
    assert [request.number for request in server.requests] == [2]


def test_a_connection_to_a_proxy_gets_tcp_probes(out, monkeypatch):
    probed, set_option = [], socket.socket.setsockopt

    def note(opened, *option):
        probed.append(option)
        set_option(opened, *option)

    with scripted() as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.origin)
        monkeypatch.setattr(socket.socket, "setsockopt", note)
        assert judgemeter.run(spec(proxy.base_url), out, items=items(1)).complete
    assert proxy.requests[0].path.startswith("http://")
    assert (socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1) in probed


@pytest.mark.parametrize("tunnel", [False, True])
def test_tls_needs_a_trusted_authority(tunnel, tmp_path, out, monkeypatch):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with serve(ssl_context=context) as server, scripted() as proxy:
        if tunnel:
            monkeypatch.setenv("HTTPS_PROXY", proxy.origin)
        refused = judgemeter.run(spec(server.base_url), out, items=items(3))
        assert "SSL_CERT_FILE" in refused.stops[0].message
        assert not server.ledger.requests
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        judgemeter.run(spec(server.base_url), out, items=items(3))
    assert bool(proxy.tunnels) == tunnel
    assert_all_right(out, 3)


@pytest.mark.parametrize(
    "reply", [error(400, "Invalid parameter: content"), response(b"<p>Blocked</p>", 403)]
)
def test_a_bare_rejection_stops_a_run_only_when_other_calls_get_it_too(reply, out):
    with scripted(lambda request: reply if request.number == 0 else answers(request)) as server:
        assert judgemeter.run(spec(server.base_url), out, items=items(100)).remaining == 1
    with scripted(lambda _: reply) as server:
        own = spec(server.base_url, "b", {"concurrency": 1})
        assert judgemeter.run(own, out, items=items(100)).stops
    assert len(server.requests) == 3


@pytest.mark.parametrize("workers", [1, 2])
def test_a_key_that_is_revoked_with_a_bare_403_blames_no_item(workers, out):
    def script(request):
        if next(arrivals) >= 12:
            return response(b"<p>Forbidden</p>", 403)
        time.sleep(0.02 * (request.number % 8))
        return answers(request)

    arrivals = itertools.count()
    with scripted(script) as server:
        own = spec(server.base_url, provider={"concurrency": 8})
        result = judgemeter.run(own, out, items=items(200), workers=workers)
    assert "Forbidden" in result.stops[0].message
    assert result.judges["a"].reasons == {UNSENT: 188}


@pytest.mark.parametrize("workers", [1, 2])
def test_a_bare_403_for_some_prompts_marks_those_as_failed(workers, out):
    blocked = response(b"<p>Blocked</p>", 403)
    with scripted(lambda request: blocked if request.number in (3, 19) else answers(request)) as server:
        own = spec(server.base_url, provider={"concurrency": 2})
        result = judgemeter.run(own, out, items=items(20), workers=workers)
    assert (result.stops, result.judges["a"].reasons) == ([], {"failed: HTTP 403: Blocked": 2})


def test_prompts_that_are_too_long_stop_nothing_and_use_none_of_the_token_limit(out):
    too_long = error(400, "too long", code="context_length_exceeded")
    rows = [row | {"text": row["text"] + " word" * 20_000 * (n < 40)} for n, row in enumerate(items(45))]
    with scripted(lambda request: too_long if request.number < 40 else answers(request)) as server:
        result = judgemeter.run(spec(server.base_url, provider={"tpm": 600_000}), out, items=rows)
    assert (result.stops, result.judges["a"].outcomes) == ([], {"ok": 5, "failed": 40})


@pytest.mark.parametrize("reply", [error(404, "gone", code="model_not_found"), error(503, "down")])
@pytest.mark.parametrize("workers", [1, 2])
def test_a_fallback_on_the_same_provider_takes_over_from_a_dead_model(reply, workers, out):
    with scripted(
        lambda request: reply if request.body["model"] == "model-a" else answers(request)
    ) as server:
        own = spec(server.base_url, "ab", {"retries": 0, "concurrency": 4})
        own["judges"]["a"] |= {"fallback": "b", "overlap": 0.1}
        result = judgemeter.run(own, out, items=items(150), workers=workers)
    assert [stop.judge for stop in result.stops] == ["a"]
    assert result.judges["b"].outcomes == {"ok": 150}
