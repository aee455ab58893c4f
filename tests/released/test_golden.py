import pytest

from tests.released.golden import differences

RELEASED = {"kappa": 0.5, "passed": True, "labels": ["a", "b"], "warnings": ["x"]}


@pytest.mark.parametrize("edit", [{"new": 1}, {"warnings": ["w", "x"]}])
def test_an_addition_passes(edit):
    assert not list(differences(RELEASED, RELEASED | edit))


@pytest.mark.parametrize(
    "edit",
    [
        {"kappa": 0.501},
        {"kappa": None},
        {"passed": 1},
        {"labels": ["b", "a"]},
        {"labels": ["a"]},
        {"warnings": []},
    ],
)
def test_a_change_fails(edit):
    assert list(differences(RELEASED, RELEASED | edit))


def test_a_removal_fails():
    assert list(differences({"a": {"b": None}}, {"a": {}})) == ["/a/b is gone"]
