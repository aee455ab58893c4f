import pytest

import judgemeter
from judgemeter import JudgemeterError
from tests.analysis.rank.systems import SPEC, answers, of_system, unlabelled

GATE = {"metric": "difference", "systems": ["new", "old"], "min": 0.05}


def gate(rows, files=None, **changes):
    return judgemeter.gate(SPEC | {"gates": [GATE | changes]}, rows, human="person", **files or {})


@pytest.mark.parametrize(("new_fails", "verdict"), [(0.1, "pass"), (0.26, "undecided"), (0.45, "fail")])
def test_the_gate_follows_people_and_not_the_judge(new_fails, verdict):
    assert gate(answers(new_fails)).verdict == verdict


def test_the_judges_alone_decide_only_when_named():
    rows = unlabelled(answers(), lambda row: row["system"] == "new")
    (check,) = gate(rows).gates
    assert (check.verdict, check.estimate.value) == ("undecided", None)
    assert "too few items of new" in check.reason
    assert gate(rows, against="judges").verdict == "pass"


def test_the_judges_alone_cannot_pass_on_missing_verdicts():
    rows = [row | {"judge": None} if row["item_id"].startswith("new-1") else row for row in answers()]
    (check,) = gate(rows, against="judges").gates
    assert check.verdict == "undecided"
    assert check.missing_as_wrong.high < 0


def test_a_baseline_is_the_second_system():
    rows, spec = answers(0.1), SPEC | {"items": {}, "gates": [{"metric": "difference", "min": 0.05}]}
    result = judgemeter.gate(spec, of_system(rows, "new"), baseline=of_system(rows, "old"), human="person")
    assert result.passed
    assert result.gates[0].estimate.low == pytest.approx(gate(rows).gates[0].estimate.low)


def test_labels_copied_from_the_old_answers_cannot_pass():
    old = [row | {"answer": "old"} for row in of_system(answers(), "old")]
    spec = SPEC | {"items": {}, "gates": [{"metric": "difference", "min": -0.1}]}
    columns = {"human": "person", "column": ["judge=judge:label", "person=person:label"]}
    (check,) = judgemeter.gate(spec, [row | {"answer": "new"} for row in old], baseline=old, **columns).gates
    assert check.verdict == "undecided"
    assert "a copy" in check.reason


def test_junit_and_markdown_name_the_systems(tmp_path):
    files = {"junit": tmp_path / "gate.xml", "markdown": tmp_path / "gate.md"}
    gate(answers(0.45), files)
    assert all("difference of new less old" in path.read_text() for path in files.values())
    assert "<failure" in files["junit"].read_text()


@pytest.mark.parametrize(
    ("systems", "cause"), [(["neww", "old"], 'Did you mean "new"'), ([], "--baseline"), (["new"], "two")]
)
def test_wrong_systems_are_errors_in_the_spec(systems, cause):
    with pytest.raises(JudgemeterError, match=cause):
        gate(answers(prompts=20), systems=systems)
