"""A spec keeps its call keys, fingerprints and requests. Otherwise stored runs would be paid for again."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pyarrow.parquet as pq
import pytest

import judgemeter
from tests.released.golden import check

ITEMS = [
    {
        "item_id": "007",
        "a": 'Caf\u00e9 "one"\n<b>',
        "b": "Two",
        "two words": {"tags": ["x", 1.5, None]},
        "chat": [
            {"role": "system", "content": "Grade the last turn."},
            {"role": "user", "content": [{"type": "text", "text": "Hello"}]},
            {"role": "assistant", "content": "Hi"},
            {"role": "user", "content": "Your verdict?"},
        ],
    }
]
CODE = """
def text(item):
    return "Grade " + item["a"]

def messages(item):
    return [{"role": "system", "content": "Be fair."}, {"role": "user", "content": item["b"]}]

def parse(reply):
    return {"verdict": "pass"}

def judge(item):
    return {"verdict": "pass"}
"""
APIS = ("openai", "responses", "azure", "anthropic", "gemini")
PRESETS = (
    *APIS,
    "openrouter",
    "deepseek",
    "mistral",
    "zai",
    "groq",
    "together",
    "vllm",
    "llamacpp",
    "ollama",
)
VERDICT = {"labels": ["pass", "fail"], "flag": ["fail"]}
RUBRIC = {"version": "v1", "system": "Be strict.", "prompt": "Grade {{ a }}"}
ANSWER = '{"rationale": "Fine.", "verdict": "pass", "score": 1}'


def reply(path):
    if path.endswith("/responses"):
        content = [{"type": "output_text", "text": ANSWER}]
        return {"status": "completed", "output": [{"type": "message", "content": content}]}
    if path.endswith("/messages"):
        return {"type": "message", "stop_reason": "end_turn", "content": [{"type": "text", "text": ANSWER}]}
    if path.endswith(":generateContent"):
        return {"candidates": [{"finishReason": "STOP", "content": {"parts": [{"text": ANSWER}]}}]}
    return {"choices": [{"finish_reason": "stop", "message": {"role": "assistant", "content": ANSWER}}]}


class Recorder(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        # As text, since a field more in a request is a change, and so is another order in its schema.
        self.server.requests.append(f"{self.path} {json.dumps(dict(sorted(body.items())))}")
        answer = json.dumps(reply(self.path.partition("?")[0])).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, *args):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 64


@pytest.fixture
def server():
    with Server(("127.0.0.1", 0), Recorder) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def case(provider=None, judge=None, **sections):
    judge = judge if judge and "function" in judge else {"provider": "host", "model": "m-1"} | (judge or {})
    spec = {"rubric": RUBRIC, "criteria": {"verdict": VERDICT}, "judges": {"primary": judge}}
    return spec | {"providers": {"host": provider or {}}} | sections


WARM = {"params": {"temperature": 0.3}}
CASES = {
    "apis": {api: case({"api": api}, WARM) for api in APIS}
    | {
        "azure dated": case({"api": "azure", "api_version": "2024-10-21"}),
        "anthropic capped": case({"api": "anthropic"}, {"params": {"max_tokens": 300}}),
        "gemini capped": case({"api": "gemini"}, {"params": {"max_tokens": 300}}),
        "openai cached": case({"preset": "openai"}, {"model": "gpt-6-luna"}),
        "openrouter cached": case({"preset": "openrouter"}, {"model": "anthropic/claude-haiku-5-5"}),
    },
    "presets": {preset: case({"preset": preset}) for preset in PRESETS},
    "formats": {
        f"{api} {form}": case({"api": api}, {"response_format": form})
        for api in APIS
        for form in ("json_object", "text")
    },
    "messages": {api: case({"api": api}, rubric={"messages_column": "chat"}) for api in APIS},
    "rubrics": {
        "function": case(judge={"function": "released_code:judge", "version": "3"}),
        "prompt_function text": case(rubric={"prompt_function": "released_code:text"}),
        "prompt_function messages": case(rubric={"prompt_function": "released_code:messages"}),
        "parse_function": case(rubric=RUBRIC | {"parse_function": "released_code:parse"}),
        "prompt_file": case(rubric={"prompt_file": "prompt.txt"}),
        "template": case(
            rubric={"prompt": '{% if b %}{{ item["two words"] }}{% endif %}\n{{ b | upper }}\n'}
        ),
        "trials": case(rubric=RUBRIC | {"trials": 2}),
        "pair": case(
            rubric={"prompt": "A: {{ a }}\nB: {{ b }}", "pair": ["a", "b"], "trials": 2},
            criteria={"verdict": {"labels": ["pass", "tie", "fail"], "swap": "mirror"}},
        ),
        "extra": case(
            rubric=RUBRIC | {"extra": ["quote", "confidence"]},
            criteria={"verdict": VERDICT, "score": {"labels": [1, 1.5, 2]}},
        ),
        "pattern": case(criteria={"verdict": VERDICT | {"pattern": "(pass|fail)"}}),
        "policy": case(
            policy={"id": "P", "version": "1", "owner": "O", "unacceptable": "Lying.", "register": "p.toml"}
        ),
    },
}


@pytest.fixture
def calls(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delitem(sys.modules, "released_code", raising=False)
    (tmp_path / "released_code.py").write_text(CODE)
    (tmp_path / "prompt.txt").write_bytes(b"From a file: {{ a }}\n")
    (tmp_path / "p.toml").write_text('P = "1"\n')

    def run(name, spec, items=ITEMS):
        provider = spec["providers"]["host"]
        version = "" if "azure" in provider.values() else "/v1"
        address = {"base_url": f"http://127.0.0.1:{server.server_port}{version}"}
        server.requests.clear()
        result = judgemeter.run(spec | {"providers": {"host": provider | address}}, name, items=items)
        assert result.complete, (name, result.stops)
        manifest = json.loads((tmp_path / name / "manifest.json").read_text(encoding="utf-8"))
        files = (tmp_path / name / "replies").glob("*.parquet")
        keys = [key.hex() for file in files for key in pq.read_table(file)["key"].to_pylist()]
        judge = manifest["judges"]["primary"]
        return {
            "keys": sorted(keys),
            "fingerprint": judge["fingerprint"],
            "fingerprints": judge["fingerprints"],
            "requests": sorted({request.replace('"', "'") for request in server.requests}),
        }

    return run


@pytest.mark.parametrize("group", CASES)
def test_a_spec_makes_the_same_calls(group, calls):
    check(f"calls-{group}", {name: calls(name, spec) for name, spec in CASES[group].items()})


def test_ready_messages_with_images_and_a_long_shared_start_keep_their_keys(calls):
    """Only the keys are frozen: the requests have gained a cache mark, and Gemini's a `mimeType`."""
    urls = ("data:image/png;base64,iVBORw0KGgo=", "https://example.org/a.png")
    guide = {"type": "text", "text": "Grade by this guide.\n" * 100}
    contents = [[guide, {"type": "image_url", "image_url": {"url": url}}] for url in urls]
    items = [{"chat": [{"role": "user", "content": content}]} for content in contents]
    check("calls-images", {api: calls(api, spec, items)["keys"] for api, spec in CASES["messages"].items()})


def test_a_description_keeps_its_fingerprints(calls):
    """Only these are frozen: a new run may show a description to the model in a better place."""
    found = calls("run", case(criteria={"verdict": VERDICT | {"description": "Is it true?"}}))
    check("calls-description", found["fingerprints"])
