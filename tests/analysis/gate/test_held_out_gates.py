import json

import pytest

import judgemeter


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    """A judge that errs only on the held-out items of the rare topic, which is a tenth of the items."""
    folder = tmp_path_factory.mktemp("held_out")
    items = [{"id": f"i{n}", "topic": "rare" if n < 100 else "usual"} for n in range(1000)]
    shares = {"rare": 0.1}
    judgemeter.sample(items, out=folder / "sample.jsonl", size=70, by="topic", share=shares, held_out=0.22)
    rows = [json.loads(line) for line in (folder / "sample.jsonl").read_text().splitlines()]
    missed = {row["id"] for row in rows if (row["topic"], row["sample_part"]) == ("rare", "held_out")}
    people = [row | {"rater": "ann", "label": "fail"} for row in rows]
    (folder / "people.jsonl").write_text("".join(json.dumps(row) + "\n" for row in people))
    spec = {
        "criteria": {"verdict": {"labels": ["pass", "fail"], "flag": ["fail"]}},
        "judges": {"j": lambda item: {"verdict": "pass" if item["id"] in missed else "fail"}},
        "humans": {"path": str(folder / "people.jsonl"), "sampled": "stratified"},
    }
    return spec, judgemeter.run(spec, folder / "run", items=items), missed


def test_held_out_items_carry_the_weight_of_their_stratum(tuned):
    spec, run, missed = tuned
    gates = [{"metric": name, "min": 0.1, "held_out": True} for name in ("recall", "corrected_rate")]
    recall, corrected = judgemeter.gate(spec | {"gates": gates}, run).gates
    assert len(missed) == 2
    assert (recall.estimate.value, recall.estimate.n, recall.held_out) == (pytest.approx(0.9), 15, True)
    assert corrected.estimate.n == 15


def test_a_runs_export_keeps_the_mark(tuned, tmp_path):
    judgemeter.export(tuned[1], tmp_path / "labels.csv")
    disputes = judgemeter.report(tmp_path / "labels.csv").criteria["verdict"].disagreements.judges["j"]
    assert (disputes.count, disputes.examples) == (2, ())


def test_a_gate_on_held_out_items_needs_some():
    labels = {"item_id": [1, 2], "ann": ["a", "b"], "j": ["a", "b"]}
    with pytest.raises(judgemeter.JudgemeterError, match="sample --held-out"):
        judgemeter.gate({"gates": [{"metric": "kappa", "min": 0, "held_out": True}]}, labels, human="ann")
