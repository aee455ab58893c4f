"""Cascades and majorities in real runs, with the calls counted at a loopback server."""

import json
from collections import Counter

import pytest

import judgemeter
from judgemeter.errors import InputError, SpecError
from judgemeter.sim.config import SimConfig, SimJudge
from judgemeter.sim.server import serve
from judgemeter.spec.load import load_spec
from tests.runner import rig

COUNT = 40


def sure(model, number):
    """small is 0.95, 0.9, 0.7 or 0.5 sure. large is sure, except of every eighth item."""
    return (0.95, 0.9, 0.7, 0.5)[number % 4] if model == "small" else 0.6 if number % 8 == 7 else 0.99


def answer(request, served="served"):
    model = request.body["model"].removeprefix("model-")
    said = {
        "rationale": "why",
        "verdict": rig.truth(request.number),
        "confidence": sure(model, request.number),
    }
    return rig.response(rig.completion(json.dumps(said)).replace(b'"served"', json.dumps(served).encode()))


def cascade(url, thresholds=(0.9, 0.7), judges=("small", "large"), confidence="stated", **sections):
    spec = rig.spec(url, judges, {"retries": 0}, **sections)
    for judge in spec["judges"].values():
        judge["confidence"] = confidence
    return spec | {"panels": {"ladder": {"judges": list(judges), "min_confidence": list(thresholds)}}}


def asked(server, model):
    """The items of the calls since the last look."""
    own = [one for one in server.requests if one.body["model"] == f"model-{model}"]
    server.requests[:] = [one for one in server.requests if one not in own]
    return sorted(one.number for one in own)


def rows_of(run, rater):
    return {int(row["item_id"][1:]): row for row in rig.exported(run) if row["rater"] == rater}


def people(folder, numbers):
    rows = "".join(f"i{n},ann,{rig.truth(n)}\n" for n in numbers)
    (folder / "people.csv").write_text("item_id,rater,label\n" + rows)
    return {"path": str(folder / "people.csv"), "sampled": "random"}


def test_later_judges_get_only_hard_and_labelled_items_and_new_thresholds_pay_only_for_more(tmp_path):
    run, items, humans = tmp_path / "run", rig.items(COUNT), people(tmp_path, range(8))
    hard = [n for n in range(COUNT) if n % 4 > 1]
    with rig.scripted(answer) as server:
        spec = cascade(server.base_url, humans=humans)
        assert judgemeter.plan(spec, items=items).calls == 2 * COUNT
        result = judgemeter.run(spec, run, items=items)
        assert result.complete
        assert (asked(server, "small"), asked(server, "large")) == (
            [*range(COUNT)],
            sorted({*hard, *range(8)}),
        )
        ladder = rows_of(run, "ladder")
        assert {n: row["label"] for n, row in ladder.items()} == {
            n: None if n % 8 == 7 else rig.truth(n) for n in range(COUNT)
        }
        assert (ladder[7]["outcome"], ladder[7]["detail"]) == ("human_review", "low_confidence")
        assert [ladder[n]["detail"] for n in (1, 2)] == ["decided by small", "decided by large"]
        assert {row["cost"] for row in ladder.values()} == {None}
        assert "5 items" in next(one.message for one in result.warnings if one.code == "low_confidence")

        report = judgemeter.report(run).to_dict()
        part = report["criteria"]["verdict"]
        assert (part["raters"]["large"]["role"], part["raters"]["large"]["total"]) == ("hard_items", 24)
        assert part["raters"]["ladder"]["outcomes"] == {"ok": 35, "human_review": 5}
        assert "large" not in part["corrected"]
        assert "llm" not in (part.get("alpha") or {})
        assert {"run_incomplete", "human_review", "labelled_not_judged"}.isdisjoint(
            w["code"] for w in report["warnings"]
        )

        assert "served_model_changed" not in {one.code for one in judgemeter.compare(run, run).warnings}

        stricter = cascade(server.base_url, (0.93, 0.7), humans=humans)
        assert judgemeter.plan(stricter, items=items, out=run).calls == 8
        judgemeter.run(stricter, run, items=items)
        assert asked(server, "large") == [*range(9, COUNT, 4)]
        judgemeter.run(cascade(server.base_url, (0.6, 0), humans=humans), run, items=items)
        assert not server.requests
        assert Counter(row["detail"] for row in rows_of(run, "ladder").values()) == {
            "decided by small": 30,
            "decided by large": 10,
        }


def test_plan_takes_the_share_of_hard_items_from_a_pilot(tmp_path):
    with rig.scripted(answer) as server:
        spec, items = cascade(server.base_url), rig.items(200)
        judgemeter.run(spec, tmp_path / "run", items=items, limit=COUNT)
    plan = judgemeter.plan(spec, items=items, out=tmp_path / "run")
    assert {name: judge.calls for name, judge in plan.judges.items()} == {"small": 160, "large": 80}
    assert {row["detail"] for n, row in rows_of(tmp_path / "run", "ladder").items() if n >= COUNT} == {
        "not asked yet"
    }


def test_a_failed_or_refused_call_passes_its_item_on(tmp_path):
    broken = {("model-small", 0), ("model-large", 3), ("model-middle", 2)}

    def script(request):
        if (request.body["model"], request.number) in broken:
            return rig.error(400, "no")
        if (request.body["model"], request.number) == ("model-small", 1):
            return rig.response(rig.completion(None, refusal="I cannot"))
        return answer(request)

    with rig.scripted(script) as server:
        spec = cascade(server.base_url, (0.9, 0.999, 0.7), ("small", "middle", "large"))
        assert not judgemeter.run(spec, tmp_path / "run", items=rig.items(6)).complete
        assert asked(server, "middle") == asked(server, "large") == [0, 1, 2, 3]
        outcomes = [row["outcome"] for row in rows_of(tmp_path / "run", "ladder").values()]
        assert outcomes == ["ok", "ok", "ok", "failed", "ok", "ok"]
        broken.clear()
        server.requests.clear()
        assert judgemeter.run(spec, tmp_path / "run", items=rig.items(6)).complete
        assert [asked(server, name) for name in ("small", "middle", "large")] == [[0], [2], [3]]


def test_a_first_judge_that_is_shut_out_sends_little_to_the_dear_one(tmp_path):
    def script(request):
        return rig.error(401, "bad key") if request.body["model"] == "model-small" else answer(request)

    with rig.scripted(script) as first, rig.scripted(answer) as second:
        spec = cascade(first.base_url)
        spec["providers"]["q"] = {"base_url": second.base_url}
        spec["judges"]["large"]["provider"] = "q"
        assert not judgemeter.run(spec, tmp_path / "run", items=rig.items(400)).complete
        assert len(second.requests) <= len(first.requests) < 100


def test_a_batch_without_confidences_passes_nothing_on(tmp_path):
    with serve(SimConfig(judges={"model-small": SimJudge(logprobs=0)}, latency=0)) as sim:
        spec = cascade(sim.base_url, confidence="logprobs")
        result = judgemeter.run(spec, tmp_path / "run", items=rig.items(100), batch=True)
    assert ([stop.reason for stop in result.stops], result.judges["large"].sent) == (["no_verdicts"], 0)


@pytest.mark.parametrize(
    ("way", "confidence"),
    [
        ("batch", "stated"),
        ("batch", "trials"),
        ("workers", "logprobs"),
        ("shards", "stated"),
        ("budget", "trials"),
    ],
)
def test_every_way_to_run_makes_the_same_calls(tmp_path, way, confidence):
    criteria = {name: {"labels": ["pass", "fail"]} for name in ("verdict", "tone")}
    trials, run = 3 if confidence == "trials" else 1, tmp_path / "run"
    judges = {"model-small": SimJudge(accuracy=0.8, trial_noise=0.8)}
    with serve(SimConfig(judges=judges, latency=0)) as sim:
        spec = cascade(sim.base_url, (0.8, 0), confidence=confidence, criteria=criteria)
        spec["judges"]["small"]["trials"] = trials
        del spec["judges"]["large"]["confidence"]
        for judge in spec["judges"].values():
            judge["params"] = {"max_tokens": 200}
        steps = {
            "batch": [{"batch": True}],
            "workers": [{"workers": 2}],
            "shards": [{"shard": "1/2"}, {"shard": "2/2"}],
            "budget": [{"max_cost": 0.003}, {}],
        }[way]
        results = [judgemeter.run(spec, run, items=rig.items(COUNT), **options) for options in steps]
        assert judgemeter.run(spec, run, items=rig.items(COUNT)).sent == 0
    assert results[-1].complete
    assert way != "budget" or (not results[0].complete and results[0].cost <= 0.003)
    rows = [row for row in rig.exported(run) if row["trial"] == 1]
    by = {(row["rater"], row["item_id"], row["criterion"]): row for row in rows}
    hard = {row["item_id"] for row in rows if row["rater"] == "small" and row["confidence"] < 0.8}
    assert 0 < len(hard) < COUNT
    assert {row["item_id"] for row in rows if row["rater"] == "large"} == hard
    assert sum(result.sent for result in results) == COUNT * trials + len(hard)
    for (rater, *key), row in by.items():
        if rater == "small":
            decider = row if row["confidence"] >= 0.8 else by["large", *key]
            assert by["ladder", *key]["label"] == decider["label"]


def test_items_left_to_people_go_straight_into_label(tmp_path):
    with rig.scripted(answer) as server:
        spec = rig.on_disk(tmp_path, cascade(server.base_url), rig.items(COUNT))
        run = judgemeter.run(spec, tmp_path / "run")
        judgemeter.export(run, tmp_path / "labels.csv")
        for place, source in enumerate((run, tmp_path / "labels.csv")):
            made = judgemeter.label(spec, source, rater="ann", out=tmp_path / f"out{place}", sheet=True)
            sheet = (tmp_path / made.files["ann"]).read_text()
            assert made.items == 5
            assert all(f"item {n} " in sheet for n in range(7, COUNT, 8))
        judgemeter.run(cascade(server.base_url, (0, 0)), tmp_path / "run", items=rig.items(COUNT))
    with pytest.raises(InputError, match="left an item to people"):
        judgemeter.label(spec, run, rater="ann", out=tmp_path / "none")


def test_a_record_pins_the_thresholds_and_a_drifted_judge_voids_them(tmp_path):
    served, run, record = ["v1"], tmp_path / "run", tmp_path / "record.json"
    kappa, share = {"metric": "kappa", "min": 0.8}, {"metric": "scored_share", "min": 0.7}

    def verdict(spec, run=run, **options):
        result = judgemeter.gate(spec, run, **options)
        return result.verdict, " ".join(check.reason for check in result.gates)

    def script(request):
        return answer(request, served[0] if request.body["model"] == "model-large" else "same")

    items = rig.items(96)
    with rig.scripted(script) as server:
        spec = cascade(server.base_url, humans=people(tmp_path, range(80)), gates=[kappa, share])
        judgemeter.run(spec, run, items=items)
        found, why = verdict(spec | {"gates": [kappa]})
        assert (found, "unless a scored_share gate" in why) == ("undecided", True)
        assert verdict(spec, record=record)[0] == "pass"
        laxer = cascade(server.base_url, (0.7, 0.7))["panels"]
        found, why = verdict(spec | {"panels": laxer})
        assert (found, "min_confidence of ladder changed" in why) == ("undecided", True)

        later = cascade(server.base_url, calibration=str(record), gates=[share | {"judge": "ladder"}])
        for name, panels, model, expected in [
            ("same", later["panels"], "v1", "pass"),
            ("same", laxer, "v1", "min_confidence"),
            ("drifted", later["panels"], "v2", "served model"),
        ]:
            served[0] = model
            judgemeter.run(later | {"panels": panels}, tmp_path / name, items=items)
            found, why = verdict(later | {"panels": panels}, tmp_path / name)
            assert found == "pass" if expected == "pass" else (found, expected in why) == ("undecided", True)


@pytest.mark.parametrize(
    ("panel", "judges", "remedy"),
    [
        ({"judges": ["smal", "large"]}, {}, 'Did you mean "small"'),
        ({"judges": ["small"]}, {}, "two or more"),
        ({"judges": ["small", "small"]}, {}, "listed twice"),
        ({"judges": ["small", "large"], "min_confidence": [0.9]}, {}, "one number for each"),
        ({"judges": ["small", "large"], "min_confidence": [90, 0]}, {}, "min_confidence"),
        ({"judges": ["small", "large"], "min_confidence": [0.9, 0]}, {}, 'add confidence = "logprobs"'),
        ({"judges": ["small", "large"]}, {"small": {"fallback": "large"}}, "Take it out of the panel"),
        (
            {"judges": ["small", "large"], "min_confidence": [0, 0]},
            {"large": {"fallback": "c"}},
            "next in the",
        ),
    ],
)
def test_a_mistake_in_a_panel_names_its_remedy(panel, judges, remedy):
    spec = rig.spec("http://127.0.0.1/v1", ("small", "large", "c"), panels={"p": panel})
    for name, keys in judges.items():
        spec["judges"][name] |= keys
    with pytest.raises(SpecError, match=remedy):
        load_spec(spec)
