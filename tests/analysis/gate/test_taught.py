"""A judge is not accepted because its errors became its examples and left the test."""

import json

import pytest

import judgemeter
from tests.analysis.choose.test_choose import PEOPLE, judge
from tests.analysis.choose.test_fair_labels import SPLIT, taught
from tests.runner.rig import completion, response, scripted, spec, truth
from tests.runner.test_own_rubrics import texts, with_people

CRITERIA = {"verdict": {"labels": ["pass", "fail"], "flag": ["fail"]}}


def outcome(table, **gate):
    gate = {"metric": "kappa", "judge": "taught", "min": 0.6} | gate
    (check,) = judgemeter.gate({"criteria": CRITERIA, "gates": [gate]}, table).gates
    return check, judgemeter.report(table, resamples=500).decisions["taught"]


@pytest.mark.parametrize("gate", [{}, {"metric": "recall", "min": 0.8}])
def test_a_pass_that_rests_on_leaving_out_errors_is_undecided(gate):
    check, decision = outcome(PEOPLE + judge("plain", range(120)) + taught((), range(120)), **gate)
    assert (check.estimate.value, check.verdict) == (1, "undecided")
    # 120 errors in 400 balanced items.
    assert check.missing_as_wrong.value == pytest.approx(0.7 if gate else 0.4)
    assert "120 hard items" in check.reason
    assert (decision.verdict, decision.code) == ("not_known", "errors_in_prompt")


@pytest.mark.parametrize(
    ("errors", "shown"), [(range(10), range(10)), (range(0, 400, 20), range(120))], ids=["few", "ordinary"]
)
def test_few_errors_or_ordinary_items_as_examples_leave_a_pass_alone(errors, shown):
    check, decision = outcome(PEOPLE + judge("plain", errors) + taught((), shown))
    assert (check.verdict, decision.verdict) == ("pass", "use")


def test_held_out_items_still_test_the_judge():
    check, _ = outcome(SPLIT + judge("plain", range(120)) + taught((), range(120)), held_out=True)
    assert (check.verdict, check.estimate.n) == ("pass", 200)


def test_an_export_of_errors_is_known_without_the_judge_that_made_them(tmp_path):
    def stubborn(request):
        number = int(request.body["messages"][-1]["content"].split("item ")[-1].split()[0])
        reply = {"rationale": "Fine.", "verdict": "pass" if number < 45 else truth(number)}
        return response(completion(json.dumps(reply)))

    with scripted(stubborn) as server:
        own = with_people(tmp_path, spec(server.base_url, judges=("b",)))
        own["gates"] = [{"metric": "kappa", "min": 0.4}]
        run = judgemeter.run(own, tmp_path / "run", items=texts())
        judgemeter.export(run, tmp_path / "errors.jsonl", errors=True)
        own["rubric"]["examples"] = str(tmp_path / "errors.jsonl")
        judgemeter.run(own, run, items=texts())
    (check,) = judgemeter.gate(own, run, items=texts()).gates
    assert (check.estimate.value, check.verdict) == (1, "undecided")
    assert "hard items" in check.reason
    assert judgemeter.report(run, resamples=500).decisions["b"].code == "errors_in_prompt"
