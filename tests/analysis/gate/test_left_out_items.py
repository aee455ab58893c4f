import pytest

import judgemeter
from tests.analysis.labels import table

SCALE = {"c": {"labels": [1, 2, "n/a", 3], "ordered": True, "not_applicable": "n/a"}}


@pytest.mark.parametrize("gate", [{"metric": "kappa", "min": 0.7}, {"metric": "within", "min": 0.8}])
@pytest.mark.parametrize(("hard", "verdict"), [("n/a", "pass"), ("3", "undecided")])
def test_a_judge_cannot_dodge_items_as_not_applicable(gate, hard, verdict):
    easy = ["1", "2", "3"] * 30
    source = table(h=easy + [hard] * 40, j=easy + ["n/a"] * 40)
    (check,) = judgemeter.gate({"criteria": SCALE, "gates": [gate]}, source).gates
    assert (check.estimate.value, check.verdict) == (1, verdict)


@pytest.mark.parametrize("label", ["1", "3"])
def test_a_shift_between_two_systems_is_undecided(label):
    old, new = (table({"answer": [f"{x}{i}" for i in range(99)]}, j=[x] * 99) for x in ("1", label + ".0"))
    spec = {"criteria": SCALE, "gates": [{"metric": "shift", "min": -0.5, "max": 0.5}]}
    (check,) = judgemeter.gate(spec, new, baseline=old).gates
    assert (check.estimate.value, check.verdict) == (int(label) - 1, "undecided")
    assert "two systems" in check.reason
