"""Runs whose judges give scores or say how sure they are."""

import json

import numpy as np
import pytest

import judgemeter
from judgemeter.errors import SpecError
from judgemeter.runner.limits.scopes import FIRST_CONCURRENCY
from judgemeter.sim.config import SimConfig, SimJudge
from judgemeter.sim.server import serve
from judgemeter.store.label_rows import StoredRun
from tests.runner import rig

SCORED = {"labels": ["pass", "fail"], "flag": ["fail"], "range": [0, 1]}


@pytest.fixture(scope="module")
def sim():
    judges = {"model-a": SimJudge(accuracy=0.7), "model-mute": SimJudge(logprobs=0)}
    with serve(SimConfig(judges=judges)) as server:
        yield server


def spec_of(url, judge="a", api="openai", criteria=None, **keys):
    spec = rig.spec(url, [judge], {"api": api}, **({"criteria": criteria} if criteria else {}))
    spec["judges"][judge] |= keys
    return spec


def column(run, name):
    return [row[name] for row in rig.exported(run)]


@pytest.mark.parametrize(
    ("api", "form"),
    [*((api, "json_schema") for api in ("openai", "responses", "anthropic", "gemini")), ("openai", "text")],
)
def test_a_new_threshold_labels_the_stored_scores_without_a_call(sim, tmp_path, api, form):
    rows = [{"item_id": n, "text": f"[truth {n}]"} for n in ("0.2", "0.5", "0.9", "1.5")]
    sent, labels = [], []
    for cut in ({}, {"threshold": 0.5}, {"threshold": 0.6}):
        spec = spec_of(sim.base_url, "b", api, {"verdict": SCORED | cut}, response_format=form)
        result = judgemeter.run(spec, tmp_path / "run", items=rows)
        sent.append(result.sent)
        labels.append(column(tmp_path / "run", "label")[:3])
    assert sent == [4, 0, 0]
    assert labels == [[None] * 3, ["fail", "pass", "pass"], ["fail", "fail", "pass"]]
    assert column(tmp_path / "run", "score") == [0.2, 0.5, 0.9, None]
    assert result.judges["b"].outcomes == {"ok": 3, "unparseable": 1}
    assert list(result.judges["b"].reasons) == ["unparseable: 1.5 is outside the range of verdict, 0 to 1"]


def test_a_function_gives_scores_and_states_its_confidence(tmp_path):
    (tmp_path / "scorer.py").write_text(
        "def score(item):\n"
        "    return {'verdict': [0.25, True, float('nan'), 7][int(item['item_id'][1:])], 'confidence': 0.5}\n"
    )
    judge = {"function": "scorer:score", "version": "1", "confidence": "stated"}
    for top, scores in ((1, [0.25, None, None, None]), (10, [0.25, None, None, 7])):
        spec = {"criteria": {"verdict": {"range": [0, top]}}, "judges": {"f": judge}}
        result = judgemeter.run(rig.on_disk(tmp_path, spec, rig.items(4)), tmp_path / "run")
        assert result.sent == (4 if top == 1 else 0)
        assert column(tmp_path / "run", "score") == scores
        assert column(tmp_path / "run", "confidence") == [score and 0.5 for score in scores]


@pytest.mark.parametrize(
    ("api", "options"),
    [("openai", {"batch": True}), ("openai", {"workers": 2}), ("responses", {}), ("gemini", {})],
)
def test_token_probabilities_match_what_the_simulated_model_states(sim, tmp_path, api, options):
    criteria = {"verdict": {"labels": ["pass", "fail"]}, "grade": {"labels": [1, 2, 3]}}
    for method, how in (("stated", {}), ("logprobs", options)):
        spec = spec_of(sim.base_url, "a", api, criteria, confidence=method, response_format="text")
        # Ready messages are sent untouched, so both runs have one prompt and get the same verdicts.
        words = "\n".join(
            [
                "Answer with one flat JSON object.",
                "Labels for verdict: pass | fail",
                "Labels for grade: 1 | 2 | 3",
            ]
            + [f"{name}_confidence: The probability that your {name} is right" for name in criteria]
        )
        rows = [{"chat": [{"role": "user", "content": f"item {n}\n{words}"}]} for n in range(6)]
        spec["rubric"] = {"messages_column": "chat"}
        assert judgemeter.run(spec, tmp_path / method, items=rows, **how).complete
    stated, found = column(tmp_path / "stated", "confidence"), rig.exported(tmp_path / "logprobs")
    assert None not in stated
    assert [row["confidence"] for row in found] == pytest.approx(stated)
    for row in found[1::2]:
        label, sure = int(row["label"]), row["confidence"]
        assert row["score"] == pytest.approx(sure * label + (1 - sure) * (6 - label) / 2)


def test_stored_tokens_are_read_again_without_a_call(sim, tmp_path):
    spec, run = spec_of(sim.base_url, confidence="logprobs"), tmp_path / "run"
    judgemeter.run(spec, run, items=rig.items(5))
    before = column(run, "confidence")
    spec["criteria"]["verdict"]["swap"] = "mirror"
    assert judgemeter.run(spec, run, items=rig.items(5)).sent == 0
    assert None not in before
    assert column(run, "confidence") == before
    replies = StoredRun(run).replies
    assert set(replies.look_up("revision", np.arange(len(replies))).to_pylist()) == {0, 1}


@pytest.mark.parametrize("method", ["logprobs", "trials"])
def test_a_judge_with_extra_fields_of_its_own_has_its_confidence(sim, tmp_path, method):
    spec = spec_of(sim.base_url, confidence=method, trials=2, rubric={"extra": ["quote"]})
    judgemeter.run(spec, tmp_path / "run", items=rig.items(3))
    assert None not in column(tmp_path / "run", "confidence")


def test_confidence_from_trials_is_the_share_that_agree(tmp_path):
    said = [["pass"] * 4, ["pass", "fail", "pass", "pass"], ["fail", "pass", "pass", "eh"]]

    def script(request):
        return rig.response(
            rig.completion(json.dumps({"verdict": said[request.number][request.attempt - 1]}))
        )

    with rig.scripted(script) as server:
        spec = spec_of(server.base_url, trials=4)
        spec["providers"]["p"]["concurrency"] = 1
        judgemeter.run(spec, tmp_path / "run", items=rig.items(3))
        spec["judges"]["a"]["confidence"] = "trials"
        assert judgemeter.run(spec, tmp_path / "run", items=rig.items(3)).sent == 0
    assert column(tmp_path / "run", "confidence") == [1] * 4 + [0.75, 0.25, 0.75, 0.75, 0.25, 0.5, 0.5, None]
    assert StoredRun(tmp_path / "run").confidences.of_items("a", np.array([2, 1])).tolist() == [
        [0.25],
        [0.75],
    ]


@pytest.mark.parametrize(
    ("api", "keys", "words"),
    [
        ("anthropic", {"confidence": "logprobs"}, "gives no log-probabilities"),
        ("openai", {"confidence": "trials"}, "only one trial"),
        ("openai", {"confidence": "logprobs", "criteria": {"verdict": SCORED}}, "no labels to weigh"),
        ("openai", {"confidence": "trials", "trials": 3, "criteria": {"verdict": SCORED}}, "a threshold"),
    ],
)
def test_a_confidence_that_cannot_be_had_is_refused_before_any_call(tmp_path, api, keys, words):
    with rig.scripted() as server:
        spec = spec_of(server.base_url, api=api, **keys)
        with pytest.raises(SpecError, match=words):
            judgemeter.plan(spec, items=rig.items(1))
        with pytest.raises(SpecError, match=words):
            judgemeter.run(spec, tmp_path / "run", items=rig.items(1))
    assert not server.requests


def test_a_server_that_gives_no_log_probabilities_stops_the_judge(sim, tmp_path):
    spec = spec_of(sim.base_url, "mute", confidence="logprobs")
    result = judgemeter.run(spec, tmp_path / "run", items=rig.items(2000))
    assert result.sent < 200
    assert 'the server gave no log-probabilities. Set confidence = "stated"' in result.stops[0].message
    assert judgemeter.run(spec, tmp_path / "run", items=rig.items(2000)).sent == 0


def test_a_server_that_rejects_log_probabilities_stops_at_once(tmp_path):
    with rig.scripted(lambda _: rig.error(400, "Logprobs is not enabled for this model")) as server:
        result = judgemeter.run(
            spec_of(server.base_url, confidence="logprobs"), tmp_path / "r", items=rig.items(500)
        )
    assert len(server.requests) <= FIRST_CONCURRENCY
    assert 'Set confidence = "stated"' in result.stops[0].message


def test_until_width_cuts_scores_by_the_threshold(sim, tmp_path):
    spec = spec_of(sim.base_url, "b", criteria={"verdict": dict(SCORED)})
    with pytest.raises(SpecError, match="Set threshold"):
        judgemeter.run(spec, tmp_path / "run", items=rig.items(900), until_width=0.3)
    spec["criteria"]["verdict"]["threshold"] = 0.5
    stop = judgemeter.run(spec, tmp_path / "run", items=rig.items(900), until_width=0.3).early_stop
    low, high = stop.intervals["b"]["verdict"]
    assert stop.calls_saved > 400
    assert low < 1 / 3 < high <= low + 0.3


@pytest.mark.parametrize("cut", [{}, {"threshold": 0.5}])
def test_bench_counts_a_score_as_a_verdict(sim, tmp_path, cut):
    people = "".join(f"i{n},ann,{rig.truth(n)}\n" for n in range(12))
    (tmp_path / "people.csv").write_text("item_id,rater,label\n" + people)
    spec = spec_of(sim.base_url, "b", criteria={"verdict": SCORED | cut}) | {"humans": {"path": "people.csv"}}
    found = judgemeter.bench(rig.on_disk(tmp_path, spec, rig.items(12))).judges["b"]
    assert found.error_share == 0
    assert found.kappa["verdict"].value == 1 if cut else not found.kappa


def test_confidence_from_trials_follows_the_threshold_and_survives_an_export(tmp_path):
    def script(request):
        return rig.response(
            rig.completion(json.dumps({"verdict": [0.9, 0.8, 0.6, 0.1][request.attempt - 1]}))
        )

    (tmp_path / "people.csv").write_text("item_id,rater,label\ni0,ann,pass\ni1,ann,fail\n")
    with rig.scripted(script) as server:
        criteria = {"verdict": SCORED | {"threshold": 0.5}}
        spec = spec_of(server.base_url, criteria=criteria, trials=4, confidence="trials")
        spec["providers"]["p"]["concurrency"] = 1
        spec["humans"] = {"path": "people.csv"}
        judgemeter.run(rig.on_disk(tmp_path, spec, rig.items(2)), tmp_path / "run")
    judgemeter.export(tmp_path / "run", tmp_path / "labels.csv")
    for source, options, share in [
        ("run", {}, 0.75),
        ("labels.csv", {}, 0.75),
        ("run", {"threshold": 0.7}, 0.5),
    ]:
        report = judgemeter.report(tmp_path / source, resamples=1000, **options)
        assert [step.min_confidence for step in report.criteria["verdict"].coverage["a"].steps] == [share]
