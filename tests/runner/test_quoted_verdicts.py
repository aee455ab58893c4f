"""A run records only the judge's own verdicts, and an older reading is corrected without a call."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import judgemeter
from judgemeter.judging.replies import verdict
from tests.judging.replies.test_quotations import CASES


class Judge(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = CASES[int(body["messages"][-1]["content"][0]) - 1]["reply"]
        answer = json.dumps({"choices": [{"message": {"content": reply}, "finish_reason": "stop"}]}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, *_):
        pass


@pytest.fixture
def spec(tmp_path):
    items = [{"id": case["id"], "n": case["id"], "answer": case["answer"]} for case in CASES]
    (tmp_path / "items.jsonl").write_text("\n".join(map(json.dumps, items)))
    with ThreadingHTTPServer(("127.0.0.1", 0), Judge) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        (tmp_path / "spec.toml").write_text(
            'items = {path = "items.jsonl", id = "id"}\nrubric.prompt = "{{ n }} {{ answer }}"\n'
            'criteria.verdict.labels = ["pass", "fail"]\njudges.j = {provider = "vllm", model = "m"}\n'
            f'providers.vllm.base_url = "http://127.0.0.1:{server.server_port}/v1"\n'
        )
        yield tmp_path / "spec.toml"
        server.shutdown()


def labels(run):
    judgemeter.export(run, run.with_suffix(".jsonl"))
    rows = map(json.loads, run.with_suffix(".jsonl").read_text().splitlines())
    return [row.get("label") for row in sorted(rows, key=lambda row: row["item_id"])]


@pytest.mark.parametrize("options", [{}, {"workers": 2}])
def test_a_run_records_the_judges_own_verdicts(spec, tmp_path, options):
    judgemeter.run(spec, out=tmp_path / "run", **options)
    assert labels(tmp_path / "run") == [case["label"] for case in CASES]


def test_an_older_reading_is_corrected_without_a_call(spec, tmp_path, monkeypatch):
    with monkeypatch.context() as older:
        older.setattr(verdict, "_READER_VERSION", 1)
        older.setattr(verdict, "Graded", lambda *_: None)
        judgemeter.run(spec, out=tmp_path / "run")
    assert labels(tmp_path / "run")[-1] == "pass"
    assert judgemeter.run(spec, out=tmp_path / "run").sent == 0
    assert labels(tmp_path / "run") == [case["label"] for case in CASES]
