from collections import Counter

import orjson
import pytest

import judgemeter
from judgemeter.providers.ollama import unless_cut
from judgemeter.providers.wire import Reply, Usage
from judgemeter.sim.config import SimConfig, SimJudge
from judgemeter.sim.server import serve
from tests.runner.rig import assert_all_right, exported, items, spec


def marked(count, text, every=2):
    return [
        row | {"text": text + row["text"]} if n % every == 0 else row for n, row in enumerate(items(count))
    ]


def outcomes(run):
    return Counter(row["outcome"] for row in exported(run))


def test_a_filtered_prompt_is_refused_at_no_cost_and_not_asked_again(tmp_path):
    with serve() as sim:
        for _ in range(2):
            result = judgemeter.run(
                spec(sim.base_url), tmp_path / "run", items=marked(10, "[error content_filter]")
            )
        assert result.complete and result.cost > 0 and sim.ledger.requests == 10
    assert outcomes(tmp_path / "run") == {"ok": 5, "refused": 5}


def test_dead_images_fail_only_their_own_items(tmp_path):
    with serve() as sim:
        result = judgemeter.run(spec(sim.base_url), tmp_path / "run", items=marked(100, "[error dead_image]"))
    assert not result.stops and outcomes(tmp_path / "run") == {"ok": 50, "failed": 50}


def test_a_spent_contract_stops_the_run(tmp_path):
    with serve() as sim:
        own = spec(sim.base_url, provider={"concurrency": 2})
        result = judgemeter.run(own, tmp_path / "run", items=marked(50, "[error spend_limit]", 1))
        assert "contract is spent" in result.stops[0].message and sim.ledger.requests <= 2


def test_credit_held_by_open_calls_is_waited_for(tmp_path):
    with serve(SimConfig({"model-a": SimJudge(credit_for=4)}, latency=0.05)) as sim:
        assert judgemeter.run(spec(sim.base_url), tmp_path / "run", items=items(24)).complete
        assert sim.ledger.rejected
    assert_all_right(tmp_path / "run", 24)


def test_credit_that_never_returns_is_not_waited_for_for_ever(tmp_path):
    with serve(SimConfig({"model-a": SimJudge(credit_for=0)})) as sim:
        own = spec(sim.base_url, provider={"patience": 0.5, "concurrency": 4})
        result = judgemeter.run(own, tmp_path / "run", items=items(50))
    assert "simulated credit" in result.stops[0].message


@pytest.mark.parametrize(("preset", "cut"), [("ollama", 2), ("vllm", 0)])
def test_a_prompt_that_ollama_cut_is_asked_again_once_it_fits(preset, cut, tmp_path):
    rows = marked(4, "an ordinary sentence about a refund. " * 460)
    with serve(SimConfig({"model-a": SimJudge(context=4096)})) as sim:
        own = spec(sim.base_url, provider={"preset": preset})
        assert judgemeter.run(own, tmp_path / "run", items=rows).remaining == cut
        assert sum("2,050 tokens" in (row["detail"] or "") for row in exported(tmp_path / "run")) == cut
        sim.reconfigure(SimConfig())
        assert judgemeter.run(own, tmp_path / "run", items=rows).sent == cut
    assert_all_right(tmp_path / "run", 4)


@pytest.mark.parametrize(
    ("text", "tokens", "cut"),
    [
        ("The parcel came late. " * 410, 2050, False),
        ("The parcel came late. " * 820, 2051, True),
        ("The parcel came late. " * 820, 900, True),
        ("\u5305\u88f9\u5230\u665a\u4e86" * 600, 2050, False),
        ("\u5305\u88f9\u5230\u665a\u4e86" * 1300, 2050, True),
        (("-" * 80 + " " * 40 + "\n") * 600, 2050, False),
    ],
    ids=range(6),
)
def test_a_count_is_a_cut_only_where_the_prompt_must_be_longer(text, tokens, cut):
    request = orjson.dumps({"messages": [{"role": "user", "content": text}]})
    reply = Reply("answered", "", usage=Usage(tokens, 1))
    assert (unless_cut(request, reply) is not reply) == cut
