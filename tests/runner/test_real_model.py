"""Opt-in: set JUDGEMETER_TEST_SERVER to the base URL of a running llama-server."""

import json
import os
from itertools import islice

import pytest

import judgemeter

BASE_URL = os.environ.get("JUDGEMETER_TEST_SERVER")
pytestmark = pytest.mark.skipif(
    not BASE_URL, reason="set JUDGEMETER_TEST_SERVER to a llama-server's base URL"
)

PROMPT = """Task: {{ instruction }} {{ input }}
response_1: {{ response_1 }}
response_2: {{ response_2 }}
Which response is better? Give a rationale of five words at most."""


@pytest.mark.parametrize(("api", "count"), [("openai", 48), ("responses", 4), ("anthropic", 4)])
def test_a_real_model_is_set_against_people(api, count, shared_data, tmp_path):
    with (shared_data / "pandalm" / "items.jsonl").open(encoding="utf-8") as file:
        items = list(map(json.loads, islice(file, 0, count * 20, 20)))
    cap = "max_output_tokens" if api == "responses" else "max_tokens"
    spec = {
        "rubric": {"prompt": PROMPT},
        "criteria": {"preference": {"labels": ["response_1", "response_2", "tie"]}},
        "providers": {"llamacpp": {"api": api, "base_url": BASE_URL, "concurrency": 2}},
        "judges": {
            "small": {"provider": "llamacpp", "model": "local", "params": {cap: 200, "temperature": 0}}
        },
    }
    result = judgemeter.run(spec, tmp_path / "run", items=items)
    assert result.complete
    assert result.judges["small"].input_tokens > 50 * count
    if api == "openai":
        report = judgemeter.report(tmp_path / "run", shared_data / "pandalm" / "labels.csv")
        kappa = report.criteria["preference"].calibration["small"].kappa
        print(result.judges["small"].outcomes, kappa)
        assert kappa.n == result.judges["small"].outcomes["ok"] >= 40
        assert -1 <= kappa.low <= kappa.value <= kappa.high <= 1
