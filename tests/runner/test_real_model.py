"""Opt-in: set JUDGEMETER_TEST_SERVER to the base URL of a running llama-server."""

import json
import math
import os
from itertools import islice

import httpx
import pytest

import judgemeter
from tests.runner import rig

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


def shares_after(tokens, lead, choices):
    """The server's probabilities for `choices`, at the token that follows the last `lead`, summing to 1."""
    texts = [token["token"] for token in tokens]
    place = max(n for n in range(len(texts)) if "".join(texts[:n]).endswith(lead))
    listed = [tokens[place], *tokens[place]["top_logprobs"]]
    chances = {one["token"]: math.exp(one["logprob"]) for one in listed}
    found = {choice: chances.get(choice, 0) for choice in choices}
    return {choice: chance / sum(found.values()) for choice, chance in found.items()}


def test_confidences_match_the_servers_own_token_probabilities(tmp_path):
    criteria = {"stars": {"labels": [1, 2, 3, 4, 5]}, "better": {"labels": ["review_1", "review_2"]}}
    # The schema bounds the rationale, which a small model would not end by itself.
    fields = {"rationale": {"enum": ["Très bien 🦜", "1 star"]}}
    fields |= {name: {"enum": one["labels"]} for name, one in criteria.items()}
    form = {"type": "json_object", "schema": {"type": "object", "properties": fields, "required": [*fields]}}
    judge = {"provider": "llamacpp", "model": "local", "confidence": "logprobs"}
    judge["params"] = {"response_format": form, "max_tokens": 80, "temperature": 0}
    texts = ["I love it.", "It broke at once.", "It is fine.", "Never again."]
    tokens = {}

    def relay(request):
        reply = httpx.post(f"{BASE_URL}/chat/completions", json=request.body, timeout=120, trust_env=False)
        tokens[request.number] = reply.json()["choices"][0]["logprobs"]["content"]
        return rig.response(reply.content)

    with rig.scripted(relay) as server:
        spec = {
            "rubric": {"prompt": "Rate item {{ item_id }}. review_1: {{ text }} review_2: Good."},
            "criteria": criteria,
            "providers": {"llamacpp": {"base_url": server.base_url, "concurrency": 2}},
            "judges": {"small": judge},
        }
        rows = [{"item_id": str(number), "text": text} for number, text in enumerate(texts)]
        assert judgemeter.run(spec, tmp_path / "run", items=rows).judges["small"].outcomes == {"ok": 4}
    found = rig.exported(tmp_path / "run")
    for number, (stars, better) in enumerate(zip(found[::2], found[1::2], strict=True)):
        shares = shares_after(tokens[number], ('"stars": ', '"stars":'), "12345")
        assert stars["confidence"] == pytest.approx(shares[stars["label"]])
        assert stars["score"] == pytest.approx(sum(int(label) * share for label, share in shares.items()))
        shares = shares_after(tokens[number], "review_", "12")
        assert better["confidence"] == pytest.approx(shares[better["label"][-1]])
        print(stars["label"], stars["confidence"], stars["score"], better["label"], better["confidence"])
