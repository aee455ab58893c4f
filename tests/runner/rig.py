"""Specs, items and a scripted HTTP server for tests of runs."""

import json
import re
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pyarrow.parquet as pq
import tomlkit

import judgemeter


def truth(number):
    return "fail" if number % 3 == 0 else "pass"


def items(count):
    return [{"item_id": f"i{n}", "text": f"item {n} [truth {truth(n)}]"} for n in range(count)]


def spec(base_url, judges=("a",), provider=None, **sections):
    price = {"input": 1, "output": 2}
    return {
        "rubric": {"prompt": "Grade {{ text }}"},
        "criteria": {"verdict": {"labels": ["pass", "fail"], "flag": ["fail"]}},
        "providers": {"p": {"base_url": base_url, **(provider or {})}},
        "judges": {name: {"provider": "p", "model": f"model-{name}", "price": price} for name in judges},
    } | sections


def on_disk(folder, own, rows):
    (folder / "items.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    (folder / "spec.toml").write_text(tomlkit.dumps({"items": {"path": "items.jsonl"}} | own))
    return folder / "spec.toml"


def exported(run):
    file = run.with_name("export.parquet")
    judgemeter.export(run, file)
    return pq.read_table(file).to_pylist()


def assert_all_right(run, count, judges=("a",)):
    found = [(row["item_id"], row["rater"], row["label"]) for row in exported(run)]
    assert found == [(f"i{n}", judge, truth(n)) for n in range(count) for judge in judges]


def start(*args, **options):
    command = [sys.executable, "-m", "judgemeter", *map(str, args)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def wait_until(holds, seconds=90):
    deadline = time.monotonic() + seconds
    while not holds():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


def completion(content, finish="stop", usage=(100, 10), **message):
    choice = {"index": 0, "finish_reason": finish, "message": {"content": content, **message}}
    counts = usage and {"prompt_tokens": usage[0], "completion_tokens": usage[1]}
    return json.dumps({"model": "served", "choices": [choice], "usage": counts}).encode()


def response(body, status=200, **headers):
    lines = [
        f"HTTP/1.1 {status} X",
        *(f"{name.replace('_', '-')}: {value}" for name, value in headers.items()),
    ]
    return "\r\n".join([*lines, f"Content-Length: {len(body)}", "", ""]).encode() + body


def error(status, message, headers=None, **fields):
    return response(json.dumps({"error": {"message": message, **fields}}).encode(), status, **(headers or {}))


def right_answer(request, **options):
    return completion(json.dumps({"rationale": "why", "verdict": truth(request.number)}), **options)


def answers(request):
    return response(right_answer(request))


class Request:
    def __init__(self, handler, earlier):
        self.path, self.headers, self.time = handler.path, handler.headers, time.monotonic()
        self.socket = handler.connection
        self.body = json.loads(handler.rfile.read(int(handler.headers["content-length"])))
        found = re.search(r"item (\d+)", json.dumps(self.body))
        self.number = found and int(found[1])
        self.attempt = 1 + sum(other.body == self.body for other in earlier)
        self.hang_up = False


class _Server(ThreadingHTTPServer):
    request_queue_size = 512


@contextmanager
def scripted(script=answers):
    """Serves `script(request) -> bytes`. Yields the server, with `base_url` and the `requests` so far."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self):
            request = Request(self, list(server.requests))
            server.requests.append(request)
            with suppress(OSError):
                self.wfile.write(script(request))
            self.close_connection = request.hang_up

        def do_CONNECT(self):
            host, port = self.path.split(":")
            assert host == "127.0.0.1"
            server.tunnels.append(self.path)
            with socket.create_connection((host, int(port))) as onward:
                self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
                threading.Thread(target=_pipe, args=(onward, self.connection), daemon=True).start()
                _pipe(self.connection, onward)
            self.close_connection = True

        def handle(self):
            with suppress(OSError):
                super().handle()

    with _Server(("127.0.0.1", 0), Handler) as server:
        server.requests, server.tunnels = [], []
        server.origin = f"http://127.0.0.1:{server.server_port}"
        server.base_url = f"{server.origin}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def _pipe(source, sink):
    with suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
