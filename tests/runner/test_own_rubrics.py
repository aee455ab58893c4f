"""A rubric for each judge, its examples, and the items that a prompt contains."""

import json

import pytest

import judgemeter
from judgemeter import JudgemeterError
from tests.runner.rig import completion, exported, response, scripted, spec, truth

GATES = [{"metric": "scored_share", "min": 0.8}, {"metric": "kappa", "judge": "b", "min": 0.5}]


def texts(count=60):
    return [
        {"id": f"i{n}", "text": f"The answer to item {n} is {truth(n)}", "note": "own"} for n in range(count)
    ]


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return str(path)


def with_people(tmp_path, own):
    rows = [{"item_id": f"i{n}", "rater": "ann", "label": truth(n), "notes": f"Note {n}."} for n in range(60)]
    return own | {"humans": {"path": write(tmp_path / "people.jsonl", rows)}, "gates": GATES}


def learner(request):
    """Wrong on items 0, 3 and 6, unless it is shown examples."""
    number = int(request.body["messages"][-1]["content"].split("item ")[-1].split()[0])
    wrong = number in (0, 3, 6) and "<example>" not in json.dumps(request.body)
    reply = {"rationale": "Looks fine.", "verdict": "pass" if wrong else truth(number), "x": "X", "y": "Y"}
    return response(completion(json.dumps(reply)))


def labelled(report):
    return {name: (one.kappa.n, one.missing) for name, one in report.criteria["verdict"].calibration.items()}


def test_each_judge_has_its_own_prompt_fields_and_parser(tmp_path):
    (tmp_path / "long.j2").write_text("Think. " * 400 + "{{ text }}")
    with scripted(learner) as server:
        own = spec(server.base_url, judges=("a", "b", "c"))
        own["rubric"] |= {"system": "Be fair.", "extra": ["x"]}
        own["judges"]["b"]["rubric"] = {
            "prompt_file": str(tmp_path / "long.j2"),
            "extra": ["y", "x"],
            "trials": 2,
        }
        own["judges"]["c"]["rubric"] = {"parse_function": lambda reply: {"verdict": "fail"}}
        plan = judgemeter.plan(own, items=texts(2)).judges
        assert plan["b"].input_tokens / 4 - plan["a"].input_tokens / 2 > 600
        assert judgemeter.run(own, tmp_path / "run", items=texts(2)).sent == 8
        for request in server.requests:
            system, user = (message["content"] for message in request.body["messages"])
            assert system.startswith("Be fair.")
            assert user.startswith("Think." if request.body["model"] == "model-b" else "Grade")
        found = {(row["rater"], row["label"], row["x"], row["y"]) for row in exported(tmp_path / "run")}
        assert found == {("a", "pass", "X", None), ("b", "pass", "X", "Y"), ("c", "fail", None, None)}
        own["judges"]["c"]["rubric"] = {"parse_function": lambda reply: {"verdict": "pass"}}
        assert judgemeter.run(own, tmp_path / "run", items=texts(2)).sent == 0
        assert {row["label"] for row in exported(tmp_path / "run")} == {"pass"}
    loaded = judgemeter.load_spec(own | {"judges": {"b": own["judges"]["b"]}})
    assert judgemeter.load_spec(loaded.model_dump()).rubrics == loaded.rubrics


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
def test_exported_errors_become_examples_that_enter_no_figure(tmp_path, suffix):
    errors, folder = tmp_path / f"errors.{suffix}", tmp_path / "run"
    with scripted(learner) as server:
        own = with_people(tmp_path, spec(server.base_url, rubric={"prompt": "{{ note }}: {{ text }}"}))
        first = judgemeter.run(own, folder, items=texts())
        assert judgemeter.export(first, errors, errors=True).rows == 3
        own["judges"]["b"] = own["judges"]["a"] | {"rubric": {"examples": str(errors)}}
        second = judgemeter.run(own, folder, items=texts())
    assert second.sent == 60
    shown = server.requests[-1].body["messages"][0]["content"]
    assert "own: The answer to item 3 is fail\n\nCorrect label for verdict: fail\nReason: Note 3.\n" in shown
    assert "Looks fine." not in shown
    judgemeter.export(second, tmp_path / "labels.csv")
    for source in (second, tmp_path / "labels.csv"):
        report = judgemeter.report(source)
        assert labelled(report) == {"a": (60, 0), "b": (57, 0)}
        assert any("figures of b leave out 3 items" in notice.message for notice in report.warnings)
        assert "labelled_not_judged" not in {notice.code for notice in report.warnings}
        checks = judgemeter.gate(own, source).gates
        assert [(c.verdict, c.estimate.value, c.estimate.n) for c in checks[1:]] == [("pass", 1, 57)] * 2
        assert "missing" not in checks[2].reason
    errors.write_bytes(errors.read_bytes() + b"\n")
    assert "the examples of b changed" in judgemeter.gate(own, second).gates[2].reason


def test_items_are_found_by_id_by_content_and_pasted(tmp_path):
    examples = [
        {"id": "i1", "text": "Since reworded", "label": "pass"},
        {"text": "the answer to  ITEM 2 is pass", "verdict": "PASS"},
    ]
    items = [item | {"text": item["text"] + ", I think" * (item["id"] == "i5")} for item in texts(12)]
    rubrics = {
        "a": {"examples": write(tmp_path / "examples.jsonl", examples)},
        "b": {"system": 'This is right: "The answer to\nitem 4 is pass".'},
        "c": {"prompt_function": lambda item: f"See: {items[5]['text']}\nGrade {item['text']}"},
        "d": {},
    }
    with scripted(learner) as server:
        own = with_people(tmp_path, spec(server.base_url, judges="abcd"))
        for name, rubric in rubrics.items():
            own["judges"][name]["rubric"] = rubric
        judgemeter.run(own, tmp_path / "run", items=items)
        bench = judgemeter.bench(own, items=items)
    found = {
        (row["rater"], row["item_id"]) for row in exported(tmp_path / "run") if row["outcome"] == "in_prompt"
    }
    assert found == {("a", "i1"), ("a", "i2"), ("b", "i4"), ("c", "i5")}
    assert [judge.kappa["verdict"].n for judge in bench.judges.values()] == [10, 11, 11, 12]


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ({"text": "t"}, "line 1: this example has no label"),
        ({"text": "t", "label": "pas"}, 'Did you mean "pass"'),
        ({"txt": "t", "label": "pass"}, 'line 1: this example cannot be shown: the item has no field "text"'),
        (None, "none.jsonl"),
    ],
)
def test_a_bad_example_is_named_before_any_call(tmp_path, row, said):
    own = spec("http://127.0.0.1:9/v1")
    own["rubric"]["examples"] = write(tmp_path / "e.jsonl", [row]) if row else str(tmp_path / "none.jsonl")
    with pytest.raises(JudgemeterError, match=said):
        judgemeter.plan(own, items=texts(2))
